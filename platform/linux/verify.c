#include "platform/linux/verify.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/file.h"

static bool as_planned(const struct mount *mount, int root)
{
	CLOSED_ON_RETURN int fd = file_open_exact(root, mount->path + 1, O_PATH);
	const struct file_facts *facts = &mount->rule->facts;
	struct statfs system;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0 ||
	    (mount->read_only && !(system.f_flags & ST_RDONLY)))
		return false;
	if (mount->kind == MOUNT_BIND)
		return status.st_dev == facts->device && status.st_ino == facts->inode;
	return system.f_type == TMPFS_MAGIC && status.st_dev != facts->device;
}

int mounts_verify(const struct mounts *mounts, const char *root, struct error *error)
{
	CLOSED_ON_RETURN int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(error, ERROR_SANDBOX_FAILED,
				   "cannot look into the sandbox at %s", root);
	LIST_EACH (mount, mounts)
		if (mount->rule &&
		    (mount->kind == MOUNT_BIND || mount->kind == MOUNT_TMPFS ||
		     mount->kind == MOUNT_FILE) &&
		    !as_planned(mount, fd))
			return error_set(
				error, ERROR_SANDBOX_FAILED,
				"%s changed while the sandbox was being built; run it again",
				mount->path);
	return 0;
}
