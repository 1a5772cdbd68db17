/*
 * The sandbox's first process, and the parent of a command that enters later. It is confined like
 * all else there, and in scratch it runs on libraries that the sandbox can change, so no protection
 * rests on it. It starts the command, reaps, reports, and goes when the launcher goes.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/program.h"
#include "base/record.h"
#include "base/wait.h"
#include "platform/control.h"
#include "platform/platform.h"
#include "platform/worktrees.h"

enum {
	/* How long systemd may take to get from one process of a unit to another. */
	SYSTEMD_MILLISECONDS = 250
};

struct init {
	const struct start *start;
	pid_t command;
	/* The pid argument of kill() that reaches every process that this one must end. */
	pid_t everyone;
	/* The command's exit status, once it has one; else -1. */
	int status;
	/* Everything has been asked to end, and may take its time. */
	bool ending;
	/* A SIGTERM from outside has come to this process itself. */
	bool was_signalled;
};

static _Noreturn void fail(const struct error *error)
{
	control_send(CONTROL_FD, MESSAGE_FAILED, 0, error_encode(error));
	_exit(error_exit_status(error->code));
}

static int prepare(struct start *start, const char **program, struct error *error)
{
	struct rlimit files;

	if (fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
	    record_receive(START_FD, start_members, start) < 0 || !start->directory ||
	    !start->command.items)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot learn what to run");
	if (platform_init_check(&start->privileges, error) < 0)
		return -1;
	if (chdir(start->directory) < 0)
		return error_errno(error, ERROR_WORKDIR_REFUSED, "the sandbox cannot enter %s",
				   start->directory);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && start->open_files < files.rlim_cur)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = start->open_files,
							  .rlim_max = files.rlim_max});
	return program_find(start->command.items[0], variable_get(start->environment.items, "PATH"),
			    " in the sandbox", program, error);
}

static _Noreturn void fail_to_start(const char *hint)
{
	struct error error;

	error_fill_errno(&error, ERROR_SANDBOX_FAILED, "cannot start the command%s", hint);
	fail(&error);
}

static _Noreturn void command_become(const struct start *start, const char *program,
				     bool takes_terminal)
{
	struct error error;
	sigset_t none;

	sigemptyset(&none);
	if (setpgid(0, 0) < 0)
		fail_to_start("");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(COMMAND_STDIN + fd, fd) < 0)
			fail_to_start("");
	if (control_send(CONTROL_FD, MESSAGE_STARTED, getpid(), NULL) < 0)
		fail_to_start("");
	child_close_from(CONTROL_FD + 1);
	if (takes_terminal)
		tcsetpgrp(STDIN_FILENO, getpid());
	sigprocmask(SIG_SETMASK, &none, NULL);
	program_exec(program, start->command.items, start->environment.items, &error);
	fail(&error);
}

/* Returns whether any child is left. */
static bool reap(struct init *init)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		if (pid != init->command)
			continue;
		if (WIFSTOPPED(status)) {
			control_send(CONTROL_FD, MESSAGE_STOPPED, WSTOPSIG(status), NULL);
			continue;
		}
		init->status = child_exit_status(status);
		if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
			init->status |= EXITED_BY_SIGINT;
	}
	return pid == 0;
}

static void signal_hear(struct init *init, int signals)
{
	const struct heard heard = signals_take(signals);

	if (heard.signal == SIGTERM && heard.sender == 0)
		init->was_signalled = true;
}

/* Whether a SIGTERM from outside comes here too. systemd signals the launcher first. */
static bool sigterm_await(struct init *init, int signals)
{
	const int64_t deadline = deadline_in(SYSTEMD_MILLISECONDS);

	while (!init->was_signalled && poll_one(signals, POLLIN, deadline_left(deadline)) > 0)
		signal_hear(init, signals);
	return init->was_signalled;
}

/* The launcher is told that they need time, lest it kill the sandbox first. */
static struct worktrees worktrees_announce(const struct init *init)
{
	const struct worktrees worktrees = worktrees_find(init->start);

