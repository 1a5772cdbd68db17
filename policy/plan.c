/* The plan as a record. Sessions store it, so a key or a name here never changes its meaning. */
#include "policy/plan.h"

#include "base/path.h"

const char *const system_names[] = {"linux", "darwin", NULL};
const char *const mode_names[] = {"off", "oncall", "scratch", NULL};
const char *const storage_names[] = {"none", "tmpfs", "disk", NULL};
const char *const mount_kind_names[] = {
	"bind",	     "device", "layer",	   "fresh", "empty", "file",	  "terminals", "console",
	"throwaway", "store",  "redirect", "pin",   "link",  "directory", "copy",      NULL};
const char *const layer_need_names[] = {"always", "if-faster", "below-fuse", NULL};
const char *const network_kind_names[] = {"host", "loopback", "policy", "gateway", NULL};
const char *const answer_names[] = {"block", "allow", "ask", NULL};
const char *const source_names[] = {"fixed", "file", "command", "claude", "codex", "keyring", NULL};

static const char *const file_kind_names[] = {"missing", "unreachable", "regular", "directory",
					      "link",	 "socket",	"other",   NULL};
static const char *const farm_kind_names[] = {"directory", "link", "clone", "file", "cover", NULL};
static const char *const verdict_kind_names[] = {"built-in", "host-port", "dns",      "proxy",
						 "no-names", "rule",	  "unlisted", "rest",
						 "host",     NULL};
static const char *const verdict_zone_names[] = {"public", "private", "any", NULL};
static const char *const verdict_protocol_names[] = {"tcp", "udp", "all", NULL};

/* clang-format off */
#define TEXT(owner, member) {MEMBER(owner, member, MEMBER_TEXT)}
#define TEXTS(owner, member) {MEMBER(owner, member, MEMBER_TEXTS)}
#define NUMBER(owner, member) {MEMBER(owner, member, MEMBER_NUMBER)}
#define CHOICE(owner, member, table) {MEMBER(owner, member, MEMBER_CHOICE), .names = table}
#define STRUCT(owner, member, table) {MEMBER(owner, member, MEMBER_STRUCT), .members = table}
#define ITEMS(owner, member, table) {MEMBER_LIST_OF(owner, member, table)}
/* clang-format on */

/* The plan's own members have their keys spelt out. */
#define TEXT_AT(member) MEMBER_AT(plan, member, MEMBER_TEXT)
#define TEXTS_AT(member) MEMBER_AT(plan, member, MEMBER_TEXTS)
#define NUMBER_AT(member) MEMBER_AT(plan, member, MEMBER_NUMBER)
#define CHOICE_AT(member, table) MEMBER_AT(plan, member, MEMBER_CHOICE), .names = table
#define STRUCT_AT(member, table) MEMBER_AT(plan, member, MEMBER_STRUCT), .members = table
#define ITEMS_AT(member, table) MEMBER_LIST_AT(plan, member, table)

static const struct member of_rule[] = {
	TEXT(rule, path),
	CHOICE(rule, access, access_names),
	CHOICE(rule, rank, rank_names),
	TEXT(rule, reason),
	CHOICE(rule, facts.kind, file_kind_names),
	TEXT(rule, source),
	TEXT(rule, content),
	NUMBER(rule, is_escaped),
	NUMBER(rule, is_private),
	NUMBER(rule, lasts),
	NUMBER(rule, is_state),
	NUMBER(rule, is_held),
	NUMBER(rule, is_withheld),
	NUMBER(rule, no_rename),
	NUMBER(rule, expanded),
	{0},
};

const struct member pattern_members[] = {
	TEXT(pattern, glob),
	NUMBER(pattern, is_anchored),
	NUMBER(pattern, is_negated),
	NUMBER(pattern, wants_directory),
	NUMBER(pattern, ignores_case),
	TEXT(pattern, origin),
	{0},
};

static const struct member of_mount[] = {
	TEXT(mount, path),	    CHOICE(mount, kind, mount_kind_names),
	TEXT(mount, source),	    NUMBER(mount, is_directory),
	NUMBER(mount, read_only),   NUMBER(mount, only_without_overlay),
	NUMBER(mount, is_guarded),  NUMBER(mount, is_deferred),
	NUMBER(mount, has_entries), NUMBER(mount, mode),
	NUMBER(mount, device),	    NUMBER(mount, inode),
	TEXT(mount, origin),	    {0},
};

