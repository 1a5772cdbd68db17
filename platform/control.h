/* What the launcher and the sandbox's first process say to each other. */
#pragma once

#include <sys/types.h>

#include "policy/plan.h"

/* The first argument of the core inside the sandbox. */
#define INSIDE_FLAG "--inside"

/* Its descriptors there. The launcher reads its standard error until the command starts. */
enum {
	CONTROL_FD = 3,
	START_FD,
	COMMAND_STDIN,
	COMMAND_STDOUT,
	COMMAND_STDERR,
	FIRST_DATA_FD
};

enum message_kind {
	/* From inside. This and MESSAGE_STARTED have the sender's pid as their value. */
	MESSAGE_READY,
	/* The text is that of error_encode(). */
	MESSAGE_FAILED,
	/* Sent by the command's own process, just before its exec. */
	MESSAGE_STARTED,
	/* The value is the signal. */
	MESSAGE_STOPPED,
	/*
	 * The value is the exit status. The text is the number of processes that were left, then
	 * any leftovers_name().
	 */
	MESSAGE_EXITED,
	/* From the launcher. The value says whether the command takes the terminal. */
	MESSAGE_GO,
	/*
	 * Signal every process. The value is the signal, or 0 if it has been sent. From inside, it
	 * asks for that.
	 */
	MESSAGE_END,
	/* From inside. The text is for the user. */
	MESSAGE_NOTICE,
	/* From inside: once its processes have gone, it has worktrees to save. */
	MESSAGE_SAVES,
};

enum {
	/* A flag added to the status in MESSAGE_EXITED. */
	EXITED_BY_SIGINT = 1 << 8,
	/* One added to the signal in MESSAGE_END: not if the first process has had it itself. */
	END_MAY_BE_SENT = 1 << 8
};

struct message {
	int kind, value;
	char text[1024];
};

/* The first end learns the pid of each sender. These set errno. */
int control_open(int ends[2]);
int control_send(int fd, enum message_kind kind, int value, const char *text);
/* Returns 0 once the other side has gone. The sender may be NULL. */
int control_receive(int fd, struct message *message, pid_t *sender);

/* All that the first process needs to start a command. It reads this from START_FD. */
struct start {
	struct privileges privileges;
	/* The most that the command's RLIMIT_NOFILE may be. */
	uint64_t open_files;
	const char *directory;
	/* The home, if what is made there ends with the sandbox; else NULL. */
	const char *throwaway;
	/* All such directories, and the repositories that may have worktrees there. */
	struct strings fresh, git_dirs;
	struct strings command, environment;
};

/* For base/record.h. */
extern const struct member start_members[];

struct start start_of(const struct plan *plan);
/* Adapts a start for `enter`, whose command may have another kind of terminal. */
void start_enter(struct start *start, const struct strings *command);

/* Names what looks like work in a throwaway home and is not saved, for a warning; or NULL. */
const char *leftovers_name(const char *home, const struct strings *saved);

/* The core inside: the sandbox's first process, or the parent of one that enters. */
_Noreturn void init_main(void);
