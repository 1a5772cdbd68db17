/* A mount needs a name. So while a sandbox runs, what is held has an empty stub in the project. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "platform/mounting.h"
#include "policy/planner.h"
#include "review/disk/place.h"
#include "review/held/sweep.h"

enum {
	MOST_STUBS = 500,
	DEEPEST = 64
};

int stub_mount(struct sweep *sweep, struct held_root root, const char *point, bool is_directory)
{
	struct plan request = {0};
	struct mount *mount = LIST_ADD(&request.lowered.mounts);

	if (!sweep->watch || sweep->run.system != SYSTEM_LINUX ||
	    sweep->run.plan.stubs.count > MOST_STUBS)
		return -1;
	if (sweep_is_hidden(sweep, root.path) ||
	    sweep_is_barred(sweep, held_root_of(&sweep->held, root.path)))
		return -1;
	*mount = mount_of_held(sweep->held.path, root, is_directory);
	mount->path = point;
	return mounting_ask(sweep->run.guard, &request, &(struct error){0});
}

static int draft_write(int parent, const char *draft, const char *text, mode_t mode)
{
	CLOSED_ON_RETURN int fd = -1;

	unlinkat(parent, draft, 0);
	fd = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
		return -1;
	if (fchmod(fd, (mode & 0777) | S_IRUSR) < 0)
		return -1;
	if (!*text)
		return 0;
	return fsync(fd);
}

/* A mount moves with its name, so the sandbox sees the old file until it sees its own. */
int stub_swap(struct sweep *sweep, struct held_root root, const char *text, mode_t mode)
{
	const char *draft = text_format(SWEEP_DRAFT "%ld", (long)getpid());
	CLOSED_ON_RETURN int parent = place_open_directory(on_host(path_parent(root.path)));
	bool is_ready;
	int cause;

	if (parent < 0)
		return -1;
	is_ready = draft_write(parent, draft, text, mode) == 0;
	/* A remainder must take the file's place even where the sandbox cannot keep its own. */
	if (is_ready &&
	    stub_mount(sweep, root, path_join(path_parent(root.path), draft), false) < 0)
		is_ready = *text || !sweep->watch || root.is_settings;
	if (is_ready && renameat(parent, draft, parent, path_name(root.path)) == 0)
		return 0;
	cause = errno;
	unlinkat(parent, draft, 0);
	errno = cause;
	return -1;
}

static void empty_remove(int directory, const char *name, int depth)
{
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};
	struct stat status;

	place_look((struct place){directory, name}, &status);
	if (S_ISREG(status.st_mode) && !status.st_size && depth == 0)
		unlinkat(directory, name, 0);
	if (!S_ISDIR(status.st_mode) || depth > DEEPEST)
		return;
	fd = place_open_directory((struct place){directory, name});
	file_list(fd, ".", &names);
	LIST_EACH (inner, &names)
		empty_remove(fd, *inner, depth + 1);
	unlinkat(directory, name, AT_REMOVEDIR);
}

/* A directory such as .claude goes with the last thing in it. */
void stub_remove(const struct sweep *sweep, const char *path)
{
	const char *above = path_parent(path);
	CLOSED_ON_RETURN int parent = place_open_directory(on_host(above)), outer = -1;

	/* What was there at the launch is the owner's, empty or not. */
	if (parent < 0 || strings_contain(&sweep->run.plan.searched, path) ||
	    strings_search(&sweep->run.originals, held_identity(path)))
		return;
	empty_remove(parent, path_name(path), 0);
	if (*path_name(above) != '.' || strings_contain(&sweep->run.plan.searched, above))
		return;
	outer = place_open_directory(on_host(path_parent(above)));
	unlinkat(outer, path_name(above), AT_REMOVEDIR);
}

/* The owner may have cleaned it away, or another run that had it too may have ended. */
static void stub_restore(struct sweep *sweep, struct held_root root, bool is_directory)
{
	const char *above = path_parent(root.path);
	CLOSED_ON_RETURN int outer = place_open_directory(on_host(path_parent(above))), parent = -1;

	if (outer >= 0 && *path_name(above) == '.' && !text_equal(path_name(above), ".git"))
		mkdirat(outer, path_name(above), 0755);
	parent = place_open_directory(on_host(above));
	if (parent < 0)
		return;
	if (is_directory)
		mkdirat(parent, path_name(root.path), 0755);
	else
		file_create(parent, path_name(root.path), "");
	stub_mount(sweep, root, root.path, is_directory);
}

/* Whether the store has a version of something that the project lacks, but for a stub. */
static bool is_only_held(const struct sweep *sweep, const char *path)
{
	const struct held_plan *plan = &sweep->run.plan;
	struct strings names = {0};
	struct stat status;

	if (!scope_covers(&plan->scope, path) ||
	    strings_search(&sweep->finder.git_dirs, path_parent(path)))
		return false;
	if (path_find_nearest(plan->trusted.items, plan->trusted.count, sizeof(struct trusted),
			      path))
		return false;
	place_look(on_host(path), &status);
	if (S_ISDIR(status.st_mode))
		return file_list(AT_FDCWD, path, &names) == 0 && !names.count;
	return !status.st_mode || (S_ISREG(status.st_mode) && !status.st_size);
}

/* Another run of the same store may have taken it. */
static void stubs_share(struct sweep *sweep)
{
	struct held_run addition = {0};

	LIST_EACH (root, &sweep->held.roots) {
		struct held_files changed = {0};

		if (root->is_settings || strings_contain(&sweep->run.plan.stubs, root->path))
			continue;
		if (!root->only_for && is_only_held(sweep, root->path))
			held_changes(&sweep->held, *root, &changed);
		if (changed.count)
			strings_add(&addition.plan.stubs, root->path);
	}
	strings_extend(&sweep->run.plan.stubs, addition.plan.stubs.items);
	sweep_append(sweep, &addition);
}

void stubs_renew(struct sweep *sweep)
{
	if (sweep->run.system != SYSTEM_LINUX || sweep->run.plan.stubs.count > MOST_STUBS)
		return;
	stubs_share(sweep);
	LIST_EACH (path, &sweep->run.plan.stubs) {
		struct stat own;

		if (paths_cover(&sweep->run.plan.granted, *path))
			continue;
		place_look((struct place){sweep->held.fd, held_name(*path, false)}, &own);
		if (own.st_mode && held_root_of(&sweep->held, *path))
			stub_restore(sweep, (struct held_root){.path = *path},
				     S_ISDIR(own.st_mode));
		else
			stub_remove(sweep, *path);
	}
}
