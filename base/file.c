#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#else
#include <sys/resource.h>
#include <sys/wait.h>
#endif

void file_refuse_placeholders(void)
{
#ifdef __APPLE__
	setiopolicy_np(IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_THREAD,
		       IOPOL_MATERIALIZE_DATALESS_FILES_OFF);
#endif
}

bool time_after(struct timespec one, struct timespec other)
{
	if (one.tv_sec != other.tv_sec)
		return one.tv_sec > other.tv_sec;
	return one.tv_nsec > other.tv_nsec;
}

bool time_equal(struct timespec one, struct timespec other)
{
	return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

struct timespec file_birth(int directory, const char *name)
{
#ifdef __linux__
	struct statx status;

	if (statx(directory, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
	    (status.stx_mask & STATX_BTIME))
		return (struct timespec){.tv_sec = status.stx_btime.tv_sec,
					 .tv_nsec = status.stx_btime.tv_nsec};
#else
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return status.st_birthtimespec;
#endif
	return (struct timespec){0};
}

void file_close(int *fd)
{
	int cause = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = cause;
}

bool file_is_absent(void)
{
	return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

int file_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* With a mode, a missing name is made as a directory. */
static int open_or_make(int parent, const char *name, int flags, mode_t mode)
{
	const int fd = openat(parent, name, flags);

	if (fd >= 0 || errno != ENOENT || !mode)
		return fd;
	if (mkdirat(parent, name, mode) < 0 && errno != EEXIST)
		return -1;
	return openat(parent, name, flags);
}

/* Opens one component after another. With a mode, the missing ones are made. */
static int walk(int directory, const char *path, int flags, mode_t mode)
{
	struct strings names = text_split(path, '/');
	CLOSED_ON_RETURN int fd = openat(directory, *path == '/' ? "/" : ".",
					 (names.count ? OPEN_TO_SEARCH : flags) | O_CLOEXEC);

	for (size_t at = 0; fd >= 0 && at < names.count; at++) {
		CLOSED_ON_RETURN int parent = file_take(&fd);
		int how = (at + 1 < names.count ? OPEN_TO_SEARCH : flags) | O_NOFOLLOW | O_CLOEXEC;
		const char *name = names.items[at];

		if (text_equal(name, ".."))
			return errno_fail(EXDEV);
		fd = open_or_make(parent, name, how, mode);
		if (fd < 0 && errno == ENOTDIR) {
			const bool is_link = file_link_target(parent, name) != NULL;

			return errno_fail(is_link ? ELOOP : ENOTDIR);
		}
#ifdef O_PATH
		/* With O_PATH, O_NOFOLLOW opens the link itself. */
		if (fd >= 0 && (how & O_PATH) && !(flags & O_NOFOLLOW) && file_link_target(fd, ""))
			return errno_fail(ELOOP);
#endif
	}
	return file_take(&fd);
}

int file_open_exact(int directory, const char *path, int flags)
{
#ifdef __linux__
	if (*path && !strstr(path, "..")) {
		struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC,
				       .resolve = RESOLVE_NO_SYMLINKS};
		int fd = (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));

		/* Old kernels lack the call, and some containers' filters refuse it. */
		if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != ENAMETOOLONG))
			return fd;
	}
#endif
	return walk(directory, path, flags, 0);
}

int file_make_directories(int directory, const char *path, mode_t mode)
{
	int fd = file_open_exact(directory, path, O_RDONLY | O_DIRECTORY);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	return walk(directory, path, O_RDONLY | O_DIRECTORY, mode);
}

int file_reclaim_directory(int directory, const char *name)
{
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISDIR(status.st_mode) && (status.st_mode & S_IRWXU) != S_IRWXU &&
	    fchmodat(directory, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return file_make_directories(directory, name, S_IRWXU);
}

static ssize_t read_some(int fd, char *bytes, size_t size)
{
	ssize_t length;

	do
		length = read(fd, bytes, size);
	while (length < 0 && errno == EINTR);
	return length;
}

int file_admit_owner(int directory, const char *name, struct stat *status)
{
	mode_t needed = 0;

	if (S_ISDIR(status->st_mode))
		needed = S_IRUSR | S_IXUSR;
	else if (S_ISREG(status->st_mode))
		needed = S_IRUSR;
	if ((status->st_mode & needed) == needed)
		return 0;
	if (fchmodat(directory, name, (status->st_mode & 0777) | needed, AT_SYMLINK_NOFOLLOW) ==
		    0 &&
	    fstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	*status = (struct stat){0};
	return errno == ENOENT ? 0 : -1;
}

int file_read_all(int fd, size_t limit, struct buffer *content)
{
	char chunk[8192];
	size_t expected = 0;
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) < 0)
		return -1;
	if (S_ISREG(status.st_mode))
		expected = (size_t)status.st_size;
	if (expected > limit)
		return errno_fail(EFBIG);
	buffer_reserve(content, expected);
	while ((length = read_some(fd, chunk, sizeof(chunk))) > 0) {
		if ((size_t)length > limit)
			return errno_fail(EFBIG);
		limit -= (size_t)length;
		buffer_add(content, chunk, (size_t)length);
	}
	return (int)length;
}

