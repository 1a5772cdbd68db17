/* Tokens that tell what they are, by a prefix that their issuer publishes. */
#pragma once

#include <stdbool.h>

struct issuer {
	/* With spaces between them. */
	const char *prefixes;
	const char *kind;
	/* Web pages carry these too, so a name such as NEXT_PUBLIC_KEY is believed. */
	bool may_be_public;
};

/* The issuer of the token that starts the text, or NULL. */
const struct issuer *issuer_find(const char *text);
