/* sandboxLimits on Linux. */
#pragma once

#include "policy/plan.h"

/* ERROR_LIMIT_UNENFORCEABLE for a limit that would not hold. */
int limits_check(const struct plan *plan, struct error *error);
