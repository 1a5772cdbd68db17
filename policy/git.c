/*
 * The project's repository: what git needs from outside the project, and what the host's git would
 * later run or obey. An earlier sandbox may have written any of it, so it only ever takes access
 * away, but for a git directory that names the project back.
 */
#include <string.h>

#include "base/path.h"
#include "policy/draft.h"
#include "policy/git_config.h"

enum {
	LARGEST_FILE = 1 << 20,
	DEEPEST = 10,
	MOST_WISHES = 50000
};

struct repository {
	/* Resolved. The checkout is NULL where it is not known. */
	const char *directory, *checkout;
	bool has_worktree_config;
};

/* A kind other than FILE_MISSING is made empty where the path is missing, so that it can be
 * guarded. */
static struct rule guard(struct draft *draft, const char *directory, const char *path,
			 enum file_kind made)
{
	struct rule rule = {path,
			    ACCESS_READ_ONLY,
			    RANK_LAUNCHER,
			    "the host's git would run or obey it",
			    .facts.kind = made,
			    .made = made != FILE_MISSING};

	return draft_wish(draft, directory, rule, WHERE_WRITABLE)->rule;
}

static struct strings entries(struct draft *draft, const char *directory, const char *name,
			      const char **path)
{
	struct resolved resolved = host_resolve_at(draft->host, directory, name);
	struct strings names = {0};

	*path = resolved.path;
	if (resolved.facts.kind == FILE_DIRECTORY && draft->wishes.count < MOST_WISHES &&
	    draft->host->list(draft->host, resolved.path, &names) < 0)
		draft_wish(draft, directory,
			   (struct rule){name, ACCESS_HIDDEN, RANK_LAUNCHER,
					 "git's files in it cannot be listed"},
			   WHERE_WRITABLE);
	return names;
}

/* The resolved path that a one-line file names, or NULL. */
static const char *pointer_read(const struct draft *draft, const char *directory, const char *name,
				const char *prefix)
{
	const char *text = draft->host->read(draft->host, path_join(directory, name), LARGEST_FILE);

	text = text ? text_after(text, prefix) : NULL;
	return text ? host_resolve_at(draft->host, directory, text_trim(text)).path : NULL;
}

static struct git_settings settings_read(const struct draft *draft, const char *path)
{
	const char *text = draft->host->read(draft->host, path, LARGEST_FILE);

	return git_config_parse(text ? text : "");
}

/* A hook is often a link to a script in the project. */
static void hooks_guard(struct draft *draft, const char *directory, const char *path)
{
	struct rule rule = guard(draft, directory, path, FILE_DIRECTORY);
	struct strings names = entries(draft, "/", rule.path, &path);

	LIST_EACH (name, &names)
		if (!strchr(*name, '.'))
			guard(draft, path, *name, FILE_MISSING);
}

static void config_guard(struct draft *draft, struct repository *repository, const char *path,
			 enum file_kind made, int depth)
{
	struct rule rule = guard(draft, repository->directory, path, made);
	struct git_settings settings = {0};

	if (rule.facts.kind == FILE_REGULAR && depth < DEEPEST && draft->wishes.count < MOST_WISHES)
		settings = settings_read(draft, rule.path);
	LIST_EACH (setting, &settings)
		if (text_equal(setting->name, "core.worktree") && !repository->checkout)
			repository->checkout =
				host_resolve_at(draft->host, repository->directory, setting->value)
					.path;
	LIST_EACH (setting, &settings) {
		const char *name = setting->name, *base = repository->checkout
								  ? repository->checkout
								  : repository->directory;
		const char *value = text_after(setting->value, "~/")
					    ? host_expand(draft->host, setting->value)
					    : setting->value;

		if (!*value)
			continue;
		if (text_equal(name, "extensions.worktreeconfig"))
			repository->has_worktree_config = !text_equal(value, "false");
		else if (text_equal(name, "core.hookspath"))
			hooks_guard(draft, base, value);
		else if (text_equal(name, "core.fsmonitor") && strchr(value, '/'))
			guard(draft, base, value, FILE_MISSING);
		else if (text_equal(name, "include.path") || text_equal(name, "includeif.path"))
			config_guard(draft, repository,
				     path_join(path_parent(path_join(repository->directory, path)),
					       value),
				     FILE_MISSING, depth + 1);
	}
}

static void repository_guard(struct draft *draft, struct repository repository, int depth);

/* A submodule's name may hold slashes, so its git directory may lie at any depth. */
static void modules_guard(struct draft *draft, const char *directory, const char *name, int depth)
{
	struct strings names = entries(draft, directory, name, &directory);

	if (depth > DEEPEST)
		return;
	if (strings_contain(&names, "config") && !text_equal(name, "modules"))
		repository_guard(draft, (struct repository){directory}, depth);
	else
		LIST_EACH (entry, &names)
			modules_guard(draft, directory, *entry, depth + 1);
}

