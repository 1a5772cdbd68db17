#include "base/program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

int program_find(const char *name, const char *search_path, const char *where, const char **program,
		 struct error *error)
{
	struct strings directories = text_split(search_path ? search_path : "/bin:/usr/bin", ':');
	const char *refused = NULL;

	if (strchr(name, '/')) {
		directories = (struct strings){0};
		strings_add(&directories, "");
	}
	LIST_EACH (directory, &directories) {
		struct stat status;

		*program = path_join(*directory, name);
		if (!*name || stat(*program, &status) < 0)
			continue;
		if (S_ISREG(status.st_mode) && access(*program, X_OK) == 0)
			return 0;
		if (!**directory || !S_ISDIR(status.st_mode))
			refused = *program;
	}
	if (refused)
		return error_set(error, ERROR_COMMAND_NOT_EXECUTABLE, "%s is not executable%s",
				 refused, where);
	return error_set(error, ERROR_COMMAND_NOT_FOUND, "%s: command not found%s", name, where);
}

int program_exec(const char *program, const char *const *arguments, const char *const *environment,
		 struct error *error)
{
	execve(program, (char *const *)arguments, (char *const *)environment);
	if (errno == ENOEXEC) {
		struct strings script = {0};

		STRINGS_ADD(&script, "/bin/sh", program);
		strings_extend(&script, arguments + 1);
		execve(script.items[0], (char *const *)script.items, (char *const *)environment);
	}
	if (errno == ENOENT)
		return error_set(error, ERROR_COMMAND_NOT_FOUND,
				 "%s: its interpreter is missing, or a sandbox does not show it",
				 program);
	return error_errno(error, ERROR_COMMAND_NOT_EXECUTABLE, "cannot run %s", program);
}
