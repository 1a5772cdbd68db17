/*
 * A worktree that the sandbox made in its home or in /tmp ends with it, and would leave its branch
 * locked. The first process runs git for this, inside, where git may obey what the sandbox left.
 */
#include "platform/worktrees.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/record.h"
#include "base/wait.h"

enum {
	MOST_NAMED = 5,
	SAVING_SECONDS = 30
};

/* Each script starts so, and is given the worktree and its entry in the repository. */
static const char head[] =
	"set -e\n"
	"unset GIT_COMMON_DIR GIT_INDEX_FILE GIT_LITERAL_PATHSPECS\n"
	"export GIT_WORK_TREE=\"$1\" GIT_DIR=\"$2\"\n"
	"cd \"$1\"\n"
	"quiet='-c core.hooksPath=/dev/null -c core.fsmonitor= -c core.safecrlf=false'\n"
	"git() { command git $quiet \"$@\"; }\n";

static const char list_changed[] = "git ls-files -z --modified --others --exclude-standard\n";

/* Commits what the pathspecs on its input match. Prints a new branch, if no ref has the commit. */
static const char commit[] =
	"export GIT_AUTHOR_NAME=botmux-launch GIT_AUTHOR_EMAIL=botmux-launch@localhost\n"
	"export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL\n"
	"rm -f \"$GIT_DIR/index.lock\" \"$GIT_DIR/HEAD.lock\"\n"
	"git add --all --sparse --ignore-errors --pathspec-from-file=- --pathspec-file-nul || true\n"
	"tree=$(git write-tree)\n"
	"commit=$(git rev-parse --quiet --verify HEAD) || true\n"
	"if [ $tree != \"$(git rev-parse --quiet --verify 'HEAD^{tree}')\" ]; then\n"
	"	commit=$(git commit-tree -m \"Uncommitted work in $1\" ${commit:+-p $commit} $tree)\n"
	"fi\n"
	"if [ -z \"$(git for-each-ref --contains $commit refs/heads refs/tags refs/remotes)\" ]; then\n"
	"	branch=saved-${GIT_DIR##*/}-$(git rev-parse --short $commit)\n"
	"	git update-ref \"refs/heads/$branch\" $commit\n"
	"	printf %s \"$branch\"\n"
	"fi\n"
	"git update-ref --no-deref HEAD $commit\n";

/* An entry with submodules has their commits, so it stays. It holds no branch any more. */
static const char forget[] = "[ -d \"$GIT_DIR/modules\" ] || rm -rf \"$GIT_DIR\"\n";

static bool ends_with_sandbox(const struct start *start, const char *path)
{
	struct stat status, fresh;

	if (lstat(path, &status) < 0)
		return false;
	LIST_EACH (directory, &start->fresh)
		if (stat(*directory, &fresh) == 0 && fresh.st_dev == status.st_dev)
			return true;
	return false;
}

/* The path that a file of git's names after the prefix, perhaps from its own directory; or "". */
static const char *pointer_read(const char *path, const char *prefix)
{
	struct buffer text = {0};
	const char *target = NULL;

	if (file_read(AT_FDCWD, path, 0, PATH_MAX, &text) == 0)
		target = text_after(text_trim(buffer_text(&text)), prefix);
	if (!target || *target == '/')
		return text_or(target, "");
	return path_clean(path_join(path_parent(path), target));
}

/* The two must name each other: the owner may have a worktree at that path, which is hidden. */
static void lost_add(const struct start *start, const char *entries, struct worktrees *lost)
{
	struct strings names = {0};

	file_list(AT_FDCWD, entries, &names);
	LIST_EACH (name, &names) {
		const char *entry = path_join(entries, *name);
		const char *dot_git = pointer_read(path_join(entry, "gitdir"), "");

		if (ends_with_sandbox(start, dot_git) &&
		    text_equal(pointer_read(dot_git, "gitdir: "), entry))
			*LIST_ADD(lost) = (struct worktree){path_parent(dot_git), entry};
	}
}

struct worktrees worktrees_find(const struct start *start)
{
	struct worktrees lost = {0};

