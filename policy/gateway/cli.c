/* The "cli" credential: the logins of Claude Code and Codex, their routes and their stand-ins. */
#include <string.h>

#include "base/path.h"
#include "base/program.h"
#include "policy/gateway/hosts.h"
#include "policy/gateway/planner.h"
#include "policy/gateway/secret.h"
#include "policy/json/write.h"

#define CLAUDE_TOKEN "sk-ant-oat01-" PLACEHOLDER_MARK "-login"
#define REFRESH_TOKEN PLACEHOLDER_MARK "-refresh"
/* A JWT's header, and claims that expire in 2100. */
#define JWT_HEADER "eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0"
#define CODEX_TOKEN JWT_HEADER ".eyJleHAiOjQxMDI0NDQ4MDB9." PLACEHOLDER_MARK
#define YEAR_2100 4102444800

/* A login can create another and start work in other projects, so only these paths get it. */
static const char claude_paths[] =
	"/v1/messages /v1/models /api/oauth/profile /api/oauth/usage /api/oauth/claude_cli/roles "
	"/api/oauth/claude_cli/client_data /api/claude_cli_profile /api/claude_cli/bootstrap "
	"/api/claude_code/settings /api/claude_code/policy_limits /api/claude_code/metrics "
	"/api/claude_code/organizations/ /api/claude_code_ /api/event_logging/ /api/eval/ /api/hello";
static const char openai_paths[] =
	"/v1/responses /v1/models /v1/chat/completions /v1/memories /v1/images /v1/alpha/search";
static const char chatgpt_paths[] =
	"/backend-api/codex/ /backend-api/wham/accounts/check /backend-api/wham/usage "
	"/backend-api/wham/config/ /backend-api/wham/rate-limit";

/* What a renewal needs of the owner's environment, beside PATH. */
static const char renewal_variables[] =
	"HOME USER LOGNAME LANG TMPDIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS "
	"CODEX_CA_CERTIFICATE CLAUDE_CONFIG_DIR";

struct planning {
	struct builder *builder;
	const char *origin;
	/* Where the owner has chosen the API's URL; else its host is NULL. */
	struct route chosen;
};

static int route_choose(struct planning *planning, struct error *error)
{
	const char *url = cli_base_url(planning->builder), *path;
	struct host_rule to;

	if (!url)
		return 0;
	if (!url_parse(url, &to, &path) || !text_after(url, "https://") || !domain_parse(to.host) ||
	    host_rule_is_local(&to))
		return error_set(
			error, ERROR_CREDENTIALS_INVALID,
			"%s: a login goes only over TLS to a server's name, and the CLI's base URL is not https://NAME; change it, or take \"cli\" out",
			planning->origin);
	if (text_equal(to.host, "api.anthropic.com") || text_equal(to.host, "api.openai.com") ||
	    text_equal(to.host, "chatgpt.com"))
		return 0;
	planning->chosen.to = to;
	if (strlen(path) > 1)
		strings_add(&planning->chosen.paths, path);
	return 0;
}

static struct credential *cli_add(const struct planning *planning, const char *placeholder,
				  const char *place, const char *host, const char *paths)
{
	struct credential *credential =
		credential_add(planning->builder, (struct credential){.name = "cli",
								      .origin = planning->origin,
								      .placeholder = placeholder,
								      .place = place});

	if (planning->chosen.to.host)
		*LIST_ADD(&credential->routes) = planning->chosen;
	else
		credential_route(credential, host, paths);
	return credential;
}

static struct credential *key_add(const struct planning *planning, const char *name,
				  const char *place, const char *value)
{
	const bool is_claude = planning->builder->plan->account == ACCOUNT_CLAUDE;
	struct credential *credential = cli_add(
		planning,
		text_format("%s" PLACEHOLDER_MARK "-%s", is_claude ? "sk-ant-" : "sk-", name),
		place, is_claude ? "api.anthropic.com" : "api.openai.com",
		is_claude ? claude_paths : openai_paths);

	secret_take(credential, value);
	return credential;
}

/* Adds the key that a variable holds. Returns false if it holds none. */
static bool variable_add(const struct planning *planning, const char *name)
{
	const char *value = cli_variable(planning->builder, name);

	if (!value || strstr(value, PLACEHOLDER_MARK))
		return false;
	key_add(planning, name, text_format("the variable %s", name), value);
	return true;
}

