/* One bot's policy, typed. */
#pragma once

#include "policy/field.h"
#include "policy/network.h"

enum mode {
	MODE_OFF,
	MODE_ONCALL,
	MODE_SCRATCH
};
enum storage {
	STORAGE_TMPFS,
	STORAGE_DISK
};
enum overlay_choice {
	OVERLAY_AUTO,
	OVERLAY_FUSE
};

/* Strings of the policy, each with its place. */
struct values {
	const struct json **items;
	size_t count;
};

struct variable {
	const char *name;
	const char *value;
};

/* Of the fields that are JSON values, NULL means absent. Their places go into later messages. */
struct policy {
	/* The bot's object; NULL when no policy was given. */
	const struct json *json;
	/* The absolute path of the file that it came from, if any. */
	const char *file;
	/* Whether that file is more than one object with no secret and no env. */
	bool file_is_secret;

	const char *name, *app_id;
	/* Safe as a file name. */
	const char *id;
	const char *cli_id, *cli_path;

	enum mode mode;
	bool mode_stated;
	bool review;
	/* As written: it may start with ~/. */
	const char *workdir;

	LIST(struct variable) env;
	struct strings env_unset, env_inherit;
	bool env_strict;

	struct values hidden, read_only, read_write;

	bool codex_isolated;
	const struct json *credentials_source;

	enum storage storage;
	int64_t layer_megabytes;
	enum overlay_choice overlay;

	/* sandboxNetwork is false. */
	bool offline;
	/* NULL without sandboxNetworkPolicy. */
	const struct network_policy *network;

	const struct json *backend;
	bool prompt_injection_none;
};

const char *mode_name(enum mode mode);

/* Whether the reader has any use for this key of a bot's object. */
bool policy_keeps_key(const char *key, size_t length);
/* Reads each field by itself. A NULL bot gives the defaults, in oncall. */
void policy_read(struct policy *policy, const struct json *bot, struct faults *faults);
/* Judges the fields together, once the command line has had its say on the mode. */
void policy_judge(const struct policy *policy, struct faults *faults);
