/*
 * The one description of a sandbox. `run` applies it, `plan` prints it, `explain` queries it and
 * each platform translates it, so they cannot disagree. Building it changes nothing.
 */
#pragma once

#include "policy/policy.h"
#include "policy/profile.h"
#include "policy/rules.h"

/* Places inside a Linux sandbox. */
#define INSIDE_LAUNCHER "/run/botmux-launch"
#define INSIDE_SHIMS "/run/sbxbin"
#define INSIDE_MCP "/run/botmux-mcp"

struct request {
	const struct policy *policy;
	/* Empty: the bot's CLI, else the shell. */
	struct strings command;
	/* NULL without a session. */
	const char *session;
};

struct plan {
	const struct policy *policy;
	enum system system;
	enum mode mode;
	/* The user who runs the launcher, and the one that the command sees. */
	uid_t host_uid, uid;

	/* Resolved. */
	const char *project, *home;
	/* Resolved; NULL without a session. */
	const char *session_dir, *outbox;
	/* The bot's own directory for its CLI's state, resolved, if it gets one. */
	const char *account_dir;

	/* NULL for a command that has none. */
	const struct profile *profile;
	struct strings command;
	struct strings environment;
	/* The names by which that differs from the caller's. */
	struct strings variables_set, variables_removed;

	struct rules rules;
	/* Paths that no mount can guard because they do not exist, and that must not come to. */
	struct strings forbidden;

	/* Loopback only. */
	bool offline;
	/* NULL: the host's network, unless offline. */
	const struct network_plan *network;

	/* Every launch prints the warnings; only `plan` and `check` print the notes. */
	struct strings warnings, notes;
};

int plan_build(struct plan *plan, const struct request *request, const struct host *host,
	       struct error *error);
