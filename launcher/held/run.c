#include "launcher/held/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/path.h"
#include "base/record.h"
#include "launcher/git/tracked.h"
#include "launcher/held/give.h"
#include "launcher/held/sweeper.h"
#include "launcher/shell/shell.h"
#include "policy/held/find.h"

/* FAT's clock counts two seconds. */
enum {
	MOST_TRIES = 5,
	COARSEST_TICK = 2000000000
};

static const struct member of_trusted[] = {{MEMBER(trusted, path, MEMBER_TEXT)},
					   {MEMBER(trusted, trust, MEMBER_NUMBER)},
					   {MEMBER(trusted, stamp, MEMBER_TEXT)},
					   {0}};
static const struct member of_branches[] = {
	{MEMBER(branches, git_dir, MEMBER_TEXT)}, {MEMBER(branches, tips, MEMBER_TEXTS)}, {0}};
static const struct member of_content_id[] = {{MEMBER(content_id, path, MEMBER_TEXT)},
					      {MEMBER(content_id, stamp, MEMBER_TEXT)},
					      {MEMBER(content_id, id, MEMBER_TEXT)},
					      {0}};
static const struct member of_run[] = {
	{MEMBER(held_run, plan.session, MEMBER_TEXT)},
	{MEMBER(held_run, plan.directory, MEMBER_TEXT)},
	{MEMBER(held_run, plan.scope.tops, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.scope.named, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.scope.git_dirs, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.scope.checkouts, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.scope.git, MEMBER_TEXT)},
	{MEMBER_LIST_OF(held_run, plan.trusted, of_trusted)},
	{MEMBER(held_run, plan.searched, MEMBER_TEXTS)},
	{MEMBER(held_run, latest, MEMBER_NUMBER)},
	{MEMBER(held_run, originals, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.granted, MEMBER_TEXTS)},
	{MEMBER(held_run, plan.hidden, MEMBER_TEXTS)},
	{MEMBER_LIST_OF(held_run, plan.patterns, pattern_members)},
	{MEMBER(held_run, plan.stubs, MEMBER_TEXTS)},
	{MEMBER(held_run, system, MEMBER_NUMBER)},
	{MEMBER(held_run, project, MEMBER_TEXT)},
	{MEMBER(held_run, home, MEMBER_TEXT)},
	{MEMBER(held_run, botmux_home, MEMBER_TEXT)},
	{MEMBER(held_run, data_dir, MEMBER_TEXT)},
	{MEMBER(held_run, options, MEMBER_TEXT)},
	{MEMBER(held_run, guard, MEMBER_TEXT)},
	{MEMBER(held_run, is_owners, MEMBER_NUMBER)},
	{MEMBER_LIST_OF(held_run, branches, of_branches)},
	/* Last of the launch's, so that a record that was cut short lacks it. */
	{MEMBER(held_run, began, MEMBER_NUMBER)},
	{MEMBER(held_run, lapsed, MEMBER_TEXTS)},
	{MEMBER_LIST_OF(held_run, known, of_content_id)},
	{MEMBER(held_run, passed, MEMBER_TEXTS)},
	{MEMBER(held_run, taken, MEMBER_TEXTS)},
	{MEMBER(held_run, notes, MEMBER_TEXTS)},
	{0},
};

