/* The guard's watch: which directories of the host matter, and what a change in one calls for. */
#include "platform/linux/guard/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "base/wait.h"
#include "platform/linux/root.h"

#define LAPSE                                                                                      \
	"so a hidden or read-only path that the host replaces or makes during this run is not covered again"

/* An inotify watch. It is malloc()ed to outlive memory_release(), and freed on IN_IGNORED. */
struct watched {
	int number;
	/* Where it is, and where it was when it was first watched. */
	char *path, *first;
};

struct watching {
	struct guard *guard;
	void *watched;
	bool has_warned;
	size_t searched, warnings;
	/* Where the host's resolv.conf leads; empty unless that is followed. */
	char resolver[PATH_MAX];
	/* The first failure's errno and path. */
	int failure;
	char failed[PATH_MAX];
};

static int watched_order(const void *one, const void *other)
{
	return ((const struct watched *)one)->number - ((const struct watched *)other)->number;
}

static struct watched *watched_find(const struct watching *watching, int number)
{
	struct watched **found = tfind(&number, &watching->watched, watched_order);

	return found ? *found : NULL;
}

static void watched_forget(struct watching *watching, int number)
{
	struct watched *watched = watched_find(watching, number);

	if (!watched)
		return;
	tdelete(&number, &watching->watched, watched_order);
	free(watched->path);
	free(watched->first);
	free(watched);
}

static int watched_note(struct watching *watching, int number, const char *path)
{
	struct watched *watched = watched_find(watching, number);

	if (!watched) {
		watched = malloc(sizeof(*watched));
		if (!watched)
			return -1;
		*watched = (struct watched){.number = number};
		if (!tsearch(watched, &watching->watched, watched_order)) {
			free(watched);
			return -1;
		}
		watched->first = strdup(path);
	}
	free(watched->path);
	watched->path = strdup(path);
	if (!watched->path || !watched->first)
		return -1;
	return 0;
}

static void check(struct watching *watching, int result, const char *path)
{
	if (result >= 0 || watching->failure)
		return;
	watching->failure = errno;
	snprintf(watching->failed, sizeof(watching->failed), "%s", path);
}

/*
 * The command shares standard error, and can fill it or stop the terminal. So a timer cuts the
 * write short, and all warnings together hold the guard up for a second at most.
 */
