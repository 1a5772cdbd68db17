/* All of these signals are blocked here, so tcsetpgrp() works from the background too. */
#include "platform/terminal.h"

#include <signal.h>
#include <unistd.h>

static bool in_foreground(const struct terminal *terminal)
{
	return terminal->fd >= 0 && tcgetpgrp(terminal->fd) == getpgrp();
}

struct terminal terminal_survey(void)
{
	struct terminal terminal = {.fd = -1};

	for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--)
		if (tcgetpgrp(fd) >= 0)
			terminal.fd = fd;
	terminal.eager = terminal.fd == STDIN_FILENO && tcgetpgrp(STDOUT_FILENO) >= 0;
	return terminal;
}

bool terminal_offer(struct terminal *terminal)
{
	terminal->lent = terminal->eager && in_foreground(terminal);
	return terminal->lent;
}

static void lend(struct terminal *terminal)
{
	terminal->lent = tcsetpgrp(terminal->fd, terminal->group) == 0;
}

void terminal_take_back(struct terminal *terminal)
{
	if (terminal->lent)
		tcsetpgrp(terminal->fd, getpgrp());
	terminal->lent = false;
}

static void resume(struct terminal *terminal)
{
	if (terminal->eager && in_foreground(terminal))
		lend(terminal);
	kill(-terminal->group, SIGCONT);
}

void terminal_signal(struct terminal *terminal, int signal)
{
	if (signal == SIGCONT) {
		resume(terminal);
	} else if (signal != SIGTSTP && terminal->lent) {
		/* A neighbour in the pipeline wants the terminal. */
		terminal_take_back(terminal);
		kill(0, SIGCONT);
	} else {
		terminal->stop_asked = true;
		kill(-terminal->group, SIGTSTP);
	}
}

/* Returns false at once in an orphaned group, where the kernel discards these signals. */
static bool stop(pid_t whom, int signal)
{
	sigset_t one, pending;

	sigemptyset(&one);
	sigaddset(&one, signal);
	kill(whom, signal);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	sigprocmask(SIG_BLOCK, &one, NULL);
	return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

bool terminal_mirror_stop(struct terminal *terminal, int signal)
{
	bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU, had_terminal = terminal->lent;

	if (terminal->fd < 0 && !terminal->stop_asked)
		return true;
	terminal->stop_asked = false;
	if (wants_terminal && in_foreground(terminal)) {
		lend(terminal);
		kill(-terminal->group, SIGCONT);
		return true;
	}
	terminal_take_back(terminal);
	/* Ctrl-Z would have stopped the whole job. */
	if (stop(had_terminal ? 0 : getpid(), wants_terminal ? signal : SIGTSTP))
		return true;
	resume(terminal);
	return !wants_terminal || had_terminal;
}
