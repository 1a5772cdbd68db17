/* Gives a bot's Claude Code the owner's settings, until it changes them. */
#include <fcntl.h>

#include "base/path.h"
#include "launcher/accounts/files.h"
#include "policy/config/variables.h"
#include "policy/json/write.h"
#include "policy/judge/judge.h"

/* The rest of the state is history, and the owner's MCP servers with their keys. */
static const char *const preferences[] = {
	"hasCompletedOnboarding",
	"lastOnboardingVersion",
	"theme",
	"editorMode",
	"autoUpdates",
	"installMethod",
	"autoCompactEnabled",
	"verbose",
	"bypassPermissionsModeAccepted",
	"customApiKeyResponses",
};

static void member_copy(struct json_writer *writer, const struct json *object, const char *key)
{
	const struct json *value = json_member(object, key);

	if (value)
		json_put_value(writer, key, value);
}

static void preferences_put(struct json_writer *writer, const struct json *owners,
			    const char *project)
{
	const struct json *known = json_member(json_member(owners, "projects"), project);

	TABLE_EACH (key, preferences)
		member_copy(writer, owners, *key);
	if (!known)
		return;
	json_begin_object(writer, "projects");
	json_begin_object(writer, project);
	member_copy(writer, known, "hasTrustDialogAccepted");
	member_copy(writer, known, "hasCompletedProjectOnboarding");
	json_end_object(writer);
	json_end_object(writer);
}

/* A session that runs may be writing the file too, so it is left alone unless it must change. */
static int rewrite(const struct account_dir *account, const char *name, const struct json *old,
		   struct json_writer *writer, struct error *error)
{
	const struct buffer *content = json_finish(writer);
	struct json_writer before = {0};

	if (old)
		json_put_value(&before, NULL, old);
	if (old && text_equal(json_finish(&before)->bytes, content->bytes))
		return 0;
	return account_write(account, name, content, error);
}

static const struct json *json_at(const char *directory, const char *name)
{
	return document_read(AT_FDCWD, path_join(directory, name), 0).json;
}

int claude_state_prepare(const struct account_dir *account, struct error *error)
{
	const struct plan *plan = account->plan;
	const struct json *source = account->policy->credentials_source, *own = NULL,
			  *owners = NULL, *login;
	struct json_writer writer = {0};

	/* The state lies beside the usual directory, and inside any other. */
	if (!account_has(account, CLAUDE_STATE))
		owners = json_at(account_is_usual(account) ? plan->home : account->owners,
				 CLAUDE_STATE);
	else if (!source || !(own = document_read(account->fd, CLAUDE_STATE, O_NOFOLLOW).json))
		return 0;
	login = source ? json_at(host_expand(account->host, source->text), "claude/" CLAUDE_STATE)
		       : owners;
	if (!own && !owners && !login)
		return 0;
	json_begin_object(&writer, NULL);
	preferences_put(&writer, owners, plan->project);
	if (own)
		JSON_EACH (member, own)
			if (!text_equal(member->key, "oauthAccount") &&
			    !text_equal(member->key, "primaryApiKey"))
				json_put_value(&writer, member->key, member);
	member_copy(&writer, login, "oauthAccount");
	member_copy(&writer, source || plan->diverted_dir ? NULL : login, "primaryApiKey");
	json_end_object(&writer);
	return rewrite(account, CLAUDE_STATE, own, &writer, error);
}

/* A variable that holds another service's key. With Bedrock, Amazon's is the CLI's own. */
static bool is_other_services_key(const struct json *variable)
{
	return json_string(variable) &&
	       judge(variable->key, variable->text, SUSPECT_NOTHING).kind &&
	       !text_after(variable->key, "ANTHROPIC_") && !text_after(variable->key, "CLAUDE_") &&
	       !(text_after(variable->key, "AWS_") &&
		 json_member(variable->parent, "CLAUDE_CODE_USE_BEDROCK"));
}

/*
 * Writes the settings without other services' keys from the owner's env, and without anything that
 * would override a login from credentialsSourceDir or the gateway. Returns whether it left anything
 * out.
 */
static bool settings_put(struct json_writer *writer, const char *key, const struct json *object,
			 const struct json *owners, bool has_source)
{
	bool differs = false;

	json_begin_object(writer, key);
	JSON_EACH (member, object) {
		if (!key && text_equal(member->key, "env") && member->kind == JSON_OBJECT)
			differs |= settings_put(writer, member->key, member,
						json_member(owners, "env"), has_source);
		else if ((has_source && (text_equal(member->key, "apiKeyHelper") ||
					 variable_overrides_login(member->key))) ||
			 (key && is_other_services_key(member) &&
			  text_equal(json_string(json_member(owners, member->key)), member->text)))
			differs = true;
		else
			json_put_value(writer, member->key, member);
	}
	json_end_object(writer);
	return differs;
}

int claude_settings_prepare(const struct account_dir *account, struct error *error)
{
	const bool has_own = account_has_changed(account, CLAUDE_SETTINGS);
	const struct document owners = document_read(
				      AT_FDCWD, path_join(account->owners, CLAUDE_SETTINGS), 0),
			      settings = has_own ? document_read(account->fd, CLAUDE_SETTINGS,
								 O_NOFOLLOW)
						 : owners;
	struct json_writer writer = {0};

	if (!settings.json)
		return 0;
	if (settings_put(&writer, NULL, settings.json, owners.json,
			 account->policy->credentials_source || account->plan->diverted_dir))
		return (has_own ? account_write : account_follow)(account, CLAUDE_SETTINGS,
								  json_finish(&writer), error);
	return has_own ? 0 : account_follow(account, CLAUDE_SETTINGS, &settings.content, error);
}
