/*
 * A link shares whatever is written in place, so only a directory can fall behind. For each tree
 * a record has PATH STAMP for its directories, and for the files that had to be copied.
 */
#include "review/copy/links.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/record.h"
#include "base/tree.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/disk/records.h"
#include "review/layer/sandbox.h"
#include "review/store/git.h"
#include "review/tree/stamp.h"
#include "review/tree/tree.h"

struct stamped {
	const char *path, *stamp;
	/* This update has linked it again, or found it gone. */
	bool is_outdated;
};

struct linking {
	const struct review *review;
	/* Whether a sandbox will see the tree; and whether files that the project has lost go too.
	 */
	bool is_seen, removes;
	int tree;
	/* As the last update left them, in path_order(); and what this one adds. */
	LIST(struct stamped) earlier, later;
	struct error *error;
};

/* A directory of the project, and that of its links. */
struct sides {
	int from, to;
	/* The second has just been made. */
	bool is_new;
};

/* Linux checks that both are on one mount before it refuses to link a directory. */
bool links_can_reach(const struct review *review, const char *directory)
{
	const char *probe = path_join(review->session.path, "probe");
	struct stat one, other;

	if (stat(directory, &one) < 0 || fstat(review->fd, &other) < 0 ||
	    one.st_dev != other.st_dev)
		return false;
	return linkat(AT_FDCWD, directory, AT_FDCWD, probe, 0) < 0 && errno != EXDEV;
}

static bool overlay_try(const struct review *review)
{
	const int session = review->session.fd;

	if (mkdirat(session, COPY_SHARED, 0700) < 0 && errno != EEXIST)
		return false;
	if (mkdirat(session, COPY_WORK, 0700) < 0 || !sandbox_can_overlay(&review->plan))
		return false;
	return tree_remove(session, COPY_WORK "/work") == 0;
}

bool links_can_be_shown(const struct review *review)
{
	if (faccessat(review->session.fd, COPY_WORK, F_OK, 0) == 0 || overlay_try(review))
		return true;
	tree_remove(review->session.fd, COPY_WORK);
	return false;
}

static struct stamped *earlier_find(const struct linking *linking, const char *path)
{
	return path_find(linking->earlier.items, linking->earlier.count, sizeof(struct stamped),
			 path);
}

static void stamp_note(struct linking *linking, const char *path, const struct stat *status)
{
	*LIST_ADD(&linking->later) =
		(struct stamped){.path = path, .stamp = stamp_if_settled(status)};
}

/* What has gone, or is closed to this user, is left out: the sandbox could not have read it. */
static int failed(const struct linking *linking, const char *path)
{
	if (file_is_absent() || errno == EACCES)
		return 0;
	return error_errno(linking->error, ERROR_SYSTEM, "cannot share %s with %s", path,
			   linking->review->session.path);
}

static int entry_link(struct linking *linking, struct sides parent, const char *path);

static int lost_remove(int directory, const struct strings *names)
{
	struct strings linked;

	if (file_list(directory, ".", &linked) < 0)
		return -1;
	LIST_EACH (name, &linked)
		if (!strings_search(names, *name) && tree_remove(directory, *name) < 0)
			return -1;
	return 0;
}

static int directory_link(struct linking *linking, struct sides parent, const char *path,
			  bool is_new)
{
	const char *name = path_name(path);
	const struct place original = {parent.from, name};
	CLOSED_ON_RETURN int from = place_open_directory(original), to = -1;
	struct strings names;
	struct stat status;

	if (from < 0 || fstat(from, &status) < 0)
		return failed(linking, path);
	stamp_note(linking, path, &status);
	if (file_list(from, ".", &names) < 0)
		return failed(linking, path);
	if (is_new && make_new(parent.to, name, content_of(original, &status)) < 0)
		return failed(linking, path);
	if (place_is_too_deep(path, (int)path_depth(path)) ||
	    strings_contain(&linking->review->plan.lowered.overlay.emptied, path))
		return 0;
	to = place_open_directory((struct place){parent.to, name});
	if (to < 0 || (!is_new && linking->removes && lost_remove(to, &names) < 0))
		return failed(linking, path);
	LIST_EACH (entry, &names)
		if (entry_link(linking, (struct sides){from, to, is_new}, path_join(path, *entry)) <
		    0)
			return -1;
	return 0;
}

