/* Starts a bot's Claude Code from the owner's settings. After that they are the bot's own. */
#include <fcntl.h>

#include "base/path.h"
#include "launcher/account_files.h"
#include "policy/json_write.h"
#include "policy/variables.h"

/* The rest of .claude.json is history, and the owner's MCP servers with their keys. */
static const char *const state_kept[] = {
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
static const char *const login_state[] = {"oauthAccount", "primaryApiKey"};

static void member_copy(struct json_writer *writer, const struct json *object, const char *key)
{
	const struct json *value = json_member(object, key);

	if (value)
		json_put_value(writer, key, value);
}

static int state_seed(const struct account_dir *account, struct error *error)
{
	const struct plan *plan = account->plan;
	const struct json *source = plan->policy->credentials_source, *owners, *login, *project;
	struct json_writer writer = {0};

	if (account_has(account, ".claude.json"))
		return 0;
	/* It lies beside the usual directory, and inside any other. */
	login = owners = document_read(AT_FDCWD,
				       path_join(text_equal(account->owners,
							    path_join(plan->home, ".claude"))
							 ? plan->home
							 : account->owners,
						 ".claude.json"),
				       0)
				 .json;
	if (source)
		login = document_read(AT_FDCWD,
				      path_join(host_expand(plan->host, source->text),
						"claude/.claude.json"),
				      0)
				.json;
	if (!owners && !login)
		return 0;
	json_begin_object(&writer, NULL);
	TABLE_EACH (key, state_kept)
		member_copy(&writer, owners, *key);
	TABLE_EACH (key, login_state)
		member_copy(&writer, login, *key);
	project = json_member(json_member(owners, "projects"), plan->project);
	if (project) {
		json_begin_object(&writer, "projects");
		json_begin_object(&writer, plan->project);
		member_copy(&writer, project, "hasTrustDialogAccepted");
		member_copy(&writer, project, "hasCompletedProjectOnboarding");
		json_end_object(&writer);
		json_end_object(&writer);
	}
	json_end_object(&writer);
	return account_write(account, ".claude.json", json_finish(&writer), error);
}

/* Whether a member of settings.json, or of its env, would beat the bot's own login. */
static bool overrides_login(const struct json *member)
{
	return text_equal(member->key, "apiKeyHelper") || variable_overrides_login(member->key);
}

static void settings_put(struct json_writer *writer, const char *key, const struct json *object)
{
	json_begin_object(writer, key);
	JSON_EACH (member, object) {
		if (!key && text_equal(member->key, "env") && member->kind == JSON_OBJECT)
			settings_put(writer, member->key, member);
		else if (!overrides_login(member))
			json_put_value(writer, member->key, member);
	}
	json_end_object(writer);
}

static int settings_seed(const struct account_dir *account, struct error *error)
{
	struct json_writer writer = {0};
	struct document owners;

	if (account_has(account, "settings.json"))
		return 0;
	owners = document_read(AT_FDCWD, path_join(account->owners, "settings.json"), 0);
	if (!owners.json)
		return 0;
	if (!account->plan->policy->credentials_source)
		return account_write(account, "settings.json", &owners.content, error);
	settings_put(&writer, NULL, owners.json);
	return account_write(account, "settings.json", json_finish(&writer), error);
}

int claude_settings_prepare(const struct account_dir *account, struct error *error)
{
	return state_seed(account, error) < 0 ? -1 : settings_seed(account, error);
}
