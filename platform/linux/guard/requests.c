/* The guard's side of platform/mounting.h. No sandbox sees the socket. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/record.h"
#include "platform/linux/guard/guard.h"
#include "platform/mounting.h"

int requests_listen(int session_fd)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const char *path = text_format("/proc/self/fd/%d/" MOUNTING_SOCKET, session_fd);
	CLOSED_ON_RETURN int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	memcpy(address.sun_path, path, strlen(path));
	unlinkat(session_fd, MOUNTING_SOCKET, 0);
	unlinkat(session_fd, MOUNTING_GRANTED, 0);
	if (fd < 0 || bind(fd, (const void *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	return file_take(&fd);
}

/* The guard's plan, with the request's rules and mounts in place of its own there. */
static struct plan *plan_joined(const struct plan *own, const struct plan *request)
{
	struct plan *plan = memory_alloc(1, sizeof(*plan));
	const char *top = request->directory;

	*plan = *own;
	plan->rules = request->rules;
	plan->lowered.mounts = (struct mounts){0};
	LIST_EACH (rule, &own->rules)
		if (!path_below(rule->path, top))
			*LIST_ADD(&plan->rules) = *rule;
	LIST_EACH (mount, &own->lowered.mounts)
		if (!path_below(mount->path, top))
			*LIST_ADD(&plan->lowered.mounts) = *mount;
	LIST_EACH (mount, &request->lowered.mounts)
		if (path_below(mount->path, top))
			*LIST_ADD(&plan->lowered.mounts) = *mount;
	if (!plan->rules.items || !plan->lowered.mounts.items)
		return NULL;
	qsort(plan->rules.items, plan->rules.count, sizeof(struct rule), path_compare);
	qsort(plan->lowered.mounts.items, plan->lowered.mounts.count, sizeof(struct mount),
	      path_compare);
	if (!plan_restore(plan))
		return NULL;
	return plan;
}

static int request_obey(struct guard *guard, int fd, struct error *error)
{
	struct plan request = {0};
	const struct plan *joined;

	if (record_receive(fd, plan_members, &request) < 0)
		return error_errno(error, ERROR_SYSTEM, "the guard cannot read the request");
	if (!request.directory) {
		LIST_EACH (mount, &request.lowered.mounts)
			if (guard_add(guard, mount) < 0)
				return error_errno(error, ERROR_SANDBOX_FAILED, "cannot mount %s",
						   mount->path);
		return 0;
	}
	joined = plan_joined(guard->plan, &request);
	if (!joined)
		return error_set(error, ERROR_SYSTEM, "the guard cannot read the request");
	if (graft(guard, joined, &request, error) < 0)
		return -1;
	guard->plan = joined;
	return 0;
}

int requests_serve(struct guard *guard)
{
	const struct plan *before = guard->plan;
	struct memory_block *mark = memory_mark();
	CLOSED_ON_RETURN int fd = accept4(GUARD_REQUESTS_FD, NULL, NULL, SOCK_CLOEXEC);
	const struct timeval patience = {.tv_sec = 1};
	const char *answer = MOUNTING_DONE;
	struct error error;

	if (fd < 0)
		return -1;
	/* An asker that has been stopped must not hold the guard up. */
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (request_obey(guard, fd, &error) < 0)
		answer = error_encode(&error);
	/* A new plan's memory must last. */
	if (guard->plan != before)
		return file_take(&fd);
	file_write_all(fd, answer, strlen(answer));
	memory_release(mark);
	return -1;
}

void requests_confirm(int asker)
{
	file_write_all(asker, MOUNTING_DONE, strlen(MOUNTING_DONE));
}
