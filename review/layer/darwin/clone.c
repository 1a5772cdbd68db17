/*
 * macOS has no overlay. Scratch works in a clone, whose changes are where it differs from its
 * manifest. It is not compared with the host: a clone does not follow that, so the owner's later
 * edits would read as the sandbox's.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "platform/darwin/farm.h"
#include "platform/darwin/manifest.h"
#include "platform/darwin/native.h"
#include "platform/platform.h"
#include "policy/plan.h"
#include "policy/rules/rules.h"
#include "review/disk/place.h"
#include "review/layer/sandbox.h"
#include "review/tree/reason.h"
#include "review/tree/scan.h"
#include "review/tree/tree.h"

struct holder {
	const struct plan *plan;
	/* -1 if the session has no farm. */
	int layers, root;
	struct manifest manifest;
};

int sandbox_open(struct sandbox *sandbox, const struct plan *plan, int session_fd,
		 const struct running *running, struct error *error)
{
	struct holder *holder = memory_alloc(1, sizeof(*holder));

	*holder = (struct holder){.plan = plan, .root = -1};
	*sandbox = (struct sandbox){.holder = holder};
	if (running && plan->storage != STORAGE_DISK)
		holder->layers =
			platform_reach(running, running->layers_fd, O_RDONLY | O_DIRECTORY);
	else
		holder->layers = place_open_directory((struct place){session_fd, FARM_LAYERS});
	if (holder->layers < 0 || manifest_read(&holder->manifest, holder->layers) < 0) {
		if (errno == ENOENT)
			return 0;
		return error_errno(error, ERROR_SESSION_DAMAGED,
				   "cannot read the manifest of the session's farm");
	}
	sandbox->since = holder->manifest.since;
	holder->root = place_open_directory((struct place){holder->layers, FARM_ROOT});
	if (holder->root < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED, "cannot open the session's farm");
	return 0;
}

void sandbox_close(struct sandbox *sandbox)
{
	if (!sandbox->holder)
		return;
	file_close(&sandbox->holder->root);
	file_close(&sandbox->holder->layers);
	sandbox->holder = NULL;
}

struct place sandbox_locate(const struct sandbox *sandbox, const char *path)
{
	return (struct place){.root = sandbox->holder->root, .path = path + 1};
}

static bool is_cloned(const struct plan *plan, const char *path)
{
	return plan_holds(plan, path) && !plan_copy_of(plan, path);
}

struct clone_scan {
	struct scan scan;
	const struct plan *plan;
	struct entering entering;
	struct findings *findings;
};

/* A directory is plain if it and all above it are still those that were cloned. */
static int directory_enter(struct clone_scan *walk, struct node *node, bool is_plain)
{
	if (scan_enter(&walk->scan, node, &(struct strings){0}, &is_plain) < 0)
		return -1;
	if (is_plain)
		node->found.is_empty = false;
	return 0;
}

static int node_visit(struct scan *scan, const void *parent_is_plain, struct node *node)
{
	struct clone_scan *walk = (struct clone_scan *)scan;
	const struct plan *plan = walk->plan;
	const struct entry *original = node->pair.entry;
	const size_t count_before = walk->findings->count;
	struct found *found = &node->found;
	const bool is_directory = S_ISDIR(found->status.st_mode);
	const bool was_directory = original && S_ISDIR(original->version.mode);
	const bool is_same =
		original && text_equal(original->sandbox_stamp, manifest_stamp(&found->status));
	struct stat host;

	if (plan_copy_of(plan, found->path) || (is_same && !is_directory))
		return 0;
	if (!plan_holds(plan, found->path) && !rules_copy_below(&plan->rules, found->path))
		return 0;
	if (!original && !found->status.st_mode)
		return 0;
	place_look(on_host(found->path), &host);
	/* Where case is ignored, the host's file is listed under its own spelling, or hidden. */
	if (!original && host.st_mode && native_respell(found->path, &host))
		return 0;
	if (file_admit_owner(node->directory_fd, node->pair.name, &found->status) < 0)
		return error_errno(scan->error, ERROR_SYSTEM, "cannot open %s to review",
				   found->path);
	if (!plan_holds(plan, found->path) || text_equal(found->path, plan->project))
		return directory_enter(walk, node, true);
	found->layering.is_separable = *(const bool *)parent_is_plain;
	found->layering.is_copied =
		original && found->status.st_mode && was_directory == is_directory;
	if ((is_directory || was_directory) &&
	    walk->entering.enters(walk->entering.context, found)) {
		const bool is_plain =
			found->layering.is_separable && is_same && S_ISDIR(host.st_mode);

		if (directory_enter(walk, node, is_plain) < 0)
			return -1;
		if (is_same && !found->obstacle && walk->findings->count == count_before)
			return 0;
	}
	findings_add(walk->findings, found);
	return 0;
}