/* Without root, overlayfs cannot copy up a file of another owner or group. */
static bool can_be_linked(const struct linking *linking, const struct stat *status)
{
	if (!linking->is_seen || linking->review->plan.user.privileged)
		return true;
	return status->st_uid == geteuid() && status->st_gid == getegid();
}

static int file_link(struct linking *linking, struct sides parent, const char *path,
		     const struct stat *status)
{
	const char *name = path_name(path);

	if (can_be_linked(linking, status) && linkat(parent.from, name, parent.to, name, 0) == 0)
		return 0;
	stamp_note(linking, path, status);
	return make_new(parent.to, name, content_of((struct place){parent.from, name}, status));
}

static bool is_current(const struct stamped *earlier, const struct stat *status,
		       const struct stat *linked)
{
	if (!status->st_mode || (status->st_mode & S_IFMT) != (linked->st_mode & S_IFMT))
		return false;
	if (earlier)
		return earlier->is_outdated || stamp_matches(earlier->stamp, status);
	return status->st_ino == linked->st_ino && status->st_dev == linked->st_dev;
}

static bool is_covered(const struct linking *linking, const char *path)
{
	const struct plan *plan = &linking->review->plan;

	if (!linking->is_seen || (plan_holds(plan, path) && !plan_pattern_of(plan, path, false)))
		return false;
	return !rules_copy_below(&plan->rules, path);
}

/* A mount will cover it, and needs a place that has nothing of the owner's. */
static int cover_make(int directory, const char *name, mode_t mode)
{
	if (!S_ISDIR(mode))
		return file_create(directory, name, "");
	if (mkdirat(directory, name, 0755) == 0 || errno == EEXIST)
		return 0;
	return -1;
}

static bool is_in_the_way(const struct linking *linking, mode_t linked, mode_t original)
{
	if (!linked || (S_ISDIR(linked) && S_ISDIR(original)))
		return false;
	return original || linking->removes;
}

static int entry_link(struct linking *linking, struct sides parent, const char *path)
{
	const char *name = path_name(path);
	struct stamped *earlier = earlier_find(linking, path);
	struct stat status, linked = {0};
	int result = 0;

	if (place_look((struct place){parent.from, name}, &status) < 0)
		return failed(linking, path);
	if (!parent.is_new && place_look((struct place){parent.to, name}, &linked) < 0)
		return failed(linking, path);
	if (is_current(earlier, &status, &linked))
		return 0;
	if (earlier)
		earlier->is_outdated = true;
	if (is_in_the_way(linking, linked.st_mode, status.st_mode) &&
	    tree_remove(parent.to, name) < 0)
		return failed(linking, path);
	if (status.st_mode && !S_ISLNK(status.st_mode) && is_covered(linking, path))
		result = cover_make(parent.to, name, status.st_mode);
	else if (S_ISDIR(status.st_mode))
		return directory_link(linking, parent, path, !S_ISDIR(linked.st_mode));
	else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
		result = file_link(linking, parent, path, &status);
	if (result < 0)
		return failed(linking, path);
	return 0;
}

static int path_link(struct linking *linking, const char *path)
{
	const char *directory = path_parent(path);
	CLOSED_ON_RETURN int from = place_open_directory(on_host(directory)), to = -1;

	if (from >= 0)
		to = file_make_directories(linking->tree, directory + 1, 0755);
	if (to < 0)
		return failed(linking, path);
	return entry_link(linking, (struct sides){.from = from, .to = to}, path);
}

/* Whether the sandbox has committed in a repository of the tree, which must then stay whole. */
static bool holds_commits(const struct linking *linking, const char *top, size_t first)
{
	for (size_t at = first; at < linking->earlier.count; at++) {
		const char *path = linking->earlier.items[at].path;
		struct stat own;

		if (!path_below(path, top))
			break;
		if (!text_equal(path_name(path), "objects") ||
		    !text_equal(path_name(path_parent(path)), ".git"))
			continue;
		place_look((struct place){linking->review->copy_fd, path + 1}, &own);
		if (S_ISDIR(own.st_mode))
			return true;
	}
	return false;
}

