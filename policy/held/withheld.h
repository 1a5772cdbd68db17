/*
 * A sweep takes whatever appears, so a private version may be a file of the owner's that no launch
 * has judged. These say whether a sandbox may not have a root's version in a store.
 */
#pragma once

#include "policy/host/host.h"
#include "policy/plan.h"

/* By a rule or a pattern, or because it had a secret at the launch. */
bool held_path_is_hidden(const struct plan *plan, const char *path);
bool held_version_is_hidden(const struct plan *plan, const struct host *host, const char *store,
			    struct held_root root);
bool held_version_has_secret(const struct host *host, const char *store, struct held_root root);
