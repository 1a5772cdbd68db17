#include "platform/linux/namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"

static int forbidden(struct error *error)
{
	static const struct {
		const char *path, *value, *advice;
	} switches[] = {
		{"/proc/sys/user/max_user_namespaces", "0",
		 "user.max_user_namespaces is 0; as root, run `sysctl user.max_user_namespaces=15000`"},
		{"/proc/sys/kernel/unprivileged_userns_clone", "0",
		 "kernel.unprivileged_userns_clone is 0; as root, run `sysctl kernel.unprivileged_userns_clone=1`"},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
		 "AppArmor restricts them; install the botmux-launch package, or load its profile as botmux-sandbox(7) describes"},
	};
	const char *advice =
		"a container, a chroot or a security policy forbids them; in Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
	int cause = errno;

	if (cause == ENOSPC)
		advice =
			"their limit is reached; raise user.max_user_namespaces and user.max_mnt_namespaces with sysctl";
	TABLE_EACH (row, switches) {
		struct buffer value = {0};

		if (file_read(AT_FDCWD, row->path, 0, 64, &value) == 0 &&
		    text_equal(text_trim(buffer_text(&value)), row->value))
			advice = row->advice;
	}
	return error_set(error, ERROR_NAMESPACES_FORBIDDEN, "cannot use user namespaces (%s): %s",
			 strerror(cause), advice);
}

static int mounts_detach(void)
{
	return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

int namespace_enter_as_user(struct error *error)
{
	const char *users = text_format("0 %u 1\n", getuid()),
		   *groups = text_format("0 %u 1\n", getgid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
	    file_write(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    file_write(AT_FDCWD, "/proc/self/uid_map", users) < 0 ||
	    file_write(AT_FDCWD, "/proc/self/gid_map", groups) < 0 || mounts_detach() < 0)
		return forbidden(error);
	return 0;
}

int namespace_enter(uid_t host_uid, struct error *error)
{
	if (host_uid == 0 && unshare(CLONE_NEWNS) == 0)
		return mounts_detach() < 0 ? forbidden(error) : 0;
	/* Root in a container may lack the capability. No other failure should cost it its uids. */
	if (host_uid == 0 && errno != EPERM)
		return forbidden(error);
	return namespace_enter_as_user(error) < 0 ? -1 : 1;
}

int namespace_restrict(const char *path, unsigned long flags)
{
	struct statvfs status;

	/* These ST_ flags equal their MS_ flags. With none for atime, the kernel keeps those. */
	if (statvfs(path, &status) < 0)
		return -1;
	return mount(NULL, path, NULL,
		     MS_REMOUNT | MS_BIND | flags |
			     (status.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)),
		     NULL);
}
