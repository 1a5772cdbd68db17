/* The text that tells the agent what its sandbox withholds, and what to ask the owner for. */
#include "base/program.h"
#include "policy/rules/builder.h"

enum {
	MOST_NAMED = 40
};

static const char oncall_text[] =
	"You are in a sandbox: botmux-launch's oncall. It shows the project and the tools, and no\n"
	"other file of the owner's. What is withheld is withheld on purpose: do not look for a way\n"
	"round, and do not make up a value. If the work needs it, ask the owner to start the sandbox\n"
	"again with the option that is named here.\n\n"
	"Another path: --ro PATH, or --rw PATH to write there.\n"
	"The home and /tmp are thrown away at the end, but for tools' packages and caches.\n"
	"So keep your work in the project.\n";

static const char scratch_text[] =
	"You are in a sandbox: botmux-launch's scratch. It shows the whole machine, but for botmux's\n"
	"secrets and what the owner hides. No file that you write reaches the owner's disk.\n";

static void list_add(struct buffer *note, const char *heading, const struct strings *items)
{
	if (items->count)
		buffer_format(note, "\n%s\n", heading);
	for (size_t at = 0; at < items->count && at < MOST_NAMED; at++)
		buffer_format(note, "  %s\n", text_printable(items->items[at]));
	if (items->count > MOST_NAMED)
		buffer_format(note, "  and %zu more\n", items->count - MOST_NAMED);
}

static const char *network_text(const struct plan *plan)
{
	if (plan->network.kind == NETWORK_LOOPBACK)
		return "There is no network.\n";
	if (plan->network.gateway.filters)
		return "Only listed hosts can be reached. Another host: --allow HOST.\n";
	if (plan->network.closes_host)
		return "ping may fail even where the network works.\n"
		       "The host's own servers cannot be reached. One of them: --host-port PORT.\n"
		       "A Unix socket of the host's, even in the project: --rw PATH.\n";
	if (plan->network.kind == NETWORK_POLICY)
		return "The owner's policy limits the addresses that can be reached.\n";
	return "";
}

/* A placeholder, or the policy's own value, may have taken a variable's place since. */
static struct strings still_withheld(const struct plan *plan, const struct strings *names)
{
	struct strings left = {0};

	LIST_EACH (name, names)
		if (!strings_contain(&plan->network.gateway.cleared, *name))
			strings_add(&left, *name);
	strings_sort(&left);
	return left;
}

static const char *note_text(struct plan *plan)
{
	struct withheld *withheld = &plan->secrets.withheld;
	struct strings copies = {0}, hidden = {0};
	struct buffer note = {0};

	LIST_EACH (rule, &plan->rules) {
		if (!rule->is_withheld || strings_contain(&plan->held.withheld, rule->path))
			continue;
		strings_add(&withheld->files, rule->path);
		strings_add(rule->access == ACCESS_HIDDEN ? &hidden : &copies, rule->path);
	}
	buffer_format(&note, "%s%s", plan->mode == MODE_ONCALL ? oncall_text : scratch_text,
		      network_text(plan));
	if (plan->network.gateway.credentials.count)
		buffer_format(&note, "A value with \"" PLACEHOLDER_MARK
				     "\" in it works as the real one, which stays outside.\n");
	if (plan->review)
		buffer_format(&note, "Your changes to the project wait for the owner's `land`.\n");
	if (held_is_used(plan))
		buffer_format(
			&note,
			"Git's hooks and settings, and the project's settings for CLIs, editors and shells,\n"
			"are held: your changes to them wait for the owner's `land`, and such a file\n"
			"cannot be removed or renamed. So leave it out of `git stash -u`, with -- ':!PATH'.\n"
			"For the real one, ask for --rw PATH.\n");
	list_add(&note, "Variables with secrets. For one, ask for --env NAME.",
		 &withheld->variables);
	list_add(&note, "Variables that the policy does not list. For one, ask for --env NAME.",
		 &withheld->unlisted);
	list_add(
		&note,
		"Copies with their secrets emptied. No change to one reaches the owner's file, and none\n"
		"can be committed. For the real one, ask for --ro PATH or --rw PATH.",
		&copies);
	list_add(&note, "Hidden for their secrets. For one, ask for --ro PATH.", &hidden);
	list_add(&note, "Held for `land`, and missing or incomplete here. Do not make them again.",
		 &plan->held.withheld);
	list_add(&note, "MCP servers that lack their secrets, and may fail for that.",
		 &withheld->servers);
	return note.bytes;
}

void note_supply(struct builder *builder)
{
	struct plan *plan = builder->plan;

	plan->secrets.withheld.variables = still_withheld(plan, &plan->secrets.withheld.variables);
	plan->secrets.withheld.unlisted = still_withheld(plan, &plan->secrets.withheld.unlisted);
	plan->secrets.withheld.note = note_text(plan);
	variable_put(&plan->environment, NOTE_VARIABLE, INSIDE_NOTE);
	if (plan->system == SYSTEM_LINUX)
		builder_add_exact(builder,
				  RULE(INSIDE_NOTE, ACCESS_READ_ONLY, RANK_LAUNCHER,
				       "it tells the agent what is withheld",
				       .content = plan->secrets.withheld.note, .is_private = true),
				  ALWAYS);
}
