/* Helper programs: starting them with exactly what they need, and hearing them. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct child_spec {
	/* The first is the program's path. */
	const char *const *arguments;
	/* NULL: an empty one. */
	const char *const *environment;
	/*
	 * Descriptor i of the child is fds[i], and all others are closed. -1 gives /dev/null, but
	 * for standard error, which then goes to child_last_words().
	 */
	const int *fds;
	size_t fd_count;
	/* Unless set, the kernel kills the child when this process dies. */
	bool outlives;
	/* Unless set, the child leaves this process's session, and so its terminal. */
	bool keeps_session;
	/*
	 * Runs in the child, before its descriptors are arranged.
	 * Returns -1 and fills the error to stop the start.
	 */
	int (*prepare)(const void *context, struct error *error);
	/* If set, runs in place of a program, which arguments[0] then only names. Gives the exit
	 * status. */
	int (*run)(const void *context);
	const void *context;
};

struct child {
	const char *name;
	pid_t pid;
	/* The read end of its standard error, or -1. */
	int stderr_fd;
};

struct children {
	struct child *items;
	size_t count;
};

/* The child leads a process group of its own, and has no signal blocked. */
int child_start(struct child *child, const struct child_spec *spec, struct error *error);
/* Reaps it, and gives its exit status, or 128 + the signal that killed it. */
int child_wait(struct child *child);
/* Kills and reaps it, if it still runs, and closes its standard error. */
void child_kill(struct child *child);
/* The last lines that it has written to standard error, as one line; "" if none. */
const char *child_last_words(const struct child *child);

/* From waitpid()'s status to the shell's. */
int child_exit_status(int wait_status);
/* Closes every descriptor from this one up. */
void child_close_from(int lowest);
