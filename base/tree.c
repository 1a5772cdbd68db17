#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#ifdef __APPLE__
#include <sys/attr.h>
#endif

enum {
	/* Each level holds a descriptor and a stack frame. */
	DEEPEST = 64,
	/* AppArmor refuses a path of more than 8 KB, even one that is reached by descriptor. */
	DEEPEST_REMOVED = 16,
};

struct removal {
	int top;
	dev_t device;
	unsigned long hoisted;
};

static int directory_open(int directory, const char *name)
{
	return openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Moves a directory that lies too deep to the top of the tree, for a later round. */
static int hoist(struct removal *removal, int directory, const char *name)
{
	while (renameat(directory, name, removal->top,
			text_format(".deep-%lu", removal->hoisted++)) < 0)
		if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
			return -1;
	return 0;
}

static int entry_remove(struct removal *removal, int directory, const char *name, int depth);

static int entries_remove(struct removal *removal, int directory, int depth)
{
	struct memory_block *mark = memory_mark();
	struct strings names;
	int result = file_list(directory, ".", &names);

	for (size_t at = 0; result == 0 && at < names.count; at++)
		result = entry_remove(removal, directory, names.items[at], depth + 1);
	memory_release(mark);
	return result;
}

static int entry_remove(struct removal *removal, int directory, const char *name, int depth)
{
	CLOSED_ON_RETURN int fd = -1;
	struct stat status;
	unsigned long hoisted;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
#ifdef __APPLE__
	if (status.st_flags & (UF_IMMUTABLE | UF_APPEND))
		setattrlistat(directory, name,
			      &(struct attrlist){ATTR_BIT_MAP_COUNT, .commonattr = ATTR_CMN_FLAGS},
			      &(uint32_t){status.st_flags & ~(uint32_t)(UF_IMMUTABLE | UF_APPEND)},
			      sizeof(uint32_t), FSOPT_NOFOLLOW);
#endif
	if (!S_ISDIR(status.st_mode))
		return unlinkat(directory, name, 0);
	if (depth > 0 && status.st_dev != removal->device) {
		/* Enter no other device. An empty subvolume is removed; a mount is EBUSY. */
		return unlinkat(directory, name, AT_REMOVEDIR);
	}
	if ((status.st_mode & S_IRWXU) != S_IRWXU &&
	    fchmodat(directory, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (depth > DEEPEST_REMOVED)
		return hoist(removal, directory, name);
	fd = directory_open(directory, name);
	if (fd < 0)
		return -1;
	if (depth == 0)
		*removal = (struct removal){.top = fd, .device = status.st_dev};
	do {
		hoisted = removal->hoisted;
		if (entries_remove(removal, fd, depth) < 0)
			return -1;
	} while (depth == 0 && hoisted != removal->hoisted);
	return unlinkat(directory, name, AT_REMOVEDIR);
}

int tree_remove(int directory, const char *name)
{
	struct removal removal = {.top = -1};

	return entry_remove(&removal, directory, name, 0);
}

/* A file with several names, which takes its room here only if all of those are here. */
struct linked {
	ino_t inode;
	nlink_t names;
	blkcnt_t blocks;
};

struct sizing {
	uint64_t blocks;
	LIST(struct linked) linked;
};

static void entry_size(struct sizing *sizing, int directory, const char *name, int depth)
{
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (!S_ISDIR(status.st_mode) && status.st_nlink > 1)
		*LIST_ADD(&sizing->linked) =
			(struct linked){status.st_ino, status.st_nlink, status.st_blocks};
	else
		sizing->blocks += (uint64_t)status.st_blocks;
	if (S_ISDIR(status.st_mode) && depth < DEEPEST)
		fd = directory_open(directory, name);
	if (fd >= 0)
		file_list(fd, ".", &names);
	LIST_EACH (entry, &names)
		entry_size(sizing, fd, *entry, depth + 1);
}

static int inode_order(const void *one, const void *other)
{
	const struct linked *first = one, *second = other;

	return (first->inode > second->inode) - (first->inode < second->inode);
}

uint64_t tree_size(int directory, const char *name)
{
	struct memory_block *mark = memory_mark();
	struct sizing sizing = {0};
	nlink_t seen = 0;

	entry_size(&sizing, directory, name, 0);
	if (sizing.linked.items)
		qsort(sizing.linked.items, sizing.linked.count, sizeof(struct linked), inode_order);
	LIST_EACH (file, &sizing.linked) {
		if (file > sizing.linked.items && file[-1].inode != file->inode)
			seen = 0;
		if (++seen == file->names)
			sizing.blocks += (uint64_t)file->blocks;
	}
	memory_release(mark);
	return sizing.blocks * 512;
}

static bool is_directory_entry(DIR *directory, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

static enum walk_step directory_search(const char *top, const struct searcher *searcher,
				       struct strings *queue)
{
	char path[PATH_MAX + NAME_MAX + 2];
	CLOSED_ON_RETURN int fd = file_open_exact(AT_FDCWD, top, O_RDONLY | O_DIRECTORY);
	DIR *directory = NULL;
	enum walk_step step = WALK_PAST;
	char *name;

	if (strlen(top) < PATH_MAX)
		directory = file_stream(&fd);
	if (!directory) {
		if (searcher->closed && !file_is_absent())
			searcher->closed(searcher->context, top);
		return WALK_PAST;
	}
	name = path + snprintf(path, sizeof(path), "%s/", top[1] ? top : "");
	while (step != WALK_STOP) {
		const struct dirent *entry;

		errno = 0;
		entry = readdir(directory);
		if (!entry)
			break;
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		memcpy(name, entry->d_name, strlen(entry->d_name) + 1);
		step = searcher->entry(searcher->context, path,
				       is_directory_entry(directory, entry));
		if (step == WALK_INTO)
			strings_add(queue, text_copy(path, strlen(path)));
	}
	if (searcher->closed && step != WALK_STOP && errno && errno != ENOENT)
		searcher->closed(searcher->context, top);
	closedir(directory);
	return step;
}

void tree_search(const char *top, const struct searcher *searcher)
{
	struct strings queue = {0};

	strings_add(&queue, top);
	for (size_t at = 0; at < queue.count; at++)
		if (directory_search(queue.items[at], searcher, &queue) == WALK_STOP)
			return;
}

int tree_clear_way(int directory, const char *path, bool is_directory)
{
	const size_t length = strcspn(path, "/");
	const char *name = text_copy(path, length);
	CLOSED_ON_RETURN int inner = -1;
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISDIR(status.st_mode) != (path[length] || is_directory))
		return tree_remove(directory, name);
	if (!path[length])
		return 0;
	inner = file_open_exact(directory, name, OPEN_TO_SEARCH);
	if (inner < 0)
		return -1;
	return tree_clear_way(inner, path + length + 1, is_directory);
}
