/* What Claude Code and Codex need of the owner's files. launcher/accounts/links.c links to them. */
#include <string.h>

#include "base/path.h"
#include "policy/rules/install.h"

enum {
	LARGEST_SETTINGS = 1 << 20
};

static const char *const script_suffixes[] = {".sh",  ".bash", ".zsh", ".py", ".js", ".mjs",
					      ".cjs", ".ts",   ".rb",  ".pl", NULL};

/* A word of a command, if it is a path that does not depend on the project. */
static const char *word_path(const struct builder *builder, const char *word)
{
	static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};

	TABLE_EACH (home, homes)
		if (text_after(word, *home))
			return path_join(builder->host->home, text_after(word, *home));
	return *word == '/' ? word : NULL;
}

static bool is_script(const char *path, struct file_facts facts)
{
	const char *suffix = strrchr(path_name(path), '.');

	return facts.kind == FILE_REGULAR && suffix && text_matches_any(suffix, script_suffixes);
}

/* A script may load its neighbours. At the top of the home those are unrelated, and stay hidden. */
static void neighbours_grant(struct builder *builder, const char *script, struct lead lead)
{
	const struct strings paths = builder_paths(builder, path_parent(script), "*");

	LIST_EACH (path, &paths)
		if (!text_equal(path_parent(script), builder->plan->home) &&
		    *path_name(*path) != '.' &&
		    is_script(*path, builder->host->look(builder->host, *path)))
			install_offer(builder, *path, lead);
}

/* Claude Code allows a tool call if its hook cannot be run, so the hook's programs must show. */
static void command_follow(struct builder *builder, const char *command, const struct lead *lead)
{
	const struct strings words = install_command_words(command);

	LIST_EACH (word, &words) {
		const char *path = word_path(builder, *word);
		const struct resolved file =
			path ? host_resolve(builder->host, path) : (struct resolved){0};
		struct lead to_file = *lead;

		if (file.facts.kind != FILE_REGULAR ||
		    !(file.facts.executable || is_script(path, file.facts)))
			continue;
		install_follow(builder, path, &to_file);
		install_grant_program(builder, path, *lead);
		if (is_script(path, file.facts))
			neighbours_grant(builder, file.path, to_file);
		if (!file.facts.executable)
			install_grant_tree(builder, path_parent(file.path), to_file);
	}
}

static void commands_follow(struct builder *builder, const struct json *value,
			    const struct lead *lead)
{
	if (!value)
		return;
	if (json_is_container(value))
		JSON_EACH (member, value)
			commands_follow(builder, member, lead);
	else if (json_string(value) && text_equal(value->key, "command"))
		command_follow(builder, value->text, lead);
}

/* Never NULL. The file joins the trail, since it decides what is granted. */
/* Adds the file, and the links on the way to it, to the lead's trail. Gives its resolved path. */
static const char *trail_add(const struct builder *builder, const char *path, struct lead *lead)
{
	const struct resolved file = host_resolve(builder->host, path);

	strings_add(&lead->trail, file.path);
	LIST_EACH (link, &file.links)
		strings_add(&lead->trail, link->path);
	return file.path;
}

static const char *settings_read(const struct builder *builder, const char *path, struct lead *lead)
{
	const char *text = builder->host->read(builder->host, trail_add(builder, path, lead),
					       LARGEST_SETTINGS);

	return text ? text : "";
}

/* Codex does not start without the file that this setting names. */
static void instructions_grant(struct builder *builder, const char *path)
{
	struct lead lead = {.reason = text_format("%s names it", path)};
	const char *named = settings_get(&builder->codex, "model_instructions_file"),
		   *file = named ? word_path(builder, named) : NULL;

	trail_add(builder, path, &lead);
	if (file && host_resolve(builder->host, file).facts.kind == FILE_REGULAR)
		install_offer(builder, file, lead);
}

static void hooks_grant(struct builder *builder, const char *path)
{
	struct lead lead = {.reason = text_format("a hook in %s runs it", path)};
	const struct json *root = json_parse_text(path, settings_read(builder, path, &lead));

	commands_follow(builder, json_member(root, "hooks"), &lead);
	commands_follow(builder, json_member(root, "statusLine"), &lead);
}

/* Skills and commands are often links into a repository of dotfiles. */
static void entry_grant(struct builder *builder, const char *path)
{
	struct lead lead = {.reason = "sandboxCliFiles shows it"};
	struct strings entries;

	if (strstr(path_name(path), ".config.toml")) {
		settings_show(builder, path, &format_codex, "", lead);
		return;
	}
	entries = builder_paths(builder, install_follow(builder, path, &lead), "*");
	LIST_EACH (entry, &entries)
		if (builder->host->look(builder->host, *entry).kind == FILE_LINK)
			install_offer(builder, *entry, lead);
}

void cli_files_grant(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	const struct policy *policy = builder->policy;
	struct strings names = {0};

	if (plan->mode != MODE_ONCALL || !plan->account_dir || policy->codex_isolated)
		return;
	if (plan->account == ACCOUNT_CLAUDE)
		hooks_grant(builder, path_join(plan->owners_dir, "settings.json"));
	if (plan->account == ACCOUNT_CODEX && policy->codex_profile)
		entry_grant(builder, text_format("%s/%s.config.toml", plan->owners_dir,
						 policy->codex_profile));
	if (policy->cli_files_stated ? !policy->cli_files : policy->name || policy->app_id)
		return;
	builder->host->list(builder->host, host_resolve(builder->host, plan->owners_dir).path,
			    &names);
	LIST_EACH (name, &names)
		if (account_shares(plan->account, *name))
			entry_grant(builder, path_join(plan->owners_dir, *name));
	if (plan->account == ACCOUNT_CODEX)
		instructions_grant(builder, path_join(plan->owners_dir, "config.toml"));
	entry_grant(builder, path_join(plan->home, ".agents/skills"));
}
