/* Judges each suspect, and gives a file with a secret its rule: a copy without it, or hidden. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "policy/rules/lower/darwin.h"
#include "policy/withhold/suspects.h"
#include "policy/withhold/withhold.h"

enum {
	/* Each needs a mount. */
	MOST_WITHHELD = 1000
};

/* Just enough to beat the rule that shows the path. */
static struct rule withheld_rule(const struct builder *builder, const char *path,
				 const char *reason)
{
	const bool is_default = rule_is_default(rules_decide(&builder->plan->rules, path));

	return RULE(path, ACCESS_HIDDEN, is_default ? RANK_PROFILE : RANK_LAUNCHER, reason,
		    .facts = builder->host->files.look(builder->host, path), .is_withheld = true);
}

static bool is_granted_whole(const struct builder *builder, const char *path)
{
	return strings_contain(&builder->policy->past.spared, path) ||
	       plan_grants_whole(builder->plan, path);
}

static void unreadable_hide(struct builder *builder, const char *path, const char *why,
			    bool is_tracked)
{
	struct rule rule = withheld_rule(builder, path, "it cannot be searched for secrets");

	rule.is_tracked = is_tracked;
	builder_add_exact(builder, rule, ALWAYS);
	builder_warn(
		builder,
		"%s is hidden, since it cannot be searched for secrets: %s; mend it, or show it whole with --ro or sandboxReadonlyPaths",
		path, why);
}

void withhold_closed(struct builder *builder, const char *directory)
{
	if (builder->withholds_files && !is_granted_whole(builder, directory) &&
	    rule_shows(rules_decide(&builder->plan->rules, directory)))
		unreadable_hide(builder, directory, "it cannot be listed", false);
}

/* The owner's settings for git are not in a git directory, nor is a file that one includes. */
static bool is_repositorys_own(const struct builder *builder, const struct finding *finding)
{
	const char *head = path_join(path_parent(finding->path), "HEAD");

	if (finding->format != &format_git || !text_after(path_name(finding->path), "config"))
		return false;
	return builder->host->files.look(builder->host, head).kind == FILE_REGULAR;
}

/* Seatbelt shows nothing in a file's place, so only what is found through HOME can be a copy. */
static bool can_be_copied(const struct builder *builder, const char *path)
{
	const struct plan *plan = builder->plan;
	const struct rule *rule = rules_decide(&plan->rules, path);

	if (plan->system == SYSTEM_LINUX)
		return true;
	for (; rule; rule = rule->outer)
		if (rule_writes(rule))
			return false;
	return path_below(path, plan->home);
}

static void finding_withhold(struct builder *builder, const struct finding *finding)
{
	const struct rule *shown = rules_decide(&builder->plan->rules, finding->path);
	const char *kind = finding->redaction.kind, *copy = finding->redaction.text;
	const bool is_gits = is_repositorys_own(builder, finding);
	struct rule rule = withheld_rule(
		builder, finding->path,
		text_format(
			"a value in it is %s; a copy without its credentials stands in its place",
			kind));

	rule.is_tracked = finding->is_tracked;
	rule.is_gits = is_gits;
	if (is_gits && shown->access == ACCESS_COPY_ON_WRITE) {
		/* Review's copy of the repository keeps what git adds to it. */
		rule.access = ACCESS_COPY_ON_WRITE;
		if (builder->policy->past.stays_layered)
			builder_give(builder, rule.path, copy, 0644);
	} else if (finding->format->remedy == REMEDY_COPY && can_be_copied(builder, rule.path)) {
		rule.access = ACCESS_READ_ONLY;
		rule.content = copy;
		rule.is_held = is_gits && shown->is_held;
		rule.is_private = shown->is_private && text_equal(shown->path, rule.path) &&
				  rule.is_held == shown->is_held;
		if (builder->plan->system == SYSTEM_DARWIN)
			darwin_copy_lead(builder, rule.path);
	} else {
		rule.reason = text_format("it has %s", kind);
		if (is_gits)
			builder_warn(
				builder,
				"git will not work: %s has %s, and macOS can show no copy in its place; move that to a credential helper, or use --review",
				rule.path, kind);
		else if (finding->format->remedy == REMEDY_COPY &&
			 !path_below(rule.path, builder->plan->home) && !rule_writes(shown))
			builder_warn(
				builder,
				"%s holds credentials, and is hidden; to use the rest, move it into the home",
				rule.path);
	}
	builder_add_exact(builder, rule, ALWAYS);
}

