#include "review/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/plan.h"

#define KEPT_OBJECTS "objects"

enum {
	LARGEST_MERGED = 16 << 20,
	/* What one command keeps of the files that cannot be merged. */
	MOST_UNMERGEABLE = 16 << 20,
	/* Git calls a file binary if this many bytes at its start have a NUL. */
	TELLING_BYTES = 8000,
};

/* Holes and hard links cost a sandbox nothing, and would cost us their full size to read. */
static const uint64_t most_inflated = 4ULL << 30;

bool store_affords(struct store *store, const struct stat *status)
{
	const uint64_t size = (uint64_t)status->st_size;
	uint64_t share = (uint64_t)status->st_blocks * 512;

	if (status->st_nlink > 1)
		share /= status->st_nlink;
	if (size <= share)
		return true;
	if (size - share > most_inflated - store->inflated)
		return false;
	store->inflated += size - share;
	return true;
}

static int unreadable(struct place place, enum reason *reason, struct error *error)
{
	if (errno == EACCES)
		*reason = SKIP_UNREADABLE;
	else if (file_is_absent() || errno == ENXIO || errno == EWOULDBLOCK)
		*reason = SKIP_BUSY;
	else
		return error_errno(error, ERROR_SYSTEM, "cannot read %s", place.path);
	return 0;
}

static int staged_create(struct store *store, struct version *version, struct error *error)
{
	int fd;

	if (git_prepare(store->git, error) < 0)
		return -1;
	version->id = NULL;
	version->staged = git_stage_name(store->git);
	fd = git_create(store->git, version->staged);
	if (fd < 0)
		return git_cannot_write(store->git, error);
	return fd;
}

int store_stage_text(struct store *store, const char *text, struct version *version,
		     struct error *error)
{
	CLOSED_ON_RETURN int fd = staged_create(store, version, error);

	if (fd < 0)
		return -1;
	if (file_write_all(fd, text, strlen(text)) < 0)
		return git_cannot_write(store->git, error);
	return 0;
}

int store_stage(struct store *store, struct place place, struct version *version,
		enum reason *reason, struct error *error)
{
	CLOSED_ON_RETURN int from = -1, to = -1;
	struct stat status;

	*reason = REASON_NONE;
	if (S_ISLNK(version->mode)) {
		const char *target = place_link_target(place);

		if (!target)
			return unreadable(place, reason, error);
		return store_stage_text(store, target, version, error);
	}
	from = place_open(place, &status);
	if (from < 0)
		return unreadable(place, reason, error);
	/* The owner's own files are as large as the owner likes. */
	if (place.root != AT_FDCWD && !store_affords(store, &status)) {
		*reason = SKIP_INFLATED;
		return 0;
	}
	to = staged_create(store, version, error);
	if (to < 0)
		return -1;
	if (make_bytes(from, to, &status) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot copy %s to %s",
				   path_name(place.path), store->git->session_path);
	return 0;
}

struct content store_content(const struct store *store, const struct version *version)
{
	return (struct content){.mode = version->mode,
				.source = git_stage_place(store->git, version->staged)};
}

/* With a directory, git also writes the objects there. */
static int files_hash(struct store *store, const struct versions *versions, const char *directory,
		      struct error *error)
{
	const char *variable = directory ? text_format("GIT_OBJECT_DIRECTORY=%s", directory) : NULL;
	struct buffer input = {0};
	const struct git_call call = {.arguments =
					      ARGUMENTS("hash-object", "--no-filters",
							"--stdin-paths", directory ? "-w" : NULL),
				      .variables = ARGUMENTS(variable),
				      .input = &input};
	struct strings ids;

	if (!versions->count)
		return 0;
	LIST_EACH (version, versions)
		buffer_format(&input, "%s\n", git_quoted((*version)->staged));
	if (git_lines(store->git, call, &ids, error) < 0)
		return -1;
	if (ids.count != versions->count)
		return error_set(error, ERROR_HELPER_DIED, "git hashed %zu files of %zu", ids.count,
				 versions->count);
	for (size_t at = 0; at < ids.count; at++)
		versions->items[at]->id = ids.items[at];
	return 0;
}

int store_identify(struct store *store, const struct versions *versions, struct error *error)
{
	const char *directory = store->shows_lines ? git_stage_path(store->git, "objects") : NULL;
	struct versions unknown = {0};

	LIST_EACH (version, versions)
		if ((*version)->staged && !(*version)->id)
			*LIST_ADD(&unknown) = *version;
	return files_hash(store, &unknown, directory, error);
}

struct strings store_borrowed(const struct store *store)
{
	static const char *const trees[] = {STORE_BORROWED, COPY_SHARED};
	struct strings directories = {0};

	LIST_EACH (repository, store->repositories)
		TABLE_EACH (tree, trees) {
			const char *path = text_format("%s/%s%s/objects", store->git->session_path,
						       *tree, repository->common_dir);

			if (access(path, F_OK) == 0)
				strings_add(&directories, git_quoted(path));
		}
	return directories;
}

static const char *kept_path(const struct store *store)
{
	return path_join(store->git->session_path, STORE_KEPT);
}

