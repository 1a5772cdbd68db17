#include "policy/patterns.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/path.h"

enum {
	LONGEST = 1024
};

static bool set_is_closed(const char *bracket)
{
	/* The first character of a set may be a "]". */
	return bracket[1] && bracket[2 + strcspn(bracket + 2, "]/")] == ']';
}

static const char *glob_fault(const char *at)
{
	for (const char *part = at;; at++) {
		if (*at == '\\') {
			at++;
			if (!*at || *at == '/')
				return "a backslash escapes the next character; write / between names";
			continue;
		}
		if (*at == '[' && !set_is_closed(at))
			return "a [ needs its ]; for the character itself, write \\\\[";
		if (*at && *at != '/')
			continue;
		if (at - part <= 2 && strspn(part, ".") == (size_t)(at - part))
			return "no name is empty, \".\" or \"..\"; to start at the project, put / in front";
		if (!*at)
			return NULL;
		part = at + 1;
	}
}

const char *pattern_parse(const char *text, struct pattern *pattern)
{
	size_t length;

	if (*text == '#')
		return "# starts a comment; for a name that starts so, write \\\\#";
	*pattern = (struct pattern){.is_negated = *text == '!'};
	text += pattern->is_negated;
	length = strlen(text);
	while (length > 0 && text[length - 1] == ' ' && (length < 2 || text[length - 2] != '\\'))
		length--;
	if (length > LONGEST || strpbrk(text, "\r\n"))
		return "a pattern is one line of up to 1024 bytes; give each its own string";
	pattern->wants_directory = length > 0 && text[length - 1] == '/';
	text = text_copy(text, length - pattern->wants_directory);
	pattern->is_anchored = strchr(text, '/');
	pattern->glob = text + (*text == '/');
	return glob_fault(pattern->glob);
}

static bool starts_literal(const char *glob)
{
	return *glob != '*' && *glob != '?' && *glob != '[' && *glob != '\\';
}

/* Most names differ from most patterns at one end, which is much cheaper to see than to match. */
static bool name_matches(const char *glob, const char *name, bool ignores_case)
{
	char last;

	if (ignores_case)
		return fnmatch(glob, name, FNM_CASEFOLD) == 0;
	if (*glob != *name && starts_literal(glob))
		return false;
	last = glob[strlen(glob) - 1];
	if (last != '*' && last != '?' && last != ']' && last != name[strlen(name) - 1])
		return false;
	return fnmatch(glob, name, 0) == 0;
}

static bool first_matches(const char *glob, const char *path, bool ignores_case)
{
	char part[LONGEST + 1], name[NAME_MAX + 1];

	snprintf(part, sizeof(part), "%.*s", (int)strcspn(glob, "/"), glob);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(path, "/"), path);
	return *part && *name && name_matches(part, name, ignores_case);
}

static const char *rest_of(const char *path)
{
	path += strcspn(path, "/");
	return path + (*path == '/');
}

/* "**" stands for any number of names; at the end, for one or more. */
static bool path_matches(const char *glob, const char *path, bool ignores_case)
{
	const char *after_stars = NULL, *taken = NULL;

	while (*path) {
		if (strspn(glob, "*") >= 2 && strspn(glob, "*") == strcspn(glob, "/")) {
			glob = after_stars = rest_of(glob);
			if (!*glob)
				return true;
			taken = path;
		} else if (first_matches(glob, path, ignores_case)) {
			glob = rest_of(glob);
			path = rest_of(path);
		} else if (after_stars) {
			glob = after_stars;
			path = taken = rest_of(taken);
		} else {
			return false;
		}
	}
	return !*glob;
}

static bool entry_matches(const struct pattern *pattern, const char *path, const char *name,
			  bool is_directory)
{
	if (!*path || (pattern->wants_directory && !is_directory))
		return false;
	if (pattern->is_anchored)
		return path_matches(pattern->glob, path, pattern->ignores_case);
	return name_matches(pattern->glob, name, pattern->ignores_case);
}

bool pattern_matches(const struct pattern *pattern, const char *path, bool is_directory)
{
	return entry_matches(pattern, path, path_name(path), is_directory);
}

const struct pattern *patterns_decide(const struct patterns *patterns, const char *path,
				      bool is_directory)
{
	const char *name = path_name(path);

	for (size_t at = patterns->count; at-- > 0;) {
		const struct pattern *pattern = &patterns->items[at];

		if (!entry_matches(pattern, path, name, is_directory))
			continue;
		if (pattern->is_negated || text_equal(name, ".git"))
			return NULL;
		return pattern;
	}
	return NULL;
}

bool patterns_enter(const struct patterns *patterns, const char *path)
{
	const char *name = path_name(path);

	if (!text_equal(name, "node_modules") && !text_equal(name, "site-packages"))
		return !text_equal(name, ".git");
	LIST_EACH (pattern, patterns)
		if (!pattern->is_negated && strstr(pattern->glob, name))
			return true;
	return false;
}

const struct pattern *patterns_hide(const struct patterns *patterns, const char *path,
				    bool is_directory)
{
	const struct pattern *found = NULL;
	struct memory_block *mark = memory_mark();

	for (const char *end = path; patterns->count && !found && *end; end += *end == '/') {
		const char *above;

		end += strcspn(end, "/");
		above = text_copy(path, (size_t)(end - path));

		found = patterns_decide(patterns, above, *end || is_directory);
		if (!patterns_enter(patterns, above))
			break;
	}
	memory_release(mark);
	return found;
}

/* A tab or a line break, which git's files cannot spell, becomes "?". */
const char *pattern_literal(const char *name)
{
	struct buffer text = {0};

	for (; *name; name++) {
		if (*name == ' ')
			buffer_format(&text, "[[:space:]]");
		else if (strchr("\t\r\n", *name))
			buffer_format(&text, "?");
		else if (strchr("*?[\\", *name))
			buffer_format(&text, "\\%c", *name);
		else
			buffer_add(&text, name, 1);
	}
	return buffer_text(&text);
}

const char *pattern_mask_line(const char *path)
{
	return text_format("/%s filter=" MASK_FILTER " -text -ident !working-tree-encoding\n",
			   pattern_literal(path));
}

/* On macOS, [...] cannot hold a "-". */
static const char secrets[] =
	".env .env[._]* .env-* *.env *.env~ .envrc .dev.vars !.env*example !.env*sample "
	"!.env*template !.env.dist !example.env !sample.env *.pem *.key *.p12 *.pfx *.jks "
	"*.keystore id_rsa id_dsa id_ecdsa id_ed25519 .netrc .pypirc .pgpass .htpasswd "
	".git-credentials credentials.json service-account*.json secrets.json secrets.toml "
	"secrets.yaml secrets.yml *.tfstate *.tfstate.backup kubeconfig";

void patterns_add_secrets(struct patterns *patterns, const char *origin)
{
	const struct strings texts = text_split(secrets, ' ');

	LIST_EACH (text, &texts) {
		struct pattern *pattern = LIST_ADD(patterns);

		pattern_parse(*text, pattern);
		pattern->origin = origin;
	}
}
