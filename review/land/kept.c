#include "review/land/kept.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "review/disk/access.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/git/committed.h"
#include "review/tree/change.h"
#include "review/tree/tree.h"

#define KEPT "kept"

enum kind {
	KEPT_DELETED,
	KEPT_REPLACED,
	/* It exists elsewhere. */
	KEPT_SPARE,
};

/* A kind's directory in the session, and in what `close` saves. */
static const struct {
	const char *kept, *saved;
} kinds[] = {
	[KEPT_DELETED] = {"lost", "deleted"},
	[KEPT_REPLACED] = {"replaced", "replaced"},
	[KEPT_SPARE] = {"spare", NULL},
};

const char *kept_next_serial(int review_fd)
{
	struct strings serials;
	unsigned long last = 0;

	file_list(review_fd, KEPT, &serials);
	LIST_EACH (serial, &serials)
		if (strtoul(*serial, NULL, 10) > last)
			last = strtoul(*serial, NULL, 10);
	return text_format("%06lu", last + 1);
}

int kept_announce(const struct review *review, struct error *error)
{
	if (mkdirat(review->fd, KEPT, 0700) < 0 && errno != EEXIST)
		return git_cannot_write(&review->git, error);
	return 0;
}

static const char *directory_of(const struct review *review, const char *serial, const char *kind)
{
	return text_format("%s/review/" KEPT "/%s/%s", review->session.path, serial, kind);
}

/* The landed ids are sorted. */
static enum kind kind_of(const struct change *change, const char *committed,
			 const struct strings *landed)
{
	const char *id = change->project.id;

	if (text_equal(id, committed) || (id && strings_search(landed, id)))
		return KEPT_SPARE;
	/* The commit has the base, and the result all that the owner made of that. */
	if (change->is_merged && text_equal(change->base.version.id, committed))
		return KEPT_SPARE;
	return version_is_file(&change->result) ? KEPT_REPLACED : KEPT_DELETED;
}

static int file_keep(struct review *review, const char *path, const char *kept)
{
	const char *name = path_name(path);
	CLOSED_ON_RETURN int from = place_open_directory(on_host(path_parent(path))), to = -1;
	struct stat status;

	if (from >= 0)
		to = file_make_directories(AT_FDCWD, path_parent(kept), 0700);
	if (to < 0)
		return -1;
	*LIST_ADD(&review->unsynced) = on_host(kept);
	if (linkat(from, name, to, name, 0) == 0)
		return 0;
	if (place_look(on_host(path), &status) < 0)
		return -1;
	if (S_ISREG(status.st_mode)) {
		access_add(&review->access, kept, path, status.st_mode);
		status.st_mode = S_IFREG | 0600;
	} else if (!S_ISLNK(status.st_mode)) {
		return 0;
	}
	return make_new(to, name, content_of(on_host(path), &status));
}

int kept_add(struct review *review, const struct journal *journal, struct error *error)
{
	const char **committed = committed_ids(review);
	struct strings landed = {0};

	LIST_EACH (step, journal)
		if (step->version.id)
			strings_add(&landed, step->version.id);
	strings_sort(&landed);
	LIST_EACH (change, &review->changes) {
		const char *id = committed ? committed[change - review->changes.items] : NULL;
		const char *directory;

		if (!change_lands(change) || !version_is_file(&change->project))
			continue;
		directory = directory_of(review, journal->serial,
					 kinds[kind_of(change, id, &landed)].kept);
		/* If the file has just gone, the landing notices that, and nothing lands. */
		if (file_keep(review, change->path,
			      path_join(directory, path_below(change->path, journal->top))) < 0 &&
		    !file_is_absent())
			return error_errno(error, ERROR_SYSTEM, "cannot keep %s in %s",
					   change->name, review->session.path);
	}
	return 0;
}

const char *kept_find(const struct review *review, const struct journal *journal,
		      const struct step *step)
{
	TABLE_EACH (kind, kinds) {
		const char *path = path_join(directory_of(review, journal->serial, kind->kept),
					     path_below(step->path, journal->top));
		struct stat status;

		place_look(on_host(path), &status);
		if ((status.st_mode & S_IFMT) == (step->old.mode & S_IFMT))
			return path;
	}
	return NULL;
}

void kept_remove(int review_fd, const char *serial)
{
	if (*serial)
		tree_remove(review_fd, path_join(KEPT, serial));
}

void kept_prune(int review_fd, const char *serial)
{
	struct strings serials;

	file_list(review_fd, KEPT, &serials);
	LIST_EACH (earlier, &serials) {
		if (text_equal(*earlier, serial))
			continue;
		tree_remove(review_fd,
			    text_format(KEPT "/%s/%s", *earlier, kinds[KEPT_SPARE].kept));
		unlinkat(review_fd, path_join(KEPT, *earlier), AT_REMOVEDIR);
	}
}

/* A `close` that was cut short may have used some of the names. */
static int kind_save(const struct review *review, const struct strings *serials, enum kind kind,
		     const char *saved)
{
	const char *name = kinds[kind].saved;
	size_t count = 1;

	for (size_t at = serials->count; at-- > 0;) {
		const char *from = directory_of(review, serials->items[at], kinds[kind].kept);
		CLOSED_ON_RETURN int fd = -1;

		if (access(from, F_OK) < 0)
			continue;
		fd = file_make_directories(AT_FDCWD, saved, 0700);
		if (fd < 0)
			return -1;
		while (faccessat(fd, name, F_OK, 0) == 0)
			name = text_format("%s-%zu", kinds[kind].saved, ++count);
		if (renameat(AT_FDCWD, from, fd, name) < 0)
			return -1;
	}
	return 0;
}

int kept_save(const struct review *review, const char *saved, struct error *error)
{
	struct strings serials;
	int result = file_list(review->fd, KEPT, &serials);

	if (result < 0 && errno == ENOENT)
		return 0;
	for (enum kind kind = KEPT_DELETED; result == 0 && kinds[kind].saved; kind++)
		result = kind_save(review, &serials, kind, saved);
	if (result < 0)
		return error_errno(error, ERROR_SYSTEM,
				   "cannot save the files that were deleted or replaced in %s",
				   saved);
	return 0;
}
