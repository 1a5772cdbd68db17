/* Sweeps the project while a sandbox runs, and once more when it has ended. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/path.h"
#include "base/tree.h"
#include "launcher/events.h"
#include "launcher/held/sweeper.h"
#include "launcher/host.h"
#include "review/disk/place.h"
#include "review/held/sweep.h"
#include "review/held/watch.h"

enum {
	MOST_NAMED = 8
};

/* It leaves the store open, if there is one. */
static void sweep_once(struct sweep *sweep)
{
	const char *store = path_join(sweep->run.plan.directory, HELD_STORE);
	struct catches catches = sweep_look(sweep);
	sigset_t stop;

	if (held_open(&sweep->held, store, catches.count > 0) < 0) {
		if (errno != ENOENT || catches.count)
			sweep_fail(sweep, "use", store);
		held_close(&sweep->held);
		return;
	}
	sigemptyset(&stop);
	sigaddset(&stop, SWEEP_STOP);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	sweep_take(sweep, &catches);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	if (sweep->watch) {
		watch_add(sweep->watch, store, true);
		stubs_renew(sweep);
	}
}

/* Whether this run has written it. A deletion shows in its directory. */
static bool is_of_this_run(const struct sweep *sweep, struct held_root root, const char *path)
{
	struct place place = {sweep->held.fd, held_name(path, root.is_settings)};
	struct stat status;

	while (place_look(place, &status) == 0 && !status.st_mode)
		place = place_parent(place);
	return held_time(status.st_ctim) >= sweep->run.began && !held_is_untouched(&status);
}

/* Names and syncs what this run has changed. Gives the roots in which nothing has. */
static struct held_roots changes_tell(struct sweep *sweep)
{
	struct held *held = &sweep->held;
	struct held_roots idle = {0};
	struct strings names = {0};
	struct places written = {0};

	strings_sort(&sweep->run.taken);
	LIST_EACH (root, &held->roots) {
		struct held_files changed;

		if (held_changes(held, *root, &changed) < 0)
			sweep_fail(sweep, "read the sandbox's", root->path);
		else if (!changed.count)
			*LIST_ADD(&idle) = *root;
		LIST_EACH (file, &changed) {
			if (!is_of_this_run(sweep, *root, file->path))
				continue;
			*LIST_ADD(&written) =
				(struct place){held->fd, held_name(file->path, root->is_settings)};
			if (strings_search(&sweep->run.taken, file->path))
				continue;
			strings_add(&names, sweep_name(sweep, file->path));
			event_held(SWEEP_STATUS_FD, file->path);
		}
	}
	if (written.count && (places_sync(&written) < 0 || held_save(held, FILE_SYNCED) < 0))
		sweep_fail(sweep, "sync", held->path);
	if (names.count)
		sweep_tell(
			sweep,
			"the changes to %s are held, since your tools would run them; next: `botmux-launch diff %s`, then `land`",
			strings_name_some(names, MOST_NAMED), sweep->run.options);
	return idle;
}

/* For runs without a session, the whole session goes. A new run may be making it again. */
static void store_remove(struct sweep *sweep)
{
	const char *directory = sweep->run.plan.directory;
	const bool is_lent =
		text_equal(path_parent(directory), path_parent(path_parent(sweep->record)));
	struct strings names = {0};

	if (is_lent)
		file_list(AT_FDCWD, directory, &names);
	LIST_EACH (name, &names)
		if (!text_equal(*name, HELD_STORE))
			tree_remove(AT_FDCWD, path_join(directory, *name));
	if (held_remove(&sweep->held) < 0)
		sweep_fail(sweep, "remove", sweep->held.path);
	if (is_lent)
		rmdir(directory);
}

/* What nobody uses, and holds nothing, goes. */
static void store_tidy(struct sweep *sweep)
{
	const struct held_roots idle = changes_tell(sweep);
	struct held *held = &sweep->held;

	if (held_is_in_use(path_parent(sweep->record), sweep->run.plan.session, sweep->record))
		return;
	if (idle.count == held->roots.count && !held->landed.count) {
		store_remove(sweep);
		return;
	}
	LIST_EACH (root, &idle)
		if (held_root_drop(held, *root) < 0)
			sweep_fail(sweep, "remove the sandbox's", root->path);
}

