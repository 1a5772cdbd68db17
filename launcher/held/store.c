#include "launcher/held/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/path.h"
#include "base/record.h"
#include "base/tree.h"
#include "policy/host/git_config.h"

#define RECORD "record"

enum {
	LARGEST_RECORD = 256 << 20,
	/* For one root. A file past it counts as changed, and only review reads it. */
	MOST_READ = 16 << 20,
	DEEPEST = 64,
	MOST_TRIES = 5,
};

/* The time of a version that the sandbox has not written to. */
static const struct timespec untouched = {.tv_sec = 1};

static const struct member of_root[] = {{MEMBER(held_root, path, MEMBER_TEXT)},
					{MEMBER(held_root, is_settings, MEMBER_NUMBER)},
					{MEMBER(held_root, only_for, MEMBER_TEXT)},
					{0}};
static const struct member of_file[] = {{MEMBER(held_file, path, MEMBER_TEXT)},
					{MEMBER(held_file, mode, MEMBER_NUMBER)},
					{MEMBER(held_file, content, MEMBER_TEXT)},
					{0}};
static const struct member of_landed[] = {
	{MEMBER(held_landed, serial, MEMBER_TEXT)},
	{MEMBER(held_landed, root, MEMBER_STRUCT), .members = of_root},
	{MEMBER(held_landed, base, MEMBER_STRUCT), .members = of_file},
	{MEMBER(held_landed, own, MEMBER_STRUCT), .members = of_file},
	{0}};
static const struct member of_store[] = {{MEMBER_LIST_OF(held, roots, of_root)},
					 {MEMBER_LIST_OF(held, base, of_file)},
					 {MEMBER_LIST_OF(held, landed, of_landed)},
					 {0}};

/* The result for a call that has failed: a path that is not there is no failure. */
static int unless_absent(void)
{
	return file_is_absent() ? 0 : -1;
}

/* A root's path becomes a name in the store. */
static bool is_clean_path(const char *path)
{
	return path && *path == '/' && path[1] && text_equal(path_clean(path), path);
}

static int record_load(struct held *held)
{
	struct strings fields;
	bool is_sound;

	if (file_read(held->fd, RECORD, O_NOFOLLOW, LARGEST_RECORD, &held->earlier) < 0)
		return errno == ENOENT ? 0 : -1;
	fields = record_split(&held->earlier);
	is_sound = record_read(&fields, of_store, held);
	LIST_EACH (root, &held->roots)
		is_sound &= is_clean_path(root->path);
	LIST_EACH (file, &held->base)
		is_sound &= file->path != NULL;
	LIST_EACH (landed, &held->landed)
		is_sound &= landed->root.path && landed->base.path && landed->own.path;
	if (is_sound)
		return 0;
	return errno_fail(EBADMSG);
}

/* The last run to use a store removes it, perhaps while another waits for it. */
int held_open(struct held *held, const char *path, bool makes)
{
	*held = (struct held){.path = path, .fd = -1};
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		struct stat locked, named;

		file_close(&held->fd);
		if (makes)
			held->fd = file_make_directories(AT_FDCWD, path, 0700);
		else
			held->fd = file_open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
		if (held->fd < 0 && (!makes || errno != ENOENT))
			return -1;
		if (held->fd < 0)
			continue;
		if (flock(held->fd, LOCK_EX) < 0 || fstat(held->fd, &locked) < 0)
			return -1;
		if (stat(path, &named) == 0 && named.st_ino == locked.st_ino)
			return record_load(held);
	}
	return -1;
}

int held_save(struct held *held, enum durability durability)
{
	struct buffer record = {0};

	buffer_add(&record, "", 0);
	record_write(&record, of_store, held);
	if (durability == FILE_CACHED && buffer_equal(&record, &held->earlier))
		return 0;
	held->earlier = record;
	return file_replace(held->fd, RECORD, &record, durability);
}

void held_close(struct held *held)
{
	file_close(&held->fd);
}

/* Without its record, the rest counts as what a killed launch has left. */
int held_remove(const struct held *held)
{
	if (unlinkat(held->fd, RECORD, 0) < 0 && errno != ENOENT)
		return -1;
	return tree_remove(AT_FDCWD, held->path);
}

bool held_is_untouched(const struct stat *status)
{
	return time_equal(status->st_mtim, untouched);
}

const struct held_root *held_root_of(const struct held *held, const char *path)
{
	return path_find_nearest(held->roots.items, held->roots.count, sizeof(struct held_root),
				 path);
}

static void roots_remove(struct held *held, const char *top)
{
	struct held_roots kept = {0};

	LIST_EACH (root, &held->roots)
		if (!path_below(root->path, top))
			*LIST_ADD(&kept) = *root;
	held->roots = kept;
}

void held_root_add(struct held *held, struct held_root root)
{
	const struct held_root *known = held_root_of(held, root.path);

	if (known && !text_equal(known->path, root.path))
		return;
	roots_remove(held, root.path);
	*LIST_ADD(&held->roots) = root;
	qsort(held->roots.items, held->roots.count, sizeof(root), path_compare);
}

