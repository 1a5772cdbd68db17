/* This build holds changes, but cannot yet show or land them. */
#include "launcher/commands.h"
#include "launcher/review/review.h"

static int absent(const void *unused, const struct host *host, struct error *error)
{
	(void)unused;
	(void)host;
	return error_set(error, ERROR_UNSUPPORTED, "this build cannot review changes");
}

int command_diff(const struct options *options, const struct host *host, struct error *error)
{
	return absent(options, host, error);
}

int command_land(const struct options *options, const struct host *host, struct error *error)
{
	return absent(options, host, error);
}

int command_discard(const struct options *options, const struct host *host, struct error *error)
{
	return absent(options, host, error);
}

int review_pending(const struct session *session, const struct host *host, size_t *count,
		   struct error *error)
{
	*count = 0;
	return policy_has_layers(&session->policy) ? absent(session, host, error) : 0;
}

void review_forget(const struct session *session)
{
	(void)session;
}
