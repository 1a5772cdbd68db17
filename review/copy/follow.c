#include "review/copy/follow.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/path.h"
#include "base/wait.h"
#include "review/changes/busy.h"
#include "review/changes/choose.h"
#include "review/changes/list.h"
#include "review/changes/renewal.h"
#include "review/copy/branches.h"
#include "review/copy/index.h"
#include "review/copy/settings.h"
#include "review/copy/share.h"
#include "review/copy/steps.h"
#include "review/copy/survey.h"
#include "review/copy/update.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/git/state.h"
#include "review/judge/judge.h"
#include "review/judge/merged.h"
#include "review/store/repository.h"
#include "review/store/store.h"
#include "review/tree/change.h"
#include "review/tree/journal.h"
#include "review/tree/tree.h"

enum {
	/* How long to try for a moment at which the owner's git rests, and how often. */
	PATIENCE_MILLISECONDS = 10000,
	PAUSE_NANOSECONDS = 25000000,
};

/* How much of the project a sandbox follows. Git's objects only grow, so those always do. */
enum extent {
	FOLLOWS_OBJECTS,
	FOLLOWS_FILES,
	FOLLOWS_ALL,
};

/* One try. It returns 1 if the owner's git has been at work meanwhile, and then writes nothing. */
struct pass {
	struct review *review;
	struct survey survey;
	enum extent extent;
	/* The sandbox's refs and index are to be the project's. */
	bool resets_git;
	/* They get markers only where the owner has asked for a merge. */
	enum conflicts conflicts;
	struct journal journal;
};

int follow_make_roots(const struct review *review, struct error *error)
{
	LIST_EACH (root, &review->plan.copies) {
		CLOSED_ON_RETURN int parent =
			file_make_directories(review->copy_fd, path_parent(*root) + 1, 0755);
		struct stat status;

		if (parent < 0 || place_look(on_host(*root), &status) < 0)
			return copy_refuse(review, *root, error);
		if (make_new(parent, path_name(*root), content_of(on_host(*root), &status)) < 0 &&
		    errno != EEXIST)
			return copy_refuse(review, *root, error);
	}
	return 0;
}

static bool holds_work(const struct change *change)
{
	return change && change->fate == FATE_HELD;
}

/*
 * Whether the sandbox has made a repository of its own, where the project now has one too; or has
 * committed in one whose state is not followed, because it lies in an ignored directory.
 */
static bool is_in_own_repository(const struct review *review, const char *path)
{
	const struct change *top = changes_nearest(&review->changes, path);

	if (!top || !top->marks.in_git)
		return false;
	while (top->parent && top->parent->marks.in_git)
		top = top->parent;
	if (!holds_work(top) || !top->name || !top->sandbox.mode)
		return false;
	if (!top->base.version.mode)
		return true;
	if (!(top->base.flags & ENTRY_IGNORED))
		return false;
	return holds_work(changes_find(&review->changes, path_join(top->path, "objects")));
}

static bool is_followed(const struct pass *pass, const struct entry *entry)
{
	const struct review *review = pass->review;
	const struct change *change = changes_find(&review->changes, entry->path);
	const bool is_directory = S_ISDIR(entry->version.mode);

	if (!choose_covers(review, entry->path, is_directory))
		return false;
	if ((entry->flags & ENTRY_GIT) && is_in_own_repository(review, entry->path))
		return false;
	if (entry->flags & ENTRY_OBJECT)
		return entry->version.mode || (change && !holds_work(change));
	if ((entry->flags & ENTRY_COVER) && entry->version.mode)
		return true;
	if (pass->extent == FOLLOWS_OBJECTS)
		return false;
	if (pass->extent == FOLLOWS_FILES && (entry->flags & ENTRY_GIT))
		return false;
	if (!holds_work(change))
		return true;
	/* A directory that holds work, or lies on the way to a PATH. */
	if (!is_directory || (entry->flags & ENTRY_SHARED))
		return false;
	return S_ISDIR(change->sandbox.mode) ||
	       (review->command.chosen.count && change->marks.is_chosen);
}

/* A merge goes by the plan of the last launch, which has not judged what came since. */
static bool is_left_for_launch(const struct pass *pass, const struct entry *entry)
{
	if (pass->conflicts != CONFLICTS_GET_MARKERS ||
	    !settings_have_new_secret(pass->review, entry))
		return false;
	notice("%s is left out, since it has a secret",
	       review_short_path(pass->review, entry->path));
	return true;
}

/* The project's updates that are followed, and the changes that the sandbox has no use for. */
static struct updates updates_choose(const struct pass *pass)
{
	const struct review *review = pass->review;
	struct updates all = {0}, followed = {0};

