/* Files of settings, each read in its own syntax into the same flat list. */
#pragma once

#include "base/text.h"

enum {
	/* Of a file; and of a setting's path, which each setting has a copy of. */
	SETTINGS_MOST_BYTES = 1 << 20,
	SETTINGS_LONGEST_PATH = 1024,
};

struct setting {
	/* The names of what is around it, and its own, with dots between them. */
	const char *path;
	/* Its own name. An item has that of its list. */
	const char *name;
	/* As the tool would take it. In a syntax of lines or of a shell, it keeps its quotes. */
	const char *value;
	/* Where the value is written in the text. */
	size_t start, end;
	/* In a shell's file: what would leave the variable as it is. Else NULL. */
	const char *unchanged;
};

/* In the order of the text. */
struct settings {
	struct setting *items;
	size_t count;
};

struct syntax {
	/* For messages. */
	const char *name;
	/* Returns NULL, or why the text is not of this syntax. That never quotes the text. */
	const char *(*read)(const char *text, struct settings *settings);
	/* A value as it is to be written. NULL where values are read as they are written. */
	const char *(*write)(const char *value);
};

extern const struct syntax syntax_shell, syntax_fish_variables, syntax_dotenv, syntax_ini,
	syntax_properties, syntax_yarnrc, syntax_git, syntax_json, syntax_toml, syntax_yaml,
	syntax_xml;

/* The value of the last setting with that path, or NULL. */
const char *settings_get(const struct settings *settings, const char *path);

/* For the readers. */

/* NULL if the result would be too long. */
const char *settings_path_join(const char *outer, const char *name);
#define SETTINGS_TOO_DEEP "its names are too long, or nested too deep"
/* "line N " and the complaint, for a place in the text. */
const char *settings_fault_at(const char *text, size_t offset, const char *complaint);
