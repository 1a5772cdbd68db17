/* What the files that plan the CLI's state share. builder.h has their steps. */
#pragma once

#include "policy/rules/builder.h"

#define CLAUDE_SETTINGS "settings.json"
#define CLAUDE_STATE ".claude.json"
#define CODEX_SETTINGS "config.toml"

/* places.c */
/* The owner's own directory for an account, resolved. */
const char *cli_owners_directory(const struct builder *builder, enum account account);
/* Where one of the profile's directories lies, as spelt. */
const char *cli_usual_path(struct builder *builder, const char *usual);
/* The main checkout, if the project is a linked worktree; else the project. */
const char *cli_main_checkout(const struct builder *builder);
/* A file of a place, by the path at which the sandbox sees it. */
struct cli_file cli_file_at(const struct builder *builder, enum cli_file_kind kind,
			    const char *path, const char *text);
/* False if the policy, or the daemon's need, has put something else at that path. */
bool cli_is_own(const struct builder *builder, const char *path);
/* The owner at a shell has their own set-up, unless sandboxCliFiles is false. */
bool cli_has_owners_setup(const struct builder *builder);
/* The same for instructions and skills, which sandboxCliFiles can also give a bot. */
bool cli_has_owners_files(const struct builder *builder);

/* settings.c: what the owner has told the CLI. */
/* Fills builder->cli. It needs the command and the account. */
void cli_settings_read(struct builder *builder);
const char *cli_owners_file(const struct builder *builder, const char *name);
/* The owner's .claude.json. */
const char *cli_claude_state(const struct builder *builder);
/* A file in the bot's directory for its account. */
const char *cli_bots_file(const struct builder *builder, const char *name);
/* The file that settings are copied from: the owner's, or one of the bot's own. */
const char *cli_settings_origin(const struct builder *builder, const char *name);
/* Whether earlier releases copied this file to the bot's directory, and nothing has changed it. */
bool cli_is_mere_copy(const struct builder *builder, const char *name, const char *record);
/* The variables that may hold the CLI's own login. A final "*" stands for any rest. */
struct strings cli_login_variables(const struct builder *builder);
/* A setting of the provider that Codex has chosen, or NULL. */
const char *cli_provider_setting(const struct builder *builder, const char *key);
/* A variable as the CLI would see it, with the owner's settings; NULL if it is empty. */
const char *cli_variable(const struct builder *builder, const char *name);
/* Whether Claude Code would take that variable for true. */
bool cli_is_switched_on(const struct builder *builder, const char *name);
/* The URL of the model's API, where the owner has chosen one; else NULL. */
const char *cli_base_url(const struct builder *builder);

/* copies.c */
/* The text without its secrets; NULL, with a warning, if it cannot be read as its format. */
const char *cli_redact(struct builder *builder, const char *path, const char *text,
		       const struct format *format);
/* Whether the policy hides this very file. A CLI whose directory is hidden still needs settings. */
bool cli_is_named_hidden(const struct builder *builder, const char *path);
/* A file's text, with placeholders for the login; or NULL. */
const char *cli_settings_text(const struct builder *builder, const char *path);
void cli_copy_add(struct builder *builder, const char *path, const char *text);

/* claude.c, codex.c and others.c */
void cli_copy_claudes(struct builder *builder, const char *directory);
void cli_copy_codexs(struct builder *builder, const char *directory);
void cli_copy_others(struct builder *builder);
/* The file that one of Codex's settings names, or NULL. */
const char *cli_codex_file_named(const struct builder *builder, const struct setting *setting);
/* The format of another CLI's file of settings, by its name; or NULL. */
const struct format *cli_others_format(const char *name);

/* named.c: grants what the owner's settings name. */
/* The programs of the hooks in a file. */
void cli_grant_hooks(struct builder *builder, const char *path);
void cli_grant_servers(struct builder *builder);
void cli_grant_marketplaces(struct builder *builder);
void cli_grant_codex_files(struct builder *builder);
/* The files that the owner's CLAUDE.md takes in with @, as spelt. */
struct strings cli_claude_imports(const struct builder *builder);
