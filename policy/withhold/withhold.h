/* What the files that withhold secrets share. builder.h lists their steps. */
#pragma once

#include "policy/rules/builder.h"
#include "policy/settings/redact.h"

/* A file that has a secret, or that cannot be read as its format. */
struct finding {
	/* Resolved. */
	const char *path;
	struct file_facts facts;
	const struct format *format;
	/* NULL if it was not read. */
	const char *bytes;
	struct redaction redaction;
	/* Git's index has the path; and has its secrets too, so that hiding them is of no use. */
	bool is_tracked, is_in_git;
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Hides a resolved directory that could not be searched, and warns of it. */
void withhold_closed(struct builder *builder, const char *directory);
/* Sets is_tracked and is_in_git. */
void findings_ask_git(const struct builder *builder, struct findings *findings);
