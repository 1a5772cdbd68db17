#include "policy/helper.h"

#include "base/path.h"

static bool in_reach(const struct plan *plan, const char *path)
{
	return rules_decide(&plan->rules, path)->access == ACCESS_READ_WRITE ||
	       (path_below(path, plan->project) && !path_below(plan->home, plan->project));
}

static bool trusted(const struct plan *plan, const struct resolved *program)
{
	LIST_EACH (link, &program->links)
		if (in_reach(plan, link->path))
			return false;
	return !in_reach(plan, program->path);
}

int helper_find(const struct plan *plan, const struct host *host, const char *name,
		const char *package, const char **path, struct error *error)
{
	const char *search_path = variable_get(host->environment, "PATH"), *passed_over = NULL;
	struct strings directories = text_split(
		text_format("/usr/bin:/usr/sbin:/usr/local/bin:/usr/local/sbin:/bin:/sbin:%s",
			    search_path ? search_path : ""),
		':');

	LIST_EACH (directory, &directories) {
		struct resolved program;

		if (**directory != '/')
			continue;
		program = host_resolve(host, path_join(*directory, name));
		if (program.facts.kind != FILE_REGULAR || !program.facts.executable)
			continue;
		if (trusted(plan, &program)) {
			*path = program.path;
			return 0;
		}
		passed_over = program.path;
	}
	if (passed_over)
		return error_set(
			error, ERROR_HELPER_MISSING,
			"%s lies where the sandbox can write, so it is not trusted; install the package %s outside the project and its writable paths",
			passed_over, package);
	return error_set(error, ERROR_HELPER_MISSING,
			 "%s is not installed; install it (%s install %s)", name,
			 host->system == SYSTEM_LINUX ? "on Debian and Ubuntu: sudo apt" : "brew",
			 package);
}