/* Only the login that the CLI would use gets a placeholder, lest another reach a third party. */
static void login_variables_replace(const struct planning *planning, const char *names)
{
	struct builder *builder = planning->builder;
	const struct strings list = text_split(names, ' ');
	struct plan *plan = builder->plan;

	LIST_EACH (name, &list) {
		const char *held = variable_get(plan->environment.items, *name),
			   *placeholder = held && strstr(held, PLACEHOLDER_MARK) ? held : NULL;

		credential_withhold(builder, cli_variable(builder, *name));
		credential_withhold(builder, held);
		credential_withhold(builder, host_variable(builder->host, *name));
		LIST_EACH (credential, &plan->network.gateway.credentials)
			if (text_equal(credential->place, text_format("the variable %s", *name)))
				placeholder = credential->placeholder;
		variable_put(&plan->environment, *name, placeholder);
		strings_add(&plan->network.gateway.cleared, *name);
	}
}

static struct credential login_places(const struct builder *builder, enum secret_source source,
				      const char *name)
{
	const struct json *pinned = builder->policy->credentials_source;
	const struct plan *plan = builder->plan;
	struct credential login = {.source = source};

	if (pinned)
		login.file =
			text_format("%s/claude/%s", host_expand(builder->host, pinned->text), name);
	else if (!builder->policy->codex_isolated)
		login.file = path_join(plan->owners_dir, name);
	if (!pinned && !text_equal(plan->account_dir, plan->owners_dir))
		login.bots_file = path_join(plan->account_dir, name);
	return login;
}

/* The owner's own CLI renews it, so that the refresh token has one holder. */
static void login_complete(const struct planning *planning, struct credential *credential,
			   struct credential places, const char *renewal_hosts, const char *path)
{
	const struct builder *builder = planning->builder;
	const struct strings hosts = text_split(renewal_hosts, ' ');
	const char *given = builder->plan->command.items[0],
		   *usual = profile_by_id(places.source == SOURCE_CLAUDE ? "claude-code" : "codex")
				    ->command;

	credential->source = places.source;
	credential->file = places.file;
	credential->bots_file = places.bots_file;
	secret_read(credential, builder->host);
	LIST_EACH (host, &hosts)
		*LIST_ADD(&credential->renewals) = (struct route){
			.to = {.host = *host, .port = PORT_HTTPS}, .paths = text_split(path, ' ')};
	strings_add(&credential->command, text_equal(path_name(given), usual) ? given : usual);
	credential->environment = variables_pick(builder->host->environment, renewal_variables);
	LIST_EACH (entry, &builder->proxy_variables)
		strings_add(&credential->environment, *entry);
}

static const char *claude_stand_in(const struct json *oauth)
{
	struct json_writer writer = {0};

	json_begin_object(&writer, NULL);
	json_begin_object(&writer, "claudeAiOauth");
	json_put_string(&writer, "accessToken", CLAUDE_TOKEN);
	json_put_string(&writer, "refreshToken", REFRESH_TOKEN);
	json_put_number(&writer, "expiresAt", YEAR_2100 * 1000);
	JSON_EACH (member, oauth)
		if (text_matches_any(member->key,
				     (const char *const[]){"scopes", "subscriptionType",
							   "rateLimitTier", NULL}))
			json_put_value(&writer, member->key, member);
	json_end_object(&writer);
	json_end_object(&writer);
	return json_finish(&writer)->bytes;
}

static void claude_login_add(const struct planning *planning)
{
	const struct credential places =
		login_places(planning->builder, SOURCE_CLAUDE, ".credentials.json");
	const struct login login = login_find(planning->builder->host, &places);
	const struct json *oauth = json_member(login.json, "claudeAiOauth"),
			  *scopes = json_member(oauth, "scopes");
	struct credential *credential;
	struct strings names = {0};

	if (!login.token || !*login.token)
		return;
	credential = cli_add(planning, CLAUDE_TOKEN, login.path, "api.anthropic.com", claude_paths);
	/* Claude Code asks Anthropic about the account, whatever the base URL is. */
	if (planning->chosen.to.host)
		credential_route(credential, "api.anthropic.com", claude_paths);
	login_complete(planning, credential, places, "platform.claude.com console.anthropic.com",
		       "/v1/oauth/token");
	STRINGS_ADD(&credential->command, "auth", "status");
	for (const struct json *scope = scopes ? scopes->first : NULL; scope; scope = scope->next)
		if (json_string(scope))
			strings_add(&names, scope->text);
	credential->stand_in = claude_stand_in(oauth);
	credential->reply = text_format(
		"{\"token_type\":\"Bearer\",\"access_token\":\"" CLAUDE_TOKEN
		"\",\"refresh_token\":\"" REFRESH_TOKEN "\",\"expires_in\":31536000,\"scope\":%s}",
		json_quote(strings_join(&names, " ")));
}

