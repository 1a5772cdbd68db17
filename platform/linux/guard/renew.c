/* The guard's mounts. The host or the sandbox may change any name while this looks at it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "platform/linux/guard/guard.h"
#include "platform/linux/root.h"

/* Before 2.36, glibc has neither open_tree() and its kin nor their constants. */
#ifndef OPEN_TREE_CLONE
#include <linux/mount.h>
#endif

struct point {
	int fd;
	struct stat status;
	bool is_mounted;
};

int guard_open(const struct guard *guard, const char *path, int flags)
{
	return file_open_exact(AT_FDCWD, text_format("%s%s", guard->plan->lowered.tree, path),
			       flags);
}

/* A path that has gone, or that even we cannot open, needs no mount. Its return sends an event. */
static int unless_gone(int result)
{
	if (result >= 0)
		return 0;
	if (file_is_absent() || errno == EACCES)
		return 0;
	return -1;
}

static int point_open(const struct guard *guard, const char *path, struct point *point)
{
	struct statx facts;

	point->fd = guard_open(guard, path, O_PATH | O_NOFOLLOW);
	if (point->fd < 0 || fstat(point->fd, &point->status) < 0 ||
	    statx(point->fd, "", AT_EMPTY_PATH, 0, &facts) < 0) {
		file_close(&point->fd);
		return -1;
	}
	point->is_mounted = facts.stx_attributes & STATX_ATTR_MOUNT_ROOT;
	return point->fd;
}

int guard_enter_parent(const struct guard *guard, const char *path)
{
	CLOSED_ON_RETURN int fd = guard_open(guard, path_parent(path), O_PATH | O_DIRECTORY);

	if (fd < 0)
		return -1;
	return fchdir(fd);
}

/*
 * The old mount goes by itself if the host replaces its file, and its name would then lead to the
 * new mount. So detach it by descriptor: umount2() takes none, but follows /proc's links.
 */
static int old_detach(int old)
{
	if (fchdir(GUARD_PROC_FD) < 0)
		return -1;
	if (umount2(text_format("self/fd/%d", old), MNT_DETACH) < 0 && errno != EINVAL)
		return -1;
	return 0;
}

