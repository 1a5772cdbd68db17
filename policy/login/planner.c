/* Chooses the login that stays outside, and leads the CLI's requests to the gateway. */
#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "policy/cli/cli.h"
#include "policy/config/variables.h"
#include "policy/gateway/planner.h"
#include "policy/gateway/secret.h"
#include "policy/login/login.h"
#include "policy/planner.h"

static const char *relay_divert(const struct relay *relay, const char *text)
{
	struct buffer changed = {0};

	for (const char *found; (found = strstr(text, relay->url));) {
		const char *end = found + strlen(relay->url);

		if (isalnum((unsigned char)*end) || (*end && strchr(".:-", *end)))
			buffer_add(&changed, text, (size_t)(end - text));
		else
			buffer_format(&changed, "%.*shttps://%s", (int)(found - text), text,
				      relay->name);
		text = end;
	}
	return text_format("%s%s", buffer_text(&changed), text);
}

const char *login_settings_divert(const struct builder *builder, const char *text)
{
	const struct gateway_plan *gateway = &builder->plan->network.gateway;

	LIST_EACH (relay, &gateway->relays)
		text = relay_divert(relay, text);
	return secrets_replace(gateway, text);
}

static int relays_divert(struct builder *builder, struct error *error)
{
	const struct policy *policy = builder->policy;
	struct plan *plan = builder->plan;

	LIST_EACH (relay, &plan->network.gateway.relays) {
		if (policy_is_offline(policy) &&
		    ports_find(&policy->network.ports.hosts, relay->to.port))
			return login_refuse(builder, error,
					    "with no network there is no gateway to take it to %s",
					    relay->url);
		LIST_EACH (entry, &plan->environment)
			if (strstr(variable_name_in(*entry), "BASE_URL"))
				*entry = relay_divert(relay, *entry);
		LIST_EACH (word, &plan->command)
			if (strstr(*word, "base_url"))
				*word = relay_divert(relay, *word);
	}
	return 0;
}

/* The policy has asked for a login by name, so a launch without one is refused. */
static void absence_add(struct builder *builder)
{
	const enum account account = builder->plan->state.account;
	const struct credential stored = login_stored(builder, account);
	const char *directory = builder->plan->state.bots_dir;
	const char *command = "codex login", *key = "CODEX_API_KEY";
	struct credential absent = {.name = "cli",
				    .is_login = true,
				    .origin = stored.origin,
				    .placeholder = PLACEHOLDER_MARK,
				    .place = "nowhere"};

	if (stored.source.file)
		directory = path_parent(stored.source.file);
	if (account == ACCOUNT_CLAUDE) {
		command = "claude auth login";
		key = "ANTHROPIC_API_KEY";
	}
	absent.missing =
		text_format("%s: " LOGIN_ABSENT "; outside the sandbox, run `%s=%s %s`, or set %s",
			    stored.origin, account_variable(account), directory, command, key);
	credential_add(builder, absent);
}

int login_check_settings(const struct builder *builder, struct error *error)
{
	const struct cli_state *state = &builder->plan->state;
	struct strings paths = {0};
	bool is_kept = false;

	LIST_EACH (credential, &builder->plan->network.gateway.credentials)
		is_kept |= credential->is_login;
	if (state->account == ACCOUNT_OTHER || !is_kept)
		return 0;
	if (state->account == ACCOUNT_CODEX && !builder->policy->cli.codex_isolated)
		strings_add(&paths, cli_owners_file(builder, CODEX_SETTINGS));
	STRINGS_ADD(&paths, builder->cli.settings);
	LIST_EACH (path, &paths)
		if (helper_in_reach(builder->plan, builder->host, *path))
			return login_refuse(
				builder, error,
				"the sandbox can write %s, which says where it goes; grant that read-only",
				*path);
	return 0;
}

int login_plan(struct builder *builder, struct error *error)
{
	const struct credentials *credentials = &builder->plan->network.gateway.credentials;
	const enum account account = builder->plan->state.account;
	const size_t before = credentials->count;

	if (!policy_keeps_login(builder->policy))
		return 0;
	if (account == ACCOUNT_CLAUDE && login_plan_claude(builder, error) < 0)
		return -1;
	if (account == ACCOUNT_CODEX && login_plan_codex(builder, error) < 0)
		return -1;
	if (builder->profile && builder->profile->account == ACCOUNT_OTHER)
		login_plan_keys(builder);
	if (credentials->count == before && policy_login_entry(builder->policy))
		absence_add(builder);
	return relays_divert(builder, error);
}
