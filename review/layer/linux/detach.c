/*
 * With redirect_dir=on, a renamed directory of the host only points to its old place, and would be
 * empty once the rename has landed. So a twin is made of hard links, for which overlayfs copies
 * each file up, and RENAME_EXCHANGE swaps the two.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "platform/linux/overlay/layers.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/layer/linux/layers.h"
#include "review/layer/sandbox.h"
#include "review/tree/reason.h"
#include "review/tree/scan.h"

#define TWIN DRAFT_PREFIX "twin"

static bool leads_there(const void *top, const struct found *directory)
{
	return path_below(top, directory->path) || path_below(directory->path, top);
}

/* A running overlay may still show what the owner has since replaced. The twin goes by that. */
static int entry_mirror(int parent, const char *from, const char *to)
{
	CLOSED_ON_RETURN int source = file_open_exact(parent, path_parent(from), O_PATH);
	CLOSED_ON_RETURN int target = file_open_exact(parent, path_parent(to), O_PATH);
	const char *name = path_name(to);
	struct stat entry, twin;

	if (source < 0 || target < 0)
		return -1;
	if (fstatat(source, path_name(from), &entry, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (S_ISDIR(entry.st_mode)) {
		if (mkdirat(target, name, 0700) < 0)
			return errno == EEXIST ? 0 : -1;
		if (fchownat(target, name, entry.st_uid, entry.st_gid, AT_SYMLINK_NOFOLLOW) < 0)
			return -1;
		return fchmodat(target, name, entry.st_mode & 07777, AT_SYMLINK_NOFOLLOW);
	}
	if (fstatat(target, name, &twin, AT_SYMLINK_NOFOLLOW) < 0)
		return linkat(source, path_name(from), target, name, 0);
	if (time_after(entry.st_mtim, twin.st_mtim))
		return renameat(source, name, target, name);
	return 0;
}

/* Mirrors a directory into one beside it. Hidden files are not listed, and so are left out. */
static int tree_mirror(const struct sandbox *sandbox, int parent, const char *top, const char *to,
		       struct error *error)
{
	const char *above = path_parent(top);
	struct findings findings = {0};

	if (sandbox_scan(sandbox, layers_find(&sandbox->holder->layers, top)->path,
			 (struct entering){leads_there, top}, &findings, error) < 0)
		return -1;
	LIST_EACH (item, &findings) {
		const struct found *found = *item;
		const char *rest = path_below(found->path, top);

		if (!rest || !found->status.st_mode)
			continue;
		if (found->obstacle)
			return error_set(error, ERROR_SYSTEM,
					 "cannot give the sandbox its own copy of %s: %s",
					 found->path, reason_text(found->obstacle));
		if (entry_mirror(parent, path_below(found->path, above), path_join(to, rest)) < 0 &&
		    !file_is_absent())
			return error_errno(error, ERROR_SYSTEM,
					   "cannot give the sandbox its own copy of %s",
					   found->path);
	}
	return 0;
}

static int directory_detach(struct sandbox *sandbox, const char *path, struct error *error)
{
	const char *name = path_name(path);
	CLOSED_ON_RETURN int parent = -1;
	int result;

	if (sandbox_prepare(sandbox, &(struct strings){0}, error) < 0)
		return -1;
	parent = place_open_directory(place_parent(sandbox_locate(sandbox, path)));
	if (parent < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot open the sandbox's %s",
				   path_parent(path));
	tree_remove(parent, TWIN);
	result = tree_mirror(sandbox, parent, path, TWIN, error);
	if (result == 0 && renameat2(parent, TWIN, parent, name, RENAME_EXCHANGE) < 0)
		result = error_errno(error, ERROR_SYSTEM, "cannot replace the sandbox's %s", path);
	/* The sandbox may have saved files while the twin was being made. */
	if (result == 0 &&
	    tree_mirror(sandbox, parent, path_join(path_parent(path), TWIN), name, error) < 0)
		return -1;
	tree_remove(parent, TWIN);
	return result;
}

static bool is_upper_outside(const void *project, const struct found *directory)
{
	return directory->place.root != AT_FDCWD && !path_below(directory->path, project);
}

/* Lists nothing unless the project lies within a LAYER_KERNEL layer: only that has redirects. */
static int outside_list(const struct sandbox *sandbox, struct findings *findings,
			struct error *error)
{
	const char *project = sandbox->holder->plan->project;
	const struct layer *layer = holder_layer(sandbox->holder, project);

	if (!layer || layer->driver != LAYER_KERNEL || text_equal(layer->path, project))
		return 0;
	return sandbox_scan(sandbox, layer->path, (struct entering){is_upper_outside, project},
			    findings, error);
}

int sandbox_detach(struct sandbox *sandbox, const struct strings *paths, struct error *error)
{
	const char *project = sandbox->holder->plan->project, *done = project;
	struct findings outside = {0};

	LIST_EACH (path, paths)
		if (directory_detach(sandbox, *path, error) < 0)
			return -1;
	if (outside_list(sandbox, &outside, error) < 0)
		return -1;
	LIST_EACH (found, &outside) {
		const char *lender = (*found)->layering.lender;

		if (!lender || !path_below(lender, project) || path_below((*found)->path, done))
			continue;
		done = (*found)->path;
		if (directory_detach(sandbox, done, error) < 0)
			return -1;
	}
	return 0;
}

/*
 * A renamed file's origin attribute names the host's file that it came from, and overlayfs refuses
 * to show both (ESTALE). An empty origin marks a copy of no particular file.
 */
static int origin_forget(const struct holder *holder, const char *path, struct error *error)
{
	const struct layer *layer = layers_find(&holder->layers, path);
	CLOSED_ON_RETURN int parent = -1;

	if (layer->driver != LAYER_KERNEL)
		return 0;
	parent = holder_open_upper_parent(holder, layer, path);
	if (parent >= 0 && lsetxattr(text_format("/proc/self/fd/%d/%s", parent, path_name(path)),
				     KERNEL_ORIGIN, "", 0, XATTR_REPLACE) == 0)
		return 0;
	if (errno == ENOENT || errno == ENODATA || errno == ENOTDIR)
		return 0;
	return error_errno(error, ERROR_SYSTEM, "cannot keep the sandbox's %s", path);
}

int sandbox_keep(struct sandbox *sandbox, const struct strings *paths, struct error *error)
{
	struct findings outside = {0};

	LIST_EACH (path, paths)
		if (origin_forget(sandbox->holder, *path, error) < 0)
			return -1;
	if (outside_list(sandbox, &outside, error) < 0)
		return -1;
	LIST_EACH (found, &outside) {
		if ((*found)->place.root == AT_FDCWD || S_ISDIR((*found)->status.st_mode))
			continue;
		if (origin_forget(sandbox->holder, (*found)->path, error) < 0)
			return -1;
	}
	return 0;
}
