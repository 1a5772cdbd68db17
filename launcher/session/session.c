#include "launcher/session/session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/tree.h"
#include "base/wait.h"

enum {
	MOST_TRIES = 5,
	PATIENCE_SECONDS = 60,
	END_PATIENCE_SECONDS = 5
};

static int running_read(struct session *session, struct error *error)
{
	char text[256] = "";
	pid_t holder = -1;

	if (session->lock_fd < 0)
		session->lock_fd =
			openat(session->fd, "lock", O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (session->lock_fd < 0 && errno == ENOENT)
		return 0;
	if (session->lock_fd < 0 ||
	    claim_lock_call(session->lock_fd, F_GETLK, LOCK_RUNNING, &holder) < 0 ||
	    pread(session->lock_fd, text, sizeof(text) - 1, 0) < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED, "session %s: cannot use %s/lock",
				   session->id, session->path);
	session->running = running_parse(text);
	session->is_running = holder >= 0;
	if (session->is_running && holder != session->running.launcher)
		return error_set(error, ERROR_SESSION_RUNNING,
				 "session %s runs in another container; manage it from there",
				 session->id);
	return 0;
}

/* Moves a session that is stored in the daemon's directory. Returns as migrate_directory() does. */
static int session_locate(const struct host *host, const char *id, struct error *error)
{
	CLOSED_ON_RETURN int fd = -1;
	struct session old = {.id = id};
	struct buffer record;

	if (!session_id_valid(id))
		return error_set(
			error, ERROR_USAGE,
			"a session's id is up to %d letters, digits, \"_\" and \"-\", not \"%.60s\"",
			SESSION_LONGEST_ID, id);
	old.path = session_daemon_path(host, id);
	fd = file_open_exact(AT_FDCWD, old.path, O_RDONLY | O_DIRECTORY);
	if (fd < 0 || faccessat(fd, "session.json", F_OK, 0) < 0)
		return 0;
	if (flock(fd, LOCK_EX) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot lock %s", old.path);
	old.fd = fd;
	if (session_unpack(&old, error) < 0)
		return -1;
	if (!old.stored)
		return 0;
	record = session_record(&old.policy, old.policy.project.workdir, old.created);
	return migrate_directory(&old, &record, host, error);
}

static int directory_open(struct session *session, const char *path, struct error *error)
{
	session->path = path;
	session->fd = file_open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	if (session->fd < 0 && errno == ENOENT)
		return error_set(error, ERROR_SESSION_UNKNOWN,
				 "there is no session %s in %s; `botmux-launch status` lists them",
				 session->id, path_parent(path_parent(path)));
	if (session->fd < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED,
				   "session %s: %s is not a directory of this user's", session->id,
				   path);
	return 0;
}

int session_open(struct session *session, const struct host *host, const char *id,
		 struct error *error)
{
	const int stays = session_locate(host, id, error);
	const char *path = session_own_path(host, id);
	struct stat status;

	*session = (struct session){.id = id, .fd = -1, .lock_fd = -1, .alive_fd = -1};
	if (stays < 0)
		return -1;
	if (stays || (lstat(path, &status) < 0 && errno == ENOENT)) {
		session->is_unnamed = session_is_unnamed(host, id);
		session->is_lent = !stays && session_is_lent(host, id);
		if (session->is_lent)
			path = session_lent_path(host, id);
		else if (session->is_unnamed)
			path = session_unnamed_path(host, id);
		else
			path = session_daemon_path(host, id);
	}
	if (directory_open(session, path, error) < 0 || running_read(session, error) < 0)
		return -1;
	return session_unpack(session, error);
}

static int turn_await(const struct session *session, struct error *error)
{
	struct stat held, named = {0};

	if (flock(session->fd, LOCK_EX) < 0 || fstat(session->fd, &held) < 0 ||
	    (stat(session->path, &named) < 0 && errno != ENOENT))
		return error_errno(error, ERROR_SYSTEM, "cannot lock %s", session->path);
	if (held.st_ino != named.st_ino)
		return error_set(error, ERROR_SESSION_UNKNOWN, "session %s has just been closed",
				 session->id);
	return 0;
}

int session_take_turn(struct session *session, struct error *error)
{
	session->stored = false;
	session->plan = NULL;
	if (turn_await(session, error) < 0 || running_read(session, error) < 0)
		return -1;
	return session_unpack(session, error);
}

/* Between these two, a call that blocks for too long fails with EINTR. */
static struct sigaction patience_begin(unsigned seconds)
{
	struct sigaction earlier;

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = signal_disregard}, &earlier);
	alarm(seconds);
	return earlier;
}

