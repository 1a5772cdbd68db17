/* In oncall, a copy's git has the project's settings without their secrets. */
#pragma once

#include "base/error.h"
#include "policy/plan.h"
#include "review/review.h"
#include "review/tree/tree.h"

/* What the copy gets in place of this file of the project, or NULL for the file itself. */
const char *settings_copied(const struct plan *plan, const struct entry *entry);
/* Whether a file of the project has a secret that the next launch would withhold. */
bool settings_have_new_secret(const struct review *review, const struct entry *entry);
/* Before a resume: takes the secrets that the plan withholds out of the copy's own files. */
int settings_withhold(struct review *review, struct error *error);
