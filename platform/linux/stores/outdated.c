#include "platform/linux/stores/outdated.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

enum {
	/* Of a directory around a `bin`, as in ~/.nvm/versions/node/v22. */
	MOST_DEPTH = 3
};

struct sides {
	const char *store, *upper;
};

/* The programs in a directory that the host has changed last. Paths are relative to the store. */
static struct strings updated_list(const struct sides *sides, const char *bin)
{
	CLOSED_ON_RETURN int fd =
		file_open_exact(AT_FDCWD, path_join(sides->upper, bin), O_RDONLY | O_DIRECTORY);
	struct strings names = {0}, updated = {0};

	if (fd >= 0)
		file_list(fd, ".", &names);
	LIST_EACH (name, &names) {
		const char *program = path_join(bin, *name);
		struct stat hosts, own;

		if (lstat(path_join(sides->store, program), &hosts) < 0 ||
		    fstatat(fd, *name, &own, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (!S_ISDIR(own.st_mode) && time_after(hosts.st_ctim, own.st_ctim))
			strings_add(&updated, program);
	}
	return updated;
}

static void part_drop(const struct sides *sides, const char *part, const char *program)
{
	if (tree_remove(AT_FDCWD, path_join(sides->upper, part)) == 0)
		notice("you have updated %s, so the sandbox has your %s again, without its own changes",
		       path_join(sides->store, program), path_join(sides->store, part));
}

static bool prefix_drop(const struct sides *sides, const char *prefix)
{
	const struct strings updated = updated_list(sides, path_join(prefix, "bin"));

	if (updated.count)
		part_drop(sides, prefix, updated.items[0]);
	return updated.count > 0;
}

static enum walk_step entry_judge(void *context, const char *path, bool is_directory)
{
	const struct sides *sides = context;
	const char *prefix = path_below(path, sides->upper);

	if (!is_directory || access(path_join(sides->store, prefix), F_OK) < 0)
		return WALK_PAST;
	if (prefix_drop(sides, prefix) || path_depth(prefix) >= MOST_DEPTH)
		return WALK_PAST;
	return WALK_INTO;
}

void outdated_drop(const char *store, const char *upper)
{
	struct sides sides = {store, upper};

	/* There each program stands alone. */
	if (text_equal(path_name(store), "bin")) {
		const struct strings updated = updated_list(&sides, "");

		LIST_EACH (program, &updated)
			part_drop(&sides, *program, *program);
	} else if (!prefix_drop(&sides, "")) {
		tree_search(upper, &(struct searcher){.entry = entry_judge, .context = &sides});
	}
}