static void patience_end(const struct sigaction *earlier)
{
	alarm(0);
	sigaction(SIGALRM, earlier, NULL);
}

/* A read that blocks, because on macOS poll() never reports that a FIFO's last writer has gone. */
static bool hangup_await(int fifo)
{
	const struct sigaction earlier = patience_begin(PATIENCE_SECONDS);
	char byte;
	const bool has_hung_up = fcntl(fifo, F_SETFL, 0) >= 0 && read(fifo, &byte, 1) == 0;

	patience_end(&earlier);
	return has_hung_up;
}

/* Every process that can outlive the launcher holds the FIFO open for writing. */
static int remains_await(const struct session *session, struct error *error)
{
	CLOSED_ON_RETURN int fifo = -1;
	ssize_t got = -1;
	char byte;

	if (mkfifoat(session->fd, "alive", 0600) == 0)
		return 0;
	if (errno == EEXIST)
		fifo = openat(session->fd, "alive", O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	if (fifo >= 0)
		got = read(fifo, &byte, 1);
	if (fifo < 0 || (got < 0 && errno != EAGAIN))
		return error_errno(error, ERROR_SESSION_DAMAGED, "session %s: cannot use %s/alive",
				   session->id, session->path);
	if (got != 0 && !hangup_await(fifo))
		return error_set(error, ERROR_SESSION_RUNNING,
				 "session %s is still ending after %d seconds; try again later",
				 session->id, PATIENCE_SECONDS);
	return 0;
}

/* Running out of time is no failure. */
static int holder_await(const struct session *session, unsigned seconds, struct error *error)
{
	const struct sigaction earlier = patience_begin(seconds);
	int result = 0;

	if (claim_lock_call(session->lock_fd, F_SETLKW, LOCK_HELD, NULL) < 0 && errno != EINTR)
		result = error_errno(error, ERROR_SYSTEM, "cannot lock %s", session->path);
	patience_end(&earlier);
	return result;
}

int session_lock(struct session *session, struct error *error)
{
	pid_t ending = -1;

	if (session->lock_fd < 0)
		session->lock_fd = openat(session->fd, "lock",
					  O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (session->lock_fd < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make %s/lock", session->path);
	claim_lock_call(session->lock_fd, F_GETLK, LOCK_ENDING, &ending);
	if (ending >= 0 && holder_await(session, PATIENCE_SECONDS, error) < 0)
		return -1;
	if (claim_lock_call(session->lock_fd, F_SETLK, LOCK_HELD, NULL) < 0) {
		if (errno != EAGAIN && errno != EACCES)
			return error_errno(error, ERROR_SYSTEM, "cannot lock %s", session->path);
		return error_set(
			error, ERROR_SESSION_RUNNING,
			"session %s is running already; join it with `botmux-launch enter --session %s`",
			session->id, session->id);
	}
	session->is_running = false;
	if (session->alive_fd >= 0)
		return 0;
	if (remains_await(session, error) < 0)
		return -1;
	session->alive_fd = openat(session->fd, "alive", O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (session->alive_fd < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot open %s/alive", session->path);
	return 0;
}

/* Returns 1 if it was not there before. A run with no session removes the empty parents it made. */
static int directory_make(const char *path, struct error *error)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		CLOSED_ON_RETURN int all = file_make_directories(AT_FDCWD, path_parent(path), 0700);

		if (all >= 0 && mkdirat(all, path_name(path), 0700) == 0)
			return 1;
		if (all >= 0 && errno == EEXIST)
			return 0;
		if (errno != ENOENT)
			break;
	}
	return error_errno(error, ERROR_SYSTEM,
			   "cannot make session %s in %s; name another place with --data-dir",
			   path_name(path), path_parent(path));
}

static int outbox_make(struct session_claim *claim, const struct host *host, struct error *error)
{
	const char *path = session_daemon_path(host, claim->id);
	CLOSED_ON_RETURN int directory = -1, outbox = -1;
	int made = directory_make(path, error);

	if (made < 0)
		return -1;
	if (made)
		claim->made_directory = path;
	directory = file_open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	if (directory >= 0)
		outbox = file_reclaim_directory(directory, "outbox");
	if (outbox < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED,
				   "session %s: cannot use %s/outbox as a directory", claim->id,
				   path);
	return 0;
}

static int claim_take(struct session_claim *claim, const char *id, const char *path,
		      struct error *error)
{
	struct session session = {.id = id, .fd = -1, .lock_fd = -1, .alive_fd = -1};

	if (directory_make(path, error) < 0 || directory_open(&session, path, error) < 0 ||
	    turn_await(&session, error) < 0 || session_lock(&session, error) < 0) {
		session_release(&session);
		return -1;
	}
	*claim = (struct session_claim){.id = id,
					.path = path,
					.fd = session.fd,
					.lock_fd = session.lock_fd,
					.alive_fd = session.alive_fd};
	return 0;
}

int session_claim(struct session_claim *claim, const struct host *host, const char *id,
		  struct error *error)
{
	const int stays = session_locate(host, id, error);
	const char *path = stays ? session_daemon_path(host, id) : session_own_path(host, id);

	if (stays < 0)
		return -1;
	if (session_is_unnamed(host, id))
		return error_set(
			error, ERROR_SESSION_RUNNING,
			"%s is a run with no session; join it with `botmux-launch enter --session %s`",
			id, id);
	if (session_is_lent(host, id))
		return error_set(
			error, ERROR_USAGE,
			"%s only has what runs with no session have held; leave out --session", id);
	if (claim_take(claim, id, path, error) < 0)
		return -1;
	if (stays)
		return error_set(
			error, ERROR_SYSTEM,
			"session %s is of format 1, and cannot be moved to %s; run it as its own user, with room to write there",
			id, session_own_path(host, id));
	if (faccessat(claim->fd, "session.json", F_OK, 0) < 0) {
		if (errno != ENOENT)
			return error_errno(error, ERROR_SYSTEM, "cannot look into %s", path);
		claim->is_first_run = true;
	}
	if (outbox_make(claim, host, error) == 0)
		return 0;
	claim_abandon(claim);
	return -1;
}

/* The uppermost of the directories on the way that are missing. */
static const char *missing_top(const char *path)
{
	while (path[1] && access(path_parent(path), F_OK) < 0 && errno == ENOENT)
		path = path_parent(path);
	return path;
}

void session_claim_unnamed(struct session_claim *claim, const struct host *host)
{
	const char *id = text_format(UNNAMED_PREFIX "%d", getpid());
	const char *path = session_unnamed_path(host, id);
	const char *top = missing_top(path);

	session_list_unnamed(host);
	claim_take(claim, id, path, &(struct error){0});
	claim->is_unnamed = claim->is_first_run = claim->id;
	claim->made_directory = top;
	*host->failure = (struct error){0};
}

/* The launcher's TERM gives the command its moment to save, and kills it after that. */
int session_end(struct session *session, struct error *error)
{
	static const int signals[] = {SIGTERM, SIGKILL};

	TABLE_EACH (signal, signals) {
		pid_t holder = -1;

		if (session->lock_fd < 0 ||
		    claim_lock_call(session->lock_fd, F_GETLK, LOCK_HELD, &holder) < 0 ||
		    holder <= 0)
			break;
		kill(holder, *signal);
		kill(holder, SIGCONT);
		if (holder_await(session, END_PATIENCE_SECONDS, error) < 0)
			return -1;
	}
	if (session->is_unnamed)
		return 0;
	return session_lock(session, error);
}

/* The rename comes first, so that no half of a session is ever found under its name. */
static int directory_remove(const char *path, bool exists)
{
	const char *closing =
		path_join(path_parent(path), text_format(".closing-%s", path_name(path)));

	if (tree_remove(AT_FDCWD, closing) < 0)
		return -1;
	if (exists && rename(path, closing) < 0 && errno != ENOENT)
		return -1;
	return tree_remove(AT_FDCWD, closing);
}

int session_remove(const struct host *host, const char *id, const char *path, struct error *error)
{
	const char *lent = session_lent_path(host, id);
	const char *own = text_equal(path, lent) ? lent : session_own_path(host, id);
	bool failed;

	progress_say("removing the session");
	failed = directory_remove(session_daemon_path(host, id), path != NULL) < 0 ||
		 directory_remove(own, text_equal(path, own)) < 0;
	session_list_unnamed(host);
	rmdir(path_parent(lent));
	progress_say(NULL);
	if (failed)
		return error_errno(error, ERROR_SYSTEM, "cannot remove all of session %s (in %s)",
				   id, host->data_dir);
	return 0;
}

void session_release(struct session *session)
{
	file_close(&session->alive_fd);
	file_close(&session->lock_fd);
	file_close(&session->fd);
}

int session_check_version(const struct session *session, struct error *error)
{
	if (!session->running.is_other_version)
		return 0;
	return error_set(
		error, ERROR_SESSION_RUNNING,
		"another version of botmux-launch started session %s; end its command, and start it again",
		session->id);
}
