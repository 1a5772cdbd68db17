/*
 * Writing to the project, all or nothing. Each new file is first written beside its place, under a
 * draft's name; review/drafts lists them. Renaming that list to review/landing decides the landing,
 * and what remains takes no room: renames and removals, each of which may be tried again.
 */
#pragma once

#include "launcher/review/changeset.h"

struct step {
	const char *name;
	/* What is to be there. A directory's mode has its permissions. */
	struct version version;
	/* Stamps of what the project has there, and is to have. */
	const char *before, *after;
	/* Relative to the project; "" unless the version is a file. */
	const char *draft;
};

struct journal {
	const char *project, *digest;
	/* In path_order(). */
	struct step *items;
	size_t count;
};

/* Decides to land all that is chosen and pending. A failure leaves the project as it was. */
int journal_begin(struct review *review, const char *digest, struct journal *journal,
		  struct error *error);
/* Reads a list, "drafts" or "landing". With none, the digest is NULL. */
int journal_load(int review_fd, const char *list, struct journal *journal, struct error *error);
/* Takes the steps that remain, except where the owner has changed the project since. */
int journal_apply(const struct journal *journal, struct error *error);
/* Records bases for the steps that were taken, and names the others. Ends the landing. */
int journal_end(struct review *review, const struct journal *journal, struct strings *missed,
		struct error *error);
/* Removes the drafts that a list names, and then the list. */
int journal_sweep(int review_fd, const char *list, struct error *error);
