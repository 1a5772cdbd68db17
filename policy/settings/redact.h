/* A file's text without its secrets. */
#pragma once

#include "policy/settings/formats.h"

struct redaction {
	/* Why the text cannot be read as its format. If set, nothing else is. */
	const char *fault;
	/* The kind of its first secret, or NULL. */
	const char *kind;
	/* With each secret emptied; the text itself if it has none. */
	const char *text;
};

/*
 * The environment, which may be NULL, is the one that will read the text. Where that has a
 * variable, a shell's file leaves it as it is instead of emptying it.
 */
struct redaction settings_redact(const char *text, const struct format *format,
				 const char *const *environment);
/* The same for a file's bytes, which may be no text. They must be followed by a NUL. */
struct redaction settings_redact_bytes(const char *bytes, size_t size, const struct format *format,
				       const char *const *environment);
