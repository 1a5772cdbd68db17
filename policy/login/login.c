/* What the logins of all CLIs have in common: their routes, placeholders and refusals. */
#include "policy/login/login.h"

#include <string.h>

#include "base/path.h"
#include "base/program.h"
#include "policy/cli/cli.h"
#include "policy/gateway/hosts.h"
#include "policy/gateway/planner.h"
#include "policy/gateway/secret.h"

/* What a renewal needs of the owner's environment, beside PATH and a proxy. */
static const char renewal_variables[] =
	"HOME USER LOGNAME LANG TMPDIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS "
	"CODEX_CA_CERTIFICATE CLAUDE_CONFIG_DIR DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR";

static const char *origin_of(const struct policy *policy)
{
	const struct credential_entry *entry = policy_login_entry(policy);

	return entry ? json_place(entry->json) : "the CLI's login";
}

int login_refuse(const struct builder *builder, struct error *error, const char *format, ...)
{
	const char *cause;
	va_list arguments;

	va_start(arguments, format);
	cause = text_vformat(format, arguments);
	va_end(arguments);
	return error_set(error, ERROR_CREDENTIALS_INVALID, "%s cannot stay outside: %s; %s",
			 origin_of(builder->policy), cause, policy_login_cure(builder->policy));
}

/* The gateway reads only TLS to a name, so a plain server gets a name that is the gateway's own. */
static struct host_rule relay_add(struct builder *builder, const char *url, struct host_rule to)
{
	struct gateway_plan *gateway = &builder->plan->network.gateway;
	const size_t start = strlen("http://");
	const char *spelt = text_copy(url, start + strcspn(url + start, "/?#")),
		   *name = text_format("relay-%zu.botmux-launch.internal", gateway->relays.count);

	LIST_EACH (relay, &gateway->relays)
		if (text_equal(relay->url, spelt))
			return (struct host_rule){.host = relay->name, .port = PORT_HTTPS};
	*LIST_ADD(&gateway->relays) = (struct relay){.name = name, .url = spelt, .to = to};
	return (struct host_rule){.host = name, .port = PORT_HTTPS};
}

void login_route_url(struct builder *builder, struct credential *credential, const char *url,
		     const char *paths)
{
	const struct strings ends = text_words(text_or(paths, ""));
	struct route route = {0};
	const char *base;

	if (!url_parse(url, &route.to, &base)) {
		login_refuse(builder, builder->host->failure,
			     "the model's base URL is neither http://HOST nor https://NAME");
		return;
	}
	if (text_after(url, "http://"))
		route.to = relay_add(builder, url, route.to);
	else if (!domain_parse(route.to.host) || host_rule_is_local(&route.to))
		login_refuse(builder, builder->host->failure,
			     "the model's base URL is https, and has no name that can be verified");
	base = strlen(base) > 1 ? path_clean(base) : "";
	LIST_EACH (end, &ends)
		strings_add(&route.paths, text_format("%s%s", base, *end));
	if (!ends.count && *base)
		strings_add(&route.paths, base);
	*LIST_ADD(&credential->routes) = route;
}

static bool is_usual(struct login_api api)
{
	const struct strings hosts = text_words(api.hosts);
	struct host_rule to;
	const char *path;

	if (!api.url)
		return true;
	return url_parse(api.url, &to, &path) && to.port == PORT_HTTPS && api.paths &&
	       strings_contain(&hosts, to.host);
}

struct credential *login_add(struct builder *builder, const char *placeholder, const char *place,
			     struct login_api api)
{
	struct credential *credential = credential_add(
		builder, (struct credential){.name = "cli",
					     .is_login = true,
					     .origin = origin_of(builder->policy),
					     .placeholder = placeholder,
					     .place = place,
					     .cure = policy_login_cure(builder->policy)});

	if (is_usual(api)) {
		credential_route(credential, api.hosts, text_or(api.paths, ""));
		return credential;
	}
	/* Only Claude Code adds the same paths to any base URL. */
	if (builder->plan->state.account != ACCOUNT_CLAUDE)
		api.paths = NULL;
	login_route_url(builder, credential, api.url, api.paths);
	return credential;
}

