/* Making the copies of the owner's settings, for claude.c, codex.c and others.c. */
#include <string.h>

#include "policy/cli/cli.h"
#include "policy/login/login.h"
#include "policy/settings/redact.h"

/* A setting's path has its server's name right after that of the list of servers. */
static void servers_note(struct builder *builder, const char *path)
{
	const struct strings names = text_split(path, '.');

	LIST_EACH (name, &names)
		if (name[1] && text_fits(*name, "mcp mcpServers mcp_servers") &&
		    !strings_contain(&builder->plan->secrets.withheld.servers, name[1]))
			strings_add(&builder->plan->secrets.withheld.servers, name[1]);
}

const char *cli_redact(struct builder *builder, const char *path, const char *text,
		       const struct format *format)
{
	const struct redaction redaction = settings_redact_bytes(text, strlen(text), format, NULL);
	struct settings before = {0}, after = {0};

	if (redaction.fault) {
		builder_warn(builder,
			     "%s is hidden, since it cannot be searched for secrets: %s; mend it",
			     path, redaction.fault);
		return NULL;
	}
	if (!redaction.kind || !format->syntax)
		return redaction.text;
	format->syntax->read(text, &before);
	format->syntax->read(redaction.text, &after);
	for (size_t at = 0; at < before.count && at < after.count; at++)
		if (!text_equal(before.items[at].value, after.items[at].value))
			servers_note(builder, before.items[at].path);
	return redaction.text;
}

void cli_copy_add(struct builder *builder, const char *path, const char *text)
{
	struct cli_file file = cli_file_at(builder, CLI_SETTINGS, path, text);

	if (!text || !cli_is_own(builder, path))
		return;
	if (!file.source) {
		file.kind = CLI_FIXED;
		file.path = login_cover(builder, path);
	}
	if (file.path)
		*LIST_ADD(&builder->plan->state.files) = file;
}

bool cli_is_named_hidden(const struct builder *builder, const char *path)
{
	const char *resolved = host_resolve(builder->host, path).path;
	const struct rule *rule = rules_decide(&builder->plan->rules, resolved);

	return rule_is_hidden_by_policy(rule) && text_equal(rule->path, resolved);
}

const char *cli_settings_text(const struct builder *builder, const char *path)
{
	const char *text = host_text(builder->host, path, SETTINGS_MOST_BYTES + 1);

	if (!text || cli_is_named_hidden(builder, path))
		return NULL;
	return login_settings_divert(builder, text);
}
