/* Package managers' settings without their credentials, and the certificates that they name. */
#include <string.h>

#include "base/path.h"
#include "base/program.h"
#include "policy/host/redact.h"
#include "policy/rules/darwin.h"
#include "policy/rules/install.h"

enum {
	LARGEST_SETTINGS = 1 << 18,
	LARGEST_CERTIFICATES = 1 << 22,
};

#define PNPM_SETTINGS ".config/pnpm/rc"

/* A variable may name the file; or its directory, if a name is given. */
static const struct file {
	const char *usual, *variable, *name;
	enum settings_syntax syntax;
} files[] = {
	{".npmrc", "NPM_CONFIG_USERCONFIG", .syntax = SYNTAX_NPM},
	{NULL, "npm_config_userconfig", .syntax = SYNTAX_NPM},
	{".yarnrc"},
	{".yarnrc.yml"},
	{".bunfig.toml"},
	{".config/pnpm/config.yaml"},
	{"Library/Preferences/pnpm/rc"},
	{"Library/Preferences/pnpm/config.yaml"},
	{".config/pip/pip.conf", "PIP_CONFIG_FILE"},
	{"Library/Application Support/pip/pip.conf"},
	{".pip/pip.conf"},
	{".config/uv/uv.toml", "UV_CONFIG_FILE"},
	{".condarc", "CONDARC", .syntax = SYNTAX_CONDA},
	{NULL, "CONDA_PREFIX", ".condarc", SYNTAX_CONDA},
	{".mambarc", .syntax = SYNTAX_CONDA},
	{".config/go/env", "GOENV"},
	{"Library/Application Support/go/env"},
	{".cargo/config.toml", "CARGO_HOME", "config.toml"},
	{".cargo/config", "CARGO_HOME", "config"},
	{".gemrc"},
	{".config/mise/config.toml", .syntax = SYNTAX_MISE},
	{".tool-versions"},
	{".m2/settings.xml", .syntax = SYNTAX_MAVEN},
	{".gradle/gradle.properties", "GRADLE_USER_HOME", "gradle.properties", SYNTAX_GRADLE},
};

static const char *const certificate_variables[] = {"SSL_CERT_FILE",	  "NODE_EXTRA_CA_CERTS",
						    "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
						    "GIT_SSL_CAINFO",	  "PIP_CERT",
						    "CARGO_HTTP_CAINFO"};

void settings_grant_certificates(struct builder *builder, const char *path, struct lead lead)
{
	const char *text =
		*path == '/' ? host_text(builder->host, path, LARGEST_CERTIFICATES) : NULL;

	if (text && strstr(text, "-----BEGIN CERTIFICATE") && !strstr(text, "PRIVATE KEY"))
		install_offer(builder, path, lead);
}

static void certificates_follow(struct builder *builder, const char *path, const char *text)
{
	const struct strings lines = text_split(text, '\n');
	struct lead lead = {.reason = text_format("%s names it", path)};

	strings_add(&lead.trail, path);
	LIST_EACH (line, &lines) {
		const char *value = *line + strcspn(*line, "=:");

		value += strspn(value, "=: \t\"'");
		if (*value == '/' || *value == '~')
			settings_grant_certificates(
				builder,
				host_expand(builder->host,
					    text_trim(text_copy(value, strcspn(value, "\"'")))),
				lead);
	}
}

