/* A sweep's second half. No file leaves the project before its copies are on the disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/path.h"
#include "base/tree.h"
#include "launcher/events.h"
#include "launcher/held/sweeper.h"
#include "launcher/order.h"
#include "review/disk/make.h"
#include "review/disk/names.h"
#include "review/held/sweep.h"
#include "review/tree/journal.h"

enum {
	LARGEST_HELD = 16 << 20,
	MOST_NAMED = 8
};

struct taking {
	struct sweep *sweep;
	/* Where the files are saved as they were. */
	const char *saved;
	/* The files that stay or are withheld, in path_order(). No root may lie above one. */
	struct strings apart;
	struct places unsynced;
};

static const char *saved_path(const struct held_run *run)
{
	const time_t began = (time_t)(run->began / 1000000000);
	char text[32];

	strftime(text, sizeof(text), "%Y%m%d-%H%M%S", gmtime(&began));
	return text_format("%s/" SESSIONS_OWN "/" SAVED_DIRECTORY "/%s-%s/taken", run->data_dir,
			   run->plan.session, text);
}

static bool is_file(const struct stat *status)
{
	return S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
}

/* A link is enough for one that is too large to hold, since nothing else will write to it. */
static int version_save(struct taking *taking, const char *path, struct place from,
			const struct stat *status)
{
	const char *own = name_without_git(sweep_name(taking->sweep, path));
	const char *saved = path_join(taking->saved, own), *name = path_name(saved);
	CLOSED_ON_RETURN int source = place_open_directory(place_parent(from)), directory = -1;
	struct stat admitted = *status;

	if (source < 0 || file_admit_owner(source, path_name(from.path), &admitted) < 0)
		return -1;
	directory = file_make_directories(AT_FDCWD, path_parent(saved), 0700);
	/* An earlier file has the name of a directory on its way. */
	if (directory < 0 && (errno == ENOTDIR || errno == ELOOP)) {
		saved = text_format("%s/%s/%s", taking->saved, text_hash(path), name);
		directory = file_make_directories(AT_FDCWD, path_parent(saved), 0700);
	}
	if (directory < 0)
		return -1;
	for (unsigned count = 2; faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
	     count++)
		name = text_format("%.200s-%u", path_name(saved), count);
	*LIST_ADD(&taking->unsynced) = on_host(path_join(path_parent(saved), name));
	if (status->st_size > LARGEST_HELD &&
	    linkat(source, path_name(from.path), directory, name, 0) == 0)
		return 0;
	return make_new(directory, name, content_of(from, &admitted));
}

/* Whether the root has a change that this run was not given, and must not replace. */
static bool is_anothers(const struct sweep *sweep, const struct held_root *root)
{
	struct held_files changed;

	if (!sweep_is_barred(sweep, root))
		return false;
	return held_changes(&sweep->held, *root, &changed) < 0 || changed.count;
}

/* Git's settings, and a directory around it, would be given to every run. */
static struct held_root withheld_root_choose(const struct sweep *sweep,
					     const struct obeyed_file *file,
					     const struct held_root *known)
{
	if (file->kind != OBEYED_FILE || (known && !text_equal(known->path, file->path)))
		return (struct held_root){0};
	return (struct held_root){.path = file->path, .only_for = path_name(sweep->record)};
}

/* In a private directory, an installer can remove and rename as it likes. */
static struct held_root root_choose(const struct taking *taking, const struct catch *catch)
{
	const struct obeyed_file *file = &catch->file;
	const struct held_root *known = held_root_of(&taking->sweep->held, file->path);

