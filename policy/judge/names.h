/* What the name of a variable, a setting or a file says of its value. */
#pragma once

#include <stdbool.h>

enum naming {
	NAME_PLAIN,
	/* It is meant to be seen, or is about a secret and not one: an id, a path, a public key. */
	NAME_PUBLIC,
	/* It is a secret only if it looks generated, as for SESSION or SALT. */
	NAME_DOUBTFUL,
	NAME_SECRET,
};

enum naming name_weigh(const char *name);
/* Whether a list, with spaces between its words, has one of the name's. */
bool name_has_word(const char *name, const char *list);
