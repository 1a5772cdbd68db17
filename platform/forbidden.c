#include "platform/forbidden.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

/* commondir is removed. Any other file may be the owner's, so it is only renamed. */
static const char *take_away(int directory, const char *name)
{
	const char *aside;
	unsigned number = 0;

	if (text_equal(name, "commondir") && unlinkat(directory, name, 0) == 0)
		return "removed";
	do
		aside = text_format("%s.refused-%u", name, ++number);
	while (faccessat(directory, aside, F_OK, AT_SYMLINK_NOFOLLOW) == 0);
	return renameat(directory, name, directory, aside) == 0
		       ? text_format("renamed to %s", aside)
		       : NULL;
}

const char *forbidden_remove(const char *path)
{
	CLOSED_ON_RETURN int directory = -1;
	const char *outcome = NULL;
	struct stat status;

	if (lstat(path, &status) < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	/* It may be reached through a link that has appeared above it. */
	while ((directory = file_open_exact(AT_FDCWD, path_parent(path), O_RDONLY | O_DIRECTORY)) <
		       0 &&
	       (errno == ELOOP || errno == ENOTDIR))
		path = path_parent(path);
	if (directory >= 0)
		outcome = take_away(directory, path_name(path));
	if (outcome)
		return text_format(
			"%s appeared during the run, and would make git obey other settings and hooks; it has been %s",
			path, outcome);
	if (errno == ENOENT)
		return NULL;
	return text_format(
		"the sandbox may have made %s, with which git would obey other settings and hooks; remove it before you run git",
		path);
}

void forbidden_clear(const struct strings *paths)
{
	struct strings warnings = {0};

	LIST_EACH (path, paths)
		STRINGS_ADD(&warnings, forbidden_remove(*path));
	LIST_EACH (warning, &warnings)
		notice("warning: %s", *warning);
}
