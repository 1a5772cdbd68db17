/* A plan in the terms of its system's tools, for people to read. It changes nothing. */
#pragma once

#include "policy/plan.h"

/* A command line's words, or else a text of several lines. */
struct translation_part {
	const char *name;
	struct strings words;
	const char *text;
};

struct translation {
	struct translation_part *items;
	size_t count;
};

/* For plan->system, which need not be this one. */
int plan_translate(struct translation *translation, const struct plan *plan, struct error *error);
/* Its two halves. Linux's is built only there. */
int darwin_translate(struct translation *translation, const struct plan *plan, struct error *error);
int linux_translate(struct translation *translation, const struct plan *plan, struct error *error);