	LIST_EACH (git_dir, &start->git_dirs)
		lost_add(start, path_join(*git_dir, "worktrees"), &lost);
	return lost;
}

struct saving {
	const struct start *start;
	const struct worktree *worktree;
	int64_t deadline;
};

static int script_run(const struct saving *saving, const char *script, int input,
		      struct buffer *output, struct error *error)
{
	const struct worktree *worktree = saving->worktree;
	const struct child_spec spec = {
		.arguments = ARGUMENTS("/bin/sh", "-c", text_format("%s%s", head, script), "sh",
				       worktree->path, worktree->entry),
		.environment = saving->start->environment.items,
		.fds = (const int[]){input, CHILD_PIPE},
		.fd_count = 2};
	struct child child;

	if (child_start(&child, &spec, error) < 0)
		return -1;
	child.name = "git";
	return child_finish(&child, saving->deadline, output, error);
}

/*
 * Every later sandbox can read a commit, so it gets nothing that may be a secret. Nor another
 * repository, which git lists as "NAME/".
 */
static int changes_commit(const struct saving *saving, struct buffer *branch, struct error *error)
{
	struct buffer listed = {0}, chosen = {0};
	struct patterns secrets = {0};
	CLOSED_ON_RETURN int input = -1;
	struct strings names;

	if (script_run(saving, list_changed, -1, &listed, error) < 0)
		return -1;
	patterns_add_secrets(&secrets, "");
	names = record_split(&listed);
	buffer_add(&chosen, ".", sizeof("."));
	LIST_EACH (name, &names)
		if (patterns_hide(&secrets, *name, false) || text_fits(*name, "*/"))
			buffer_format(&chosen, ":(exclude,literal)%s%c", *name, '\0');
	input = file_in_memory(buffer_text(&chosen), chosen.length);
	if (input < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make a memory file");
	return script_run(saving, commit, input, branch, error);
}

static void tell(const char *text)
{
	control_send(CONTROL_FD, MESSAGE_NOTICE, 0, text);
}

/* What is still changed after the commit, but for the worktrees in this one. */
static void rest_tell(const struct saving *saving, const struct worktrees *all,
		      const struct buffer *listed)
{
	const struct strings names = record_split(listed);
	struct strings rest = {0};

	LIST_EACH (name, &names) {
		const char *path = path_clean(path_join(saving->worktree->path, *name));
		bool is_saved = false;

		LIST_EACH (other, all)
			is_saved |= text_equal(other->path, path);
		if (!is_saved)
			strings_add(&rest, path);
	}
	if (rest.count)
		tell(text_format(
			"warning: these may be secrets, repositories or unreadable, and are not saved: %s",
			strings_name_some(rest, MOST_NAMED)));
}

static int worktree_save(const struct saving *saving, const struct worktrees *all,
			 struct error *error)
{
	struct buffer branch = {0}, rest = {0};

	if (changes_commit(saving, &branch, error) < 0)
		return -1;
	if (branch.length)
		tell(text_format(
			"the worktree %s ends with the sandbox, so its work is on the new branch %s",
			saving->worktree->path, branch.bytes));
	if (script_run(saving, list_changed, -1, &rest, error) < 0)
		return -1;
	rest_tell(saving, all, &rest);
	return script_run(saving, forget, -1, &(struct buffer){0}, error);
}

struct strings worktrees_save(const struct start *start, const struct worktrees *worktrees)
{
	struct saving saving = {.start = start, .deadline = deadline_in(SAVING_SECONDS * 1000L)};
	struct strings saved = {0};

	/* A hang-up must not cut this short. */
	signals_disregard();
	LIST_EACH (worktree, worktrees) {
		struct error error;

		saving.worktree = worktree;
		if (worktree_save(&saving, worktrees, &error) == 0)
			strings_add(&saved, worktree->path);
		else
			tell(text_format(
				"warning: cannot save the worktree %s, which ends with the sandbox; `git worktree prune` frees its branch: %s",
				worktree->path, error.message));
	}
	return saved;
}
