#include "policy/held/withheld.h"

#include "base/path.h"
#include "policy/settings/redact.h"

struct version {
	/* In the project, and in the store. */
	const char *path, *own;
	size_t size;
};

struct versions {
	struct version *items;
	size_t count;
};

/* Without the empty files, which may be mount points. Git's settings are merged with a copy. */
static struct versions versions_list(const struct host *host, const char *store,
				     struct held_root root)
{
	struct versions files = {0};
	struct strings queue = {0};

	if (!root.is_settings)
		strings_add(&queue, root.path);
	for (size_t at = 0; at < queue.count; at++) {
		const char *path = queue.items[at];
		const char *own = path_join(store, held_name(path, false));
		const struct file_facts facts = host->files.look(host, own);
		struct strings names = {0};

		if (facts.kind == FILE_REGULAR && facts.size)
			*LIST_ADD(&files) = (struct version){path, own, facts.size};
		if (facts.kind == FILE_DIRECTORY)
			host->files.list(host, own, &names);
		LIST_EACH (name, &names)
			strings_add(&queue, path_join(path, *name));
	}
	return files;
}

bool held_path_is_hidden(const struct plan *plan, const char *path)
{
	const struct rule *rule = rules_decide(&plan->rules, path);

	return rule->access == ACCESS_HIDDEN || rule->is_withheld ||
	       plan_pattern_of(plan, path, false);
}

bool held_version_is_hidden(const struct plan *plan, const struct host *host, const char *store,
			    struct held_root root)
{
	const struct versions files = versions_list(host, store, root);

	LIST_EACH (file, &files)
		if (held_path_is_hidden(plan, file->path))
			return true;
	return false;
}

/* One that its own syntax cannot read is searched as text, so that the agent can mend it. */
static bool has_secret(const struct host *host, const struct version *file)
{
	const struct format *format = format_of(file->path);
	struct redaction found;
	const char *bytes;

	if (!format)
		return false;
	bytes = host->files.read(host, file->own, SETTINGS_MOST_BYTES);
	if (!bytes)
		return true;
	found = settings_redact_bytes(bytes, file->size, format, NULL);
	if (found.fault)
		found = settings_redact_bytes(bytes, file->size, &format_text, NULL);
	return found.fault || found.kind;
}

bool held_version_has_secret(const struct host *host, const char *store, struct held_root root)
{
	const struct versions files = versions_list(host, store, root);

	LIST_EACH (file, &files)
		if (has_secret(host, file))
			return true;
	return false;
}
