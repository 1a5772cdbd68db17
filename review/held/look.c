/* A sweep's first half: what is there, and which of that may stay. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/tree.h"
#include "launcher/git/tracked.h"
#include "policy/held/obeyed.h"
#include "policy/host/git.h"
#include "review/disk/place.h"
#include "review/held/harmless.h"
#include "review/held/sweep.h"
#include "review/held/watch.h"
#include "review/tree/stamp.h"

enum {
	LARGEST_JUDGED = 4 << 20
};

struct walk {
	struct sweep *sweep;
	const char *top;
	/* The directories of packages that have changed. */
	struct strings bulk;
};

static bool is_recent(const struct sweep *sweep, const struct stat *status)
{
	return held_time(status->st_ctim) >= sweep->run.began;
}

/* Why a path is still trusted; or NULL. */
static const struct trusted *trust_find(const struct sweep *sweep, const char *path)
{
	const struct held_plan *plan = &sweep->run.plan;
	const struct trusted *trusted =
		path_find_nearest(plan->trusted.items, plan->trusted.count, sizeof(*trusted), path);

	if (!trusted || (trusted->trust != TRUST_MOUNTED && !text_equal(trusted->path, path)))
		return NULL;
	if (trusted->trust == TRUST_TRACKED)
		return trusted;
	if (strings_contain(&sweep->run.lapsed, trusted->path))
		return NULL;
	return text_equal(trusted->stamp, held_stamp(trusted)) ? trusted : NULL;
}

/* A tool needs no right to list a directory, so the sandbox must not hide a file by taking that. */
static bool directory_admit(const struct sweep *sweep, const char *path)
{
	CLOSED_ON_RETURN int parent = file_open_exact(AT_FDCWD, path_parent(path), OPEN_TO_SEARCH);
	struct stat status;

	if (parent < 0 || place_look((struct place){parent, path_name(path)}, &status) < 0)
		return false;
	if (!S_ISDIR(status.st_mode) || (status.st_mode & 0500) == 0500 ||
	    !is_recent(sweep, &status))
		return false;
	return file_admit_owner(parent, path_name(path), &status) == 0;
}

static int names_list(const struct host *host, const char *path, struct strings *names)
{
	struct sweep *sweep = (struct sweep *)host;

	directory_admit(sweep, path);
	if (sweep->watch)
		watch_add(sweep->watch, path, true);
	if (file_list(AT_FDCWD, path, names) == 0)
		return 0;
	if (!file_is_absent() && errno != EACCES && errno != ENAMETOOLONG)
		sweep_fail(sweep, "list", path);
	return -1;
}

static enum walk_step entry_note(void *context, const char *path, bool is_directory)
{
	struct walk *walk = context;
	struct sweep *sweep = walk->sweep;

	if (!is_directory && text_after(path_name(path), SWEEP_DRAFT) && !sweep->watch)
		stub_remove(sweep, path);
	if (finder_note(&sweep->finder, walk->top, path, is_directory) || !is_directory)
		return WALK_PAST;
	if (finder_is_bulk(path)) {
		strings_add(&walk->bulk, text_format("%s", path));
		return WALK_PAST;
	}
	if (sweep->watch)
		watch_add(sweep->watch, path, false);
	return WALK_INTO;
}

static void closed_enter(void *context, const char *path)
{
	struct walk *walk = context;

	if (errno != EACCES && errno != ENAMETOOLONG)
		sweep_fail(walk->sweep, "search", path);
	if (errno != EACCES || !directory_admit(walk->sweep, path))
		return;
	if (walk->sweep->watch)
		watch_add(walk->sweep->watch, path, false);
	tree_search(path, &(struct searcher){entry_note, closed_enter, walk});
}

/* Among packages, only a repository that the run has made matters, and only what it changed is
 * read. */
static enum walk_step package_note(void *context, const char *path, bool is_directory)
{
	struct sweep *sweep = context;
	const bool is_telling = text_fits(path_name(path), ".git HEAD");
	struct stat status;

	if (!is_directory && !is_telling)
		return WALK_PAST;
	if (lstat(path, &status) < 0 || !is_recent(sweep, &status))
		return WALK_PAST;
	if (finder_note_repository(&sweep->finder, path) || !is_directory)
		return WALK_PAST;
	return WALK_INTO;
}

/* Gives the directories of packages, which it has not entered. */
static struct strings tops_search(struct sweep *sweep)
{
	struct walk walk = {.sweep = sweep};