int held_run_read(int fd, struct held_run *run)
{
	*run = (struct held_run){0};
	if (lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	/* An addition that a kill has cut short takes nothing from what came before. */
	if (record_receive(fd, of_run, run) < 0 && errno != EBADMSG)
		return -1;
	/* `allow` appends to these. */
	strings_sort(&run->originals);
	strings_sort(&run->plan.scope.git_dirs);
	strings_sort(&run->plan.scope.checkouts);
	if (run->plan.trusted.items)
		qsort(run->plan.trusted.items, run->plan.trusted.count, sizeof(struct trusted),
		      path_compare);
	if (run->began)
		return 0;
	return errno_fail(EBADMSG);
}

int held_run_append(int fd, const struct held_run *addition)
{
	struct buffer record = {0};

	record_write(&record, of_run, addition);
	return file_write_all(fd, record.bytes, record.length);
}

int64_t held_time(struct timespec time)
{
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t held_latest(const struct held_plan *plan)
{
	int64_t latest = 0;

	LIST_EACH (directory, &plan->searched) {
		struct stat status;

		if (lstat(*directory, &status) < 0)
			return INT64_MAX;
		if (held_time(status.st_ctim) > latest)
			latest = held_time(status.st_ctim);
	}
	return latest;
}

/* The owner may replace a mounted file. The sandbox could only replace a directory above it. */
const char *held_stamp(const struct trusted *trusted)
{
	CLOSED_ON_RETURN int parent =
		file_open_exact(AT_FDCWD, path_parent(trusted->path), OPEN_TO_SEARCH);
	struct stat above, own;

	if (parent < 0 || fstat(parent, &above) < 0 ||
	    fstatat(parent, path_name(trusted->path), &own, AT_SYMLINK_NOFOLLOW) < 0)
		return NULL;
	if (trusted->trust == TRUST_MOUNTED)
		return text_format("%llu %d", (unsigned long long)above.st_ino,
				   S_ISDIR(own.st_mode));
	return text_format("%llu %lld", (unsigned long long)own.st_ino,
			   (long long)held_time(own.st_ctim));
}

const char *held_identity(const char *path)
{
	const char *stamp = held_stamp(&(struct trusted){.path = path, .trust = TRUST_UNCHANGED});

	return text_format("%s %s", text_or(stamp, ""), path_name(path));
}

const char *held_runs_path(const struct host *host)
{
	return host_resolve(host, path_join(host->data_dir, SESSIONS_HELD "/" HELD_RUNS)).path;
}

bool held_is_in_use(const char *runs, const char *session, const char *record)
{
	struct strings names = {0};

	file_list(AT_FDCWD, runs, &names);
	LIST_EACH (name, &names)
		if (text_after(*name, text_format("%s.", session)) &&
		    !(record && text_equal(*name, path_name(record))))
			return true;
	return false;
}

static void run_stamp(struct held_run *run, const char *git)
{
	LIST_EACH (trusted, &run->plan.trusted)
		trusted->stamp = held_stamp(trusted);
	LIST_EACH (path, &run->plan.found)
		strings_add(&run->originals, held_identity(*path));
	LIST_EACH (git_dir, &run->plan.scope.git_dirs)
		*LIST_ADD(&run->branches) =
			(struct branches){*git_dir, tracked_tips(git, *git_dir)};
}

static struct held_run run_of(const struct plan *plan, const struct policy *policy,
			      const struct host *host, const struct session_claim *claim)
{
	struct held_run run = {.plan = plan->held,
			       .system = plan->system,
			       .project = plan->project,
			       .home = plan->home,
			       .botmux_home = host_resolve(host, host->botmux_home).path,
			       .data_dir = host_resolve(host, host->data_dir).path,
			       .options = text_format("--session %s", plan->held.session),
			       .guard = claim->path,
			       .is_owners = policy_is_owners(policy)};

	if (!text_equal(host->data_dir, path_join(host->botmux_home, "data")))
		run.options =
			text_format("%s --data-dir %s", run.options, shell_quoted(host->data_dir));
	run_stamp(&run, run.plan.scope.git);
	return run;
}

/* The directory's lock keeps other commands from taking a record that is not yet locked. */
static int record_make(const char *runs, const char *name)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		CLOSED_ON_RETURN int all = file_make_directories(AT_FDCWD, runs, 0700), fd = -1;

		if (all >= 0 && flock(all, LOCK_SH) == 0)
			fd = openat(all, name, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
				    0600);
		if (fd >= 0 && flock(fd, LOCK_EX) < 0)
			return -1;
		if (fd >= 0)
			return file_take(&fd);
		/* The last run to end removes the directory. */
		if (errno != ENOENT)
			break;
	}
	return -1;
}

/* `diff` and `land` take such a store for a session, by the record of the last run. */
static int session_lend(const struct plan *plan, const struct session_claim *claim)
{
	static const char *const names[] = {"plan", "session.json"};

	if (plan->session.id)
		return 0;
	TABLE_EACH (name, names) {
		const char *path = path_join(plan->held.directory, *name);

		unlink(path);
		if (linkat(claim->fd, *name, AT_FDCWD, path, 0) < 0)
			return -1;
	}
	return 0;
}

static int run_begin(const struct plan *plan, struct held_run *run,
		     const struct session_claim *claim, int fd)
{
	__attribute__((cleanup(held_close))) struct held held = {.fd = -1};
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -1;
	run->began = held_time(status.st_ctim);
	run->latest = held_latest(&run->plan);
	if (run->latest > run->began - COARSEST_TICK)
		run->latest = 0;
	if (held_run_append(fd, run) < 0)
		return -1;
	if (held_open(&held, path_join(plan->held.directory, HELD_STORE), true) < 0)
		return -1;
	if (session_lend(plan, claim) < 0)
		return -1;
	return held_give(&held, plan, "/");
}

