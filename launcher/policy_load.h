#pragma once

#include "launcher/options.h"

/*
 * The policy in effect: the one pinned by the session, if that has run, else the one that the
 * options give. It prints the warnings.
 */
int policy_load(struct policy *policy, bool *pinned, const struct options *options,
		const struct host *host, struct error *error);
