/*
 * The directory in which a CLI works while its login stays outside. It has links to the work in the
 * usual one, copies of the settings, and placeholders.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "launcher/accounts/files.h"
#include "policy/config/variables.h"
#include "policy/gateway/secret.h"
#include "policy/json/write.h"
#include "policy/network/destination.h"

struct diversion {
	const struct plan *plan;
	struct account_dir usual, diverted;
};

/* A relative link also works in macOS's farm. */
static const char *relative_target(const struct plan *plan, const char *path)
{
	const char *directory = plan->diverted_dir, *up = "";

	for (; !path_below(path, directory); directory = path_parent(directory))
		up = path_join(up, "..");
	return path_join(up, path_below(path, directory));
}

static bool is_linked(const struct plan *plan, const char *name, bool is_link)
{
	const struct strings work = text_split(account_work(plan->account), ' '),
			     own = text_split(ACCOUNT_SECRETS " settings.json config.toml", ' ');

	if (account_is_owners(plan))
		return !text_matches_any(name, own.items);
	return strings_contain(&work, name) || (is_link && account_shares(plan->account, name));
}

static void links_make(const struct diversion *diversion)
{
	const struct plan *plan = diversion->plan;
	const int fd = diversion->diverted.fd;
	struct strings names = {0};

	file_list(AT_FDCWD, plan->account_dir, &names);
	if (account_is_owners(plan) && plan->system == SYSTEM_LINUX)
		strings_add(&names, *text_split(account_work(plan->account), ' ').items);
	LIST_EACH (name, &names) {
		const char *path = path_join(plan->account_dir, *name),
			   *onward = file_link_target(AT_FDCWD, path),
			   *target = relative_target(
				   plan, onward ? path_clean(path_join(plan->account_dir, onward))
						: path),
			   *present = file_link_target(fd, *name);

		if (!is_linked(plan, *name, onward) || text_equal(present, target))
			continue;
		if ((present && unlinkat(fd, *name, 0) < 0) || symlinkat(target, fd, *name) < 0)
			notice("warning: %s stays out of sight, because the CLI has made another in %s; keep one",
			       path, plan->diverted_dir);
	}
}

static void work_make(const struct account_dir *usual)
{
	const struct strings work = text_split(account_work(usual->plan->account), ' ');

	LIST_EACH (name, &work) {
		if (account_work_kind(*name) == FILE_DIRECTORY)
			mkdirat(usual->fd, *name, 0700);
		else if (account_work_kind(*name) == FILE_REGULAR)
			file_create(usual->fd, *name, "");
	}
}

/* Whether a setting would override the placeholders or the proxy variables in the environment. */
static bool brings_login(const char *key)
{
	return text_equal(key, "apiKeyHelper") || text_equal(key, "primaryApiKey") ||
	       text_equal(key, "customApiKeyResponses") || variable_overrides_login(key) ||
	       proxy_variable(text_format("%s=set", key));
}

/* Merges two objects recursively, and the later one's members win. Either may be NULL. */
static void members_merge(struct json_writer *writer, const struct json *earlier,
			  const struct json *later)
{
	const struct json *const objects[] = {earlier, later};

	TABLE_EACH (object, objects)
		for (const struct json *member = *object ? (*object)->first : NULL; member;
		     member = member->next) {
			const struct json *other =
				json_member(object == objects ? later : earlier, member->key);

			if (brings_login(member->key) || (other && object == objects))
				continue;
			if (member->kind != JSON_OBJECT) {
				json_put_value(writer, member->key, member);
				continue;
			}
			json_begin_object(writer, member->key);
			members_merge(writer, other && other->kind == JSON_OBJECT ? other : NULL,
				      member);
			json_end_object(writer);
		}
}

static void keys_put(struct json_writer *writer, const struct credentials *credentials)
{
	LIST_EACH (credential, credentials)
		if (strstr(credential->placeholder, "-primaryApiKey"))
			json_put_string(writer, "primaryApiKey", credential->placeholder);
	json_begin_object(writer, "customApiKeyResponses");
	json_begin_array(writer, "approved");
	LIST_EACH (credential, credentials)
		if (strlen(credential->placeholder) > CLAUDE_KEY_END)
			json_put_string(writer, NULL,
					credential->placeholder + strlen(credential->placeholder) -
						CLAUDE_KEY_END);
	json_end_array(writer);
	json_end_object(writer);
}

/* Stores the text's hash. Returns whether the text differs from that of the last launch. */
static bool origin_update(const struct account_dir *diverted, const char *name, const char *text)
{
	const char *record =
		text_format("%s.%s.origin", path_name(diverted->plan->account_dir), name);
	struct buffer known = {0}, hash = {0};

	buffer_format(&hash, "%s", text_hash(text));
	file_read(diverted->bot_fd, record, 0, hash.length, &known);
	return !buffer_equal(&known, &hash) &&
	       file_replace(diverted->bot_fd, record, &hash, FILE_CACHED) == 0;
}

/* The usual directory's file, where that is more than a copy of the owner's. */
static struct document usuals_read(const struct diversion *diversion, const char *name)
{
	const struct plan *plan = diversion->plan;

	if (account_is_owners(plan))
		return document_read(AT_FDCWD,
				     text_equal(name, CLAUDE_STATE)
					     ? account_state_file(plan, plan->account_dir)
					     : path_join(plan->account_dir, name),
				     0);
	return plan->account_is_ready || account_has_changed(&diversion->usual, name)
		       ? document_read(diversion->usual.fd, name, O_NOFOLLOW)
		       : (struct document){0};
}

