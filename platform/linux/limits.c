#include "platform/linux/limits.h"

int limits_check(const struct plan *plan, struct error *error)
{
	static const char *const keys[] = {"memoryMb", "processes", "cpuPercent"};

	TABLE_EACH (key, keys) {
		const struct json *value =
			field_optional(json_member(plan->policy->json, "sandboxLimits"), *key);

		if (value)
			return error_set(error, ERROR_LIMIT_UNENFORCEABLE,
					 "%s: this build cannot enforce it; take it out",
					 json_place(value));
	}
	return 0;
}
