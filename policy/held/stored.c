#include "policy/held/stored.h"

#include "base/path.h"
#include "policy/settings/redact.h"

struct rule held_rule(const char *path, struct file_facts facts, bool is_held)
{
	return RULE(path, ACCESS_READ_ONLY, RANK_LAUNCHER,
		    is_held ? HELD_REASON : "the owner's tools would run it", .facts = facts,
		    .is_private = is_held, .is_held = is_held, .may_move = true);
}

/* A mount needs a name, so one that the project lacks gets a stub. So may `.claude` above it. */
static bool can_have_stub(const struct builder *builder, const char *path)
{
	const struct host *host = builder->host;
	const char *parent = path_parent(path);
	const enum file_kind kind = host_resolve(host, parent).facts.kind;

	if (kind == FILE_DIRECTORY)
		return true;
	if (kind != FILE_MISSING || *path_name(parent) != '.' ||
	    text_equal(path_name(parent), ".git"))
		return false;
	return host_resolve(host, path_parent(parent)).facts.kind == FILE_DIRECTORY;
}

static void version_withhold(struct builder *builder, const char *path)
{
	strings_add(&builder->plan->held.withheld, path);
	builder_warn(
		builder,
		"the held %s is hidden or has a secret, so the sandbox does not get it whole; `land` or `discard` it",
		path);
}

/* What the sandbox would get of a version with a secret once that had landed; or NULL. */
static const char *version_redact(const struct builder *builder, const char *path, const char *own)
{
	const struct host *host = builder->host;
	const struct file_facts facts = host->files.look(host, own);
	const struct format *format = format_of(path);
	struct redaction redaction = {0};
	const char *bytes = NULL;

	if (facts.kind == FILE_REGULAR && format && format->remedy == REMEDY_COPY)
		bytes = host->files.read(host, own, SETTINGS_MOST_BYTES);
	if (bytes)
		redaction = settings_redact_bytes(bytes, facts.size, format,
						  builder->plan->environment.items);
	return redaction.kind ? redaction.text : NULL;
}

/* The rule for a version that an earlier run has changed. Its facts say if there is none. */
static struct rule stored_rule(struct builder *builder, const struct held_root *root,
			       const char *own, struct file_facts now)
{
	const bool is_directory =
		builder->host->files.look(builder->host, own).kind == FILE_DIRECTORY;
	const bool is_hidden = plan_pattern_of(builder->plan, root->path, is_directory);
	const bool is_whole = !root->only_for && !is_hidden;
	const bool project_lacks_it = !now.size && now.kind != FILE_DIRECTORY;
	const char *copy = NULL;
	struct rule rule;

	if (!is_whole)
		version_withhold(builder, root->path);
	if (root->only_for && !is_hidden && project_lacks_it)
		copy = version_redact(builder, root->path, own);
	if ((is_whole || copy) && now.kind == FILE_MISSING && can_have_stub(builder, root->path))
		now = (struct file_facts){.kind = is_directory ? FILE_DIRECTORY : FILE_REGULAR,
					  .assumed = true};
	rule = held_rule(root->path, now,
			 is_whole && is_directory == (now.kind == FILE_DIRECTORY) &&
				 finder_can_copy(builder->host, root->path));
	rule.content = copy;
	rule.is_withheld = copy != NULL;
	return rule;
}

struct strings held_offer_stored(struct builder *builder)
{
	const struct host *host = builder->host;
	const struct held_plan *held = &builder->plan->held;
	const char *store = path_join(held->directory, HELD_STORE);
	struct held_roots roots = {0};
	struct strings paths = {0};

	if (host->files.held && builder->plan->system == SYSTEM_LINUX)
		roots = host->files.held(store);
	LIST_EACH (root, &roots) {
		const struct resolved now = host_resolve(host, root->path);
		struct rule rule;

		if (root->is_settings || now.links.count || paths_cover(&held->granted, root->path))
			continue;
		rule = stored_rule(builder, root, path_join(store, held_name(root->path, false)),
				   now.facts);
		if (!file_exists(rule.facts))
			continue;
		builder_add_exact(builder, rule, WHERE_WRITABLE);
		strings_add(&paths, root->path);
	}
	return paths;
}
