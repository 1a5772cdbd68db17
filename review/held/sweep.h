/*
 * A sweep of a project in plain oncall. No mount can guard a name that is missing, so it looks for
 * what has appeared that the owner's tools would obey, and takes that out of the project. Nothing
 * tells who made a file. So each is saved as it was, and the sandbox goes on with a private
 * version.
 */
#pragma once

#include <sys/stat.h>

#include "launcher/held/run.h"
#include "launcher/held/store.h"
#include "policy/held/find.h"

/* What the names start with that a sweep makes in the project, and renames at once. */
#define SWEEP_DRAFT ".botmux-draft-stub-"

struct lookout;

struct sweep {
	/* Its list() opens a closed directory, and watches it. */
	struct host host;
	struct held_run run;
	const char *record;
	int record_fd;
	/* NULL once the sandbox has gone. */
	struct lookout *watch;
	struct finder finder;
	/* The found files outside git's directories that only the owner can have written. */
	struct strings mounted;
	struct held held;
	/* The first thing that has failed. The sweep goes on with the rest. */
	struct error failure;
};

/* A file that must not stay as it is. */
struct catch
{
	struct obeyed_file file;
	struct stat status;
	/* What stays in the project: the harmless part, or what git had. Else NULL. */
	const char *remainder;
	/* Where the sandbox's version goes. With no path, it gets none. */
	struct held_root root;
	/* It is hidden or has a secret. */
	bool is_withheld;
	/* The sandbox's version is this very file. */
	bool is_linked;
};

struct catches {
	struct catch *items;
	size_t count;
};

/* sweeper.c: for main(). The arguments are those after SWEEP_FLAG. */
int sweep_main(const char *when, const char *record);

/* sweep.c: appends to the run's record. */
void sweep_append(struct sweep *sweep, const struct held_run *addition);
/* Says it now, or when the run ends if that would garble a screen. */
PRINTF_LIKE(2) void sweep_tell(struct sweep *sweep, const char *format, ...);
/* With errno set. */
void sweep_fail(struct sweep *sweep, const char *doing, const char *path);
/* From the project, if it lies there. */
const char *sweep_name(const struct sweep *sweep, const char *path);

/* owners.c: what may be the owner's. Whether the sandbox may not read it; and no later one. */
bool sweep_is_hidden(const struct sweep *sweep, const char *path);
bool sweep_must_withhold(const struct sweep *sweep, const struct obeyed_file *file);
/* Whether the root's version is for another run alone. */
bool sweep_is_barred(const struct sweep *sweep, const struct held_root *root);
/* Notes the content of the mounted files; and says whether a path has had this one. */
void sweep_learn(struct sweep *sweep);
bool sweep_has_learnt(const struct sweep *sweep, const char *path, const struct buffer *content);

/* look.c: fills the finder, and gives what is to be taken. */
struct catches sweep_look(struct sweep *sweep);
/* The tracked files of the table that have been changed, to what no branch had. */
struct strings sweep_list_edited(struct sweep *sweep);

/* take.c; the store must be open. */
void sweep_take(struct sweep *sweep, struct catches *catches);

/* stubs.c */
/* Puts a file with this text in the path's place, on which the sandbox sees its own version. */
int stub_swap(struct sweep *sweep, struct held_root root, const char *text, mode_t mode);
/* Has the sandbox see its own version of what is there. */
int stub_mount(struct sweep *sweep, struct held_root root, const char *point, bool is_directory);
/* Mounts again what has lost its stub, and removes the stubs of what is held no longer. */
void stubs_renew(struct sweep *sweep);
/* Removes a stub, unless something has been put in it. */
void stub_remove(const struct sweep *sweep, const char *path);
