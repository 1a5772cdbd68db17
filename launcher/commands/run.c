/* The planner: it builds the plan, prepares the host, and execs the core. */
#include <stdint.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/program.h"
#include "base/release.h"
#include "base/wait.h"
#include "launcher/cli/state.h"
#include "launcher/commands/commands.h"
#include "launcher/defaults/defaults.h"
#include "launcher/events.h"
#include "launcher/held/run.h"
#include "launcher/held/sweeper.h"
#include "launcher/policy/load.h"
#include "launcher/prepare/creations.h"
#include "launcher/prepare/gateway.h"
#include "launcher/prepare/outdated.h"
#include "launcher/prepare/withheld.h"
#include "launcher/review.h"
#include "launcher/session/fork.h"
#include "launcher/session/last.h"
#include "launcher/session/reach.h"
#include "launcher/shell/shell.h"
#include "launcher/trace/tracer.h"

/* A large project takes a while to copy. A signal ends that, and the first run is taken back. */
static int review_await(const struct handover *handover, const struct options *options,
			const struct host *host, struct error *error)
{
	sigset_t ending, earlier;
	int result;

	sigemptyset(&ending);
	for (int signal = 1; signal <= SIGTERM; signal++)
		if (signal_is_ending(signal))
			sigaddset(&ending, signal);
	sigprocmask(SIG_BLOCK, &ending, &earlier);
	if (options->from)
		result = fork_changes(&handover->session, &handover->plan, options, host, error);
	else
		result = review_begin(&handover->session, &handover->plan, host, error);
	if (signals_ending())
		claim_abandon(&handover->session);
	sigprocmask(SIG_SETMASK, &earlier, NULL);
	return result;
}

/* A full disk costs a run with no session only that `status` and `allow` do not find it. */
static void unnamed_store(struct session_claim *claim, const struct policy *policy,
			  const struct plan *plan)
{
	if (!claim->id || session_store(claim, policy, plan, &(struct error){0}) == 0)
		return;
	claim_release_unnamed(claim);
	*claim = (struct session_claim){.fd = -1, .lock_fd = -1, .alive_fd = -1};
}

static int host_prepare(struct handover *handover, const struct options *options,
			const struct policy *policy, const struct host *host, struct error *error)
{
	const struct session_claim *claim = &handover->session;
	struct plan *plan = &handover->plan;

	if (options->from && fork_conversations(plan, options, host, error) < 0)
		return -1;
	if (state_prepare(plan, host, error) < 0)
		return -1;
	if (creations_make(plan, "/", error) < 0)
		return -1;
	if (withheld_record(plan, error) < 0)
		return -1;
	LIST_EACH (warning, &plan->warnings)
		notice("warning: %s", *warning);
	if (!plan->session.id) {
		unnamed_store(&handover->session, policy, plan);
		return 0;
	}
	/* A killed first run must leave a session, and a refused resume must keep the old plan. */
	if (claim->is_first_run && session_store(claim, policy, plan, error) < 0)
		return -1;
	if (review_await(handover, options, host, error) < 0)
		return -1;
	if (!claim->is_first_run && session_store(claim, policy, plan, error) < 0)
		return -1;
	return 0;
}

/* The daemon's /cd. */
static bool session_moves(const struct session *session, const struct options *options,
			  const struct host *host)
{
	return session->stored && options->daemon &&
	       session_is_elsewhere(session, host, options->policy.workdir);
}

static int session_move(const struct session *session, const struct plan *plan,
			const struct host *host, struct error *error)
{
	struct policy moved = session->policy;

	/* Nothing of format 1 is left of the project. */
	moved.past.stays_layered = false;
	if (reach_leave(session, host, error) < 0)
		return -1;
	return session_repin(session, &moved, plan->workdir, error);
}