	if (!is_file(&catch->status) || catch->status.st_size > LARGEST_HELD)
		return (struct held_root){0};
	if (is_anothers(taking->sweep, known))
		return (struct held_root){0};
	if (catch->is_withheld)
		return withheld_root_choose(taking->sweep, file, known);
	if (file->kind == OBEYED_SETTINGS && catch->remainder)
		return (struct held_root){file->path, true};
	if (file->kind != OBEYED_FILE)
		return (struct held_root){0};
	if (known)
		return (struct held_root){known->path, known->is_settings};
	if (catch->remainder)
		return (struct held_root){.path = file->path};
	for (const char *end = file->path + strlen(file->top); *end;
	     end += 1 + strcspn(end + 1, "/")) {
		const char *directory = text_copy(file->path, (size_t)(end - file->path));

		if (!paths_have_below(&taking->apart, directory) &&
		    finder_can_copy(&taking->sweep->host, directory))
			return (struct held_root){.path = directory};
	}
	return (struct held_root){.path = file->path};
}

/* The sandbox's earlier version gives way, and is saved too. */
static int earlier_save(struct taking *taking, const struct catch *catch, struct place own)
{
	struct stat status;

	if (place_look(own, &status) < 0)
		return -1;
	if (!is_file(&status) || held_is_untouched(&status) ||
	    place_match(own, on_host(catch->file.path), status.st_mode))
		return 0;
	return version_save(taking, catch->file.path, own, &status);
}

/* With a link, a program that has the file open goes on writing to the sandbox's version. */
static int own_make(struct taking *taking, struct catch *catch)
{
	struct held *held = &taking->sweep->held;
	const char *path = catch->file.path, *name = path_name(path);
	const struct place own = {held->fd, held_name(path, catch->root.is_settings)};
	CLOSED_ON_RETURN int from = place_open_directory(on_host(path_parent(path))), to = -1;
	struct held_file base = {.path = path};

	if (from < 0 || earlier_save(taking, catch, own) < 0)
		return -1;
	to = held_make_way(held, catch->root, path);
	if (to < 0 || tree_remove(to, name) < 0)
		return -1;
	catch->is_linked = taking->sweep->watch && catch->status.st_nlink == 1 &&
			   linkat(from, name, to, name, 0) == 0;
	if (!catch->is_linked && make_new(to, name, content_of(on_host(path), &catch->status)) < 0)
		return -1;
	*LIST_ADD(&taking->unsynced) = own;
	if (catch->remainder)
		base = held_of_text(path, catch->status.st_mode & (S_IFMT | 0777),
				    catch->remainder);
	held_set_base(held, base);
	held_root_add(held, catch->root);
	return 0;
}

static int catch_copy(struct taking *taking, struct catch *catch)
{
	const char *path = catch->file.path;

	catch->root = root_choose(taking, catch);
	if (is_file(&catch->status) &&
	    version_save(taking, path, on_host(path), &catch->status) < 0)
		return -1;
	if (place_look(on_host(path), &catch->status) < 0)
		return -1;
	if (!catch->root.path)
		return 0;
	return own_make(taking, catch);
}

static bool is_as_copied(const struct catch *catch)
{
	struct stat now;

	if (place_look(on_host(catch->file.path), &now) < 0)
		return false;
	if (catch->is_linked)
		return now.st_ino == catch->status.st_ino;
	return text_equal(journal_stamp(&now), journal_stamp(&catch->status));
}

static int host_remove(const struct sweep *sweep, const char *path)
{
	CLOSED_ON_RETURN int parent = place_open_directory(on_host(path_parent(path)));

	if (parent < 0 || unlinkat(parent, path_name(path), 0) < 0)
		return -1;
	if (!sweep->watch)
		stub_remove(sweep, path);
	return 0;
}

/* The sandbox may have taken away the right to change the directory. */
static void directory_open_up(const char *path)
{
	CLOSED_ON_RETURN int fd = place_open_directory(on_host(path));
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && !(status.st_mode & S_IWUSR))
		fchmod(fd, (status.st_mode & 07777) | S_IWUSR);
}