	LIST_EACH (top, &sweep->run.plan.scope.tops) {
		walk.top = *top;
		if (sweep->watch)
			watch_add(sweep->watch, *top, false);
		tree_search(*top, &(struct searcher){entry_note, closed_enter, &walk});
	}
	return walk.bulk;
}

/* The owner may have named a directory of hooks during the run, or landed that. */
static struct strings hooks_list(const struct sweep *sweep)
{
	const struct sweep_scope *scope = &sweep->run.plan.scope;
	struct strings paths = {0};

	LIST_EACH (checkout, &scope->checkouts) {
		const char *common = git_find_at(&sweep->host, *checkout).common;
		struct git_settings settings = {0};

		if (common)
			settings = git_settings_read(&sweep->host, path_join(common, "config"));
		if (common && !trust_find(sweep, path_join(common, "config")))
			continue;
		LIST_EACH (setting, &settings) {
			const char *path;

			if (!text_equal(setting->name, "core.hookspath") || !*setting->value)
				continue;
			path = host_resolve_at(&sweep->host, *checkout, setting->value).path;
			if (!strings_contain(&scope->named, path) && !path_below(*checkout, path))
				strings_add(&paths, path);
		}
	}
	return paths;
}

/* The launch has not looked in these places, so only what has changed there since can be told. */
static void unlisted_add(struct sweep *sweep, const struct strings *bulk)
{
	struct finder first = sweep->finder;
	struct sweep_scope *scope = memory_alloc(1, sizeof(*scope));
	const size_t count = first.files.count;

	*scope = (struct sweep_scope){
		.tops = first.scope->tops, .named = hooks_list(sweep), .git = first.scope->git};
	sweep->finder = (struct finder){.host = &sweep->host, .scope = scope};
	LIST_EACH (path, bulk)
		if (!sweep->watch && package_note(sweep, *path, true) == WALK_INTO)
			tree_search(*path,
				    &(struct searcher){.entry = package_note, .context = sweep});
	finder_finish(&sweep->finder);
	LIST_EACH (file, &sweep->finder.files) {
		struct stat status;

		place_look(on_host(file->path), &status);
		if (is_recent(sweep, &status) &&
		    !path_find(first.files.items, count, sizeof(*file), file->path))
			*LIST_ADD(&first.files) = *file;
	}
	if (first.files.items)
		qsort(first.files.items, first.files.count, sizeof(struct obeyed_file),
		      path_compare);
	sweep->finder = first;
}

/* Where no name has come or gone, only the files of the launch can have changed. */
static bool tops_recall(struct sweep *sweep)
{
	const struct held_run *run = &sweep->run;

	if (sweep->watch || run->plan.stubs.count || held_latest(&run->plan) != run->latest)
		return false;
	strings_extend(&sweep->finder.checkouts, run->plan.scope.checkouts.items);
	LIST_EACH (top, &run->plan.scope.tops)
		LIST_EACH (trusted, &run->plan.trusted)
			if (trusted->trust == TRUST_UNCHANGED && path_below(trusted->path, *top))
				finder_note(&sweep->finder, *top, trusted->path, false);
	return true;
}

/* A grant of a checkout is no grant of its hooks and settings, which must be named. */
static bool is_granted(const struct sweep *sweep, const struct obeyed_file *file)
{
	LIST_EACH (granted, &sweep->run.plan.granted) {
		if (!path_below(file->path, *granted))
			continue;
		if (!file->git_dir || path_below(*granted, file->top))
			return true;
		if (!strings_search(&sweep->run.plan.scope.git_dirs, file->git_dir) &&
		    !strings_search(&sweep->run.plan.scope.checkouts, *granted))
			return true;
	}
	return false;
}

/* With its mount gone, the sandbox could make it before the guard has covered it again. */
static void lapsed_note(struct sweep *sweep)
{
	struct held_run addition = {0};

	LIST_EACH (trusted, &sweep->run.plan.trusted)
		if (trusted->trust == TRUST_MOUNTED && !held_stamp(trusted) && file_is_absent() &&
		    !strings_contain(&sweep->run.lapsed, trusted->path))
			strings_add(&addition.lapsed, trusted->path);
	sweep_append(sweep, &addition);
}

/* A link's is its target. False if it cannot be had. */
static bool content_read(const char *path, mode_t mode, struct buffer *content)
{
	const char *target = S_ISLNK(mode) ? place_link_target(on_host(path)) : NULL;

	*content = (struct buffer){0};
	if (target)
		buffer_format(content, "%s", target);
	else if (place_read(on_host(path), LARGEST_JUDGED, content) < 0)
		return false;
	buffer_add(content, "", 0);
	return true;
}

