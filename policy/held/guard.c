/* The rules for the obeyed files that are there at the launch, and what a sweep needs to know. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "policy/held/obeyed.h"
#include "policy/held/stored.h"
#include "policy/host/git.h"
#include "policy/planner.h"
#include "policy/rules/builder.h"

enum {
	/* Past this, a file is only swept if it changes. */
	MOST_MOUNTED = 500,
};

bool held_is_used(const struct plan *plan)
{
	return plan->mode == MODE_ONCALL && !plan->review;
}

void held_name_add(struct builder *builder, const char *path)
{
	if (!strings_contain(&builder->plan->held.scope.named, path))
		strings_add(&builder->plan->held.scope.named, path);
}

/* The files at or below these paths that the nearest repository tracks, in path_order(). */
static struct strings tracked_among(const struct builder *builder, const struct strings *paths)
{
	const struct host *host = builder->host;
	struct question {
		struct git_repository repository;
		struct strings names;
	};
	LIST(struct question) questions = {0};
	struct strings tracked = {0};

	if (!host->git.tracked)
		return tracked;
	LIST_EACH (path, paths) {
		const struct git_repository found = git_find_around(host, path_parent(*path), NULL);
		struct question *question = NULL;

		if (!found.directory || path_below(*path, found.directory))
			continue;
		LIST_EACH (earlier, &questions)
			if (text_equal(earlier->repository.checkout, found.checkout))
				question = earlier;
		if (!question)
			question = LIST_ADD(&questions);
		question->repository = found;
		strings_add(&question->names, path_below(*path, found.checkout));
	}
	LIST_EACH (question, &questions)
		strings_extend(&tracked,
			       host->git
				       .tracked(builder->plan->held.scope.git,
						question->repository.directory,
						question->repository.checkout, &question->names)
				       .items);
	if (tracked.items)
		qsort(tracked.items, tracked.count, sizeof(*tracked.items), path_compare);
	return tracked;
}

/* Seatbelt can show nothing in a file's place, so there it stays read-only. */
static bool can_be_private(const struct builder *builder, const char *path)
{
	const struct plan *plan = builder->plan;

	return held_is_used(plan) && plan->system == SYSTEM_LINUX &&
	       finder_can_copy(builder->host, path);
}

bool held_make_private(const struct builder *builder, struct rule *rule)
{
	struct strings paths = {0};

	strings_add(&paths, rule->path);
	if (!can_be_private(builder, rule->path) || tracked_among(builder, &paths).count)
		return false;
	rule->is_private = rule->is_held = true;
	rule->reason = HELD_REASON;
	return true;
}

/* A grant of the whole project says nothing about these files. */
static void granted_list(struct builder *builder)
{
	struct held_plan *held = &builder->plan->held;

	LIST_EACH (value, &builder->policy->paths.read_write) {
		const char *path =
			host_resolve(builder->host, host_expand(builder->host, (*value)->text))
				.path;

		if (!strings_contain(&held->scope.tops, path) && scope_covers(&held->scope, path))
			strings_add(&held->granted, path);
	}
}

/* A new worktree has the same link, which leads to its own file. */
static void target_name(struct builder *builder, const char *path)
{
	const char *name = path_below(path, builder->plan->project);

	held_name_add(builder, path);
	if (name && *name)
		held_name_add(builder, name);
}

/* What the owner's link leads to is obeyed under the link's name. */
static void link_follow(struct builder *builder, const char *link)
{
	const struct strings rows = obeyed_paths();
	const struct resolved target = host_resolve(builder->host, link);
	const char *name = path_below(link, builder->plan->project);

	LIST_EACH (next, &target.links)
		held_name_add(builder, next->path);
	if (obeyed_by(text_or(name, path_name(link)), false)) {
		target_name(builder, target.path);
		return;
	}
	LIST_EACH (row, &rows)
		if (path_below(*row, path_name(link)))
			target_name(builder,
				    path_join(target.path, path_below(*row, path_name(link))));
}

/* The uppermost directory of which the sandbox can have a private version; else the file. */
static const char *root_choose(const struct builder *builder, const struct obeyed_file *file,
			       const struct strings *tracked)
{
	for (const char *end = file->path + strlen(file->top); *end;
	     end += 1 + strcspn(end + 1, "/")) {
		const char *directory = text_copy(file->path, (size_t)(end - file->path));

		if (paths_have_below(tracked, directory) ||
		    paths_have_below(&builder->plan->held.withheld, directory))
			continue;
		if (can_be_private(builder, directory))
			return directory;
	}
	return file->path;
}

static bool is_open(const struct builder *builder, const struct obeyed_file *file)
{
	const struct plan *plan = builder->plan;

	return file->kind == OBEYED_FILE && !file->git_dir &&
	       !paths_cover(&plan->held.granted, file->path) &&
	       rule_writes_through(rules_decide(&plan->rules, file->path));
}

