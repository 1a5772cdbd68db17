/* What `status` and `close` ask of a session. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "launcher/order.h"
#include "policy/settings/formats.h"
#include "review/changes/list.h"
#include "review/commands/commands.h"
#include "review/git/commits.h"
#include "review/git/ignore.h"
#include "review/held/changes.h"
#include "review/judge/judge.h"
#include "review/land/kept.h"
#include "review/land/landing.h"
#include "review/land/save_checkpoints.h"
#include "review/land/save_commits.h"
#include "review/land/save_files.h"
#include "review/review.h"
#include "review/tree/change.h"
#include "review/tree/journal.h"

static int pending_count(struct review *review, enum reach reach, size_t *count,
			 struct error *error)
{
	struct journal unfinished;

	if (journal_load(review->fd, LANDING_DECIDED, &unfinished, error) < 0)
		return -1;
	if (review_reach(review, error) < 0 || judge_all(review, reach, DETAIL_STATES, error) < 0)
		return -1;
	LIST_EACH (change, &review->changes)
		*count += change_is_waiting(change);
	if (unfinished.top && *count == 0)
		*count = 1;
	return 0;
}

int job_summarize(struct review *review, const struct order *order, struct summary *summary,
		  struct error *error)
{
	(void)order;
	if (pending_count(review, REACH_WORK, &summary->pending, error) < 0)
		return -1;
	summary->has_history =
		review_has_file(review, LANDING_LAST) || checkpoints_hold_work(review);
	summary->commits = commits_list(review);
	summary->ignored = ignore_list_changed(review);
	LIST_EACH (change, &review->changes)
		if (change_is_waiting(change) || change->state == STATE_IGNORED)
			if (format_of(change->path))
				strings_add(&summary->settings, change->path);
	return 0;
}

/*
 * A `close` that was cut short goes on in the same directory. The time of the session's record
 * keeps apart two sessions of one id that began in the same second. NULL on failure.
 */
static const char *saved_path(const struct review *review)
{
	const time_t created = (time_t)review->session.created;
	struct stat record;
	char began[32];

	if (fstatat(review->session.fd, "session.json", &record, 0) < 0)
		return NULL;
	strftime(began, sizeof(began), "%Y%m%d-%H%M%S", gmtime(&created));
	return session_own_path(review->host,
				text_format(SAVED_DIRECTORY "/%s-%s-%08lx", review->session.id,
					    began, (unsigned long)record.st_mtim.tv_nsec));
}

/* Scratch without review promises to keep nothing of the sandbox's but requested checkpoints. */
static int sandbox_save(struct review *review, const char *saved, size_t *pending,
			struct error *error)
{
	if (review_is_held(review))
		return held_save_changes(review, saved, error);
	if (!review->plan.review)
		return save_checkpoints(review, saved, error);
	if (pending_count(review, REACH_OUTSIDE, pending, error) < 0)
		return -1;
	if (*pending)
		return 0;
	if (save_commits(review, saved, error) < 0 || save_checkpoints(review, saved, error) < 0)
		return -1;
	return save_files(review, saved, error);
}

int job_save(struct review *review, const struct order *order, struct summary *summary,
	     struct error *error)
{
	const char *saved = saved_path(review);

	(void)order;
	if (!saved)
		return error_errno(error, ERROR_SYSTEM, "cannot look at the record of session %s",
				   review->session.id);
	if (landing_recover(review->fd, &(struct journal){0}, error) < 0)
		return -1;
	if (sandbox_save(review, saved, &summary->pending, error) < 0)
		return -1;
	if (summary->pending)
		return 0;
	if (kept_save(review, saved, error) < 0)
		return -1;
	if (access(saved, F_OK) < 0 && errno == ENOENT)
		return 0;
	/* Its time says when it expires. */
	if (utimensat(AT_FDCWD, saved, NULL, 0) < 0 || file_sync_all(review->fd) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot save the session's work in %s",
				   saved);
	summary->saved = saved;
	return 0;
}