	LIST_EACH (update, &pass->survey.updates)
		*LIST_ADD(&all) = *update;
	LIST_EACH (change, &review->changes) {
		const bool is_discarded = review->command.chosen.count && change->marks.is_chosen;

		if ((holds_work(change) && !is_discarded) ||
		    !plan_copy_of(&review->plan, change->path))
			continue;
		if (!updates_find(&pass->survey.updates, change->path))
			*LIST_ADD(&all) = update_in_base(review, change->path, &change->seen.host);
	}
	LIST_EACH (update, &all)
		if (is_followed(pass, &update->entry) &&
		    !is_left_for_launch(pass, &update->entry)) {
			update->holds_work =
				holds_work(changes_find(&review->changes, update->entry.path));
			*LIST_ADD(&followed) = *update;
		}
	updates_sort(&followed);
	return followed;
}

/* Git could hang on a pipe in the working tree. */
static bool needs_index_refresh(const struct pass *pass, const struct updates *followed)
{
	if (pass->review->session.is_running)
		return false;
	LIST_EACH (change, &pass->review->changes)
		if (holds_work(change) &&
		    (change->state == STATE_SKIPPED || change->seen.found->obstacle))
			return false;
	LIST_EACH (repository, &pass->survey.repositories)
		if (updates_find(followed, path_join(repository->git_dir, "index")))
			return true;
	return false;
}

static int pass_write(struct pass *pass, struct error *error)
{
	struct review *review = pass->review;
	const unsigned linked = pass->extent == FOLLOWS_OBJECTS ? ENTRY_OBJECT : 0;
	const struct repositories *repositories = NULL;
	struct updates followed;

	changes_find_work(&review->changes);
	followed = updates_choose(pass);
	if (share_link(review, &followed, linked, error) < 0)
		return -1;
	if (steps_add(review, &followed, &pass->journal, error) < 0)
		return -1;
	if (renewal_prepare(review, &pass->journal, error) < 0)
		return -1;
	if (!review->command.chosen.count && !survey_has_held(review, &pass->survey)) {
		renewal_abandon(review, &pass->journal);
		return 1;
	}
	if (pass->conflicts == CONFLICTS_GET_MARKERS &&
	    busy_check(review, &pass->journal, error) < 0) {
		renewal_abandon(review, &pass->journal);
		return -1;
	}
	if (needs_index_refresh(pass, &followed))
		file_create(review->fd, INDEX_STALE, "");
	if (pass->extent == FOLLOWS_ALL && !review->command.chosen.count) {
		LIST_EACH (now, &pass->survey.repositories)
			now->met = "";
		repositories = &pass->survey.repositories;
	}
	if (renewal_commit(review, &pass->journal, repositories, error) < 0)
		return -1;
	return share_prune(review, error);
}

static void extent_choose(struct pass *pass)
{
	struct review *review = pass->review;
	bool has_own_state = false, has_moved = false;

	LIST_EACH (now, &pass->survey.repositories) {
		const struct repository *started =
			repositories_find(&review->repositories.started, now->git_dir);

		if (!started)
			continue;
		has_own_state |= pass->resets_git && state_is_own(review, started, now);
		has_moved |= !text_equal(repository_head(started), repository_head(now));
	}
	/* The owner may have removed one, such as a submodule. */
	LIST_EACH (started, &review->repositories.started)
		if (!repositories_find(&pass->survey.repositories, started->git_dir))
			has_own_state |= state_is_own(review, started, started);
	if (!has_own_state)
		return;
	pass->resets_git = false;
	pass->extent = FOLLOWS_FILES;
	if (has_moved && pass->conflicts == CONFLICTS_GET_MARKERS)
		notice("session %s has git state of its own, which stays: to its git, the project's new commits are uncommitted changes, and its branches are project/*",
		       review->session.id);
	else if (has_moved)
		pass->extent = FOLLOWS_OBJECTS;
}

static void branches_show(struct pass *pass)
{
	struct review *review = pass->review;

	LIST_EACH (now, &pass->survey.repositories) {
		const struct repository *started =
			repositories_find(&review->repositories.started, now->git_dir);
		struct error trouble;

		if (!started || text_equal(started->refs, now->refs))
			continue;
		if (plan_copy_of(&review->plan, now->common_dir) &&
		    branches_add_steps(review, now, &pass->journal, &trouble) < 0)
			notice("warning: the sandbox does not get the branches of %s: %s", now->top,
			       trouble.message);
	}
}

/* The project has the sandbox's change too, but perhaps only until the owner switches branch. */
static bool is_matched(const struct change *change)
{
	if (change->state != STATE_QUIET || change_is_base(change) || change->marks.is_ignored)
		return false;
	if (!change->base.path || (change->base.flags & ENTRY_BULK))
		return false;
	return !S_ISDIR(change->sandbox.mode) && !S_ISDIR(change->base.version.mode);
}

