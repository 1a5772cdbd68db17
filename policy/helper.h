/* Finds the programs that a mode needs. */
#pragma once

#include "policy/plan.h"

/*
 * Looks in the system's directories, then in PATH, and passes over what the plan's sandbox can
 * write. The package's name goes into the cure.
 */
int helper_find(const struct plan *plan, const struct host *host, const char *name,
		const char *package, const char **path, struct error *error);
