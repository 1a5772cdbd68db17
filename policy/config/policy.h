/* One bot's policy, typed. */
#pragma once

#include "policy/config/profile.h"
#include "policy/gateway/policy.h"
#include "policy/network/policy.h"

/* Strings of the policy, each with its place. */
struct values {
	const struct json **items;
	size_t count;
};

struct variable {
	const char *name;
	const char *value;
};

struct variables {
	struct variable *items;
	size_t count;
};

/* What the command line adds for one run. No session stores it. */
struct additions {
	struct values hidden, read_only, read_write;
	struct hosts_policy hosts;
	struct port_policy ports;
	bool offline, host_network;
	/* --env NAME, and --env NAME=VALUE. */
	struct strings passed;
	struct variables env;
};

/* Where a policy came from, and what else was there. */
struct policy_source {
	/* The bot's object; NULL when no policy was given. */
	const struct json *json;
	/* The absolute path of the file, if any. */
	const char *file;
	/* Whether that file is more than one object with no secret and no env. */
	bool is_secret;
	/* It is the owner's default policy, or was when the session began. */
	bool is_default;
	/* A second file with secrets, given when the session was resumed. */
	const char *later_file;
	/* The credentialsSourceDir of every bot in the file, as written. */
	struct strings login_sources;
	/* Every bot's, known only so that they can be kept out of the sandbox. */
	struct strings app_secrets;
};

/* What a stored session's past asks of this run. */
struct policy_past {
	/* The session began before secrets were withheld by default. */
	bool predates_judge;
	/* Files that are shown whole, since the session has changes to them from then. */
	struct strings spared;
	/* What review copied at the session's last run; NULL at its first. */
	const struct strings *copied;
	/* The caller has named this policy in place of the one that the session has pinned. */
	bool is_replaced;
	/* A session of format 1 has a layer over the project, where a new one would have a copy. */
	bool stays_layered;
	/* Its zones name domains, which the gateway enforces. */
	bool has_domains;
};

struct policy_project {
	/* As written: it may start with ~/. */
	const char *workdir;
	const struct json *workdir_value;
	/* sandboxProject is "repository". */
	bool is_repository;
	/* The command then starts here, if that is in the project. */
	const char *start;
};

struct policy_env {
	/* env, envUnset, envPolicy.inherit and sandboxPassEnv. */
	struct variables set;
	struct strings unset, inherited, passed;
	bool is_strict;
};

struct policy_paths {
	struct values hidden, read_only, read_write;
	struct patterns patterns;
};

/* What matters only under botmux's daemon. */
struct policy_daemon {
	/* --daemon, apiOnly and sandboxWithholdBotSecret. */
	bool is_caller, api_only, reads_uploads_only;
	/* A key of the daemon's whose isolation we do not give. */
	const struct json *unenforced;
	const struct json *backend;
	bool prompt_injection_none;
};

struct policy_cli {
	const char *id, *path;
	/* cliConfigDir, as written, and codexProfile. */
	const char *config_dir, *codex_profile;
	bool codex_isolated;
	/* sandboxCliFiles */
	bool files, files_stated;
	const struct json *credentials_source;
	/* sandboxCliState is "shared"; sandboxLogin is "inside". */
	bool shares_state, login_inside;
};

struct policy_scratch {
	/* scratchStorage is "disk"; sandboxOverlay is "fuse"; scratchUser is "self". */
	bool on_disk, fuse_only, as_self;
};

struct policy_network {
	/* Where it is said that sandboxNetwork is false, and sandboxHostNetwork true; or NULL. */
	const char *offline, *of_host;
	struct port_policy ports;
	/* NULL without sandboxNetworkPolicy. */
	const struct network_policy *zones;
	struct hosts_policy hosts;
	struct credential_entries credentials;
};

/* Of the fields that are JSON values, NULL means absent. Their places go into later messages. */
struct policy {
	struct policy_source source;
	const char *name, *app_id;
	/* Safe as a file name. */
	const char *id;

	enum mode mode;
	bool mode_stated;
	/* In effect; and as sandboxReview has it, without --review. */
	bool review, states_review;

