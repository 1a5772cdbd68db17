/*
 * Reads upper directories as their drivers would. The host's directories are listed only where the
 * sandbox deleted, replaced or renamed them, so the work follows the change and not the project.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>

#include "base/file.h"
#include "base/path.h"
#include "platform/linux/overlay/layers.h"
#include "policy/rules/rules.h"
#include "review/disk/place.h"
#include "review/layer/linux/layers.h"
#include "review/layer/sandbox.h"
#include "review/tree/reason.h"
#include "review/tree/scan.h"

/* A driver's attributes. A sandbox can set those of the other drivers, which mean nothing. */
static const struct attributes {
	const char *opaque[4], *origin, *redirect;
} driver_marks[] = {
	[LAYER_KERNEL] = {{"trusted.overlay.opaque"}, KERNEL_ORIGIN, "trusted.overlay.redirect"},
	[LAYER_KERNEL_USER] = {{"user.overlay.opaque"}, "user.overlay.origin"},
	[LAYER_KERNEL_OWNED] = {{"user.overlay.opaque"}, "user.overlay.origin"},
	[LAYER_FUSE] = {{FUSE_OPAQUE_MARKS}, "user.fuseoverlayfs.origin"},
};

struct walk {
	const struct holder *holder;
	const struct layer *layer;
	struct entering entering;
	const char *top;
	struct findings *findings;
};

struct upper {
	struct found found;
	/* What the host has there. */
	mode_t host_mode;
	bool in_upper;
	/* For a directory: the host's directory that shows through it, or NULL. */
	const char *lower;
	/* For a directory: neither it nor any above it is opaque or redirected. */
	bool plain;
};

/* A directory's three sides, each -1 if there is none. */
struct sides {
	int upper, lower, project;
	/* The errno of a look that failed, which must not pass for a deletion. */
	int trouble;
};

/* The sandbox may be writing, so whatever was seen a moment ago may have gone. */
static bool is_absent(void)
{
	return file_is_absent() || errno == ENAMETOOLONG;
}

