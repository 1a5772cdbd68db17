#include "review/review.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/path.h"
#include "platform/platform.h"

void review_init(struct review *review, const struct host *host)
{
	*review = (struct review){
		.host = host,
		.session = {.fd = -1, .lock_fd = -1, .alive_fd = -1},
		.fd = -1,
		.copy_fd = -1,
		.held.fd = -1,
		.git = {.plan = &review->plan, .host = host, .stage_fd = -1},
		.store = {.git = &review->git,
			  .repositories = &review->repositories.started,
			  .unsynced = &review->unsynced},
		.access.orders_fd = -1,
	};
}

bool review_has_copy(const struct review *review)
{
	return review->plan.copies.count > 0;
}

bool review_may_write(const struct review *review, const char *path)
{
	const struct entry *base = tree_find(&review->base.tree, path);

	if ((base && (base->flags & ENTRY_COVER)) || !plan_holds(&review->plan, path))
		return false;
	if (review_has_copy(review) && !plan_copy_of(&review->plan, path))
		return false;
	return !plan_pattern_of(&review->plan, path, false);
}

bool review_is_held(const struct review *review)
{
	return review->plan.storage == STORAGE_NONE;
}

const char *review_name(const struct review *review, const char *path)
{
	const char *name = path_below(path, review->plan.project);

	if (name)
		return name;
	LIST_EACH (checkout, &review->plan.checkouts)
		if (path_below(path, *checkout))
			return path;
	return review_is_held(review) ? path : NULL;
}

const char *review_short_path(const struct review *review, const char *path)
{
	return text_or(path_below(path, review->plan.project), path);
}

struct strings review_roots(const struct review *review)
{
	struct strings roots = {0};

	if (review_has_copy(review))
		return review->plan.copies;
	strings_add(&roots, review->plan.project);
	return roots;
}

bool review_has_file(const struct review *review, const char *name)
{
	return faccessat(review->fd, name, F_OK, 0) == 0;
}

bool review_has_room(const struct review *review, uint64_t bytes)
{
	enum {
		/* For records, and for git's stage. */
		RESERVE = 1 << 20
	};
	struct statvfs disk;

	if (fstatvfs(review->fd, &disk) < 0)
		return true;
	return (uint64_t)disk.f_bavail * disk.f_frsize >= 2 * bytes + RESERVE;
}

static int copy_is_lost(const struct review *review, struct error *error)
{
	return error_set(error, ERROR_SESSION_DAMAGED,
			 "the copy of the project has gone from %s/" COPY_ROOT
			 "; restore it, or its changes are lost",
			 review->session.path);
}

static int copy_open(struct review *review, struct error *error)
{
	const struct session *session = &review->session;
	const struct plan *plan = &review->plan;

	if (!review_has_copy(review) || review_has_file(review, COPY_UNFINISHED))
		return 0;
	review->copy_fd = file_open_exact(session->fd, COPY_ROOT, O_RDONLY | O_DIRECTORY);
	if (review->copy_fd < 0 && errno == ENOENT) {
		if (review_has_file(review, BASE_FILE))
			return copy_is_lost(review, error);
		return 0;
	}
	if (review->copy_fd < 0)
		return error_errno(error, ERROR_SESSION_DAMAGED, "cannot open %s/" COPY_ROOT,
				   session->path);
	if (faccessat(review->copy_fd, plan->project + 1, F_OK, 0) == 0)
		return 0;
	if (session->plan)
		return copy_is_lost(review, error);
	return error_set(
		error, ERROR_WORKDIR_REFUSED,
		"the project %s now leads to %s, of which session %s has no copy; find where it was, and put it there again",
		plan->workdir, plan->project, session->id);
}

/* The base decides, since the project may have become a repository after it was recorded. */
static bool ids_are_sha256(const struct review *review)
{
	const char *git_dir = review->repositories.project.common_dir;

	LIST_EACH (entry, &review->base.tree)
		if (entry->version.id)
			return strlen(entry->version.id) == SHA256_DIGITS;
	return git_dir && repository_is_sha256(on_host(path_join(git_dir, "config")));
}

int review_load(struct review *review, struct error *error)
{
	const struct session *session = &review->session;

	review->fd = file_make_directories(session->fd, "review", 0700);
	if (review->fd < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot open %s/review", session->path);
	if (copy_open(review, error) < 0)
		return -1;
	if (base_load(&review->base, review->fd, session->fd, review->plan.project, error) < 0)
		return -1;
	if (repositories_load(&review->repositories.started, review->fd, error) < 0)
		return -1;
	/* If a copy's base was lost, each file is new, and lands only if the project lacks it. */
	if (review->copy_fd >= 0)
		review->base.is_whole = true;
	review->repositories.project = repository_around(review->host, review->plan.project);
	review->git.session_path = session->path;
	review->git.review_fd = review->fd;
	review->git.is_sha256 = ids_are_sha256(review);
	return 0;
}

/* A copy is on disk, so a running sandbox is needed only for its layers or to write in its view. */
static const struct running *running_to_join(const struct review *review)
{
	if (!review->session.is_running)
		return NULL;
	if (review_has_copy(review) && review->plan.mode != MODE_SCRATCH &&
	    !review->command.writes_sandbox)
		return NULL;
	return &review->session.running;
}

int review_reach(struct review *review, struct error *error)
{
	struct sandbox *sandbox = &review->sandbox;
	struct base *base = &review->base;

	if (sandbox->holder || review_is_held(review))
		return 0;
	if (sandbox_open(sandbox, &review->plan, review->session.fd, running_to_join(review),
			 error) < 0)
		return -1;
	/* Layers in memory are new at each run. */
	if (!base->is_whole && !time_equal(base->since, sandbox->since))
		*base = (struct base){.since = sandbox->since, .landed = ""};
	return 0;
}

void review_release(struct review *review)
{
	git_release(&review->git);
	access_end(&review->access);
	file_close(&review->copy_fd);
	held_close(&review->held);
	sandbox_close(&review->sandbox);
	session_release(&review->session);
	file_close(&review->fd);
}

int review_save_base(struct review *review, struct error *error)
{
	if (places_sync(&review->unsynced) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot sync %s to the disk",
				   review->session.path);
	review->unsynced = (struct places){0};
	return base_save(&review->base, review->fd, error);
}

int review_save_all(struct review *review, struct error *error)
{
	if (repositories_save(&review->repositories.started, review->fd, REPOSITORIES, error) < 0)
		return -1;
	return review_save_base(review, error);
}
