/* Finds git's directories, by the files that git itself would follow. Paths are resolved. */
#pragma once

#include "policy/host/git_config.h"
#include "policy/host/host.h"

struct git_repository {
	/* The top of the working tree; NULL where there is none, or it is not known. */
	const char *checkout;
	/* The git directory, NULL if there is none, and the one that all worktrees share. */
	const char *directory, *common;
	/* .git is a file that names the directory, as in a linked worktree or a submodule. */
	bool is_linked;
};

/* The repository whose .git lies in this directory. Without a .git, all of it is NULL. */
struct git_repository git_find_at(const struct host *host, const char *checkout);
/* The nearest at or above the path. The ceiling and its parents are left out; it may be NULL. */
struct git_repository git_find_around(const struct host *host, const char *path,
				      const char *ceiling);
bool git_is_bare(const struct host *host, const char *directory);

/* The path that a one-line file names after the prefix, or NULL. */
const char *git_pointer_read(const struct host *host, const char *directory, const char *name,
			     const char *prefix);
struct git_settings git_settings_read(const struct host *host, const char *path);
/* The files of the system's and the owner's settings, as spelt. */
struct strings git_owner_settings(const struct host *host);
/* What the index of the nearest repository has for one file; with no bytes if nothing. */
struct buffer git_blob_at(const struct host *host, const char *git, const char *path);