int file_read(int directory, const char *name, int flags, size_t limit, struct buffer *content)
{
	CLOSED_ON_RETURN int fd =
		openat(directory, name, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		return errno_fail(EISDIR);
	if (!S_ISREG(status.st_mode))
		return errno_fail(EINVAL);
	return file_read_all(fd, limit, content);
}

int file_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int file_write(int directory, const char *name, const char *text)
{
	CLOSED_ON_RETURN int fd = openat(directory, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return -1;
	return file_write_all(fd, text, strlen(text));
}

int file_open_new(int directory, const char *name, mode_t mode)
{
	return openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int file_create(int directory, const char *name, const char *text)
{
	CLOSED_ON_RETURN int fd = file_open_new(directory, name, 0600);

	if (fd < 0)
		return -1;
	return file_write_all(fd, text, strlen(text));
}

int file_copy(int from, int to)
{
	char chunk[65536];
	ssize_t length;

	while ((length = read_some(from, chunk, sizeof(chunk))) > 0)
		if (file_write_all(to, chunk, (size_t)length) < 0)
			return -1;
	return (int)length;
}

static int content_store(int fd, const struct buffer *content, enum durability durability)
{
	if (file_write_all(fd, content->bytes, content->length) < 0)
		return -1;
	if (durability == FILE_CACHED)
		return 0;
	return fsync(fd);
}

int file_replace(int directory, const char *name, const struct buffer *content,
		 enum durability durability)
{
	const char *temporary = text_format(".%s.%ld.tmp", name, (long)getpid());
	CLOSED_ON_RETURN int fd = -1;

	unlinkat(directory, temporary, 0);
	fd = file_open_new(directory, temporary, 0600);
	if (fd < 0)
		return -1;
	if (content_store(fd, content, durability) < 0 ||
	    renameat(directory, temporary, directory, name) < 0) {
		const int cause = errno;

		unlinkat(directory, temporary, 0);
		return errno_fail(cause);
	}
	if (durability == FILE_CACHED)
		return 0;
	return fsync(directory);
}

int file_sync_all(int fd)
{
#ifdef __linux__
	return syncfs(fd);
#else
	sync();
	return fsync(fd);
#endif
}

DIR *file_stream(int *fd)
{
	DIR *stream;

	if (*fd < 0)
		return NULL;
	stream = fdopendir(*fd);
	if (stream)
		file_take(fd);
	return stream;
}

int file_list(int directory, const char *name, struct strings *names)
{
	CLOSED_ON_RETURN int fd =
		openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *stream = file_stream(&fd);
	const struct dirent *entry;
	int cause;

	*names = (struct strings){0};
	if (!stream)
		return -1;
	for (errno = 0; (entry = readdir(stream)); errno = 0)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			strings_add(names, text_copy(entry->d_name, strlen(entry->d_name)));
	cause = errno;
	closedir(stream);
	strings_sort(names);
	errno = cause;
	return cause ? -1 : 0;
}

const char *file_link_target(int directory, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(directory, name, target, sizeof(target));

	if (length < 0)
		return NULL;
	return text_copy(target, (size_t)length);
}

int file_pipe(int ends[2])
{
	if (pipe(ends) < 0)
		return -1;
	if (fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0)
		return 0;
	file_close(&ends[0]);
	file_close(&ends[1]);
	return -1;
}

#ifdef __linux__
int file_look(int directory, const char *path, struct stat *status)
{
	CLOSED_ON_RETURN int fd = file_open_exact(directory, path, O_PATH | O_NOFOLLOW);

	if (fd < 0)
		return -1;
	return fstat(fd, status);
}

int file_unnamed(void)
{
	return memfd_create("botmux-launch", MFD_CLOEXEC);
}

int file_in_memory(const void *bytes, size_t length)
{
	CLOSED_ON_RETURN int fd = memfd_create("botmux-launch", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || file_write_all(fd, bytes, length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	if (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return -1;
	return file_take(&fd);
}
#else
/* macOS has no memfd. A pipe holds little, so a grandchild fills it, and launchd reaps that. */
int file_in_memory(const void *bytes, size_t length)
{
	int ends[2], status = 0;
	pid_t pid;

	if (file_pipe(ends) < 0)
		return -1;
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		pid = fork();
		if (pid != 0)
			_exit(pid < 0);
		_exit(file_write_all(ends[1], bytes, length) < 0);
	}
	file_close(&ends[1]);
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
		file_close(&ends[0]);
	return ends[0];
}

int file_unnamed(void)
{
	FILE *file = tmpfile();
	int fd;

	if (!file)
		return -1;
	fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
	fclose(file);
	return fd;
}
#endif
