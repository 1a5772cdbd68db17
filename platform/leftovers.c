/* What looks like work in a home that ends with the sandbox. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "platform/control.h"

enum {
	MOST_ENTRIES = 20000,
	DEEPEST = 32,
	MOST_NAMED = 5,
	DEEPEST_IN_STATE = 4,
};

/* Tools keep their own state in these. Only a worktree counts there, by its .git file. */
static const char *const not_work[] = {".*", "go", "node_modules", "snap", NULL};

struct search {
	const char *home;
	const struct strings *saved;
	dev_t device;
	size_t entries;
	struct strings found;
};

/* The launcher gives its own copies an mtime of 0. */
static bool is_work(const char *name, const struct stat *status, bool in_state)
{
	if (in_state && !text_equal(name, ".git"))
		return false;
	return S_ISREG(status->st_mode) && status->st_size > 0 && status->st_mtime;
}

/* Adds the uppermost paths that hold work and no mount. Returns whether this one holds a mount. */
static bool entry_search(struct search *search, int directory, const char *path, int depth,
			 bool in_state)
{
	const size_t before = search->found.count;
	const char *name = depth ? path_name(path) : ".";
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};
	struct stat status;
	bool holds_mount = false, holds_work;

	if (search->entries++ > MOST_ENTRIES || depth > (in_state ? DEEPEST_IN_STATE : DEEPEST))
		return false;
	if (depth && strings_contain(search->saved, path_join(search->home, path + strlen("~/"))))
		return false;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	if (status.st_dev != search->device)
		return true;
	if (S_ISDIR(status.st_mode))
		fd = file_open_exact(directory, name, O_RDONLY | O_DIRECTORY);
	if (fd >= 0)
		file_list(fd, ".", &names);
	/* In reverse order, so that dot directories cannot use up MOST_ENTRIES first. */
	for (size_t at = names.count; at-- > 0;) {
		const char *inner = names.items[at];
		const bool is_state = in_state || (depth == 0 && text_matches_any(inner, not_work));

		holds_mount |=
			entry_search(search, fd, path_join(path, inner), depth + 1, is_state);
	}
	holds_work = depth > 0 && !holds_mount && search->found.count > before;
	if (holds_work || is_work(name, &status, in_state)) {
		search->found.count = before;
		strings_add(&search->found, path);
	}
	return holds_mount;
}

const char *leftovers_name(const char *home, const struct strings *saved)
{
	CLOSED_ON_RETURN int fd = file_open_exact(AT_FDCWD, home, O_RDONLY | O_DIRECTORY);
	struct buffer text = {0};
	struct search search = {.home = home, .saved = saved};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return NULL;
	search.device = status.st_dev;
	entry_search(&search, fd, "~", 0, false);
	strings_sort(&search.found);
	for (size_t at = 0; at < search.found.count && at < MOST_NAMED; at++)
		buffer_format(&text, "%s%.150s", at ? ", " : "", search.found.items[at]);
	if (search.found.count > MOST_NAMED)
		buffer_format(&text, ", ...");
	return text.bytes;
}
