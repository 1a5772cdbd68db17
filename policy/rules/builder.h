/*
 * How the path rules are made. Steps offer candidates, and resolving picks at most one for each
 * path. phases.c lists the steps in their order. A step reads the rules as the steps before it left
 * them, in plan->rules, and never changes a candidate once it has offered it.
 */
#pragma once

#include "policy/config/policy.h"
#include "policy/held/find.h"
#include "policy/settings/settings.h"

/* In the home. */
#define START_UP_FILES                                                                             \
	".profile .bashrc .bash_profile .bash_login .bash_aliases .zshrc .zshenv .zprofile .zlogin"

/* When a candidate counts, by what would decide its path without it. */
enum condition {
	ALWAYS,
	/* It only takes away: where the path would be writable. */
	WHERE_WRITABLE,
	/* Where the path would be shown. */
	WHERE_SHOWN,
	/* It only adds: where no rule but the mode's own keeps the path out. */
	WHERE_UNSHOWN,
	/* Unless another candidate names the same path. */
	WHERE_UNNAMED,
	/* Even below a mandatory path. Only for what the launcher itself makes. */
	EVEN_IF_SEALED,
	/* There is nothing to grant. The links on its way may still need guarding. */
	NEVER,
};

struct candidate {
	struct rule rule;
	enum condition condition;
	/* Those that were crossed on the way to its path. */
	struct links links;
	/* Other links and scripts that led to the path. */
	struct strings named_by;
	/* It takes access away. */
	bool protects;
	/* Set by resolving: a mandatory path, or a pattern's match, overruled it. */
	bool overruled;
};

/* Each is resolved. */
struct botmux_places {
	const char *home, *data_dir;
	/* bots/ID in the home. */
	const char *bot_dir;
	/* What the daemon has set up for the session; NULL if it has not. */
	const char *shims, *mcp_socket;
	/* Every directory that may hold botmux's secrets. */
	struct strings homes, data_dirs;
};

struct found_tools {
	/* The directories of programs whose trees have been offered, resolved. */
	struct strings directories;
	/* Links in PATH that were not followed. */
	struct strings unfollowed;
	/* The owner's files of settings by which a host is allowed. */
	struct strings mirror_files;
	/* The file in which gh keeps its logins, if one of them stays outside. */
	const char *gh_logins;
};

/* What the owner has set up for the CLI. */
struct cli_setup {
	/* The settings for Codex and those of its command line; the later hold. */
	struct settings codex;
	/* NAME=VALUE, of the variables that the settings give the CLI; and that file. */
	struct strings variables;
	const char *settings;
};

struct builder {
	struct plan *plan;
	const struct policy *policy;
	const struct host *host;
	/* NULL for a command that has none. */
	const struct profile *profile;
	LIST(struct candidate) candidates;

	/* What one step has found for later ones. */
	struct botmux_places botmux;
	struct found_tools tools;
	struct cli_setup cli;
	/* Files that lie among secrets, are none, and are granted. */
	struct strings public_files;
	/* The checkouts in the project and in the policy's grants, resolved; uppermost first. */
	struct strings checkouts;
	/* The files there that the owner's tools obey. */
	struct finder finder;
	/* Suspects are listed in oncall and for `audit`; only oncall withholds what they have. */
	bool seeks_secrets, withholds_files;
};

/* After the rank come the reason and any further members, by name. */
#define RULE(its_path, its_access, its_rank, ...)                                                  \
	((struct rule){                                                                            \
		.path = its_path, .access = its_access, .rank = its_rank, .reason = __VA_ARGS__})

/*
 * Resolves a rule's path, which is as spelt: absolute, or relative to a resolved directory. If the
 * rule comes with a facts.kind, a missing path is to be created as that.
 */
struct candidate candidate_of(const struct builder *builder, const char *directory,
			      struct rule rule, enum condition condition);
void builder_offer(struct builder *builder, struct candidate candidate);
/* candidate_of(), then builder_offer(). Gives the resolved rule. */
struct rule builder_add(struct builder *builder, const char *directory, struct rule rule,
			enum condition condition);
/* The same for each of builder_paths(). */
void builder_add_each(struct builder *builder, const char *directory, const char *paths,
		      struct rule rule, enum condition condition);
/* For a rule whose path is not to be resolved. */
void builder_add_exact(struct builder *builder, struct rule rule, enum condition condition);
/* Some paths with spaces between them, made absolute. One name may end in "*". */
struct strings builder_paths(const struct builder *builder, const char *directory,
			     const char *paths);
/* The same for one absolute path, which may have spaces. */
struct strings builder_paths_matching(const struct builder *builder, const char *pattern);

