/* What git needs from outside the project. */
#include <limits.h>

#include "base/child.h"
#include "base/path.h"
#include "policy/host/git.h"
#include "policy/json/write.h"
#include "policy/planner.h"
#include "policy/rules/builder.h"

static bool is_of_worktree(const char *directory)
{
	return text_equal(path_name(path_parent(directory)), "worktrees");
}

/* `git init --separate-git-dir` has just made it, and so it has nothing of another project's. */
static bool is_unused(const struct host *host, const char *directory)
{
	const struct git_settings settings =
		git_settings_read(host, path_join(directory, "config"));
	bool has_checkout = false;

	LIST_EACH (setting, &settings)
		if (text_equal(setting->name, "core.bare"))
			has_checkout = text_equal(setting->value, "false");
	if (!has_checkout || text_equal(path_name(directory), ".git"))
		return false;
	for (const char *const *name = ARGUMENTS("index", "logs", "packed-refs", "FETCH_HEAD");
	     *name; name++)
		if (file_exists(host->files.look(host, path_join(directory, *name))))
			return false;
	return true;
}

/* One that was moved out of the project names nothing, but its index knows the project's files. */
static bool is_projects_own(const struct builder *builder, const struct git_repository *linked)
{
	const struct host *host = builder->host;

	if (!text_equal(linked->common, linked->directory) || !git_is_bare(host, linked->directory))
		return false;
	if (is_unused(host, linked->directory))
		return true;
	return host->git.indexes && host->git.indexes(helper_find_git(builder->plan, host).path,
						      linked->directory, linked->checkout);
}

/*
 * The shared git directory of a worktree or a submodule, or NULL. An earlier sandbox may have
 * written the project's .git file, so that directory must name the project back.
 */
static const char *vouched_directory(const struct host *host, const struct git_repository *linked)
{
	const char *directory = linked->directory;
	struct git_settings settings = git_settings_read(host, path_join(directory, "config"));

	if (is_of_worktree(directory) &&
	    text_equal(git_pointer_read(host, directory, "gitdir", ""),
		       path_join(linked->checkout, ".git")) &&
	    text_equal(linked->common, path_parent(path_parent(directory))) &&
	    host->files.look(host, path_join(linked->common, "HEAD")).kind == FILE_REGULAR)
		return linked->common;
	LIST_EACH (setting, &settings)
		if (text_equal(setting->name, "core.worktree") &&
		    text_equal(host_resolve_at(host, directory, setting->value).path,
			       linked->checkout))
			return directory;
	return NULL;
}

static void linked_grant(struct builder *builder, const struct git_repository *linked)
{
	const char *shared = vouched_directory(builder->host, linked);
	const char *cure = "git config core.worktree \"$PWD\"";
	enum access access = ACCESS_COPY_ON_WRITE;

	if (builder->plan->storage == STORAGE_NONE)
		access = ACCESS_READ_WRITE;
	if (is_of_worktree(linked->directory))
		cure = "git worktree repair";
	if (!shared && is_projects_own(builder, linked))
		shared = linked->directory;
	if (shared)
		builder_add(builder, "/",
			    RULE(shared, access, RANK_LAUNCHER, "the project's git directory"),
			    ALWAYS);
	else
		builder_warn(
			builder,
			"git will not work: %s/.git points to %s, which does not name the project back; if it is the project's, run `%s` in the project",
			linked->checkout, linked->directory, cure);
}

/* Its .git is a file or a link that names another directory. */
static bool leads_elsewhere(const struct git_repository *found)
{
	return found->directory &&
	       !text_equal(found->directory, path_join(found->checkout, ".git"));
}

/* Scratch on macOS would have links around the project, and git would take them for changes. */
static void checkout_clone(struct builder *builder, const struct git_repository *around)
{
	if (!rule_is_default(rules_decide(&builder->plan->rules, around->checkout)))
		return;
	builder_add(builder, "/",
		    RULE(around->checkout, ACCESS_COPY_ON_WRITE, RANK_LAUNCHER,
			 "the repository around the project"),
		    WHERE_SHOWN);
	if (leads_elsewhere(around))
		linked_grant(builder, around);
}

void git_grant(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	struct git_repository found = git_find_at(builder->host, plan->project);

	if (leads_elsewhere(&found) && !rule_writes(rules_decide(&plan->rules, found.directory)))
		linked_grant(builder, &found);
	if ((plan->mode == MODE_SCRATCH && plan->system == SYSTEM_LINUX) || found.checkout ||
	    git_is_bare(builder->host, plan->project))
		return;
	found = git_find_around(builder->host, path_parent(plan->project), plan->home);
	if (!found.checkout)
		return;
	if (plan->mode == MODE_SCRATCH)
		checkout_clone(builder, &found);
	else if (!rule_shows(
			 rules_decide(&plan->rules,
				      host_resolve_at(builder->host, found.checkout, ".git").path)))
		builder_warn(
			builder,
			"git will not work: the project is a subdirectory of the repository %s, the rest of which stays hidden; to use git, make that the project, with \"sandboxProject\": \"repository\" or --repo",
			found.checkout);
}

/* A sandbox can write such a pointer to another project, so only the owner may grant that. */
static void lender_name(struct builder *builder, const char *tool, const char *directory,
			const char *pointer, const char *option)
{
	const struct strings paths =
		host_lines(builder->host, path_join(directory, pointer), PATH_MAX);

	LIST_EACH (path, &paths) {
		const struct resolved lender = host_resolve_at(builder->host, directory, *path);
		const char *to_grant = lender.path;

		if (lender.facts.kind != FILE_DIRECTORY ||
		    rule_shows(rules_decide(&builder->plan->rules, lender.path)))
			continue;
		if (text_equal(tool, "jj"))
			to_grant = path_parent(path_parent(lender.path));
		builder_warn(
			builder,
			"%s will not work: the project keeps its history in %s, which is hidden; grant it with %s %s",
			tool, lender.path, option, json_quote(to_grant));
	}
}

void git_check_lenders(struct builder *builder)
{
	const char *project = builder->plan->project,
		   *common = git_find_at(builder->host, project).common;

	if (builder->plan->mode != MODE_ONCALL)
		return;
	if (common)
		lender_name(builder, "git", path_join(common, "objects"), "info/alternates",
			    "--ro");
	lender_name(builder, "jj", path_join(project, ".jj"), "repo", "--rw");
}

/* A project that is no repository may become one during the run. */
void git_list_lasting(struct builder *builder)
{
	struct plan *plan = builder->plan;
	struct strings checkouts = {0};

	if (plan->system != SYSTEM_LINUX || plan->storage == STORAGE_TMPFS)
		return;
	strings_add(&checkouts, plan->project);
	strings_extend(&checkouts, builder->checkouts.items);
	LIST_EACH (checkout, &checkouts) {
		const char *common = text_or(git_find_around(builder->host, *checkout, NULL).common,
					     path_join(*checkout, ".git"));

		if (rule_writes(rules_decide(&plan->rules, common)))
			strings_add(&plan->git_dirs, common);
	}
	strings_sort_unique(&plan->git_dirs);
}
