/* Becoming the user's command, with the shell's ways and exit statuses. */
#pragma once

#include "base/error.h"

/* where completes the message, as in " in the sandbox". */
int program_find(const char *name, const char *search_path, const char *where, const char **program,
		 struct error *error);
/* Returns only on failure. */
int program_exec(const char *program, const char *const *arguments, const char *const *environment,
		 struct error *error);
