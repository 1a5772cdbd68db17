/* An undo is a landing of the files that the last one took. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "launcher/order.h"
#include "launcher/shell/shell.h"
#include "review/changes/list.h"
#include "review/changes/renewal.h"
#include "review/commands/commands.h"
#include "review/copy/steps.h"
#include "review/copy/update.h"
#include "review/disk/place.h"
#include "review/held/changes.h"
#include "review/judge/judge.h"
#include "review/land/kept.h"
#include "review/land/landing.h"
#include "review/layer/sandbox.h"
#include "review/review.h"
#include "review/scratch/settle.h"
#include "review/store/store.h"
#include "review/tree/change.h"
#include "review/tree/journal.h"
#include "review/tree/reason.h"
#include "review/tree/tree.h"

static int version_stage(struct review *review, const char *path, struct version *version,
			 struct versions *staged, struct error *error)
{
	enum reason reason;

	if (!version_is_file(version))
		return 0;
	if (!path)
		return error_set(error, ERROR_SYSTEM,
				 "nothing is undone: a file that the landing replaced has gone");
	if (store_stage(&review->store, on_host(path), version, &reason, error) < 0)
		return -1;
	if (reason)
		return error_set(error, ERROR_SYSTEM, "nothing is undone: cannot read %s: %s", path,
				 reason_text(reason));
	*LIST_ADD(staged) = version;
	return 0;
}

/* Each step's old version is what the project has now, whose status goes in the list. */
static int steps_reverse(struct review *review, const struct journal *landed, struct journal *undo,
			 struct stat *statuses, struct error *error)
{
	struct versions staged = {0};

	*undo = (struct journal){.top = landed->top,
				 .digest = "",
				 .serial = landed->serial,
				 .items = memory_alloc(landed->count, sizeof(struct step))};
	LIST_EACH (taken, landed) {
		struct stat *status = &statuses[undo->count];
		struct step *step = &undo->items[undo->count++];

		if (place_look(on_host(taken->path), status) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot look at %s", taken->path);
		*step = (struct step){.path = taken->path,
				      .version = taken->old,
				      .old = version_of(status->st_mode),
				      .before = journal_stamp(status)};
		if (version_is_file(&taken->old))
			step->making.original = kept_find(review, landed, taken);
		if (version_stage(review, step->making.original, &step->version, &staged, error) <
		    0)
			return -1;
		if (version_stage(review, step->path, &step->old, &staged, error) < 0)
			return -1;
		step->making.content = store_content(&review->store, &step->version);
	}
	return store_identify(&review->store, &staged, error);
}

/* For each step, whether it has a directory with more in it than the steps after it will remove. */
static bool *occupied_find(const struct journal *undo)
{
	bool *is_occupied = memory_alloc(undo->count, sizeof(*is_occupied));
	size_t *leaving = memory_alloc(undo->count, sizeof(*leaving));

	for (size_t at = undo->count; at-- > 0;) {
		const struct step *step = &undo->items[at];
		const char *directory = path_parent(step->path);
		const size_t above = path_seek(undo->items, at, sizeof(*step), directory);
		struct strings names;

		if (S_ISDIR(step->old.mode))
			is_occupied[at] = file_list(AT_FDCWD, step->path, &names) < 0 ||
					  names.count > leaving[at];
		if (!is_occupied[at] && text_equal(undo->items[above].path, directory))
			leaving[above]++;
	}
	return is_occupied;
}

/* A checkout gives a file the umask's permissions, which is no change of the owner's. */
static bool is_as_landed(const struct step *taken, const struct step *step)
{
	const mode_t telling = S_ISREG(step->old.mode) ? S_IFMT | S_IXUSR : S_IFMT;

	if ((taken->version.mode ^ step->old.mode) & telling)
		return false;
	return !step->old.id || text_equal(step->old.id, taken->version.id);
}

/* A directory in which the owner has put something stays. */
static int conflicts_check(const struct journal *landed, struct journal *undo, struct error *error)
{
	const bool *is_occupied = occupied_find(undo);
	size_t count = 0;

	for (size_t at = 0; at < undo->count; at++) {
		struct step *step = &undo->items[at];

		if (!is_as_landed(&landed->items[at], step) ||
		    (is_occupied[at] && step->version.mode)) {
			notice("conflict: %s: it was changed in the project after the landing",
			       path_below(step->path, undo->top));
			count++;
		}
		if (is_occupied[at])
			step->version = step->old;
	}
	if (count)
		return error_set(error, ERROR_CONFLICT, "nothing is undone");
	return 0;
}

/* Whether the sandbox has let the landed version go since, and follows the project there. */
static bool has_followed(const struct review *review, const struct step *taken)
{
	const struct entry *entry = tree_find(&review->base.tree, taken->path);

	if (!version_equal(&taken->next.version, entry ? &entry->version : &(struct version){0}))
		return true;
	return !review_has_copy(review) && !changes_find(&review->changes, taken->path);
}

/* Whether the entry from before the landing can be the base again. */
static bool earlier_serves(const struct review *review, const struct step *taken)
{
	const struct version *earlier = &taken->earlier.version;
	const bool was_merged =
		taken->version.id && !text_equal(taken->version.id, taken->next.version.id);

	if (!taken->earlier.path || (version_is_file(earlier) && !earlier->id))
		return false;
	return !(was_merged && has_followed(review, taken));
}

static int bases_restore(struct review *review, const struct journal *landed, struct journal *undo,
			 struct error *error)
{
	struct versions kept = {0};

