#include "launcher/accounts/account.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "base/tree.h"
#include "launcher/accounts/files.h"
#include "launcher/accounts/keychain.h"
#include "policy/config/variables.h"
#include "policy/gateway/secret.h"

enum {
	LARGEST_FILE = 64 << 20
};

static struct document document_parse(struct buffer content, const char *name)
{
	struct json_source source = {.name = name};
	struct document document = {.content = content};
	struct error ignored;

	buffer_add(&source.content, document.content.bytes, document.content.length);
	if (json_parse(&source, &document.json, &ignored) < 0 || document.json->kind != JSON_OBJECT)
		document.json = NULL;
	return document;
}

struct document document_read(int directory, const char *name, int flags)
{
	struct buffer content = {0};

	return file_read(directory, name, flags, LARGEST_FILE, &content) < 0
		       ? (struct document){0}
		       : document_parse(content, name);
}

int account_write(const struct account_dir *account, const char *name, const struct buffer *content,
		  struct error *error)
{
	if (file_replace(account->fd, name, content, FILE_SYNCED) < 0 &&
	    (errno != EISDIR || tree_remove(account->fd, name) < 0 ||
	     file_replace(account->fd, name, content, FILE_SYNCED) < 0))
		return error_errno(error, ERROR_CREDENTIALS_INVALID, "cannot write %s/%s",
				   account->plan->account_dir, name);
	return 0;
}

bool account_is_usual(const struct account_dir *account)
{
	return text_equal(account->owners, path_join(account->plan->home, ".claude"));
}

bool account_has(const struct account_dir *account, const char *name)
{
	struct stat status;

	return fstatat(account->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode);
}

/* Beside the CLI's directory lies a hash of each settings file, as it was copied there. */
bool account_has_changed(const struct account_dir *account, const char *name)
{
	struct buffer record = {0}, content = {0};

	return account_has(account, name) &&
	       (file_read(account->bot_fd, text_format("%s.copied", name), 0, LARGEST_FILE,
			  &record) < 0 ||
		file_read(account->fd, name, O_NOFOLLOW, LARGEST_FILE, &content) < 0 ||
		!text_equal(record.bytes, bytes_hash(buffer_text(&content), content.length)));
}

/* Writes the file, and then a record of it in the bot's directory, which no sandbox sees. */
static int recorded_write(const struct account_dir *account, const char *name,
			  const struct buffer *content, const char *record_name,
			  const char *record_text, struct error *error)
{
	struct buffer record = {0};

	buffer_format(&record, "%s", record_text);
	if (account_write(account, name, content, error) < 0)
		return -1;
	if (file_replace(account->bot_fd, record_name, &record, FILE_CACHED) < 0)
		return error_errno(error, ERROR_CREDENTIALS_INVALID, "cannot write beside %s",
				   account->plan->account_dir);
	return 0;
}

int account_follow(const struct account_dir *account, const char *name,
		   const struct buffer *content, struct error *error)
{
	struct buffer present = {0};

	if (file_read(account->fd, name, O_NOFOLLOW, LARGEST_FILE, &present) == 0 &&
	    buffer_equal(&present, content))
		return 0;
	return recorded_write(account, name, content, text_format("%s.copied", name),
			      bytes_hash(buffer_text(content), content->length), error);
}

/* Returns the keychain's login for ~/.claude if that is newer, and else the given one. */
static struct document keychain_prefer(const struct host *host, struct document login)
{
	const char *text = keychain_claude_login(host);
	struct buffer content = {0};
	struct document kept;

	buffer_format(&content, "%s", text ? text : "");
	kept = document_parse(content, "the keychain");
	return login_freshness_claude(kept.json) > login_freshness_claude(login.json) ? kept
										      : login;
}

static bool written_later(const char *path, const struct account_dir *account, const char *name)
{
	struct stat one, other;

	return stat(path, &one) == 0 &&
	       fstatat(account->fd, name, &other, AT_SYMLINK_NOFOLLOW) == 0 &&
	       one.st_mtime > other.st_mtime;
}

static const char *origin_of(const struct policy *policy)
{
	return policy->credentials_source ? "source"
	       : policy->codex_isolated	  ? "isolated"
					  : "owner";
}

static const char *record_name(const struct account_dir *account)
{
	return text_format("%s.copied", account_directory(account->plan->account));
}

/* Records where a login came from, and enough to know it again. */
static int login_copy(const struct account_dir *account, const char *name,
		      const struct buffer *login, struct error *error)
{
	return recorded_write(
		account, name, login, record_name(account),
		text_format("%s %s", text_hash(login->bytes), origin_of(account->policy)), error);
}

/*
 * Removes a copied login whose origin the policy no longer names, unless the CLI has renewed it.
 */
static int stale_copy_remove(const struct account_dir *account, const char *name,
			     struct error *error)
{
	struct buffer record = {0}, login = {0};
	const char *origin;

	if (file_read(account->bot_fd, record_name(account), 0, LARGEST_FILE, &record) < 0 ||
	    file_read(account->fd, name, O_NOFOLLOW, LARGEST_FILE, &login) < 0)
		return 0;
	origin = text_after(record.bytes, text_format("%s ", text_hash(login.bytes)));
	if (origin && !text_equal(origin, origin_of(account->policy)) &&
	    unlinkat(account->fd, name, 0) < 0)
		return error_errno(error, ERROR_CREDENTIALS_INVALID, "cannot remove %s/%s",
				   account->plan->account_dir, name);
	return 0;
}

