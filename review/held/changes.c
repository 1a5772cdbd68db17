#include "review/held/changes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "launcher/held/run.h"
#include "policy/held/obeyed.h"
#include "policy/host/git_config.h"
#include "review/changes/choose.h"
#include "review/disk/make.h"
#include "review/disk/names.h"

enum {
	LARGEST_BASE = 16 << 20
};

static int store_fail(const struct review *review, struct error *error)
{
	return error_errno(error, ERROR_SYSTEM, "cannot use the held changes in %s",
			   review->held.path);
}

int held_load(struct review *review, struct error *error)
{
	if (held_open(&review->held, path_join(review->session.path, HELD_STORE), false) == 0)
		return 0;
	return errno == ENOENT ? 0 : store_fail(review, error);
}

/* In path_order(). */
static int changes_list(const struct review *review, struct held_files *all, struct error *error)
{
	*all = (struct held_files){0};
	LIST_EACH (root, &review->held.roots) {
		struct held_files changed;

		if (held_changes(&review->held, *root, &changed) < 0)
			return store_fail(review, error);
		LIST_EACH (file, &changed)
			*LIST_ADD(all) = *file;
	}
	return 0;
}

static struct held_root root_of(const struct review *review, const char *path)
{
	const struct held_root *root = held_root_of(&review->held, path);

	return root ? *root : (struct held_root){.path = path};
}

static struct place own_place(const struct review *review, const char *path)
{
	return (struct place){review->held.fd, held_name(path, root_of(review, path).is_settings)};
}

static int bytes_stage(struct review *review, const struct buffer *bytes, struct version *version,
		       struct error *error)
{
	CLOSED_ON_RETURN int fd = -1;

	if (store_stage_text(&review->store, "", version, error) < 0)
		return -1;
	fd = git_create(&review->git, version->staged);
	if (fd < 0 || file_write_all(fd, bytes->bytes, bytes->length) < 0)
		return git_cannot_write(&review->git, error);
	return 0;
}

int held_take_base(struct review *review, struct error *error)
{
	struct base *base = &review->base;
	struct versions staged = {0};
	struct held_files changed;

	if (changes_list(review, &changed, error) < 0)
		return -1;
	*base = (struct base){.is_whole = true, .landed = base->landed};
	LIST_EACH (file, &changed) {
		const struct held_file was = held_find(&review->held.base, file->path);
		const struct buffer bytes = text_unescape(text_or(was.content, ""));
		struct entry entry = {.path = file->path, .version.mode = was.mode, .size = -1};

		if (!was.mode)
			continue;
		if (bytes_stage(review, &bytes, &entry.version, error) < 0)
			return -1;
		*LIST_ADD(&base->tree) = entry;
	}
	base->tree.sorted = base->tree.count;
	LIST_EACH (entry, &base->tree)
		*LIST_ADD(&staged) = &entry->version;
	return store_identify(&review->store, &staged, error);
}

int held_scan(const struct review *review, struct findings *findings, struct error *error)
{
	struct held_files changed;

	if (changes_list(review, &changed, error) < 0)
		return -1;
	LIST_EACH (file, &changed) {
		struct found found = {.path = file->path, .place = own_place(review, file->path)};

		if (file->mode && place_look(found.place, &found.status) < 0)
			return store_fail(review, error);
		findings_add(findings, &found);
	}
	return 0;
}

bool held_is_settings(const struct review *review, const struct change *change)
{
	return review_is_held(review) && root_of(review, change->path).is_settings;
}

/* As it is staged. One that is too large has no content. */
static struct held_file staged_read(const struct review *review, const char *path,
				    const struct version *version)
{
	struct held_file file = {.path = path, .mode = version->mode};
	struct buffer bytes;

	if (version->staged &&
	    place_read(git_stage_place(&review->git, version->staged), LARGEST_BASE, &bytes) == 0)
		file.content = bytes_escape(buffer_text(&bytes), bytes.length);
	return file;
}

int held_merge_settings(struct review *review, struct change *change, struct error *error)
{
	const struct held_file project = staged_read(review, change->path, &change->project),
			       sandbox = staged_read(review, change->path, &change->sandbox);
	const char *base = held_text(held_find(&review->held.base, change->path)), *merged;
	bool has_conflict;

	if (!project.content || !sandbox.content) {
		change->state = STATE_SKIPPED;
		change->reason = SKIP_UNREADABLE;
		return 0;
	}
	merged = git_config_merge(base, held_text(project), held_text(sandbox), &has_conflict);
	if (has_conflict)
		change->reason = CONFLICT_CHANGED;
	change->result.mode = change->project.mode;
	return store_stage_text(&review->store, merged, &change->result, error);
}

static int store_save(struct review *review, struct error *error)
{
	if (review->held.fd >= 0 && held_save(&review->held, FILE_SYNCED) < 0)
		return store_fail(review, error);
	return 0;
}

