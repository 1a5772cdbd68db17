/*
 * The launcher while the command runs, on every system. It is the pid that the caller holds, so it
 * passes signals in and the exit status out, and it ends the sandbox when a helper dies or the time
 * is up.
 */
#pragma once

#include <sys/types.h>

#include "base/child.h"
#include "platform/terminal.h"

/* A descriptor, and what to do when it is readable. A zeroed one watches nothing. */
struct watch {
	int fd;
	void (*changed)(const void *context, int fd);
	const void *context;
};

/* How the sandbox ends. */
struct ending {
	/* The signal with which it was asked to, or 0. */
	int signal;
	/* Why the launcher ended it; the message is NULL if it did not. */
	struct error verdict;
	bool died_of_sigint;
	/* The first process has work to save; and the others have been killed so that it can. */
	bool saves, is_overdue;
	/* How many processes outlived the command, by the word of the sandbox. */
	int survivors;
};

struct supervisor {
	/* This end of the control socket, and the end for the sandbox until that is started. */
	int control, inside_end;
	int signals;
	int64_t deadline;
	struct terminal terminal;
	/* bubblewrap, sandbox-exec, or the process that enters. */
	struct child first;
	struct children helpers;
	struct watch watch;
	/* NULL for a command that enters. */
	const struct launch *launch;
	pid_t init, command;
	/* Signals every process. NULL where the first is pid 1, which can, and which none outlives.
	 */
	void (*signal_all)(const void *context, int signal);
	const void *context;
	int64_t timeout_seconds;
	struct ending ending;
};

/* Blocks signals, for the supervisor to read. supervisor_close() must follow, on failure too. */
int supervisor_open(struct supervisor *supervisor, struct error *error);
/* Starts the first process. The spec's descriptors are those that follow its fixed ones. */
int supervisor_spawn(struct supervisor *supervisor, struct child_spec spec, int alive_fd,
		     int start_fd, struct error *error);
/* Returns 0 once the sandbox is ready, the exit status if a signal came first, or -1. */
int supervisor_await(struct supervisor *supervisor, struct error *error);
/*
 * Lets the command start. Returns its status for terminal_conclude(), or -1. A timeout of 0 means
 * no limit.
 */
int supervisor_run(struct supervisor *supervisor, int64_t timeout_seconds, struct error *error);
/* Kills and reaps the first process and the helpers, so that the caller inherits no zombie. */
void supervisor_close(struct supervisor *supervisor);