static void record_remove(const char *record)
{
	const char *runs = path_parent(record);
	struct strings names = {0};

	unlink(record);
	file_list(AT_FDCWD, runs, &names);
	if (names.count == 1 && text_equal(names.items[0], HELD_LANDED))
		tree_remove(AT_FDCWD, path_join(runs, HELD_LANDED));
	if (rmdir(runs) == 0)
		rmdir(path_parent(runs));
}

static void run_end(struct sweep *sweep)
{
	struct strings edited;

	LIST_EACH (note, &sweep->run.notes)
		sweep_tell(sweep, "%s", *note);
	sweep_once(sweep);
	LIST_EACH (path, &sweep->run.plan.stubs)
		stub_remove(sweep, *path);
	edited = sweep_list_edited(sweep);
	if (edited.count)
		sweep_tell(
			sweep,
			"your tools run what is in %s, which changed during the run; read it with `git diff`",
			strings_name_some(edited, MOST_NAMED));
	if (sweep->held.fd >= 0)
		store_tidy(sweep);
}

static int sweep_read(struct sweep *sweep, struct error *error)
{
	struct strings environment = {0};

	sweep->held.fd = -1;
	if (held_run_read(sweep->record_fd, &sweep->run) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot read %s", sweep->record);
	strings_add(&environment, text_format("HOME=%s", sweep->run.home));
	return host_survey(&sweep->host, environment.items, sweep->run.data_dir, error);
}

/* Returns only on failure, and the sandbox is then ended. */
static int run_watch(const char *record, int fd, struct error *error)
{
	struct lookout watch = watch_open();
	struct held_run run;

	/* `allow` writes to the record and then to the store, perhaps during the first sweep. */
	if (held_run_read(fd, &run) == 0)
		watch_add(&watch, path_join(run.plan.directory, HELD_STORE), true);
	/* After a loss of power, the next command needs the record. */
	if (places_sync(&(struct places){(struct place[]){on_host(record)}, 1}) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot sync %s", record);
	for (;;) {
		struct memory_block *mark = memory_mark();
		struct sweep sweep = {.record = record, .record_fd = fd, .watch = &watch};

		watch_begin(&watch);
		if (sweep_read(&sweep, error) < 0)
			return -1;
		sweep_once(&sweep);
		held_close(&sweep.held);
		sweep_learn(&sweep);
		if (sweep.failure.message) {
			*error = sweep.failure;
			return -1;
		}
		watch_await(&watch, &sweep.run);
		memory_release(mark);
	}
}

/* A last sweep that fails is tried once more. Any later, it would only take the owner's new files.
 */
static int run_sweep(const char *when, const char *record, struct error *error)
{
	const int fd = open(record, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	struct sweep sweep = {.record = record, .record_fd = fd};
	const bool is_late = text_equal(when, SWEEP_LATE);

	if (fd < 0 && is_late && errno == ENOENT)
		return 0;
	if (fd < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot open %s", record);
	if (text_equal(when, SWEEP_WATCH))
		return run_watch(record, fd, error);
	/* A launch that was killed before its record was whole has started nothing. */
	if (sweep_read(&sweep, error) == 0)
		run_end(&sweep);
	else if (errno != EBADMSG)
		return -1;
	if (!sweep.failure.message || is_late)
		record_remove(record);
	*error = sweep.failure;
	return sweep.failure.message ? -1 : 0;
}

int sweep_main(const char *when, const char *record)
{
	struct error error;

	signal(SIGPIPE, SIG_IGN);
	if (run_sweep(when, record, &error) == 0)
		return 0;
	dprintf(STDERR_FILENO, "%s",
		text_equal(when, SWEEP_WATCH) ? error.message : error_encode(&error));
	return EXIT_REFUSED;
}
