#include "policy/rules/rules.h"

#include <string.h>

#include "base/path.h"

const char *const access_names[] = {
	[ACCESS_HIDDEN] = "hidden",
	[ACCESS_FRESH] = "fresh",
	[ACCESS_DEVICES] = "devices",
	[ACCESS_PROCESSES] = "processes",
	[ACCESS_LINK] = "link",
	[ACCESS_READ_ONLY] = "read-only",
	[ACCESS_COPY_ON_WRITE] = "copy-on-write",
	[ACCESS_READ_WRITE] = "read-write",
	NULL,
};

const char *const rank_names[] = {"baseline", "profile", "launcher", "policy", "mandatory", NULL};

static struct rule *last_not_after(const struct rules *rules, const char *path)
{
	size_t low = 0, high = rules->count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (path_order(rules->items[middle].path, path) <= 0)
			low = middle;
		else
			high = middle;
	}
	return &rules->items[low];
}

const struct rule *rules_decide(const struct rules *rules, const char *path)
{
	const struct rule *rule = last_not_after(rules, path);

	while (rule->outer && !path_below(path, rule->path))
		rule = rule->outer;
	return rule;
}

struct rules rules_below(const struct rules *rules, const char *path)
{
	struct rules below = {.items = last_not_after(rules, path) + 1};

	while (below.items + below.count < rules->items + rules->count &&
	       path_below(below.items[below.count].path, path))
		below.count++;
	return below;
}

bool rules_copy_below(const struct rules *rules, const char *path)
{
	struct rules below = rules_below(rules, path);

	LIST_EACH (rule, &below)
		if (rule->access == ACCESS_COPY_ON_WRITE)
			return true;
	return false;
}

bool rules_overlay_reaches(const struct rules *rules, const char *top, const char *path)
{
	for (const struct rule *rule = rules_decide(rules, path);
	     rule && path_below(rule->path, top); rule = rule->outer)
		if (!access_grants(rule->access) && rule->access != ACCESS_LINK && !rule->expanded)
			return false;
	return true;
}

struct buffer content_bytes(const char *content, bool is_escaped)
{
	if (is_escaped)
		return text_unescape(content);
	return (struct buffer){.bytes = (char *)content, .length = strlen(content)};
}

bool access_grants(enum access access)
{
	return access == ACCESS_READ_ONLY || access == ACCESS_COPY_ON_WRITE ||
	       access == ACCESS_READ_WRITE;
}

bool access_withholds(enum access access)
{
	return access == ACCESS_HIDDEN || access == ACCESS_FRESH;
}

bool rule_shows(const struct rule *rule)
{
	return access_grants(rule->access) && !rule->source && !rule->content;
}

bool rule_writes(const struct rule *rule)
{
	return rule_shows(rule) && rule->access != ACCESS_READ_ONLY;
}

bool rule_writes_through(const struct rule *rule)
{
	return rule_shows(rule) && rule->access == ACCESS_READ_WRITE;
}

bool rule_is_masked(const struct rule *rule)
{
	if (rule->access != ACCESS_HIDDEN || !rule->outer || !rule->outer->is_private)
		return false;
	if (rule->outer->is_held)
		return false;
	return !file_exists(rule->facts) || rule->rank == RANK_BASELINE;
}

bool rule_is_blank(const struct rule *rule)
{
	return rule->access == ACCESS_FRESH || rule->is_state ||
	       (!rule->outer && !rule_shows(rule));
}

bool rule_is_hidden_by_policy(const struct rule *rule)
{
	return rule->access == ACCESS_HIDDEN && rule->rank == RANK_POLICY;
}

bool rule_is_default(const struct rule *rule)
{
	return rule->rank == RANK_BASELINE || rule->rank == RANK_PROFILE;
}

const char *rule_verdict(const struct rule *rule)
{
	if (rule->access == ACCESS_FRESH || (rule->access == ACCESS_READ_WRITE && rule->source))
		return access_names[ACCESS_HIDDEN];
	if (rule->is_withheld || (rule->is_private && rule->content))
		return access_names[ACCESS_HIDDEN];
	if (rule->is_private)
		return access_names[ACCESS_COPY_ON_WRITE];
	if (rule->access == ACCESS_DEVICES)
		return access_names[ACCESS_READ_WRITE];
	if (rule->access == ACCESS_PROCESSES || rule->access == ACCESS_LINK)
		return access_names[ACCESS_READ_ONLY];
	return access_names[rule->access];
}

const char *rule_origin(const struct rule *rule)
{
	return text_format("%s: %s", rank_names[rule->rank], rule->reason);
}
