#include "platform/translation.h"

int plan_translate(struct translation *translation, const struct plan *plan, struct error *error)
{
	if (plan->system == SYSTEM_DARWIN)
		return darwin_translate(translation, plan, error);
#ifdef __linux__
	return linux_translate(translation, plan, error);
#else
	return error_set(
		error, ERROR_UNSUPPORTED,
		"--platform linux needs Linux's own tables; run it there, or use `explain --platform linux`");
#endif
}