	if (worktrees.count)
		control_send(CONTROL_FD, MESSAGE_SAVES, 0, NULL);
	return worktrees;
}

/* To many programs a second SIGTERM says not to save, so none is sent twice. */
static void end_pass_on(struct init *init, int signals, int order)
{
	const bool was_sent = (order & END_MAY_BE_SENT) && sigterm_await(init, signals);

	init->ending = true;
	if (!was_sent)
		kill(init->everyone, order & ~END_MAY_BE_SENT);
	kill(init->everyone, SIGCONT);
	worktrees_announce(init);
}

/*
 * Whether the processes that the command has left get their moment. When all are signalled, the
 * command may be gone before the launcher has heard.
 */
static bool is_ending(struct init *init)
{
	if (!init->ending && init->was_signalled)
		init->ending = control_send(CONTROL_FD, MESSAGE_END, 0, NULL) >= 0;
	return init->ending;
}

/* Returns once the command has ended, or the launcher has. */
static void watch(struct init *init, int signals)
{
	struct pollfd sources[] = {{.fd = signals, .events = POLLIN},
				   {.fd = CONTROL_FD, .events = POLLIN}};
	struct message message;

	while (poll(sources, COUNT(sources), -1) >= 0 || errno == EINTR) {
		if (sources[0].revents) {
			signal_hear(init, signals);
		} else if (sources[1].revents) {
			if (control_receive(CONTROL_FD, &message, NULL) <= 0)
				return;
			end_pass_on(init, signals, message.value);
		}
		if (!reap(init) || (init->status >= 0 && !is_ending(init)))
			return;
	}
}

/* Blocks every signal. Gives a descriptor for the two that matter here. */
static int signals_block(void)
{
	sigset_t all, heard = signals_only(SIGCHLD);

	sigaddset(&heard, SIGTERM);
	sigfillset(&all);
	if (sigprocmask(SIG_SETMASK, &all, NULL) < 0)
		return -1;
	return signals_open(&heard);
}

/* Gives the number of processes that there were. */
static int everyone_end(const struct init *init)
{
	int count = 0;

	if (kill(init->everyone, SIGKILL) == 0)
		while (wait(NULL) > 0 || errno == EINTR)
			count++;
	return count;
}

/* The end is reported only when no process is left. */
static void finish(const struct init *init)
{
	const int survivors = everyone_end(init);
	const struct worktrees worktrees = worktrees_announce(init);
	const char *leftovers = NULL;
	struct strings saved = {0};

	if (worktrees.count) {
		saved = worktrees_save(init->start, &worktrees);
		everyone_end(init);
	}
	if (init->start->throwaway)
		leftovers = leftovers_name(init->start->throwaway, &saved);
	if (init->status >= 0)
		control_send(CONTROL_FD, MESSAGE_EXITED, init->status,
			     text_format("%d%s", survivors, text_or(leftovers, "")));
}

_Noreturn void init_main(void)
{
	struct start start = {0};
	struct init init = {.start = &start, .status = -1};
	const char *program = NULL;
	struct message go;
	struct error error;
	int signals;

	if (prepare(&start, &program, &error) < 0)
		fail(&error);
	if (control_send(CONTROL_FD, MESSAGE_READY, getpid(), NULL) < 0)
		_exit(EXIT_REFUSED);
	if (control_receive(CONTROL_FD, &go, NULL) <= 0 || go.kind != MESSAGE_GO)
		_exit(EXIT_REFUSED);
	signals = signals_block();
	if (signals < 0)
		fail_to_start("");
	init.command = fork();
	if (init.command < 0)
		fail_to_start(errno == EAGAIN ? " (is sandboxLimits.processes used up?)" : "");
	if (init.command == 0)
		command_become(&start, program, go.value);
	for (int fd = START_FD; fd < FIRST_DATA_FD; fd++)
		close(fd);
	/* Pid 1 keeps its own group: holding another pid would block the namespace's exit. */
	setpgid(init.command, init.command);
	init.everyone = getpid() == 1 ? -1 : -init.command;
	watch(&init, signals);
	finish(&init);
	_exit(0);
}