static struct tree tree_of(const struct manifest *manifest)
{
	struct tree tree = {.sorted = manifest->count};

	LIST_EACH (original, manifest)
		*LIST_ADD(&tree) = (struct entry){
			.path = original->path,
			.version.mode = original_is_directory(original) ? S_IFDIR : S_IFREG,
			.sandbox_stamp = original->stamp};
	return tree;
}

int sandbox_scan(const struct sandbox *sandbox, const char *top, struct entering entering,
		 struct findings *findings, struct error *error)
{
	const struct holder *holder = sandbox->holder;
	const struct tree tree = tree_of(&holder->manifest);
	struct clone_scan walk = {.scan = {.tree = &tree,
					   .root = holder->root,
					   .visit = node_visit,
					   .fail = scan_fail,
					   .error = error},
				  .plan = holder->plan,
				  .entering = entering,
				  .findings = findings};
	struct node node = scan_top(&walk.scan, top);
	CLOSED_ON_RETURN int fd = place_open_directory(node.found.place);

	if (holder->root < 0)
		return 0;
	if (fd < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED, "cannot read the changes in %s",
				   top);
	return directory_enter(&walk, &node, true);
}

bool sandbox_has_lost(const struct sandbox *sandbox, const char *path)
{
	struct stat status;

	if (sandbox->holder->root < 0 || !is_cloned(sandbox->holder->plan, path))
		return false;
	return place_look(sandbox_locate(sandbox, path), &status) == 0 && !status.st_mode;
}

const char *sandbox_rewritten(const struct plan *plan, const char *path)
{
	return farm_git_pointer(plan, path);
}

int sandbox_prepare(struct sandbox *sandbox, const struct strings *paths, struct error *error)
{
	const struct holder *holder = sandbox->holder;
	struct buffer records = {0};

	LIST_EACH (path, paths) {
		struct strings names;

		/* Only an empty directory needs a record to stay. Others stay for their files. */
		if (file_list(AT_FDCWD, *path, &names) == 0 && !names.count)
			manifest_hold_directory(&records, *path);
		else
			manifest_adopt(&records, &holder->manifest, *path);
	}
	if (manifest_append(holder->layers, &records) < 0)
		return error_errno(error, ERROR_SYSTEM,
				   "cannot write the manifest of the session's farm");
	return 0;
}

void sandbox_refresh(struct sandbox *sandbox, const struct strings *paths)
{
	struct buffer records = {0};

	LIST_EACH (path, paths)
		manifest_adopt(&records, &sandbox->holder->manifest, *path);
	manifest_append(sandbox->holder->layers, &records);
}

/* The changes within such a directory were separable, and have each been dropped already. */
static bool is_plain_directory(const struct holder *holder, const char *path,
			       const struct stat *own)
{
	struct stat host;

	if (!S_ISDIR(own->st_mode) ||
	    !original_is_directory(manifest_find(&holder->manifest, path)))
		return false;
	return lstat(path, &host) == 0 && S_ISDIR(host.st_mode);
}

/* The records go first: after a crash, a file that is missing must not read as deleted. */
int sandbox_drop(struct sandbox *sandbox, const char *path, struct error *error)
{
	const struct holder *holder = sandbox->holder;
	const struct manifest *manifest = &holder->manifest;
	const struct place place = sandbox_locate(sandbox, path);
	CLOSED_ON_RETURN int parent = place_open_directory(place_parent(place));
	struct buffer forgotten = {0}, cloned = {0};
	struct stat own;

	if (parent < 0 && file_is_absent())
		return 0;
	if (parent < 0 || place_look(place, &own) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot drop the sandbox's %s", path);
	if (is_plain_directory(holder, path, &own))
		return 0;
	for (const struct original *at = manifest_seek(manifest, path);
	     at < manifest->items + manifest->count && path_below(at->path, path); at++)
		manifest_add(&forgotten, at->path, NULL);
	if (manifest_append(holder->layers, &forgotten) < 0 ||
	    tree_remove(parent, path_name(path)) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot drop the sandbox's %s", path);
	if (farm_clone(holder->plan, path, parent, &cloned, error) < 0)
		return -1;
	if (manifest_append(holder->layers, &cloned) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot record the clone of %s", path);
	return 0;
}
