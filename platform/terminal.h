/*
 * Job control across the sandbox's wall. The command has a process group of its own, so that its
 * signals never reach the caller's. The launcher lends it the terminal and mirrors its stops.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct terminal {
	/* A standard descriptor that is the controlling terminal, or -1. */
	int fd;
	/* The command has it from the start; in a pipeline it gets it when it asks. */
	bool eager;
	bool lent;
	/* The launcher was told to stop, and does once the command has. */
	bool stop_asked;
	/* The command's process group. */
	pid_t group;
};

struct terminal terminal_survey(void);
/* Whether the command is to take the terminal as it starts. */
bool terminal_offer(struct terminal *terminal);
void terminal_take_back(struct terminal *terminal);
/* The launcher got SIGTSTP, SIGTTIN, SIGTTOU or SIGCONT. */
void terminal_signal(struct terminal *terminal, int signal);
/* The command has stopped. Returns false if nobody could ever wake it. */
bool terminal_mirror_stop(struct terminal *terminal, int signal);
