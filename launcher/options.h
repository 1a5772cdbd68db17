/* The command line. */
#pragma once

#include "policy/policy.h"

struct options {
	const char *policy, *bot, *mode, *workdir, *session, *data_dir, *status, *platform, *expect;
	bool review, json, stat, patch, all, force, trace;
	/* The COMMAND, the SUBJECTs or the PATHs. */
	struct strings operands;
};
