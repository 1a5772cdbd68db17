/* The order in which the rules are made. */
#include "policy/rules/builder.h"

static const struct {
	void (*steps[6])(struct builder *builder);
} rounds[] = {
	/* Grant: what the mode, the policy and the daemon name; then what those grants imply. */
	{{baseline_grant, grants_stated, cli_grant, supplied_grant, install_grant, accents_check}},
	{{daemon_grant, matches_hide, stores_grant, servers_shun, held_locate}},
	{{tools_grant, cli_grant_setup, users_supply, snap_supply}},
	{{settings_grant, git_grant_settings, git_grant, grants_caches, project_search}},
	/*
	 * Restrict: make read-only what the host obeys, replace the host's files with the
	 * gateway's, and drop what a planted link named.
	 */
	{{git_guard, grants_guard_launcher, gateway_grant, trust_grant}},
	{{held_guard, links_distrust}},
	/* Withhold: judge what would be shown. */
	{{files_withhold}},
	/* Seal: hide what no policy can reopen; then its other names, and the ways round it. */
	{{login_seal, cli_copy_settings}},
	{{secrets_seal, gateway_seal}},
	{{secrets_seal_aliases, secrets_seal_sockets, git_keep_masks}},
	/* Lower: add what mounts need to give those verdicts. mounts.c goes on from here. */
	{{secrets_expand_entries, trust_grant_browsers}},
	{{links_restore, git_list_lasting}},
	/* Tell what was named and could not be shown, and what is withheld. */
	{{tools_check, git_check_lenders, note_supply, cli_link_setup, record_renew,
	  held_list_trusted}},
};

int builder_run(struct builder *builder, struct error *error)
{
	TABLE_EACH (round, rounds) {
		TABLE_EACH (step, round->steps)
			if (*step)
				(*step)(builder);
		if (builder->host->failure->message) {
			*error = *builder->host->failure;
			return -1;
		}
		builder_resolve(builder);
	}
	return 0;
}
