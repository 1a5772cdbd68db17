/*
 * What a CLI's state gets of the owner's set-up: copies of the settings, and read-only links to
 * hooks, instructions, skills and plugins.
 */
#include <string.h>

#include "base/path.h"
#include "policy/cli/cli.h"
#include "policy/rules/grant/install.h"

/* Of other CLIs, what every sandbox sees: their programs, and hooks that may guard them. */
#define GUARDS "bin hooks plugin plugins policies"
#define SETUP_REASON "it is part of the owner's set-up of the CLI"

static bool is_accounts(const struct builder *builder, const struct cli_place *place)
{
	return text_equal(place->path, builder->plan->state.bots_dir);
}

/* Whether a name in the owner's directory is part of a set-up, which some sandbox may see. */
static bool is_setup(const struct builder *builder, const struct cli_place *place, const char *name)
{
	if (is_accounts(builder, place))
		return account_shares(builder->plan->state.account, name) ||
		       text_fits(name, "hooks plugins keybindings.json hooks.json");
	return text_fits(
		name,
		"*.md agent agents command commands extensions instructions installed-plugins "
		"modes prompts rules skill skills themes tools node_modules " GUARDS);
}

static bool is_wanted(const struct builder *builder, const struct cli_place *place,
		      const char *name)
{
	if (!is_setup(builder, place, name))
		return false;
	if (cli_has_owners_setup(builder) || text_equal(name, "hooks"))
		return true;
	if (is_accounts(builder, place))
		return cli_has_owners_files(builder) &&
		       account_shares(builder->plan->state.account, name);
	if (builder->policy->daemon.is_caller && text_equal(name, "skills"))
		return true;
	return cli_has_owners_files(builder) || text_fits(name, GUARDS);
}

/* Skills are often links into a repository of dotfiles. */
static void entry_grant(struct builder *builder, const char *path)
{
	struct cause cause = {.reason = SETUP_REASON};
	const struct strings entries = builder_paths(builder, path, "*");

	install_follow(builder, path, &cause);
	LIST_EACH (entry, &entries)
		if (builder->host->files.look(builder->host, *entry).kind == FILE_LINK)
			install_offer(builder, *entry, cause);
}

/* The plugins' data is left out, since it may be of any project. */
static void plugins_grant(struct builder *builder, const char *path)
{
	const struct strings entries = builder_paths(builder, path, "*");

	LIST_EACH (entry, &entries)
		if (!text_equal(path_name(*entry), "data"))
			install_offer(builder, *entry, (struct cause){.reason = SETUP_REASON});
}

/* The file from which the CLI learns of its sandbox; or NULL. */
static const char *instructions_name(const struct builder *builder, const struct cli_place *place)
{
	const struct cli_state *state = &builder->plan->state;

	if (is_accounts(builder, place) && state->account == ACCOUNT_CLAUDE)
		return "rules/botmux-sandbox.md";
	if (is_accounts(builder, place))
		return "AGENTS.override.md";
	if (place == &state->places.items[state->places.count - 1])
		return builder->profile->instructions;
	return NULL;
}

static void place_grant(struct builder *builder, const struct cli_place *place)
{
	struct strings names = {0};

	builder->host->files.list(builder->host, place->owners, &names);
	LIST_EACH (name, &names) {
		const char *path = path_join(place->owners, *name);

		if (!is_wanted(builder, place, *name) ||
		    text_equal(*name, instructions_name(builder, place)))
			continue;
		if (is_accounts(builder, place) && text_equal(*name, "plugins"))
			plugins_grant(builder, path);
		else
			entry_grant(builder, path);
	}
}

static void imports_grant(struct builder *builder)
{
	const struct strings files = cli_claude_imports(builder);
	struct cause cause = {.reason = "the owner's CLAUDE.md takes it in"};

	/* Each joins the trail of those after it, which it may have named. */
	LIST_EACH (path, &files) {
		const char *resolved = install_follow(builder, *path, &cause);

		strings_add(&cause.trail, resolved);
	}
}

void cli_grant_setup(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	const enum account account = plan->state.account;

	if (plan->mode != MODE_ONCALL || !plan->state.root || builder->policy->cli.codex_isolated)
		return;
	LIST_EACH (place, &plan->state.places)
		place_grant(builder, place);
	if (account == ACCOUNT_CLAUDE)
		cli_grant_hooks(builder, cli_owners_file(builder, CLAUDE_SETTINGS));
	if (account == ACCOUNT_CODEX)
		cli_grant_codex_files(builder);
	if (!cli_has_owners_files(builder))
		return;
	entry_grant(builder, path_join(plan->home, ".agents/skills"));
	if (account == ACCOUNT_CLAUDE)
		imports_grant(builder);
	if (!cli_has_owners_setup(builder))
		return;
	cli_grant_servers(builder);
	if (account == ACCOUNT_CLAUDE)
		cli_grant_marketplaces(builder);
	if (account == ACCOUNT_CODEX)
		cli_grant_hooks(builder, cli_owners_file(builder, "hooks.json"));
}

