#include "review/disk/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

enum {
	/* Each fsync() waits for the disk, so for more it is quicker to sync their file system. */
	MOST_SYNCED_SINGLY = 200
};

struct place on_host(const char *path)
{
	return (struct place){.root = AT_FDCWD, .path = path};
}

struct place place_parent(struct place place)
{
	return (struct place){.root = place.root, .path = path_parent(place.path)};
}

bool place_is_too_deep(const char *path, int depth)
{
	enum {
		/* A level may hold two descriptors, and macOS gives a process 256. */
		DEEPEST = PATH_MAX > 1024 ? 256 : 96,
		/* Leaves room for two more names: an entry, and a draft beside it. */
		LONGEST = PATH_MAX - 2 * (NAME_MAX + 1),
	};

	return depth > DEEPEST || strlen(path) > LONGEST;
}

static int place_open_as(struct place place, int flags)
{
	if (place.root == -1) {
		errno = ENOENT;
		return -1;
	}
	return file_open_exact(place.root, place.path, O_RDONLY | flags);
}

int place_open_directory(struct place place)
{
	return place_open_as(place, O_DIRECTORY);
}

int place_look(struct place place, struct stat *status)
{
	CLOSED_ON_RETURN int opened = -1;
	int parent = place.root;

	if (place.root == -1 || strchr(place.path, '/')) {
		opened = place_open_directory(place_parent(place));
		parent = opened;
	}
	if (parent != -1 &&
	    fstatat(parent, path_name(place.path), status, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	*status = (struct stat){0};
	return file_is_absent() ? 0 : -1;
}

int place_open(struct place place, struct stat *status)
{
	CLOSED_ON_RETURN int fd = place_open_as(place, O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, status) < 0)
		return -1;
	if (!S_ISREG(status->st_mode)) {
		errno = ENOENT;
		return -1;
	}
	return file_take(&fd);
}

int place_read(struct place place, size_t limit, struct buffer *content)
{
	struct stat status;
	CLOSED_ON_RETURN int fd = place_open(place, &status);

	*content = (struct buffer){0};
	if (fd < 0)
		return -1;
	return file_read_all(fd, limit, content);
}

const char *place_link_target(struct place place)
{
	CLOSED_ON_RETURN int parent = place_open_directory(place_parent(place));
	const char *target;

	if (parent < 0)
		return NULL;
	target = file_link_target(parent, path_name(place.path));
	if (!target && errno == EINVAL)
		errno = ENOENT;
	return target;
}

static bool bytes_match(int one, int other)
{
	char ours[32768], theirs[sizeof(ours)];
	ssize_t length;

	do {
		length = read(one, ours, sizeof(ours));
		if (length < 0 || read(other, theirs, sizeof(theirs)) != length)
			return false;
		if (memcmp(ours, theirs, (size_t)length) != 0)
			return false;
	} while (length > 0);
	return true;
}

bool place_match(struct place one, struct place other, mode_t mode)
{
	CLOSED_ON_RETURN int ours = -1, theirs = -1;
	struct stat our_status, their_status;

	if (S_ISLNK(mode))
		return text_equal(place_link_target(one), place_link_target(other));
	ours = place_open(one, &our_status);
	theirs = place_open(other, &their_status);
	if (ours < 0 || theirs < 0 || our_status.st_size != their_status.st_size)
		return false;
	return bytes_match(ours, theirs);
}

/* A link is synced with its directory. Some file systems cannot sync a directory at all. */
static int place_sync(struct place place)
{
	CLOSED_ON_RETURN int fd = place_open_as(place, O_NONBLOCK | O_NOCTTY);

	if (fd < 0 && (file_is_absent() || errno == ENXIO || errno == EACCES))
		return 0;
	if (fd < 0)
		return -1;
	if (fsync(fd) == 0 || errno == EINVAL)
		return 0;
	return -1;
}

static int file_systems_sync(const struct places *places)
{
	LIST(dev_t) synced = {0};

	LIST_EACH (place, places) {
		CLOSED_ON_RETURN int fd = place_open_directory(*place);
		bool is_synced = false;
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0)
			continue;
		LIST_EACH (device, &synced)
			is_synced |= *device == status.st_dev;
		if (is_synced)
			continue;
		if (file_sync_all(fd) < 0)
			return -1;
		*LIST_ADD(&synced) = status.st_dev;
	}
	return 0;
}

static int place_order(const void *one, const void *other)
{
	const struct place *first = one, *second = other;

	if (first->root != second->root)
		return first->root - second->root;
	return strcmp(first->path, second->path);
}

static struct places without_repeats(struct places places)
{
	struct places unique = {0};

	if (places.items)
		qsort(places.items, places.count, sizeof(*places.items), place_order);
	LIST_EACH (place, &places)
		if (place == places.items || place_order(place - 1, place) != 0)
			*LIST_ADD(&unique) = *place;
	return unique;
}

int places_sync(const struct places *places)
{
	struct places all = {0};

	LIST_EACH (place, places)
		*LIST_ADD(&all) = place_parent(*place);
	all = without_repeats(all);
	if (places->count > MOST_SYNCED_SINGLY)
		return file_systems_sync(&all);
	LIST_EACH (place, places)
		*LIST_ADD(&all) = *place;
	all = without_repeats(all);
	LIST_EACH (place, &all)
		if (place_sync(*place) < 0)
			return -1;
	return 0;
}
