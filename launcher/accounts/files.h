/* What the files that prepare a CLI's directory share. */
#pragma once

#include "policy/config/policy.h"
#include "policy/settings/redact.h"

#define CLAUDE_LOGIN ".credentials.json"
#define CLAUDE_SETTINGS "settings.json"
#define CLAUDE_STATE ".claude.json"
#define CODEX_LOGIN "auth.json"
#define CODEX_SETTINGS "config.toml"

struct account_dir {
	const struct plan *plan;
	const struct policy *policy;
	const struct host *host;
	/* The CLI's directory, and the bot's around it, which no sandbox sees. */
	int fd, bot_fd;
	/* The owner's own directory for this CLI. */
	const char *owners;
};

struct document {
	/* The bytes are NULL, and errno is set, if the file cannot be read. */
	struct buffer content;
	/* NULL unless it is a JSON object. */
	const struct json *json;
};

struct document document_read(int directory, const char *name, int flags);
/* Whether the owner's directory is ~/.claude. */
bool account_is_usual(const struct account_dir *account);
/* Whether there is a regular file of this name. */
bool account_has(const struct account_dir *account, const char *name);
/* Writes a file of mode 0600 by rename. It replaces whatever has the name, even a directory. */
int account_write(const struct account_dir *account, const char *name, const struct buffer *content,
		  struct error *error);

/* Whether the bot has settings of this name that are not as account_follow() left them. */
bool account_has_changed(const struct account_dir *account, const char *name);
/* Gives the bot these settings, and records their hash for account_has_changed(). */
int account_follow(const struct account_dir *account, const char *name,
		   const struct buffer *content, struct error *error);

/* A login of Claude Code's, without the tokens of MCP servers and plugins. */
struct document others_strip_login(struct document login);
/* Codex's settings without the secrets that the format tells of; "" and a warning for no TOML. */
const char *others_strip_settings(const char *path, const struct buffer *content,
				  const struct format *format);
/* Takes other services' tokens out of copies that were made earlier, or by the daemon. */
int others_clean(const struct account_dir *account, struct error *error);

void account_link(const struct account_dir *account);
int claude_state_prepare(const struct account_dir *account, struct error *error);
int claude_settings_prepare(const struct account_dir *account, struct error *error);
/* Does account_prepare()'s work for a plan with a diverted_dir. */
int diverted_prepare(const struct plan *plan, const struct policy *policy, const struct host *host,
		     struct error *error);
