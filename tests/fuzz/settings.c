#include <string.h>

#include "policy/settings/redact.h"
#include "tests/fuzz/fuzz.h"

/* The first line is a file's name, which tells the syntax of the rest. */
void fuzz_one(struct buffer input)
{
	const size_t length = strcspn(input.bytes, "\n");
	const char *name = text_format("/%.*s", (int)length, input.bytes);
	const char *text = input.bytes + length + (input.bytes[length] != '\0');
	const struct format *format = text_equal(name, "/git") ? &format_git : format_of(name);
	const struct redaction found = settings_redact(text, format ? format : &format_text, NULL);

	assert(!found.fault != !found.text);
	/* A file without a secret is shown as it is. */
	assert(found.fault || found.kind || text_equal(found.text, text));
}
