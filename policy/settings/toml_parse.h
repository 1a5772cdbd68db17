/* toml++, behind a C interface. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lines and columns count from 1, and columns in characters. */
struct toml_place {
	size_t line, column;
};

struct toml_value {
	/* The keys from the top down. An array adds none. */
	const char *const *keys;
	size_t depth;
	/* A string, or else "true" or "false". */
	const char *text;
	struct toml_place start, end;
};

/*
 * Calls back for each string and boolean, in no particular order. A value lasts only for the call.
 * Returns 0, or the line of the first fault.
 */
size_t toml_parse(const char *text, void (*found)(void *context, const struct toml_value *value),
		  void *context);

#ifdef __cplusplus
}
#endif
