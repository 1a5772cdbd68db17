/*
 * The base goes back with the files, or a landing would undo what the owner has done since. But
 * where only landings have moved it, it stays: taking those back is then the sandbox's change.
 */
#include "review/checkpoint/compare.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "review/changes/busy.h"
#include "review/changes/list.h"

/* What a checkpoint knows of a path. */
enum knowledge {
	/* Its scan has the path, or has no directory above it. */
	KNOWN_BY_SCAN,
	KNOWN_BY_BASE,
	/* The sandbox had not touched it, and no content is recorded. */
	KNOWN_AS_PROJECTS,
	KNOWN_NOT,
};

struct side {
	enum knowledge knowledge;
	struct version version;
	/* The scan's entry for this very path, or NULL. */
	const struct entry *scanned;
};

struct comparing {
	struct review *review;
	const struct checkpoint *now, *target;
	/* As checkpoint_replay_landings() gives them. */
	struct tree landed;
	/* Paths that stay, and so keep the directories above them. */
	struct strings staying;
};

/* The base's entries with one of these have no content, and follow the project by themselves. */
static const unsigned unrecorded = ENTRY_OBJECT | ENTRY_BULK | ENTRY_SHARED | ENTRY_COVER;

static struct entry entry_at(const struct tree *tree, const char *path)
{
	const struct entry *entry = tree_find(tree, path);

	return entry ? *entry : (struct entry){.path = path};
}

static bool has_only_landed(const struct comparing *comparing, const char *path)
{
	const struct entry *landed = tree_find(&comparing->landed, path);
	const struct entry now = entry_at(&comparing->now->base.tree, path);

	return landed && version_equal(&landed->version, &now.version);
}

/* A checkout may have joined the session after the checkpoint, whose base then says nothing of it.
 */
static bool had_root(const struct review *review, const struct checkpoint *checkpoint,
		     const char *path)
{
	const struct tree *base = &checkpoint->base.tree;
	const char *root = plan_copy_of(&review->plan, path);
	size_t at;

	if (!root || !strings_contain(&review->plan.checkouts, root))
		return true;
	at = path_seek(base->items, base->sorted, sizeof(*base->items), root);
	return at < base->sorted && path_below(base->items[at].path, root);
}

static struct side side_of(const struct checkpoint *checkpoint, const char *path, bool trusts_base)
{
	const struct entry *scanned = tree_nearest(&checkpoint->scan, path);
	const struct entry base = entry_at(&checkpoint->base.tree, path);

	if (scanned && (scanned->flags & ENTRY_LEFT_OUT))
		return (struct side){.knowledge = KNOWN_NOT};
	if (scanned && text_equal(scanned->path, path))
		return (struct side){KNOWN_BY_SCAN, scanned->version, scanned};
	if (scanned && !S_ISDIR(scanned->version.mode))
		return (struct side){.knowledge = KNOWN_BY_SCAN};
	if (!trusts_base || (base.flags & unrecorded) || !base_covers(&checkpoint->base, path))
		return (struct side){.knowledge = KNOWN_AS_PROJECTS};
	if (version_is_file(&base.version) && !base.version.id)
		return (struct side){.knowledge = KNOWN_AS_PROJECTS};
	return (struct side){.knowledge = KNOWN_BY_BASE, .version = base.version};
}

/* What the sandbox sees at a path, which may be a shared link. */
static struct place place_seen(const struct review *review, const char *path, struct stat *status)
{
	struct place place = list_place(review, path);

	place_look(place, status);
	if (status->st_mode || place.root == -1 || !review_has_copy(review))
		return place;
	place = (struct place){review->session.fd, text_format(COPY_SHARED "%s", path)};
	place_look(place, status);
	return place;
}

static bool is_projects(const struct review *review, const char *path)
{
	struct stat own, host;
	const struct place place = place_seen(review, path, &own);
	const struct version version = version_of(own.st_mode);

	place_look(on_host(path), &host);
	if (version.mode != version_of(host.st_mode).mode)
		return false;
	return !version_is_file(&version) || place_match(place, on_host(path), version.mode);
}

static bool is_same(const struct comparing *comparing, const char *path, const struct side *now,
		    const struct side *target)
{
	const struct review *review = comparing->review;
	struct stat status;
	struct place place;

	/* The project may have lost the object too, to its own `git gc`. */
	if (target->knowledge == KNOWN_AS_PROJECTS && review_has_copy(review) &&
	    compare_is_object(review, path))
		return false;
	if (target->knowledge == KNOWN_AS_PROJECTS)
		return now->knowledge == KNOWN_AS_PROJECTS || is_projects(review, path);
	if (now->knowledge != KNOWN_AS_PROJECTS) {
		if (S_ISDIR(now->version.mode))
			return S_ISDIR(target->version.mode);
		return version_equal(&now->version, &target->version);
	}
	place = place_seen(review, path, &status);
	if (version_of(status.st_mode).mode != version_of(target->version.mode).mode)
		return false;
	if (!version_is_file(&target->version))
		return true;
	return target->scanned && checkpoint_matches(comparing->target, target->scanned, place);
}