static const struct member of_layer[] = {
	TEXT(planned_layer, path),
	CHOICE(planned_layer, need, layer_need_names),
	NUMBER(planned_layer, has_submounts),
	NUMBER(planned_layer, may_be_read_only),
	NUMBER(planned_layer, is_read_only),
	{0},
};

static const struct member of_verdict[] = {
	CHOICE(verdict, kind, verdict_kind_names),
	CHOICE(verdict, zone, verdict_zone_names),
	TEXT(verdict, range),
	TEXT(verdict, name),
	CHOICE(verdict, protocol, verdict_protocol_names),
	TEXT(verdict, ports),
	NUMBER(verdict, allowed),
	TEXT(verdict, rule),
	TEXT(verdict, origin),
	{0},
};

static const struct member of_host_rule[] = {
	TEXT(host_rule, host),
	NUMBER(host_rule, is_wildcard),
	NUMBER(host_rule, port),
	NUMBER(host_rule, allowed),
	NUMBER(host_rule, is_quiet),
	TEXT(host_rule, origin),
	{0},
};

static const struct member of_route[] = {
	STRUCT(route, to, of_host_rule), TEXTS(route, methods), TEXTS(route, paths), {0}};

/* A credential's value is never recorded. */
static const struct member of_credential[] = {
	TEXT(credential, name),
	TEXT(credential, origin),
	ITEMS(credential, routes, of_route),
	{"source=", MEMBER_AT(credential, source.kind, MEMBER_CHOICE), .names = source_names},
	TEXT(credential, place),
	ITEMS(credential, renewals, of_route),
	{0},
};

static const struct member of_relay[] = {
	TEXT(relay, name), TEXT(relay, url), STRUCT(relay, to, of_host_rule), {0}};

static const struct member of_gateway[] = {
	NUMBER(gateway_plan, is_used),
	NUMBER(gateway_plan, filters),
	NUMBER(gateway_plan, takes_names),
	NUMBER(gateway_plan, has_zones),
	NUMBER(gateway_plan, is_login_only),
	ITEMS(gateway_plan, relays, of_relay),
	ITEMS(gateway_plan, hosts, of_host_rule),
	CHOICE(gateway_plan, otherwise, answer_names),
	TEXT(gateway_plan, origin),
	TEXTS(gateway_plan, pinned),
	ITEMS(gateway_plan, credentials, of_credential),
	TEXT(gateway_plan, roots),
	{"proxy=", MEMBER_AT(gateway_plan, proxy.address, MEMBER_TEXT)},
	{"unproxied=", MEMBER_AT(gateway_plan, proxy.exempt, MEMBER_TEXTS)},
	{"port=", MEMBER_AT(gateway_plan, listener.port, MEMBER_NUMBER)},
	{0},
};

static const struct member of_farm_entry[] = {
	CHOICE(farm_entry, kind, farm_kind_names),
	TEXT(farm_entry, path),
	TEXT(farm_entry, place),
	TEXT(farm_entry, target),
	{0},
};

static const struct member of_given[] = {TEXT(given_file, path),
					 TEXT(given_file, content),
					 NUMBER(given_file, is_escaped),
					 NUMBER(given_file, mode),
					 {0}};
static const struct member of_untracked[] = {TEXT(untracked, git),
					     TEXT(untracked, directory),
					     TEXT(untracked, checkout),
					     TEXTS(untracked, names),
					     {0}};
static const struct member of_port[] = {NUMBER(port, number), NUMBER(port, host_number),
					TEXT(port, address),  NUMBER(port, is_optional),
					TEXT(port, origin),   {0}};
static const struct member of_limit[] = {NUMBER(limit, value), TEXT(limit, origin), {0}};
static const struct member of_helper[] = {TEXT(helper, path), TEXT(helper, missing), {0}};

