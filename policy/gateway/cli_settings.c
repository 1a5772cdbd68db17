/* What the owner has told Claude Code or Codex: its variables, its provider and its API's URL. */
#include <string.h>

#include "base/path.h"
#include "base/program.h"
#include "policy/gateway/hosts.h"
#include "policy/gateway/planner.h"
#include "policy/gateway/secret.h"

/* Only the owner's settings are heeded. A sandbox may have written the bot's. */
const char *cli_owners_file(const struct builder *builder, const char *name)
{
	const char *directory = builder->plan->owners_dir;

	if (!directory)
		directory = account_owners_directory(builder, builder->profile->account);
	return path_join(directory, name);
}

static bool is_for(const struct builder *builder, enum account account)
{
	return builder->profile && builder->profile->account == account;
}

const char *cli_variable(const struct builder *builder, const char *name)
{
	const struct json *settings =
		is_for(builder, ACCOUNT_CLAUDE)
			? secret_document(builder->host, cli_owners_file(builder, "settings.json"))
			: NULL;
	const char *value = json_string(json_member(json_member(settings, "env"), name));

	value = value ? value : variable_get(builder->plan->environment.items, name);
	return value && *text_trim(value) ? text_trim(value) : NULL;
}

/* False if the text is no TOML. Codex does not start with such a file. */
static bool codex_settings_add(struct builder *builder, const char *text)
{
	struct settings found = {0};

	if (!text || syntax_toml.read(text, &found))
		return false;
	LIST_EACH (setting, &found)
		*LIST_ADD(&builder->codex) = *setting;
	return true;
}

/* The values of one of the command's options, in each spelling that Codex takes. */
static struct strings option_values(const struct strings *command, const char *brief,
				    const char *full)
{
	struct strings values = {0};

	LIST_EACH (word, command) {
		const char *joined = text_after(*word, text_format("%s=", full));

		if (text_equal(*word, "--"))
			break;
		if (text_equal(*word, brief) || text_equal(*word, full))
			STRINGS_ADD(&values, word[1]);
		else if (joined || (joined = text_after(*word, brief)))
			strings_add(&values, joined + (*joined == '='));
	}
	return values;
}

static void codex_file_add(struct builder *builder, const char *name)
{
	if (!builder->policy->codex_isolated)
		codex_settings_add(builder, host_text(builder->host, cli_owners_file(builder, name),
						      SETTINGS_MOST_BYTES));
}

void cli_codex_read(struct builder *builder)
{
	const struct strings *command = &builder->plan->command;
	struct strings profiles, overrides;

	if (!is_for(builder, ACCOUNT_CODEX))
		return;
	profiles = option_values(command, "-p", "--profile");
	overrides = option_values(command, "-c", "--config");
	codex_file_add(builder, "config.toml");
	LIST_EACH (profile, &profiles)
		if (!strchr(*profile, '/'))
			codex_file_add(builder, text_format("%s.config.toml", *profile));
	/* A value that is no TOML is a string. */
	LIST_EACH (override, &overrides) {
		const char *equals = strchr(*override, '=');

		if (equals && !codex_settings_add(builder, *override))
			*LIST_ADD(&builder->codex) =
				(struct setting){.path = text_trim(text_copy(
							 *override, (size_t)(equals - *override))),
						 .value = text_trim(equals + 1)};
	}
}

const char *cli_provider_setting(const struct builder *builder, const char *key)
{
	const char *provider = settings_get(&builder->codex, "model_provider");

	if (!provider)
		return NULL;
	return settings_get(&builder->codex, text_format("model_providers.%s.%s", provider, key));
}

/* The variables that the chosen provider takes its key and its headers from. */
static void provider_variables_add(const struct builder *builder, struct strings *names)
{
	const char *provider = settings_get(&builder->codex, "model_provider"), *headers;

	if (!provider)
		return;
	headers = text_format("model_providers.%s.env_http_headers.", provider);
	STRINGS_ADD(names, cli_provider_setting(builder, "env_key"));
	LIST_EACH (setting, &builder->codex)
		if (text_after(setting->path, headers))
			strings_add(names, setting->value);
}

struct strings cli_login_variables(const struct builder *builder)
{
	static const char *const clouds[][2] = {
		{"CLAUDE_CODE_USE_BEDROCK", "AWS_BEARER_TOKEN_BEDROCK"},
		{"CLAUDE_CODE_USE_MANTLE", "AWS_BEARER_TOKEN_BEDROCK"},
		{"CLAUDE_CODE_USE_ANTHROPIC_AWS", "ANTHROPIC_AWS_API_KEY"},
		{"CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY"}};
	struct strings names = {0};

	if (!builder->profile)
		return names;
	names = profile_keys(builder->profile);
	provider_variables_add(builder, &names);
	if (is_for(builder, ACCOUNT_CODEX) && !builder->plan->diverted_dir)
		strings_add(&names, "CODEX_ACCESS_TOKEN");
	TABLE_EACH (cloud, clouds)
		if (is_for(builder, ACCOUNT_CLAUDE) && host_variable(builder->host, (*cloud)[1]) &&
		    (host_variable(builder->host, (*cloud)[0]) ||
		     cli_variable(builder, (*cloud)[0])))
			strings_add(&names, (*cloud)[1]);
	return names;
}

const char *cli_base_url(const struct builder *builder)
{
	const char *url = NULL;

	if (is_for(builder, ACCOUNT_CLAUDE))
		return cli_variable(builder, "ANTHROPIC_BASE_URL");
	if (is_for(builder, ACCOUNT_CODEX) && !(url = cli_provider_setting(builder, "base_url")) &&
	    !(url = settings_get(&builder->codex, "openai_base_url")))
		return cli_variable(builder, "OPENAI_BASE_URL");
	return url;
}

bool url_parse(const char *url, struct host_rule *to, const char **path)
{
	const char *secure = text_after(url, "https://"),
		   *host = secure ? secure : text_after(url, "http://");
	const size_t length = host ? strcspn(host, "/?#") : 0;

	if (!host || host_rule_parse(text_copy(host, length), to) || to->is_wildcard)
		return false;
	if (!to->port)
		to->port = secure ? PORT_HTTPS : PORT_HTTP;
	*path = text_copy(host + length, strcspn(host + length, "?#"));
	return true;
}