int held_note_landing(struct review *review, const struct journal *journal, struct error *error)
{
	LIST_EACH (change, &review->changes)
		if (change_lands(change))
			*LIST_ADD(&review->held.landed) = (struct held_landed){
				.serial = journal->serial,
				.root = root_of(review, change->path),
				.base = held_find(&review->held.base, change->path),
				.own = staged_read(review, change->path, &change->sandbox)};
	return store_save(review, error);
}

int held_settle(struct review *review, const struct journal *journal, struct error *error)
{
	struct held *held = &review->held;
	size_t kept = 0;

	LIST_EACH (landed, &held->landed) {
		if (!text_equal(landed->serial, journal->serial) ||
		    !path_find(journal->items, journal->count, sizeof(struct step),
			       landed->own.path))
			continue;
		held_set_base(held, landed->own);
		held->landed.items[kept++] = *landed;
	}
	held->landed.count = kept;
	return store_save(review, error);
}

static int restore_check(const struct held *held, const struct held_landed *landed,
			 struct error *error)
{
	const char *path = landed->own.path;
	const struct held_root *known = held_root_of(held, path);

	if (landed->own.mode && !landed->own.content && !known)
		return error_set(error, ERROR_CONFLICT,
				 "nothing is undone: %s is too large to be held again", path);
	if (landed->root.only_for && known && !text_equal(known->path, path))
		return error_set(
			error, ERROR_CONFLICT,
			"nothing is undone: %s is hidden or has a secret, and the sandbox would get it in its own %s; end its runs, and land or discard that first",
			path, known->path);
	return 0;
}

/* What the sandbox has changed again since is later than what landed, and stays. */
int held_restore(struct review *review, const char *serial, struct error *error)
{
	struct held *held = &review->held;
	struct held_files changed;

	if (changes_list(review, &changed, error) < 0)
		return -1;
	LIST_EACH (landed, &held->landed)
		if (text_equal(landed->serial, serial) && restore_check(held, landed, error) < 0)
			return -1;
	LIST_EACH (landed, &held->landed) {
		const char *path = landed->own.path;

		if (!text_equal(landed->serial, serial))
			continue;
		if (!path_find(changed.items, changed.count, sizeof(*changed.items), path) &&
		    held_write_own(held, landed->root, landed->own) < 0)
			return store_fail(review, error);
		held_set_base(held, landed->base);
		held_root_add(held, landed->root);
	}
	return store_save(review, error);
}

/* The sandbox gets what it was given. The next run brings what the project has then. */
int held_discard(struct review *review, struct error *error)
{
	struct held *held = &review->held;
	struct held_files changed;

	if (changes_list(review, &changed, error) < 0)
		return -1;
	LIST_EACH (file, &changed) {
		const struct held_file base = held_find(&held->base, file->path);
		const struct held_root root = root_of(review, file->path);
		int result;

		if (!choose_covers(review, file->path, false))
			continue;
		if (text_equal(root.path, file->path) && !(base.mode && base.content))
			result = held_root_drop(held, root);
		else
			result = held_write_own(
				held, root, base.content ? base : (struct held_file){file->path});
		if (result < 0)
			return store_fail(review, error);
	}
	return 0;
}

int held_save_changes(struct review *review, const char *saved, struct error *error)
{
	struct findings findings = {0};

	if (held_scan(review, &findings, error) < 0)
		return -1;
	LIST_EACH (item, &findings) {
		const struct found *found = *item;
		const char *name = path_below(found->path, review->plan.project);
		const char *path =
			path_join(path_join(saved, name ? "files" : "outside"),
				  name_without_git(review_short_path(review, found->path)));
		CLOSED_ON_RETURN int parent = -1;

		if (!found->status.st_mode ||
		    place_match(on_host(found->path), found->place, found->status.st_mode))
			continue;
		parent = file_make_directories(AT_FDCWD, path_parent(path), 0700);
		if (parent < 0 || make_over(parent, path_name(path),
					    content_of(found->place, &found->status)) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot save %s in %s", found->path,
					   saved);
	}
	return 0;
}

void held_vouch(struct review *review, const struct journal *journal)
{
	CLOSED_ON_RETURN int runs = place_open_directory(on_host(held_runs_path(review->host))),
			     fd = -1;

	LIST_EACH (step, journal) {
		if (runs < 0 || !step->version.staged)
			continue;
		if (!review_is_held(review) && !obeyed_by(step->path + 1, true))
			continue;
		if (fd < 0)
			fd = file_make_directories(runs, HELD_LANDED, 0700);
		make_over(fd, text_hash(step->path),
			  (struct content){
				  .mode = S_IFREG | 0600,
				  .source = git_stage_place(&review->git, step->version.staged)});
	}
}
