#include "base/path.h"

#include <string.h>

#include "base/text.h"

const char *path_join(const char *directory, const char *name)
{
	size_t length = strlen(directory), more = strlen(name);
	char *path;

	if (*name == '/' || length == 0)
		return name;
	if (more == 0)
		return directory;
	path = memcpy(memory_alloc(length + more + 2, 1), directory, length + 1);
	if (directory[length - 1] != '/')
		path[length++] = '/';
	memcpy(path + length, name, more + 1);
	return path;
}

const char *path_clean(const char *path)
{
	struct strings names = text_split(path, '/');
	const char *clean = "/";

	LIST_EACH (name, &names) {
		if (text_equal(*name, ".."))
			clean = path_parent(clean);
		else if (!text_equal(*name, "."))
			clean = path_join(clean, *name);
	}
	return clean;
}

const char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	return slash == path ? "/" : text_copy(path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	if (!rest || !*rest || !*directory || text_equal(directory, "/"))
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

static int byte_weight(char byte)
{
	return byte == '\0' ? -1 : byte == '/' ? 0 : (unsigned char)byte;
}

int path_order(const char *one, const char *other)
{
	while (*one && *one == *other) {
		one++;
		other++;
	}
	return byte_weight(*one) - byte_weight(*other);
}
