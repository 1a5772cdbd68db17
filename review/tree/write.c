#include "review/tree/write.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/tree.h"
#include "review/disk/make.h"
#include "review/tree/stamp.h"
#include "review/tree/tree.h"

/* No file has this stamp. */
#define STAMP_UNKNOWN "unknown"

static const char *stamp_now(const struct writer *writer, const char *path)
{
	struct stat status;

	if (place_look(writer->locate(writer, path), &status) < 0)
		return STAMP_UNKNOWN;
	return journal_stamp(&status);
}

static bool has_stamp(const struct writer *writer, const char *path, const char *stamp)
{
	return !text_equal(stamp, STAMP_UNKNOWN) && text_equal(stamp_now(writer, path), stamp);
}

static int parent_open(const struct writer *writer, const char *path)
{
	return place_open_directory(place_parent(writer->locate(writer, path)));
}

/* The nearest directory above the path that exists. The draft is written there. */
static const char *ancestor_of(const struct writer *writer, const char *top, const char *path)
{
	do
		path = path_parent(path);
	while (!text_equal(path, top) && !has_stamp(writer, path, STAMP_DIRECTORY));
	return path;
}

/* No two writes share it: the owner's git may have committed a killed one's drafts. */
static const char *draft_stem(const struct writer *writer)
{
	const struct timespec now = time_now();

	return text_format(DRAFT_PREFIX "%.64s-%llx%08lx", writer->session,
			   (unsigned long long)now.tv_sec, (unsigned long)now.tv_nsec);
}

static void step_plan(const struct writer *writer, const struct journal *journal, const char *stem,
		      struct step *step)
{
	if (!step->before)
		step->before = stamp_now(writer, step->path);
	step->after = step->version.mode ? STAMP_DIRECTORY : STAMP_NOTHING;
	if (step->making.is_in_place)
		step->after = step->before;
	else if (version_is_file(&step->version))
		step->draft = path_join(ancestor_of(writer, journal->top, step->path),
					text_format("%s-%td", stem, step - journal->items + 1));
}

static int draft_write(const struct writer *writer, const struct step *step, int directory)
{
	struct content content = step->making.content;
	struct stat owner, original = {0};

	if (step->making.original && place_look(on_host(step->making.original), &original) < 0)
		return -1;
	if (S_ISREG(original.st_mode) || S_ISLNK(original.st_mode))
		owner = original;
	else if (fstat(directory, &owner) < 0)
		return -1;
	if (!content.owner)
		content.owner = &owner;
	if (S_ISREG(original.st_mode) && S_ISREG(content.mode)) {
		access_add(writer->access, step->draft, step->making.original, content.mode);
		content.mode = S_IFREG | 0600;
	}
	*LIST_ADD(writer->unsynced) = writer->locate(writer, step->draft);
	return make_new(directory, path_name(step->draft), content);
}

/* Finds out now what would stop the step later, and writes its draft. */
static int step_prepare(const struct writer *writer, const struct journal *journal,
			const struct step *step)
{
	const char *ancestor = ancestor_of(writer, journal->top, step->path);
	CLOSED_ON_RETURN int directory = place_open_directory(writer->locate(writer, ancestor));

	if (directory < 0 || faccessat(directory, ".", W_OK, AT_EACCESS) < 0)
		return -1;
	if (!step->draft || draft_write(writer, step, directory) == 0)
		return 0;
	/* An original that has just gone is only missed. */
	if (step->making.content.is_original && file_is_absent())
		return 0;
	return step->making.is_optional && errno == EACCES ? 0 : -1;
}

