/* The copy may be the upper directory of an overlay, whose lower one has the shared links. */
#include "review/changes/scan_copy.h"

#include <errno.h>

#include "base/file.h"
#include "review/disk/make.h"
#include "review/disk/place.h"
#include "review/layer/sandbox.h"
#include "review/tree/reason.h"
#include "review/tree/stamp.h"

struct copy_scan {
	struct scan scan;
	const struct review *review;
	/* The shared links, or -1. */
	int shared;
	/* The stamps of the mount points, which move when a directory above them is renamed. */
	struct strings covers;
	struct findings *findings;
};

struct directory {
	/* The shared links have it too; and the sandbox sees those through its own. */
	bool has_shared, shows_shared;
	/* The base's flags for it, or for the nearest above it. */
	unsigned flags;
};

bool sandbox_has_stamp(const struct review *review, const struct entry *entry,
		       const struct stat *status)
{
	if (!review->session.is_running && (entry->flags & ENTRY_STAMPED_LIVE))
		return false;
	return stamp_matches(entry->sandbox_stamp, status);
}

static bool is_unchanged(const struct review *review, const struct node *node)
{
	const struct entry *entry = node->pair.entry;
	const struct stat *own = &node->found.status;

	if (!entry || (entry->version.mode & S_IFMT) != (own->st_mode & S_IFMT))
		return false;
	if (S_ISDIR(own->st_mode) || (entry->flags & ENTRY_OBJECT))
		return true;
	return entry->size == own->st_size && sandbox_has_stamp(review, entry, own);
}

static bool is_moved_cover(const struct copy_scan *walk, const struct node *node)
{
	const struct stat *own = &node->found.status;

	if (node->pair.entry || !own->st_mode || !walk->covers.count)
		return false;
	return strings_search(&walk->covers, stamp_of(own));
}

static bool lets_shared_through(const struct node *node)
{
	CLOSED_ON_RETURN int fd = place_open_directory(node->found.place);

	return fd >= 0 && !sandbox_is_opaque(fd);
}

static int directory_enter(struct copy_scan *walk, const struct directory *parent,
			   struct node *node)
{
	const struct entry *entry = node->pair.entry;
	const struct stat *status = &node->found.status;
	struct directory directory = {.flags = entry ? entry->flags : parent->flags};
	CLOSED_ON_RETURN int shared = -1;
	struct strings hidden = {0};

	if (parent->has_shared) {
		shared = place_open_directory((struct place){walk->shared, node->found.path + 1});
		if (shared < 0 && !file_is_absent())
			return scan_fail(&walk->scan, parent, node);
	}
	directory.has_shared = shared >= 0;
	directory.shows_shared = shared >= 0 && parent->shows_shared && lets_shared_through(node);
	if (shared >= 0 && !directory.shows_shared && file_list(shared, ".", &hidden) < 0)
		return scan_fail(&walk->scan, parent, node);
	file_close(&shared);
	if ((entry || !node->depth) && !(directory.flags & (ENTRY_IGNORED | ENTRY_GIT)))
		walk->findings->names_sum += (uint64_t)status->st_ctim.tv_sec +
					     (uint64_t)status->st_ctim.tv_nsec * status->st_ino;
	if (scan_enter(&walk->scan, node, &hidden, &directory) < 0)
		return -1;
	if (directory.shows_shared)
		node->found.is_empty = false;
	return 0;
}

/* One copy may lie in another, and is walked by itself. */
static bool may_enter(const struct plan *plan, const struct pair *pair)
{
	if (text_after(pair->name, DRAFT_PREFIX) || strings_contain(&plan->copies, pair->path))
		return false;
	return plan_holds(plan, pair->path) || rules_copy_below(&plan->rules, pair->path);
}

/* Modes must keep nothing from review, and on macOS no privilege reads past them. */
static int owner_admit(const struct plan *plan, struct node *node)
{
	if (plan->system != SYSTEM_DARWIN ||
	    rules_decide(&plan->rules, node->found.path)->access == ACCESS_HIDDEN)
		return 0;
	return file_admit_owner(node->directory_fd, node->pair.name, &node->found.status);
}

static int node_visit(struct scan *scan, const void *above, struct node *node)
{
	struct copy_scan *walk = (struct copy_scan *)scan;
	const struct plan *plan = &walk->review->plan;
	const struct directory *parent = above;
	const size_t count_before = walk->findings->count;
	struct stat *own = &node->found.status, shared = {0};
	bool is_same, has_entries;

	if (owner_admit(plan, node) < 0)
		return scan_fail(scan, parent, node);
	is_same = is_unchanged(walk->review, node);
	if (is_same && !S_ISDIR(own->st_mode))
		return 0;
	if (text_equal(node->pair.name, DRAFT_OVER) || is_moved_cover(walk, node))
		return 0;
	if (!is_same && parent->has_shared &&
	    place_look((struct place){walk->shared, node->found.path + 1}, &shared) < 0)
		return scan_fail(scan, parent, node);
	if (!own->st_mode && shared.st_mode && parent->shows_shared)
		return 0;
	/* A whiteout. */
	if (S_ISCHR(own->st_mode) && own->st_rdev == 0)
		*own = (struct stat){0};
	has_entries =
		S_ISDIR(own->st_mode) || S_ISDIR(shared.st_mode) || node->pair.has_entries_below;
	if (has_entries && may_enter(plan, &node->pair) && directory_enter(walk, parent, node) < 0)
		return -1;
	if (is_same && !node->found.obstacle && walk->findings->count == count_before)
		return 0;
	if (plan_holds(plan, node->found.path))
		findings_add(walk->findings, &node->found);
	return 0;
}

static int root_scan(struct copy_scan *walk, const char *root)
{
	const struct directory above = {.has_shared = walk->shared >= 0, .shows_shared = true};
	struct node top = scan_top(&walk->scan, root);
	CLOSED_ON_RETURN int fd = place_open_directory(top.found.place);

	if (fd < 0 || fstat(fd, &top.found.status) < 0)
		return error_errno(walk->scan.error, ERROR_SESSION_DAMAGED,
				   "cannot open the session's copy of %s", root);
	return directory_enter(walk, &above, &top);
}

int scan_copy(const struct review *review, struct findings *findings, struct error *error)
{
	CLOSED_ON_RETURN int shared =
		place_open_directory((struct place){review->session.fd, COPY_SHARED});
	struct copy_scan walk = {.scan = {.tree = &review->base.tree,
					  .root = review->copy_fd,
					  .visit = node_visit,
					  .fail = scan_fail,
					  .error = error},
				 .review = review,
				 .shared = shared,
				 .findings = findings};

	if (shared < 0 && !file_is_absent())
		return error_errno(error, ERROR_SESSION_DAMAGED, "cannot open %s/" COPY_SHARED,
				   review->session.path);
	LIST_EACH (entry, &review->base.tree)
		if ((entry->flags & ENTRY_COVER) && entry->sandbox_stamp)
			strings_add(&walk.covers, entry->sandbox_stamp);
	strings_sort(&walk.covers);
	LIST_EACH (root, &review->plan.copies)
		if (root_scan(&walk, *root) < 0)
			return -1;
	return 0;
}