/* A refresh token works once, so the owner's login replaces the bot's only if it is the newer. */
static int login_follow(const struct account_dir *account, const char *name,
			double (*freshness)(const struct json *), struct error *error)
{
	const char *path = path_join(account->owners, name);
	struct document owners = document_read(AT_FDCWD, path, 0),
			bots = document_read(account->fd, name, O_NOFOLLOW);
	double offered, held = freshness(bots.json);
	bool undated;

	if (account->plan->account == ACCOUNT_CLAUDE)
		owners = others_strip_login(account_is_usual(account)
						    ? keychain_prefer(account->host, owners)
						    : owners);
	offered = freshness(owners.json);
	undated = offered <= 0 || held <= 0;
	if (!owners.json || buffer_equal(&owners.content, &bots.content))
		return 0;
	if (bots.json &&
	    (offered < 0 ||
	     (held >= 0 && (undated ? !written_later(path, account, name) : offered <= held))))
		return 0;
	return login_copy(account, name, &owners.content, error);
}

static int source_read(const struct account_dir *account, struct document *login,
		       struct error *error)
{
	const struct json *source = account->policy->credentials_source;
	const char *path =
		path_join(host_expand(account->host, source->text), "claude/.credentials.json");

	*login = others_strip_login(document_read(AT_FDCWD, path, 0));
	if (!login->content.bytes)
		return error_errno(error, ERROR_CREDENTIALS_INVALID,
				   "%s: log in with `CLAUDE_CONFIG_DIR=%s claude`; cannot read %s",
				   json_place(source), path_parent(path), path);
	if (login_freshness_claude(login->json) < 0)
		return error_set(
			error, ERROR_CREDENTIALS_INVALID,
			"%s: %s is not JSON with claudeAiOauth.accessToken; log in again with `CLAUDE_CONFIG_DIR=%s claude`",
			json_place(source), path, path_parent(path));
	return 0;
}

static int codex_prepare(const struct account_dir *account, struct error *error)
{
	struct buffer owners = {0}, settings = {0};

	if (account->policy->codex_isolated)
		return 0;
	if (!account_has_changed(account, CODEX_SETTINGS) &&
	    file_read(AT_FDCWD, path_join(account->owners, CODEX_SETTINGS), 0, LARGEST_FILE,
		      &owners) == 0) {
		buffer_format(&settings, "%s",
			      others_strip_settings(path_join(account->owners, CODEX_SETTINGS),
						    &owners, &format_codex));
		if (account_follow(account, CODEX_SETTINGS, &settings, error) < 0)
			return -1;
	}
	return login_follow(account, CODEX_LOGIN, login_freshness_codex, error);
}

int account_prepare(const struct plan *plan, const struct policy *policy, const struct host *host,
		    struct error *error)
{
	CLOSED_ON_RETURN int bot = -1, fd = -1;
	struct account_dir account = {.plan = plan, .policy = policy, .host = host};
	struct document pinned = {0};

	if (!plan->account_dir)
		return 0;
	if (plan->diverted_dir)
		return diverted_prepare(plan, policy, host, error);
	if (!plan->account_is_ready && policy->credentials_source &&
	    source_read(&account, &pinned, error) < 0)
		return -1;
	/* The lock is on the directory above. Under --daemon a sandbox could hold it. */
	bot = file_make_directories(AT_FDCWD, path_parent(plan->account_dir), 0700);
	if (bot < 0 || (!plan->account_is_ready && flock(bot, LOCK_EX) < 0) ||
	    (fd = file_reclaim_directory(bot, path_name(plan->account_dir))) < 0)
		return error_errno(error, ERROR_CREDENTIALS_INVALID,
				   "cannot use %s for the bot's login", plan->account_dir);
	account.fd = fd;
	account.bot_fd = bot;
	account.owners = plan->owners_dir;
	account_link(&account);
	if (plan->account_is_ready)
		return others_clean(&account, error);
	if (stale_copy_remove(&account, plan->account == ACCOUNT_CODEX ? CODEX_LOGIN : CLAUDE_LOGIN,
			      error) < 0 ||
	    others_clean(&account, error) < 0)
		return -1;
	if (plan->account == ACCOUNT_CODEX)
		return codex_prepare(&account, error);
	if (claude_state_prepare(&account, error) < 0 ||
	    claude_settings_prepare(&account, error) < 0)
		return -1;
	if (pinned.json)
		return login_copy(&account, CLAUDE_LOGIN, &pinned.content, error);
	return login_follow(&account, CLAUDE_LOGIN, login_freshness_claude, error);
}

void account_lend_login(struct plan *plan, const struct host *host)
{
	struct document file, login;

	if (!host->security || plan->mode != MODE_SCRATCH || plan->account_dir ||
	    !text_equal(plan->cli, "claude-code") ||
	    variable_get(plan->environment.items, account_variable(ACCOUNT_CLAUDE)))
		return;
	LIST_EACH (entry, &plan->environment)
		if (variable_overrides_login(text_copy(*entry, strcspn(*entry, "="))))
			return;
	file = document_read(AT_FDCWD, path_join(plan->home, ".claude/.credentials.json"), 0);
	login = keychain_prefer(host, file);
	if (login.json != file.json)
		variable_put(&plan->environment, "CLAUDE_CODE_OAUTH_TOKEN",
			     json_string(json_member(json_member(login.json, "claudeAiOauth"),
						     "accessToken")));
}