static bool has_landed(const struct sweep *sweep, const char *path, const struct buffer *content)
{
	const char *copy =
		text_format("%s/" HELD_LANDED "/%s", path_parent(sweep->record), text_hash(path));
	struct buffer landed;

	return content_read(copy, S_IFREG, &landed) && buffer_equal(&landed, content);
}

/* A checkout may have changed its line ends. */
static bool tips_have(const struct sweep *sweep, const struct branches *branches, const char *name,
		      const struct buffer *content)
{
	const char *git = sweep->run.plan.scope.git;
	const struct strings ids = tracked_ids(git, branches->git_dir, &branches->tips, name);
	struct buffer plain = {0};
	const char *id;

	if (!ids.count)
		return false;
	id = tracked_id_of(git, branches->git_dir, content);
	if (!id)
		return false;
	if (strings_search(&ids, id))
		return true;
	if (!strstr(content->bytes, "\r\n") || strlen(content->bytes) != content->length)
		return false;
	buffer_format(&plain, "%s", text_replace(content->bytes, "\r\n", "\n"));
	return tips_have(sweep, branches, name, &plain);
}

/* Its name in its checkout; NULL if that is not the name by which tools obey it. */
static const char *name_in(const struct sweep *sweep, const struct git_repository *found,
			   const char *path)
{
	const char *name;

	if (!found->directory)
		return NULL;
	name = path_below(path, found->checkout);
	LIST_EACH (top, &sweep->run.plan.scope.tops)
		if (name && path_below(path, *top) && obeyed_by(path_below(path, *top), true))
			return obeyed_by(name, true) ? name : NULL;
	return name;
}

/* A branch of its repository had that content when the run began; or one of the project's did. */
static bool is_in_branch(const struct sweep *sweep, const char *path, const struct buffer *content)
{
	const struct git_repository found = git_find_around(&sweep->host, path_parent(path), NULL);
	const char *projects = git_find_at(&sweep->host, sweep->run.project).common;
	const char *name = name_in(sweep, &found, path);

	LIST_EACH (branches, &sweep->run.branches) {
		if (!text_equal(branches->git_dir, found.common) &&
		    !text_equal(branches->git_dir, projects))
			continue;
		if (name && tips_have(sweep, branches, name, content))
			return true;
	}
	return false;
}

/* For the owner at a shell, what a new clone tracks is like what the project tracks. */
static bool is_in_clone(const struct sweep *sweep, const char *path, const struct buffer *content)
{
	const struct git_repository found = git_find_around(&sweep->host, path_parent(path), NULL);
	const struct sweep_scope *scope = &sweep->run.plan.scope;
	const char *name = name_in(sweep, &found, path);
	struct branches head = {.git_dir = found.directory};

	if (!sweep->run.is_owners || !name || strings_contain(&scope->tops, found.checkout))
		return false;
	if (!scope_covers(scope, found.checkout) || strings_search(&scope->git_dirs, found.common))
		return false;
	strings_add(&head.tips, "HEAD");
	return tips_have(sweep, &head, name, content);
}

/* With a tracked file gone, the owner's next commit would delete it. So git's version comes back.
 */
static const char *tracked_text(const struct sweep *sweep, const char *path)
{
	const struct buffer blob = git_blob_at(&sweep->host, sweep->run.plan.scope.git, path);

	if (!blob.length || strlen(blob.bytes) != blob.length || !is_in_branch(sweep, path, &blob))
		return NULL;
	return blob.bytes;
}

static bool file_may_stay(struct sweep *sweep, struct catch *catch, const struct buffer *content)
{
	const char *path = catch->file.path,
		   *pass = text_format("%s %s", stamp_of(&catch->status), path);
	struct held_run addition = {0};

	if (strings_search(&sweep->run.passed, pass))
		return true;
	if (catch->file.git_dir)
		return false;
	if (strings_search(&sweep->run.originals, held_identity(path)))
		return true;
	if (!sweep_has_learnt(sweep, path, content) && !is_in_branch(sweep, path, content)) {
		if (!is_in_clone(sweep, path, content)) {
			if (S_ISREG(catch->status.st_mode))
				catch->remainder = tracked_text(sweep, path);
			return false;
		}
		sweep_tell(
			sweep,
			"a new repository has committed %s, which your tools would run; read it before you open them there",
			sweep_name(sweep, path));
	}
	/* A write in the same tick of the clock would leave the stamp as it is. */
	if (time_is_settled(catch->status.st_ctim, time_now()))
		strings_add(&addition.passed, pass);
	sweep_append(sweep, &addition);
	return true;
}

