/* All that starts a command in a launch's sandbox. It may hold secrets, so it is never in a file.
 */
#pragma once

#include "base/text.h"

/* The argument that makes this program the step between sandbox-exec and the command. */
#define INSIDE_FLAG "--inside"

/*
 * That step's descriptors. On the first it reads the start, answers with one line, and waits for a
 * byte; if the exec then fails, a second line follows. An empty line says that all is well, and any
 * other is an error code's name, a space and the message.
 */
enum {
	CONTROL_FD = 3,
	COMMAND_STDIN,
	COMMAND_STDOUT,
	COMMAND_STDERR,
	INSIDE_FDS
};

struct start {
	const char *run, *launcher, *directory;
	/* For sandbox-exec: the profile and its parameters. */
	struct strings options;
	struct strings command, environment;
};

/* These return -1 and set errno. */
int start_send(int fd, const struct start *start);
int start_receive(int fd, struct start *start);
