/* Reads sandboxHidePatterns. */
#include <fnmatch.h>
#include <string.h>

#include "policy/config/reading.h"

enum {
	MOST_PATTERNS = 1000
};

static const char *text_fault(const char *text, struct pattern *pattern)
{
	static const char *const absolute[] = {"~",	   "~/*",    "/home/*", "/root/*",
					       "/Users/*", "$HOME*", NULL};

	if (text_matches_any(text + (*text == '!'), absolute))
		return PATTERN_IS_ABSOLUTE;
	if (text_equal(text, "!@secrets"))
		return "a list cannot be taken back; put \"!\" before each name that is to show";
	if (*text == '@' && !strpbrk(text, "/*?[."))
		return "the one built-in list is \"@secrets\"; for a name that starts so, write \\\\@";
	if (strstr(text_format("/%s/", text), "/.git/"))
		return "patterns do not apply to .git; put its path in sandboxHidePaths";
	if (fnmatch("*[!\\\\]{*,*}*", text_format(" %s", text), 0) == 0)
		return "braces list nothing here; give each name its own pattern, or write \\\\{";
	return pattern_parse(text, pattern);
}

static void pattern_read(struct patterns *patterns, const struct json *item, bool is_first,
			 struct faults *faults)
{
	struct pattern pattern = {0};
	const char *text, *fault;

	if (!field_string(item, "a pattern", &text, faults))
		return;
	if (text_equal(text, "@secrets")) {
		patterns_add_secrets(patterns, json_place(item));
		return;
	}
	fault = text_fault(text, &pattern);
	if (!fault && pattern.is_negated && is_first)
		fault = "\"!\" takes back what an earlier pattern hides, so put it after that one";
	if (fault) {
		fault_add(faults, item, "this can match nothing: %s", fault);
		return;
	}
	pattern.origin = json_place(item);
	*LIST_ADD(patterns) = pattern;
}

void hide_patterns_read(const struct reading *reading, const struct json *list)
{
	if (field_array(list, "patterns", MOST_PATTERNS, reading->faults))
		JSON_EACH (item, list)
			pattern_read(&reading->policy->paths.patterns, item, item == list->first,
				     reading->faults);
}
