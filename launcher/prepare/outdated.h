/* A program that a sandbox has put in a store hides the owner's, even a later one. */
#pragma once

#include "policy/plan.h"

/* Names those in PATH, for a person. The layer may hold other tools, so nothing is removed. */
void outdated_tell(const struct plan *plan, const struct host *host);
