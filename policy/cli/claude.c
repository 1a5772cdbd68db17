/* Claude Code's settings.json and .claude.json, as a sandbox gets them. */
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "policy/cli/cli.h"
#include "policy/gateway/secret.h"
#include "policy/json/write.h"
#include "policy/login/login.h"
#include "policy/network/destination.h"
#include "policy/settings/formats.h"

/* Beside every boolean and number. The rest of .claude.json is history, caches and keys. */
static const char *const preferences[] = {"lastOnboardingVersion",
					  "lastReleaseNotesSeen",
					  "theme",
					  "editorMode",
					  "installMethod",
					  "preferredNotifChannel",
					  "diffTool",
					  "oauthAccount",
					  NULL};
static const char *const owners_preferences[] = {"mcpServers", "allowedTools", "enabledMcp*",
						 "disabledMcp*", NULL};

/* The environment has what the CLI may have of these, and the file would override it. */
static bool is_left_to_environment(const struct builder *builder, const char *name)
{
	const struct gateway_plan *gateway = &builder->plan->network.gateway;
	const struct strings logins = cli_login_variables(builder);

	if (text_matches_any_of(name, &logins))
		return true;
	if (gateway->is_used && strcasecmp(name, "no_proxy") == 0)
		return true;
	return gateway->is_used && !gateway->is_login_only &&
	       proxy_variable(text_format("%s=set", name));
}

/* An emptied variable is left out, so that one which --env passes takes its place. */
static void emptied_drop(struct json_writer *writer, const char *key, const struct json *value)
{
	if (value->kind != JSON_OBJECT) {
		json_put_value(writer, key, value);
		return;
	}
	json_begin_object(writer, key);
	JSON_EACH (member, value)
		if (!text_equal(key, "env") || !text_equal(json_string(member), ""))
			emptied_drop(writer, member->key, member);
	json_end_object(writer);
}

/* Scratch withholds nothing but the login. */
static const struct json *cleaned(struct builder *builder, const char *origin,
				  struct json_writer *writer)
{
	const char *text = login_settings_divert(builder, json_finish(writer)->bytes);
	struct json_writer bare = {0};

	if (builder->plan->mode == MODE_SCRATCH && !builder->plan->state.root)
		return json_parse_text(origin, text);
	text = cli_redact(builder, origin, text, format_of("/.mcp.json"));
	if (!text)
		return NULL;
	emptied_drop(&bare, NULL, json_parse_text(origin, text));
	return json_parse_text(origin, json_finish(&bare)->bytes);
}

static const struct json *object_read(struct builder *builder, const char *path)
{
	const struct json *object = secret_document(builder->host, path);

	if (cli_is_named_hidden(builder, path))
		return NULL;
	if (!object && host_resolve(builder->host, path).facts.size > 0)
		builder_warn(
			builder,
			"%s is hidden, since it is no JSON object, or is too large to be searched; mend it",
			path);
	return object;
}

static void members_put(struct json_writer *writer, const struct json *object)
{
	JSON_EACH (member, object)
		json_put_value(writer, member->key, member);
}

static const struct credential *credential_find(const struct builder *builder, const char *name)
{
	LIST_EACH (credential, &builder->plan->network.gateway.credentials)
		if (strstr(credential->placeholder, text_format(PLACEHOLDER_MARK "-%s", name)))
			return credential;
	return NULL;
}

static void variables_put(struct json_writer *writer, const struct builder *builder,
			  const struct json *variables)
{
	const char *url = builder_variable(builder, "ANTHROPIC_BASE_URL");

	json_begin_object(writer, "env");
	JSON_EACH (variable, variables)
		if (variable->key && !is_left_to_environment(builder, variable->key))
			json_put_value(writer, variable->key, variable);
	/* A start-up file inside could set the owner's own URL again. */
	if (url && builder->plan->network.gateway.relays.count)
		json_put_string(writer, "ANTHROPIC_BASE_URL", url);
	json_end_object(writer);
}

static void settings_copy(struct builder *builder, const char *directory)
{
	const char *origin = cli_settings_origin(builder, CLAUDE_SETTINGS);
	const struct json *settings = object_read(builder, origin);
	const struct json *helper = json_member(settings, "apiKeyHelper");
	const struct credential *kept = credential_find(builder, "apiKeyHelper");
	struct json_writer writer = {0}, final = {0};

	json_begin_object(&writer, NULL);
	JSON_EACH (member, settings)
		if (member != helper && !text_equal(member->key, "env"))
			json_put_value(&writer, member->key, member);
	if (json_member(settings, "env") || builder->plan->network.gateway.relays.count)
		variables_put(&writer, builder, json_member(settings, "env"));
	json_end_object(&writer);
	json_begin_object(&final, NULL);
	members_put(&final, cleaned(builder, origin, &writer));
	if (kept)
		json_put_string(&final, "apiKeyHelper", text_format("echo %s", kept->placeholder));
	else if (helper && !builder->policy->cli.credentials_source &&
		 !policy_keeps_login(builder->policy))
		json_put_value(&final, "apiKeyHelper", helper);
	json_end_object(&final);
	cli_copy_add(builder, path_join(directory, CLAUDE_SETTINGS), json_finish(&final)->bytes);
}

