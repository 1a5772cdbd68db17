/*
 * A worktree that the sandbox made in its home or in /tmp ends with it, and would leave its branch
 * locked. The first process runs git for this, inside, where git may obey what the sandbox left.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/wait.h"
#include "platform/control.h"

enum {
	PATIENCE_MILLISECONDS = 60 * 1000
};

/*
 * Commits what is uncommitted, and prints the name of a new branch if no ref has that commit. Git
 * then removes the worktree, unless it has more to lose, as in a submodule.
 */
static const char script[] =
	"set -e\n"
	"exec 2>/dev/null\n"
	"cd \"$1\"\n"
	"unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE\n"
	"export GIT_AUTHOR_NAME=botmux-launch GIT_AUTHOR_EMAIL=botmux-launch@localhost\n"
	"export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL\n"
	"git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor= \"$@\"; }\n"
	"own=$(git rev-parse --absolute-git-dir)\n"
	"rm -f \"$own/index.lock\" \"$own/HEAD.lock\" \"$own/locked\"\n"
	"git add --all --ignore-errors || true\n"
	"tree=$(git write-tree)\n"
	"commit=$(git rev-parse --quiet --verify HEAD) || true\n"
	"if [ \"$tree\" != \"$(git rev-parse --quiet --verify 'HEAD^{tree}')\" ]; then\n"
	"	commit=$(git commit-tree -m \"Uncommitted work in $1\" ${commit:+-p $commit} $tree)\n"
	"fi\n"
	"if [ -z \"$(git for-each-ref --contains $commit refs/heads refs/tags refs/remotes)\" ]; then\n"
	"	branch=${own##*/}-saved-$(git rev-parse --short $commit)\n"
	"	git update-ref \"refs/heads/$branch\" $commit\n"
	"	printf %s \"$branch\"\n"
	"fi\n"
	"git update-ref --no-deref HEAD $commit\n"
	"git worktree remove \"$1\"\n";

static bool ends_with_sandbox(const struct start *start, const char *path)
{
	struct stat status, fresh;

	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	LIST_EACH (directory, &start->fresh)
		if (stat(*directory, &fresh) == 0 && fresh.st_dev == status.st_dev)
			return true;
	return false;
}

/* Each entry's file `gitdir` names its worktree's .git, perhaps by a relative path. */
static void lost_add(const struct start *start, const char *entries, struct strings *worktrees)
{
	struct strings names = {0};

	file_list(AT_FDCWD, entries, &names);
	LIST_EACH (name, &names) {
		const char *entry = path_join(entries, *name), *dot_git;
		struct buffer text = {0};

		if (file_read(AT_FDCWD, path_join(entry, "gitdir"), 0, PATH_MAX, &text) < 0)
			continue;
		dot_git = text_trim(buffer_text(&text));
		if (*dot_git != '/')
			dot_git = path_clean(path_join(entry, dot_git));
		if (ends_with_sandbox(start, dot_git))
			strings_add(worktrees, path_parent(dot_git));
	}
}

/* Gives the new branch, or "". No signal ends the wait, since a hang-up must not lose the work. */
static const char *script_run(const struct start *start, const char *path, int64_t deadline)
{
	const struct child_spec spec = {.arguments = ARGUMENTS("/bin/sh", "-c", script, "sh", path),
					.environment = start->environment.items,
					.fds = (const int[]){-1, CHILD_PIPE},
					.fd_count = 2};
	struct buffer branch = {0};
	struct child child;

	if (child_start(&child, &spec, &(struct error){0}) < 0)
		return "";
	wait_exited(child.pid, deadline);
	file_read_all(child.output_fd, PATH_MAX, &branch);
	child_kill(&child);
	return buffer_text(&branch);
}

static void worktree_save(const struct start *start, const char *path, int64_t deadline)
{
	const char *branch = script_run(start, path, deadline);

	if (*branch)
		control_send(
			CONTROL_FD, MESSAGE_NOTICE, 0,
			text_format(
				"the worktree %s ends with the sandbox, so its work is on the new branch %s",
				path, branch));
	if (access(path, F_OK) == 0)
		control_send(
			CONTROL_FD, MESSAGE_NOTICE, 0,
			text_format(
				"warning: git could not save all of the worktree %s; `git worktree prune` frees its branch",
				path));
}

void worktrees_save(const struct start *start)
{
	const int64_t deadline = deadline_in(PATIENCE_MILLISECONDS);
	struct strings worktrees = {0};

	LIST_EACH (git_dir, &start->git_dirs)
		lost_add(start, path_join(*git_dir, "worktrees"), &worktrees);
	LIST_EACH (path, &worktrees)
		worktree_save(start, *path, deadline);
}
