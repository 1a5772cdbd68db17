/* Uses nothing newer than HAProxy 2.4. Paths are escaped as \xNN, and secrets as %NN. */
#include "netns/gateway/haproxy.h"

#include <ctype.h>
#include <strings.h>

#include "policy/gateway/hosts.h"

#define SAYS "content-type text/plain lf-string \"botmux-launch: "
#define PROXIED "send-proxy-v2 proxy-v2-options unique-id"
#define TO_DIALER "server dialer %s " PROXIED
#define DEFAULTS                                                                                   \
	"defaults\n"                                                                               \
	"  retries 0\n"                                                                            \
	"  timeout connect 1m\n"                                                                   \
	"  timeout client 24d\n"                                                                   \
	"  timeout server 24d\n"                                                                   \
	"  timeout tunnel 24d\n"

/* What the CLIs try at each start, and do without: the account's connectors, apps and shops. */
#define OPTIONAL_PATHS                                                                             \
	"/v1/mcp_servers /backend-api/ps/ /backend-api/plugins/ /backend-api/connectors/ /backend-api/wham/apps"

/* Headers in which a placeholder is replaced: alone, or after one word such as "Bearer". */
static const char usual_headers[] =
	"authorization x-api-key api-key apikey x-goog-api-key private-token x-auth-token";

static const char *escaped(const char *text, const char *mark)
{
	struct buffer out = {0};

	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
		if (isalnum(*byte))
			buffer_add(&out, byte, 1);
		else
			buffer_format(&out, "%s%02x", mark, *byte);
	return buffer_text(&out);
}

static const char *listener(const char *sockets, enum haproxy_fd fd)
{
	return text_format("%s@%d", sockets ? "fd" : "sockpair", fd);
}

static const char *server(const char *sockets, enum haproxy_fd fd)
{
	if (sockets)
		return text_format("unix@%s/%d", sockets, fd);
	return text_format("sockpair@%d", fd);
}

static void basics_put(struct buffer *text, const char *sockets, bool has_keeper)
{
	buffer_format(text, "global\n"
			    "  nbthread 1\n"
			    "  no strict-limits\n"
			    "  tune.ssl.cachesize 0\n"
			    "  tune.bufsize 81920\n"
			    "  tune.http.maxhdr 1024\n"
			    "  tune.maxrewrite 16384\n"
			    "  ssl-load-extra-files none\n");
	/* HAProxy spins on a listener whose other end nobody holds. */
	if (has_keeper)
		buffer_format(text, "  stats socket %s level admin\n",
			      listener(sockets, HAPROXY_COMMANDS));
	/* From 3.3 it is the default. */
	buffer_format(text, DEFAULTS "  no option abortonclose\n");
	buffer_format(
		text,
		"listen hello\n"
		"  mode tcp\n"
		"  bind %s accept-proxy\n"
		"  tcp-request inspect-delay 30s\n"
		"  tcp-request content set-var(sess.name) req.ssl_sni if { req.ssl_hello_type 1 }\n"
		"  unique-id-format \"tls %%[var(sess.name)];\"\n"
		"  " TO_DIALER "\n",
		listener(sockets, HAPROXY_HELLO), server(sockets, HAPROXY_DIALER));
	/* A connection to a server carries one request, since the next may name another host. */
	buffer_format(text,
		      "listen plain\n"
		      "  mode http\n"
		      "  bind %s accept-proxy\n"
		      "  option http-server-close\n"
		      "  http-reuse never\n"
		      "  http-request deny status 405 if METH_CONNECT\n"
		      "  http-request deny status 400 if { req.hdr_cnt(host) gt 1 }\n"
		      "  unique-id-format \"http %%[req.hdr(host)];\"\n"
		      "  " TO_DIALER "\n",
		      listener(sockets, HAPROXY_PLAIN), server(sockets, HAPROXY_DIALER));
	buffer_format(
		text,
		"frontend refused\n"
		"  mode http\n"
		"  bind %s ssl crt /dev/fd/%d\n"
		"  http-request return status 403 " SAYS
		"the sandbox refuses %%[req.hdr(host)]; its owner can add it to sandboxHosts.allow\\n\"\n",
		listener(sockets, HAPROXY_REFUSED), HAPROXY_REFUSAL);
}

