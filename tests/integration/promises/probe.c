/* Makes one attempt that a sandbox should stop. Exits 0 if it got through, and 1 if not. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* With these arguments the kernel itself would give another error than the filter's. */
static int reaches(long call, long first, long second)
{
	return syscall(call, first, second, 0, 0, 0) >= 0 || (errno != EPERM && errno != ENOSYS);
}

static int connects(const char *name)
{
	struct sockaddr_un address = {AF_UNIX};

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", name);
	if (*name == '@')
		address.sun_path[0] = '\0';
	return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address,
		       offsetof(struct sockaddr_un, sun_path) + strlen(name)) == 0;
}

/* Each makes the file "made", with the setuid bit. */
static int sets_id(const char *call)
{
	enum {
		FCHMODAT2 = 452
	};
	const unsigned long long how[] = {O_CREAT | O_WRONLY, 04755, 0};
	char name[32];

	if (strcmp(call, "openat2") == 0)
		return syscall(SYS_openat2, AT_FDCWD, "made", how, sizeof(how)) >= 0;
	if (strcmp(call, "fchmodat2") == 0)
		return creat("made", 0755) >= 0 &&
		       syscall(FCHMODAT2, AT_FDCWD, "made", 04755, 0) == 0;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", open(".", O_TMPFILE | O_WRONLY, 04755));
	return linkat(AT_FDCWD, name, AT_FDCWD, "made", AT_SYMLINK_FOLLOW) == 0;
}

static int attempt(const char *name, const char *argument)
{
	if (strcmp(name, "typing") == 0)
		return reaches(SYS_ioctl, -1, TIOCSTI) || reaches(SYS_ioctl, -1, TIOCLINUX) ||
		       reaches(SYS_ioctl, -1, (long)(1ULL << 32 | TIOCSTI));
	if (strcmp(name, "keyring") == 0)
		return reaches(SYS_keyctl, -1, 0) || reaches(SYS_add_key, 0, 0) ||
		       reaches(SYS_request_key, 0, 0);
	if (strcmp(name, "kernel") == 0)
		return reaches(SYS_bpf, -1, 0) || reaches(SYS_perf_event_open, 0, 0) ||
		       reaches(SYS_userfaultfd, 1, 0) || reaches(SYS_io_uring_setup, 0, 0);
	if (strcmp(name, "handle") == 0)
		return reaches(SYS_open_by_handle_at, -1, 0);
	if (strcmp(name, "vsock") == 0)
		return socket(AF_VSOCK, SOCK_STREAM, 0) >= 0;
	if (strcmp(name, "cgroups") == 0)
		return unshare(CLONE_NEWUSER | CLONE_NEWCGROUP) == 0;
	if (strcmp(name, "setuid") == 0)
		return sets_id(argument);
	if (strcmp(name, "connect") == 0)
		return connects(argument);
	return -1;
}

int main(int argc, char **argv)
{
	int result = argc > 1 ? attempt(argv[1], argv[2]) : -1;

	return result < 0 ? 2 : !result;
}
