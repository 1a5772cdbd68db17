/*
 * macOS can forbid a path, but cannot show something else there. So whatever a plan makes
 * copy-on-write or fresh gets another path, in a farm of clones and links, and the command's
 * variables and working directory lead into that.
 */
#pragma once

#include "policy/plan.h"

/* In a launch's throwaway directory; FARM_LAYERS is in the session's if changes are kept. */
#define FARM_TMP "tmp"
#define FARM_HOME "home"
#define FARM_LAYERS "layers"
/* In FARM_LAYERS: the copy of a path is at that path below it. */
#define FARM_ROOT "root"

enum farm_kind {
	FARM_DIRECTORY,
	FARM_LINK,
	/* With all that is below it, as far as the plan shows that. */
	FARM_CLONE
};

struct farm_entry {
	enum farm_kind kind;
	/* The host's path that it stands for. */
	const char *path;
	/* Of a link. */
	const char *target;
};

/* Each directory comes before what is in it. */
struct farm_entries {
	struct farm_entry *items;
	size_t count;
};

struct farm {
	const struct plan *plan;
	/* Resolved. layers and root are NULL where nothing is copy-on-write. */
	const char *run, *tmp, *home, *layers, *root;
	/* What lies below the root, and oncall's throwaway home, which is apart from that. */
	struct farm_entries held, throwaway;

	/* The plan's, leading into the farm. */
	const char *directory;
	struct strings command, environment;
};

/* The directory in which each launch has its own. */
const char *farm_runs(const struct plan *plan);
/* Changes nothing. run is this launch's directory. */
void farm_describe(struct farm *farm, const struct plan *plan, const char *run);
/* Where the entry lies. */
const char *farm_entry_place(const struct farm *farm, const struct farm_entries *entries,
			     const struct farm_entry *entry);
/* Whether a rule strictly below the path makes something copy-on-write. */
bool farm_copies_below(const struct plan *plan, const char *path);

/* Makes what the description lists. In layers that were kept, the sandbox's changes stay. */
int farm_build(const struct farm *farm, struct error *error);
/* Removes the untouched clones that the host has left behind. Returns -1 and sets errno. */
int farm_prune(int layers);
/* Clones the host's path into a directory of the farm, and adds the manifest's records of that. */
int farm_clone(const struct plan *plan, const char *path, int directory, struct buffer *records,
	       struct error *error);