int held_begin(const struct plan *plan, const struct policy *policy, const struct host *host,
	       const struct session_claim *claim, struct held_claim *held, struct error *error)
{
	struct held_run run;
	uint32_t random;

	if (!plan->held.directory)
		return 0;
	run = run_of(plan, policy, host, claim);
	if (getentropy(&random, sizeof(random)) == 0) {
		const char *runs = held_runs_path(host);
		const char *name = text_format("%s.%08x", plan->held.session, random);

		held->record = path_join(runs, name);
		held->fd = record_make(runs, name);
	}
	if (held->fd < 0 || run_begin(plan, &run, claim, held->fd) < 0)
		return error_errno(
			error, ERROR_SYSTEM,
			"make room, or name another place with --data-dir: cannot keep the sandbox's own hooks and settings in %s",
			plan->held.directory);
	return 0;
}

static int record_find(const struct host *host, const char *session_path, struct held_run *run)
{
	struct strings names = {0};

	file_list(AT_FDCWD, held_runs_path(host), &names);
	LIST_EACH (name, &names) {
		CLOSED_ON_RETURN int fd = file_open_exact(
			AT_FDCWD, path_join(held_runs_path(host), *name), O_RDWR | O_APPEND);

		if (fd >= 0 && held_run_read(fd, run) == 0 && text_equal(run->guard, session_path))
			return file_take(&fd);
	}
	return errno_fail(ESRCH);
}

/* What the sandbox could write before may be its work by now, and must not become trusted. */
static bool is_new(const struct held_run *run, const char *top, const char *path)
{
	return path_below(path, top) && !scope_covers(&run->plan.scope, path);
}

static struct strings new_among(const struct held_run *run, const char *top,
				const struct strings *paths)
{
	struct strings fresh = {0};

	LIST_EACH (path, paths)
		if (is_new(run, top, *path))
			strings_add(&fresh, *path);
	return fresh;
}

static struct held_run addition_of(const struct held_run *run, const struct held_plan *plan,
				   const char *top)
{
	/* No directory is that old, so the last sweep reads them all. */
	struct held_run addition = {.latest = 1};
	struct held_plan *more = &addition.plan;

	more->scope =
		(struct sweep_scope){.tops = new_among(run, top, &plan->scope.tops),
				     .named = new_among(run, top, &plan->scope.named),
				     .git_dirs = new_among(run, top, &plan->scope.git_dirs),
				     .checkouts = new_among(run, top, &plan->scope.checkouts)};
	more->stubs = new_among(run, top, &plan->stubs);
	more->hidden = new_among(run, top, &plan->hidden);
	more->found = new_among(run, top, &plan->found);
	LIST_EACH (trusted, &plan->trusted)
		if (is_new(run, top, trusted->path))
			*LIST_ADD(&more->trusted) = *trusted;
	if (strings_contain(&plan->granted, top))
		strings_add(&more->granted, top);
	run_stamp(&addition, plan->scope.git);
	return addition;
}

static int run_extend(const struct plan *plan, const char *top, const char *session_path,
		      const struct host *host)
{
	struct held_run run, addition;
	CLOSED_ON_RETURN int fd = record_find(host, session_path, &run);
	__attribute__((cleanup(held_close))) struct held held = {.fd = -1};

	if (fd < 0 || held_open(&held, path_join(run.plan.directory, HELD_STORE), true) < 0)
		return -1;
	if (held_give(&held, plan, top) < 0)
		return -1;
	addition = addition_of(&run, &plan->held, top);
	if (held_run_append(fd, &addition) < 0)
		return -1;
	/* The sweeper watches the store, and so looks at the new path. */
	return held_save(&held, FILE_SYNCED);
}

int held_extend(const struct plan *plan, const char *top, const char *session_path,
		const struct host *host, struct error *error)
{
	if (plan->held.directory && run_extend(plan, top, session_path, host) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot hold the hooks and settings in %s",
				   top);
	return 0;
}

void held_recover(const struct host *host)
{
	const char *runs = held_runs_path(host);
	CLOSED_ON_RETURN int all = file_open_exact(AT_FDCWD, runs, O_RDONLY | O_DIRECTORY);
	struct strings names = {0};

	*host->failure = (struct error){0};
	/* A launch must not take for the owner's what another command is about to sweep. */
	if (all < 0 || flock(all, LOCK_EX) < 0)
		return;
	file_list(all, ".", &names);
	LIST_EACH (name, &names) {
		CLOSED_ON_RETURN int fd = file_open_exact(all, *name, O_RDWR | O_APPEND);

		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			sweeper_run(host->programs.review, SWEEP_LATE, path_join(runs, *name));
	}
}
