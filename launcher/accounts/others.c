/* Tokens of other services, which the CLIs keep beside their own logins. A bot gets none. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "launcher/accounts/files.h"
#include "policy/json/write.h"

static bool is_own_login(const struct json *member)
{
	return text_equal(member->key, "claudeAiOauth") || !json_is_container(member);
}

/* Removes other services' tokens: all, or if the owner's login is given, those copied from it. */
static struct document login_filter(struct document login, const struct json *owners)
{
	struct json_writer writer = {0};
	bool differs = false;

	if (!login.json)
		return login;
	json_begin_object(&writer, NULL);
	JSON_EACH (member, login.json) {
		const struct json *theirs = json_member(owners, member->key);
		bool is_copied = !owners;

		JSON_EACH (token, member)
			is_copied |= token->key && json_member(theirs, token->key);
		if (is_own_login(member) || !is_copied)
			json_put_value(&writer, member->key, member);
		else
			differs = true;
	}
	json_end_object(&writer);
	if (differs)
		login.content = *json_finish(&writer);
	return login;
}

struct document others_strip_login(struct document login)
{
	return login_filter(login, NULL);
}

const char *others_strip_settings(const char *path, const struct buffer *content,
				  const struct format *format)
{
	const struct redaction redaction =
		settings_redact_bytes(buffer_text(content), content->length, format, NULL);

	if (!redaction.fault)
		return redaction.text;
	notice("warning: %s is hidden, since it cannot be searched for secrets: %s; mend it", path,
	       redaction.fault);
	return "";
}

static int login_clean(const struct account_dir *account, bool is_first, struct error *error)
{
	const struct document bots = document_read(account->fd, CLAUDE_LOGIN, O_NOFOLLOW),
			      owners = is_first ? (struct document){0}
						: document_read(
							  AT_FDCWD,
							  path_join(account->owners, CLAUDE_LOGIN),
							  0),
			      clean = is_first || owners.json ? login_filter(bots, owners.json)
							      : bots;

	return clean.content.bytes == bots.content.bytes
		       ? 0
		       : account_write(account, CLAUDE_LOGIN, &clean.content, error);
}

static int config_clean(const struct account_dir *account, bool is_first, struct error *error)
{
	const struct buffer bots = document_read(account->fd, CODEX_SETTINGS, O_NOFOLLOW).content,
			    owners = document_read(AT_FDCWD,
						   path_join(account->owners, CODEX_SETTINGS), 0)
					     .content;
	const struct strings lines = text_split(buffer_text(&bots), '\n');
	struct strings kept, originals = text_split(buffer_text(&owners), '\n');
	struct buffer clean = {0};
	bool is_copied = false;

	/* A file that the bot has broken is its own to mend. */
	if (!bots.bytes || (!buffer_equal(&bots, &owners) &&
			    settings_redact(bots.bytes, &format_codex, NULL).fault))
		return 0;
	buffer_format(&clean, "%s",
		      others_strip_settings(path_join(account->owners, CODEX_SETTINGS), &bots,
					    &format_codex));
	if (buffer_equal(&clean, &bots))
		return 0;
	kept = text_split(clean.bytes, '\n');
	strings_sort(&kept);
	strings_sort(&originals);
	LIST_EACH (line, &lines)
		is_copied |= !strings_search(&kept, *line) &&
			     (is_first || strings_search(&originals, *line));
	if (!is_copied)
		return 0;
	return (account_has_changed(account, CODEX_SETTINGS) ? account_write : account_follow)(
		account, CODEX_SETTINGS, &clean, error);
}

/* At the first run, any token may be an earlier version's copy. Later, the bot's own are kept. */
int others_clean(const struct account_dir *account, struct error *error)
{
	const char *mark = text_format("%s.cleaned", account_directory(account->plan->account));
	const bool is_first =
		!account->plan->account_is_ready && faccessat(account->bot_fd, mark, F_OK, 0) < 0;

	if (account->policy->codex_isolated)
		return 0;
	if ((account->plan->account == ACCOUNT_CLAUDE ? login_clean
						      : config_clean)(account, is_first, error) < 0)
		return -1;
	if (is_first)
		file_create(account->bot_fd, mark, "");
	return 0;
}
