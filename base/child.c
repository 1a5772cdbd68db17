#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

void child_close_from(int lowest)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, lowest, ~0U, 0) == 0)
		return;
#endif
	struct strings open_now;

	if (file_list(AT_FDCWD, "/dev/fd/.", &open_now) < 0) {
		for (long fd = lowest, most = sysconf(_SC_OPEN_MAX); fd < most; fd++)
			close((int)fd);
		return;
	}
	LIST_EACH (name, &open_now) {
		long fd = strtol(*name, NULL, 10);

		if (fd >= lowest)
			close((int)fd);
	}
}

/* Moves each wanted descriptor to its number. The one to keep lands just after them. */
static int descriptors_arrange(const int *wanted, int count, int *kept)
{
	int *copies = memory_alloc((size_t)count, sizeof(*copies));
	int null = open("/dev/null", O_RDWR | O_CLOEXEC),
	    moved = fcntl(*kept, F_DUPFD_CLOEXEC, count + 1);

	if (null < 0 || moved < 0)
		return -1;
	*kept = moved;
	for (int fd = 0; fd < count; fd++) {
		copies[fd] = wanted[fd] < 0 ? null : wanted[fd];
		if (copies[fd] <= count &&
		    (copies[fd] = fcntl(copies[fd], F_DUPFD_CLOEXEC, count + 1)) < 0)
			return -1;
		if (wanted[fd] < 0)
			null = copies[fd];
	}
	for (int fd = 0; fd < count; fd++)
		if (dup2(copies[fd], fd) < 0)
			return -1;
	if (dup2(moved, count) < 0 || fcntl(count, F_SETFD, FD_CLOEXEC) < 0)
		return -1;
	*kept = count;
	child_close_from(count + 1);
	return 0;
}

static int dies_with(pid_t parent)
{
#ifdef __linux__
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return -1;
#endif
	errno = ESRCH;
	return getppid() == parent ? 0 : -1;
}

/* Returns only on failure. */
static int become(const struct child_spec *spec, const int *fds, int count, pid_t parent,
		  int *report, struct error *error)
{
	static const char *const empty[] = {NULL};
	const char *program = spec->arguments[0];
	sigset_t none;

	sigemptyset(&none);
	if ((spec->keeps_session ? setpgid(0, 0) : setsid()) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot give %s a process group", program);
	if (spec->prepare && spec->prepare(spec->context, error) < 0)
		return -1;
	/* After prepare, because a change of credentials clears the death signal. */
	if ((spec->outlives || dies_with(parent) == 0) &&
	    descriptors_arrange(fds, count, report) == 0 &&
	    sigprocmask(SIG_SETMASK, &none, NULL) == 0) {
		if (spec->run) {
			close(*report);
			_exit(spec->run(spec->context));
		}
		execve(program, (char *const *)spec->arguments,
		       (char *const *)(spec->environment ? spec->environment : empty));
	}
	return error_errno(error, ERROR_SYSTEM, "cannot start %s", program);
}

/* The pipe closes on exec, or carries the child's error: a code, then the message. */
static int start_heard(const struct child_spec *spec, const int *fds, int count, pid_t *pid,
		       struct error *error)
{
	pid_t parent = getpid();
	struct buffer heard = {0};
	int report[2];

	if (file_pipe(report) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make a pipe");
	*pid = fork();
	if (*pid == 0) {
		become(spec, fds, count, parent, &report[1], error);
		buffer_format(&heard, "%c%s", error->code, error->message);
		file_write_all(report[1], heard.bytes, heard.length);
		_exit(EXIT_REFUSED);
	}
	file_close(&report[1]);
	if (*pid < 0 || file_read_all(report[0], 65536, &heard) < 0) {
		file_close(&report[0]);
		return error_errno(error, ERROR_SYSTEM, "cannot start %s", spec->arguments[0]);
	}
	file_close(&report[0]);
	return heard.length
		       ? error_set(error, (enum error_code)heard.bytes[0], "%s", heard.bytes + 1)
		       : 0;
}

int child_start(struct child *child, const struct child_spec *spec, struct error *error)
{
	size_t count = spec->fd_count > 3 ? spec->fd_count : 3;
	int *fds = memory_alloc(count, sizeof(*fds)), words[2] = {-1, -1}, result;

	*child = (struct child){.name = path_name(spec->arguments[0]), .pid = -1, .stderr_fd = -1};
	for (size_t fd = 0; fd < count; fd++)
		fds[fd] = fd < spec->fd_count ? spec->fds[fd] : -1;
	if (fds[STDERR_FILENO] < 0) {
		/* Neither end waits: a talkative helper loses words, and never stalls. */
		if (file_pipe(words) < 0 || fcntl(words[0], F_SETFL, O_NONBLOCK) < 0 ||
		    fcntl(words[1], F_SETFL, O_NONBLOCK) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot make a pipe");
		child->stderr_fd = words[0];
		fds[STDERR_FILENO] = words[1];
	}
	result = start_heard(spec, fds, (int)count, &child->pid, error);
	file_close(&words[1]);
	if (result < 0)
		child_kill(child);
	return result;
}

int child_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

int child_wait(struct child *child)
{
	int status = 0;
	pid_t reaped;

	if (child->pid <= 0)
		return EXIT_REFUSED;
	do
		reaped = waitpid(child->pid, &status, 0);
	while (reaped < 0 && errno == EINTR);
	child->pid = -1;
	return reaped < 0 ? EXIT_REFUSED : child_exit_status(status);
}

void child_kill(struct child *child)
{
	if (child->pid > 0 && kill(child->pid, SIGKILL) == 0)
		child_wait(child);
	file_close(&child->stderr_fd);
}

const char *child_last_words(const struct child *child)
{
	enum {
		LINES_KEPT = 3
	};
	struct buffer words = {0};
	struct strings lines;

	if (child->stderr_fd >= 0)
		file_read_all(child->stderr_fd, 1 << 20, &words);
	lines = text_split(buffer_text(&words), '\n');
	if (lines.count > LINES_KEPT)
		lines = (struct strings){lines.items + lines.count - LINES_KEPT, LINES_KEPT};
	return strings_join(&lines, "; ");
}
