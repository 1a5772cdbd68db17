/* The private versions that earlier runs have changed show again. */
#pragma once

#include "policy/rules/builder.h"

#define HELD_REASON "the owner's tools would run it, so changes wait for `land`"

/* For an obeyed path: a private version if it is held, else read-only. */
struct rule held_rule(const char *path, struct file_facts facts, bool is_held);
/* Gives the paths that now have a rule. */
struct strings held_offer_stored(struct builder *builder);
