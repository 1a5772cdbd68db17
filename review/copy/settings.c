#include "review/copy/settings.h"

#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/path.h"
#include "policy/host/git.h"
#include "policy/settings/settings.h"
#include "review/changes/renewal.h"
#include "review/disk/judged.h"
#include "review/store/store.h"
#include "review/tree/journal.h"

/* NULL if it has no secret, or is no file. What git could not read either is left empty. */
static const char *redacted(struct place place)
{
	const struct redaction redaction = judged_read(place, &format_git).redaction;

	if (redaction.fault)
		return "";
	return redaction.kind ? redaction.text : NULL;
}

static bool is_git_settings(const struct entry *entry)
{
	if (!(entry->flags & ENTRY_GIT))
		return false;
	if (!text_matches_any(path_name(entry->path), ARGUMENTS("config", "config.worktree")))
		return false;
	/* A branch may be called config too. */
	return !strstr(entry->path, "/refs/") &&
	       access(path_join(path_parent(entry->path), "HEAD"), F_OK) == 0;
}

const char *settings_copied(const struct plan *plan, const struct entry *entry)
{
	const struct rule *rule;

	if (plan->mode != MODE_ONCALL || !is_git_settings(entry))
		return NULL;
	rule = rules_decide(&plan->rules, entry->path);
	if (rule->rank == RANK_POLICY && text_equal(rule->path, entry->path))
		return NULL;
	return redacted(on_host(entry->path));
}

static bool is_in_index(const struct review *review, const char *path, const struct buffer *content)
{
	const struct buffer blob = git_blob_at(review->host, review->git.program, path);

	return blob.bytes && buffer_equal(&blob, content);
}

bool settings_have_new_secret(const struct review *review, const struct entry *entry)
{
	const struct format *format = format_of(entry->path);
	struct judged judged;

	if (review->plan.mode != MODE_ONCALL || !format || !S_ISREG(entry->version.mode))
		return false;
	if (entry->flags & (ENTRY_GIT | ENTRY_COVER))
		return false;
	if (plan_grants_whole(&review->plan, entry->path))
		return false;
	judged = judged_read(on_host(entry->path), format);
	if (!judged.redaction.fault && !judged.redaction.kind)
		return false;
	return !is_in_index(review, entry->path, &judged.content);
}

int settings_withhold(struct review *review, struct error *error)
{
	struct journal journal = {0};

	LIST_EACH (rule, &review->plan.rules) {
		struct version version = {.mode = S_IFREG | 0600};
		const char *text = NULL;

		if (rule->is_withheld && rule->access == ACCESS_COPY_ON_WRITE)
			text = redacted(renewal_locate(review, rule->path));
		if (!text)
			continue;
		if (store_stage_text(&review->store, text, &version, error) < 0)
			return -1;
		*LIST_ADD(&journal) =
			(struct step){.path = rule->path,
				      .version = version,
				      .making.content = store_content(&review->store, &version)};
	}
	return renewal_write(review, &journal, error);
}
