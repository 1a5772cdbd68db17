/*
 * Files and descriptors. These return -1 and set errno, for the caller to say what it was doing.
 * Every descriptor that they open closes on exec.
 */
#pragma once

#include <dirent.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/text.h"

#ifdef __APPLE__
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#define OPEN_TO_SEARCH (O_RDONLY | O_DIRECTORY)
#else
#define OPEN_TO_SEARCH (O_PATH | O_DIRECTORY)
#endif

/* For the times of files. */
bool time_after(struct timespec one, struct timespec other);
bool time_equal(struct timespec one, struct timespec other);
/* When it was made; 0 if that is not known. A link is not followed. */
struct timespec file_birth(int directory, const char *name);

/* Closes unless negative, and sets to -1. errno keeps its value. */
void file_close(int *fd);
#define CLOSED_ON_RETURN __attribute__((cleanup(file_close)))
/* Takes a descriptor out of a CLOSED_ON_RETURN variable. */
int file_take(int *fd);

/*
 * Opens a path that a sandbox could have changed: no component may be a link (ELOOP) or
 * "..". An absolute path starts at the root, and "" is the directory itself.
 */
int file_open_exact(int directory, const char *path, int flags);
/* Whether errno says that nothing is at such a path. */
bool file_is_absent(void);
#ifdef __linux__
/* lstat() for such a path. */
int file_look(int directory, const char *path, struct stat *status);
#endif
/* Opens a directory as file_open_exact() does, making it and its parents where missing. */
int file_make_directories(int directory, const char *path, mode_t mode);

/* The same for one private directory, whose permissions a sandbox may have removed with chmod. */
int file_reclaim_directory(int directory, const char *name);

/*
 * Adds the permissions that the owner needs to read the entry, and updates status. If the entry has
 * gone, status is zeroed.
 */
int file_admit_owner(int directory, const char *name, struct stat *status);

/* Appends all that is left to read. EFBIG past the limit. */
int file_read_all(int fd, size_t limit, struct buffer *content);
/* The same for a name, which must be a regular file (EINVAL). Flags: 0 or O_NOFOLLOW. */
int file_read(int directory, const char *name, int flags, size_t limit, struct buffer *content);
int file_write_all(int fd, const void *bytes, size_t length);
/* Writes to a file that exists, such as one of the kernel's settings. */
int file_write(int directory, const char *name, const char *text);
/* Makes a file under a name that must be free, and opens it for writing. */
int file_open_new(int directory, const char *name, mode_t mode);
/* Makes such a file of mode 0600, with this text. */
int file_create(int directory, const char *name, const char *text);
/* Copies all that is left to read, in bounded memory. */
int file_copy(int from, int to);

enum durability {
	FILE_CACHED,
	FILE_SYNCED
};
/* Puts a new file of mode 0600 in the name's place, in one step. */
int file_replace(int directory, const char *name, const struct buffer *content,
		 enum durability durability);

/*
 * On macOS, makes this thread get EDEADLK for a file that iCloud has not downloaded, since cloning
 * one could hang. Does nothing elsewhere.
 */
void file_refuse_placeholders(void);
#define PLACEHOLDER_CURE "it is only in iCloud: download it, or hide it with sandboxHidePaths"

/* Flushes the descriptor's whole file system to disk. */
int file_sync_all(int fd);

/* fdopendir(), which on success takes the descriptor. That may be -1 from a call that failed. */
DIR *file_stream(int *fd);
/* The names in a directory, sorted, without "." and "..". A link at the end is not followed. */
int file_list(int directory, const char *name, struct strings *names);
/* A link's target, or NULL. */
const char *file_link_target(int directory, const char *name);
/* Both ends close on exec. */
int file_pipe(int ends[2]);

/* A new file with no name. On Linux it touches no disk. */
int file_unnamed(void);
/* A descriptor that reads these bytes, which touch no disk and which nobody can change. */
int file_in_memory(const void *bytes, size_t length);