/* Git cannot read a split index away from its place. That then counts as differing. */
static int index_read(struct review *review, const struct checkpoint *checkpoint, const char *path,
		      const struct side *side, struct buffer *entries)
{
	struct git_call call = {.arguments =
					ARGUMENTS("ls-files", "--stage", "--sparse", "-v", "-z")};
	const char *variables[2] = {0};
	struct error unheard;

	if (side->knowledge != KNOWN_AS_PROJECTS && !S_ISREG(side->version.mode))
		return -1;
	if (side->knowledge != KNOWN_AS_PROJECTS)
		path = checkpoint_content(checkpoint->session_path, side->version.id);
	variables[0] = text_format("GIT_INDEX_FILE=%s", path);
	call.variables = variables;
	return git_read(&review->git, call, entries, &unheard);
}

static bool is_in_git(const struct side *side)
{
	return side->scanned && (side->scanned->flags & ENTRY_GIT);
}

/* Every `git status` may rewrite an index, with nothing new but the times of files. */
static bool is_same_index(const struct comparing *comparing, const char *path,
			  const struct side *now, const struct side *target)
{
	struct buffer ours, theirs;

	if (!text_equal(path_name(path), "index") || !(is_in_git(now) || is_in_git(target)))
		return false;
	if (text_equal(now->version.id, target->version.id))
		return false;
	if (index_read(comparing->review, comparing->now, path, now, &ours) < 0 ||
	    index_read(comparing->review, comparing->target, path, target, &theirs) < 0)
		return false;
	return ours.length && buffer_equal(&ours, &theirs);
}

bool compare_is_object(const struct review *review, const char *path)
{
	LIST_EACH (repository, &review->repositories.started) {
		const char *rest = path_below(path, repository->common_dir);

		if (rest && path_below(rest, "objects"))
			return true;
	}
	return false;
}

static bool is_minor(const struct comparing *comparing, const char *path, const struct side *now,
		     const struct side *target)
{
	static const char *const names[] = {"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", NULL};
	const bool has_file = version_is_file(&now->version) || version_is_file(&target->version);

	if (compare_is_object(comparing->review, path))
		return true;
	if (!is_in_git(now) && !is_in_git(target))
		return false;
	return !has_file || strstr(path, "/logs/") || text_matches_any(path_name(path), names);
}

static bool entries_agree(const struct entry *one, const struct entry *other)
{
	if (one->version.mode != other->version.mode)
		return false;
	if (!version_is_file(&one->version))
		return true;
	if (one->version.id || other->version.id)
		return text_equal(one->version.id, other->version.id);
	return text_equal(one->project_stamp, other->project_stamp);
}

/* Sets the base's next entry. False if that is what it has. */
static bool base_move(const struct comparing *comparing, const struct side *target,
		      struct move *move)
{
	const struct review *review = comparing->review;
	const struct entry now = entry_at(&review->base.tree, move->path);
	const struct entry then = entry_at(&comparing->target->base.tree, move->path);
	unsigned fixed = unrecorded;

	if (move->action == ACTION_WRITE)
		fixed &= ~(unsigned)ENTRY_BULK;
	if (comparing->target->is_of_layer && is_in_git(target))
		return false;
	if (((now.flags | then.flags) & fixed) || !base_covers(&review->base, move->path))
		return false;
	move->next = has_only_landed(comparing, move->path) ? now : then;
	move->next.flags &= ~(unsigned)(ENTRY_HELD | ENTRY_STAMPED_LIVE);
	move->next.sandbox_stamp = NULL;
	if (is_in_git(target))
		move->is_base = target->scanned->flags & ENTRY_UNCHANGED;
	if (!review_has_copy(review) && (move->action == ACTION_WRITE || (now.flags & ENTRY_HELD)))
		move->next.flags |= ENTRY_HELD;
	return !entries_agree(&now, &move->next);
}

/* Git's objects only grow, so that no commit is lost before `close` has saved it. */
static bool object_stays(const struct review *review, const char *path, const struct side *target)
{
	struct stat status;

	if (!compare_is_object(review, path))
		return false;
	place_seen(review, path, &status);
	if (target->version.id && target->scanned->size != status.st_size)
		return false;
	return status.st_mode != 0;
}

/* Whether neither sandbox had touched what a copy follows without recording it. */
static bool is_unrecorded(const struct comparing *comparing, const struct side *now,
			  const struct side *target)
{
	if (now->knowledge == KNOWN_BY_SCAN || target->knowledge == KNOWN_BY_SCAN)
		return false;
	if (target->knowledge == KNOWN_AS_PROJECTS)
		return true;
	return now->knowledge == KNOWN_AS_PROJECTS && review_has_copy(comparing->review);
}