	struct policy_project project;
	struct policy_paths paths;
	struct policy_env env;
	struct policy_network network;
	struct policy_cli cli;
	struct policy_scratch scratch;
	struct policy_daemon daemon;
	struct limits limits;

	struct additions added;
	struct policy_past past;
};

#define PATTERN_IS_ABSOLUTE                                                                        \
	"a pattern is for names in the project, and this is a path of the machine; put it in sandboxHidePaths or, if the project has it, drop the first /"

/* In $XDG_CONFIG_HOME; and in that directory. */
#define DEFAULTS_DIRECTORY "botmux-launch"
#define DEFAULTS_FILE "policy.json"
#define DEFAULTS_PROJECTS "projects"

/* As spelt. */
const char *policy_defaults_directory(const struct host *host);
/* The top of the checkout around a directory, below the home; else the directory. Resolved. */
const char *policy_repository_around(const struct host *host, const char *directory);
/* For sandboxProject, makes that the workdir, and the directory that was named the start. */
void policy_find_repository(struct policy *policy, const struct host *host);

enum storage policy_storage(const struct policy *policy);
/* A session is needed to keep changes after the run, and to receive `allow` and `deny`. */
bool policy_needs_session(const struct policy *policy);

/* sandboxNetwork is false, and no network policy overrides that. */
bool policy_is_offline(const struct policy *policy);
/* Its proxyMode is "trusted-egress". */
bool policy_trusts_proxy(const struct policy *policy);
bool policy_has_own_network(const struct policy *policy);
bool policy_needs_gateway(const struct policy *policy);
/* On Linux. macOS has a dialer only with a gateway. */
bool policy_needs_dialer(const struct policy *policy, bool has_session);
/* The "cli" of sandboxCredentials, or NULL. */
const struct credential_entry *policy_login_entry(const struct policy *policy);
/* Whether the CLI's login stays outside. If there is one, that needs the gateway too. */
bool policy_keeps_login(const struct policy *policy);
/* What lets the login in, to follow a refusal. */
const char *policy_login_cure(const struct policy *policy);
/* It has neither a bot's name nor an id, and so runs for the owner at a shell. */
bool policy_is_owners(const struct policy *policy);

/* Faults a zone's rule that names a domain, which only a stored session may have. */
void domains_refuse(const struct policy *policy, struct faults *faults);
/* Has the gateway enforce such rules of a stored session. */
void domains_translate(struct policy *policy);

/* Whether the parser should keep this key of a bot. `alone`: the bot is the root of the file. */
bool policy_keeps_key(const char *key, size_t length, bool alone);
/* Whether a session stores that key's value as it is written. */
bool policy_pins_key(const char *key);
/* Reads each field by itself. A NULL bot gives the defaults, in oncall. */
void policy_read(struct policy *policy, const struct json *bot, struct faults *faults);
/* Joins policy->added to the fields that it adds to. */
void policy_join_additions(struct policy *policy);
/* Whether --bot with this name means it. */
bool policy_answers_to(const struct policy *policy, const char *name);
/* The id that policy_read() would give. */
const char *policy_bot_id(const struct json *bot);
/* Checks the fields together, after the command line has overridden the mode. */
void policy_validate(const struct policy *policy, const struct host *host, struct faults *faults);
/* Limits how deep a path may be. Stored policies are exempt, so that old sessions still open. */
bool policy_validate_depth(const struct policy *policy, struct faults *faults);
/* Why this resolved directory cannot be the project, or NULL. */
const char *policy_project_objection(const struct policy *policy, const struct host *host,
				     const char *project);
/* Warns of each path that this machine lacks. Only `check` and `plan` say so. */
void policy_validate_missing(const struct policy *policy, const struct host *host,
			     struct faults *faults);
/* Warns of the fields that need a network of the sandbox's own, where it has none. */
void policy_validate_unused(const struct policy *policy, struct faults *faults);
/* Warns of what the daemon would refuse in its bots.json. */
void policy_validate_shared(const struct policy *policy, struct faults *faults);
/* The part of policy_validate() that must wait for the command where there is no cliId. */
void policy_validate_cli(const struct policy *policy, const struct profile *profile,
			 struct faults *faults);