struct credential *login_add_key(struct builder *builder, struct login_key key,
				 struct login_api api)
{
	struct credential *credential = login_add(
		builder,
		text_format("%s" PLACEHOLDER_MARK "-%s", text_or(key.prefix, ""), key.name),
		key.place, api);

	secret_take(credential, key.value);
	return credential;
}

static bool is_passed(const struct builder *builder, const char *name)
{
	const struct policy *policy = builder->policy;

	return !policy_login_entry(policy) && host_variable(builder->host, name) &&
	       (strings_contain(&policy->added.passed, name) ||
		strings_contain(&policy->env.passed, name));
}

bool login_add_variable(struct builder *builder, const char *name, const char *prefix,
			struct login_api api)
{
	const char *value = cli_variable(builder, name);

	if (!value || strstr(value, PLACEHOLDER_MARK))
		return false;
	if (!is_passed(builder, name))
		login_add_key(builder,
			      (struct login_key){name, prefix, text_format("the variable %s", name),
						 value},
			      api);
	return true;
}

/* Only the login that the CLI would use gets a placeholder, lest another reach a third party. */
void login_replace_variables(struct builder *builder, const char *names)
{
	const struct strings list = text_words(names);
	struct plan *plan = builder->plan;

	LIST_EACH (name, &list) {
		const char *held = builder_variable(builder, *name), *placeholder = NULL;

		if (is_passed(builder, *name))
			continue;
		if (held && strstr(held, PLACEHOLDER_MARK))
			placeholder = held;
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

static bool is_owners_copy(const struct builder *builder, const char *path)
{
	const char *bots = host_text(builder->host, path, LARGEST_SOURCE);
	const char *owners =
		host_text(builder->host, cli_owners_file(builder, CODEX_LOGIN), LARGEST_SOURCE);

	return bots && owners && text_equal(text_trim(bots), text_trim(owners));
}

static void files_locate(const struct builder *builder, enum account account,
			 struct secret_source *source)
{
	const struct policy *policy = builder->policy;
	const struct cli_state *state = &builder->plan->state;
	const char *name = account_login(account);

	if (account == ACCOUNT_CLAUDE && policy->cli.credentials_source) {
		source->file = text_format(
			"%s/claude/%s",
			host_expand(builder->host, policy->cli.credentials_source->text), name);
		return;
	}
	if (account == ACCOUNT_CLAUDE || !policy->cli.codex_isolated)
		source->file = path_join(cli_owners_directory(builder, account), name);
	if (account != state->account || !state->bots_dir)
		return;
	/* To renew a mere copy would spend the refresh token of its original. */
	if (cli_is_mere_copy(builder, name, account_directory(account)))
		return;
	source->bots_file = path_join(state->bots_dir, name);
	/* A daemon that does not know "isolated" copies the owner's login there all the same. */
	if (!source->file && policy->daemon.is_caller && is_owners_copy(builder, source->bots_file))
		source->file = cli_owners_file(builder, name);
}

struct credential login_stored(const struct builder *builder, enum account account)
{
	const char *given = builder->plan->command.items[0], *program = account_directory(account);
	struct secret_source source = {0};

	if (text_equal(path_name(given), program))
		program = given;
	if (account == ACCOUNT_CLAUDE) {
		source.kind = SOURCE_CLAUDE;
		/* `claude auth status` renews no token that a server refuses before its time. */
		STRINGS_ADD(&source.command, program, "-p", "/usage", "--setting-sources", "",
			    "--strict-mcp-config", "--no-session-persistence");
	} else {
		source.kind = SOURCE_CODEX;
		STRINGS_ADD(&source.command, program, "app-server");
	}
	files_locate(builder, account, &source);
	source.environment = variables_pick(builder->host->environment, renewal_variables);
	strings_extend(&source.environment, gateway_proxy_variables(builder).items);
	return (struct credential){.origin = origin_of(builder->policy), .source = source};
}

void login_make_stored(struct builder *builder, struct credential *credential, const char *hosts,
		       const char *path)
{
	const struct strings names = text_words(hosts);

	credential->source = login_stored(builder, builder->plan->state.account).source;
	secret_read(credential, builder->host);
	LIST_EACH (host, &names)
		*LIST_ADD(&credential->renewals) = (struct route){
			.to = {.host = *host, .port = PORT_HTTPS}, .paths = text_words(path)};
}
