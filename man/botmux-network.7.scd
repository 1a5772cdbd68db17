botmux-network(7)

# NAME

botmux-network - what a sandbox can reach, and credentials that it can use but not read

# DESCRIPTION

Oncall has its own network. It reaches other machines as you do, through your
VPN. It cannot reach servers on your machine, link-local or multicast addresses, or cloud metadata
services. Scratch shares your network.

[[ *You want*
:[ *For one run*
:[ *In a policy*
|  Your local database
:  *--host-port 5432*
:  *sandboxHostPorts*
|  A Unix socket, even in the project
:  *--rw db.sock*
:  *sandboxPaths.readWrite*
|  The sandbox's server
:  *--publish 3000*
:  *sandboxPublishPorts*
|  All your local servers
:  *--host-network*
:  *sandboxHostNetwork*
|  No network
:  *--offline*
:  *"sandboxNetwork": false*
|  Only some hosts
:  *--allow example.com*
:  *sandboxHosts*
|  A key that stays outside
:  \-
:  *sandboxCredentials*
|  Only some addresses
:  \-
:  *sandboxNetworkPolicy*

The last four also work in scratch. A sandbox's own network needs *slirp4netns*(1) and libnftables.
Each refused destination gets a notice on standard error, or in the window title while a full-screen
program runs. *status* lists them.

# PORTS

## Servers on your machine

*--host-port 5432* makes that TCP port appear at the sandbox's localhost. *allow localhost:5432*
does so while it runs.

Ports that your own set-up names are open already: a proxy, a registry mirror, the model's base URL,
the daemon, and, except for bots, the MCP servers of Claude Code and Codex. No file that a sandbox
can write opens a port. With *sandboxHosts* or zones, only the daemon's opens by itself. *plan*
lists them.

## Servers in the sandbox

Each TCP port that the sandbox listens on appears at your 127.0.0.1 within a second or two, where
every local user can connect. A bot's ports do not. *status* shows the addresses.

The usual development ports keep their number if it is free: 1313, 3000-3009, 4173-4179, 4200, 4321,
5173-5179, 6006, 8000 and 8080. Others get a random one, so that your own psql never finds the
sandbox's database by accident. To choose, use *--publish* or *sandboxPublishPorts*:

[[ *3000*
:[ The same number. If it is taken, the launch is refused.
|  *8080:3000*
:  The sandbox's 3000 at your 8080.
|  *auto:3000*
:  A number chosen as above.
|  *auto*
:  Every port, up to 256.

An empty list publishes nothing. A login that sends your browser to a fixed port needs that port, as
in *--publish 1455* for *codex login*.

## Limits

- What an open port forwards is not filtered. A local proxy may lead to any other local port.
- Your containers and virtual machines count as other machines.
- *ping*(8) works only for IPv4, with no zones or hosts listed, and if the host's
  *net.ipv4.ping_group_range* has your group.
- mDNS names, such as _printer.local_, do not work.
- Machines at 10.0.2.2, 10.0.2.3, 10.0.2.100 and fd00::/64 cannot be reached.
- An address that the host has just gained is open for a few milliseconds.
- A UDP socket that has sent something can receive from anywhere.
- A reset connection can look like a clean close, and unsent data is lost when the command ends.
- Without _/dev/net/tun_, as in many containers, only TCP works.

# HOSTS

*sandboxHosts* limits the sandbox to the hosts that you list. Nothing else leaves, not even a DNS
query.

```
"sandboxHosts": {
  "allow": ["@cli", "@github", "*.example.com", "git.example.com:22", "localhost:5432"],
  "deny": ["uploads.example.com"],
  "otherwise": "block"
}
```

*deny* wins over *allow*. *otherwise* is for unlisted hosts: *"block"* (the default), *"allow"* or
*"ask"*. Each list has up to 4,096 entries:

[[ *example.com*
:[ HTTP and HTTPS. In *deny*, every port.
|  *\*.example.com*
:  Every name below it, but not itself.
|  *example.com:22*
:  One TCP port, for any protocol.
|  *10.1.2.3:5432*
:  The same by address. IPv6 goes in brackets.
|  *localhost:5432*
:  A port on your machine.
|  *@cli*
:  The model's API and login, and your base URL.
|  *@github*
:  GitHub's site, API, downloads, LFS, packages and ghcr.io.
|  *@npm*, *@pypi*, *@cargo*, *@go*, *@maven*
:  That registry, and the mirrors in your own settings (not the project's).

Only a name that is listed exactly may resolve to a private address; if you also have *ZONES*, they
decide that instead. To find the hosts that a command needs, run it with *--trace*.

A blocked request gets a 403, or over HTTPS a certificate error, with the line that would allow it.
Claude Code's updater and first plugin download are turned off, unless *otherwise* allows.

With *"ask"*, a connection waits up to five minutes while you get a notice. Answer with *allow*
_HOST_ or *deny* _HOST_ from any terminal. The answer holds until the run ends. It cannot override
the policy's *deny*.

# CREDENTIALS

```
"sandboxCredentials": [
  "cli",
  "github",
  { "env": "DEPLOY_TOKEN", "hosts": ["api.example.com"], "methods": ["GET"], "paths": ["/v1/"] }
]
```

The sandbox gets a _placeholder_. Outside, the real value replaces it, but only in a header of an
HTTPS request that fits the entry. At those hosts, other requests with the placeholder get a 403. So
do requests with someone else's login, which could upload your data to a stranger's account; cookies
are not checked. Nor are other logins, when only the CLI's login is kept outside and every host is
open.

An entry's hosts count as allowed. A missing value refuses the launch. The value is also replaced in
variables and in your shell's and tools' settings, and a top-level _.env_ that has it is hidden.
Hide other copies yourself; *audit* helps.

*"cli"*
	The login of Claude Code or Codex. Oncall keeps it outside anyway; see *botmux-cli*(7).

*"github"*
	*GH_TOKEN*, *GITHUB_TOKEN* or the login of *gh*(1), for gh, git and Copilot. SSH remotes at
	github.com go over HTTPS. The sandbox can do all that the token can, so use a narrow one.

Your own entries, up to 32, have these fields:

*env*
	The variable that gets the placeholder. Its value outside, or in the policy's *env*, is the
	real one.

*file*, *command*
	Take the value from a file, which is then hidden, or from a program such as *["pass", "show",
	"deploy"]*. The program runs outside for up to 20 seconds, and must not lie where the sandbox
	can write. Both are read again after a 401. A value is one line of up to 8,000 bytes.

*hosts*
	Names, with an optional wildcard or port.

*methods*, *paths*
	By default, all. A path is a prefix, so end it with a slash.

*header*
	One more header to look in, beside *Authorization* (Basic logins too), *X-Api-Key*, *Api-Key*,
	*Apikey*, *X-Goog-Api-Key*, *Private-Token* and *X-Auth-Token*. The placeholder must be its
	last word.

*otherLogins*
	True lets other logins pass, for a server that trades the key for a short-lived token. The
	sandbox can read that token.

# THE GATEWAY

Hosts and credentials are enforced by the _gateway_, which starts HAProxy 2.4 or later beside the
sandbox. You can disable the HAProxy service that Debian installs. Programs inside need no proxy
settings.

The gateway decrypts only the credentials' hosts, with a certificate authority that is made for one
run and trusted only inside. It verifies servers against *SSL_CERT_FILE* or the system's roots. It
obeys your *HTTPS_PROXY*, *ALL_PROXY* and *NO_PROXY*; the proxy must be http:// and allow CONNECT to
every port used.

## Limits

- The sandbox can use a credential freely within its hosts, methods and paths. A server that echoes
  headers gives the value back, so set *paths*.
- Data can still leave through allowed hosts: a registry takes uploads, a CDN may serve other sites,
  and anyone may own a name below a wildcard.
- A port that is listed by number is not inspected. Otherwise a connection to port 443 must name its
  host.
- With *"otherwise": "allow"*, *deny* stops mistakes, not attackers.
- Every name resolves and every *connect*(2) succeeds before it is judged, so *nc -z* proves
  nothing. MX and SRV lookups fail.
- Firefox, Playwright's headless shell, and programs with built-in or pinned certificates cannot
  reach a credential's hosts.
- The sandbox can read your account's e-mail address and plan, as the CLI does.
- The tests use the real CLIs against local servers. No real service has been contacted, so a
  built-in list may lack a host or a path.

# ZONES

*sandboxNetworkPolicy* filters packets by address, UDP included. It replaces oncall's own rules,
overrides *sandboxNetwork*, and needs Linux and _/dev/net/tun_.

```
"sandboxNetworkPolicy": {
  "version": 1,
  "public":  { "mode": "allowlist", "rules": [
    { "cidr": "140.82.112.0/20", "protocol": "tcp", "ports": [443] } ] },
  "private": { "mode": "allowlist", "rules": [ { "cidr": "10.20.0.0/16" } ] },
  "dnsServers": ["1.1.1.1"],
  "publishPorts": [3000]
}
```

*version*
	Must be 1.

*public*, *private*
	Both are required. *mode* is *allow*, *block*, *allowlist* or *denylist*. The last two take up
	to 256 *rules*, each with a *cidr*, and optionally a *protocol* (*tcp* or *udp*) and up to 256
	*ports* of that protocol. A rule applies only within its zone, and never opens your localhost.

	Private is 0/8, 10/8, 100.64/10, 127/8, 169.254/16, 172.16/12, 192.0.0/24, 192.0.2/24,
	192.88.99/24, 192.168/16, 198.18/15, 198.51.100/24, 203.0.113/24, 224/3, ::/3, 4000::/2,
	8000::/1, 2001::/23, 2001:db8::/32, 2002::/16 and 3fff::/20.

*dnsServers*
	Up to 8 resolvers, which are always reachable. With none, no name resolves, unless the bot has
	*"sandboxDns": "host"*.

*hostPorts*, *publishPorts*
	Port numbers, as in *PORTS*. With *sandboxHosts*, list host ports there too.

*proxyMode*
	A proxy in *HTTP_PROXY*, *HTTPS_PROXY* or *ALL_PROXY* would carry traffic past the zones.
	*reject* refuses the launch if there is one, which is also the default unless both zones are
	*allow*. *trusted-egress* makes the proxies and *dnsServers* the only destinations. A zone or
	*hostPorts* must allow each proxy, and its password is passed in.

Zones have limits too. Sites on a CDN share addresses, so prefer *sandboxHosts* for those. Data can
leave in DNS queries, or through whatever an allowed destination forwards. Your machine's own
addresses belong to their zone, so an open zone reaches the services that listen on them.

# SEE ALSO

*botmux-launch*(1), *botmux-cli*(7), *botmux-policy*(5), *botmux-sandbox*(7)
