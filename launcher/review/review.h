/* What other commands need of review. Its own commands are in launcher/commands.h. */
#pragma once

#include "launcher/session.h"

/*
 * How many files `land` would bring, or would refuse to. A session whose project is not
 * copy-on-write has none.
 */
int review_pending(const struct session *session, const struct host *host, size_t *count,
		   struct error *error);
/* Before a session's directory goes: takes the files of a landing cut short out of the project. */
void review_forget(const struct session *session);
