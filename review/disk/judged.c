#include "review/disk/judged.h"

#include <errno.h>

struct judged judged_read(struct place place, const struct format *format)
{
	struct judged judged = {0};

	if (place_read(place, SETTINGS_MOST_BYTES, &judged.content) == 0)
		judged.redaction = settings_redact_bytes(buffer_text(&judged.content),
							 judged.content.length, format, NULL);
	else if (errno == EFBIG)
		judged.redaction.fault = "it is too large";
	return judged;
}
