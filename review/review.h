/*
 * One command's look at a session. The sandbox works in a copy of the project under review, and in
 * a layer over it in scratch. Every command is made of three operations:
 *
 *   tree/scan.h    a side gives the paths at which it differs from the base
 *   tree/merge.h   base, project and sandbox give a result, and conflicts
 *   tree/write.h   a side gets new versions, all or nothing, under a journal
 *
 *   diff              scans the sandbox, and shows the merge beside the project
 *   land, undo        write that, or what it replaced, to the project
 *   resume, merge     scan the project too, and write the merge to the sandbox
 *   discard           writes the project to the sandbox
 *   checkpoint        stores the scan of the sandbox
 *   rewind, --from    write a stored scan to the sandbox
 *
 * Each folder uses only those before it:
 *
 *   disk/      files that others may be writing, and the session's own records
 *   tree/      the three operations
 *   store/     git as a tool, and the contents that it hashes and merges
 *   layer/     what differs between overlays and macOS's clone
 *   changes/   the sandbox's changes: listed, chosen, and written to
 *   git/       what the two sides' repositories say
 *   judge/     all that merge needs, and the merge
 *   copy/      review's copy; scratch/ has the same for a layer
 *   held/      the same for the held paths of plain oncall, and the sweep that finds new ones
 *   checkpoint/
 *   land/      writing to the project, and what `close` saves
 *   commands/
 */
#pragma once

#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "launcher/held/store.h"
#include "launcher/session/session.h"
#include "policy/host/host.h"
#include "policy/plan.h"
#include "review/disk/access.h"
#include "review/disk/place.h"
#include "review/layer/sandbox.h"
#include "review/store/git.h"
#include "review/store/repository.h"
#include "review/store/store.h"
#include "review/tree/base.h"
#include "review/tree/change.h"
#include "review/tree/scan.h"

struct mirror;

struct review_command {
	/* Whether it writes to the sandbox; and whether it may save what it learns. */
	bool writes_sandbox, saves_base;
	/* Its PATHs: absolute, and in path_order(). */
	struct strings chosen;
};

struct review_repositories {
	/* The one that holds the project; its top is NULL if none does. */
	struct repository project;
	/* That one and those within the project, as recorded with the base. */
	struct repositories started;
	/* Those that mirror_of() has made since the changes were listed. */
	LIST(struct mirror *) mirrors;
};

struct review {
	const struct host *host;
	struct session session;
	struct plan plan;
	/* <session>/review; and COPY_ROOT, or -1. */
	int fd, copy_fd;
	struct review_command command;
	/* From review_reach() on. */
	struct sandbox sandbox;

	/* In its place in plain oncall. */
	struct held held;
	struct git git;
	struct store store;
	struct access_helper access;
	/* What must be on the disk before the base or a journal relies on it. */
	struct places unsynced;

	struct base base;
	struct review_repositories repositories;
	struct findings findings;
	struct changes changes;
};

/* This file is in the session's review directory while the copy is first made. */
#define COPY_UNFINISHED "unfinished"
/* And this one until a copy has become what --from has named. */
#define FORK_UNFINISHED "forking"

/* The review refers to itself, and must not be moved after this. */
void review_init(struct review *review, const struct host *host);
/* Reads what is stored. The session and the plan must be set. */
int review_load(struct review *review, struct error *error);
/* Opens the sandbox's side. Afterwards, this user's files can be read whatever their modes. */
int review_reach(struct review *review, struct error *error);
/* Removes the stage, and gives up the session's turn. */
void review_release(struct review *review);

/* Whether the sandbox has a copy, and not a layer. */
bool review_has_copy(const struct review *review);
/* Whether it has neither, and only private versions of some paths. */
bool review_is_held(const struct review *review);
/* Whether the sandbox's side may be written there: the path is held, and nothing covers it. */
bool review_may_write(const struct review *review, const char *path);
/* What a path that can land is called: from the project, or absolute outside that. Else NULL. */
const char *review_name(const struct review *review, const char *path);
/* The same for a message: from the project, or else absolute. */
const char *review_short_path(const struct review *review, const char *path);
/* The directories that it holds: the project, other checkouts, any git directory outside those. */
struct strings review_roots(const struct review *review);
/* Whether the session's review directory has a file of this name. */
bool review_has_file(const struct review *review, const char *name);
/* Whether so many bytes take at most half of the room that the session's disk has left. */
bool review_has_room(const struct review *review, uint64_t bytes);
/* Syncs what the base relies on, and then saves that. */
int review_save_base(struct review *review, struct error *error);
/* The same with the repositories. */
int review_save_all(struct review *review, struct error *error);