int write_prepare(const struct writer *writer, struct journal *journal, struct error *error)
{
	const char *stem = draft_stem(writer);

	LIST_EACH (step, journal)
		step_plan(writer, journal, stem, step);
	if (journal_save(writer->review_fd, writer->undecided, journal, error) < 0)
		return -1;
	LIST_EACH (step, journal) {
		progress_step("writing", (size_t)(step - journal->items), journal->count);
		if (step_prepare(writer, journal, step) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot write %s", step->path);
	}
	return 0;
}

int write_seal(const struct writer *writer, struct journal *journal, struct error *error)
{
	if (writer->access && access_finish(writer->access, error) < 0)
		return -1;
	if (places_sync(writer->unsynced) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot sync the new files to the disk");
	*writer->unsynced = (struct places){0};
	LIST_EACH (step, journal) {
		if (!step->draft)
			continue;
		step->after = stamp_now(writer, step->draft);
		if (text_equal(step->after, STAMP_NOTHING))
			step->after = STAMP_UNKNOWN;
	}
	return journal_save(writer->review_fd, writer->undecided, journal, error);
}

const struct step *write_find_changed(const struct writer *writer, const struct journal *journal)
{
	LIST_EACH (step, journal)
		if (!has_stamp(writer, step->path, step->before))
			return step;
	return NULL;
}

int write_decide(const struct writer *writer, struct error *error)
{
	const int fd = writer->review_fd;

	if (renameat(fd, writer->undecided, fd, writer->decided) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot write the session's review/%s",
				   writer->decided);
	fsync(fd);
	return 0;
}

/* Whether there is something to do, and the means to do it. */
static bool is_due(const struct writer *writer, const struct step *step)
{
	if (text_equal(step->before, step->after))
		return false;
	return !step->draft || has_stamp(writer, step->draft, step->after);
}

/* Whether the old name must be removed first: rename() only replaces a file with a file. */
static bool step_clears(const struct step *step)
{
	if (text_equal(step->before, STAMP_NOTHING))
		return false;
	return text_equal(step->before, STAMP_DIRECTORY) || !step->draft;
}

static int step_clear(const struct writer *writer, const struct step *step, bool prunes)
{
	const char *name = path_name(step->path);
	CLOSED_ON_RETURN int parent = -1;

	if (!step_clears(step) || !is_due(writer, step))
		return 0;
	if (!has_stamp(writer, step->path, step->before))
		return 0;
	parent = parent_open(writer, step->path);
	if (parent < 0)
		return -1;
	if (!text_equal(step->before, STAMP_DIRECTORY))
		return unlinkat(parent, name, 0);
	if (prunes)
		return tree_remove(parent, name);
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
		return 0;
	return errno == ENOTEMPTY || errno == EEXIST ? 0 : -1;
}

static int directory_place(const struct step *step, int parent)
{
	struct content content = {.mode = step->version.mode, .owner = step->making.content.owner};
	struct stat owner;

	if (fstat(parent, &owner) < 0)
		return -1;
	if (!content.owner)
		content.owner = &owner;
	return make_new(parent, path_name(step->path), content);
}

static int step_place(const struct writer *writer, const struct step *step)
{
	const char *expected = step_clears(step) ? STAMP_NOTHING : step->before;
	const struct place above = place_parent(writer->locate(writer, step->path));
	CLOSED_ON_RETURN int parent = -1, ancestor = -1;

	if (!step->version.mode || !is_due(writer, step))
		return 0;
	if (!has_stamp(writer, step->path, expected))
		return 0;
	parent = file_make_directories(above.root, above.path, 0777);
	if (parent < 0)
		return errno == ENOTDIR || errno == ELOOP ? 0 : -1;
	if (!step->draft)
		return directory_place(step, parent);
	ancestor = parent_open(writer, step->draft);
	if (ancestor < 0)
		return -1;
	return renameat(ancestor, path_name(step->draft), parent, path_name(step->path));
}

int write_steps(const struct writer *writer, const struct journal *journal, bool prunes,
		struct error *error)
{
	struct places written = {0};

	for (size_t at = journal->count; at-- > 0;)
		if (step_clear(writer, &journal->items[at], prunes) < 0)
			return error_errno(error, ERROR_SYSTEM, "%s", journal->items[at].path);
	LIST_EACH (step, journal) {
		progress_step("renaming", (size_t)(step - journal->items), journal->count);
		if (step_place(writer, step) < 0)
			return error_errno(error, ERROR_SYSTEM, "%s", step->path);
		*LIST_ADD(&written) = writer->locate(writer, step->path);
	}
	if (places_sync(&written) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot sync the new names to the disk");
	return 0;
}

bool write_is_taken(const struct writer *writer, const struct step *step, struct stat *status)
{
	if (place_look(writer->locate(writer, step->path), status) < 0)
		return false;
	return text_equal(journal_stamp(status), step->after);
}

int write_end(const struct writer *writer, const struct journal *journal, const char *name,
	      struct error *error)
{
	LIST_EACH (step, journal) {
		CLOSED_ON_RETURN int parent = -1;

		if (step->draft)
			parent = parent_open(writer, step->draft);
		if (parent >= 0)
			unlinkat(parent, path_name(step->draft), 0);
	}
	if (unlinkat(writer->review_fd, name, 0) < 0 && errno != ENOENT)
		return error_errno(error, ERROR_SYSTEM, "cannot remove the session's review/%s",
				   name);
	return 0;
}
