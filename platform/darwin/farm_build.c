#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/tree.h"
#include "platform/darwin/farm.h"
#include "platform/darwin/manifest.h"
#include "platform/darwin/native.h"

enum {
	FILES_A_LINE = 500
};

struct cloning {
	const struct plan *plan;
	/* NULL for the throwaway home. */
	struct buffer *records;
	struct error *error;
	/* The manifest, if a sandbox has used these layers before; else NULL. */
	const struct manifest *earlier;
	/* The files that have been cloned so far. */
	size_t *count;
};

/* Whether the sandbox has something there already, or has deleted what was. */
static bool is_left_alone(const struct cloning *cloning, int directory, const char *path)
{
	struct stat status;

	if (!cloning->earlier)
		return false;
	if (manifest_find(cloning->earlier, path))
		return true;
	if (fstatat(directory, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	manifest_adopt(cloning->records, cloning->earlier, path);
	return true;
}

static int made_record(struct buffer *records, int directory, const char *path)
{
	struct stat status;

	if (fstatat(directory, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	manifest_add(records, path, &status);
	return 0;
}

/* What has just gone, or is closed to this user, is left out: it could not have been read. */
static int clone_failed(const char *path, struct error *error)
{
	if (errno == ENOENT || errno == EACCES)
		return 0;
	if (errno == EDEADLK)
		return error_set(error, ERROR_PATH_REFUSED, "cannot clone %s; " PLACEHOLDER_CURE,
				 path);
	if (errno == EXDEV || errno == ENOTSUP)
		return error_set(
			error, ERROR_UNSUPPORTED,
			"%s is on another volume than the farm, or not on APFS, so it cannot be cloned; move it to the volume of the home and the data directory, or use oncall without review",
			path);
	return error_errno(error, ERROR_SANDBOX_FAILED, "cannot clone %s", path);
}

static int file_clone(const struct plan *plan, int from, int to, const char *path)
{
	const char *pointer = farm_git_pointer(plan, path);
	struct buffer content = {0};

	if (!pointer)
		return native_clone(from, to, path_name(path));
	buffer_format(&content, "%s", pointer);
	return file_replace(to, path_name(path), &content, FILE_CACHED);
}

static int link_clone(int from, int to, const char *name)
{
	const char *target = file_link_target(from, name);

	if (!target)
		return -1;
	return symlinkat(target, to, name);
}

static int entry_clone(const struct cloning *cloning, int from, int to, const char *path);

static int directory_clone(const struct cloning *cloning, int from_parent, int to_parent,
			   const char *path, mode_t mode)
{
	const char *name = path_name(path);
	CLOSED_ON_RETURN int from = file_open_exact(from_parent, name, O_RDONLY | O_DIRECTORY);
	CLOSED_ON_RETURN int to = -1;
	struct strings names;

	if (from < 0 || file_list(from, ".", &names) < 0)
		return clone_failed(path, cloning->error);
	if (is_left_alone(cloning, to_parent, path)) {
		to = file_open_exact(to_parent, name, O_RDONLY | O_DIRECTORY);
		if (to < 0)
			return 0;
	} else {
		to = file_make_directories(to_parent, name, 0700);
		if (to < 0 || fchmod(to, (mode & 0777) | S_IRWXU) < 0)
			return clone_failed(path, cloning->error);
		if (made_record(cloning->records, to_parent, path) < 0)
			return clone_failed(path, cloning->error);
	}
	LIST_EACH (entry, &names)
		if (entry_clone(cloning, from, to, path_join(path, *entry)) < 0)
			return -1;
	return 0;
}

/* What is read-only is cloned too, so that git sees no change. The profile guards the clone. */
static bool is_to_clone(const struct rule *rule)
{
	return rule->access == ACCESS_LINK ||
	       (rule_shows(rule) && rule->access != ACCESS_READ_WRITE);
}

static int entry_clone(const struct cloning *cloning, int from, int to, const char *path)
{
	const struct plan *plan = cloning->plan;
	const bool is_wanted = is_to_clone(rules_decide(&plan->rules, path));
	struct stat status;
	int result;

	if (plan_copy_of(plan, path))
		return 0;
	if (!is_wanted && !rules_copy_below(&plan->rules, path))
		return 0;
	if (fstatat(from, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return clone_failed(path, cloning->error);
	/* It may be newer than the plan's rules. */
	if (plan_pattern_of(plan, path, S_ISDIR(status.st_mode)))
		return 0;
	if (S_ISDIR(status.st_mode))
		return directory_clone(cloning, from, to, path, status.st_mode);
	if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return 0;
	if (!is_wanted || is_left_alone(cloning, to, path))
		return 0;
	if (S_ISREG(status.st_mode))
		result = file_clone(plan, from, to, path);
	else
		result = link_clone(from, to, path_name(path));
	if (result < 0 || made_record(cloning->records, to, path) < 0)
		return clone_failed(path, cloning->error);
	if (++*cloning->count % FILES_A_LINE == 0)
		progress_say(text_format("cloning: %zu files", *cloning->count));
	return 0;
}

static int tree_clone(struct cloning cloning, const char *path, int directory)
{
	CLOSED_ON_RETURN int from =
		file_open_exact(AT_FDCWD, path_parent(path), O_RDONLY | O_DIRECTORY);
	size_t count = 0;
	int result;

	if (from < 0) {
		if (file_is_absent())
			return 0;
		return error_errno(cloning.error, ERROR_SANDBOX_FAILED, "cannot clone %s", path);
	}
	file_refuse_placeholders();
	cloning.count = &count;
	result = entry_clone(&cloning, from, directory, path);
	if (count >= FILES_A_LINE)
		progress_say(NULL);
	return result;
}

int farm_clone(const struct plan *plan, const char *path, int directory, struct buffer *records,
	       struct error *error)
{
	return tree_clone((struct cloning){.plan = plan, .records = records, .error = error}, path,
			  directory);
}

static int make_failed(const char *path, struct error *error)
{
	return error_errno(error, ERROR_SANDBOX_FAILED, "cannot make %s", path);
}

/* An earlier run may have made it. */
static int cover_make(const struct rule *rule, int directory, const char *name)
{
	CLOSED_ON_RETURN int file = -1;

	if (rule->facts.kind == FILE_DIRECTORY) {
		if (mkdirat(directory, name, 0) == 0)
			return 0;
	} else {
		file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
		if (file >= 0)
			return 0;
	}
	return errno == EEXIST ? 0 : -1;
}

static int entry_create(const struct plan *plan, const struct farm_entry *entry, int directory)
{
	const struct rule *rule = rules_decide(&plan->rules, entry->path);
	const char *name = path_name(entry->place);

	switch (entry->kind) {
	case FARM_LINK:
		return symlinkat(entry->target, directory, name);
	case FARM_FILE:
		if (file_create(directory, name, rule->content) < 0)
			return -1;
		if (text_after(rule->content, "#!"))
			return fchmodat(directory, name, 0700, 0);
		return 0;
	case FARM_COVER:
		return cover_make(rule, directory, name);
	default:
		return mkdirat(directory, name, 0700);
	}
}

static int entry_make(const struct cloning *cloning, const struct farm_entry *entry)
{
	CLOSED_ON_RETURN int directory =
		file_make_directories(AT_FDCWD, path_parent(entry->place), 0700);
	/* A cover is never the sandbox's work, so the manifest leaves it out. */
	const bool is_recorded = cloning->records && entry->kind != FARM_COVER;

	if (directory < 0)
		return make_failed(entry->place, cloning->error);
	if (entry->kind == FARM_CLONE)
		return tree_clone(*cloning, entry->path, directory);
	if (is_recorded && is_left_alone(cloning, directory, entry->path))
		return 0;
	if (entry_create(cloning->plan, entry, directory) < 0)
		return make_failed(entry->place, cloning->error);
	if (is_recorded && made_record(cloning->records, directory, entry->path) < 0)
		return make_failed(entry->place, cloning->error);
	return 0;
}

static int entries_make(const struct cloning *cloning, const struct farm_entries *entries)
{
	LIST_EACH (entry, entries)
		if (entry_make(cloning, entry) < 0)
			return -1;
	return 0;
}

static int layers_renew(const struct plan *plan, int layers, struct error *error)
{
	const struct farm *farm = &plan->lowered.farm;
	struct buffer records = {0};
	struct manifest earlier;
	const struct cloning cloning = {
		.plan = plan, .records = &records, .error = error, .earlier = &earlier};
	int result;

	if (farm_prune(layers) < 0 || manifest_read(&earlier, layers) < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED, "cannot bring %s up to date",
				   farm->layers);
	/* Whatever has been made is recorded, or it would read as the sandbox's work. */
	result = entries_make(&cloning, &farm->held);
	if (manifest_append(layers, &records) < 0 && result == 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot write in %s", farm->layers);
	return result;
}

/*
 * Without a manifest no command has run here: a launch was cut short while it cloned, and the root
 * is made anew. Or review has just made the root, for its copies, and the rest is added to that.
 */
static int layers_begin(const struct plan *plan, int layers, struct error *error)
{
	const struct farm *farm = &plan->lowered.farm;
	const enum durability durability =
		plan->storage == STORAGE_DISK ? FILE_SYNCED : FILE_CACHED;
	struct buffer records = {0};
	const struct cloning cloning = {.plan = plan, .records = &records, .error = error};
	struct stat root;

	if (!plan->copies.count &&
	    (tree_remove(layers, FARM_ROOT) < 0 || mkdirat(layers, FARM_ROOT, 0700) < 0))
		return make_failed(farm->root, error);
	if (fstatat(layers, FARM_ROOT, &root, 0) < 0)
		return make_failed(farm->root, error);
	manifest_begin(&records, root.st_ctim);
	if (!plan->copies.count && entries_make(&cloning, &farm->held) < 0)
		return -1;
	if (file_replace(layers, MANIFEST, &records, durability) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot write in %s", farm->layers);
	if (plan->copies.count)
		return layers_renew(plan, layers, error);
	return 0;
}

static int layers_build(const struct plan *plan, struct error *error)
{
	const struct farm *farm = &plan->lowered.farm;
	CLOSED_ON_RETURN int layers = file_make_directories(AT_FDCWD, farm->layers, 0700);
	struct stat status;

	if (layers < 0)
		return make_failed(farm->root, error);
	if (fstatat(layers, MANIFEST, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return layers_renew(plan, layers, error);
	if (errno != ENOENT)
		return make_failed(farm->root, error);
	return layers_begin(plan, layers, error);
}

int farm_build(const struct plan *plan, struct error *error)
{
	const struct farm *farm = &plan->lowered.farm;

	if (mkdir(farm->tmp, 0700) < 0)
		return make_failed(farm->tmp, error);
	LIST_EACH (file, &plan->lowered.overlay.given)
		if (path_below(file->path, farm->tmp) &&
		    file_create(AT_FDCWD, file->path, file->content) < 0)
			return make_failed(file->path, error);
	if (entries_make(&(struct cloning){.plan = plan, .error = error}, &farm->throwaway) < 0)
		return -1;
	if (!farm->layers)
		return 0;
	return layers_build(plan, error);
}
