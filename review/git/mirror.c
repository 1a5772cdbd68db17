#include "review/git/mirror.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "review/changes/list.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/disk/records.h"
#include "review/store/git.h"
#include "review/store/store.h"
#include "review/tree/change.h"

#define ALTERNATES "objects/info/alternates"

/* What a shared git directory has; and what each worktree's has, which may be the same one. */
static const char *const common_parts[] = {
	"HEAD", "refs", "packed-refs", "reftable", "logs/refs/stash", "shallow", "objects", NULL};
static const char *const worktree_parts[] = {"HEAD", "reftable", "index", NULL};

struct mirroring {
	struct review *review;
	/* A git directory, and its name in the stage. */
	const char *from, *to;
	struct error *error;
};

/* Loose objects and packs, but not files such as info/alternates, which name other files. */
static bool is_object(const char *name)
{
	const char *suffix = strrchr(name, '.');

	if (!text_after(name, "pack/"))
		return !name[strspn(name, "0123456789abcdef/")];
	return suffix && text_matches_any(suffix, ARGUMENTS(".pack", ".idx", ".promisor"));
}

/* A running sandbox could swap the file for a link or a pipe, so what was linked is checked. */
static bool object_link(struct place source, int directory)
{
	CLOSED_ON_RETURN int from = place_open_directory(place_parent(source));
	const char *name = path_name(source.path);
	struct stat status;

	if (from < 0 || linkat(from, name, directory, name, 0) < 0)
		return false;
	if (place_look((struct place){directory, name}, &status) < 0 || !S_ISREG(status.st_mode))
		unlinkat(directory, name, 0);
	return true;
}

