/*
 * Files in the project, a copy or a sandbox's view. Others may be writing there, so no link is
 * followed and no pipe is waited for. These return -1 and set errno.
 */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/text.h"

/* The file at file_open_exact(root, path). A root of -1 has nothing. */
struct place {
	int root;
	const char *path;
};

struct places {
	struct place *items;
	size_t count;
};

struct place on_host(const char *path);
struct place place_parent(struct place place);

/* lstat(). Where nothing is, the mode is 0. */
int place_look(struct place place, struct stat *status);
/* Whether a directory lies too deep to be entered. */
bool place_is_too_deep(const char *path, int depth);
int place_open_directory(struct place place);
/* Opens a regular file, and gives its status. */
int place_open(struct place place, struct stat *status);
/* Reads a regular file. EFBIG past the limit. */
int place_read(struct place place, size_t limit, struct buffer *content);
/* A link's target, or NULL. */
const char *place_link_target(struct place place);
/* Whether two files, or two links, have the same content. */
bool place_match(struct place one, struct place other, mode_t mode);
/* Makes these files and directories outlast a loss of power. One that has gone is no failure. */
int places_sync(const struct places *places);
