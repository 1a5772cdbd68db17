#include "platform/control.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/program.h"

const struct member start_members[] = {
	{MEMBER(start, privileges.filters, MEMBER_NUMBER)},
	{MEMBER(start, privileges.capabilities, MEMBER_NUMBER)},
	{MEMBER(start, open_files, MEMBER_NUMBER)},
	{MEMBER(start, directory, MEMBER_TEXT)},
	{MEMBER(start, throwaway, MEMBER_TEXT)},
	{MEMBER(start, fresh, MEMBER_TEXTS)},
	{MEMBER(start, git_dirs, MEMBER_TEXTS)},
	{MEMBER(start, command, MEMBER_TEXTS)},
	{MEMBER(start, environment, MEMBER_TEXTS)},
	{0},
};

static const char *throwaway_home(const struct plan *plan)
{
	const struct rule *home = rules_decide(&plan->rules, plan->home);

	if (plan->system == SYSTEM_LINUX && text_equal(home->path, plan->home) &&
	    home->access == ACCESS_FRESH)
		return plan->home;
	return NULL;
}

static struct strings fresh_list(const struct plan *plan)
{
	struct strings fresh = {0};

	LIST_EACH (mount, &plan->lowered.mounts)
		if (mount->kind == MOUNT_FRESH)
			strings_add(&fresh, mount->path);
	return fresh;
}

struct start start_of(const struct plan *plan)
{
	struct rlimit files = {.rlim_cur = RLIM_INFINITY};

	getrlimit(RLIMIT_NOFILE, &files);
	return (struct start){.privileges = plan->lowered.privileges,
			      .open_files = files.rlim_cur,
			      .directory = plan_start(plan, plan->directory),
			      .throwaway = throwaway_home(plan),
			      .fresh = fresh_list(plan),
			      .git_dirs = plan->git_dirs,
			      .command = plan->command,
			      .environment = plan->environment};
}

void start_enter(struct start *start, const struct strings *command)
{
	start->command = *command;
	start->throwaway = NULL;
	start->git_dirs = (struct strings){0};
	if (getenv("TERM"))
		variable_put(&start->environment, "TERM", getenv("TERM"));
}

int control_open(int ends[2])
{
#ifdef __linux__
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	return setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
#else
	return socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
#endif
}

int control_send(int fd, enum message_kind kind, int value, const char *text)
{
	struct message message = {.kind = (int)kind, .value = value};

	snprintf(message.text, sizeof(message.text), "%s", text_or(text, ""));
	if (send(fd, &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		return -1;
	return 0;
}

/* SCM_CREDENTIALS translates the pid between namespaces. macOS has none. */
static pid_t sender_of(const struct msghdr *header, const struct message *message)
{
#ifdef __linux__
	const struct cmsghdr *first = CMSG_FIRSTHDR(header);
	struct ucred credentials = {0};

	(void)message;
	if (first && first->cmsg_type == SCM_CREDENTIALS)
		memcpy(&credentials, CMSG_DATA(first), sizeof(credentials));
	return credentials.pid;
#else
	(void)header;
	return message->value;
#endif
}

int control_receive(int fd, struct message *message, pid_t *sender)
{
	/* Room for credentials, and none for descriptors. */
	_Alignas(struct cmsghdr) char extra[CMSG_SPACE(3 * sizeof(int))];
	struct iovec part = {.iov_base = message, .iov_len = sizeof(*message)};
	struct msghdr header = {.msg_iov = &part,
				.msg_iovlen = 1,
				.msg_control = extra,
				.msg_controllen = sizeof(extra)};
	ssize_t length;

	*message = (struct message){0};
	/* A peer that closed with unread data gives one ECONNRESET before its messages. */
	do
		length = recvmsg(fd, &header, MSG_WAITALL);
	while (length < 0 && (errno == EINTR || errno == ECONNRESET));
	if (length <= 0)
		return (int)length;
	message->text[sizeof(message->text) - 1] = '\0';
	if (sender)
		*sender = sender_of(&header, message);
	return 1;
}
