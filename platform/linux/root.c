#include "platform/linux/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "platform/linux/namespace.h"
#include "platform/linux/stores/mount.h"

/* Before 2.36, glibc has neither open_tree() and its kin nor their constants. */
#ifndef OPEN_TREE_CLONE
#include <linux/mount.h>
#endif

/*
 * A private tmpfs, which holds the tree, the empty directories and the files. While the tree is
 * built it covers /proc, the one place that no mount has as its source.
 */
#define PARTS "/proc"

struct open_mount {
	const struct mount *mount;
	int fd;
	/* It is an overlay, whose masks hide what has no mount of its own. */
	bool has_masks;
};

struct building {
	const struct plan *plan;
	const char *console, *parts_path;
	int parts, empty;
	unsigned serial;
	struct stores stores;
	/* The mounts around the one that is being made, outermost first. */
	LIST(struct open_mount) around;
};

static int flags_add(int fd, uint64_t flags, unsigned recursion)
{
	struct mount_attr attributes = {.attr_set = flags};

	return (int)syscall(SYS_mount_setattr, fd, "", AT_EMPTY_PATH | recursion, &attributes,
			    sizeof(attributes));
}

static uint64_t flags_of(const struct mount *mount)
{
	uint64_t flags = MOUNT_ATTR_NOSUID;

	if (mount->kind != MOUNT_DEVICE && mount->kind != MOUNT_CONSOLE)
		flags |= MOUNT_ATTR_NODEV;
	/* An empty directory becomes read-only last, when it has its mount points. */
	if (mount->read_only && mount->kind != MOUNT_EMPTY)
		flags |= MOUNT_ATTR_RDONLY;
	return flags;
}

