/* What the judge of secrets makes of a file. */
#pragma once

#include "policy/settings/redact.h"
#include "review/disk/place.h"

struct judged {
	struct buffer content;
	/* One that is too large has a fault. What is no regular file has nothing. */
	struct redaction redaction;
};

struct judged judged_read(struct place place, const struct format *format);
