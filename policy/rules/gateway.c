/* The files of a sandbox with a gateway: its trust, its CLI's state, and what has a real value. */
#include <string.h>

#include "base/path.h"
#include "base/program.h"
#include "policy/gateway/planner.h"
#include "policy/gateway/secret.h"
#include "policy/planner.h"
#include "policy/withhold/suspects.h"

enum {
	LARGEST_SEARCHED = 1 << 20
};

/* A rule's content until the launch replaces it with the text of a late_file. */
static const char late[] = "The launch writes this file.\n";
static const char kept_outside[] = "it has a credential that stays outside";

/* These variables replace the system's roots. */
static const char bundle_variables[] =
	"SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO "
	"AWS_CA_BUNDLE NIX_SSL_CERT_FILE CONDA_SSL_VERIFY";
/* These add to a program's own roots, so their file stays short. */
static const char extra_variables[] = "NODE_EXTRA_CA_CERTS DENO_CERT";

static void late_add(struct builder *builder, struct late_file file)
{
	*LIST_ADD(&builder->plan->network.gateway.files) = file;
}

/* A sandbox may have chosen the path, so only certificates are taken from the file. */
static const char *certificates_in(const struct builder *builder, const char *path)
{
	const char *text =
		path && *path == '/' ? host_text(builder->host, path, LARGEST_SOURCE) : NULL;
	static const char first[] = "-----BEGIN CERTIFICATE-----",
			  last[] = "-----END CERTIFICATE-----";
	struct buffer found = {0};

	for (const char *end; text && (text = strstr(text, first)); text = end) {
		end = text + strlen(first) + strcspn(text + strlen(first), "-");
		if (text_after(end, last))
			buffer_format(&found, "%.*s%s\n", (int)(end - text), text, last);
	}
	return buffer_text(&found);
}

/* Joins the roots and the variables' certificates in one file, which the variables then name. */
static const char *trust_supply(struct builder *builder, const char *path, const char *variables,
				const char *roots)
{
	const struct strings names = text_split(variables, ' ');
	struct plan *plan = builder->plan;
	struct strings seen = {0};
	struct buffer text = {0};

	STRINGS_ADD(&seen, roots);
	buffer_format(&text, "%s", certificates_in(builder, roots));
	LIST_EACH (name, &names) {
		const char *named = variable_get(plan->environment.items, *name);

		if (named && !strings_contain(&seen, named)) {
			strings_add(&seen, named);
			buffer_format(&text, "%s", certificates_in(builder, named));
		}
		variable_put(&plan->environment, *name, path);
	}
	late_add(builder,
		 (struct late_file){.path = path, .text = text.bytes, .takes_authority = true});
	if (plan->system == SYSTEM_LINUX)
		builder_add_exact(builder,
				  RULE(path, ACCESS_READ_ONLY, RANK_LAUNCHER,
				       "the gateway's authority is trusted inside",
				       .content = late),
				  ALWAYS);
	return text.bytes;
}

/* For programs that heed no variable. In scratch a package must be able to replace the file. */
static void system_store_cover(struct builder *builder, const char *text)
{
	for (const char *const *path = system_roots; *path; path++) {
		const struct resolved store = host_resolve(builder->host, *path);

		if (store.facts.kind != FILE_REGULAR)
			continue;
		late_add(builder,
			 (struct late_file){
				 .path = store.path,
				 .text = text_equal(*path, builder->plan->network.gateway.roots)
						 ? text
						 : text_format("%s%s",
							       certificates_in(builder, *path),
							       text),
				 .takes_authority = true});
		if (builder->plan->mode == MODE_SCRATCH)
			builder_give(builder, store.path, late, 0644);
		else
			builder_add_exact(builder,
					  RULE(store.path, ACCESS_READ_ONLY, RANK_LAUNCHER,
					       "the gateway's authority is trusted inside",
					       .facts = store.facts, .content = late),
					  WHERE_SHOWN);
		return;
	}
}

/* The whole account is hidden: the daemon or another session may put a login there again. */
static void work_grant(struct builder *builder, enum access access)
{
	const struct plan *plan = builder->plan;
	const struct strings work = text_split(account_work(plan->account), ' ');

	builder_add(builder, "/",
		    RULE(plan->account_dir, ACCESS_HIDDEN, RANK_MANDATORY, kept_outside,
			 .facts.kind = FILE_DIRECTORY),
		    ALWAYS);
	LIST_EACH (name, &work) {
		struct candidate candidate = candidate_of(
			builder, plan->account_dir,
			RULE(*name, access, RANK_LAUNCHER, "the CLI's conversations and skills",
			     .facts.kind = account_work_kind(*name)),
			EVEN_IF_SEALED);

		if (candidate.links.count == 0)
			builder_offer(builder, candidate);
	}
}