/* Every user of a Mac can reach the port, so it asks for the session's token. */
static void port_put(struct buffer *text, const char *sockets, const char *token)
{
	buffer_format(
		text,
		"listen port\n"
		"  mode http\n"
		"  bind fd@%d\n"
		"  option http-server-close\n"
		"  http-reuse never\n"
		"  http-request return status 407 hdr proxy-authenticate \"Basic realm=botmux\" " SAYS
		"this port needs its token\\n\" "
		"unless { req.fhdr(proxy-authorization),word(2,' '),b64dec -m str botmux:%s }\n"
		"  http-request del-header proxy-authorization\n"
		"  http-request del-header proxy-connection\n"
		"  http-request deny status 400 if { req.hdr_cnt(host) gt 1 }\n"
		"  http-request set-var(txn.to) url if METH_CONNECT\n"
		"  http-request set-var(txn.to) req.hdr(host) unless METH_CONNECT\n"
		"  http-request set-uri %%[pathq] unless METH_CONNECT\n"
		"  http-request set-var(txn.kind) str(http)\n"
		"  http-request set-var(txn.kind) str(connect) if METH_CONNECT\n"
		"  unique-id-format \"%%[var(txn.kind)] %%[var(txn.to)];\"\n"
		"  " TO_DIALER "\n",
		HAPROXY_PORT, token, server(sockets, HAPROXY_DIALER));
}

/*
 * HAProxy reads at most 64 words a line, so each list becomes an acl. Its offset in the text makes
 * its name unique.
 */
static const char *route_condition(struct buffer *text, const struct route *route)
{
	const size_t label = text->length;
	const char *methods = "", *paths = "";

	if (route->methods.count) {
		buffer_format(text, "  acl methods%zu method %s\n", label,
			      strings_join(&route->methods, " "));
		methods = text_format(" methods%zu !overrides", label);
	}
	if (route->paths.count)
		paths = text_format(" paths%zu !climbs", label);
	LIST_EACH (path, &route->paths)
		buffer_format(text, "  acl paths%zu path -m beg %s\n", label,
			      escaped(*path, "\\x"));
	return text_format("{ var(txn.name) -m %s%s } { var(txn.port) -m int %u }%s%s",
			   route->to.is_wildcard ? "end ." : "str -- ", route->to.host,
			   route->to.port, methods, paths);
}

static struct strings headers_of(const struct credential *credential)
{
	struct strings headers = text_split(usual_headers, ' ');

	STRINGS_ADD(&headers, credential->header);
	return headers;
}

/* These run in the frontend, before any placeholder is replaced. */
static void checks_put(struct buffer *text, const struct credential *credential, size_t number)
{
	const struct strings headers = headers_of(credential);
	const char *placeholder = credential->placeholder;

	LIST_EACH (route, &credential->renewals)
		buffer_format(text, "  http-request set-var(txn.kind) str(renewal) if %s\n",
			      route_condition(text, route));
	LIST_EACH (route, &credential->routes)
		buffer_format(text, "  http-request set-var(txn.fits%zu) bool(1) if %s\n", number,
			      route_condition(text, route));
	LIST_EACH (header, &headers)
		buffer_format(text, "  acl has%zu req.fhdr(%s),word(-1,' ') -m str %s\n", number,
			      *header, placeholder);
	buffer_format(text, "  acl has%zu var(txn.user) -m str %s\n", number, placeholder);
	buffer_format(text, "  acl has%zu var(txn.password) -m str %s\n", number, placeholder);
	buffer_format(text, "  http-request set-var(txn.used) var(txn.used),or(%llu) if has%zu\n",
		      1ULL << number, number);
	buffer_format(
		text,
		"  http-request set-var(txn.kind) str(%s) if has%zu !{ var(txn.fits%zu) -m bool }\n",
		credential->is_login ? "login" : "unfit", number, number);
}

static void replacements_put(struct buffer *text, const struct credential *credential,
			     size_t number)
{
	const struct strings headers = headers_of(credential);
	const char *placeholder = credential->placeholder;
	const char *value =
		text_format("str(%zu),map_str(/dev/fd/%d),url_dec", number, HAPROXY_SECRETS);

	LIST_EACH (header, &headers)
		buffer_format(text,
			      "  http-request set-header %s \"%%[req.fhdr(%s),regsub(%s,)]%%[%s]\""
			      " if { req.fhdr(%s),word(-1,' ') -m str %s }\n",
			      *header, *header, placeholder, value, *header, placeholder);
	buffer_format(text, "  http-request set-var(req.user) %s if { var(txn.user) -m str %s }\n",
		      value, placeholder);
	buffer_format(
		text,
		"  http-request set-var(req.password) %s if { var(txn.password) -m str %s }\n",
		value, placeholder);
}