/* Claude Code asks once about each key in the environment, and knows it again by its end. */
static bool is_declined(const struct json *state, const char *key)
{
	const struct json *ends =
		json_member(json_member(state, "customApiKeyResponses"), "rejected");

	for (const struct json *end = key && ends ? ends->first : NULL; end; end = end->next)
		if (json_string(end) && strlen(key) >= CLAUDE_KEY_END &&
		    text_equal(end->text, key + strlen(key) - CLAUDE_KEY_END))
			return true;
	return false;
}

/* Chooses among the logins in Claude Code's own order of precedence. */
static int claude_choose(const struct planning *planning, const struct json *state,
			 struct error *error)
{
	const struct builder *builder = planning->builder;
	const char *bots = path_join(builder->plan->account_dir, ".claude.json"),
		   *key = json_string(json_member(state, "primaryApiKey")),
		   *place = account_state_file(builder->plan, builder->plan->owners_dir);
	bool found = variable_add(planning, "ANTHROPIC_AUTH_TOKEN");

	found |= !is_declined(state, cli_variable(builder, "ANTHROPIC_API_KEY")) &&
		 variable_add(planning, "ANTHROPIC_API_KEY");
	if (!found &&
	    json_member(secret_document(builder->host, cli_owners_file(builder, "settings.json")),
			"apiKeyHelper"))
		return error_set(
			error, ERROR_CREDENTIALS_INVALID,
			"%s: apiKeyHelper in Claude Code's settings would get its key inside the sandbox; set ANTHROPIC_API_KEY for this bot, or take \"cli\" out",
			planning->origin);
	if (found || variable_add(planning, "CLAUDE_CODE_OAUTH_TOKEN"))
		return 0;
	if (!key && !host_resolve(builder->host, bots).links.count)
		key = json_string(
			json_member(secret_document(builder->host, place = bots), "primaryApiKey"));
	if (key && *key)
		key_add(planning, "primaryApiKey", place, key);
	else
		claude_login_add(planning);
	return 0;
}

static int claude_plan(const struct planning *planning, struct error *error)
{
	static const char *const clouds[] = {"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX",
					     "CLAUDE_CODE_USE_FOUNDRY"};
	struct builder *builder = planning->builder;
	const struct json *state = secret_document(
		builder->host, account_state_file(builder->plan, builder->plan->owners_dir));

	TABLE_EACH (name, clouds)
		if (!builder->policy->credentials_source && cli_variable(builder, *name) &&
		    !text_equal(cli_variable(builder, *name), "0"))
			return error_set(
				error, ERROR_CREDENTIALS_INVALID,
				"%s: with %s, Claude Code has a cloud's login, which \"cli\" cannot keep; take one of the two out",
				planning->origin, *name);
	if (builder->policy->credentials_source)
		claude_login_add(planning);
	else if (claude_choose(planning, state, error) < 0)
		return -1;
	credential_withhold(builder, json_string(json_member(state, "primaryApiKey")));
	login_variables_replace(planning,
				"ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN");
	return 0;
}

/* Codex reads the account and its plan from the claims. Without the signature they open nothing. */
static const char *codex_tokens(const struct json *tokens)
{
	const char *identity = json_string(json_member(tokens, "id_token")),
		   *account = json_string(json_member(tokens, "account_id"));
	const struct strings parts = text_split(identity ? identity : "", '.');

	return text_format("{\"id_token\":%s,\"access_token\":\"" CODEX_TOKEN
			   "\",\"refresh_token\":\"" REFRESH_TOKEN "\",\"account_id\":%s}",
			   json_quote(text_format(JWT_HEADER ".%s." PLACEHOLDER_MARK,
						  parts.count == 3 ? parts.items[1] : "e30")),
			   account ? json_quote(account) : "null");
}

