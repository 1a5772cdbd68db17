#include "platform/linux/stores/layer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

enum {
	UNUSED_DAYS = 90,
};

static bool is_sessions(const struct plan *plan)
{
	return plan->session.directory && path_below(plan->session.stores, plan->session.directory);
}

/* Another run may have removed the directory before it let go of the lock. */
static bool lock_take(int fd, struct stat *status)
{
	return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, status) == 0 &&
	       status->st_nlink > 0;
}

/* The kernel marks a volatile overlay's work directory, and will not take it again. */
static void marks_remove(int layer)
{
	struct strings names = {0};

	file_list(layer, "work", &names);
	LIST_EACH (name, &names) {
		CLOSED_ON_RETURN int work =
			file_open_exact(layer, path_join("work", *name), O_PATH | O_DIRECTORY);

		tree_remove(work, "work");
	}
}

struct stores_layer stores_claim(const struct plan *plan)
{
	CLOSED_ON_RETURN int fd = -1;
	struct stores_layer layer = {.lock_fd = -1};
	struct stat status;

	if (plan->session.stores)
		fd = file_make_directories(AT_FDCWD, plan->session.stores, 0700);
	if (!lock_take(fd, &status))
		return layer;
	layer.is_new = mkdirat(fd, STORES_UPPER, 0700) == 0;
	if (layer.is_new && !is_sessions(plan) && symlinkat(plan->project, fd, "project") < 0 &&
	    errno != EEXIST)
		return layer;
	futimens(fd, NULL);
	marks_remove(fd);
	layer.lock_fd = file_take(&fd);
	return layer;
}

static enum walk_step file_note(void *is_empty, const char *path, bool is_directory)
{
	(void)path;
	if (is_directory)
		return WALK_INTO;
	*(bool *)is_empty = false;
	return WALK_STOP;
}

static void closed_note(void *is_empty, const char *path)
{
	(void)path;
	*(bool *)is_empty = false;
}

static bool has_only_directories(const char *top)
{
	bool is_empty = true;

	tree_search(top, &(struct searcher){
				 .entry = file_note, .closed = closed_note, .context = &is_empty});
	return is_empty;
}

/* Each run touches its layer. */
static void expired_remove(const char *directory)
{
	CLOSED_ON_RETURN int all = file_open_exact(AT_FDCWD, directory, O_RDONLY | O_DIRECTORY);
	struct strings names = {0};

	file_list(all, ".", &names);
	LIST_EACH (name, &names) {
		CLOSED_ON_RETURN int fd = file_open_exact(all, *name, O_RDONLY | O_DIRECTORY);
		struct stat status;

		if (!lock_take(fd, &status))
			continue;
		if (time(NULL) - status.st_mtime > UNUSED_DAYS * 24L * 60 * 60 ||
		    (faccessat(fd, "project", F_OK, 0) < 0 && errno == ENOENT))
			tree_remove(all, *name);
	}
}

void stores_release(struct stores_layer *layer, const struct plan *plan)
{
	if (layer->lock_fd < 0)
		return;
	/* The kernel gives them a mode that would make the owner's `rm -rf` of the layer fail. */
	marks_remove(layer->lock_fd);
	if (has_only_directories(path_join(plan->session.stores, STORES_UPPER))) {
		tree_remove(AT_FDCWD, plan->session.stores);
		if (!is_sessions(plan))
			rmdir(path_parent(plan->session.stores));
	} else if (layer->is_new && !is_sessions(plan)) {
		expired_remove(path_parent(plan->session.stores));
	}
	file_close(&layer->lock_fd);
}