/* What is new in the usual file, such as the daemon's hooks, joins what the CLI has saved here. */
static int claude_file_settle(const struct diversion *diversion, const char *name,
			      struct error *error)
{
	const struct gateway_plan *gateway = &diversion->plan->network.gateway;
	const struct account_dir *diverted = &diversion->diverted;
	const struct document usuals = usuals_read(diversion, name),
			      own = document_read(diverted->fd, name, O_NOFOLLOW);
	const bool is_state = text_equal(name, CLAUDE_STATE),
		   has_changed = account_has_changed(diverted, name),
		   takes = usuals.json &&
			   (origin_update(diverted, name, usuals.content.bytes) || !own.json);
	struct json_writer writer = {0}, before = {0};
	struct buffer clean = {0};

	if (!own.json && !takes && !is_state)
		return 0;
	json_begin_object(&writer, NULL);
	members_merge(&writer, takes && !has_changed ? NULL : own.json, takes ? usuals.json : NULL);
	if (is_state)
		keys_put(&writer, &gateway->credentials);
	json_end_object(&writer);
	buffer_format(&clean, "%s", secrets_replace(gateway, json_finish(&writer)->bytes));
	/* A session that runs may be writing it too, so it is left alone unless it must change. */
	if (own.json)
		json_put_value(&before, NULL, own.json);
	if (own.json && buffer_equal(json_finish(&before), &clean))
		return 0;
	return (has_changed ? account_write : account_follow)(diverted, name, &clean, error);
}

static int claude_settle(const struct diversion *diversion, struct error *error)
{
	const struct account_dir *diverted = &diversion->diverted;

	if (!diversion->plan->account_is_ready && !usuals_read(diversion, CLAUDE_STATE).json &&
	    claude_state_prepare(diverted, error) < 0)
		return -1;
	if (!diversion->plan->account_is_ready && !usuals_read(diversion, CLAUDE_SETTINGS).json &&
	    claude_settings_prepare(diverted, error) < 0)
		return -1;
	return claude_file_settle(diversion, CLAUDE_STATE, error) < 0
		       ? -1
		       : claude_file_settle(diversion, CLAUDE_SETTINGS, error);
}

static int codex_settle(const struct diversion *diversion, struct error *error)
{
	static const char name[] = CODEX_SETTINGS;
	const struct account_dir *diverted = &diversion->diverted;
	const char *text = usuals_read(diversion, name).content.bytes;
	const char *path = path_join(diverted->owners, name);
	struct buffer owners = {0}, replaced = {0}, clean = {0};

	if (!text && !diverted->policy->codex_isolated)
		owners = document_read(AT_FDCWD, path, 0).content;
	if (owners.bytes)
		text = others_strip_settings(path, &owners, &format_codex);
	/* The daemon's new project and plugin settings replace what the CLI has saved. */
	if (!text || (account_has_changed(diverted, name) &&
		      !(diversion->plan->account_is_ready && origin_update(diverted, name, text))))
		return 0;
	origin_update(diverted, name, text);
	buffer_format(&replaced, "%s", secrets_replace(&diversion->plan->network.gateway, text));
	buffer_format(&clean, "%s",
		      others_strip_settings(path, &replaced, &format_codex_providers));
	return account_follow(diverted, name, &clean, error);
}

static int login_put(const struct account_dir *diverted, struct error *error)
{
	const struct plan *plan = diverted->plan;
	const char *name = plan->account == ACCOUNT_CLAUDE ? CLAUDE_LOGIN : CODEX_LOGIN;
	const struct buffer present = document_read(diverted->fd, name, O_NOFOLLOW).content;
	struct buffer content = {0};

	LIST_EACH (credential, &plan->network.gateway.credentials)
		if (credential->stand_in)
			buffer_format(&content, "%s", credential->stand_in);
	if (content.bytes)
		return buffer_equal(&content, &present)
			       ? 0
			       : account_write(diverted, name, &content, error);
	if (strstr(buffer_text(&present), PLACEHOLDER_MARK))
		unlinkat(diverted->fd, name, 0);
	return 0;
}

int diverted_prepare(const struct plan *plan, const struct policy *policy, const struct host *host,
		     struct error *error)
{
	CLOSED_ON_RETURN int bot = -1, usual = -1, around = -1, fd = -1;
	struct plan renamed = *plan;
	struct diversion diversion = {.plan = plan};

	around = file_make_directories(AT_FDCWD, path_parent(plan->diverted_dir), 0700);
	if (around < 0 || flock(around, LOCK_EX) < 0 ||
	    (fd = file_reclaim_directory(around, path_name(plan->diverted_dir))) < 0 ||
	    (!account_is_owners(plan) &&
	     ((bot = file_make_directories(AT_FDCWD, path_parent(plan->account_dir), 0700)) < 0 ||
	      (usual = file_reclaim_directory(bot, path_name(plan->account_dir))) < 0)))
		return error_errno(error, ERROR_CREDENTIALS_INVALID,
				   "cannot use %s and %s for the CLI's state", plan->account_dir,
				   plan->diverted_dir);
	renamed.account_dir = plan->diverted_dir;
	diversion.diverted = diversion.usual = (struct account_dir){.plan = plan,
								    .policy = policy,
								    .host = host,
								    .fd = usual,
								    .bot_fd = bot,
								    .owners = plan->owners_dir};
	diversion.diverted.plan = &renamed;
	diversion.diverted.fd = fd;
	diversion.diverted.bot_fd = around;
	if (usual >= 0) {
		work_make(&diversion.usual);
		account_link(&diversion.usual);
		if (others_clean(&diversion.usual, error) < 0)
			return -1;
	}
	links_make(&diversion);
	if ((plan->account == ACCOUNT_CLAUDE ? claude_settle : codex_settle)(&diversion, error) < 0)
		return -1;
	return login_put(&diversion.diverted, error);
}
