/* The files that may hold secrets, by their names: each one's syntax, and what is special in it. */
#pragma once

#include "policy/settings/settings.h"

/* What the sandbox gets of a file that has a secret. */
enum remedy {
	/* A copy without it. */
	REMEDY_COPY,
	/* Nothing: the file is there for its secrets. */
	REMEDY_HIDE,
	/* Nothing; and whatever it has is a key, but for certificates and prose. */
	REMEDY_HIDE_KEY,
};

/* The lists are of patterns for a setting's path, as in fnmatch(3), with spaces between them. */
struct format {
	/* NULL for a text that is only searched. */
	const struct syntax *syntax;
	enum remedy remedy;
	/* If set, all that is judged; and what is not. */
	const char *only, *kept;
	/* Where a name is that of a command or a package, and says nothing of the value. */
	const char *unnamed;
	/* Where SUSPECT_ALL and SUSPECT_PASSWORDS hold. */
	const char *secret, *doubtful;
};

extern const struct format format_text, format_shell, format_git, format_ini, format_yaml;
/* It is not read: that a tool keeps it under that name is enough. */
extern const struct format format_login;
/* Codex's settings: all but its providers, whose keys are its own login; and those alone. */
extern const struct format format_codex, format_codex_providers;

/* By its absolute path: the format of a tool's settings or a file of "@secrets"; else NULL. */
const struct format *format_of(const char *path);
