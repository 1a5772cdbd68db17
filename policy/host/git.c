#include "policy/host/git.h"

#include <string.h>

#include "base/path.h"

enum {
	LARGEST_FILE = 4 << 20
};

struct git_settings git_settings_read(const struct host *host, const char *path)
{
	return git_config_parse(text_or(host->files.read(host, path, LARGEST_FILE), ""));
}

const char *git_pointer_read(const struct host *host, const char *directory, const char *name,
			     const char *prefix)
{
	const char *text = host->files.read(host, path_join(directory, name), LARGEST_FILE);

	if (!text || !text_after(text, prefix))
		return NULL;
	return host_resolve_at(host, directory, text_trim(text_after(text, prefix))).path;
}

struct strings git_owner_settings(const struct host *host)
{
	const char *named = host_variable(host, "GIT_CONFIG_GLOBAL");
	const char *base = text_or(host_variable(host, "XDG_CONFIG_HOME"), "~/.config");
	struct strings paths = {0};

	STRINGS_ADD(&paths, "/etc/gitconfig", host_expand(host, "~/.gitconfig"),
		    path_join(host_expand(host, base), "git/config"));
	if (named)
		strings_add(&paths, host_expand(host, named));
	return paths;
}

struct git_repository git_find_at(const struct host *host, const char *checkout)
{
	struct resolved dot_git = host_resolve_at(host, checkout, ".git");
	struct git_repository found = {.checkout = checkout,
				       .directory = dot_git.path,
				       .is_linked = dot_git.facts.kind == FILE_REGULAR};

	if (dot_git.facts.kind == FILE_MISSING)
		return (struct git_repository){0};
	if (found.is_linked)
		found.directory = git_pointer_read(host, checkout, ".git", "gitdir:");
	if (found.directory)
		found.common = text_or(git_pointer_read(host, found.directory, "commondir", ""),
				       found.directory);
	return found;
}

struct git_repository git_find_around(const struct host *host, const char *path,
				      const char *ceiling)
{
	/* One copy serves every level, or a deep path would take memory by the square. */
	char *above = memory_alloc(strlen(path) + sizeof("/.git"), 1);

	for (char *end = stpcpy(above, path[1] ? path : ""); end; end = strrchr(above, '/')) {
		const char *directory = end == above ? "/" : above;
		bool is_here;

		*end = '\0';
		if (ceiling && path_below(ceiling, directory))
			break;
		memcpy(end, "/.git", sizeof("/.git"));
		is_here = file_exists(host->files.look(host, above));
		*end = '\0';
		if (is_here)
			return git_find_at(host, directory);
	}
	return (struct git_repository){0};
}

bool git_is_bare(const struct host *host, const char *directory)
{
	return host->files.look(host, path_join(directory, "HEAD")).kind == FILE_REGULAR &&
	       host->files.look(host, path_join(directory, "objects")).kind == FILE_DIRECTORY;
}

struct buffer git_blob_at(const struct host *host, const char *git, const char *path)
{
	const struct git_repository found = git_find_around(host, path_parent(path), NULL);
	struct strings names = {0};

	if (!found.directory)
		return (struct buffer){0};
	strings_add(&names, path_below(path, found.checkout));
	return *host->git.blobs(git, found.directory, &names);
}
