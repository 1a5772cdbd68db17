#include "review/tree/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"

struct found *findings_add(struct findings *findings, const struct found *found)
{
	struct found *copy = memory_alloc(1, sizeof(*copy));

	*copy = *found;
	*LIST_ADD(findings) = copy;
	return copy;
}

static int found_order(const void *one, const void *other)
{
	return path_order((*(struct found *const *)one)->path,
			  (*(struct found *const *)other)->path);
}

void findings_sort(struct findings *findings)
{
	if (findings->items)
		qsort(findings->items, findings->count, sizeof(struct found *), found_order);
}

static struct place place_in(const struct scan *scan, const char *path)
{
	if (scan->root == AT_FDCWD)
		return on_host(path);
	return (struct place){.root = scan->root, .path = path + 1};
}

struct node scan_top(const struct scan *scan, const char *path)
{
	return (struct node){
		.found = {.path = path, .status.st_mode = S_IFDIR, .place = place_in(scan, path)},
		.pair = {.path = path, .name = path_name(path)},
		.directory_fd = -1};
}

/* Others may be writing, so what was seen a moment ago may have gone. That is no failure. */
static int directory_read(const struct node *node, bool lists, int *fd, struct strings *names)
{
	if (!S_ISDIR(node->found.status.st_mode))
		return 0;
	if (node->directory_fd >= 0)
		*fd = place_open_directory((struct place){node->directory_fd, node->pair.name});
	else
		*fd = place_open_directory(node->found.place);
	if (*fd < 0 || (lists && file_list(*fd, ".", names) < 0))
		return file_is_absent() ? 0 : -1;
	return 0;
}

static int pair_visit(struct scan *scan, const struct pair *pair, int fd, int depth,
		      const void *parent)
{
	struct node node = {.found = {.path = pair->path, .place = place_in(scan, pair->path)},
			    .pair = *pair,
			    .directory_fd = fd,
			    .depth = depth};

	if (place_look((struct place){fd, pair->name}, &node.found.status) < 0 &&
	    scan->fail(scan, parent, &node) < 0)
		return -1;
	return scan->visit(scan, parent, &node);
}

int scan_enter(struct scan *scan, struct node *node, const struct strings *extra,
	       const void *parent)
{
	CLOSED_ON_RETURN int fd = -1;
	struct strings names = {0};
	struct pairs pairs;

	if (place_is_too_deep(node->found.path, node->depth - 1)) {
		errno = ENAMETOOLONG;
		return scan->fail(scan, parent, node);
	}
	if (directory_read(node, extra != NULL, &fd, &names) < 0 &&
	    scan->fail(scan, parent, node) < 0)
		return -1;
	node->found.is_empty = fd >= 0 && names.count == 0;
	if (extra && extra->count) {
		strings_extend(&names, extra->items);
		strings_sort_unique(&names);
	}
	pairs = tree_pair(scan->tree, node->found.path, &names);
	LIST_EACH (pair, &pairs)
		if (pair_visit(scan, pair, fd, node->depth + 1, parent) < 0)
			return -1;
	return 0;
}

int scan_fail(struct scan *scan, const void *parent, struct node *node)
{
	(void)parent;
	if (errno != ENAMETOOLONG)
		return error_errno(scan->error, ERROR_SYSTEM, "cannot read the changes in %s",
				   node->found.path);
	node->found.obstacle = SKIP_TOO_DEEP;
	return 0;
}
