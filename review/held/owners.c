/* Nothing tells who made a file. These keep the owner's from a sandbox, and in the project. */
#include "base/path.h"
#include "launcher/git/tracked.h"
#include "review/disk/judged.h"
#include "review/held/sweep.h"

bool sweep_is_hidden(const struct sweep *sweep, const char *path)
{
	const struct held_plan *plan = &sweep->run.plan;
	const char *name = path_below(path, sweep->run.project);

	return paths_cover(&plan->hidden, path) ||
	       (name && patterns_hide(&plan->patterns, name, false));
}

/* A file that its own syntax cannot read is searched as text, so that the agent can mend it. */
static bool has_secret(const char *path, const struct format *format)
{
	struct redaction found = judged_read(on_host(path), format).redaction;

	if (found.fault)
		found = judged_read(on_host(path), &format_text).redaction;
	return found.fault || found.kind;
}

bool sweep_must_withhold(const struct sweep *sweep, const struct obeyed_file *file)
{
	const struct format *format = format_of(file->path);

	if (file->kind == OBEYED_SETTINGS)
		format = &format_git;
	return sweep_is_hidden(sweep, file->path) || (format && has_secret(file->path, format));
}

bool sweep_is_barred(const struct sweep *sweep, const struct held_root *root)
{
	return root && root->only_for && !text_equal(root->only_for, path_name(sweep->record));
}

/* An id gives no secret away, and no sandbox can make other content that has it. */
static const char *id_of(const struct sweep *sweep, const struct buffer *content)
{
	const struct held_run *run = &sweep->run;

	if (!run->plan.scope.git || !run->branches.count)
		return NULL;
	return tracked_id_of(run->plan.scope.git, run->branches.items->git_dir, content);
}

static bool is_learnt(const struct sweep *sweep, const struct content_id *state)
{
	LIST_EACH (known, &sweep->run.known)
		if (text_equal(known->path, state->path) && text_equal(known->stamp, state->stamp))
			return true;
	return false;
}

void sweep_learn(struct sweep *sweep)
{
	struct held_run addition = {0};

	LIST_EACH (path, &sweep->mounted) {
		struct content_id state = {.path = *path, .stamp = held_identity(*path)};
		struct buffer content;

		if (is_learnt(sweep, &state))
			continue;
		if (place_read(on_host(*path), SETTINGS_MOST_BYTES, &content) == 0)
			state.id = id_of(sweep, &content);
		*LIST_ADD(&addition.known) = state;
	}
	sweep_append(sweep, &addition);
}

bool sweep_has_learnt(const struct sweep *sweep, const char *path, const struct buffer *content)
{
	struct strings ids = {0};
	const char *id;

	LIST_EACH (known, &sweep->run.known)
		if (known->id && text_equal(known->path, path))
			strings_add(&ids, known->id);
	if (!ids.count)
		return false;
	id = id_of(sweep, content);
	return id && strings_contain(&ids, id);
}
