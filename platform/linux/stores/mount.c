/*
 * The layer that lasts and the tmpfs are laid out alike. The tmpfs also has the masks: whiteouts,
 * which hide a name whatever the host does to it later.
 */
#include "platform/linux/stores/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

static const char *upper_path(const char *path)
{
	return text_format(STORES_UPPER "%s", path);
}

static int upper_make(int layer, const char *path)
{
	const int fd = file_make_directories(layer, upper_path(path), 0755);

	if (fd >= 0 || tree_clear_way(layer, upper_path(path), true) < 0)
		return fd;
	return file_make_directories(layer, upper_path(path), 0755);
}

/* Of a path that the host lacks, it hides the first name that is missing. */
static int mask_make(const struct stores *stores, const char *path)
{
	CLOSED_ON_RETURN int parent = -1;

	while (access(text_format("%s/.", path_parent(path)), F_OK) < 0) {
		if (errno != ENOENT)
			return 0;
		path = path_parent(path);
	}
	parent = file_make_directories(stores->memory, text_format("mask%s", path_parent(path)),
				       0755);
	if (parent < 0)
		return -1;
	if (mknodat(parent, path_name(path), S_IFCHR, 0) < 0 && errno != EEXIST)
		return -1;
	return 0;
}

int stores_open(struct stores *stores, const struct mounts *mounts)
{
	const struct plan *plan = stores->plan;

	stores->home = stores->layer = -1;
	/* By path: a descriptor from before unshare() cannot be mounted. */
	if (plan->session.stores)
		stores->layer =
			file_open_exact(AT_FDCWD, plan->session.stores, O_PATH | O_DIRECTORY);
	LIST_EACH (rule, &plan->rules)
		if (rule_is_masked(rule) && mask_make(stores, rule->path) < 0)
			return -1;
	/* No directory may appear in the layer once an overlay has looked for it. */
	LIST_EACH (mount, mounts) {
		CLOSED_ON_RETURN int fd = -1;

		if (!stores->keeps || mount->kind != MOUNT_STORE)
			continue;
		fd = upper_make(stores->layer, mount->path);
		stores->keeps = fd >= 0;
	}
	return 0;
}

/*
 * The lower directories are the masks, then those of the two that are not -1. Unless an overlay is
 * volatile, its end syncs the whole file system.
 */
static int overlay_make(struct stores *stores, const char *path, int layer, int earlier, int host)
{
	const char *name = text_format("%u", stores->serial++);
	CLOSED_ON_RETURN int mask =
		file_make_directories(stores->memory, text_format("mask%s", path), 0755);
	CLOSED_ON_RETURN int upper = upper_make(layer, path);
	CLOSED_ON_RETURN int work = file_make_directories(layer, path_join("work", name), 0700);
	struct buffer options = {0};
	int result;

	if (mask < 0 || upper < 0 || work < 0 || mkdirat(stores->memory, name, 0700) < 0)
		return -1;
	buffer_format(
		&options,
		"index=off,metacopy=off,userxattr,volatile,upperdir=%d,workdir=%d,lowerdir=%d",
		upper, work, mask);
	if (earlier >= 0)
		buffer_format(&options, ":%d", earlier);
	if (host >= 0)
		buffer_format(&options, ":%d", host);
	/* Our /proc is covered, so the descriptors are named from the current directory. */
	if (fchdir(stores->descriptors) < 0)
		return -1;
	result = mount("overlay", path_join(stores->memory_path, name), "overlay",
		       MS_NOSUID | MS_NODEV, options.bytes);
	if (chdir("/") < 0 || result < 0)
		return -1;
	return openat(stores->memory, name, O_PATH | O_CLOEXEC);
}

static uint64_t mount_id(int fd)
{
	struct statx status = {0};

	statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status);
	return status.stx_mnt_id;
}

/*
 * An overlay on a disk takes a millisecond, so one serves all stores in the home. Only their
 * directories are bound. Without root, the kernel refuses it if the home has a mount below it.
 */
static int home_part_open(struct stores *stores, const char *path, int host)
{
	const char *home = stores->plan->home, *rest = path_below(path, home);
	CLOSED_ON_RETURN int fd = -1;

	if (rest)
		fd = file_open_exact(AT_FDCWD, home, O_PATH | O_DIRECTORY);
	if (fd < 0 || mount_id(fd) != mount_id(host))
		return -1;
	if (!stores->has_tried_home)
		stores->home = overlay_make(stores, home, stores->layer, -1, fd);
	stores->has_tried_home = true;
	if (stores->home < 0)
		return -1;
	return file_open_exact(stores->home, rest, O_PATH | O_DIRECTORY);
}

/* Fails where the layer's file system can be no overlay's upper one, as NFS or overlayfs. */
static int lasting_make(struct stores *stores, const struct mount *mount, int host)
{
	const char *path = mount->path;
	int fd = -1;

	if (host < 0)
		return upper_make(stores->layer, path);
	if (stores->layer_has_failed)
		return -1;
	if (text_equal(mount->source, path))
		fd = home_part_open(stores, path, host);
	if (fd >= 0)
		return fd;
	return overlay_make(stores, path, stores->layer, -1, host);
}

/* A run beside the one that has the layer sees what is in that, and keeps nothing. */
static int throwaway_make(struct stores *stores, const struct mount *mount, int host)
{
	CLOSED_ON_RETURN int earlier = -1;
	int fd = -1;

	if (mount->kind == MOUNT_STORE && !stores->keeps && stores->layer >= 0)
		earlier = file_open_exact(stores->layer, upper_path(mount->path),
					  O_PATH | O_DIRECTORY);
	if (earlier >= 0)
		fd = overlay_make(stores, mount->path, stores->memory, earlier, host);
	if (fd >= 0)
		return fd;
	if (host < 0)
		return upper_make(stores->memory, mount->path);
	return overlay_make(stores, mount->path, stores->memory, -1, host);
}

int stores_make(struct stores *stores, const struct mount *mount, bool *is_hosts)
{
	const bool shows_host = text_equal(mount->source, mount->path);
	const bool lasts = mount->kind == MOUNT_STORE && stores->keeps;
	CLOSED_ON_RETURN int host = -1;
	int fd, cause;

	if (mount->source && !shows_host && !stores->plan->session.directory) {
		fd = file_make_directories(AT_FDCWD, mount->source, 0700);
		if (fd >= 0)
			return fd;
	}
	if (mount->source)
		host = file_open_exact(AT_FDCWD, mount->source, O_PATH | O_DIRECTORY);
	if (shows_host && host < 0)
		return -1;
	if (lasts) {
		fd = lasting_make(stores, mount, host);
		if (fd >= 0)
			return fd;
	}
	cause = errno;
	fd = throwaway_make(stores, mount, host);
	if (lasts && fd >= 0 && !stores->layer_has_failed) {
		stores->layer_has_failed = true;
		if (isatty(STDERR_FILENO))
			notice("warning: what tools add to %s and its like will not last, since %s can hold no overlay (%s); name a local disk with --data-dir",
			       mount->path, stores->plan->session.stores, strerror(cause));
	}
	*is_hosts = fd < 0 && shows_host;
	if (*is_hosts)
		return file_take(&host);
	return fd;
}