	for (size_t at = 0; at < undo->count; at++) {
		const struct step *taken = &landed->items[at];
		struct step *step = &undo->items[at];

		step->earlier = taken->next;
		step->next = taken->earlier;
		if (!earlier_serves(review, taken)) {
			step->next = (struct entry){.path = step->path,
						    .version = version_of(step->version.mode),
						    .size = -1,
						    .flags = taken->next.flags &
							     ~(unsigned)ENTRY_STAMPED_LIVE};
			step->next.version.id = step->version.id;
			*LIST_ADD(&kept) = &step->version;
		}
		step->next.flags |= taken->next.flags & ENTRY_HELD;
		step->next.project_stamp = step->next.sandbox_stamp = NULL;
	}
	return store_keep(&review->store, &kept, error);
}

/* The sandbox may have followed the project since, and must hold the landed version again. */
static int sandbox_restore(struct review *review, const struct journal *landed,
			   const struct journal *undo, const struct stat *statuses,
			   struct error *error)
{
	struct journal renewal = {0};
	struct updates updates = {0};

	for (size_t at = 0; at < undo->count; at++) {
		const struct step *taken = &landed->items[at], *step = &undo->items[at];
		const struct change *change = changes_find(&review->changes, step->path);

		if (!has_followed(review, taken) || (change && change->state != STATE_QUIET))
			continue;
		if (review_has_copy(review))
			*LIST_ADD(&updates) = update_of(step->path, &statuses[at],
							taken->next.flags & ENTRY_IGNORED);
		else if (step->old.mode)
			*LIST_ADD(&renewal) =
				settle_step(review, step->path, step->old, &statuses[at]);
	}
	if (steps_add(review, &updates, &renewal, error) < 0)
		return -1;
	if (renewal_write(review, &renewal, error) < 0)
		return -1;
	if (!review->session.is_running)
		sandbox_unmount(&review->sandbox);
	return 0;
}

/* A layer can mark a file as deleted only once the project has it again. */
static int deletions_restore(struct review *review, const struct journal *undo, struct error *error)
{
	const struct step *above = NULL;
	struct journal renewal = {0};

	LIST_EACH (step, undo) {
		if (above && path_below(step->path, above->path))
			continue;
		above = S_ISDIR(step->old.mode) ? NULL : step;
		if (!step->old.mode && !changes_find(&review->changes, step->path))
			*LIST_ADD(&renewal) = (struct step){.path = step->path};
	}
	return renewal_write(review, &renewal, error);
}

/* A resume may have hidden a landed file, or found a secret in it. */
static int covers_check(const struct review *review, const struct journal *undo,
			struct error *error)
{
	LIST_EACH (step, undo)
		if (!S_ISDIR(step->old.mode) && !review_may_write(review, step->path))
			return error_set(
				error, ERROR_CONFLICT,
				"nothing is undone: the sandbox may no longer change %s, so its change could not wait again; first resume it with --rw for that path",
				step->path);
	return 0;
}

static int sandbox_hold_again(struct review *review, const struct journal *landed,
			      struct journal *undo, const struct stat *statuses,
			      struct error *error)
{
	if (review_is_held(review))
		return held_restore(review, landed->serial, error);
	if (covers_check(review, undo, error) < 0)
		return -1;
	if (judge_all(review, REACH_WORK, DETAIL_STATES, error) < 0)
		return -1;
	if (bases_restore(review, landed, undo, error) < 0)
		return -1;
	return sandbox_restore(review, landed, undo, statuses, error);
}

static int landed_undo(struct review *review, const struct journal *landed, struct error *error)
{
	struct stat *statuses = memory_alloc(landed->count, sizeof(*statuses));
	struct journal undo;
	size_t files = 0;

	if (steps_reverse(review, landed, &undo, statuses, error) < 0)
		return -1;
	if (conflicts_check(landed, &undo, error) < 0)
		return -1;
	if (sandbox_hold_again(review, landed, &undo, statuses, error) < 0)
		return -1;
	if (landing_begin(review, &undo, error) < 0 ||
	    landing_finish_whole(review, &undo, error) < 0)
		return -1;
	if (!review_has_copy(review) && !review_is_held(review) &&
	    deletions_restore(review, &undo, error) < 0)
		return -1;
	LIST_EACH (step, &undo)
		files += version_is_file(&step->version) || version_is_file(&step->old);
	shell_say("took back the landing of %s, whose changes wait again in session %s",
		  files ? shell_count(files, "file") : "directories", review->session.id);
	return 0;
}

int job_undo(struct review *review, const struct order *order, struct summary *summary,
	     struct error *error)
{
	struct journal unfinished, landed;

	(void)order;
	(void)summary;
	if (!review->session.is_running && review->plan.storage == STORAGE_TMPFS)
		return error_set(
			error, ERROR_CONFLICT,
			"nothing is undone: with its layer gone, the session could not hold the changes again");
	if (landing_recover(review->fd, &unfinished, error) < 0)
		return -1;
	if (unfinished.top && landing_is_undo(&unfinished))
		return landing_finish_whole(review, &unfinished, error);
	/* A landing that was cut short may have removed a file, and not yet placed its successor.
	 */
	if (unfinished.top && landing_finish(review, &unfinished, error) < 0)
		return -1;
	if (journal_load(review->fd, LANDING_LAST, &landed, error) < 0)
		return -1;
	if (!landed.top)
		return error_set(error, ERROR_CONFLICT, "session %s has no landing to take back",
				 review->session.id);
	return landed_undo(review, &landed, error);
}