/* What the sandbox changed before secrets were withheld stays within its reach. */
static int plan_spare(struct plan *plan, struct request request, const struct session *session,
		      const struct host *host, struct error *error)
{
	struct policy sparing = *request.policy;

	if (reach_list_withheld(session, plan, host, &sparing.past.spared, error) < 0)
		return -1;
	if (!sparing.past.spared.count)
		return 0;
	if (!sparing.past.predates_judge)
		return error_set(
			error, ERROR_CHANGES_PENDING,
			"session %s has changed %s, which in the project now has a secret, and so would be withheld; `land` or `discard` that path first, or pass it with --rw",
			session->id, sparing.past.spared.items[0]);
	LIST_EACH (path, &sparing.past.spared)
		notice("warning: %s is shown whole, until the session's change to it is landed or discarded",
		       *path);
	request.policy = &sparing;
	return plan_build(plan, &request, host, error);
}

/* Unless the session moves, the plan must still hold its changes. */
static int resume_prepare(struct handover *handover, const struct request *request,
			  const struct options *options, const struct host *host,
			  struct session *session, struct error *error)
{
	const struct session_claim *claim = &handover->session;
	struct plan *plan = &handover->plan;

	*session = (struct session){.id = claim->id, .path = claim->path, .fd = claim->fd};
	if (!claim->id || claim->is_first_run)
		return 0;
	if (!options->daemon && plan->storage != STORAGE_DISK && !request->policy->past.is_replaced)
		return 0;
	if (session_unpack(session, error) < 0)
		return -1;
	if (session_moves(session, options, host))
		return 0;
	if (plan_spare(plan, *request, session, host, error) < 0)
		return -1;
	return reach_check(session, plan, host, error);
}

/* What outlasts a run of its options. A run with no session can do without. */
static int options_keep(struct handover *handover, const struct last_run *last,
			const struct options *options, const struct policy *policy,
			const struct host *host, struct error *error)
{
	const struct options *typed = options->again.typed ? options->again.typed : options;
	const struct session_claim *claim = &handover->session;

	if (options->save && defaults_save(typed, &typed->grants.allowed, policy, host, error) < 0)
		return -1;
	if (!claim->id)
		return 0;
	if (last_run_store(claim, last, error) < 0 && !claim->is_unnamed)
		return -1;
	if (handover->tells_session && session_mark_picked(claim, error) < 0)
		return -1;
	handover->is_picked = session_is_picked(claim->fd);
	grants_note(claim->fd, &options->grants);
	return 0;
}

/* Whatever runs in a shell could spend a login, so it has none. A newcomer would not guess that. */
static void login_point_out(const struct plan *plan, const struct host *host)
{
	static const char *const clis[] = {"claude", "codex"};

	if (plan->mode != MODE_ONCALL || plan->state.account != ACCOUNT_OTHER)
		return;
	TABLE_EACH (cli, clis)
		if (host_which(host, *cli, host_variable(host, "PATH"), plan->project)) {
			notice("a shell does not get your login; for that, leave it and start the sandbox with `-- %s`",
			       *cli);
			return;
		}
}

/* The daemon's terminal is a CLI's screen, and no person's. */
static void person_serve(struct handover *handover, const struct options *options,
			 const struct host *host)
{
	struct plan *plan = &handover->plan;

	handover->has_person = isatty(STDERR_FILENO);
	if (handover->has_person) {
		withheld_tell(plan, host);
		outdated_tell(plan, host);
	}
	if (prompt_mark(&plan->environment, &plan->command, plan->mode, plan->review))
		login_point_out(plan, host);
	if (!handover->is_picked && (!plan->review || !handover->has_person))
		return;
	STRINGS_ADD(&handover->epilogue.command, plan->programs.launcher, EPILOGUE_FLAG,
		    plan->session.id, options->data_dir);
	handover->epilogue.environment = variables_pick(host->environment, "HOME PATH BOTMUX_HOME");
	variable_put(&handover->epilogue.environment, "SESSION_DATA_DIR", host->data_dir);
}

/* Returns only on failure. */
static int launch(struct handover *handover, const struct options *options,
		  const struct policy *policy, const struct host *host, const char *token,
		  struct error *error)
{
	const struct request request = {
		.policy = policy,
		.command = options->operands,
		.continues = options->again.is_asked,
		.arguments = options->again.arguments,
		.session = handover->session.is_unnamed ? NULL : handover->session.id};
	struct plan *plan = &handover->plan;
	struct session session;
	struct last_run last;

