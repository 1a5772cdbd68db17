#include "launcher/prepare/outdated.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "launcher/shell/shell.h"

enum {
	MOST_NAMED = 4
};

static void directory_compare(const struct plan *plan, const char *directory, struct strings *newer)
{
	const struct rule *rule = rules_decide(&plan->rules, directory);
	const char *own_directory =
		text_format("%s/" STORES_UPPER "%s", plan->session.stores, directory);
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};

	if (rule->lasts && rule_shows(rule))
		fd = file_open_exact(AT_FDCWD, own_directory, O_RDONLY | O_DIRECTORY);
	if (fd >= 0)
		file_list(fd, ".", &names);
	LIST_EACH (name, &names) {
		struct stat owners, own;

		if (lstat(path_join(directory, *name), &owners) < 0 ||
		    fstatat(fd, *name, &own, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (!S_ISDIR(own.st_mode) && time_after(owners.st_mtim, own.st_ctim))
			strings_add(newer, *name);
	}
}

void outdated_tell(const struct plan *plan, const struct host *host)
{
	const char *search_path = variable_get(plan->environment.items, "PATH");
	const struct strings directories = text_split(text_or(search_path, ""), ':');
	struct strings newer = {0};

	if (!plan->session.stores)
		return;
	LIST_EACH (directory, &directories)
		if (**directory == '/')
			directory_compare(plan, host_resolve(host, *directory).path, &newer);
	strings_sort_unique(&newer);
	if (newer.count)
		notice("warning: you have updated %s, but the sandbox has installed its own; update that too, or drop all that it has installed with `rm -rf %s`",
		       strings_name_some(newer, MOST_NAMED), shell_quoted(plan->session.stores));
}
