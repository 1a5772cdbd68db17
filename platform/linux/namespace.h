/* The launcher's own namespaces, which lie around the sandbox's. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * Gives this process a private mount namespace, so that the kernel clears its mounts after any
 * death. If it lacks the privilege, it first becomes root of a user namespace, and returns 1.
 */
int namespace_enter(uid_t host_uid, struct error *error);
/* Becomes root of a new user namespace with a mount namespace, or says why that is forbidden. */
int namespace_enter_as_user(struct error *error);
/* Adds flags such as MS_RDONLY to the mount at the path, keeping its others. Sets errno. */
int namespace_restrict(const char *path, unsigned long flags);