static int file_mirror(const struct mirroring *mirroring, const char *path)
{
	struct review *review = mirroring->review;
	const char *name = path_below(path, mirroring->from),
		   *object = text_after(name, "objects/");
	const struct place source = list_place(review, path);
	CLOSED_ON_RETURN int directory = -1;
	struct stat status;

	if (object && !is_object(object))
		return 0;
	if (place_look(source, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	if (!store_affords(&review->store, &status))
		return error_set(mirroring->error, ERROR_SYSTEM, "%s has too many holes", path);
	directory = file_make_directories(review->git.stage_fd,
					  path_parent(path_join(mirroring->to, name)), 0700);
	if (directory < 0)
		return git_cannot_write(&review->git, mirroring->error);
	if (object && object_link(source, directory))
		return 0;
	status.st_mode = S_IFREG | 0600;
	if (make_new(directory, path_name(path), content_of(source, &status)) == 0)
		return 0;
	if (file_is_absent() || errno == EEXIST)
		return 0;
	return error_errno(mirroring->error, ERROR_SYSTEM, "cannot copy the sandbox's %s", path);
}

/* Mirrors what the sandbox has not touched. The project's own objects are borrowed instead. */
static int untouched_mirror(const struct mirroring *mirroring, const char *path, int depth)
{
	const struct review *review = mirroring->review;
	const bool is_copied = plan_copy_of(&review->plan, path);
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};

	if (place_is_too_deep(path, depth))
		return 0;
	if (!is_copied && text_equal(path_below(path, mirroring->from), "objects"))
		return 0;
	fd = place_open_directory(is_copied ? (struct place){review->copy_fd, path + 1}
					    : on_host(path));
	if (fd < 0)
		return changes_find(&review->changes, path) ? 0 : file_mirror(mirroring, path);
	file_list(fd, ".", &names);
	file_close(&fd);
	LIST_EACH (name, &names)
		if (untouched_mirror(mirroring, path_join(path, *name), depth + 1) < 0)
			return -1;
	return 0;
}

static int part_mirror(const struct mirroring *mirroring, const char *part)
{
	const char *path = path_join(mirroring->from, part);
	const struct changes touched = changes_below(&mirroring->review->changes, path);

	LIST_EACH (change, &touched)
		if (S_ISREG(change->sandbox.mode) && file_mirror(mirroring, change->path) < 0)
			return -1;
	return untouched_mirror(mirroring, path, 0);
}

static int parts_mirror(const struct mirroring *mirroring, const char *const *parts)
{
	for (; *parts; parts++)
		if (part_mirror(mirroring, *parts) < 0)
			return -1;
	return 0;
}

/* A split index is in two files. */
static int worktree_mirror(const struct mirroring *mirroring)
{
	CLOSED_ON_RETURN int fd =
		place_open_directory(list_place(mirroring->review, mirroring->from));
	struct strings names = {0};

	if (fd >= 0)
		file_list(fd, ".", &names);
	LIST_EACH (name, &names)
		if (text_after(*name, "sharedindex.") && part_mirror(mirroring, *name) < 0)
			return -1;
	return parts_mirror(mirroring, worktree_parts);
}

static int mirror_furnish(const struct review *review, const char *common_dir, const char *name)
{
	CLOSED_ON_RETURN int fd = file_make_directories(review->git.stage_fd, name, 0700),
			     info = -1;
	const char *objects = path_join(common_dir, "objects");
	const struct place settings = list_place(review, path_join(common_dir, "config"));
	struct strings borrowed = store_borrowed(&review->store);
	bool has_reftable;

	if (fd < 0 || (mkdirat(fd, "refs", 0700) < 0 && errno != EEXIST))
		return -1;
	if (file_create(fd, "HEAD", "ref: refs/heads/none\n") < 0 && errno != EEXIST)
		return -1;
	if (access(objects, F_OK) == 0)
		strings_add(&borrowed, git_quoted(objects));
	info = file_make_directories(fd, path_parent(ALTERNATES), 0700);
	if (info < 0 ||
	    file_create(fd, ALTERNATES, text_format("%s\n", strings_join(&borrowed, "\n"))) < 0)
		return -1;
	has_reftable = faccessat(fd, "reftable/tables.list", F_OK, 0) == 0;
	return file_create(fd, "config",
			   git_settings(repository_is_sha256(settings), has_reftable));
}

const char *mirror_add_worktree(struct review *review, const struct mirror *mirror,
				const char *git_dir, struct error *error)
{
	const char *name =
		text_format("%s/worktrees/%s", mirror->name, git_stage_name(&review->git));
	CLOSED_ON_RETURN int fd = file_make_directories(review->git.stage_fd, name, 0700);

	if (fd < 0 || file_create(fd, "commondir", "../..\n") < 0) {
		git_cannot_write(&review->git, error);
		return NULL;
	}
	if (worktree_mirror(&(struct mirroring){review, git_dir, name, error}) < 0)
		return NULL;
	return git_stage_path(&review->git, name);
}

static int mirror_make(struct review *review, struct mirror *mirror, struct error *error)
{
	struct repository *seen = &mirror->seen;
	const struct mirroring common = {review, seen->common_dir, mirror->name, error};

	if (git_prepare(&review->git, error) < 0 || parts_mirror(&common, common_parts) < 0)
		return -1;
	if (mirror_furnish(review, seen->common_dir, mirror->name) < 0)
		return git_cannot_write(&review->git, error);
	if (!text_equal(seen->git_dir, seen->common_dir))
		mirror->git_dir = mirror_add_worktree(review, mirror, seen->git_dir, error);
	else if (worktree_mirror(&common) == 0)
		mirror->git_dir = git_stage_path(&review->git, mirror->name);
	if (!mirror->git_dir)
		return -1;
	return repository_read_refs(&review->git, mirror->git_dir, seen, error);
}

const struct mirror *mirror_of(struct review *review, const struct repository *repository,
			       struct error *error)
{
	struct mirror *mirror;

	LIST_EACH (made, &review->repositories.mirrors)
		if (text_equal((*made)->seen.git_dir, repository->git_dir))
			return *made;
	mirror = memory_alloc(1, sizeof(*mirror));
	*mirror = (struct mirror){.seen = *repository, .name = git_stage_name(&review->git)};
	if (mirror_make(review, mirror, error) < 0)
		return NULL;
	*LIST_ADD(&review->repositories.mirrors) = mirror;
	return mirror;
}

bool mirror_is_ancestor(struct review *review, const struct mirror *mirror, const char *one,
			const char *other)
{
	const struct git_call call = {.arguments =
					      ARGUMENTS("merge-base", "--is-ancestor", one, other),
				      .git_dir = mirror->git_dir};
	struct error unheard;

	return git_do(&review->git, call, &unheard) == 0;
}

int mirror_update_refs(struct review *review, const struct mirror *mirror,
		       const struct buffer *orders, struct error *error)
{
	const struct git_call call = {.arguments = ARGUMENTS("update-ref", "--no-deref", "--stdin"),
				      .git_dir = mirror->git_dir,
				      .input = orders};

	return git_do(&review->git, call, error);
}

int mirror_list_objects(struct review *review, const struct mirror *mirror, struct strings *ids,
			struct error *error)
{
	const struct git_call call = {.arguments = ARGUMENTS("cat-file", "--buffer", "--unordered",
							     "--batch-all-objects",
							     "--batch-check=%(objectname)"),
				      .git_dir = mirror->git_dir};
	const char *alternates = path_join(mirror->name, ALTERNATES);
	const char *aside = git_stage_name(&review->git);
	const int stage = review->git.stage_fd;

	if (renameat(stage, alternates, stage, aside) < 0)
		return git_cannot_write(&review->git, error);
	if (git_lines(&review->git, call, ids, error) < 0)
		return -1;
	if (renameat(stage, aside, stage, alternates) < 0)
		return git_cannot_write(&review->git, error);
	return 0;
}

/* Git gives two fields for each file: ":MODE MODE ID ID STATUS", and its name. */
int mirror_compare(struct review *review, const struct mirror *mirror, const char *from,
		   const char *to, struct differences *differences, struct error *error)
{
	struct git_call call = {.git_dir = mirror->git_dir};
	struct strings arguments = {0}, fields;

	if (to)
		STRINGS_ADD(&arguments, "diff-tree", "-r", from, to);
	else
		STRINGS_ADD(&arguments, "diff-index", "--cached", from);
	STRINGS_ADD(&arguments, "-z", "--no-renames", "--ignore-submodules", "--");
	call.arguments = arguments.items;
	*differences = (struct differences){0};
	if (git_fields(&review->git, call, &fields, error) < 0)
		return -1;
	for (size_t at = 0; at + 1 < fields.count; at += 2) {
		const struct strings words = text_words(fields.items[at]);

		if (words.count == 5 && records_name_is_sound(fields.items[at + 1]))
			*LIST_ADD(differences) = (struct difference){
				.name = fields.items[at + 1],
				.id = words.items[3],
				.mode = (mode_t)strtoul(words.items[1], NULL, 8),
				.first = {.mode = (mode_t)strtoul(words.items[0] + 1, NULL, 8),
					  .id = words.items[2]}};
	}
	return 0;
}
