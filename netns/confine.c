#include "netns/confine.h"

#include <cap-ng.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"

enum {
	NOBODY = 65534
};

/* An ordinary user's namespace has no id but the user's own, and refuses setgroups(). */
static int identity_drop(void)
{
	if (setresgid(NOBODY, NOBODY, NOBODY) < 0)
		return errno == EINVAL ? 0 : -1;
	if (setgroups(0, NULL) < 0 || prctl(PR_SET_KEEPCAPS, 1) < 0)
		return -1;
	return setresuid(NOBODY, NOBODY, NOBODY);
}

int confine_helper(int namespace_fd, uint64_t capabilities, struct error *error)
{
	if (namespace_fd >= 0 && setns(namespace_fd, CLONE_NEWNET) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED,
				   "cannot join the network namespace");
	capng_clear(CAPNG_SELECT_ALL);
	for (unsigned capability = 0; capability <= CAP_LAST_CAP; capability++)
		if (capabilities & CAPABILITY_BIT(capability))
			capng_update(CAPNG_ADD,
				     CAPNG_EFFECTIVE | CAPNG_PERMITTED | CAPNG_INHERITABLE |
					     CAPNG_BOUNDING_SET | CAPNG_AMBIENT,
				     capability);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || capng_apply(CAPNG_SELECT_BOUNDS) < 0 ||
	    identity_drop() < 0 || capng_apply(CAPNG_SELECT_CAPS | CAPNG_SELECT_AMBIENT) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED,
				   "cannot drop a network helper's privileges");
	return 0;
}

int confine_directories(struct error *error)
{
	static const char cache_path[] = "/etc/ld.so.cache";
	CLOSED_ON_RETURN int cache = -1, copy = -1;

	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED, "cannot make a mount namespace");
	cache = open(cache_path, O_RDONLY | O_CLOEXEC);
	if (mount("tmpfs", "/etc", "tmpfs", 0, "mode=755") < 0 ||
	    mount("tmpfs", "/run", "tmpfs", 0, "mode=755") < 0 ||
	    (cache >= 0 && ((copy = open(cache_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644)) < 0 ||
			    file_copy(cache, copy) < 0)))
		return error_errno(error, ERROR_NETWORK_FAILED,
				   "cannot hide /etc and /run from slirp4netns");
	return 0;
}