static bool codex_login_add(const struct planning *planning)
{
	const struct builder *builder = planning->builder;
	const struct credential places = login_places(builder, SOURCE_CODEX, "auth.json");
	const struct login login = login_find(builder->host, &places);
	const char *key = json_string(json_member(login.json, "OPENAI_API_KEY")),
		   *mode = json_string(json_member(login.json, "auth_mode"));
	struct credential *credential = NULL;

	if (key && *key && (!login.token || !text_equal(mode, "chatgpt"))) {
		credential = key_add(planning, "login", login.path, key);
		credential->stand_in =
			text_format("{\"OPENAI_API_KEY\":\"%s\"}\n", credential->placeholder);
	} else if (login.token) {
		credential =
			cli_add(planning, CODEX_TOKEN, login.path, "chatgpt.com", chatgpt_paths);
		if (planning->chosen.to.host)
			credential_route(credential, "chatgpt.com", chatgpt_paths);
		login_complete(planning, credential, places, "auth.openai.com", "/oauth/token");
		strings_add(&credential->command, "app-server");
		credential->reply = codex_tokens(json_member(login.json, "tokens"));
		credential->stand_in = text_format(
			"{\"auth_mode\":\"chatgpt\",\"tokens\":%s,\"last_refresh\":\"2100-01-01T00:00:00Z\"}\n",
			credential->reply);
	}
	return credential;
}

static int codex_plan(const struct planning *planning, struct error *error)
{
	const struct builder *builder = planning->builder;
	const char *provider = settings_get(&builder->codex, "model_provider"),
		   *bearer = cli_provider_setting(builder, "experimental_bearer_token"),
		   *variable = cli_provider_setting(builder, "env_key");

	if (variable) {
		if (!variable_add(planning, variable))
			key_add(planning, variable, text_format("the variable %s", variable), NULL);
	} else if (bearer) {
		key_add(planning, "provider", cli_owners_file(builder, "config.toml"), bearer);
	} else if (provider && !text_equal(provider, "openai") &&
		   !text_equal(cli_provider_setting(builder, "requires_openai_auth"), "true")) {
		return error_set(
			error, ERROR_CREDENTIALS_INVALID,
			"%s: no key is found for Codex's provider; give [model_providers.%.100s] an env_key in config.toml",
			planning->origin, provider);
	} else {
		/* Only `codex exec` heeds CODEX_API_KEY, so the stored login is added too. */
		const bool has_key = variable_add(planning, "CODEX_API_KEY");

		if (!codex_login_add(planning) && !has_key)
			variable_add(planning, "OPENAI_API_KEY");
	}
	login_variables_replace(
		planning, text_format("OPENAI_API_KEY CODEX_API_KEY %s", variable ? variable : ""));
	return 0;
}

int cli_credentials_plan(struct builder *builder, const struct credential_entry *entry,
			 struct error *error)
{
	const struct plan *plan = builder->plan;
	const size_t before = plan->network.gateway.credentials.count;
	struct planning planning = {.builder = builder, .origin = json_place(entry->json)};
	const bool is_claude = plan->account == ACCOUNT_CLAUDE;
	const struct credential places = login_places(builder, SOURCE_FIXED, "");

	if (route_choose(&planning, error) < 0 ||
	    (is_claude ? claude_plan : codex_plan)(&planning, error) < 0)
		return -1;
	if (plan->network.gateway.credentials.count > before)
		return 0;
	credential_add(
		builder,
		(struct credential){
			.name = "cli",
			.origin = planning.origin,
			.placeholder = PLACEHOLDER_MARK,
			.place = "nowhere",
			.missing = text_format(
				"%s: there is no login to keep; outside the sandbox, run `%s=%s %s`%s",
				planning.origin, account_variable(plan->account),
				path_clean(places.file ? places.file : places.bots_file),
				is_claude ? "claude auth login" : "codex login",
				builder->policy->credentials_source ? ""
				: is_claude			    ? ", or set ANTHROPIC_API_KEY"
								    : ", or set CODEX_API_KEY")});
	return 0;
}