/* The place is a name in the current directory, which this may change. */
static int mount_replace(int tree, int old, const char *place)
{
	/* MOVE_MOUNT_BENEATH, from Linux 6.5. Without it, the mount point is bare for a moment. */
	const unsigned beneath = 0x200;

	if (syscall(SYS_move_mount, tree, "", old, "",
		    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH | beneath) == 0)
		return old_detach(old);
	/* The file to be shown has itself been replaced. The old one stays until the next try. */
	if (errno == ENOENT)
		return -1;
	/* EINVAL: the host has replaced the mount point, which detached the mount. */
	if (umount2(place, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 && errno != EINVAL)
		return -1;
	return (int)syscall(SYS_move_mount, tree, "", AT_FDCWD, place, MOVE_MOUNT_F_EMPTY_PATH);
}

static int mount_put(struct guard *guard, struct mount mount, const struct point *point)
{
	CLOSED_ON_RETURN int tree = -1;
	struct stat made;

	mount.is_directory = S_ISDIR(point->status.st_mode);
	mount.inode = 0;
	tree = root_make_again(guard->plan, &mount, guard->serial++);
	if (tree < 0)
		return -1;
	/* A file may have become a directory since we looked, or the reverse. */
	errno = ENOENT;
	if (fstat(tree, &made) < 0 || S_ISDIR(made.st_mode) != mount.is_directory)
		return -1;
	if (!point->is_mounted)
		return root_attach(tree, point->fd);
	if (guard_enter_parent(guard, mount.path) < 0)
		return -1;
	return mount_replace(tree, point->fd, path_name(mount.path));
}

static int mount_put_at_path(struct guard *guard, const struct mount *mount)
{
	struct point point;
	CLOSED_ON_RETURN int fd = point_open(guard, mount->path, &point);

	if (fd < 0)
		return -1;
	return mount_put(guard, *mount, &point);
}

static bool is_outdated(const struct point *point, const char *path)
{
	struct stat status;

	return file_look(AT_FDCWD, path, &status) == 0 &&
	       S_ISDIR(status.st_mode) == S_ISDIR(point->status.st_mode) &&
	       (status.st_ino != point->status.st_ino || status.st_dev != point->status.st_dev);
}

/*
 * A path may have changed between file and directory since the plan. It then gets the simplest
 * mount that is as strict.
 */
static struct mount mount_fitting(struct mount mount, bool is_directory)
{
	const bool is_mask = mount.kind == MOUNT_FILE || mount.kind == MOUNT_EMPTY;

	if (mount.kind == MOUNT_BIND)
		return mount;
	if (is_mask || mount.is_directory != is_directory)
		mount.kind = is_directory ? MOUNT_EMPTY : MOUNT_FILE;
	return mount;
}

int guard_renew(struct guard *guard, const struct mount *planned)
{
	struct point point;
	CLOSED_ON_RETURN int fd = point_open(guard, planned->path, &point);

	if (fd < 0)
		return unless_gone(-1);
	if (point.is_mounted) {
		if (planned->kind != MOUNT_BIND || planned->is_directory ||
		    !is_outdated(&point, planned->source))
			return 0;
		return unless_gone(mount_put(guard, *planned, &point));
	}
	if (mount_put(guard, mount_fitting(*planned, S_ISDIR(point.status.st_mode)), &point) < 0)
		return unless_gone(-1);
	/* A writable bind of a path onto itself only pins it. */
	if (planned->read_only || planned->kind != MOUNT_BIND ||
	    !text_equal(planned->source, planned->path))
		guard->launch->guarded(GUARD_STATUS_FD, planned->path);
	return 0;
}

int guard_add(struct guard *guard, const struct mount *mount)
{
	struct point point;
	CLOSED_ON_RETURN int fd = point_open(guard, mount->path, &point);

	if (fd < 0)
		return -1;
	if (point.is_mounted)
		return 0;
	return mount_put(guard, *mount, &point);
}

int guard_put_text(struct guard *guard, const char *path, const char *text)
{
	const struct mount mount = {
		.path = path, .kind = MOUNT_FILE, .read_only = true, .content = text};

	return unless_gone(mount_put_at_path(guard, &mount));
}

/* overlayfs caches that a name was missing. A remount drops its dentries. */
static void view_forget(const struct guard *guard)
{
	if (guard->view)
		mount(NULL, guard->view, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, NULL);
}

void guard_look_up(const struct guard *guard, const char *path)
{
	struct point point;

	view_forget(guard);
	point_open(guard, path, &point);
	file_close(&point.fd);
}

/* Adds the path to git's list of masks. Git may track it: a merge or a switch makes such files. */
static void git_tell(const struct guard *guard, const char *path)
{
	LIST_EACH (rule, &guard->plan->rules) {
		const char *top = text_after(text_or(rule->content, ""), MASK_HEAD), *name;
		CLOSED_ON_RETURN int fd = -1;

		if (!top)
			continue;
		name = path_below(path, text_copy(top, strcspn(top, "\n")));
		if (!name)
			continue;
		fd = guard_open(guard, rule->path, O_WRONLY | O_APPEND | O_NONBLOCK);
		if (fd >= 0)
			dprintf(fd, "%s", pattern_mask_line(name));
	}
}

int guard_cover(struct guard *guard, const char *path)
{
	view_forget(guard);
	if (rules_decide(&guard->plan->rules, path)->access != ACCESS_HIDDEN)
		git_tell(guard, path);
	return guard_renew(guard,
			   &(struct mount){.path = path, .kind = MOUNT_FILE, .read_only = true});
}

/* An editor's copy of a hidden file has that file's name in its own. */
static bool is_withheld(const struct plan *plan, const char *path)
{
	const struct rules siblings = rules_below(&plan->rules, path_parent(path));

	LIST_EACH (rule, &siblings)
		if (path_below(rule->path, path) ||
		    (rule->access == ACCESS_HIDDEN &&
		     text_equal(path_parent(rule->path), path_parent(path)) &&
		     strstr(path_name(path), path_name(rule->path))))
			return true;
	return plan_pattern_of(plan, path, false);
}

int guard_open_writable(void)
{
	struct mount_attr attributes = {.attr_clr = MOUNT_ATTR_RDONLY};
	CLOSED_ON_RETURN int clone = (int)syscall(
		SYS_open_tree, AT_FDCWD, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);

	if (clone < 0 || syscall(SYS_mount_setattr, clone, "", AT_EMPTY_PATH, &attributes,
				 sizeof(attributes)) < 0)
		return -1;
	return file_take(&clone);
}

/* The name is in the current directory, of which the descriptor is a writable clone. */
static int entry_remove(int directory, const char *name, const struct point *point)
{
	if (point->is_mounted && umount2(name, MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
		return -1;
	return unlinkat(directory, name, S_ISDIR(point->status.st_mode) ? AT_REMOVEDIR : 0);
}

static bool shows_as_it_is(const struct rule *rule)
{
	if (rule->is_private || rule->content || rule->source)
		return false;
	return rule_shows(rule) && rule->access != ACCESS_COPY_ON_WRITE;
}

int guard_follow(struct guard *guard, const char *path)
{
	const struct rule *rule = rules_decide(&guard->plan->rules, path);
	const struct mount mount = {.path = path,
				    .kind = MOUNT_BIND,
				    .source = path,
				    .read_only = rule->access != ACCESS_READ_WRITE};
	CLOSED_ON_RETURN int fd = -1, directory = -1;
	struct point point;
	struct stat status;
	const bool exists = file_look(AT_FDCWD, path, &status) == 0;

	if (!shows_as_it_is(rule) || rules_below(&guard->plan->rules, path).count)
		return 0;
	fd = point_open(guard, path, &point);
	if (fd < 0) {
		if (!exists || (!text_equal(rule->path, path) && is_withheld(guard->plan, path)))
			return 0;
	} else if (point.is_mounted && exists &&
		   S_ISDIR(status.st_mode) == S_ISDIR(point.status.st_mode)) {
		if (!is_outdated(&point, path))
			return 0;
		return unless_gone(mount_put(guard, mount, &point));
	}
	if (guard_enter_parent(guard, path) < 0)
		return -1;
	directory = guard_open_writable();
	if (directory < 0)
		return -1;
	if (fd >= 0 && entry_remove(directory, path_name(path), &point) < 0)
		return -1;
	if (!exists)
		return 0;
	if (root_point_make(directory, path_name(path), S_ISDIR(status.st_mode)) < 0)
		return unless_gone(-1);
	return unless_gone(mount_put_at_path(guard, &mount));
}
