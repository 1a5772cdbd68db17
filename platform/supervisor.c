#include "platform/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wait.h"
#include "platform/control.h"
#include "platform/platform.h"

enum {
	/* Between SIGTERM and SIGKILL. The manual promises that all is gone within five seconds. */
	GRACE_SECONDS = 3,
	OVERTIME_MILLISECONDS = 1500,
	/* What a step gives while there is no exit status and no error. */
	GOING_ON = -2,
	SIGNALS_WITH_NAMES = 32,
};

struct running running_here(void)
{
	return (struct running){
		.launcher = getpid(), .mount_root_fd = -1, .layers_fd = -1, .start_fd = -1};
}

int supervisor_open(struct supervisor *supervisor, struct error *error)
{
	static const int left_alone[] = {SIGABRT, SIGBUS,  SIGFPE,  SIGILL, SIGSEGV,
					 SIGSYS,  SIGTRAP, SIGKILL, SIGSTOP};
	sigset_t signals;
	int ends[2];

	*supervisor =
		(struct supervisor){.control = -1, .signals = -1, .terminal = terminal_survey()};
	sigfillset(&signals);
	TABLE_EACH (signal, left_alone)
		sigdelset(&signals, *signal);
	/* As under nohup: what the caller ignores, the command inherits ignored. */
	for (int signal = 1; signal < SIGNALS_WITH_NAMES; signal++) {
		struct sigaction action;

		if (signal != SIGCONT && sigaction(signal, NULL, &action) == 0 &&
		    action.sa_handler == SIG_IGN)
			sigdelset(&signals, signal);
	}
	if (sigprocmask(SIG_SETMASK, &signals, NULL) == 0)
		supervisor->signals = signals_open(&signals);
	if (supervisor->signals < 0 || control_open(ends) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot prepare to watch the sandbox");
	supervisor->control = ends[0];
	supervisor->inside_end = ends[1];
	return 0;
}

int supervisor_spawn(struct supervisor *supervisor, struct child_spec spec, int alive_fd,
		     int start_fd, struct error *error)
{
	int *fds = memory_alloc(FIRST_DATA_FD + spec.fd_count, sizeof(*fds));
	int result;

	/* bubblewrap's outer process keeps only its standard descriptors, and is the last to go. */
	fds[STDIN_FILENO] = alive_fd;
	fds[STDOUT_FILENO] = fds[STDERR_FILENO] = -1;
	fds[CONTROL_FD] = supervisor->inside_end;
	fds[START_FD] = start_fd;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		fds[COMMAND_STDIN + fd] = fd;
	for (size_t at = 0; at < spec.fd_count; at++)
		fds[FIRST_DATA_FD + at] = spec.fds[at];
	spec.fds = fds;
	spec.fd_count += FIRST_DATA_FD;

	spec.keeps_session = supervisor->terminal.fd >= 0;
	result = child_start(&supervisor->first, &spec, error);
	file_close(&supervisor->inside_end);
	return result;
}

/* The command's group id cannot have been reused while the control socket is open. */
static int end_now(struct supervisor *supervisor)
{
	if (supervisor->command > 0 && poll_one(supervisor->control, 0, 0) == 0)
		kill(-supervisor->command, SIGKILL);
	if (supervisor->ending.signal)
		return EXIT_SIGNAL_BASE + supervisor->ending.signal;
	return EXIT_SIGNAL_BASE + SIGKILL;
}

static void ending_tell(const struct supervisor *supervisor)
{
	if (supervisor->launch)
		supervisor->launch->ending(supervisor->launch->context);
}

/* With may_be_sent, the sandbox's processes may have had the signal already. */
static int end_gently(struct supervisor *supervisor, int signal, bool may_be_sent)
{
	ending_tell(supervisor);
	if (!supervisor->ending.signal)
		supervisor->deadline = deadline_in(GRACE_SECONDS * 1000);
	supervisor->ending.signal = signal;
	if (supervisor->signal_all) {
		control_send(supervisor->control, MESSAGE_END, 0, NULL);
		supervisor->signal_all(supervisor->context, signal);
		supervisor->signal_all(supervisor->context, SIGCONT);
	} else {
		control_send(supervisor->control, MESSAGE_END,
			     may_be_sent ? signal | END_MAY_BE_SENT : signal, NULL);
	}
	return GOING_ON;
}

static int helpers_check(struct supervisor *supervisor)
{
	LIST_EACH (helper, &supervisor->helpers) {
		const char *words;
		int status;

		if (helper->pid <= 0 || waitpid(helper->pid, &status, WNOHANG) <= 0)
			continue;
		helper->pid = 0;
		words = child_last_words(helper);
		error_fill(&supervisor->ending.verdict, ERROR_HELPER_DIED,
			   "%s died (status %d%s%s), so the sandbox was ended", helper->name,
			   child_exit_status(status), *words ? ": " : "", words);
		return end_now(supervisor);
	}
	return GOING_ON;
}

/* It signals every process of a unit, unless the unit's KillMode says otherwise. */
static bool is_systemd(pid_t sender)
{
	struct buffer name = {0};

	return file_read(AT_FDCWD, text_format("/proc/%d/comm", sender), 0, 64, &name) == 0 &&
	       text_equal(buffer_text(&name), "systemd\n");
}

static int on_signal(struct supervisor *supervisor)
{
	const struct heard heard = signals_take(supervisor->signals);
	const int signal = heard.signal;

	if (signal < 0)
		return end_now(supervisor);
	if (signal == SIGCHLD)
		return helpers_check(supervisor);
	if (signal == SIGINT && heard.is_for_job)
		terminal_interrupt(&supervisor->terminal);
	if (!supervisor->command && signal_is_ending(signal))
		return terminal_finish(&supervisor->terminal, EXIT_SIGNAL_BASE + signal, false);
	if (!supervisor->command)
		return GOING_ON;
	if (signal == SIGTERM || signal == SIGHUP)
		return end_gently(supervisor, signal, is_systemd(heard.sender));
	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
		terminal_signal(&supervisor->terminal, signal);
	else if (signal != SIGPIPE)
		kill(heard.is_for_job ? -supervisor->command : supervisor->command, signal);
	return GOING_ON;
}

/* The command's time is up, but the first process gets a moment more. */
static int end_but_first(struct supervisor *supervisor)
{
	supervisor->ending.is_overdue = true;
	supervisor->deadline = deadline_in(OVERTIME_MILLISECONDS);
	control_send(supervisor->control, MESSAGE_END, SIGKILL, NULL);
	return GOING_ON;
}

static int on_deadline(struct supervisor *supervisor)
{
	if (!supervisor->command)
		return error_set(&supervisor->ending.verdict, ERROR_SANDBOX_FAILED,
				 "cannot build the sandbox: %s did not answer within %d seconds",
				 supervisor->first.name, CHILD_START_SECONDS);
	if (supervisor->ending.is_overdue)
		notice("warning: there was no time to save the worktrees that end with the sandbox; `git worktree prune` frees their branches");
	else if (supervisor->ending.signal && supervisor->ending.saves)
		return end_but_first(supervisor);
	if (supervisor->ending.signal)
		return end_now(supervisor);
	error_fill(&supervisor->ending.verdict, ERROR_TIMEOUT,
		   "the command was ended at its limit, sandboxLimits.timeoutSeconds");
	return end_gently(supervisor, SIGTERM, false);
}

static int on_silence(struct supervisor *supervisor)
{
	const char *words;
	int status = EXIT_SIGNAL_BASE + SIGKILL;

	if (supervisor->command || helpers_check(supervisor) != GOING_ON)
		return EXIT_SIGNAL_BASE + SIGKILL;
	/* If only our read failed, the first process still waits for MESSAGE_GO. */
	file_close(&supervisor->control);
	if (wait_exited(supervisor->first.pid, deadline_in(1000)))
		status = child_wait(&supervisor->first);
	words = child_last_words(&supervisor->first);
	if (!*words)
		words = text_format("%s ended with status %d", supervisor->first.name, status);
	return error_set(&supervisor->ending.verdict, ERROR_SANDBOX_FAILED,
			 "cannot build the sandbox: %s", words);
}

static int on_started(struct supervisor *supervisor, pid_t command)
{
	if (supervisor->command || command <= 1)
		return GOING_ON;
	supervisor->command = command;
	terminal_follow(&supervisor->terminal, command);
	supervisor->deadline = DEADLINE_NEVER;
	if (supervisor->timeout_seconds)
		supervisor->deadline = deadline_in(supervisor->timeout_seconds * 1000);
	return GOING_ON;
}

static int on_exited(struct ending *ending, const struct message *message)
{
	const char *leftovers = strchr(message->text, '~');

	if (leftovers)
		notice("warning: the sandbox's home is thrown away, and with it %s; keep work in the project, or grant a directory with sandboxPaths.readWrite",
		       leftovers);
	ending->survivors = (int)strtol(message->text, NULL, 10);
	ending->died_of_sigint = message->value & EXITED_BY_SIGINT;
	if (ending->is_overdue)
		return EXIT_SIGNAL_BASE + ending->signal;
	return message->value & 0xff;
}

/* The sandbox can forge messages, so none may do more than its command could, but get overtime. */
static int on_message(struct supervisor *supervisor)
{
	struct message message;
	pid_t sender = 0;

	if (control_receive(supervisor->control, &message, &sender) <= 0)
		return on_silence(supervisor);
	switch (message.kind) {
	case MESSAGE_READY:
		if (supervisor->init || sender <= 1)
			return GOING_ON;
		supervisor->init = sender;
		return 0;
	case MESSAGE_FAILED:
		return error_decode(text_trim(message.text), &supervisor->ending.verdict);
	case MESSAGE_STARTED:
		return on_started(supervisor, sender);
	case MESSAGE_STOPPED:
		if (!supervisor->command ||
		    terminal_mirror_stop(&supervisor->terminal, message.value))
			return GOING_ON;
		return end_gently(supervisor, SIGHUP, false);
	case MESSAGE_END:
		if (!supervisor->command || supervisor->ending.signal)
			return GOING_ON;
		return end_gently(supervisor, SIGTERM, true);
	case MESSAGE_SAVES:
		supervisor->ending.saves = true;
		return GOING_ON;
	case MESSAGE_NOTICE:
		notice("%s", message.text);
		return GOING_ON;
	default:
		return on_exited(&supervisor->ending, &message);
	}
}

static int event_handle(struct supervisor *supervisor)
{
	enum {
		CONTROL,
		SIGNALS,
		WATCH
	};
	const struct watch *watch = &supervisor->watch;
	/* Between MESSAGE_GO and MESSAGE_STARTED there is no pid to signal. */
	const bool defers_signals = supervisor->init && !supervisor->command;
	struct pollfd sources[] = {
		[CONTROL] = {.fd = supervisor->control, .events = POLLIN},
		[SIGNALS] = {.fd = defers_signals ? -1 : supervisor->signals, .events = POLLIN},
		[WATCH] = {.fd = watch->changed ? watch->fd : -1, .events = POLLIN},
	};

	if (poll(sources, COUNT(sources), deadline_left(supervisor->deadline)) < 0 &&
	    errno != EINTR)
		return end_now(supervisor);
	if (deadline_left(supervisor->deadline) == 0 &&
	    (supervisor->command || !sources[CONTROL].revents))
		return on_deadline(supervisor);
	if (sources[SIGNALS].revents)
		return on_signal(supervisor);
	if (sources[CONTROL].revents)
		return on_message(supervisor);
	if (watch->changed && sources[WATCH].revents)
		watch->changed(watch->context, watch->fd);
	return GOING_ON;
}

static int listen_until_result(struct supervisor *supervisor, struct error *error)
{
	int result = GOING_ON;

	supervisor->deadline = child_deadline();
	while (result == GOING_ON)
		result = event_handle(supervisor);
	if (!supervisor->ending.verdict.message)
		return result;
	*error = supervisor->ending.verdict;
	return -1;
}

int supervisor_await(struct supervisor *supervisor, struct error *error)
{
	int result;

	/* A helper that the planner started may have died before SIGCHLD was blocked. */
	if (helpers_check(supervisor) != GOING_ON) {
		*error = supervisor->ending.verdict;
		return -1;
	}
	result = listen_until_result(supervisor, error);
	if (result == 0 && !supervisor->init)
		return error_set(error, ERROR_SANDBOX_FAILED,
				 "the sandbox ended before it was ready");
	return result;
}

/* A pipe's reader must see its end when the command closes it, so the launcher keeps no copy. */
static void streams_release(void)
{
	CLOSED_ON_RETURN int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDOUT_FILENO; fd++)
		if (!isatty(fd))
			dup2(null, fd);
}

