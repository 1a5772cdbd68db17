/* Git's worktrees that end with the sandbox. */
#pragma once

#include "platform/control.h"

struct worktree {
	/* Its top, and its own directory in the repository. */
	const char *path, *entry;
};

struct worktrees {
	struct worktree *items;
	size_t count;
};

struct worktrees worktrees_find(const struct start *start);
/* Commits the work in each, tells the user, and frees its branch. Gives the tops of those saved. */
struct strings worktrees_save(const struct start *start, const struct worktrees *worktrees);
