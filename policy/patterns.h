/* Patterns as in .gitignore. The core uses them too, for files that appear during a run. */
#pragma once

#include "base/text.h"

struct pattern {
	/* Without its "!", and without slashes at either end. */
	const char *glob;
	/* It matches a whole path, not a name at any depth. */
	bool is_anchored;
	bool is_negated, wants_directory;
	/* On macOS, where names that differ only in case are one file. */
	bool ignores_case;
	const char *origin;
};

struct patterns {
	struct pattern *items;
	size_t count;
};

/* Returns NULL, or why it could match nothing. */
const char *pattern_parse(const char *text, struct pattern *pattern);
bool pattern_matches(const struct pattern *pattern, const char *path, bool is_directory);

/* Adds the list "@secrets". */
void patterns_add_secrets(struct patterns *patterns, const char *origin);

/* Paths here are relative to the project. */

/* The pattern that hides this very path, without regard to its parents; or NULL. */
const struct pattern *patterns_decide(const struct patterns *patterns, const char *path,
				      bool is_directory);
/* Patterns skip .git, and package directories that none names: packages need their *.pem files. */
bool patterns_enter(const struct patterns *patterns, const char *path);
/* The pattern that hides a path or a directory above it, or NULL. */
const struct pattern *patterns_hide(const struct patterns *patterns, const char *path,
				    bool is_directory);

/* A pattern for just this name. */
const char *pattern_literal(const char *name);

/* The sandbox's copy of git's info/attributes starts with this and the path of its checkout. */
#define MASK_HEAD "# With the hidden files of "
#define MASK_FILTER "botmux-hidden"
/* The line of info/attributes that makes git read a hidden file as the index has it. */
const char *pattern_mask_line(const char *path);
