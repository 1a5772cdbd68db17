/* From the command line to a policy: the file, the bot in it, and what overrides it. */
#pragma once

#include "launcher/options.h"

struct bots {
	struct json_source source;
	/* Absolute; NULL if the text came from no file. */
	const char *file;
	/* One bot's object, or an array of them. */
	const struct json *root;
};

/* Reads --policy, else the daemon's own file. */
int bots_read(struct bots *bots, const struct options *options, const struct host *host,
	      struct error *error);
/* The one with that name or larkAppId. With no name, there must be just one. */
int bots_select(const struct bots *bots, const char *name, const struct json **bot,
		struct error *error);
/* Reads a bot, lets the options and BOTMUX_SANDBOX have their say, and judges the result. */
int bots_policy(struct policy *policy, const struct json *bot, const struct options *options,
		const struct host *host, struct faults *faults, struct error *error);

/*
 * The policy in effect: the one pinned by the session, if that has run, else the one that the
 * options give. It prints the warnings.
 */
int policy_load(struct policy *policy, bool *pinned, const struct options *options,
		const struct host *host, struct error *error);