void cli_copy_settings(struct builder *builder)
{
	const struct cli_state *state = &builder->plan->state;
	const char *directory = text_or(state->bots_dir, state->owners_dir);
	const bool has_copies = state->root || policy_keeps_login(builder->policy);

	if (has_copies && state->account == ACCOUNT_CLAUDE)
		cli_copy_claudes(builder, directory);
	if (has_copies && state->account == ACCOUNT_CODEX)
		cli_copy_codexs(builder, directory);
	if (builder->profile && builder->plan->mode != MODE_OFF)
		cli_copy_others(builder);
}

static bool is_shown(const struct builder *builder, const char *path)
{
	const struct rule *rule = rules_decide(&builder->plan->rules, path);

	return rule_shows(rule) || rule->content;
}

static void link_add(struct builder *builder, const char *path, const char *owners)
{
	const struct resolved target = host_resolve(builder->host, owners);

	if (file_exists(target.facts) && is_shown(builder, target.path) &&
	    !text_equal(target.path, path) && cli_is_own(builder, path))
		*LIST_ADD(&builder->plan->state.files) =
			cli_file_at(builder, CLI_LINK, path, target.path);
}

/* A directory is the state's own, so that it can grow. Each of the owner's entries gets a link. */
static void entry_link(struct builder *builder, const struct cli_place *place, const char *name)
{
	const struct resolved owners = host_resolve_at(builder->host, place->owners, name);
	const char *path = path_join(place->path, name);
	struct strings entries = {0};

	if (owners.facts.kind != FILE_DIRECTORY) {
		link_add(builder, path, owners.path);
		return;
	}
	builder->host->files.list(builder->host, owners.path, &entries);
	LIST_EACH (entry, &entries)
		if (**entry != '.')
			link_add(builder, path_join(path, *entry), path_join(owners.path, *entry));
}

static void imports_link(struct builder *builder, const struct cli_place *place)
{
	const struct strings files = cli_claude_imports(builder);

	LIST_EACH (path, &files) {
		const char *name = path_below(*path, place->owners);

		if (name && !is_setup(builder, place, text_copy(name, strcspn(name, "/"))))
			link_add(builder, path_join(place->path, name), *path);
	}
}

/* Codex reads its override in place of AGENTS.md, so the override must repeat that. Or NULL. */
static const char *codexs_instructions(const struct builder *builder, const struct cli_place *place)
{
	const struct host *host = builder->host;
	const char *owners = path_join(place->owners, "AGENTS.md"), *text = NULL;

	if (builder->policy->cli.codex_isolated || builder->policy->cli.shares_state)
		text = host_text(host, cli_bots_file(builder, "AGENTS.md"), SETTINGS_MOST_BYTES);
	if (!text && is_shown(builder, host_resolve(host, owners).path))
		text = host_text(host, owners, SETTINGS_MOST_BYTES);
	return text;
}

/* The note follows what the owner has in that file. */
static void note_add(struct builder *builder, const struct cli_place *place, const char *name)
{
	const struct plan *plan = builder->plan;
	const char *path = host_resolve_at(builder->host, place->owners, name).path;
	const char *owners = NULL;
	struct buffer text = {0};

	if (cli_has_owners_files(builder) &&
	    !rule_is_hidden_by_policy(rules_decide(&plan->rules, path)))
		owners = host_text(builder->host, path, SETTINGS_MOST_BYTES);
	if (!owners && is_accounts(builder, place) && plan->state.account == ACCOUNT_CODEX)
		owners = codexs_instructions(builder, place);
	if (owners)
		buffer_format(&text, "%s\n", owners);
	buffer_format(&text, "# Your sandbox\n\n%s", plan->secrets.withheld.note);
	cli_copy_add(builder, path_join(place->path, name), text.bytes);
}

void cli_link_setup(struct builder *builder)
{
	if (builder->plan->mode != MODE_ONCALL)
		return;
	LIST_EACH (place, &builder->plan->state.places) {
		const char *instructions = instructions_name(builder, place);
		struct strings names = {0};

		if (!builder->policy->cli.codex_isolated)
			builder->host->files.list(builder->host, place->owners, &names);
		LIST_EACH (name, &names)
			if (is_setup(builder, place, *name) && !text_equal(*name, instructions))
				entry_link(builder, place, *name);
		if (is_accounts(builder, place) && builder->plan->state.account == ACCOUNT_CLAUDE)
			imports_link(builder, place);
		if (instructions)
			note_add(builder, place, instructions);
	}
}