const char *settings_show(struct builder *builder, const char *path, enum settings_syntax syntax,
			  const char *more, struct lead lead)
{
	struct candidate candidate = candidate_of(
		builder, "/",
		RULE(path, ACCESS_READ_ONLY, RANK_PROFILE, lead.reason, .content = ""), ALWAYS);
	struct rule *rule = &candidate.rule;
	const char *text = rule->facts.kind == FILE_REGULAR
				   ? builder->host->read(builder->host, rule->path,
							 LARGEST_SETTINGS)
				   : "",
		   *redacted;

	if (!text || (rule->facts.kind != FILE_REGULAR && !*more) ||
	    !builder_may_replace(builder, rule->path))
		return NULL;
	if (rule->facts.size > LARGEST_SETTINGS)
		builder_warn(
			builder,
			"%s is too large to be searched for credentials, and is hidden; to use it, grant it with sandboxReadonlyPaths",
			path);
	redacted = rule->facts.size > LARGEST_SETTINGS ? "" : settings_redact(text, syntax);
	rule->content =
		text_equal(redacted, text) && !*more ? NULL : text_format("%s%s", redacted, more);
	rule->is_private = true;
	if (!rule->content &&
	    rules_decide(&builder->plan->rules, rule->path)->access == ACCESS_READ_ONLY)
		return text;
	if (!text_equal(redacted, text))
		rule->reason = text_format("%s; a copy without its credentials stands in its place",
					   lead.reason);
	candidate.named_by = lead.trail;
	if (rule->content && builder->plan->system == SYSTEM_DARWIN)
		darwin_copy_lead(builder, &candidate);
	/* Redaction left nothing, so the file is hidden. */
	if (rule->content && !*rule->content)
		*rule = RULE(rule->path, ACCESS_HIDDEN, RANK_PROFILE, "it holds credentials",
			     .facts = rule->facts);
	builder_offer(builder, candidate);
	return redacted;
}

static void file_show(struct builder *builder, const char *path, enum settings_syntax syntax,
		      const char *more)
{
	const char *text = settings_show(builder, path, syntax, more,
					 (struct lead){.reason = "a package manager's settings"});

	if (text)
		certificates_follow(builder, host_resolve(builder->host, path).path, text);
}

/*
 * pnpm takes the store in the home only if it can link from there to the project, which it cannot
 * across mounts, and then refuses the node_modules that it made outside.
 */
static void pnpm_direct(struct builder *builder)
{
	struct plan *plan = builder->plan;
	const char *home = variable_get(plan->environment.items, "PNPM_HOME"),
		   *path = builder_home_path(builder, PNPM_SETTINGS);
	const struct resolved store = host_resolve(
		builder->host,
		path_join(home && *home == '/' ? home
					       : builder_home_path(builder, ".local/share/pnpm"),
			  "store"));
	const char *text = host_text(builder->host, path, LARGEST_SETTINGS), *more = "";

	if (plan->system == SYSTEM_LINUX && store.facts.kind == FILE_DIRECTORY &&
	    store.facts.device == builder->host->look(builder->host, plan->project).device &&
	    !strchr(store.path, '\n') && !(text && strstr(text, "store-dir"))) {
		more = text_format("\nstore-dir=%s\n", store.path);
		if (!variable_get(plan->environment.items, "pnpm_config_store_dir"))
			variable_put(&plan->environment, "pnpm_config_store_dir", store.path);
	}
	if (plan->mode == MODE_ONCALL)
		file_show(builder, path, SYNTAX_KEYS, more);
	else if (*more)
		builder_give(builder, path, text_format("%s%s", text ? text : "", more), 0644);
}

void settings_grant(struct builder *builder)
{
	const struct plan *plan = builder->plan;

	pnpm_direct(builder);
	if (plan->mode != MODE_ONCALL)
		return;
	TABLE_EACH (file, files) {
		const char *named = file->variable
					    ? variable_get(plan->environment.items, file->variable)
					    : NULL;

		if (named && *named == '/')
			file_show(builder, path_join(named, file->name ? file->name : ""),
				  file->syntax, "");
		if (file->usual)
			file_show(builder, builder_home_path(builder, file->usual), file->syntax,
				  "");
	}
	/* conda keeps one in each installation too. */
	LIST_EACH (directory, &builder->tool_directories)
		if (text_matches_any(path_name(*directory),
				     (const char *const[]){"bin", "condabin", NULL}) &&
		    !text_equal(path_parent(*directory), plan->home))
			file_show(builder, path_join(path_parent(*directory), ".condarc"),
				  SYNTAX_CONDA, "");
	TABLE_EACH (name, certificate_variables) {
		const char *path = variable_get(plan->environment.items, *name);

		if (path)
			settings_grant_certificates(
				builder, path,
				(struct lead){.reason = text_format("%s names it", *name)});
	}
}