	if (plan_build(plan, &request, host, error) < 0)
		return -1;
	if (resume_prepare(handover, &request, options, host, &session, error) < 0)
		return -1;
	if (gateway_gather(plan, host, error) < 0)
		return -1;
	if (session_moves(&session, options, host) && session_move(&session, plan, host, error) < 0)
		return -1;
	last = last_run_of(options, plan, host);
	if (platform_lower(plan, host, token, error) < 0)
		return -1;
	if (host_prepare(handover, options, policy, host, error) < 0)
		return -1;
	if (policy->past.is_replaced &&
	    session_repin(&session, policy, session.policy.project.workdir, error) < 0)
		return -1;
	if (options_keep(handover, &last, options, policy, host, error) < 0)
		return -1;
	if (plan->mode == MODE_OFF)
		return core_exec_unconfined(handover, error);
	if (held_begin(plan, policy, host, &handover->session, &handover->held, error) < 0)
		return -1;
	if (courier_order(plan, host, &handover->courier_fd, error) < 0)
		return -1;
	if (!options->daemon)
		person_serve(handover, options, host);
	if (gateway_start(handover, options, host, error) < 0)
		return -1;
	if (options->trace && tracer_start(handover, policy, host, error) < 0)
		return -1;
	return core_exec(handover, error);
}

static int programs_require(const struct policy *policy, const struct host *host,
			    struct error *error)
{
	if (policy->mode == MODE_OFF)
		return 0;
	if (release_require(host->programs.core, error) < 0)
		return -1;
	return release_require(host->programs.review, error);
}

int command_run(const struct options *options, const struct host *host, struct error *error)
{
	struct handover handover = {.session = {.fd = -1, .lock_fd = -1, .alive_fd = -1},
				    .status_fd = options->status_fd,
				    .courier_fd = -1,
				    .network = {.dialer_fd = -1, .journal_fd = -1},
				    .tracer.fd = -1,
				    .held.fd = -1};
	const char *id = options->session, *token;
	struct policy policy;
	uint32_t random;
	bool pinned;

	if (options->trace && host->system != SYSTEM_LINUX)
		return error_set(error, ERROR_UNSUPPORTED, "--trace needs Linux; try `explain`");
	if (options->save && defaults_check_save(options, error) < 0)
		return -1;
	if (policy_load(&policy, &pinned, options, host, error) < 0)
		return -1;
	if (options->trace && policy.mode == MODE_OFF)
		return error_set(error, ERROR_USAGE,
				 "--trace needs a sandbox, but the mode is off; add --mode oncall");
	if (programs_require(&policy, host, error) < 0)
		return -1;
	if (getentropy(&random, sizeof(random)) < 0)
		return error_errno(error, ERROR_SYSTEM, "cannot pick a random name");
	token = text_format("%06x", random >> 8);
	handover.tells_session = !id && policy_needs_session(&policy);
	if (handover.tells_session)
		id = text_format("%08x", random);
	if (id && session_claim(&handover.session, host, id, error) < 0)
		return -1;
	if (id && handover.session.is_first_run == pinned)
		return error_set(error, ERROR_SESSION_RUNNING,
				 "another launch has just used session %s; run this again", id);
	if (!id && (policy.mode == MODE_ONCALL || policy_has_own_network(&policy)))
		session_claim_unnamed(&handover.session, host);
	launch(&handover, options, &policy, host, token, error);
	LIST_EACH (helper, &handover.helpers)
		child_kill(helper);
	if (handover.held.fd >= 0)
		sweeper_run(host->programs.review, SWEEP_END, handover.held.record);
	claim_abandon(&handover.session);
	event_failure(options->status_fd, error);
	/* For `close`, pending changes give the status 1. Here they are a refusal. */
	if (error->code == ERROR_CHANGES_PENDING)
		return EXIT_REFUSED;
	return error_exit_status(error->code);
}
