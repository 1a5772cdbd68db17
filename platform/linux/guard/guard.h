/*
 * The guard: a helper that mounts again where the host replaces or makes a protected path. It works
 * in the mount namespace in which the tree was built. There it sees both the host and the tree, and
 * its mounts propagate into the sandbox. If it fails, the sandbox is ended.
 */
#pragma once

#include "base/child.h"
#include "platform/platform.h"

enum {
	GUARD_STATUS_FD = 3,
	GUARD_NOTICES_FD,
	GUARD_WATCH_FD,
	/* The launcher's /proc. The one beside the tree is of a pid namespace without the guard. */
	GUARD_PROC_FD,
	/* /dev/null where it takes none. */
	GUARD_REQUESTS_FD,
};

struct guard {
	const struct launch *launch;
	const struct plan *plan;
	pid_t builder;
	/* The overlay that shows the project, if the owner's changes show through it; or NULL. */
	const char *view;
	unsigned serial;
};

/*
 * Adds it to the helpers, unless the plan needs none. Gives 1 if child_await_ready() must follow:
 * it is ready once it watches, and has made up for what changed since the plan.
 */
int guard_start(struct guard *guard, struct children *helpers, int *watch, struct error *error);
/* Closes an inotify instance, such as guard_start()'s once the guard has gone, without waiting. */
void guard_close_watch(int *fd);

/* What the guard does about a path of the host. These return -1 and set errno. */

/* Opens what the sandbox has at the path, as file_open_exact() does. */
int guard_open(const struct guard *guard, const char *path, int flags);
/* Enters its directory: umount2() takes no descriptor, and the sandbox may rename the way there. */
int guard_enter_parent(const struct guard *guard, const char *path);
/* Makes one of the plan's mounts again if it has lapsed. */
int guard_renew(struct guard *guard, const struct mount *planned);
/* Makes a mount that the plan lacks. */
int guard_add(struct guard *guard, const struct mount *mount);
/* Hides what matches a pattern. */
int guard_cover(struct guard *guard, const char *path);
/* In a directory that is shown entry by entry, adds, replaces or removes one to match the host. */
int guard_follow(struct guard *guard, const char *path);
/* Has the overlay look the name up afresh. */
void guard_look_up(const struct guard *guard, const char *path);
/* Shows a read-only file with this text, in place of whatever the sandbox has there. */
int guard_put_text(struct guard *guard, const char *path, const char *text);

/* The socket of platform/mounting.h, in the session's directory. */
int requests_listen(int session_fd);
/*
 * Obeys one request. If that has changed the guard's plan, the asker waits on: this gives its
 * descriptor, for requests_confirm() once the mounts are up to date. Otherwise it gives -1.
 */
int requests_serve(struct guard *guard);
void requests_confirm(int asker);
/* For a request with a directory. The joined plan has its rules and mounts there. */
int graft(struct guard *guard, const struct plan *joined, const struct plan *request,
	  struct error *error);
/* A writable clone of the current directory's read-only mount, for making mount points in. */
int guard_open_writable(void);

/* Whether the sandbox's resolv.conf follows the host's. */
bool resolver_is_followed(const struct plan *plan);
/* The file that the host's leads to now. */
const char *resolver_target(void);
int resolver_renew(struct guard *guard);