static int catch_remove(struct sweep *sweep, const struct catch *catch)
{
	const struct held_root root = catch->root;
	const char *path = catch->file.path;
	struct held_run addition = {0};

	directory_open_up(path_parent(path));
	if (catch->remainder)
		return stub_swap(sweep, (struct held_root){path, root.is_settings},
				 catch->remainder, catch->status.st_mode);
	if (!root.path)
		return host_remove(sweep, path);
	if (!strings_contain(&sweep->run.plan.stubs, root.path) &&
	    !(catch->file.git_dir && text_equal(root.path, catch->file.top) &&
	      !text_equal(root.path, path))) {
		strings_add(&sweep->run.plan.stubs, root.path);
		strings_add(&addition.plan.stubs, root.path);
		sweep_append(sweep, &addition);
	}
	if (sweep->watch && text_equal(root.path, path) && stub_swap(sweep, root, "", 0644) == 0)
		return 0;
	if (sweep->watch && !text_equal(root.path, path))
		stub_mount(sweep, root, root.path, true);
	return host_remove(sweep, path);
}

static void taken_tell(const struct taking *taking, const struct catches *taken)
{
	struct sweep *sweep = taking->sweep;
	struct strings held = {0}, moved = {0};
	struct held_run addition = {0};

	LIST_EACH (catch, taken) {
		strings_add(catch->root.path ? &held : &moved, sweep_name(sweep, catch->file.path));
		strings_add(&sweep->run.taken, catch->file.path);
		strings_add(&addition.taken, catch->file.path);
		event_held(SWEEP_STATUS_FD, catch->file.path);
	}
	sweep_append(sweep, &addition);
	if (held.count)
		sweep_tell(
			sweep,
			"what your tools would run has appeared during the run, and is held: %s; next: `botmux-launch diff %s`, then `land`",
			strings_name_some(held, MOST_NAMED), sweep->run.options);
	if (moved.count)
		sweep_tell(
			sweep,
			"warning: what your tools would obey has appeared during the run, and is moved to %s: %s",
			taking->saved, strings_name_some(moved, MOST_NAMED));
}

static struct strings apart_list(const struct sweep *sweep, const struct catches *catches)
{
	struct strings apart = {0};

	LIST_EACH (file, &sweep->finder.files) {
		const struct catch *catch =
			path_find(catches->items, catches->count, sizeof(*catch), file->path);

		if (!catch || catch->is_withheld)
			strings_add(&apart, file->path);
	}
	LIST_EACH (root, &sweep->held.roots)
		if (root->only_for)
			strings_add(&apart, root->path);
	if (apart.items)
		qsort(apart.items, apart.count, sizeof(*apart.items), path_compare);
	return apart;
}

/*
 * A sweep looks before it has the store's lock. Another run may since have taken the file, and its
 * stub or remainder must not become the sandbox's version.
 */
static bool is_replaced(const struct catch *catch)
{
	struct stat now;

	if (place_look(on_host(catch->file.path), &now) < 0 || !now.st_mode)
		return false;
	return now.st_ino != catch->status.st_ino || (catch->status.st_size && !now.st_size);
}

/* One that has changed or gone meanwhile is for the next sweep. */
void sweep_take(struct sweep *sweep, struct catches *catches)
{
	struct taking taking = {.sweep = sweep, .saved = saved_path(&sweep->run)};
	struct catches copied = {0}, taken = {0};

	if (!catches->count)
		return;
	LIST_EACH (catch, catches)
		catch->is_withheld = sweep_must_withhold(sweep, &catch->file);
	taking.apart = apart_list(sweep, catches);
	LIST_EACH (catch, catches) {
		if (is_replaced(catch))
			continue;
		if (catch_copy(&taking, catch) == 0)
			*LIST_ADD(&copied) = *catch;
		else if (!sweep->watch || !file_is_absent())
			sweep_fail(sweep, "save", catch->file.path);
	}
	if (places_sync(&taking.unsynced) < 0 || held_save(&sweep->held, FILE_SYNCED) < 0) {
		sweep_fail(sweep, "sync", sweep->held.path);
		return;
	}
	LIST_EACH (catch, &copied) {
		if (!is_as_copied(catch))
			continue;
		if (catch_remove(sweep, catch) == 0)
			*LIST_ADD(&taken) = *catch;
		else if (!file_is_absent())
			sweep_fail(sweep, "take away", catch->file.path);
	}
	taken_tell(&taking, &taken);
}
