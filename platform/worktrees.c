/*
 * A worktree that the sandbox made in its home or in /tmp ends with it, and would leave its branch
 * locked. The first process runs git for this, inside, where git may obey what the sandbox left.
 */
#include "platform/worktrees.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/record.h"
#include "base/tree.h"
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

static const char list_changed[] = "rm -f \"$GIT_DIR/index.lock\" \"$GIT_DIR/HEAD.lock\"\n"
				   "git diff -z --cached --name-only --no-renames\n"
				   "git ls-files -z --modified --others --exclude-standard\n";

static const char unstage[] = "git reset --quiet --pathspec-from-file=- --pathspec-file-nul\n";

/* Commits what the pathspecs on its input match. Prints a new branch, if no ref has the commit. */
static const char commit[] =
	"export GIT_AUTHOR_NAME=botmux-launch GIT_AUTHOR_EMAIL=botmux-launch@localhost\n"
	"export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL\n"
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

/* Makes an entry inside one that was pruned. What commit it was on is not known any more. */
static const char adopt[] = "own=.git/${GIT_DIR##*/}\n"
			    "rm .git\n"
			    "mkdir -p \"$own\"\n"
			    "echo 'ref: refs/worktree/none' > \"$own/HEAD\"\n"
			    "printf '%s\\n' \"${GIT_DIR%/*/*}\" > \"$own/commondir\"\n";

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

struct finding {
	const struct start *start;
	struct worktrees worktrees;
};

/* Git makes the entry first. One that is younger has taken a free name, and is another's. */
static bool is_pruned(const struct worktree *worktree)
{
	struct stat dot_git;

	if (access(worktree->entry, F_OK) < 0 ||
	    stat(path_join(worktree->path, ".git"), &dot_git) < 0)
		return true;
	return time_after(file_birth(AT_FDCWD, worktree->entry), dot_git.st_mtim);
}

/* Its entry names another place. If nothing is there, this one has been moved. */
static bool is_copy(const struct worktree *worktree)
{
	const char *named = pointer_read(path_join(worktree->entry, "gitdir"), "");

	if (is_pruned(worktree) || text_equal(named, path_join(worktree->path, ".git")))
		return false;
	return access(named, F_OK) == 0;
}

static void worktree_add(struct finding *finding, const char *dot_git)
{
	const struct worktree found = {path_parent(dot_git), pointer_read(dot_git, "gitdir: ")};

	if (text_fits(found.entry, "/*/worktrees/*") &&
	    strings_contain(&finding->start->git_dirs, path_parent(path_parent(found.entry))) &&
	    !is_copy(&found))
		*LIST_ADD(&finding->worktrees) = found;
}

static enum walk_step entry_see(void *context, const char *path, bool is_directory)
{
	struct finding *finding = context;
	const struct start *start = finding->start;

	if (!is_directory && !text_equal(path_name(path), ".git"))
		return WALK_PAST;
	/* Skips mounts, such as the .git files that stand for the owner's worktrees. */
	if (strings_contain(&start->fresh, path) || !ends_with_sandbox(start, path))
		return WALK_PAST;
	if (is_directory)
		return WALK_INTO;
	worktree_add(finding, path);
	return WALK_PAST;
}

struct worktrees worktrees_find(const struct start *start)
{
	struct finding finding = {start};
	const struct searcher searcher = {.entry = entry_see, .context = &finding};

	if (start->git_dirs.count)
		LIST_EACH (directory, &start->fresh)
			tree_search(*directory, &searcher);
	return finding.worktrees;
}

struct saving {
	const struct start *start;
	struct worktree worktree;
	int64_t deadline;
};

static int script_run(const struct saving *saving, const char *script, struct buffer text,
		      struct buffer *output, struct error *error)
{
	CLOSED_ON_RETURN int input = file_in_memory(buffer_text(&text), text.length);
	const struct worktree *worktree = &saving->worktree;
	const struct child_spec spec = {
		.arguments = ARGUMENTS("/bin/sh", "-c", text_format("%s%s", head, script), "sh",
				       worktree->path, worktree->entry),
		.environment = saving->start->environment.items,
		.fds = (const int[]){input, CHILD_PIPE},
		.fd_count = 2};
	struct child child;

	if (input < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot make a memory file");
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
	struct buffer listed = {0}, chosen = {0}, barred = {0};
	struct patterns secrets = {0};
	struct strings names;

	if (script_run(saving, list_changed, (struct buffer){0}, &listed, error) < 0)
		return -1;
	patterns_add_secrets(&secrets, "");
	names = record_split(&listed);
	buffer_add(&chosen, ".", sizeof("."));
	LIST_EACH (name, &names) {
		if (!patterns_hide(&secrets, *name, false) && !text_fits(*name, "*/"))
			continue;
		buffer_format(&barred, ":(literal)%s%c", *name, '\0');
		buffer_format(&chosen, ":(exclude,literal)%s%c", *name, '\0');
	}
	if (barred.length && script_run(saving, unstage, barred, &(struct buffer){0}, error) < 0)
		return -1;
	return script_run(saving, commit, chosen, branch, error);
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
		const char *path = path_clean(path_join(saving->worktree.path, *name));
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

static int pruned_adopt(struct saving *saving, struct error *error)
{
	struct worktree *pruned = &saving->worktree;

	if (script_run(saving, adopt, (struct buffer){0}, &(struct buffer){0}, error) < 0)
		return -1;
	pruned->entry = text_format("%s/.git/%s", pruned->path, path_name(pruned->entry));
	return 0;
}

/* An entry with submodules has their commits, so it stays. It holds no branch any more. */
static int entry_forget(const char *entry, struct error *error)
{
	if (access(path_join(entry, "modules"), F_OK) < 0 && tree_remove(AT_FDCWD, entry) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot remove %s", entry);
	return 0;
}

static int worktree_save(struct saving *saving, const struct worktrees *all, struct error *error)
{
	const bool was_pruned = is_pruned(&saving->worktree);
	struct buffer branch = {0}, rest = {0};

	if (was_pruned && pruned_adopt(saving, error) < 0)
		return -1;
	if (changes_commit(saving, &branch, error) < 0)
		return -1;
	if (branch.length)
		tell(text_format(
			"the worktree %s ends with the sandbox, so its work is on the new branch %s%s",
			saving->worktree.path, branch.bytes,
			was_pruned ? " (without history, since the worktree was pruned)" : ""));
	if (script_run(saving, list_changed, (struct buffer){0}, &rest, error) < 0)
		return -1;
	rest_tell(saving, all, &rest);
	return entry_forget(saving->worktree.entry, error);
}

struct strings worktrees_save(const struct start *start, const struct worktrees *worktrees)
{
	struct saving saving = {.start = start, .deadline = deadline_in(SAVING_SECONDS * 1000L)};
	struct strings saved = {0};

	/* A hang-up must not cut this short. */
	signals_disregard();
	LIST_EACH (worktree, worktrees) {
		struct error error;

		saving.worktree = *worktree;
		if (worktree_save(&saving, worktrees, &error) == 0)
			strings_add(&saved, worktree->path);
		else
			tell(text_format(
				"warning: cannot save the worktree %s, which ends with the sandbox; `git worktree prune` frees its branch: %s",
				worktree->path, error.message));
	}
	return saved;
}