static bool is_preference(const struct builder *builder, const struct json *member)
{
	if (!member->key)
		return false;
	if (builder->policy->cli.credentials_source && text_equal(member->key, "oauthAccount"))
		return false;
	if (member->kind == JSON_BOOLEAN || member->kind == JSON_NUMBER)
		return true;
	if (text_matches_any(member->key, preferences))
		return true;
	return cli_has_owners_setup(builder) && text_matches_any(member->key, owners_preferences);
}

static void preferences_put(struct json_writer *writer, const struct builder *builder,
			    const struct json *object)
{
	JSON_EACH (member, object)
		if (is_preference(builder, member))
			json_put_value(writer, member->key, member);
}

static void state_pick(struct json_writer *writer, const struct builder *builder,
		       const struct json *state)
{
	const struct json *daemons = json_member(json_member(state, "mcpServers"), "botmux"),
			  *projects = json_member(state, "projects");
	const char *checkout = cli_main_checkout(builder);

	preferences_put(writer, builder, state);
	if (daemons && builder->policy->daemon.is_caller) {
		json_begin_object(writer, "mcpServers");
		json_put_value(writer, "botmux", daemons);
		json_end_object(writer);
	}
	if (!projects)
		return;
	/* The owner may have trusted a directory above the project, or its main checkout. */
	json_begin_object(writer, "projects");
	JSON_EACH (project, projects) {
		if (!project->key || (!path_below(builder->plan->project, project->key) &&
				      !text_equal(project->key, checkout)))
			continue;
		json_begin_object(writer, project->key);
		preferences_put(writer, builder, project);
		json_end_object(writer);
	}
	json_end_object(writer);
}

/* Claude Code asks once about each key in the environment, and knows it again by its end. */
static void keys_put(struct json_writer *writer, const struct builder *builder,
		     const struct json *state)
{
	const struct credential *primary = credential_find(builder, "primaryApiKey"),
				*variable = credential_find(builder, "ANTHROPIC_API_KEY");
	const struct json *real = json_member(state, "primaryApiKey"),
			  *answers = json_member(state, "customApiKeyResponses");

	if (builder->policy->cli.credentials_source)
		return;
	if (primary)
		json_put_string(writer, "primaryApiKey", primary->placeholder);
	else if (real && !policy_keeps_login(builder->policy))
		json_put_value(writer, real->key, real);
	if (variable) {
		json_begin_object(writer, "customApiKeyResponses");
		json_begin_array(writer, "approved");
		json_put_string(writer, NULL,
				variable->placeholder + strlen(variable->placeholder) -
					CLAUDE_KEY_END);
		json_end_array(writer);
		json_end_object(writer);
	} else if (answers && builder_variable(builder, "ANTHROPIC_API_KEY")) {
		json_put_value(writer, answers->key, answers);
	}
}

/* The account that goes with the login of credentialsSourceDir; or NULL. */
static const struct json *sources_account(const struct builder *builder)
{
	const struct json *source = builder->policy->cli.credentials_source;
	const char *path;

	if (!source)
		return NULL;
	path = path_join(host_expand(builder->host, source->text), "claude/" CLAUDE_STATE);
	return json_member(secret_document(builder->host, path), "oauthAccount");
}

static void state_copy(struct builder *builder, const char *directory)
{
	const struct cli_state *cli = &builder->plan->state;
	const char *origin = cli_settings_origin(builder, CLAUDE_STATE);
	const struct json *state, *account;
	struct json_writer writer = {0}, final = {0};

	if (text_equal(origin, cli_owners_file(builder, CLAUDE_STATE)))
		origin = cli_claude_state(builder);
	state = object_read(builder, origin);
	account = sources_account(builder);
	json_begin_object(&writer, NULL);
	if (state && cli->root)
		state_pick(&writer, builder, state);
	else
		JSON_EACH (member, state)
			if (!text_equal(member->key, "primaryApiKey") &&
			    !text_equal(member->key, "customApiKeyResponses"))
				json_put_value(&writer, member->key, member);
	if (account)
		json_put_value(&writer, account->key, account);
	json_end_object(&writer);
	json_begin_object(&final, NULL);
	members_put(&final, cleaned(builder, origin, &writer));
	keys_put(&final, builder, state);
	json_end_object(&final);
	cli_copy_add(builder, cli->bots_dir ? path_join(directory, CLAUDE_STATE) : origin,
		     json_finish(&final)->bytes);
}

/* Their tokens lie beside the CLI's own login. */
static void logged_in_servers_note(struct builder *builder)
{
	const struct json *logins = json_member(
		secret_document(builder->host, cli_owners_file(builder, CLAUDE_LOGIN)), "mcpOAuth");

	JSON_EACH (login, logins)
		STRINGS_ADD(&builder->plan->secrets.withheld.servers,
			    json_string(json_member(login, "serverName")));
}

void cli_copy_claudes(struct builder *builder, const char *directory)
{
	settings_copy(builder, directory);
	state_copy(builder, directory);
	if (builder->plan->mode == MODE_ONCALL && cli_has_owners_setup(builder))
		logged_in_servers_note(builder);
}