static int own_remove(const struct held *held, const char *name)
{
	CLOSED_ON_RETURN int parent = file_open_exact(held->fd, path_parent(name), OPEN_TO_SEARCH);

	if (parent < 0)
		return unless_absent();
	return tree_remove(parent, path_name(name));
}

int held_root_drop(struct held *held, struct held_root root)
{
	struct held_files kept = {0};

	LIST_EACH (file, &held->base)
		if (!path_below(file->path, root.path))
			*LIST_ADD(&kept) = *file;
	held->base = kept;
	roots_remove(held, root.path);
	/* The record comes first, or a kill would leave what reads as the sandbox's deletions. */
	if (held_save(held, FILE_CACHED) < 0)
		return -1;
	return own_remove(held, held_name(root.path, root.is_settings));
}

struct held_file held_find(const struct held_files *files, const char *path)
{
	const struct held_file *file = path_find(files->items, files->count, sizeof(*file), path);

	return file ? *file : (struct held_file){.path = path};
}

void held_set_base(struct held *held, struct held_file file)
{
	struct held_files *base = &held->base;
	const size_t at = path_seek(base->items, base->count, sizeof(file), file.path);

	if (at == base->count || !text_equal(base->items[at].path, file.path)) {
		if (!file.mode)
			return;
		(void)LIST_ADD(base);
		memmove(base->items + at + 1, base->items + at,
			(base->count - 1 - at) * sizeof(file));
	}
	base->items[at] = file;
}

bool held_same(struct held_file one, struct held_file other)
{
	return one.mode == other.mode && (!one.mode || text_equal(one.content, other.content));
}

struct held_file held_of_text(const char *path, mode_t mode, const char *text)
{
	return (struct held_file){path, mode, bytes_escape(text, strlen(text))};
}

const char *held_text(struct held_file file)
{
	const struct buffer bytes = text_unescape(text_or(file.content, ""));

	return buffer_text(&bytes);
}

struct reading {
	struct held_files *files;
	size_t left;
	/* They are the sandbox's, and their modes must keep nothing from us. */
	bool admits;
	/* It is the hooks of a git directory. */
	bool has_samples;
};

static const char *content_read(struct reading *reading, int directory, const char *name,
				const struct stat *status)
{
	struct buffer content = {0};

	if (S_ISLNK(status->st_mode)) {
		const char *target = file_link_target(directory, name);

		return target ? bytes_escape(target, strlen(target)) : NULL;
	}
	if (file_read(directory, name, O_NOFOLLOW, reading->left, &content) < 0)
		return NULL;
	reading->left -= content.length;
	return bytes_escape(buffer_text(&content), content.length);
}

/* A link's permissions mean nothing. */
static mode_t mode_of(const struct stat *status)
{
	if (S_ISLNK(status->st_mode))
		return S_IFLNK;
	return status->st_mode & (S_IFMT | 0777);
}

static int entry_read(struct reading *reading, int directory, const char *name, const char *path,
		      int depth)
{
	CLOSED_ON_RETURN int fd = -1;
	struct strings names;
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return unless_absent();
	if (reading->admits && file_admit_owner(directory, name, &status) < 0)
		return -1;
	if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
		*LIST_ADD(reading->files) = (struct held_file){
			.path = path,
			.mode = mode_of(&status),
			.content = content_read(reading, directory, name, &status),
			.is_torn = !status.st_size && held_is_untouched(&status)};
	if (!S_ISDIR(status.st_mode) || depth > DEEPEST)
		return 0;
	fd = file_open_exact(directory, name, O_RDONLY | O_DIRECTORY);
	if (fd < 0 || file_list(fd, ".", &names) < 0)
		return unless_absent();
	LIST_EACH (inner, &names) {
		if (depth == 0 && reading->has_samples &&
		    text_equal(strrchr(*inner, '.'), ".sample"))
			continue;
		if (entry_read(reading, fd, *inner, path_join(path, *inner), depth + 1) < 0)
			return -1;
	}
	return 0;
}

static int tree_read(int root, const char *name, const char *path, struct held_files *files)
{
	CLOSED_ON_RETURN int parent = file_open_exact(root, path_parent(name), OPEN_TO_SEARCH);
	struct reading reading = {.files = files, .left = MOST_READ, .admits = root != AT_FDCWD};

	reading.has_samples = text_equal(path_name(path), "hooks") &&
			      access(path_join(path_parent(path), "HEAD"), F_OK) == 0;
	*files = (struct held_files){0};
	if (parent < 0)
		return unless_absent();
	return entry_read(&reading, parent, path_name(name), path, 0);
}

int held_read_project(const char *path, struct held_files *files)
{
	return tree_read(AT_FDCWD, path, path, files);
}

