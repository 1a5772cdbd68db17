#include "review/copy/update.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "review/copy/settings.h"
#include "review/disk/place.h"
#include "review/layer/sandbox.h"
#include "review/store/git.h"
#include "review/store/store.h"
#include "review/tree/reason.h"
#include "review/tree/stamp.h"

static const off_t largest_hashed = 256 << 20;

struct update update_of(const char *path, const struct stat *status, unsigned flags)
{
	const struct version version = version_of(status->st_mode);
	struct update update = {.entry = {.path = path, .flags = flags}, .status = status};

	if (S_ISDIR(version.mode) || version_is_file(&version))
		update.entry.version = version;
	if (!version_is_file(&version))
		return update;
	update.entry.size = status->st_size;
	update.entry.project_stamp = stamp_if_settled(status);
	if (status->st_size > largest_hashed)
		update.entry.flags |= ENTRY_BULK;
	return update;
}

struct update update_in_base(const struct review *review, const char *path,
			     const struct stat *status)
{
	const struct entry *nearest = tree_nearest(&review->base.tree, path);
	const struct change *change = changes_find(&review->changes, path);
	unsigned flags = 0;

	if (change && change->marks.in_git)
		flags |= ENTRY_GIT;
	if (nearest)
		flags |= nearest->flags & (ENTRY_IGNORED | ENTRY_GIT | ENTRY_OBJECT | ENTRY_BULK);
	if (nearest && text_equal(nearest->path, path))
		flags |= nearest->flags & ENTRY_SHARED;
	return update_of(path, status, flags);
}

void updates_sort(struct updates *updates)
{
	if (updates->items)
		qsort(updates->items, updates->count, sizeof(*updates->items), path_compare);
}

struct update *updates_find(const struct updates *updates, const char *path)
{
	return path_find(updates->items, updates->count, sizeof(*updates->items), path);
}

int copy_refuse(const struct review *review, const char *path, struct error *error)
{
	const char *cure = "have git ignore it, or hide it with sandboxHidePaths";

	if (errno == ENOSPC || errno == EDQUOT)
		cure = "make room there, or name another place with --data-dir";
	else if (errno == EDEADLK)
		cure = PLACEHOLDER_CURE;
	else if (errno == EACCES)
		cure = "make it readable, have git ignore it, or hide it with sandboxHidePaths";
	return error_set(error, ERROR_SYSTEM, "review cannot copy %s to %s (%s); %s", path,
			 review->session.path, strerror(errno), cure);
}

int update_fail(const struct review *review, struct update *update, struct error *error)
{
	const bool is_spared = errno == EACCES && (update->entry.flags & ENTRY_IGNORED);

	if (!file_is_absent() && !is_spared)
		return copy_refuse(review, update->entry.path, error);
	update->is_missed = true;
	return 0;
}

static bool update_is_hashed(const struct update *update)
{
	if (update->is_missed || !version_is_file(&update->entry.version))
		return false;
	return !(update->entry.flags & (ENTRY_GIT | ENTRY_BULK | ENTRY_COVER));
}

static int file_stage(struct review *review, struct update *update, const char *path,
		      struct error *error)
{
	enum reason reason;

	if (store_stage(&review->store, on_host(path), &update->entry.version, &reason, error) < 0)
		return -1;
	if (!reason)
		return 0;
	errno = reason == SKIP_UNREADABLE ? EACCES : ENOENT;
	return update_fail(review, update, error);
}

int update_stage(struct review *review, struct update *update, struct error *error)
{
	if (!update_is_hashed(update))
		return 0;
	return file_stage(review, update, update->entry.path, error);
}

int update_read_in_place(struct review *review, struct update *update, const char *root,
			 struct error *error)
{
	const char *path = text_format("%s%s", root, update->entry.path);

	if (!update_is_hashed(update))
		return 0;
	if (S_ISLNK(update->entry.version.mode))
		return file_stage(review, update, path, error);
	update->entry.version.staged = path;
	return 0;
}

int updates_keep(struct review *review, const struct updates *updates, struct error *error)
{
	struct versions versions = {0};

	LIST_EACH (update, updates)
		if (update_is_hashed(update))
			*LIST_ADD(&versions) = &update->entry.version;
	return store_keep(&review->store, &versions, error);
}

void updates_put(struct review *review, const struct updates *updates)
{
	LIST_EACH (update, updates)
		if (!update->is_missed)
			tree_put(&review->base.tree, update->entry);
	tree_sort(&review->base.tree);
}

/* What the copy has in place of the project's regular file, or NULL. */
static const char *text_instead(const struct plan *plan, const struct entry *entry)
{
	const char *text = sandbox_rewritten(plan, entry->path);

	if (text)
		return text;
	if (entry->flags & ENTRY_COVER)
		return "";
	return settings_copied(plan, entry);
}

int update_content(struct review *review, const struct update *update, struct content *content,
		   struct error *error)
{
	const struct entry *entry = &update->entry;
	const char *text = S_ISREG(entry->version.mode) ? text_instead(&review->plan, entry) : NULL;
	struct version staged = {.mode = S_IFREG | 0600};

	if (text) {
		if (store_stage_text(&review->store, text, &staged, error) < 0)
			return -1;
		*content = store_content(&review->store, &staged);
		return 0;
	}
	*content = content_of(on_host(entry->path), update->status);
	/* A source that changes gets a new time, so that a build in the sandbox sees that. */
	if (entry->version.staged) {
		content->source = git_stage_place(&review->git, entry->version.staged);
		content->is_original = false;
	}
	return 0;
}