static struct redaction file_judge(const struct builder *builder, struct finding *finding,
				   const struct rule *shown)
{
	const struct host *host = builder->host;
	size_t size = finding->facts.size;

	if (finding->format == &format_login)
		return (struct redaction){.kind = size ? "a login" : NULL};
	if (shown->content) {
		finding->bytes = shown->content;
		size = strlen(shown->content);
	} else if (size <= SETTINGS_MOST_BYTES) {
		finding->bytes = host->files.read(host, finding->path, SETTINGS_MOST_BYTES);
	}
	/* A sandbox could chmod the owner's file open again. Another's stays closed to it too. */
	if (!finding->bytes && size <= SETTINGS_MOST_BYTES) {
		if (finding->facts.owner == host->uid)
			return (struct redaction){.fault = "it cannot be opened"};
		return (struct redaction){0};
	}
	return settings_redact_bytes(finding->bytes, size, finding->format,
				     builder->plan->environment.items);
}

static bool is_start_up_file(const struct builder *builder, const struct finding *clean,
			     const struct rule *shown)
{
	if (builder->plan->system != SYSTEM_LINUX || clean->format != &format_shell)
		return false;
	if (!clean->bytes || !*clean->bytes || !text_equal(shown->path, clean->path))
		return false;
	return shown->rank == RANK_BASELINE && shown->outer->access == ACCESS_FRESH;
}

/* A mount would also show what the owner appends to a start-up file during the run. */
static void start_up_freeze(struct builder *builder, const struct finding *clean,
			    const struct rule *shown)
{
	struct rule frozen = *shown;

	frozen.rank = RANK_PROFILE;
	frozen.content = clean->bytes;
	builder_add_exact(builder, frozen, ALWAYS);
}

static int suspect_order(const void *one_suspect, const void *other_suspect)
{
	const struct suspect *one = one_suspect, *other = other_suspect;
	const int order = path_order(one->path, other->path);

	if (order)
		return order;
	/* A text is searched only if nothing has told its syntax. */
	return !one->format->syntax - !other->format->syntax;
}

/* Leaves the regular files, resolved, each once. */
static void suspects_settle(const struct builder *builder)
{
	struct suspects *suspects = &builder->plan->secrets.suspects, found = {0};

	LIST_EACH (suspect, suspects) {
		const struct resolved file = host_resolve(builder->host, suspect->path);

		if (suspect->format && file.facts.kind == FILE_REGULAR)
			*LIST_ADD(&found) =
				(struct suspect){file.path, suspect->format, file.facts};
	}
	if (found.items)
		qsort(found.items, found.count, sizeof(*found.items), suspect_order);
	*suspects = (struct suspects){0};
	LIST_EACH (suspect, &found)
		if (suspect == found.items || !text_equal(suspect->path, suspect[-1].path))
			*LIST_ADD(suspects) = *suspect;
}

static struct findings findings_list(struct builder *builder)
{
	const struct plan *plan = builder->plan;
	struct findings findings = {0};

	LIST_EACH (suspect, &plan->secrets.suspects) {
		const struct rule *shown = rules_decide(&plan->rules, suspect->path);
		struct finding finding = {suspect->path, suspect->facts, suspect->format};
		struct memory_block *mark = memory_mark();

		if (!access_grants(shown->access) || shown->source ||
		    is_granted_whole(builder, suspect->path))
			continue;
		finding.redaction = file_judge(builder, &finding, shown);
		if (finding.redaction.kind || finding.redaction.fault)
			*LIST_ADD(&findings) = finding;
		else if (is_start_up_file(builder, &finding, shown))
			start_up_freeze(builder, &finding, shown);
		else if (!builder->host->failure->message)
			memory_release(mark);
	}
	return findings;
}

void files_withhold(struct builder *builder)
{
	struct findings findings;
	size_t count = 0;

	if (!builder->seeks_secrets)
		return;
	suspects_add_machines(builder);
	suspects_settle(builder);
	if (!builder->withholds_files)
		return;
	findings = findings_list(builder);
	findings_ask_git(builder, &findings);
	LIST_EACH (finding, &findings) {
		if (finding->is_in_git)
			continue;
		if (finding->redaction.fault)
			unreadable_hide(builder, finding->path, finding->redaction.fault,
					finding->is_tracked);
		else
			finding_withhold(builder, finding);
		if (++count > MOST_WITHHELD) {
			builder_refuse(
				builder, ERROR_PATH_REFUSED,
				"more than %d files have secrets, such as %s; hide their directory with --hide, or show it whole with --rw",
				MOST_WITHHELD, finding->path);
			return;
		}
	}
}