static void worktrees_guard(struct draft *draft, const struct repository *repository, int depth)
{
	const char *all;
	struct strings names = entries(draft, repository->directory, "worktrees", &all);

	LIST_EACH (name, &names) {
		struct repository worktree = {host_resolve_at(draft->host, all, *name).path};
		const char *pointer = pointer_read(draft, worktree.directory, "gitdir", "");

		guard(draft, worktree.directory, "commondir", FILE_MISSING);
		guard(draft, worktree.directory, "gitdir", FILE_MISSING);
		if (pointer) {
			guard(draft, "/", pointer, FILE_MISSING);
			worktree.checkout = path_parent(pointer);
		}
		if (repository->has_worktree_config)
			config_guard(draft, &worktree, "config.worktree", FILE_REGULAR, 0);
		modules_guard(draft, worktree.directory, "modules", depth + 1);
	}
}

static void repository_guard(struct draft *draft, struct repository repository, int depth)
{
	const char *redirection = path_join(repository.directory, "commondir");

	config_guard(draft, &repository, "config", FILE_REGULAR, 0);
	if (repository.has_worktree_config)
		config_guard(draft, &repository, "config.worktree", FILE_REGULAR, 0);
	hooks_guard(draft, repository.directory, "hooks");
	if (repository.checkout &&
	    host_resolve_at(draft->host, repository.checkout, ".git").facts.kind == FILE_REGULAR)
		guard(draft, repository.checkout, ".git", FILE_MISSING);
	/* With this file, git would take its settings and hooks from another directory. */
	if (guard(draft, "/", redirection, FILE_MISSING).facts.kind == FILE_MISSING)
		strings_add(&draft->plan->forbidden, redirection);
	worktrees_guard(draft, &repository, depth);
	modules_guard(draft, repository.directory, "modules", depth + 1);
}

/* The shared git directory of a worktree or a submodule, if that says the project is its own. */
static const char *vouched_directory(const struct draft *draft, const char *directory)
{
	const char *project = draft->plan->project, *common = path_parent(path_parent(directory));
	struct git_settings settings = settings_read(draft, path_join(directory, "config"));

	if (text_equal(pointer_read(draft, directory, "gitdir", ""), path_join(project, ".git")) &&
	    text_equal(pointer_read(draft, directory, "commondir", ""), common) &&
	    text_equal(path_name(path_parent(directory)), "worktrees") &&
	    draft->host->look(draft->host, path_join(common, "HEAD")).kind == FILE_REGULAR &&
	    !rule_writes(rules_decide(&draft->plan->rules, directory)))
		return common;
	LIST_EACH (setting, &settings)
		if (text_equal(setting->name, "core.worktree") &&
		    text_equal(host_resolve_at(draft->host, directory, setting->value).path,
			       project))
			return directory;
	return NULL;
}

static const char *linked_directory_wish(struct draft *draft, enum access access)
{
	struct plan *plan = draft->plan;
	const char *directory = pointer_read(draft, plan->project, ".git", "gitdir:"), *shared;

	if (!directory || rule_writes(rules_decide(draft_settle(draft), directory))) {
		shared = directory ? pointer_read(draft, directory, "commondir", "") : NULL;
		return shared ? shared : directory;
	}
	shared = vouched_directory(draft, directory);
	if (shared)
		draft_wish(
			draft, "/",
			(struct rule){shared, access, RANK_LAUNCHER, "the project's git directory"},
			ALWAYS);
	else
		strings_add(
			&plan->warnings,
			text_format(
				"git will not work: %s/.git points to %s, which does not name the project back; run `git worktree repair`, or grant it with sandboxPaths.readWrite",
				plan->project, directory));
	return shared;
}

static void subdirectory_note(struct draft *draft)
{
	struct plan *plan = draft->plan;

	for (const char *top = path_parent(plan->project); !path_below(plan->home, top);
	     top = path_parent(top)) {
		if (draft->host->look(draft->host, path_join(top, ".git")).kind <= FILE_UNREACHABLE)
			continue;
		if (!rule_shows(rules_decide(draft_settle(draft), path_join(top, ".git"))))
			strings_add(
				&plan->warnings,
				text_format(
					"git will not work: the project is a subdirectory of the repository %s, the rest of which stays hidden; to use git, make that the working directory",
					top));
		return;
	}
}

void git_wish(struct draft *draft)
{
	static const char *const owner_settings[] = {"/etc/gitconfig", "~/.gitconfig",
						     "~/.config/git/config"};
	struct plan *plan = draft->plan;
	struct resolved dot_git = host_resolve_at(draft->host, plan->project, ".git");
	struct repository repository = {dot_git.path, plan->project};
	bool held = policy_has_layers(draft->policy);

	if (dot_git.facts.kind == FILE_MISSING) {
		if (plan->mode == MODE_ONCALL)
			subdirectory_note(draft);
		return;
	}
	if (dot_git.facts.kind == FILE_REGULAR)
		repository.directory = linked_directory_wish(draft, held ? ACCESS_COPY_ON_WRITE
									 : ACCESS_READ_WRITE);
	/* What is copy-on-write never reaches the host's git. */
	if (held)
		return;
	if (dot_git.facts.kind == FILE_REGULAR)
		guard(draft, plan->project, ".git", FILE_MISSING);
	else
		guard(draft, plan->project, ".git/config", FILE_MISSING);
	if (!repository.directory)
		return;
	repository_guard(draft, repository, 0);
	TABLE_EACH (path, owner_settings)
		config_guard(draft, &repository, host_expand(draft->host, *path), FILE_MISSING, 0);
}
