/* Mounts that bubblewrap cannot make. They go into the launcher's namespace, and it inherits them.
 */
#pragma once

#include "policy/plan.h"

bool guards_needed(const struct plan *plan);
int guards_mount(const struct plan *plan, struct error *error);
