/*
 * sandboxHidePatterns as a filter, for files that appear after the launch. Its regular expressions
 * are parameters, and use only what published profiles do.
 */
#include <ctype.h>
#include <string.h>

#include "platform/darwin/seatbelt.h"

#define ANY_DIRECTORIES "([^/]+/)*"

static void literal_put(struct buffer *regex, char byte)
{
	buffer_format(regex, "%s%c", strchr(".*+?^${}()|[]\\", byte) ? "\\" : "", byte);
}

/* The same letter in the other case; any other character itself. */
static char case_swap(char byte)
{
	return (char)(isalpha((unsigned char)byte) && isascii(byte) ? byte ^ ('a' ^ 'A') : byte);
}

static void character_put(struct buffer *regex, char byte, bool ignores_case)
{
	if (ignores_case && case_swap(byte) != byte)
		buffer_format(regex, "[%c%c]", byte, case_swap(byte));
	else
		literal_put(regex, byte);
}

/*
 * Translates a [...] set, with its letters in both cases. Returns its "]", or NULL for a character
 * whose meaning to Seatbelt is not documented.
 */
static const char *set_put(struct buffer *regex, const char *at)
{
	const bool is_negated = *at == '!' || *at == '^';

	at += is_negated;
	buffer_format(regex, is_negated ? "[^/" : "[");
	do {
		const bool is_range = at[1] == '-' && at[0] <= at[2] &&
				      isalnum((unsigned char)at[2]) &&
				      case_swap(at[0]) - at[0] == case_swap(at[2]) - at[2];

		if (!isalnum((unsigned char)*at) && *at != '.' && *at != '_')
			return NULL;
		buffer_add(regex, at, is_range ? 3 : 1);
		if (case_swap(*at) != *at)
			buffer_format(regex, is_range ? "%c-%c" : "%c", case_swap(at[0]),
				      case_swap(at[is_range ? 2 : 0]));
		at += is_range ? 3 : 1;
	} while (*at != ']');
	buffer_format(regex, "]");
	return at;
}

static bool name_put(struct buffer *regex, const char *glob, bool ignores_case)
{
	/* A lone star must match a name, and not the empty text after the project's slash. */
	if (!glob[strspn(glob, "*")]) {
		buffer_format(regex, "[^/]+");
		return true;
	}
	for (const char *at = glob; *at; at++) {
		if (*at == '*' || *at == '?')
			buffer_format(regex, *at == '*' ? "[^/]*" : "[^/]");
		else if (*at != '[')
			character_put(regex, *at == '\\' && at[1] ? *++at : *at, ignores_case);
		else if (!(at = set_put(regex, at + 1)))
			return false;
	}
	return true;
}

const char *seatbelt_regex(const struct pattern *pattern)
{
	const struct strings names = text_split(pattern->glob, '/');
	struct buffer regex = {0};

	buffer_format(&regex, "%s", pattern->is_anchored ? "" : ANY_DIRECTORIES);
	LIST_EACH (name, &names) {
		const bool is_last = name + 1 == names.items + names.count;
		const bool is_deep =
			pattern->is_anchored && strlen(*name) >= 2 && !(*name)[strspn(*name, "*")];

		if (is_deep)
			buffer_format(&regex, ANY_DIRECTORIES "%s", is_last ? "[^/]+" : "");
		else if (name_put(&regex, *name, pattern->ignores_case))
			buffer_format(&regex, "%s", is_last ? "" : "/");
		else
			return NULL;
	}
	return regex.bytes;
}

static const char *filter_of(struct seatbelt *seatbelt, const char *top, const char *regex,
			     const char *end)
{
	return text_format("(regex %s)",
			   seatbelt_parameter(seatbelt, text_format("%s%s%s", top, regex, end)));
}

/*
 * Whether the last pattern that matches hides: the path itself, or any directory above it. Each run
 * of patterns wraps the runs before it.
 */
static void last_match_put(struct seatbelt *seatbelt, const struct patterns *patterns,
			   const char *top, bool is_above)
{
	struct buffer *profile = &seatbelt->profile;

	for (size_t at = patterns->count; at-- > 0;)
		if (at == 0 || patterns->items[at].is_negated != patterns->items[at - 1].is_negated)
			buffer_format(profile, patterns->items[at].is_negated ? "\n\t(require-all"
									      : "\n\t(require-any");
	LIST_EACH (pattern, patterns) {
		const char *filter =
			filter_of(seatbelt, top, seatbelt_regex(pattern), is_above ? "/" : "$");

		if (pattern->wants_directory && !is_above)
			filter = text_format("(require-all %s (vnode-type DIRECTORY))", filter);
		buffer_format(profile, pattern->is_negated ? "\n\t(require-not %s)" : "\n\t%s",
			      filter);
		if (pattern + 1 == patterns->items + patterns->count ||
		    pattern[1].is_negated != pattern->is_negated)
			buffer_format(profile, ")");
	}
}

void seatbelt_put_patterns(struct seatbelt *seatbelt, const struct plan *plan)
{
	static const char *const unentered[] = {".git", "node_modules", "site-packages"};
	struct buffer *profile = &seatbelt->profile, top = {0};

	buffer_format(&top, "^");
	for (const char *at = plan->project; *at; at++)
		literal_put(&top, *at);
	buffer_format(&top, "/");
	buffer_format(profile, "(require-all\n\t(require-not %s)",
		      filter_of(seatbelt, top.bytes, ANY_DIRECTORIES "\\.git", "$"));
	TABLE_EACH (name, unentered)
		if (!patterns_enter(&plan->patterns, *name))
			buffer_format(profile, "\n\t(require-not %s)",
				      filter_of(seatbelt, top.bytes,
						seatbelt_regex(&(struct pattern){.glob = *name}),
						"/"));
	buffer_format(profile, "\n\t(require-any");
	last_match_put(seatbelt, &plan->patterns, top.bytes, false);
	last_match_put(seatbelt, &plan->patterns, top.bytes, true);
	buffer_format(profile, "))");
}
