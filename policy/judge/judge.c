#include "policy/judge/judge.h"

#include <string.h>

#include "base/text.h"
#include "policy/judge/search.h"
#include "policy/judge/shapes.h"

static bool is_quoted(const char *value)
{
	const size_t length = strlen(value);

	return length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
}

static const char *unquoted(const char *value)
{
	return is_quoted(value) ? text_copy(value + 1, strlen(value) - 2) : value;
}

/* Of a URL, only a part is ever the secret. */
static bool is_url(const char *value)
{
	return text_after(value + strspn(value, LETTERS DIGITS "+.:-"), "//") &&
	       strstr(value, "://");
}

static bool is_secret_as_a_whole(enum naming naming, const char *value, bool is_literal)
{
	bool is_suspect = naming == NAME_SECRET;

	if (naming == NAME_DOUBTFUL)
		is_suspect = shape_is_generated(value + shape_scheme_length(value));
	if (naming == NAME_PLAIN)
		is_suspect = shape_is_random(value);
	if (!is_suspect || shape_is_plain(value + shape_scheme_length(value)) || is_url(value))
		return false;
	return is_literal || !shape_is_reference(value);
}

struct judgement judge_nested(enum naming naming, const char *value, int depth)
{
	const int quotes = is_quoted(value);
	const char *inside = unquoted(value);
	const bool is_literal = *value == '\'' && !text_after(inside, "${");
	struct judgement found = search_secrets(inside, naming, depth);

	if (is_secret_as_a_whole(naming, inside, is_literal)) {
		found.rest = "";
		if (!found.kind)
			found.kind = naming == NAME_PLAIN ? "a key, by its look"
							  : "a secret, by its name";
	}
	if (!found.kind)
		return (struct judgement){.rest = value};
	found.rest = text_format("%.*s%s%.*s", quotes, value, found.rest, quotes, value);
	return found;
}

struct judgement judge(const char *name, const char *value, enum suspicion suspicion)
{
	enum naming naming = name_weigh(name);

	if (suspicion == SUSPECT_ALL)
		naming = NAME_SECRET;
	if (suspicion == SUSPECT_PASSWORDS && naming == NAME_PLAIN)
		naming = NAME_DOUBTFUL;
	if (suspicion == SUSPECT_PASSWORDS && shape_is_password(unquoted(value)))
		naming = NAME_SECRET;
	return judge_nested(naming, value, 0);
}

struct judgement judge_text(const char *text)
{
	return search_secrets(text, NAME_PLAIN, 0);
}