static void warning_give(struct watching *watching, const char *text)
{
	enum {
		MOST_WARNINGS = 50,
		MICROSECONDS = 10000
	};

	if (!text || watching->warnings++ >= MOST_WARNINGS)
		return;
	setitimer(ITIMER_REAL,
		  &(struct itimerval){.it_value.tv_usec = MICROSECONDS,
				      .it_interval.tv_usec = MICROSECONDS},
		  NULL);
	notice_to(GUARD_NOTICES_FD, "warning: %s", text);
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void watch_add(struct watching *watching, const char *path, uint32_t events)
{
	const uint32_t mask =
		events | IN_CREATE | IN_MOVED_TO | IN_MASK_ADD | IN_ONLYDIR | IN_DONT_FOLLOW;
	int number = inotify_add_watch(GUARD_WATCH_FD, path, mask);

	/* Another user's directory, such as a container's volume, may be opened to us later. */
	if (number < 0 && errno == EACCES && events != IN_ATTRIB) {
		watch_add(watching, path_parent(path), IN_ATTRIB);
		number = inotify_add_watch(GUARD_WATCH_FD, path, mask);
	}
	if (number < 0 && errno == ENOSPC && !watching->has_warned) {
		warning_give(watching, "no inotify watch is left, " LAPSE
				       "; raise fs.inotify.max_user_watches with sysctl");
		watching->has_warned = true;
	}
	if (number >= 0)
		check(watching, watched_note(watching, number, path), path);
}

/*
 * Watches the directories between top and the path, uppermost first. It skips those above last,
 * which are watched already.
 */
static void way_watch(struct watching *watching, const char *top, const char *path,
		      const char *last)
{
	const char *parent = path_parent(path);

	if (!path[1] || !path_below(parent, top))
		return;
	if (last && path_below(last, parent) && !text_equal(last, parent))
		return;
	/* No mount of ours can be replaced from above a directory that is not shown. */
	if (rule_shows(rules_decide(&watching->guard->plan->rules, path_parent(parent))))
		way_watch(watching, top, parent, last);
	watch_add(watching, parent, 0);
}

static void entries_follow(struct watching *watching, const char *directory)
{
	struct strings names = {0}, shown = {0};

	watch_add(watching, directory, IN_DELETE | IN_MOVED_FROM);
	file_list(AT_FDCWD, directory, &names);
	file_list(AT_FDCWD, text_format("%s%s", watching->guard->plan->lowered.tree, directory),
		  &shown);
	LIST_EACH (name, &shown)
		if (!strings_search(&names, *name))
			check(watching, guard_follow(watching->guard, path_join(directory, *name)),
			      directory);
	LIST_EACH (name, &names)
		check(watching, guard_follow(watching->guard, path_join(directory, *name)),
		      directory);
}

/* Watches each directory before looking at it, so that no change falls in between. */
static void mounts_keep(struct watching *watching, const char *top)
{
	const struct mounts *mounts = &watching->guard->plan->lowered.mounts;
	size_t at = path_seek(mounts->items, mounts->count, sizeof(struct mount), top);
	const char *last = NULL;

	for (; at < mounts->count && path_below(mounts->items[at].path, top); at++) {
		const struct mount *mount = &mounts->items[at];
		struct memory_block *mark = memory_mark();

		if (mount->is_guarded) {
			way_watch(watching, top, mount->path, last);
			check(watching, guard_renew(watching->guard, mount), mount->path);
			last = mount->path;
		}
		if (mount->has_entries && !top[1])
			entries_follow(watching, mount->path);
		memory_release(mark);
	}
}

static enum walk_step match_cover(void *context, const char *path, bool is_directory)
{
	struct watching *watching = context;
	const struct plan *plan = watching->guard->plan;
	const char *name = path_below(path, plan->project);

	if (patterns_decide(&plan->patterns, name, is_directory)) {
		check(watching, guard_cover(watching->guard, path), path);
		return WALK_PAST;
	}
	if (!is_directory || !patterns_enter(&plan->patterns, name) ||
	    !rule_shows(rules_decide(&plan->rules, path)))
		return WALK_PAST;
	watch_add(watching, path, 0);
	return WALK_INTO;
}

/* Review's copy gets nothing of the host's during a run. */
static bool follows_patterns(const struct plan *plan)
{
	return plan->patterns.count > 0 && !plan_copy_of(plan, plan->project);
}

static void matches_keep(struct watching *watching, const char *path, bool is_directory)
{
	const struct plan *plan = watching->guard->plan;
	const char *name = path_below(path, plan->project);

	if (!follows_patterns(plan) || !name)
		return;
	if (!*name)
		watch_add(watching, path, 0);
	for (const char *above = path_parent(name); *above; above = path_parent(above))
		if (!patterns_enter(&plan->patterns, above))
			return;
	if (!*name || match_cover(watching, path, is_directory) == WALK_INTO)
		tree_search(path, &(struct searcher){.entry = match_cover, .context = watching});
}

/*
 * An overlay keeps a directory with a mount in it under its old name when the host moves it: until
 * the new name is looked up or, if it is merged from several layers, for good.
 */
static void view_keep(struct watching *watching, const char *path, const char *former,
		      uint32_t events)
{
	if ((events & IN_ISDIR) && (events & IN_MOVED_TO))
		guard_look_up(watching->guard, path);
	if (!text_equal(former, path) &&
	    plan_pattern_of(watching->guard->plan, path, events & IN_ISDIR))
		check(watching, guard_cover(watching->guard, former), former);
}

/*
 * Watches the directories of resolv.conf and of its target, and the target itself: some programs
 * write it in place, also from outside a container.
 */
static void resolver_watch(struct watching *watching)
{
	snprintf(watching->resolver, sizeof(watching->resolver), "%s", resolver_target());
	watch_add(watching, path_parent(RESOLV_CONF), 0);
	watch_add(watching, path_parent(watching->resolver), 0);
	inotify_add_watch(GUARD_WATCH_FD, watching->resolver, IN_CLOSE_WRITE);
}

static void resolver_keep(struct watching *watching, const char *path)
{
	if (!*watching->resolver ||
	    (!text_equal(path, RESOLV_CONF) && !text_equal(path, watching->resolver)))
		return;
	resolver_watch(watching);
	check(watching, resolver_renew(watching->guard), RESOLV_CONF);
}

static void event_handle(struct watching *watching, const struct inotify_event *event)
{
	const struct plan *plan = watching->guard->plan;
	const struct watched *watched = watched_find(watching, event->wd);
	const struct mount *around;
	const char *path, *former;

	if (event->mask & (IN_CLOSE_WRITE | IN_Q_OVERFLOW))
		resolver_keep(watching, RESOLV_CONF);
	if (event->mask & IN_Q_OVERFLOW) {
		mounts_keep(watching, "/");
		matches_keep(watching, plan->project, true);
	}
	if (event->mask & IN_IGNORED)
		watched_forget(watching, event->wd);
	if (!watched || !event->len || watching->failure)
		return;
	path = path_join(watched->path, event->name);
	resolver_keep(watching, path);
	former = path_join(watched->first, event->name);
	around = path_find(plan->lowered.mounts.items, plan->lowered.mounts.count, sizeof(*around),
			   watched->path);
	if (around && around->has_entries)
		check(watching, guard_follow(watching->guard, path), path);
	mounts_keep(watching, path);
	if (watching->guard->view && follows_patterns(plan))
		view_keep(watching, path, former, event->mask);
	matches_keep(watching, path, event->mask & IN_ISDIR);
}

static void events_handle(struct watching *watching)
{
	_Alignas(struct inotify_event) char events[1 << 14];
	struct memory_block *mark = memory_mark();
	const ssize_t length = read(GUARD_WATCH_FD, events, sizeof(events));

	if (length < 0 && errno != EINTR)
		check(watching, -1, "its watch");
	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (void *)(events + at);

		event_handle(watching, event);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	memory_release(mark);
}

/* The first search is slow in a large project, so it pauses to handle events. */
static enum walk_step first_cover(void *context, const char *path, bool is_directory)
{
	struct watching *watching = context;
	const struct plan *plan = watching->guard->plan;

	if (++watching->searched % 64 == 0 && poll_one(GUARD_WATCH_FD, POLLIN, 0) > 0)
		events_handle(watching);
	if (is_directory)
		return match_cover(watching, path, true);
	/* Skip a link: the plan has hidden its target, and git would take a mask for a change. */
	if (patterns_decide(&plan->patterns, path_below(path, plan->project), false) &&
	    !file_link_target(AT_FDCWD, path))
		check(watching, guard_cover(watching->guard, path), path);
	return WALK_PAST;
}

static bool takes_requests(const struct guard *guard)
{
	return guard->plan->mode == MODE_ONCALL && guard->launch->session_fd >= 0;
}

static void request_handle(struct watching *watching)
{
	CLOSED_ON_RETURN int asker = requests_serve(watching->guard);

	if (asker < 0)
		return;
	mounts_keep(watching, "/");
	if (!watching->failure)
		requests_confirm(asker);
}

static int guard_run(const void *context, struct error *error)
{
	struct guard guard = *(const struct guard *)context;
	struct watching watching = {.guard = &guard};

	prctl(PR_SET_NAME, "guard");
	umask(0);
	signal(SIGPIPE, SIG_IGN);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = signal_disregard}, NULL);
	if (resolver_is_followed(guard.plan))
		resolver_watch(&watching);
	mounts_keep(&watching, "/");
	/* The planner has just searched the project, so the command need not wait for it again. */
	if (!watching.failure)
		check(&watching, child_say_ready(), "its pipe");
	if (follows_patterns(guard.plan)) {
		watch_add(&watching, guard.plan->project, 0);
		tree_search(guard.plan->project,
			    &(struct searcher){.entry = first_cover, .context = &watching});
	}
	while (!watching.failure) {
		struct pollfd sources[] = {
			{.fd = GUARD_WATCH_FD, .events = POLLIN},
			{.fd = takes_requests(&guard) ? GUARD_REQUESTS_FD : -1, .events = POLLIN}};

		if (poll(sources, COUNT(sources), -1) < 0 && errno != EINTR)
			check(&watching, -1, "its watch");
		if (sources[0].revents)
			events_handle(&watching);
		if (sources[1].revents)
			request_handle(&watching);
	}
	errno = watching.failure;
	return error_errno(error, ERROR_SANDBOX_FAILED, "cannot keep %s", watching.failed);
}

