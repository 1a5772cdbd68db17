#include "launcher/review/place.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void give(int directory, const char *name, const struct stat *owner)
{
	if (fchownat(directory, name, owner->st_uid, owner->st_gid, AT_SYMLINK_NOFOLLOW) < 0 &&
	    fchownat(directory, name, (uid_t)-1, owner->st_gid, AT_SYMLINK_NOFOLLOW) < 0)
		errno = 0;
}

static int regular_make(int directory, const char *name, const struct placing *placing)
{
	CLOSED_ON_RETURN int fd =
		openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || file_copy(placing->content_fd, fd) < 0 ||
	    fchmod(fd, placing->mode & 0777) < 0)
		return -1;
	return placing->durability == FILE_SYNCED ? fsync(fd) : 0;
}

/* Not by chmod, which would clear the set-group-id bit that it may inherit. */
static int directory_make(int directory, const char *name, mode_t mode)
{
	mode_t mask = umask(0);
	int result = mkdirat(directory, name, (mode & 0777) | S_IRWXU);

	umask(mask);
	return result;
}

int place_new(int directory, const char *name, const struct placing *placing)
{
	int result = S_ISDIR(placing->mode)   ? directory_make(directory, name, placing->mode)
		     : S_ISLNK(placing->mode) ? symlinkat(placing->target, directory, name)
					      : regular_make(directory, name, placing);

	if (result == 0)
		give(directory, name, placing->owner);
	return result;
}
