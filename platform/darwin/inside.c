/*
 * The step between sandbox-exec and the command. It keeps a faulty profile, a missing command and
 * the command's own failure apart, and brings the variables that macOS would strip from a system
 * program's environment.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/program.h"
#include "platform/darwin/start.h"
#include "platform/platform.h"

/* Returns only on failure. */
static int command_become(struct error *error)
{
	const char *program;
	struct start start;
	char go;

	if (fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0 || start_receive(CONTROL_FD, &start) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot learn what to run");
	if (chdir(start.directory) < 0)
		return error_errno(error, ERROR_WORKDIR_REFUSED, "the sandbox cannot enter %s",
				   start.directory);
	if (program_find(start.command.items[0], variable_get(start.environment.items, "PATH"),
			 " in the sandbox", &program, error) < 0)
		return -1;
	if (write(CONTROL_FD, "\n", 1) != 1 || read(CONTROL_FD, &go, 1) != 1)
		_exit(EXIT_REFUSED);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(COMMAND_STDIN + fd, fd) < 0)
			return error_errno(error, ERROR_SANDBOX_FAILED, "cannot start the command");
	child_close_from(CONTROL_FD + 1);
	return program_exec(program, start.command.items, start.environment.items, error);
}

void platform_inside(int argc, char **argv)
{
	struct stat control;
	struct error error;

	if (argc != 2 || !text_equal(argv[1], INSIDE_FLAG) || fstat(CONTROL_FD, &control) < 0 ||
	    !S_ISSOCK(control.st_mode))
		return;
	command_become(&error);
	dprintf(CONTROL_FD, "%s %s\n", error_code_name(error.code), text_printable(error.message));
	_exit(error_exit_status(error.code));
}