int supervisor_run(struct supervisor *supervisor, int64_t timeout_seconds, struct error *error)
{
	int result;

	supervisor->timeout_seconds = timeout_seconds;
	if (control_send(supervisor->control, MESSAGE_GO, terminal_offer(&supervisor->terminal),
			 NULL) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot start the command");
	streams_release();
	result = listen_until_result(supervisor, error);
	ending_tell(supervisor);
	return terminal_finish(&supervisor->terminal, result, supervisor->ending.died_of_sigint);
}

void supervisor_close(struct supervisor *supervisor)
{
	file_close(&supervisor->control);
	child_kill(&supervisor->terminal.witness);
	/* The helpers go last: exiting processes may still flush to a FUSE layer. */
	child_kill(&supervisor->first);
	LIST_EACH (helper, &supervisor->helpers)
		if (helper->pid > 0 && !helper->stop_signal)
			kill(helper->pid, SIGKILL);
	LIST_EACH (helper, &supervisor->helpers)
		if (helper->stop_signal)
			child_kill(helper);
	if (supervisor->launch && !supervisor->signal_all && supervisor->first.pid <= 0)
		supervisor->launch->emptied(supervisor->launch->context);
	LIST_EACH (helper, &supervisor->helpers)
		child_kill(helper);
	/* If the first process was stuck on a FUSE helper, it can exit now. */
	child_kill(&supervisor->first);
}