/* The CLI gets a separate directory: the usual one has the login, in backups and logs too. */
static void account_divert(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	const enum access access =
		plan->mode == MODE_ONCALL ? ACCESS_READ_WRITE : ACCESS_COPY_ON_WRITE;
	const struct rule sealed = RULE(NULL, ACCESS_HIDDEN, RANK_MANDATORY, kept_outside);

	if (!account_is_owners(plan))
		work_grant(builder, access);
	else if (plan->system == SYSTEM_LINUX)
		/* The daemon looks for transcripts there, so the layer needs the directory. */
		builder_give(builder,
			     text_format("%s/%s/.keep", plan->account_dir,
					 *text_split(account_work(plan->account), ' ').items),
			     "", 0600);
	builder_add_each(builder, builder->bot_dir, "claude codex", sealed, ALWAYS);
	builder_add_each(builder, plan->owners_dir, ACCOUNT_SECRETS, sealed, WHERE_SHOWN);
	builder_add_each(builder, plan->home,
			 ".claude.json* .claude/.credentials.json .codex/auth.json", sealed,
			 WHERE_SHOWN);
	builder_add(builder, "/",
		    RULE(path_parent(plan->diverted_dir), ACCESS_HIDDEN, RANK_MANDATORY,
			 "the bots' own directories", .facts.kind = FILE_DIRECTORY),
		    ALWAYS);
	builder_add(builder, "/",
		    RULE(plan->diverted_dir, access, RANK_LAUNCHER,
			 "the bot's own state for its CLI", .facts.kind = FILE_DIRECTORY),
		    EVEN_IF_SEALED);
}

void gateway_grant(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	const struct gateway_plan *gateway = &plan->network.gateway;
	const char *bundle;

	if (plan->diverted_dir)
		account_divert(builder);
	LIST_EACH (credential, &gateway->credentials)
		if (credential->source == SOURCE_FILE)
			builder_add(
				builder, "/",
				RULE(credential->file, ACCESS_HIDDEN, RANK_MANDATORY, kept_outside),
				ALWAYS);
	if (builder->gh_logins)
		builder_add(builder, "/",
			    RULE(builder->gh_logins, ACCESS_HIDDEN, RANK_MANDATORY, kept_outside),
			    WHERE_SHOWN);
	if (!gateway->is_used)
		return;
	bundle = trust_supply(builder, INSIDE_ROOTS, bundle_variables, gateway->roots);
	trust_supply(builder, INSIDE_AUTHORITY, extra_variables, NULL);
	if (plan->system == SYSTEM_LINUX)
		system_store_cover(builder, bundle);
}

/* Shows a file without the real values, which a shell profile would also export again. */
static void file_clean(struct builder *builder, const char *path)
{
	const struct plan *plan = builder->plan;
	const struct resolved file = host_resolve(builder->host, path);
	const struct rule *rule = plan_explain(plan, builder->host, path);
	const char *text = rule->content ? rule->content
			   : rule_shows(rule) && file.facts.size <= LARGEST_SEARCHED
				   ? builder->host->read(builder->host, file.path, LARGEST_SEARCHED)
				   : NULL,
		   *safe = text ? secrets_replace(&plan->network.gateway, text) : NULL,
		   *clean = text ? secrets_clear(&plan->network.gateway, safe) : NULL;
	struct rule cover = RULE(file.path, ACCESS_READ_ONLY, RANK_MANDATORY, kept_outside,
				 .facts = file.facts, .content = late);
	/* Where the sandbox's writes count, a changed copy would be taken for its work. */
	const bool may_copy =
		plan->system == SYSTEM_LINUX && !rule_writes_through(rule) &&
		(!path_below(file.path, plan->project) || path_below(plan->home, plan->project));

	/* Review empties the secrets of a repository's settings as it copies them. */
	if (rule->is_withheld && rule_shows(rule))
		return;
	if (clean == text || (safe == text && !may_copy))
		return;
	if (!may_copy) {
		cover = RULE(file.path, ACCESS_HIDDEN, RANK_MANDATORY, kept_outside,
			     .facts = file.facts);
		builder_warn(
			builder,
			"%s is hidden: it has a value that stays outside; to show it, take that out",
			file.path);
	}
	cover.is_withheld = rule->is_withheld;
	late_add(builder, (struct late_file){.path = file.path, .text = clean});
	/* A layer's file can be written, but is missing where no layer can be mounted. */
	if (safe == text && rule->access == ACCESS_COPY_ON_WRITE &&
	    !path_below(file.path, plan->project))
		builder_give(builder, file.path, late, 0644);
	else
		builder_add_exact(builder, cover, ALWAYS);
}

void gateway_seal(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	struct strings paths;

	if (!plan->network.gateway.cleared.count)
		return;
	paths = builder_paths(
		builder, plan->home,
		text_format("%s %s .bash_history .zsh_history", usual_logins, usual_settings));
	strings_extend(&paths,
		       builder_paths(builder, plan->project,
				     ".env* .claude/settings.json .claude/settings.local.json")
			       .items);
	if (plan->diverted_dir)
		strings_extend(
			&paths,
			builder_paths(builder, plan->owners_dir, "settings* config.toml*").items);
	LIST_EACH (rule, &plan->rules)
		if (rule->facts.kind == FILE_REGULAR && !rule->facts.executable && !rule->source)
			strings_add(&paths, rule->path);
	strings_sort(&paths);
	LIST_EACH (path, &paths)
		if (!text_equal(*path, path[1]))
			file_clean(builder, *path);
}