static bool look(int directory, const char *name, struct stat *status)
{
	if (directory >= 0 && fstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	*status = (struct stat){0};
	return false;
}

static const char *mark_read(int directory, const char *name, const char *mark)
{
	char link[sizeof("/proc/self/fd/2147483647/") + NAME_MAX], value[PATH_MAX];
	ssize_t length;

	if (!mark)
		return NULL;
	snprintf(link, sizeof(link), "/proc/self/fd/%d/%s", directory, name);
	length = lgetxattr(link, mark, value, sizeof(value));
	return length < 0 ? NULL : text_copy(value, (size_t)length);
}

static bool is_opaque(const struct walk *walk, int upper, const char *name)
{
	CLOSED_ON_RETURN int inside = -1;
	struct stat status;

	for (const char *const *mark = driver_marks[walk->layer->driver].opaque; *mark; mark++)
		if (text_equal(mark_read(upper, name, *mark), "y"))
			return true;
	if (walk->layer->driver == LAYER_FUSE)
		inside = file_open_exact(upper, name, O_PATH | O_DIRECTORY);
	return look(inside, FUSE_OPAQUE_FILE, &status);
}

/* The plan, or a mount, may keep this layer from showing it. */
static bool is_shown(const struct walk *walk, const char *path)
{
	return holder_layer(walk->holder, path) == walk->layer;
}

static const char *if_shown(const struct walk *walk, const char *path)
{
	return is_shown(walk, path) ? path : NULL;
}

static void upper_directory_read(const struct walk *walk, const struct upper *parent, int upper,
				 struct upper *entry)
{
	const char *name = path_name(entry->found.path);
	const char *redirect = mark_read(upper, name, driver_marks[walk->layer->driver].redirect);

	if (is_opaque(walk, upper, name))
		return;
	if (redirect && *redirect == '/')
		entry->lower =
			if_shown(walk, path_clean(path_join(walk->layer->path, redirect + 1)));
	else if (parent->lower)
		entry->lower = if_shown(
			walk, path_clean(path_join(parent->lower, text_or(redirect, name))));
	if (redirect) {
		entry->found.layering.is_borrowed = true;
		entry->found.layering.lender = entry->lower;
	}
	entry->plain = parent->plain && !redirect;
}

static void upper_read(const struct walk *walk, const struct upper *parent, int upper,
		       struct upper *entry)
{
	struct found *found = &entry->found;

	if (S_ISCHR(found->status.st_mode) && found->status.st_rdev == 0) {
		found->status = (struct stat){0};
		return;
	}
	entry->in_upper = true;
	found->place.root = holder_upper(walk->holder, walk->layer);
	found->place.path = path_below(found->path, walk->layer->path);
	if (S_ISDIR(found->status.st_mode))
		upper_directory_read(walk, parent, upper, entry);
	/* fuse-overlayfs marks no directory that it copies, but makes each new one opaque. */
	if (entry->plain && walk->layer->driver == LAYER_FUSE)
		found->layering.is_copied = true;
	else if (entry->plain || (parent->plain && !S_ISDIR(found->status.st_mode)))
		found->layering.is_copied =
			mark_read(upper, path_name(found->path),
				  driver_marks[walk->layer->driver].origin) != NULL;
}

static bool side_look(struct sides *sides, int directory, const char *name, struct stat *status)
{
	const bool exists = look(directory, name, status);

	if (!exists && directory >= 0 && !is_absent() && errno != EACCES)
		sides->trouble = errno;
	return exists;
}

static struct upper *entry_read(const struct walk *walk, const struct upper *parent,
				struct sides *sides, const char *name)
{
	struct upper *entry = memory_alloc(1, sizeof(*entry));
	struct found *found = &entry->found;
	struct stat host, whiteout;

	*found = (struct found){.path = path_join(parent->found.path, name),
				.place.root = AT_FDCWD,
				.layering.is_separable = parent->plain};
	side_look(sides, sides->project, name, &host);
	entry->host_mode = host.st_mode;
	if (side_look(sides, sides->upper, name, &found->status)) {
		upper_read(walk, parent, sides->upper, entry);
		return entry;
	}
	if (walk->layer->driver == LAYER_FUSE &&
	    side_look(sides, sides->upper, text_format(".wh.%s", name), &whiteout))
		return entry;
	if (parent->plain)
		return NULL;
	if (parent->lower)
		found->place.path = if_shown(walk, path_join(parent->lower, name));
	if (found->place.path && side_look(sides, sides->lower, name, &found->status)) {
		if (S_ISDIR(found->status.st_mode))
			entry->lower = found->place.path;
		return entry;
	}
	found->layering.is_implied = true;
	found->layering.host_born = file_birth(sides->project, name);
	return entry;
}

static int names_add(int directory, struct strings *names)
{
	struct strings more = {0};

	if (directory >= 0 && file_list(directory, ".", &more) < 0 && !is_absent())
		return -1;
	strings_extend(names, more.items);
	return 0;
}

/* A directory of the host that this user cannot list has nothing to show. */
static int names_gather(const struct walk *walk, const struct upper *directory,
			const struct sides *sides, struct strings *names)
{
	if (names_add(sides->upper, names) < 0)
		return -1;
	if (walk->layer->driver == LAYER_FUSE)
		LIST_EACH (name, names)
			if (text_after(*name, ".wh."))
				*name += strlen(".wh.");
	if (!directory->plain) {
		if (names_add(sides->lower, names) < 0 && errno != EACCES)
			return -1;
		if (names_add(sides->project, names) < 0 && errno != EACCES)
			return -1;
	}
	strings_sort_unique(names);
	return 0;
}

/* fuse-overlayfs keeps the names that start with ".wh." to itself. */
static bool is_entry(const struct walk *walk, const char *name)
{
	if (walk->layer->driver == LAYER_FUSE &&
	    (text_after(name, ".wh.") || text_equal(name, ".opq")))
		return false;
	return *name && !text_equal(name, ".") && !text_equal(name, "..");
}

struct uppers {
	struct upper **items;
	size_t count;
};

static int entries_read(const struct walk *walk, struct upper *directory, struct uppers *entries)
{
	const int flags = O_PATH | O_DIRECTORY;
	const struct found *at = &directory->found;
	CLOSED_ON_RETURN int upper = -1, lower = -1, project = -1;
	struct strings names = {0};
	struct sides sides;

	if (directory->in_upper) {
		upper = file_open_exact(at->place.root, at->place.path, flags);
		if (upper < 0 && !is_absent())
			return -1;
	}
	if (!directory->plain && directory->lower)
		lower = file_open_exact(AT_FDCWD, directory->lower, flags);
	project = file_open_exact(AT_FDCWD, at->path, flags);
	if (project < 0 && !is_absent() && errno != EACCES)
		return -1;
	sides = (struct sides){.upper = upper, .lower = lower, .project = project};
	if (names_gather(walk, directory, &sides, &names) < 0)
		return -1;
	directory->found.is_empty = true;
	LIST_EACH (name, &names) {
		struct upper *entry;

		if (!is_entry(walk, *name))
			continue;
		entry = entry_read(walk, directory, &sides, *name);
		if (!entry || (entry->found.layering.is_implied && !entry->host_mode))
			continue;
		if (entry->found.status.st_mode || !S_ISDIR(at->status.st_mode))
			directory->found.is_empty = false;
		*LIST_ADD(entries) = entry;
	}
	errno = sides.trouble;
	return sides.trouble ? -1 : 0;
}

/* Whether a deeper rule makes something copy-on-write again below a path that is not. */
static bool reopened(const struct walk *walk, const char *path)
{
	const struct rules below = rules_below(&walk->holder->plan->rules, path);

	LIST_EACH (rule, &below)
		if (is_shown(walk, rule->path))
			return true;
	return false;
}

static int entry_walk(const struct walk *walk, struct upper *entry, int depth, struct error *error);

static int directory_walk(const struct walk *walk, struct upper *directory, int depth,
			  struct error *error)
{
	struct uppers entries = {0};

	if (place_is_too_deep(directory->found.path, depth)) {
		directory->found.obstacle = SKIP_TOO_DEEP;
		return 0;
	}
	if (entries_read(walk, directory, &entries) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot read the changes in %s",
				   directory->found.path);
	LIST_EACH (entry, &entries)
		if (entry_walk(walk, *entry, depth, error) < 0)
			return -1;
	return 0;
}

static int entry_walk(const struct walk *walk, struct upper *entry, int depth, struct error *error)
{
	struct found *found = &entry->found;
	const bool is_directory = S_ISDIR(found->status.st_mode) || S_ISDIR(entry->host_mode);
	const char *project = walk->holder->plan->project;
	bool enters;

	if (text_equal(found->path, walk->top) && text_equal(walk->top, project) &&
	    !text_equal(entry->lower, project))
		return error_set(
			error, ERROR_WORKDIR_REFUSED,
			"the sandbox has moved a directory above the project %s; resume it and move that back",
			project);
	if (path_below(walk->top, found->path)) {
		if (!is_directory)
			return 0;
		return directory_walk(walk, entry, 0, error);
	}
	if (!path_below(found->path, walk->top))
		return 0;
	if (is_shown(walk, found->path)) {
		*LIST_ADD(walk->findings) = found;
		enters = is_directory && walk->entering.enters(walk->entering.context, found);
	} else {
		enters = is_directory && reopened(walk, found->path);
	}
	if (!enters)
		return 0;
	return directory_walk(walk, entry, depth + 1, error);
}

int sandbox_scan(const struct sandbox *sandbox, const char *top, struct entering entering,
		 struct findings *findings, struct error *error)
{
	const struct holder *holder = sandbox->holder;

	LIST_EACH (layer, &holder->layers) {
		const struct walk walk = {.holder = holder,
					  .layer = layer,
					  .entering = entering,
					  .top = top,
					  .findings = findings};
		struct upper root = {
			.found = {.path = layer->path, .place = {holder_upper(holder, layer), ""}},
			.in_upper = true,
			.lower = layer->path,
			.plain = true};

		if (!path_below(layer->path, top) && layer != layers_find(&holder->layers, top))
			continue;
		if (directory_walk(&walk, &root, 0, error) < 0)
			return -1;
	}
	return 0;
}
