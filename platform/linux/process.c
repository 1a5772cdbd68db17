#include "platform/linux/process.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

bool process_await(pid_t pid)
{
	CLOSED_ON_RETURN int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	return fd < 0 || poll(&(struct pollfd){fd, POLLIN}, 1, 1000) > 0;
}