/* What only the planner acts on is left out: creations, warnings, suspects, most state. */
const struct member plan_members[] = {
	{"system=", CHOICE_AT(system, system_names)},
	{"mode=", CHOICE_AT(mode, mode_names)},
	{"review=", NUMBER_AT(review)},
	{"storage=", CHOICE_AT(storage, storage_names)},
	{"bot=", TEXT_AT(bot)},
	{"cli=", TEXT_AT(cli)},
	{"host_uid=", NUMBER_AT(user.host_uid)},
	{"uid=", NUMBER_AT(user.uid)},
	{"gid=", NUMBER_AT(user.gid)},
	{"privileged=", NUMBER_AT(user.privileged)},
	{"workdir=", TEXT_AT(workdir)},
	{"project=", TEXT_AT(project)},
	{"directory=", TEXT_AT(directory)},
	{"subdirectory=", TEXT_AT(subdirectory)},
	{"home=", TEXT_AT(home)},
	{"launcher=", TEXT_AT(programs.launcher)},
	{"core=", TEXT_AT(programs.core)},
	{"session=", TEXT_AT(session.id)},
	{"session_dir=", TEXT_AT(session.directory)},
	{"outbox=", TEXT_AT(session.outbox)},
	{"stores=", TEXT_AT(session.stores)},
	{"view_link=", TEXT_AT(session.view_link)},
	{"schedules=", TEXT_AT(session.schedules)},
	{"state.root=", TEXT_AT(state.root)},
	{"state.heir=", TEXT_AT(state.heir)},
	{"state.is_mirrored=", NUMBER_AT(state.is_mirrored)},
	{"command=", TEXTS_AT(command)},
	{"environment=", TEXTS_AT(environment)},
	{"rules=", ITEMS_AT(rules, of_rule)},
	{"patterns=", ITEMS_AT(patterns, pattern_members)},
	{"forbidden=", TEXTS_AT(forbidden)},
	{"review_program=", TEXT_AT(programs.review)},
	{"untracked=", ITEMS_AT(secrets.untracked, of_untracked)},
	{"copies=", TEXTS_AT(copies)},
	{"checkouts=", TEXTS_AT(checkouts)},
	{"git_dirs=", TEXTS_AT(git_dirs)},
	{"network.kind=", CHOICE_AT(network.kind, network_kind_names)},
	{"network.verdicts=", ITEMS_AT(network.verdicts, of_verdict)},
	{"network.host_ports=", ITEMS_AT(network.host_ports, of_port)},
	{"network.expected_ports=", ITEMS_AT(network.expected_ports, of_port)},
	{"network.publish_ports=", ITEMS_AT(network.publish_ports, of_port)},
	{"network.dns_servers=", TEXTS_AT(network.dns_servers)},
	{"network.publishes_all=", NUMBER_AT(network.publishes_all)},
	{"network.closes_host=", NUMBER_AT(network.closes_host)},
	{"network.lacks_tun=", NUMBER_AT(network.lacks_tun)},
	{"network.has_dialer=", NUMBER_AT(network.has_dialer)},
	{"network.forwards_names=", NUMBER_AT(network.forwards_names)},
	{"network.names_filtered=", NUMBER_AT(network.names_filtered)},
	{"network.gateway=", STRUCT_AT(network.gateway, of_gateway)},
	{"limits.memory=", STRUCT_AT(limits.memory, of_limit)},
	{"limits.processes=", STRUCT_AT(limits.processes, of_limit)},
	{"limits.cpu=", STRUCT_AT(limits.cpu, of_limit)},
	{"limits.time=", STRUCT_AT(limits.time, of_limit)},
	{"limits.temporary=", STRUCT_AT(limits.temporary, of_limit)},
	{"limits.layers=", STRUCT_AT(limits.layers, of_limit)},
	{"temporary_bytes=", NUMBER_AT(temporary_bytes)},
	{"mounts=", ITEMS_AT(lowered.mounts, of_mount)},
	{"tree=", TEXT_AT(lowered.tree)},
	{"overlay.mount_root=", TEXT_AT(lowered.overlay.mount_root)},
	{"overlay.fuse_only=", NUMBER_AT(lowered.overlay.fuse_only)},
	{"overlay.layers=", ITEMS_AT(lowered.overlay.layers, of_layer)},
	{"overlay.emptied=", TEXTS_AT(lowered.overlay.emptied)},
	{"overlay.copied=", TEXTS_AT(lowered.overlay.copied)},
	{"overlay.given=", ITEMS_AT(lowered.overlay.given, of_given)},
	{"overlay.git_dir=", TEXT_AT(lowered.overlay.git_dir)},
	{"privileges.filters=", NUMBER_AT(lowered.privileges.filters)},
	{"privileges.capabilities=", NUMBER_AT(lowered.privileges.capabilities)},
	{"bwrap=", STRUCT_AT(programs.bwrap, of_helper)},
	{"fuse_overlayfs=", STRUCT_AT(programs.fuse_overlayfs, of_helper)},
	{"slirp4netns=", STRUCT_AT(programs.slirp4netns, of_helper)},
	{"haproxy=", STRUCT_AT(programs.haproxy, of_helper)},
	{"farm.run=", TEXT_AT(lowered.farm.run)},
	{"farm.tmp=", TEXT_AT(lowered.farm.tmp)},
	{"farm.home=", TEXT_AT(lowered.farm.home)},
	{"farm.layers=", TEXT_AT(lowered.farm.layers)},
	{"farm.root=", TEXT_AT(lowered.farm.root)},
	{"farm.held=", ITEMS_AT(lowered.farm.held, of_farm_entry)},
	{"farm.throwaway=", ITEMS_AT(lowered.farm.throwaway, of_farm_entry)},
	{"arguments=", TEXTS_AT(lowered.arguments)},
	{0},
};

