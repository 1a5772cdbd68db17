/*
 * The store of a session's private versions. Each is a plain file or directory, which a sandbox has
 * mounted. The record has their roots and their base: what the project had when they were made.
 * These return -1 and set errno.
 */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "policy/held/plan.h"

/* A file or a link. */
struct held_file {
	const char *path;
	/* 0 for nothing. */
	mode_t mode;
	/* As bytes_escape() gives it; NULL if it is too large, or cannot be read. */
	const char *content;
	/* It has never been written to, and a loss of power has left it empty. */
	bool is_torn;
};

struct held_files {
	/* In path_order(). */
	struct held_file *items;
	size_t count;
};

/* What `undo` needs to make a file's change wait again. */
struct held_landed {
	const char *serial;
	struct held_root root;
	struct held_file base, own;
};

struct held {
	const char *path;
	/* The directory, which is locked; or -1. */
	int fd;
	/* In path_order(). None lies in another. */
	struct held_roots roots;
	struct held_files base;
	LIST(struct held_landed) landed;
	/* The record as it was read. */
	struct buffer earlier;
};

/* Waits for the store's lock, and reads its record. It is made if it is to be, else ENOENT. */
int held_open(struct held *held, const char *path, bool makes);
int held_save(struct held *held, enum durability durability);
void held_close(struct held *held);
int held_remove(const struct held *held);

/* The root at or above a path, or NULL. */
const struct held_root *held_root_of(const struct held *held, const char *path);
/* Adds one, unless it lies below another. Those at and below it give way. */
void held_root_add(struct held *held, struct held_root root);
/* Forgets one, and removes its versions. */
int held_root_drop(struct held *held, struct held_root root);

/* The entry of a path; one with no mode if there is none. */
struct held_file held_find(const struct held_files *files, const char *path);
void held_set_base(struct held *held, struct held_file file);
bool held_same(struct held_file one, struct held_file other);
struct held_file held_of_text(const char *path, mode_t mode, const char *text);
const char *held_text(struct held_file file);
/* The project's files at and below a path, and the sandbox's, without git's sample hooks. */
int held_read_project(const char *path, struct held_files *files);
int held_read_own(const struct held *held, struct held_root root, struct held_files *files);
/* Opens the directory in which the sandbox's version of a file belongs, whatever was in the way. */
int held_make_way(const struct held *held, struct held_root root, const char *path);
/* Makes the sandbox's version that one. A mount of it stays good. */
int held_write_own(const struct held *held, struct held_root root, struct held_file file);

/* Whether nothing has written to a version since that. */
bool held_is_untouched(const struct stat *status);

/* The sandbox's versions that are not their base's, deleted ones too. */
int held_changes(const struct held *held, struct held_root root, struct held_files *changed);
/* For struct host. It takes no lock. */
struct held_roots held_changed_roots(const char *path);
