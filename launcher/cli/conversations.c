/* A state gets copies, never links: what a sandbox adds to a conversation is that state's alone. */
#include "launcher/cli/conversations.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "policy/config/profile.h"
#include "policy/host/git.h"
#include "policy/json/write.h"

enum {
	/* The newest come first. An older one comes when the command names it. */
	MOST_FILES = 500,
	MOST_BYTES = 64 << 20,
	/* So many are looked into for their project, which comes after the first message. */
	MOST_OPENED = 2000,
	HEAD_BYTES = 1 << 20,
};

/* On macOS, review has the project at another path, and so Claude Code another bucket. */
static const char *rebucketed(const struct plan *plan, const char *name, const char *from,
			      const char *to)
{
	const char *rest;

	if (text_equal(from, to))
		return name;
	rest = path_below(name, transcripts_bucket(plan_start(plan, from)));
	if (rest)
		return path_join(transcripts_bucket(plan_start(plan, to)), rest);
	/* Its memory is in the bucket of the repository's top. */
	rest = path_below(name, transcripts_bucket(from));
	if (rest)
		return path_join(transcripts_bucket(to), rest);
	return name;
}

/* What follows the first such text near the file's start, as far as that was read; or NULL. */
static const char *head_after(const char *path, const char *text, size_t more)
{
	CLOSED_ON_RETURN int fd = file_open_exact(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
	struct buffer head = {0};
	const char *found = NULL;
	char part[8192];

	while (head.length < HEAD_BYTES && (!found || strlen(found) < strlen(text) + more)) {
		const ssize_t got = read(fd, part, sizeof(part));

		if (got <= 0)
			break;
		buffer_add(&head, part, (size_t)got);
		found = strstr(head.bytes, text);
	}
	return found ? found + strlen(text) : NULL;
}

/* Codex files all projects together, and two projects can have one bucket of Claude Code's. */
static bool is_of_another_project(const struct transcript *transcript, const char *project)
{
	struct memory_block *mark = memory_mark();
	const char *id = transcript_id(transcript->name);
	const char *quoted = json_quote(project);
	const char *path = transcript->path, *named;
	bool differs;

	/* A file in a conversation's directory belongs to the project of ID.jsonl beside that. */
	if (id && strstr(path, text_format("/%s/", id)))
		path = text_format("%.*s.jsonl", (int)(strstr(path, id) - path) + (int)strlen(id),
				   path);
	named = head_after(path, "\"cwd\":", strlen(quoted) + 1);
	differs = named && !text_after(named + (*named == ' '), quoted);
	memory_release(mark);
	return differs;
}

struct gathering {
	const struct plan *plan;
	const struct host *host;
	const struct profile *profile;
	struct transcript_list found;
};

static const char *shelf_path(const struct gathering *gathering, const struct cli_shelf *shelf,
			      const char *name)
{
	const char *path = path_join(shelf->path, name);

	if (shelf->is_owners)
		return host_resolve(gathering->host, path).path;
	return path;
}

/* With an id, only that conversation's files. */
static void shelf_search(struct gathering *gathering, const struct cli_shelf *shelf,
			 const char *name, const char *id)
{
	struct transcript_list all = {0};

	transcripts_list(&all, shelf_path(gathering, shelf, name), name, id);
	LIST_EACH (transcript, &all) {
		const struct rule *rule = rules_decide(&gathering->plan->rules, transcript->path);

		if (!shelf->is_owners || !rule_is_hidden_by_policy(rule))
			*LIST_ADD(&gathering->found) = *transcript;
	}
}

static void shelf_list(struct gathering *gathering, const struct cli_shelf *shelf, const char *name)
{
	shelf_search(gathering, shelf, name, NULL);
}

static void whole_list(struct gathering *gathering, const struct cli_shelf *shelf)
{
	struct strings names = {0};

	file_list(AT_FDCWD, shelf->path, &names);
	LIST_EACH (name, &names)
		if (profile_is_conversation(gathering->profile, *name))
			shelf_list(gathering, shelf, *name);
}

/* Takes each directory that has a file which names the project. */
static void marked_list(struct gathering *gathering, const struct cli_shelf *shelf, const char *top,
			const char *marker, const char *text)
{
	const char *path = shelf_path(gathering, shelf, top);
	struct strings names = {0};

	file_list(AT_FDCWD, path, &names);
	LIST_EACH (name, &names) {
		const char *rest =
			head_after(text_format("%s/%s/%s", path, *name, marker), text, 1);

		if (rest && (!*rest || *rest == '\n'))
			shelf_list(gathering, shelf, path_join(top, *name));
	}
}

static int newest_first(const void *one, const void *other)
{
	const struct transcript *first = one, *second = other;

	return time_after(second->changed, first->changed) -
	       time_after(first->changed, second->changed);
}

static void doubtful_list(struct gathering *gathering, const struct cli_shelf *shelf,
			  const char *name)
{
	const size_t before = gathering->found.count;

	shelf_list(gathering, shelf, name);
	for (size_t at = before; at < gathering->found.count; at++)
		gathering->found.items[at].is_doubtful = true;
}

static void projects_list(struct gathering *gathering, const struct cli_shelf *shelf)
{
	const char *project = plan_start(gathering->plan, gathering->plan->project);

	if (shelf->is_projects) {
		whole_list(gathering, shelf);
		return;
	}
	switch (gathering->profile->filing) {
	case FILING_CLAUDE:
		doubtful_list(gathering, shelf, transcripts_bucket(project));
		break;
	case FILING_CODEX:
		doubtful_list(gathering, shelf, "sessions");
		break;
	case FILING_GEMINI:
		marked_list(gathering, shelf, "tmp", ".project_root", project);
		break;
	case FILING_COPILOT:
		marked_list(gathering, shelf, "session-state", "workspace.yaml",
			    text_format("\ncwd: %s", project));
		break;
	case FILING_UNKNOWN:
		break;
	}
}

/* Claude Code keeps one memory for all the worktrees of a repository. */
static void memory_list(struct gathering *gathering, const struct cli_shelf *shelf)
{
	const char *project = gathering->plan->project;
	const char *common = git_find_at(gathering->host, project).common;

	shelf_list(gathering, shelf, path_join(transcripts_bucket(project), "memory"));
	if (common && !text_equal(path_parent(common), project) &&
	    rule_shows(rules_decide(&gathering->plan->rules, common)))
		shelf_list(gathering, shelf,
			   path_join(transcripts_bucket(path_parent(common)), "memory"));
}

static void named_list(struct gathering *gathering, const struct cli_shelf *shelf, const char *id)
{
	const char *name = "sessions";

	if (gathering->profile->filing == FILING_CLAUDE)
		name = transcripts_bucket(plan_start(gathering->plan, gathering->plan->project));
	shelf_search(gathering, shelf, name, id);
}

/* `claude -p` and `codex exec` open no earlier conversation unless they are told to. */
static bool begins_anew(const struct plan *plan)
{
	const char *batch = "-p --print",
		   *resuming = "-c -r -pc -cp --continue --resume* --from-pr*";
	bool is_batch = false;

	if (!account_is_command(plan))
		return false;
	if (plan->state.account == ACCOUNT_CODEX) {
		batch = "exec";
		resuming = "resume fork";
	}
	LIST_EACH (word, &plan->command) {
		if (text_fits(*word, resuming))
			return false;
		is_batch |= text_fits(*word, batch);
	}
	return is_batch;
}

/* A session has those of its first start, so that its own is always the one to be continued. */
static void newest_keep(struct transcript_list *found, const struct plan *plan)
{
	struct transcript_list kept = {0};
	struct stat begun;
	uint64_t bytes = 0, opened = 0;
	const char *start = plan_start(plan, plan->project);
	const bool has_begun =
		plan->state.is_sessions && stat(path_join(plan->state.root, "begun"), &begun) == 0;

	if (found->items)
		qsort(found->items, found->count, sizeof(*found->items), newest_first);
	LIST_EACH (transcript, found) {
		if (has_begun && time_after(transcript->changed, begun.st_mtim))
			continue;
		if (transcript->is_doubtful &&
		    (++opened > MOST_OPENED || is_of_another_project(transcript, start)))
			continue;
		bytes += transcript->size;
		if (kept.count == MOST_FILES || (kept.count && bytes > MOST_BYTES))
			break;
		*LIST_ADD(&kept) = *transcript;
	}
	*found = kept;
}

void conversations_gather(const struct plan *plan, const struct host *host)
{
	const struct cli_state *state = &plan->state;
	const struct strings ids = transcripts_named(&plan->command);
	struct gathering gathering = {plan, host};
	const char *failure = NULL;
	CLOSED_ON_RETURN int top = -1;

	if (plan->cli)
		gathering.profile = profile_by_id(plan->cli);
	if (!state->shelves.count || !gathering.profile)
		return;
	LIST_EACH (shelf, &state->shelves)
		if (!shelf->is_by_name && !begins_anew(plan))
			projects_list(&gathering, shelf);
	newest_keep(&gathering.found, plan);
	LIST_EACH (shelf, &state->shelves) {
		if (!shelf->is_by_name && state->account == ACCOUNT_CLAUDE)
			memory_list(&gathering, shelf);
		LIST_EACH (id, &ids)
			named_list(&gathering, shelf, *id);
	}
	top = file_open_exact(AT_FDCWD, state->places.items->source, O_RDONLY | O_DIRECTORY);
	LIST_EACH (transcript, &gathering.found) {
		const char *name =
			rebucketed(plan, transcript->name, plan->project, plan->directory);

		if (transcript_bring(transcript, top, name, false) < 0)
			failure = text_format("%s: %s", transcript->path, strerror(errno));
	}
	if (failure)
		notice("warning: the CLI lacks some earlier conversations: cannot copy %s",
		       failure);
}

/* Two databases cannot be joined, so a second one is set aside whole. */
static const char *loose_place(const struct plan *plan, int heir, const char *place,
			       const struct transcript_list *loose)
{
	LIST_EACH (file, loose)
		if (faccessat(heir, path_join(place, file->name), F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
			const char *aside = text_format("closed/%s-%lld/%s", plan->session.id,
							(long long)time(NULL), place);

			notice("the project's CLI has conversations of its own, so those of session %s are in %s/%s",
			       plan->session.id, plan->state.heir, aside);
			return aside;
		}
	return place;
}

/* Lists the conversations that are files of their own, and the databases of the rest. */
static int place_list(const char *directory, struct transcript_list *found,
		      struct transcript_list *loose, struct error *error)
{
	/* An account's place has its command's name. The others' conversations are told alike. */
	const struct profile *profile = profile_by_command(path_name(directory));
	struct strings names = {0};

	if (file_list(AT_FDCWD, directory, &names) < 0 && errno != ENOTDIR)
		return error_errno(error, ERROR_SYSTEM, "cannot read %s", directory);
	LIST_EACH (name, &names) {
		const char *path = path_join(directory, *name);

		if (!profile_is_conversation(profile, *name))
			continue;
		transcripts_list(found, path, *name, NULL);
		if (text_fits(*name, "*.db* *.sqlite*"))
			*LIST_ADD(loose) = (struct transcript){.path = path, .name = *name};
	}
	if (found->failure)
		return error_set(error, ERROR_SYSTEM, "cannot read %s", found->failure);
	return 0;
}

static int place_hand_on(const struct plan *plan, int heir, const char *directory,
			 struct error *error)
{
	const char *place = path_name(directory), *aside;
	struct transcript_list found = {0}, loose = {0};

	if (place_list(directory, &found, &loose, error) < 0)
		return -1;
	LIST_EACH (file, &found) {
		const char *name = rebucketed(plan, file->name, plan->directory, plan->project);
		CLOSED_ON_RETURN int top = file_make_directories(heir, place, 0700);

		if (top < 0 || transcript_bring(file, top, name, true) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot move %s to %s", file->path,
					   plan->state.heir);
	}
	aside = loose_place(plan, heir, place, &loose);
	LIST_EACH (file, &loose)
		if (transcript_copy(file, heir, path_join(aside, file->name), true) < 0)
			return error_errno(error, ERROR_SYSTEM, "cannot move %s to %s", file->path,
					   plan->state.heir);
	return 0;
}

int conversations_hand_on(const struct plan *plan, const char *root, struct error *error)
{
	CLOSED_ON_RETURN int heir = -1;
	struct strings places = {0};

	if (file_list(AT_FDCWD, root, &places) < 0) {
		if (errno == ENOENT)
			return 0;
		return error_errno(error, ERROR_SYSTEM, "cannot read %s", root);
	}
	heir = file_make_directories(AT_FDCWD, plan->state.heir, 0700);
	if (heir < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make %s", plan->state.heir);
	LIST_EACH (place, &places)
		if (!text_equal(*place, "given") &&
		    place_hand_on(plan, heir, path_join(root, *place), error) < 0)
			return -1;
	return 0;
}
