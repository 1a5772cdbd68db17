/* The gateway's part of a plan: which hosts a sandbox reaches, and which credentials it uses. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/*
 * Inside, a name resolves to an address of this range, and TCP is led to this port of its own.
 * Fetch tools refuse every private and reserved range, so this is a public one that is never
 * routed: amateur radio keeps it for tests.
 */
#define GATEWAY_NAMES_RANGE "44.128.0.0/16"
#define GATEWAY_NAMES_FORMAT "44.128.%zu.%zu"
/* Every placeholder has this in it. None is a secret: only its own sandbox reaches a gateway. */
#define PLACEHOLDER_MARK "botmux-placeholder"
#define PLACEHOLDER_REFRESH PLACEHOLDER_MARK "-refresh"
/* When a placeholder expires. */
#define YEAR_2100 4102444800

enum {
	GATEWAY_PORT = 1,
	PORT_HTTP = 80,
	PORT_HTTPS = 443,
	/* With Basic's encoding, it must fit the room that HAProxy keeps for changed headers. */
	LONGEST_SECRET = 8000,
	/* Claude Code remembers a key that it has asked about by this many final characters. */
	CLAUDE_KEY_END = 20,
};

enum answer {
	ANSWER_BLOCK,
	ANSWER_ALLOW,
	ANSWER_ASK
};

/* It ends in NULL. */
extern const char *const answer_names[];

struct host_rule {
	/* A name, or an address as address_text() prints it. */
	const char *host;
	/* It covers the names below that one. */
	bool is_wildcard;
	/* 0: HTTP and HTTPS where it allows, and every port where it denies. */
	uint16_t port;
	bool allowed;
	/* `allow` or `deny` gave it, while the session ran. */
	bool is_answer;
	/* It denies a CLI's own telemetry, of which the owner is not told. */
	bool is_quiet;
	const char *origin;
};

struct host_rules {
	struct host_rule *items;
	size_t count;
};

/* The requests that a credential goes into. An empty list sets no limit. */
struct route {
	/* Its port is never 0. */
	struct host_rule to;
	struct strings methods, paths;
};

/* A server of plain HTTP that gets a login. The sandbox reaches it over TLS, by a name of ours. */
struct relay {
	/* The URL is as the owner has spelt it, up to its path. */
	const char *name, *url;
	struct host_rule to;
};

enum source_kind {
	/* A variable or a setting, which stays as it was at the launch. */
	SOURCE_FIXED,
	SOURCE_FILE,
	SOURCE_COMMAND,
	/* A subscription's login file, which its CLI renews. */
	SOURCE_CLAUDE,
	SOURCE_CODEX,
	/* Codex has it in the system's keyring, and is asked for it. */
	SOURCE_KEYRING,
};

extern const char *const source_names[];

/* Where a credential's value comes from. A plan's record has only the kind. */
struct secret_source {
	enum source_kind kind;
	/* The file of the value, or the owner's login; and a login that a sandbox has had. */
	const char *file, *bots_file;
	/* What prints the value or renews the login, outside. */
	struct strings command, environment;
};

struct credential {
	/* "cli", "github", or the variable of an owner's own entry. */
	const char *name, *origin;
	const char *placeholder;
	/* A header that carries it, beside the usual ones; or NULL. */
	const char *header;
	/* At its hosts, a login that is not the sandbox's passes. */
	bool admits_others;
	LIST(struct route) routes;
	struct secret_source source;
	/* For people: the variable, file or program that has the value. */
	const char *place;
	/* Where a CLI asks to renew its login. The gateway answers that itself. */
	LIST(struct route) renewals;

	/* No plan's record has the rest. It goes from the planner to the keeper alone. */
	const char *value;
	/* It is the CLI's. */
	bool is_login;
	/* Why there is none, which refuses a launch; and another way out. Either may be NULL. */
	const char *missing, *cure;
	/* The login file for the sandbox, and the answer to a renewal. Both have placeholders. */
	const char *stand_in, *reply;
};

struct credentials {
	struct credential *items;
	size_t count;
};

/* How a file takes the certificate of the authority that the launch makes. */
enum trust_form {
	TRUST_NONE,
	TRUST_PEM,
	/* The text has the roots for a store whose own cannot be read. */
	TRUST_JAVA,
	TRUST_CHROMIUM,
};

/* A file of the sandbox whose text no session stores. */
struct late_file {
	const char *path, *text;
	enum trust_form form;
};

/* The host's proxy, through which the gateway goes. */
struct gateway_proxy {
	/* HOST:PORT/tcp, or NULL if there is none. */
	const char *address;
	/* The entries of NO_PROXY. */
	struct strings exempt;
	/* USER:PASSWORD, or NULL. No plan's record has it. */
	const char *login;
};

/* On macOS, where the gateway listens on the host's loopback. */
struct gateway_listener {
	uint16_t port;
	/* The port's password and its socket, which no plan's record has. */
	const char *token;
	int fd;
};

struct gateway_plan {
	bool is_used;
	/* There is a sandboxHosts. All TCP then goes to the gateway, and nothing else leaves. */
	bool filters;
	/* Every name resolves to the gateway. Otherwise only the pinned ones do, by /etc/hosts. */
	bool takes_names;
	/* There is a sandboxNetworkPolicy, whose verdicts a connection must pass too. */
	bool has_zones;
	/* It is there only for the CLI's login, and all other traffic goes as without it. */
	bool is_login_only;
	/* The rules of sandboxHosts, then the credentials' hosts. */
	struct host_rules hosts;
	enum answer otherwise;
	const char *origin;
	/* These have the first addresses of the range, in this order. */
	struct strings pinned;
	struct credentials credentials;
	LIST(struct relay) relays;
	/* The file of the roots that servers are verified against, or NULL. */
	const char *roots;
	struct gateway_proxy proxy;
	struct gateway_listener listener;

	/* No plan's record has the rest. */
	LIST(struct late_file) files;
	/* Other secrets to keep out of the sandbox, and the settings to empty in its files. */
	struct strings withheld, cleared;
};