static int guard_prepare(const void *context, struct error *error)
{
	const struct guard *guard = context;
	CLOSED_ON_RETURN int fd =
		open(text_format("/proc/%d/ns/mnt", guard->builder), O_RDONLY | O_CLOEXEC);

	if (fd < 0 || setns(fd, CLONE_NEWNS) < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED,
				   "the guard cannot reach the sandbox's tree");
	return 0;
}

static bool is_needed(const struct plan *plan)
{
	LIST_EACH (mount, &plan->lowered.mounts)
		if (mount->is_guarded || mount->has_entries)
			return true;
	return follows_patterns(plan) || resolver_is_followed(plan);
}

int guard_start(struct guard *guard, struct children *helpers, int *watch, struct error *error)
{
	CLOSED_ON_RETURN int proc = -1, requests = -1;

	if (!is_needed(guard->plan) && !takes_requests(guard))
		return 0;
	if (takes_requests(guard)) {
		requests = requests_listen(guard->launch->session_fd);
		if (requests < 0)
			return error_errno(error, ERROR_SANDBOX_FAILED,
					   "cannot make the guard's socket");
	}
	proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (proc < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED, "cannot open /proc for the guard");
	*watch = inotify_init1(IN_CLOEXEC);
	if (*watch < 0) {
		notice("warning: no inotify instance is left (%s), " LAPSE
		       "; raise fs.inotify.max_user_instances with sysctl",
		       strerror(errno));
		return 0;
	}
	guard->serial = (unsigned)guard->plan->lowered.mounts.count * ROOT_MOST_TRIES;
	if (child_start(LIST_ADD(helpers),
			&(struct child_spec){.arguments = ARGUMENTS("the guard"),
					     .fds = (int[]){guard->launch->alive_fd, CHILD_PIPE, -1,
							    guard->launch->status_fd, STDERR_FILENO,
							    *watch, proc, requests},
					     .fd_count = GUARD_REQUESTS_FD + 1,
					     .lasts = true,
					     .prepare = guard_prepare,
					     .run = guard_run,
					     .context = guard},
			error) < 0)
		return -1;
	return 1;
}