static bool target_trusts_base(struct comparing *comparing, const char *path)
{
	if (comparing->target->is_of_layer)
		return has_only_landed(comparing, path);
	return had_root(comparing->review, comparing->target, path);
}

static void path_compare_sides(struct comparing *comparing, const char *path, struct moves *moves)
{
	struct review *review = comparing->review;
	const bool trusts_base = target_trusts_base(comparing, path);
	const struct side now = side_of(comparing->now, path, review_has_copy(review));
	struct side target = side_of(comparing->target, path, trusts_base);
	struct move move = {.path = path, .action = ACTION_WRITE};
	bool is_index;

	/* A lock would block git for good, and a socket cannot be made again. */
	if ((is_in_git(&target) && busy_is_lock(path)) || version_is_special(&target.version))
		target.version = (struct version){0};
	if (now.knowledge == KNOWN_NOT || target.knowledge == KNOWN_NOT ||
	    !review_may_write(review, path) || is_unrecorded(comparing, &now, &target)) {
		struct stat status;

		place_seen(review, path, &status);
		if (status.st_mode)
			strings_add(&comparing->staying, path);
		return;
	}
	if (version_is_special(&now.version) && !target.version.mode)
		return;
	if (object_stays(review, path, &target))
		return;
	is_index = is_same_index(comparing, path, &now, &target);
	/* A layer's index would hide the project's next one. */
	if (is_index && (review_has_copy(review) || target.knowledge != KNOWN_AS_PROJECTS))
		return;
	if (is_same(comparing, path, &now, &target))
		move.action = ACTION_REBASE;
	else if (target.knowledge == KNOWN_AS_PROJECTS)
		move.action = ACTION_FOLLOW;
	move.version = target.version;
	move.is_minor = is_index || is_minor(comparing, path, &now, &target);
	if (target.knowledge != KNOWN_AS_PROJECTS && base_move(comparing, &target, &move)) {
		if (move.action == ACTION_REBASE && move.is_base && now.scanned) {
			move.next.sandbox_stamp = now.scanned->sandbox_stamp;
			move.next.size = now.scanned->size;
			move.next.flags |= now.scanned->flags & ENTRY_STAMPED_LIVE;
		}
	} else if (move.action == ACTION_REBASE) {
		return;
	}
	*LIST_ADD(moves) = move;
}

static void paths_add_below(const struct tree *tree, const char *top, struct strings *paths)
{
	size_t at = path_seek(tree->items, tree->sorted, sizeof(*tree->items), top);

	for (; at < tree->sorted && path_below(tree->items[at].path, top); at++)
		strings_add(paths, tree->items[at].path);
}

/* Adds the paths at which the first may differ from the second. */
static void paths_add(const struct checkpoint *one, const struct checkpoint *other,
		      struct strings *paths, struct strings *left_out)
{
	LIST_EACH (entry, &one->scan) {
		strings_add(paths, entry->path);
		if (entry->flags & ENTRY_LEFT_OUT) {
			strings_add(left_out, entry->path);
		} else if (!S_ISDIR(entry->version.mode)) {
			paths_add_below(&one->base.tree, entry->path, paths);
			paths_add_below(&other->base.tree, entry->path, paths);
		}
	}
	LIST_EACH (entry, &one->base.tree) {
		const struct entry twin = entry_at(&other->base.tree, entry->path);

		if (!entries_agree(entry, &twin))
			strings_add(paths, entry->path);
	}
}

struct moves compare_checkpoints(struct review *review, const struct checkpoint *now,
				 const struct checkpoint *target)
{
	struct comparing comparing = {.review = review,
				      .now = now,
				      .target = target,
				      .landed = checkpoint_replay_landings(target)};
	struct moves all = {0}, moves = {0};
	struct strings paths = {0};

	paths_add(now, target, &paths, &moves.left_out);
	paths_add(target, now, &paths, &moves.left_out);
	strings_sort_unique(&moves.left_out);
	/* The scan does not list what has gone with its directory. */
	LIST_EACH (change, &review->changes)
		if (!change->sandbox.mode && (change->name || change->marks.in_git))
			strings_add(&paths, change->path);
	if (!paths.count)
		return moves;
	qsort(paths.items, paths.count, sizeof(*paths.items), path_compare);
	LIST_EACH (path, &paths)
		if (!text_equal(path[0], path[1]))
			path_compare_sides(&comparing, *path, &all);
	LIST_EACH (move, &all)
		if (S_ISDIR(move->version.mode) ||
		    !paths_have_below(&comparing.staying, move->path))
			*LIST_ADD(&moves) = *move;
	return moves;
}

bool moves_differ(const struct moves *moves)
{
	LIST_EACH (move, moves)
		if (move->action != ACTION_REBASE && !move->is_minor)
			return true;
	return false;
}
