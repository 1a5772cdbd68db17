/*
 * Held paths: plain oncall writes through to the project, but not to the files that the owner's
 * tools obey. Those that are there at the launch get a mount: a private version, or a read-only
 * one. A sweep finds any other that appears, and takes it out of the project.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/text.h"
#include "policy/patterns.h"

/* In a session's directory: the private versions, and what they were made from. */
#define HELD_STORE "held"
/* There: the versions of git's settings. Those are saved by rename, so the sandbox has it whole. */
#define HELD_SETTINGS "settings"
/* Runs without a session share one, whose id starts with this. */
#define HELD_PREFIX "held-"

/* A file or a directory of which the sandbox has a private version. */
struct held_root {
	const char *path;
	/* It is a repository's file of settings. */
	bool is_settings;
	/*
	 * A sweep takes whatever appears, so a version may be the owner's. If it is hidden or has a
	 * secret, it is a single file, and this names the record of the only run that may have it.
	 */
	const char *only_for;
};

struct held_roots {
	struct held_root *items;
	size_t count;
};

/* Why a sweep leaves a path alone that was there at the launch. */
enum trust {
	/* A mount keeps the sandbox from it, so any change is the owner's. */
	TRUST_MOUNTED,
	/* For as long as it does not change. */
	TRUST_UNCHANGED,
	/* Git tracks it, and the owner at a shell is told if it changes. */
	TRUST_TRACKED,
};

struct trusted {
	const char *path;
	enum trust trust;
	/* The launch fills this in. */
	const char *stamp;
};

/* Where a sweep looks. All paths are resolved. */
struct sweep_scope {
	/* The project, and the other checkouts that are written through. */
	struct strings tops;
	/* What git's settings and the project's links name. Relative ones are of a checkout. */
	struct strings named;
	/* The repositories and the checkouts of the launch, sorted. */
	struct strings git_dirs, checkouts;
	/* The owner's git, or NULL. */
	const char *git;
};

struct held_plan {
	/* The session that holds the versions, and its directory. NULL but in plain oncall. */
	const char *session, *directory;
	struct sweep_scope scope;
	/* In path_order(). */
	LIST(struct trusted) trusted;
	/* Every directory that the launch has searched, and each obeyed file outside git's own. */
	struct strings searched, found;
	/* What the policy grants by name. */
	struct strings granted;
	/* What the sandbox may not read within the scope, and the project's patterns. */
	struct strings hidden;
	struct patterns patterns;
	/* The changed versions that this run does not get whole. Only the planner has this. */
	struct strings withheld;
	/* Empty files and directories that the run makes in the project, as mount points. */
	struct strings stubs;
};

/* Where the private version of a path lies in the store. */
const char *held_name(const char *path, bool is_settings);