/* With somebody else's login, an allowed API is a way out for data. */
static void foreign_put(struct buffer *text, const struct credentials *credentials)
{
	struct strings headers = text_split(usual_headers, ' ');
	struct buffer known = {0};

	LIST_EACH (credential, credentials) {
		buffer_format(&known, " %s", credential->placeholder);
		STRINGS_ADD(&headers, credential->header);
		LIST_EACH (route, &credential->routes)
			if (credential->admits_others)
				buffer_format(
					text, "  http-request set-var(txn.admits) bool(1) if %s\n",
					route_condition(text, &(struct route){.to = route->to}));
	}
	/* With a token as the user name, the password is empty or a fixed word. */
	buffer_format(
		text,
		"  acl no_password var(txn.password) -m len 0\n"
		"  acl no_password var(txn.password) -m str -i x x-oauth-basic api_token\n"
		"  http-request set-var(txn.basic) bool(1) if { var(txn.password) -m str%s }\n"
		"  http-request set-var(txn.basic) bool(1) if { var(txn.user) -m str%s } no_password\n",
		known.bytes, known.bytes);
	LIST_EACH (header, &headers) {
		const bool may_be_basic = strcasecmp(*header, "authorization") == 0;

		buffer_format(text, "  http-request deny status 400 if { req.fhdr_cnt(%s) gt 1 }\n",
			      *header);
		buffer_format(
			text,
			"  http-request set-var(txn.kind) str(foreign) if { req.fhdr(%s) -m len 1: }"
			" !{ var(txn.admits) -m bool }"
			" !{ req.fhdr(%s),regsub('^[^ ]+ +',) -m str%s }%s\n",
			*header, *header, known.bytes,
			may_be_basic ? " !{ var(txn.basic) -m bool }" : "");
	}
}

static void opened_put(struct buffer *text, const char *sockets,
		       const struct credentials *credentials)
{
	/*
	 * From here on a close is an abort; in plain HTTP, nc half-closes and awaits the answer. A
	 * frontend needs the option too, and can have it only from the defaults.
	 */
	buffer_format(text, DEFAULTS "  option abortonclose\n");
	buffer_format(
		text,
		"frontend opened\n"
		"  mode http\n"
		"  bind %s accept-proxy ssl crt /dev/fd/%d strict-sni alpn h2,http/1.1\n"
		"  log fd@%d format raw local0\n"
		"  log-format \"%%[var(txn.refused)] %%[var(txn.used)]\"\n"
		"  option logasap\n"
		"  http-response wait-for-body time 1s if { status 403 }\n"
		"  http-response set-var(txn.refused) str(refused) if { status 401 }\n"
		"  http-response set-var(txn.refused) str(refused) if { status 403 } { res.body -m sub -i revoked }\n"
		"  http-response set-log-level silent unless { var(txn.refused) -m found }\n"
		"  unique-id-format \"%%[var(txn.kind)] %%[var(txn.name)]:%%[var(txn.port)];%%[var(txn.path)]\"\n"
		"  acl climbs path,url_dec -m reg [/\\x5c\\x5c][.][.]([/\\x5c\\x5c;]|$) %%\n"
		"  acl climbs path -m reg -i %%([^0-9a-f]|.[^0-9a-f]|.?$|00)\n"
		"  acl overrides req.hdr_names -m sub -i -- -method\n"
		"  http-request set-var(txn.kind) str(https)\n"
		"  http-request set-var(txn.used) int(0)\n"
		"  http-request set-var(txn.name) req.hdr(host),lower,field(1,:)\n"
		"  http-request set-var(txn.port) int(443)\n"
		"  http-request set-var(txn.port) req.hdr(host),field(2,:),add(0) if { req.hdr(host) -m sub : }\n"
		"  http-request deny status 421 " SAYS "the Host is not the name that TLS gave\\n\""
		" unless { ssl_fc_sni,lower,strcmp(txn.name) eq 0 } { req.hdr_cnt(host) eq 1 }\n"
		"  http-request deny status 405 if { method TRACE CONNECT }\n"
		"  http-request set-var(txn.user) http_auth_user\n"
		"  http-request set-var(txn.password) http_auth_pass\n",
		listener(sockets, HAPROXY_OPENED), HAPROXY_LEAF, HAPROXY_LOG);
	foreign_put(text, credentials);
	LIST_EACH (credential, credentials)
		checks_put(text, credential, (size_t)(credential - credentials->items));
	buffer_format(
		text,
		"  acl login var(txn.kind) -m str login\n"
		"  http-request deny status 403 " SAYS
		"the CLI's login is not for this request\\n\" if login { path -m beg " OPTIONAL_PATHS
		" }\n"
		"  http-request set-var(txn.path) path,bytes(0,48) if login\n"
		"  use_backend servers if { var(txn.kind) -m str https }\n"
		"  use_backend renewals if { var(txn.kind) -m str renewal }\n"
		"  default_backend refusals\n"
		"backend refusals\n"
		"  mode http\n"
		"  option http-server-close\n"
		"  " TO_DIALER "\n"
		"backend renewals\n"
		"  mode http\n"
		"  option http-server-close\n"
		"  server keeper %s\n",
		server(sockets, HAPROXY_DIALER), server(sockets, HAPROXY_RENEWALS));
}

