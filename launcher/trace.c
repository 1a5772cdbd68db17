#include "launcher/trace.h"

#include <stdio.h>

#include "base/path.h"
#include "launcher/trace_advice.h"

struct report {
	const struct plan *plan;
	struct advice advice;
	struct strings rows;
};

static void row_add(struct report *report, const char *verb, const char *subject, const char *rule,
		    bool allowed)
{
	strings_add(&report->rows, text_format("  %-8s%s  %s%s", verb, subject, rule,
					       allowed ? "" : "; no line is offered"));
}

/* Whether another finding says it better: one on the same path, or a step beyond a mere look. */
static bool is_covered(const struct strings *resolved, size_t index)
{
	const char *own = resolved->items[index];

	for (size_t at = 0; at < resolved->count; at++) {
		const char *below = path_below(resolved->items[at] + 1, own + 1);

		if (below && (*below ? *own == NEED_LOOK : at < index))
			return true;
	}
	return false;
}

static void paths_add(struct report *report, struct strings findings)
{
	const struct plan *plan = report->plan;
	struct strings resolved = {0};

	strings_sort(&findings);
	LIST_EACH (finding, &findings)
		strings_add(&resolved, text_format("%c%s", **finding,
						   host_resolve(plan->host, *finding + 1).path));
	for (size_t at = 0; at < findings.count; at++) {
		const char *path = findings.items[at] + 1;
		const struct rule *rule = plan_explain(plan, path);
		bool write = *findings.items[at] == NEED_WRITE;

		if (is_covered(&resolved, at))
			continue;
		row_add(report, write ? "write" : "read", resolved.items[at] + 1,
			text_format("%s by %s (%s)",
				    rule->access == ACCESS_DEVICES ? "hidden" : rule_verdict(rule),
				    rule->path, rule_origin(rule)),
			advice_allow_path(&report->advice, path, write));
	}
}

static void destination_add(struct report *report, const char *subject)
{
	const struct plan *plan = report->plan;
	struct destination destination;
	struct network_verdict verdict = {false, "all destinations"};

	if (!destination_parse(subject, &destination) &&
	    !destination_parse_name(subject, &destination))
		return;
	if (plan->network)
		verdict = network_decide(plan->network, &destination);
	else
		verdict.origin = json_place(json_member(plan->policy->json, "sandboxNetwork"));
	if (!verdict.allowed)
		row_add(report, destination.name ? "resolve" : "connect", subject,
			text_format("blocked by %s (%s)", verdict.rule, verdict.origin),
			advice_allow_destination(&report->advice, &destination));
}

void trace_report(const struct trace *trace, const struct plan *plan, const char *session)
{
	struct report report = {plan, advice_new(plan)};
	struct strings lines;

	paths_add(&report, trace->findings);
	LIST_EACH (name, &trace->names)
		destination_add(&report, *name);
	LIST_EACH (destination, &trace->destinations)
		destination_add(&report, *destination);
	if (trace->gap)
		notice("warning: the trace is incomplete: %s", trace->gap);
	notice(report.rows.count ? "the sandbox withheld:" : "the trace shows nothing withheld");
	LIST_EACH (row, &report.rows)
		fprintf(stderr, "%s\n", text_printable(*row));
	lines = advice_lines(&report.advice);
	if (lines.count > 0)
		notice("if you trust the command with that, put these in the policy, in place of the same keys%s:",
		       session ? ", and start a new session" : "");
	LIST_EACH (line, &lines)
		fprintf(stderr, "  %s,\n", text_printable(*line));
}