/* Objects that the sandbox's `git gc` removed come back too: the project's refs may need them. */
static bool is_reset(const struct pass *pass, const struct change *change)
{
	const struct review *review = pass->review;
	const struct entry *nearest = tree_nearest(&review->base.tree, change->path);

	if (!change->marks.in_git || change->seen.found->obstacle)
		return false;
	if (is_in_own_repository(review, change->path))
		return false;
	if (!change->sandbox.mode)
		return pass->resets_git || (nearest && (nearest->flags & ENTRY_OBJECT));
	return pass->resets_git &&
	       repositories_have_state_at(&review->repositories.started, change->path);
}

/* Afterwards, whatever is not quiet is the sandbox's to keep. */
static void work_mark(const struct pass *pass)
{
	struct changes *changes = &pass->review->changes;

	LIST_EACH (change, changes)
		if (is_matched(change))
			change->state = STATE_UNJUDGED;
	changes_find_work(changes);
	LIST_EACH (change, changes)
		if (is_reset(pass, change))
			change->state = STATE_QUIET;
}

static int resume_try(struct pass *pass, struct error *error)
{
	struct review *review = pass->review;
	int result;

	pass->resets_git = survey_has_git_state(&pass->survey);
	survey_read_states(review, &pass->survey, pass->resets_git);
	if (share_borrow(review, &pass->survey, error) < 0 || review_reach(review, error) < 0)
		return -1;
	if (judge_all(review, REACH_WORK, DETAIL_ORIGINS, error) < 0)
		return -1;
	extent_choose(pass);
	if (pass->extent != FOLLOWS_ALL)
		branches_show(pass);
	work_mark(pass);
	if (pass->extent != FOLLOWS_OBJECTS &&
	    merged_add_steps(review, pass->conflicts, &pass->journal, error) < 0)
		return -1;
	result = pass_write(pass, error);
	if (result == 0 && pass->extent == FOLLOWS_OBJECTS)
		notice("the project's HEAD has moved, but session %s has git state of its own and stays as it is; in it, `git merge project/HEAD` brings the project's commits; `merge` brings its files, and `discard` starts afresh",
		       review->session.id);
	return result;
}

/* With nothing to write, the copy stays as whole as it was. */
static int project_try(struct pass *pass, struct error *error)
{
	if (pass->survey.updates.count)
		return resume_try(pass, error);
	if (share_link(pass->review, &pass->survey.updates, 0, error) < 0)
		return -1;
	return share_prune(pass->review, error);
}

static int merge_try(struct pass *pass, struct error *error)
{
	pass->conflicts = CONFLICTS_GET_MARKERS;
	return project_try(pass, error);
}

static int whole_try(struct pass *pass, struct error *error)
{
	const int result = project_try(pass, error);

	if (result != 0 || pass->survey.updates.count)
		return result;
	return !survey_has_held(pass->review, &pass->survey);
}

static int chosen_try(struct pass *pass, struct error *error)
{
	struct review *review = pass->review;

	survey_read_states(review, &pass->survey, true);
	LIST_EACH (change, &review->changes)
		change->state = change->marks.is_chosen ? STATE_QUIET : STATE_UNJUDGED;
	if (share_borrow(review, &pass->survey, error) < 0)
		return -1;
	return pass_write(pass, error);
}

static int passes_take(struct review *review, int (*try)(struct pass *, struct error *),
		       struct error *error)
{
	const int64_t deadline = deadline_in(PATIENCE_MILLISECONDS);

	for (int tries = 0; tries < 2 || deadline_left(deadline) > 0; tries++) {
		struct pass pass = {.review = review, .extent = FOLLOWS_ALL};
		int result;

		if (survey_take(review, &pass.survey, error) < 0)
			return -1;
		result = try(&pass, error);
		if (result <= 0)
			return result;
		nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
	}
	return error_set(
		error, ERROR_SYSTEM,
		"git keeps changing the repository of %s, so a copy would not be whole; try again when it has finished",
		review->plan.project);
}

int follow_project(struct review *review, struct error *error)
{
	if (follow_make_roots(review, error) < 0)
		return -1;
	return passes_take(review, project_try, error);
}

int follow_merge(struct review *review, struct error *error)
{
	return passes_take(review, merge_try, error);
}

int follow_until_whole(struct review *review, struct error *error)
{
	return passes_take(review, whole_try, error);
}

int follow_chosen(struct review *review, struct error *error)
{
	return passes_take(review, chosen_try, error);
}
