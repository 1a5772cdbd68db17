/*
 * The order of a start:
 *  1. A thread makes the namespace, opens what belongs to it, and ends.
 *  2. The rules load, while slirp4netns starts and the caller builds its sandbox.
 *  3. Only when the rules are in does the link come up.
 */
#include "netns/netns.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/file.h"
#include "netns/link.h"
#include "netns/monitor.h"
#include "netns/netlink.h"
#include "netns/slirp.h"

struct setup {
	struct netns *netns;
	struct error *error;
	int result;
};

/*
 * slirp4netns carries a ping only if the host lets users send one. Only oncall's default network
 * has it: a zone's rules for TCP and UDP would not stop it.
 */
static bool carries_pings(const struct network_plan *network)
{
	CLOSED_ON_RETURN int fd = -1;

	if (network->closes_host && network->kind == NETWORK_POLICY)
		fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, IPPROTO_ICMP);
	return fd >= 0;
}

static int namespace_set_up(struct netns *netns, struct error *error)
{
	const bool has_pings = carries_pings(&netns->plan->network);

	if (unshare(CLONE_NEWNET) < 0)
		return error_errno(error, ERROR_NAMESPACES_FORBIDDEN,
				   "cannot make a network namespace (is the sysctl "
				   "user.max_net_namespaces above 0?)");
	if (netns->plan->network.kind == NETWORK_POLICY) {
		netns->tun_fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
		if (netns->tun_fd < 0)
			return error_errno(
				error, ERROR_NETWORK_FAILED,
				"a network policy needs /dev/net/tun (`modprobe tun`, mode 0666; give a container --device /dev/net/tun)");
	}
	netns->fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	netns->route_fd = netlink_open(NETLINK_ROUTE);
	if (netns->fd < 0 || netns->route_fd < 0 || link_loopback_up(netns->route_fd) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED,
				   "cannot set up the network namespace");
	if (has_pings)
		file_write(AT_FDCWD, "/proc/sys/net/ipv4/ping_group_range",
			   text_format("%u %u", getegid(), getegid()));
	/* A container may withhold CAP_NET_RAW. That costs only the flush at the end. */
	if (netns->tun_fd >= 0)
		netns->echo_fd = link_echo_open();
	return 0;
}

static void *setup_run(void *context)
{
	struct setup *setup = context;

	setup->result = namespace_set_up(setup->netns, setup->error);
	return NULL;
}

/* A thread does it: an ordinary user cannot setns() back to the host's network. */
static int namespace_create(struct netns *netns, struct error *error)
{
	struct setup setup = {.netns = netns, .error = error, .result = -1};
	pthread_t thread;

	errno = pthread_create(&thread, NULL, setup_run, &setup);
	if (!errno)
		errno = pthread_join(thread, NULL);
	if (errno)
		return error_errno(error, ERROR_SYSTEM, "cannot start a thread");
	return setup.result;
}

/* Where the network is oncall's default and no policy asked for it, --host-network is a cure. */
static int cure_add(const struct netns *netns, struct error *error)
{
	const struct network_plan *network = &netns->plan->network;

	if (!network->closes_host || (network->gateway.is_used && !network->gateway.is_login_only))
		return -1;
	return error_set(error, error->code,
			 "%s; or share the host's network, and its servers, with --host-network",
			 error->message);
}

static int helpers_start(struct netns *netns, int dialer_fd, struct children *helpers,
			 struct error *error)
{
	const struct plan *plan = netns->plan;

	if (plan->network.kind == NETWORK_POLICY &&
	    helper_require(&plan->programs.slirp4netns, error) < 0)
		return -1;
	if (namespace_create(netns, error) < 0)
		return -1;
	if (monitor_start(&netns->monitor, &plan->network, netns->fd, dialer_fd, error) < 0)
		return -1;
	*LIST_ADD(helpers) = netns->monitor;
	return 0;
}

int netns_start(struct netns *netns, const struct plan *plan, int dialer_fd,
		struct children *helpers, struct error *error)
{
	*netns = (struct netns){.fd = -1, .tun_fd = -1, .echo_fd = -1, .plan = plan};
	if (helpers_start(netns, dialer_fd, helpers, error) < 0)
		return cure_add(netns, error);
	return 0;
}

static int link_start(struct netns *netns, struct children *helpers, struct error *error)
{
	if (link_create(&netns->tun_fd) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED, "cannot make a tap interface");
	if (slirp_start(&netns->slirp, netns->plan->programs.slirp4netns.path, netns->fd, error) <
	    0)
		return -1;
	*LIST_ADD(helpers) = netns->slirp;
	if (child_await_ready(&netns->monitor, error) < 0 || slirp_await(&netns->slirp, error) < 0)
		return -1;
	if (link_up(netns->route_fd) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED, "cannot bring the link up");
	return 0;
}

static int way_out_open(struct netns *netns, struct children *helpers, struct error *error)
{
	const enum network_kind kind = netns->plan->network.kind;

	if (kind == NETWORK_POLICY)
		return link_start(netns, helpers, error);
	if (kind == NETWORK_GATEWAY && link_loop_all(netns->route_fd) < 0)
		return error_errno(error, ERROR_NETWORK_FAILED, "cannot set up the routes");
	return child_await_ready(&netns->monitor, error);
}

int netns_await(struct netns *netns, struct children *helpers, struct error *error)
{
	const int result = way_out_open(netns, helpers, error);

	file_close(&netns->route_fd);
	if (result < 0)
		return cure_add(netns, error);
	return 0;
}

void netns_flush(struct netns *netns)
{
	if (netns->echo_fd >= 0)
		link_flush(netns->echo_fd);
	file_close(&netns->echo_fd);
}