/* It may lead where a sweep looks, but not to a repository of the owner's that is another's. */
static bool pointer_may_stay(const struct sweep *sweep, const char *path)
{
	const struct sweep_scope *scope = &sweep->run.plan.scope;
	const char *directory = path_parent(path), *target;

	if (text_equal(path_name(path), "commondir"))
		return text_equal(path_name(path_parent(directory)), "worktrees") &&
		       text_equal(git_pointer_read(&sweep->host, directory, "commondir", ""),
				  path_parent(path_parent(directory)));
	if (!text_equal(path_name(path), ".git"))
		return false;
	target = git_find_at(&sweep->host, directory).directory;
	/* Git refuses a .git file of any other form. */
	if (!target)
		return true;
	if (!scope_covers(scope, target))
		return false;
	return !strings_search(&scope->git_dirs, target) || strstr(target, "/modules/") ||
	       text_equal(path_name(path_parent(target)), "worktrees");
}

static bool may_stay(struct sweep *sweep, struct catch *catch)
{
	const struct obeyed_file *file = &catch->file;
	struct buffer content;
	const char *text;

	/* A rebase that runs must go on, and rewrites its steps by rename. */
	if (file->kind == OBEYED_STEPS && sweep->watch)
		return true;
	if (!content_read(file->path, catch->status.st_mode, &content))
		return false;
	/* An empty file tells no tool anything, and may be a stub. */
	if (!content.length || has_landed(sweep, file->path, &content))
		return true;
	if (file->kind == OBEYED_FILE)
		return file_may_stay(sweep, catch, &content);
	if (file->kind == OBEYED_POINTER)
		return pointer_may_stay(sweep, file->path);
	text = content.bytes;
	if (file->kind == OBEYED_STEPS)
		catch->remainder = harmless_steps(path_name(file->path), text);
	else
		catch->remainder =
			harmless_settings(&sweep->run, &sweep->host, file->git_dir, text);
	return catch->remainder == text && strlen(text) == content.length;
}

struct catches sweep_look(struct sweep *sweep)
{
	struct catches catches = {0};
	struct strings packages = {0};

	sweep->host.files.list = names_list;
	sweep->finder = (struct finder){.host = &sweep->host, .scope = &sweep->run.plan.scope};
	strings_sort(&sweep->run.passed);
	if (!tops_recall(sweep))
		packages = tops_search(sweep);
	finder_finish(&sweep->finder);
	unlisted_add(sweep, &packages);
	LIST_EACH (file, &sweep->finder.files) {
		const struct trusted *trusted = trust_find(sweep, file->path);
		struct catch catch = {.file = *file};

		if (is_granted(sweep, file))
			continue;
		if (trusted && trusted->trust == TRUST_MOUNTED && !file->git_dir)
			strings_add(&sweep->mounted, file->path);
		if (trusted)
			continue;
		if (place_look(on_host(file->path), &catch.status) < 0 && errno != EACCES)
			sweep_fail(sweep, "look at", file->path);
		if (!catch.status.st_mode || S_ISDIR(catch.status.st_mode))
			continue;
		if (!may_stay(sweep, &catch))
			*LIST_ADD(&catches) = catch;
	}
	if (sweep->watch)
		lapsed_note(sweep);
	else if (sweep->host.failure->message && !sweep->failure.message)
		sweep->failure = *sweep->host.failure;
	return catches;
}

static bool is_still_tracked(const struct sweep *sweep, const char *path)
{
	const struct git_repository found = git_find_around(&sweep->host, path_parent(path), NULL);
	struct strings names = {0};

	if (!found.directory)
		return false;
	strings_add(&names, path_below(path, found.checkout));
	return tracked_list(sweep->run.plan.scope.git, found.directory, found.checkout, &names)
		.count;
}

struct strings sweep_list_edited(struct sweep *sweep)
{
	struct strings names = {0};

	LIST_EACH (trusted, &sweep->run.plan.trusted) {
		const char *path = trusted->path;
		struct buffer content;
		struct stat status;

		if (trusted->trust != TRUST_TRACKED ||
		    text_equal(trusted->stamp, held_stamp(trusted)))
			continue;
		place_look(on_host(path), &status);
		if (!status.st_mode && !is_still_tracked(sweep, path))
			continue;
		if (!content_read(path, status.st_mode, &content) ||
		    !is_in_branch(sweep, path, &content))
			strings_add(&names, sweep_name(sweep, path));
	}
	return names;
}