static void files_offer(struct builder *builder, const struct strings *stored)
{
	struct strings tops = {0}, tracked;
	const char *last = NULL;
	size_t count = 0;

	LIST_EACH (file, &builder->finder.files)
		if (is_open(builder, file))
			strings_add(&tops, file->top);
	strings_sort_unique(&tops);
	tracked = tracked_among(builder, &tops);
	LIST_EACH (file, &builder->finder.files) {
		const struct file_facts facts =
			builder->host->files.look(builder->host, file->path);
		const bool is_tracked = paths_have_below(&tracked, file->path);

		if (!is_open(builder, file) || (last && path_below(file->path, last)))
			continue;
		if (path_find_nearest(stored->items, stored->count, sizeof(*stored->items),
				      file->path))
			continue;
		if (is_tracked && policy_is_owners(builder->policy)) {
			*LIST_ADD(&builder->plan->held.trusted) =
				(struct trusted){.path = file->path, .trust = TRUST_TRACKED};
			continue;
		}
		/* An empty one may be the stub of another run, which will remove it. */
		if (facts.kind != FILE_REGULAR || (!facts.size && !is_tracked) ||
		    ++count > MOST_MOUNTED)
			continue;
		last = root_choose(builder, file, &tracked);
		builder_add_exact(builder,
				  held_rule(last, builder->host->files.look(builder->host, last),
					    !is_tracked && can_be_private(builder, last)),
				  WHERE_WRITABLE);
	}
}

/* Seatbelt can deny a name that is missing, and then denies making the directory above it too. */
static void missing_forbid(struct builder *builder)
{
	const struct strings rows = obeyed_paths();
	struct plan *plan = builder->plan;

	LIST_EACH (row, &rows) {
		const struct resolved place = host_resolve_at(builder->host, plan->project, *row);
		const bool has_other_uses =
			!text_fits(path_parent(*row), ".claude .cursor .vscode");

		if (place.facts.kind != FILE_MISSING ||
		    paths_cover(&plan->held.granted, place.path))
			continue;
		if (!has_other_uses ||
		    file_exists(host_resolve(builder->host, path_parent(place.path)).facts))
			strings_add(&plan->forbidden, place.path);
	}
}

void held_locate(struct builder *builder)
{
	struct plan *plan = builder->plan;
	struct held_plan *held = &plan->held;
	const char *key = text_hash(text_format("%s %s", plan->bot, plan->project));

	builder->finder = (struct finder){.host = builder->host, .scope = &held->scope};
	if (!held_is_used(plan))
		return;
	held->scope.git = helper_find_git(plan, builder->host).path;
	held->session = plan->session.id;
	held->directory = plan->session.directory;
	if (plan->session.id)
		return;
	held->session = text_format(HELD_PREFIX "%.12s", key);
	held->directory = path_join(
		host_resolve_at(builder->host, builder->botmux.data_dir, SESSIONS_HELD).path,
		held->session);
}

void held_guard(struct builder *builder)
{
	struct finder *finder = &builder->finder;
	struct sweep_scope *scope = &builder->plan->held.scope;
	struct strings stored;

	if (!held_is_used(builder->plan))
		return;
	strings_sort_unique(&scope->git_dirs);
	strings_extend(&scope->checkouts, finder->checkouts.items);
	strings_sort_unique(&scope->checkouts);
	LIST_EACH (file, &finder->files)
		if (builder->host->files.look(builder->host, file->path).kind == FILE_LINK)
			link_follow(builder, file->path);
	finder_finish(finder);
	scope->git_dirs = finder->git_dirs;
	scope->checkouts = finder->checkouts;
	granted_list(builder);
	stored = held_offer_stored(builder);
	files_offer(builder, &stored);
	if (builder->plan->system == SYSTEM_DARWIN)
		missing_forbid(builder);
}

/* It is a stub, or may be one of another run's. Git's own hooks and settings are made for good. */
static bool is_stub(const struct builder *builder, const struct rule *rule)
{
	const struct held_plan *held = &builder->plan->held;
	const bool is_copy_of_held = rule->content && strings_contain(&held->withheld, rule->path);
	struct strings names = {0};

	if (!rule->is_held && !is_copy_of_held)
		return false;
	if (strings_search(&held->scope.git_dirs, path_parent(rule->path)))
		return false;
	if (rule->facts.kind != FILE_DIRECTORY || rule->facts.assumed)
		return rule->facts.size == 0;
	builder->host->files.list(builder->host, rule->path, &names);
	return names.count == 0;
}

void held_list_trusted(struct builder *builder)
{
	struct plan *plan = builder->plan;
	struct held_plan *held = &plan->held;
	const size_t tracked = held->trusted.count;

	if (!held_is_used(plan))
		return;
	held->patterns = plan->patterns;
	LIST_EACH (file, &builder->finder.files) {
		if (!file->git_dir)
			strings_add(&held->found, file->path);
		if (path_find(held->trusted.items, tracked, sizeof(struct trusted), file->path))
			continue;
		/* A mount guards one name, and the sandbox may write by another. */
		if (rule_writes_through(rules_decide(&plan->rules, file->path)) ||
		    builder->host->files.look(builder->host, file->path).has_other_name)
			*LIST_ADD(&held->trusted) =
				(struct trusted){.path = file->path, .trust = TRUST_UNCHANGED};
	}
	LIST_EACH (rule, &plan->rules) {
		if (!rule->outer || rule_writes_through(rule) ||
		    !scope_covers(&held->scope, rule->path))
			continue;
		if (!rule->is_match && (rule->access == ACCESS_HIDDEN || rule->is_withheld))
			strings_add(&held->hidden, rule->path);
		if (is_stub(builder, rule))
			strings_add(&held->stubs, rule->path);
		else if (file_exists(rule->facts) && !rule->facts.has_other_name)
			*LIST_ADD(&held->trusted) =
				(struct trusted){.path = rule->path, .trust = TRUST_MOUNTED};
	}
	if (held->trusted.items)
		qsort(held->trusted.items, held->trusted.count, sizeof(struct trusted),
		      path_compare);
}