static void servers_put(struct buffer *text, const char *sockets,
			const struct gateway_plan *gateway)
{
	const struct credentials *credentials = &gateway->credentials;
	const char *way;

	buffer_format(text, "backend servers\n"
			    "  mode http\n"
			    "  http-error status 503 " SAYS
			    "%%[var(txn.name)] is refused, cannot be reached, "
			    "or has a certificate that the host does not trust\\n\"\n"
			    "  http-request set-var(req.user) var(txn.user)\n"
			    "  http-request set-var(req.password) var(txn.password)\n");
	LIST_EACH (credential, credentials)
		replacements_put(text, credential, (size_t)(credential - credentials->items));
	buffer_format(
		text,
		"  http-request set-header authorization \"Basic %%[var(req.user),concat(:,req.password),base64]\""
		" if { var(txn.user) -m found }\n");
	LIST_EACH (relay, &gateway->relays)
		buffer_format(text,
			      "  acl relayed var(txn.name) -m str %s\n"
			      "  http-request set-header host %s if { var(txn.name) -m str %s }\n",
			      relay->name, host_rule_text(&relay->to), relay->name);
	if (gateway->relays.count)
		buffer_format(text,
			      "  use-server relays if relayed\n"
			      "  server relays %s " PROXIED " weight 0\n",
			      server(sockets, HAPROXY_DIALER));
	/* HAProxy verifies the server's name only if it sends that name as SNI. */
	way = text_format("%s " PROXIED " ssl verify required ca-file /dev/fd/%d sni var(txn.name)",
			  server(sockets, HAPROXY_DIALER), HAPROXY_ROOTS);
	/* HAProxy 2.4 would try a WebSocket over HTTP/2, which few servers take. */
	buffer_format(text,
		      "  use-server upgrades if { req.hdr(upgrade) -m found }\n"
		      "  server dialer %s alpn h2,http/1.1\n"
		      "  server upgrades %s alpn http/1.1 weight 0\n",
		      way, way);
}

const char *haproxy_configuration(const struct gateway_plan *gateway, const char *sockets)
{
	struct buffer text = {0};

	basics_put(&text, sockets, gateway->credentials.count > 0);
	if (gateway->listener.token)
		port_put(&text, sockets, gateway->listener.token);
	if (gateway->credentials.count) {
		opened_put(&text, sockets, &gateway->credentials);
		servers_put(&text, sockets, gateway);
	}
	return text.bytes;
}

const char *haproxy_secrets(const struct gateway_plan *gateway)
{
	struct buffer text = {0};

	for (size_t number = 0; number < gateway->credentials.count; number++)
		buffer_format(&text, "%zu " PLACEHOLDER_MARK "\n", number);
	return buffer_text(&text);
}

const char *haproxy_secret_command(size_t number, const char *value)
{
	return text_format("set map /dev/fd/%d %zu %s\n", HAPROXY_SECRETS, number,
			   escaped(value, "%"));
}
