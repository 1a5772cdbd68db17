/*
 * The record of a run in plain oncall: all that a sweep needs. The run holds its lock, and the last
 * sweep removes it. So one that nobody holds is of a run that was killed, and the next command
 * sweeps.
 */
#pragma once

#include "base/error.h"
#include "launcher/held/sweeper.h"
#include "launcher/session/claim.h"
#include "policy/config/policy.h"
#include "policy/plan.h"

/* In SESSIONS_HELD. A record's name is its session, a dot and a random word. */
#define HELD_RUNS "runs"
/* Among those: a copy of each obeyed file that has landed while they ran. */
#define HELD_LANDED ".landed"

/* The commits at which a repository's branches were. */
struct branches {
	const char *git_dir;
	struct strings tips;
};

/* One state of a file of the owner's. The id is git's for its content, or NULL. */
struct content_id {
	const char *path, *stamp, *id;
};

struct held_run {
	struct held_plan plan;
	enum system system;
	/* Resolved. */
	const char *project, *home, *botmux_home, *data_dir;
	/* What `diff` needs to find the session; and the directory with the guard's socket. */
	const char *options, *guard;
	bool is_owners;
	/* Nanoseconds since 1970, by the file system's clock. */
	int64_t began;
	/* held_latest() at the launch; or 0 if a change could follow within the same tick. */
	int64_t latest;
	LIST(struct branches) branches;
	/* The held_identity() of each file that the launch found. */
	struct strings originals;

	/* The sweeps append these. */

	/* Mounted paths that the owner has removed, so that the sandbox can make them. */
	struct strings lapsed;
	/* What the mounted files have had, and so may come back with, as after `git stash -u`. */
	LIST(struct content_id) known;
	/* A stamp and a path, for each new file whose content git has vouched for. */
	struct strings passed;
	/* What has been taken; and what is yet to be said, since the terminal was in use. */
	struct strings taken, notes;
};

int64_t held_time(struct timespec time);
/* When a name last came or went in the searched directories; INT64_MAX if that is not known. */
int64_t held_latest(const struct held_plan *plan);
/* It changes with the file and with its name, but not when a directory above it is renamed. */
const char *held_identity(const char *path);
/* What must stay the same for a path to be trusted; NULL if it is missing. */
const char *held_stamp(const struct trusted *trusted);

/* Writes the record, makes the stubs and gives the private versions. */
int held_begin(const struct plan *plan, const struct policy *policy, const struct host *host,
	       const struct session_claim *claim, struct held_claim *held, struct error *error);
/* The same for the plan's part at and below a path, which the run in that directory is to get. */
int held_extend(const struct plan *plan, const char *top, const char *session_path,
		const struct host *host, struct error *error);
/* Sweeps for each run that was killed. */
void held_recover(const struct host *host);
/* Whether any run uses a session's store, but for that of this record, which may be NULL. */
bool held_is_in_use(const char *runs, const char *session, const char *record);
const char *held_runs_path(const struct host *host);

/* These set errno. The second appends the members that the addition has. */
int held_run_read(int fd, struct held_run *run);
int held_run_append(int fd, const struct held_run *addition);