static bool is_resolved(const char *path)
{
	return path && text_equal(path, path_clean(path));
}

bool plan_restore(struct plan *plan)
{
	const struct rule *outer = NULL;

	if (plan->rules.count == 0 || !text_equal(plan->rules.items->path, "/") ||
	    !is_resolved(plan->project) || !is_resolved(plan->home))
		return false;
	LIST_EACH (pattern, &plan->patterns)
		if (!pattern->glob || !*pattern->glob)
			return false;
	LIST_EACH (rule, &plan->network.gateway.hosts)
		if (!rule->host || !rule->origin)
			return false;
	LIST_EACH (rule, &plan->rules) {
		if (!is_resolved(rule->path) || !rule->reason ||
		    (outer && path_order(outer->path, rule->path) >= 0))
			return false;
		while (outer && !path_below(rule->path, outer->path))
			outer = outer->outer;
		rule->outer = outer;
		outer = rule;
	}
	LIST_EACH (path, &plan->copies)
		if (!is_resolved(*path))
			return false;
	LIST_EACH (layer, &plan->lowered.overlay.layers)
		if (!is_resolved(layer->path) || !is_resolved(plan->lowered.overlay.mount_root))
			return false;
	return true;
}

const char *plan_start(const struct plan *plan, const char *top)
{
	if (!plan->subdirectory)
		return top;
	return path_join(top, plan->subdirectory);
}

bool plan_has_one_owner(const struct plan *plan)
{
	return plan->mode == MODE_SCRATCH && plan->system == SYSTEM_LINUX &&
	       plan->user.host_uid != 0;
}

const char *plan_copy_of(const struct plan *plan, const char *path)
{
	LIST_EACH (copy, &plan->copies)
		if (path_below(path, *copy))
			return *copy;
	return NULL;
}

bool plan_grants_whole(const struct plan *plan, const char *path)
{
	const struct rule *rule = rules_decide(&plan->rules, path);

	if (rule->rank < RANK_POLICY || !access_grants(rule->access))
		return false;
	if (text_equal(rule->path, path))
		return true;
	return rule_writes(rule) && path_below(path_parent(rule->path), plan->project);
}

const struct pattern *plan_pattern_of(const struct plan *plan, const char *path, bool is_directory)
{
	const char *name = path_below(path, plan->project);

	return name ? patterns_hide(&plan->patterns, name, is_directory) : NULL;
}

bool plan_holds(const struct plan *plan, const char *path)
{
	LIST_EACH (forbidden, &plan->forbidden)
		if (path_below(path, *forbidden))
			return false;
	return rules_decide(&plan->rules, path)->access == ACCESS_COPY_ON_WRITE;
}

int helper_require(const struct helper *helper, struct error *error)
{
	if (!helper->path)
		return error_set(error, ERROR_HELPER_MISSING, "%s", helper->missing);
	return 0;
}