/* Use this only to read: a write would make git touch the owner's packs that have the object. */
static const char *readable_objects(const struct store *store, bool with_owners)
{
	struct strings directories = store_borrowed(store);

	LIST_EACH (repository, store->repositories)
		if (with_owners)
			strings_add(&directories,
				    git_quoted(path_join(repository->common_dir, "objects")));
	strings_add(&directories, git_quoted(kept_path(store)));
	return text_format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", strings_join(&directories, ":"));
}

bool store_can_merge(const struct store *store, const struct version *version)
{
	CLOSED_ON_RETURN int fd = -1;
	char start[TELLING_BYTES];
	struct stat status;
	ssize_t length;

	if (!S_ISREG(version->mode) || !version->staged)
		return false;
	fd = place_open(git_stage_place(store->git, version->staged), &status);
	if (fd < 0 || status.st_size > LARGEST_MERGED)
		return false;
	length = read(fd, start, sizeof(start));
	return length >= 0 && !memchr(start, 0, (size_t)length);
}

/* Whether a file that cannot be merged fits in so many bytes, which it then takes. */
static bool is_afforded(const struct store *store, const struct version *version, off_t *left)
{
	struct stat status;

	if (place_look(git_stage_place(store->git, version->staged), &status) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_size > *left)
		return false;
	*left -= status.st_size;
	return true;
}

static int missing_list(struct store *store, const struct versions *versions,
			struct versions *missing, struct error *error)
{
	const struct git_call call = {.variables = ARGUMENTS(readable_objects(store, false))};
	struct strings ids = {0}, answers;
	struct versions staged = {0};
	off_t left = MOST_UNMERGEABLE;

	LIST_EACH (version, versions)
		if ((*version)->staged) {
			*LIST_ADD(&staged) = *version;
			strings_add(&ids, (*version)->id);
		}
	if (git_look_up(store->git, call, &ids, &answers, error) < 0)
		return -1;
	for (size_t at = 0; at < staged.count; at++)
		if (text_equal(line_rest(answers.items[at]), "missing") &&
		    (store_can_merge(store, staged.items[at]) ||
		     is_afforded(store, staged.items[at], &left)))
			*LIST_ADD(missing) = staged.items[at];
	return 0;
}

int store_keep(struct store *store, const struct versions *versions, struct error *error)
{
	const int review_fd = store->git->review_fd;
	struct versions missing = {0};

	if (!versions->count)
		return 0;
	if (mkdirat(review_fd, KEPT_OBJECTS, 0700) < 0 && errno != EEXIST)
		return git_cannot_write(store->git, error);
	if (store_identify(store, versions, error) < 0)
		return -1;
	if (missing_list(store, versions, &missing, error) < 0)
		return -1;
	if (files_hash(store, &missing, kept_path(store), error) < 0)
		return -1;
	LIST_EACH (version, &missing) {
		const char *id = (*version)->id;

		*LIST_ADD(store->unsynced) =
			(struct place){review_fd, text_format(KEPT_OBJECTS "/%.2s/%s", id, id + 2)};
	}
	return 0;
}

/* `cat-file --batch` gives a line of "ID blob SIZE", the bytes and a newline; or "ID missing". */
static int object_take(struct store *store, FILE *objects, struct version *version,
		       struct error *error)
{
	const char *id = version->id, *size;
	CLOSED_ON_RETURN int fd = -1;
	char chunk[65536];

	if (!fgets(chunk, sizeof(chunk), objects))
		return error_set(error, ERROR_HELPER_DIED, "git has not given %s", id);
	size = strrchr(chunk, ' ');
	if (!size || text_equal(size, " missing\n"))
		return 0;
	fd = staged_create(store, version, error);
	if (fd < 0)
		return -1;
	version->id = id;
	for (size_t left = strtoul(size, NULL, 10), length; left > 0; left -= length) {
		length = fread(chunk, 1, left < sizeof(chunk) ? left : sizeof(chunk), objects);
		if (length == 0)
			return error_set(error, ERROR_HELPER_DIED, "git has given half of %s", id);
		if (file_write_all(fd, chunk, length) < 0)
			return git_cannot_write(store->git, error);
	}
	getc(objects);
	return 0;
}

int store_restage(struct store *store, const struct versions *versions, struct error *error)
{
	struct buffer input = {0};
	const struct git_call call = {.arguments = ARGUMENTS("cat-file", "--buffer", "--batch"),
				      .variables = ARGUMENTS(readable_objects(store, true)),
				      .input = &input};
	CLOSED_ON_RETURN int fd = -1;
	FILE *objects;
	int result = 0;

	if (!versions->count)
		return 0;
	LIST_EACH (version, versions)
		buffer_format(&input, "%s\n", (*version)->id);
	fd = git_run(store->git, call, error);
	if (fd < 0)
		return -1;
	objects = fdopen(fd, "r");
	if (!objects)
		return error_errno(error, ERROR_SYSTEM, "cannot read git's answer");
	file_take(&fd);
	for (size_t at = 0; at < versions->count && result == 0; at++)
		result = object_take(store, objects, versions->items[at], error);
	fclose(objects);
	return result;
}