/* A variable of the command's, if it has one of that name. The name may be NULL. */
const char *builder_variable(const struct builder *builder, const char *name);
/* The same if it is an absolute path; else NULL. */
const char *builder_path_variable(const struct builder *builder, const char *name);
/* A path that usually starts at the home, but that the XDG variables may move. */
const char *builder_home_path(const struct builder *builder, const char *usual);
/* host_which() with the command's PATH, from the project. */
const char *builder_which(const struct builder *builder, const char *name);
/* Whether only default rules decide a resolved path, so that a step may show it in its own way. */
bool builder_may_replace(const struct builder *builder, const char *path);
/* Hides a directory that is shown, and shows its present entries one by one. */
void builder_expand(struct builder *builder, const char *directory, const char *reason);
/* Scratch shows this text there, until the sandbox changes it. */
void builder_give(struct builder *builder, const char *path, const char *content, mode_t mode);

PRINTF_LIKE(2) void builder_warn(struct builder *builder, const char *format, ...);
/* Makes the plan fail once the step has ended. */
#define builder_refuse(builder, ...) error_fill((builder)->host->failure, __VA_ARGS__)

/* Makes plan->rules from the candidates so far. */
void builder_resolve(struct builder *builder);
/* Takes all the steps. */
int builder_run(struct builder *builder, struct error *error);

/* The steps, each in the file or the folder that its name starts with. */
void baseline_grant(struct builder *builder);
void grants_stated(struct builder *builder);
void grants_caches(struct builder *builder);
void grants_guard_launcher(struct builder *builder);
void daemon_grant(struct builder *builder);
void supplied_grant(struct builder *builder);
void gateway_grant(struct builder *builder);
void gateway_seal(struct builder *builder);
void trust_grant(struct builder *builder);
void trust_grant_browsers(struct builder *builder);
void install_grant(struct builder *builder);
void tools_grant(struct builder *builder);
void tools_check(struct builder *builder);
void stores_grant(struct builder *builder);
void servers_shun(struct builder *builder);
void settings_grant(struct builder *builder);
void cli_grant(struct builder *builder);
void cli_grant_setup(struct builder *builder);
void cli_copy_settings(struct builder *builder);
void cli_link_setup(struct builder *builder);
void login_seal(struct builder *builder);
void users_supply(struct builder *builder);
void snap_supply(struct builder *builder);
void git_grant(struct builder *builder);
void git_grant_settings(struct builder *builder);
void git_check_lenders(struct builder *builder);
void git_list_lasting(struct builder *builder);
void git_guard(struct builder *builder);
void git_keep_masks(struct builder *builder);
void held_locate(struct builder *builder);
void held_guard(struct builder *builder);
void held_list_trusted(struct builder *builder);
void accents_check(struct builder *builder);
void matches_hide(struct builder *builder);
void project_search(struct builder *builder);
void files_withhold(struct builder *builder);
void record_renew(struct builder *builder);
void note_supply(struct builder *builder);
void secrets_seal(struct builder *builder);
void secrets_seal_aliases(struct builder *builder);
void secrets_seal_sockets(struct builder *builder);
void secrets_expand_entries(struct builder *builder);
void links_distrust(struct builder *builder);
void links_restore(struct builder *builder);

/* Whether the project is written through, and so has held paths. */
bool held_is_used(const struct plan *plan);
/* Turns a read-only rule into one for a private version, unless it is tracked or too large. */
bool held_make_private(const struct builder *builder, struct rule *rule);
/* Has each sweep look there too. A relative path is one of each checkout. */
void held_name_add(struct builder *builder, const char *path);
/* Sets a git setting through GIT_CONFIG_COUNT, which overrides every file. */
void git_setting_force(struct plan *plan, const char *key, const char *value);
/* Finds botmux's homes and data directories, and the bot's own. */
void secrets_locate(struct builder *builder);
/* Sets the plan's account, and the root of its CLI's state. */
int cli_choose(struct builder *builder, struct error *error);
/*
 * Whether the daemon may name this path: it lies outside botmux's directories or inside the bot's
 * own, and passes through no link that a sandbox could have made there.
 */
bool daemon_may_grant(const struct builder *builder, const struct resolved *resolved);
/* The resolved directories of the daemon's node and of the command. */
struct strings daemon_program_directories(const struct builder *builder);

/* After the rules: opens what the owner's own set-up needs of the host. */
int services_open(struct builder *builder, struct error *error);

/* Sets plan->environment. */
void environment_build(struct builder *builder);
/* The part that takes the caller's variables. */
void variables_inherit(struct builder *builder);
/* Whether the text has the secret of any bot, which no sandbox gets. */
bool environment_holds_app_secret(const struct builder *builder, const char *text);
/* This needs the rules. */
void environment_drop_unwritable(struct builder *builder);
/* The caller's environment without botmux's secrets, for the owner's programs that run outside. */
struct strings environment_of_owner(const struct builder *builder);