static int top_link(struct linking *linking, const char *top)
{
	const struct entry *entry = tree_nearest(&linking->review->base.tree, top);
	size_t at = path_seek(linking->earlier.items, linking->earlier.count,
			      sizeof(struct stamped), top);

	linking->removes = linking->is_seen && !(entry && (entry->flags & ENTRY_OBJECT));
	if (linking->removes && holds_commits(linking, top, at))
		return 0;
	if (path_link(linking, top) < 0)
		return -1;
	for (; at < linking->earlier.count; at++) {
		struct stamped *earlier = &linking->earlier.items[at];
		struct stat status;

		if (!path_below(earlier->path, top))
			break;
		if (earlier->is_outdated)
			continue;
		if (lstat(earlier->path, &status) == 0 && stamp_matches(earlier->stamp, &status))
			continue;
		if (path_link(linking, earlier->path) < 0)
			return -1;
		earlier->is_outdated = true;
	}
	return 0;
}

/* A stamp says that the links are there, so they go to the disk before it. */
static int stamps_save(struct linking *linking, const char *name)
{
	struct buffer records = records_begin();
	struct places linked = {0};

	if (!linking->later.count)
		return 0;
	LIST_EACH (stamped, &linking->later)
		*LIST_ADD(&linked) = (struct place){linking->tree, stamped->path + 1};
	if (!review_has_file(linking->review, COPY_UNFINISHED) && places_sync(&linked) < 0)
		return git_cannot_write(&linking->review->git, linking->error);
	LIST_EACH (stamped, &linking->earlier)
		if (!stamped->is_outdated)
			*LIST_ADD(&linking->later) = *stamped;
	qsort(linking->later.items, linking->later.count, sizeof(struct stamped), path_compare);
	LIST_EACH (stamped, &linking->later)
		if (!text_equal(stamped->path, stamped[1].path)) {
			record_add(&records, stamped->path);
			record_add(&records, stamped->stamp);
		}
	return records_save(linking->review->fd, name, &records, linking->error);
}

int links_update(const struct review *review, const char *tree, const struct strings *tops,
		 struct error *error)
{
	const struct layout layout = {.name = text_format("%s.stamps", path_name(tree)),
				      .width = 2};
	struct linking linking = {
		.review = review, .is_seen = text_equal(tree, COPY_SHARED), .error = error};
	CLOSED_ON_RETURN int fd = -1;
	struct records records;

	if (!tops->count)
		return 0;
	/* Open by path: link() gives EXDEV across mounts, and we may have left the namespace. */
	fd = file_make_directories(AT_FDCWD, path_join(review->session.path, tree), 0700);
	if (fd < 0)
		return git_cannot_write(&review->git, error);
	linking.tree = fd;
	if (records_load(review->fd, &layout, &records, error) < 0)
		return -1;
	RECORDS_EACH (row, &records)
		*LIST_ADD(&linking.earlier) = (struct stamped){.path = row[0], .stamp = row[1]};
	LIST_EACH (top, tops)
		if (top_link(&linking, *top) < 0)
			return -1;
	return stamps_save(&linking, layout.name);
}

/* The tops are in path_order(). */
static int directory_prune(int tree, const char *path, const struct strings *tops)
{
	CLOSED_ON_RETURN int fd = place_open_directory((struct place){tree, path + 1});
	struct strings names;

	if (fd < 0 || file_list(fd, ".", &names) < 0)
		return file_is_absent() ? 0 : -1;
	LIST_EACH (name, &names) {
		const char *entry = path_join(path, *name);
		const size_t at = path_seek(tops->items, tops->count, sizeof(*tops->items), entry);
		const char *rest = at < tops->count ? path_below(tops->items[at], entry) : NULL;

		if (!rest && tree_remove(fd, *name) < 0)
			return -1;
		if (rest && *rest && directory_prune(tree, entry, tops) < 0)
			return -1;
	}
	return 0;
}

int links_prune(const struct review *review, const struct strings *tops, struct error *error)
{
	CLOSED_ON_RETURN int tree =
		place_open_directory((struct place){review->session.fd, COPY_SHARED});

	if (directory_prune(tree, "/", tops) < 0)
		return git_cannot_write(&review->git, error);
	return 0;
}