/* Git's settings cannot be deleted, so whatever is no such file counts as its base. */
int held_read_own(const struct held *held, struct held_root root, struct held_files *files)
{
	const int result =
		tree_read(held->fd, held_name(root.path, root.is_settings), root.path, files);
	const struct held_file own = held_find(files, root.path);

	if (!root.is_settings || (result == 0 && S_ISREG(own.mode) && own.content))
		return result;
	*files = (struct held_files){0};
	*LIST_ADD(files) = (struct held_file){.path = root.path, .is_torn = true};
	return 0;
}

static int regular_fill(int parent, const char *name, struct held_file file)
{
	const struct buffer bytes = text_unescape(file.content);
	CLOSED_ON_RETURN int fd = openat(
		parent, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

	if (fd < 0 || file_write_all(fd, buffer_text(&bytes), bytes.length) < 0)
		return -1;
	if (ftruncate(fd, (off_t)bytes.length) < 0)
		return -1;
	if (fchmod(fd, file.mode & 0777) < 0)
		return -1;
	if (!bytes.length)
		return 0;
	return futimens(fd, (struct timespec[]){untouched, untouched});
}

static int regular_overwrite(int parent, const char *name, struct held_file file)
{
	if (fchmodat(parent, name, 0600, 0) < 0)
		return -1;
	return regular_fill(parent, name, file);
}

static int regular_replace(int parent, const char *name, struct held_file file)
{
	static const char draft[] = ".botmux-draft-held";

	if (tree_remove(parent, draft) < 0 || regular_fill(parent, draft, file) < 0)
		return -1;
	return renameat(parent, draft, parent, name);
}

int held_make_way(const struct held *held, struct held_root root, const char *path)
{
	const char *name = held_name(path, root.is_settings), *own = path_name(path_parent(name));
	CLOSED_ON_RETURN int all = -1;

	if (!root.is_settings) {
		if (tree_clear_way(held->fd, name, false) < 0)
			return -1;
		return file_make_directories(held->fd, path_parent(name), 0755);
	}
	all = file_reclaim_directory(held->fd, HELD_SETTINGS);
	if (all < 0 || tree_clear_way(all, own, true) < 0)
		return -1;
	return file_reclaim_directory(all, own);
}

int held_write_own(const struct held *held, struct held_root root, struct held_file file)
{
	const char *name = held_name(file.path, root.is_settings);
	CLOSED_ON_RETURN int parent = -1;
	struct stat status = {0};

	if (!file.mode)
		return own_remove(held, name);
	parent = held_make_way(held, root, file.path);
	if (parent < 0)
		return -1;
	fstatat(parent, path_name(name), &status, AT_SYMLINK_NOFOLLOW);
	if ((S_ISDIR(status.st_mode) || S_ISLNK(file.mode)) &&
	    tree_remove(parent, path_name(name)) < 0)
		return -1;
	if (!S_ISREG(file.mode))
		return symlinkat(held_text(file), parent, path_name(name));
	/* A root is mounted, and the mount would keep showing a file that was replaced. */
	if (S_ISREG(status.st_mode) && !root.is_settings && text_equal(file.path, root.path))
		return regular_overwrite(parent, path_name(name), file);
	return regular_replace(parent, path_name(name), file);
}

static bool is_changed(struct held_root root, struct held_file base, struct held_file own)
{
	const char *text;

	if (own.is_torn || held_same(base, own))
		return false;
	if (!root.is_settings || !base.content)
		return true;
	text = held_text(base);
	return !text_equal(text, git_config_merge(text, text, held_text(own), &(bool){false}));
}

int held_changes(const struct held *held, struct held_root root, struct held_files *changed)
{
	const struct held_files *base = &held->base;
	struct held_files own;

	*changed = (struct held_files){0};
	if (held_read_own(held, root, &own) < 0)
		return -1;
	LIST_EACH (file, &own)
		if (is_changed(root, held_find(base, file->path), *file))
			*LIST_ADD(changed) = *file;
	for (size_t at = path_seek(base->items, base->count, sizeof(*base->items), root.path);
	     at < base->count && path_below(base->items[at].path, root.path); at++) {
		const struct held_file gone = held_find(&own, base->items[at].path);

		/* A root is mounted, so no sandbox has deleted it. */
		if (base->items[at].mode && !gone.mode && !text_equal(gone.path, root.path))
			*LIST_ADD(changed) = gone;
	}
	if (changed->items)
		qsort(changed->items, changed->count, sizeof(*changed->items), path_compare);
	return 0;
}

struct held_roots held_changed_roots(const char *path)
{
	struct held held = {.fd = file_open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY)};
	struct held_roots roots = {0};

	if (held.fd >= 0 && record_load(&held) == 0)
		LIST_EACH (root, &held.roots) {
			struct held_files changed;

			if (held_changes(&held, *root, &changed) < 0 || changed.count)
				*LIST_ADD(&roots) = *root;
		}
	held_close(&held);
	return roots;
}