/* A detached copy of the mounts at a descriptor, which is closed. */
static int tree_clone(int fd, const struct mount *mount)
{
	CLOSED_ON_RETURN int source = fd, tree = -1;
	struct stat status;

	if (source < 0)
		return -1;
	if (mount->inode) {
		if (fstat(source, &status) < 0)
			return -1;
		if (status.st_ino != mount->inode || status.st_dev != mount->device)
			return errno_fail(ENOENT);
	}
	tree = (int)syscall(SYS_open_tree, source, "",
			    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
	if (tree < 0 || flags_add(tree, flags_of(mount), AT_RECURSIVE) < 0)
		return -1;
	return file_take(&tree);
}

/* Most paths are a single name, and need no walk. Gives -1 on failure. */
static int parent_make(int directory, const char *path, int *opened)
{
	if (!strchr(path, '/'))
		return directory;
	return *opened = file_make_directories(directory, path_parent(path), 0755);
}

int root_point_make(int directory, const char *name, bool is_directory)
{
	if (is_directory)
		return mkdirat(directory, name, 0755);
	return mknodat(directory, name, S_IFREG | 0644, 0);
}

/* Follows no link. One at the end is opened itself, and is harmless as a source or a target. */
static int place_open(int directory, const char *path, const struct mount *mount, bool creates)
{
	const int flags = O_PATH | O_NOFOLLOW | (mount->is_directory && creates ? O_DIRECTORY : 0);
	const int fd = file_open_exact(directory, path, flags);
	CLOSED_ON_RETURN int opened = -1;
	int parent;

	if (fd >= 0 || errno != ENOENT || !creates)
		return fd;
	parent = parent_make(directory, path, &opened);
	if (parent == -1 || root_point_make(parent, path_name(path), mount->is_directory) < 0)
		return -1;
	return file_open_exact(parent, path_name(path), flags);
}

/* With no content, it is the one empty file that covers every hidden one. */
static int file_make(const struct building *building, const char *name, const struct mount *mount)
{
	const struct rule *rule = rules_decide(&building->plan->rules, mount->path);
	const char *content = text_or(mount->content, rule->content);
	CLOSED_ON_RETURN int fd = -1;
	struct buffer bytes;

	if (!content)
		return fcntl(building->empty, F_DUPFD_CLOEXEC, 0);
	bytes = content_bytes(content, rule->is_escaped);
	fd = file_open_new(building->parts, name, text_after(content, "#!") ? 0755 : 0644);
	if (fd < 0 || file_write_all(fd, bytes.bytes, bytes.length) < 0)
		return -1;
	return openat(building->parts, name, O_PATH | O_CLOEXEC);
}

static int file_system_make(const struct building *building, const char *name, mode_t mode,
			    const char *type, unsigned long flags, const char *options)
{
	if (mkdirat(building->parts, name, mode) < 0)
		return -1;
	if (type && mount(type, path_join(building->parts_path, name), type, MS_NOSUID | flags,
			  options) < 0)
		return -1;
	return openat(building->parts, name, O_PATH | O_CLOEXEC);
}

/* If the kernel refuses every overlay, the directory is bound read-only instead. */
static int store_make(struct building *building, const struct mount *planned, bool *has_masks)
{
	struct mount made = *planned;
	const int fd = stores_make(&building->stores, planned, &made.read_only);

	if (made.read_only)
		notice("warning: %s is read-only in the sandbox: it can have no overlay (%s)",
		       planned->path, strerror(errno));
	*has_masks = !made.read_only;
	return tree_clone(fd, &made);
}

static int stores_prepare(struct building *building, const struct mounts *mounts)
{
	struct stores *stores = &building->stores;

	if (building->plan->mode != MODE_ONCALL)
		return 0;
	stores->memory_path = PARTS "/stores";
	stores->memory = file_system_make(
		building, "stores", 0755, "tmpfs", MS_NODEV,
		text_format("mode=700,size=%" PRIu64, building->plan->temporary_bytes));
	if (stores->memory < 0 || stores->descriptors < 0)
		return -1;
	return stores_open(stores, mounts);
}

static bool is_store(const struct mount *mount)
{
	return mount && (mount->kind == MOUNT_STORE || mount->kind == MOUNT_THROWAWAY);
}

/* Gives a mount that is ready to be moved into its place. */
static int tree_make(struct building *building, const struct mount *mount)
{
	const struct plan *plan = building->plan;
	const char *name = text_format("%u", building->serial++);

	switch (mount->kind) {
	case MOUNT_FRESH:
		return file_system_make(
			building, name, 0755, "tmpfs", MS_NODEV,
			text_format("mode=%o,size=%" PRIu64, mount->mode, plan->temporary_bytes));
	case MOUNT_TERMINALS:
		return file_system_make(building, name, 0755, "devpts", MS_NOEXEC,
					"newinstance,ptmxmode=0666,mode=620");
	case MOUNT_EMPTY:
	case MOUNT_PIN:
		return tree_clone(file_system_make(building, name, mount->mode ? mount->mode : 0755,
						   NULL, 0, NULL),
				  mount);
	case MOUNT_FILE:
		return tree_clone(file_make(building, name, mount), mount);
	case MOUNT_REDIRECT:
		if (symlinkat(mount->source, building->parts, name) < 0)
			return -1;
		return tree_clone(openat(building->parts, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
				  mount);
	case MOUNT_CONSOLE:
		if (!building->console)
			return errno_fail(ENOENT);
		return tree_clone(open(building->console, O_PATH | O_CLOEXEC), mount);
	case MOUNT_DEVICE:
		/* A container may have made the usual ones as links. */
		if (rules_decide(&plan->rules, mount->path)->access == ACCESS_DEVICES)
			return tree_clone(open(mount->source, O_PATH | O_CLOEXEC), mount);
		/* fall through */
	default:
		/* An earlier run may have deleted it from a layer. */
		return tree_clone(
			place_open(AT_FDCWD, mount->source, mount, mount->kind == MOUNT_LAYER),
			mount);
	}
}

/* In a store, the sandbox's version stays unless the host's is newer. */
static int copy_make(const struct plan *plan, int parent, const char *name,
		     const struct mount *mount)
{
	const char *path = text_or(mount->source, mount->path);
	const struct rule *rule = rules_decide(&plan->rules, path);
	CLOSED_ON_RETURN int from = -1, to = -1;
	struct stat hosts, own;

	if (!rule->content) {
		from = file_open_exact(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
		if (from < 0 || fstat(from, &hosts) < 0)
			return -1;
	}
	if (fstatat(parent, name, &own, AT_SYMLINK_NOFOLLOW) == 0) {
		if (rule->lasts && !rule->content && own.st_mtime >= hosts.st_mtime)
			return 0;
		if (unlinkat(parent, name, 0) < 0)
			return -1;
	}
	to = file_open_new(parent, name, 0600);
	if (to < 0)
		return -1;
	if (rule->content && file_write_all(to, rule->content, strlen(rule->content)) < 0)
		return -1;
	if (!rule->content && file_copy(from, to) < 0)
		return -1;
	/* An mtime of 0 tells leftovers_name() that the file is no work of the sandbox's. */
	return futimens(to, (struct timespec[2]){0});
}

static int entry_make(const struct plan *plan, int directory, const char *path,
		      const struct mount *mount, bool outer_is_store)
{
	CLOSED_ON_RETURN int opened = -1, made = -1;
	const int parent = parent_make(directory, path, &opened);

	if (parent < 0)
		return -1;
	if (mount->kind == MOUNT_COPY)
		return copy_make(plan, parent, path_name(path), mount);
	if (mount->kind == MOUNT_LINK) {
		/* A store may have the last run's link. */
		if (outer_is_store)
			unlinkat(parent, path_name(path), 0);
		return symlinkat(mount->source, parent, path_name(path));
	}
	made = file_make_directories(parent, path_name(path), mount->mode);
	return made < 0 ? -1 : 0;
}

int root_attach(int tree, int point)
{
	return (int)syscall(SYS_move_mount, tree, "", point, "",
			    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* rename() and rmdir() give EBUSY for a directory that is a mount point in any view. */
static int pin_underlay(const struct plan *plan, const struct mount *mount, int point)
{
	/* An earlier run may have deleted the directory from its layer, or from review's copy. */
	const char *views = plan->lowered.overlay.mount_root;
	const bool creates = views && path_below(mount->source, views);
	CLOSED_ON_RETURN int tree =
		tree_clone(place_open(AT_FDCWD, mount->source, mount, creates), mount);

	if (tree < 0)
		return -1;
	return root_attach(tree, point);
}

/* These are made inside the mount around them, and are no mounts themselves. */
static bool is_entry(const struct mount *mount)
{
	return mount->kind == MOUNT_LINK || mount->kind == MOUNT_DIRECTORY ||
	       mount->kind == MOUNT_COPY;
}

static int mount_make(struct building *building, const struct mount *mount,
		      const struct open_mount *outer)
{
	const char *path = path_name(building->plan->lowered.tree);
	bool is_ours = true, has_masks = mount->kind == MOUNT_LAYER;
	CLOSED_ON_RETURN int tree = -1, point = -1;

	if (outer->mount) {
		path = path_below(mount->path, outer->mount->path);
		/* Nothing is ever made in a directory of the host. */
		is_ours = outer->mount->kind != MOUNT_BIND && outer->mount->kind != MOUNT_DEVICE;
	}
	if (outer->has_masks && is_store(outer->mount) &&
	    tree_clear_way(outer->fd, path, mount->is_directory) < 0)
		return -1;
	if (is_entry(mount)) {
		if (!is_ours ||
		    entry_make(building->plan, outer->fd, path, mount, is_store(outer->mount)) == 0)
			return 0;
		return errno == EEXIST ? 0 : -1;
	}
	if (is_store(mount))
		tree = store_make(building, mount, &has_masks);
	else
		tree = tree_make(building, mount);
	if (tree < 0)
		return -1;
	point = place_open(outer->fd, path, mount, is_ours);
	if (point < 0)
		return -1;
	if (mount->kind == MOUNT_PIN && pin_underlay(building->plan, mount, point) < 0)
		return -1;
	if (root_attach(tree, point) < 0)
		return -1;
	*LIST_ADD(&building->around) =
		(struct open_mount){.mount = mount, .fd = file_take(&tree), .has_masks = has_masks};
	return 0;
}

/* Finishes the open mounts that the path is not below; for a NULL path, all. */
static int mounts_leave(struct building *building, const char *path)
{
	for (; building->around.count > 0; building->around.count--) {
		struct open_mount *last = &building->around.items[building->around.count - 1];

		if (path && path_below(path, last->mount->path))
			break;
		if (last->mount->kind == MOUNT_EMPTY &&
		    flags_add(last->fd, MOUNT_ATTR_RDONLY, 0) < 0)
			return -1;
		file_close(&last->fd);
	}
	return 0;
}

static int failure(const struct mount *mount, bool in_layer, struct error *error)
{
	if (errno == ENOSYS)
		return error_set(
			error, ERROR_UNSUPPORTED,
			"this kernel has no mount_setattr(); a sandbox needs Linux 5.12 or later");
	if (in_layer && (errno == ELOOP || errno == ENOTDIR))
		return error_set(
			error, ERROR_SESSION_DAMAGED,
			"the sandbox has put a link or a file in the way of %s, so it cannot be resumed; `land` what you need, and `close` it",
			mount->path);
	if (file_is_absent())
		return error_set(error, ERROR_SANDBOX_FAILED,
				 "%s changed while the sandbox was being built; run it again",
				 mount->path);
	return error_errno(error, ERROR_SANDBOX_FAILED, "cannot mount %s (%s)", mount->path,
			   mount->origin);
}

/* Whether the host has removed the path since the plan. The guard mounts it if it comes back. */
static bool has_gone(const struct mount *mount, const struct mount *outer)
{
	struct stat status;
	const bool is_followed = mount->is_guarded || (outer && outer->has_entries);
	const bool is_missing = is_followed && lstat(mount->path, &status) < 0 && errno == ENOENT;

	errno = ENOENT;
	return is_missing && (mount->read_only || !mount->is_directory);
}

/* Its owner may save a file by rename between our open and our mount. */
static int mount_make_patiently(struct building *building, const struct mount *mount,
				const struct open_mount *outer)
{
	for (int tries = 1; mount_make(building, mount, outer) < 0; tries++) {
		if (errno != ENOENT)
			return -1;
		if (has_gone(mount, outer->mount))
			return 0;
		if (mount->is_directory || tries == ROOT_MOST_TRIES)
			return -1;
	}
	return 0;
}

static bool is_in_layer(const struct mount *mount, const struct mount *outer)
{
	return mount->kind == MOUNT_LAYER || mount->kind == MOUNT_PIN ||
	       (outer && outer->kind == MOUNT_LAYER);
}

static int mounts_make(struct building *building, const struct mounts *mounts, struct error *error)
{
	LIST_EACH (mount, mounts) {
		struct open_mount outer = {.fd = building->parts};

		if (mounts_leave(building, mount->path) < 0)
			return failure(mount, false, error);
		if (building->around.count > 0)
			outer = building->around.items[building->around.count - 1];
		if (mount->only_without_overlay && outer.has_masks) {
			/* A whiteout hides it, and an empty one of the sandbox's own takes its
			 * place. */
			if (mount->is_directory && is_store(outer.mount))
				close(file_make_directories(
					outer.fd, path_below(mount->path, outer.mount->path),
					0755));
			continue;
		}
		if (mount->is_deferred || (mount->kind == MOUNT_CONSOLE && !building->console))
			continue;
		if (mount_make_patiently(building, mount, &outer) < 0)
			return failure(mount, is_in_layer(mount, outer.mount), error);
	}
	if (mounts_leave(building, NULL) < 0)
		return failure(mounts->items, false, error);
	return 0;
}

static int parts_make(struct building *building)
{
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return -1;
	if (mount("sandbox", PARTS, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0700") < 0)
		return -1;
	building->parts = open(PARTS, O_PATH | O_CLOEXEC);
	if (building->parts < 0)
		return -1;
	building->empty = openat(building->parts, "empty", O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	return building->empty;
}

int root_build(const struct plan *plan, const struct mounts *mounts, bool keeps_stores,
	       struct error *error)
{
	struct building building = {
		.plan = plan,
		.console = ttyname(STDOUT_FILENO),
		.parts_path = PARTS,
		.stores = {.plan = plan,
			   .keeps = keeps_stores,
			   .descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC)}};
	mode_t mask = umask(0);

	if (parts_make(&building) < 0) {
		if (errno == EPERM || errno == EACCES)
			return namespace_forbidden(strerror(errno), error);
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot mount a tmpfs");
	}
	if (stores_prepare(&building, mounts) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED,
				   "cannot prepare the stores of packages");
	if (mounts_make(&building, mounts, error) < 0)
		return -1;
	umask(mask);
	if (mount(PARTS, path_parent(plan->lowered.tree), NULL, MS_MOVE, NULL) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED,
				   "cannot move the sandbox's tree to %s", plan->lowered.tree);
	/* What the guard mounts in the tree later then appears in the sandbox. */
	if (mount(NULL, plan->lowered.tree, NULL, MS_REC | MS_SHARED, NULL) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot share the sandbox's tree");
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
		return 0;
	if (errno != EPERM)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot mount /proc");
	return error_set(
		error, ERROR_NAMESPACES_FORBIDDEN,
		"cannot mount /proc, because a container masks parts of it; in Docker, add --security-opt systempaths=unconfined");
}

int root_make_again(const struct plan *plan, const struct mount *mount, unsigned serial)
{
	const char *path = path_parent(plan->lowered.tree);
	CLOSED_ON_RETURN int parts = open(path, O_PATH | O_CLOEXEC);
	CLOSED_ON_RETURN int empty = openat(parts, "empty", O_PATH | O_CLOEXEC), made = -1;
	struct building building = {
		.plan = plan, .parts_path = path, .parts = parts, .empty = empty, .serial = serial};

	if (empty < 0)
		return -1;
	made = tree_make(&building, mount);
	if (made < 0)
		return -1;
	if (mount->kind == MOUNT_EMPTY && flags_add(made, MOUNT_ATTR_RDONLY, 0) < 0)
		return -1;
	return file_take(&made);
}

int root_build_aside(const struct plan *plan, const struct mounts *mounts, unsigned *serial,
		     struct error *error)
{
	const char *path = path_parent(plan->lowered.tree);
	CLOSED_ON_RETURN int parts = open(path, O_PATH | O_CLOEXEC);
	CLOSED_ON_RETURN int empty = openat(parts, "empty", O_PATH | O_CLOEXEC), tree = -1;
	struct plan aside = *plan;
	struct building building = {.plan = &aside,
				    .parts_path = path,
				    .parts = parts,
				    .empty = empty,
				    .serial = *serial};
	int result;

	if (empty < 0)
		return failure(mounts->items, false, error);
	aside.lowered.tree = text_format("%s/%u", path, building.serial++);
	result = mounts_make(&building, mounts, error);
	*serial = building.serial;
	LIST_EACH (open, &building.around)
		file_close(&open->fd);
	if (result < 0)
		return -1;
	tree = open(aside.lowered.tree, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (tree < 0)
		return failure(mounts->items, false, error);
	return file_take(&tree);
}
