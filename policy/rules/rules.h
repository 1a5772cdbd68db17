/* Path rules: what a sandbox shows where. The deepest rule above a path decides. */
#pragma once

#include "policy/host/host.h"

enum access {
	ACCESS_HIDDEN,
	/* In the host's place stands an empty, throwaway directory. */
	ACCESS_FRESH,
	/* The sandbox's own /dev and /proc. */
	ACCESS_DEVICES,
	ACCESS_PROCESSES,
	/* A link of the host, made again where its directory is not shown. */
	ACCESS_LINK,
	ACCESS_READ_ONLY,
	ACCESS_COPY_ON_WRITE,
	ACCESS_READ_WRITE,
};

/* Who asked for a rule. */
enum rank {
	RANK_BASELINE,
	RANK_PROFILE,
	RANK_LAUNCHER,
	RANK_POLICY,
	RANK_MANDATORY
};

/* Both end in NULL. */
extern const char *const access_names[], *const rank_names[];

struct rule {
	/* Resolved, and the same inside as on the host. */
	const char *path;
	enum access access;
	enum rank rank;
	/* Why it is there. For RANK_POLICY, the place in the policy. */
	const char *reason;
	/* Of the host's file at the source, if there is one, else at the path. */
	struct file_facts facts;
	/* A resolved host path that appears here instead. */
	const char *source;
	/* Text that appears here instead, as a read-only file. */
	const char *content;
	/* The content is that of bytes_escape(). */
	bool is_escaped;
	/* The host's file never changes: writes go to a layer or a copy. */
	bool is_private;
	/* Such writes wait for `land`, since the owner's tools obey the path. */
	bool is_held;
	/* A directory above it may be renamed: a sweep sees what takes its place. */
	bool may_move;
	/* A store: what is written there, private or fresh, is found again by the next run. */
	bool lasts;
	/* A directory of the CLI's state, in which grants below it get their mount points. */
	bool is_state;
	/* The launch writes another file in this one's place, in a layer or a farm. */
	bool has_stand_in;
	/* It holds only downloads, and is not searched for secrets. */
	bool is_cache;
	/* The judge has found a secret in the host's file, or could not read it. */
	bool is_withheld;
	/* It is a repository's own file of settings. */
	bool is_gits;
	/* Git tracks what is hidden here, and must not take it for deleted. */
	bool is_tracked;
	/* One of sandboxHidePatterns matches this very path. */
	bool is_match;
	/* A link that the sandbox could otherwise replace. */
	bool no_rename;
	/* A hidden directory whose permitted entries have rules of their own. */
	bool expanded;
	/* The rule that would decide without this one; NULL for the root's. */
	const struct rule *outer;
};

/* In path_order(), so "/" comes first; one rule for each path. */
struct rules {
	struct rule *items;
	size_t count;
};

/* For an absolute, resolved path. Never NULL. */
const struct rule *rules_decide(const struct rules *rules, const char *path);
/* The rules that lie strictly below the path. */
struct rules rules_below(const struct rules *rules, const char *path);
/* Whether a rule strictly below the path is copy-on-write. */
bool rules_copy_below(const struct rules *rules, const char *path);
/* Whether an overlay on the top shows the path: no rule between them replaces a directory. */
bool rules_overlay_reaches(const struct rules *rules, const char *top, const char *path);

/* What a rule's content stands for. */
struct buffer content_bytes(const char *content, bool is_escaped);

/* Read-only, copy-on-write or read-write. */
bool access_grants(enum access access);
/* Hidden or fresh: nothing of the host's is there. */
bool access_withholds(enum access access);
/* Whether the host's own files can be read there; changed there; and changed on the host. */
bool rule_shows(const struct rule *rule);
bool rule_writes(const struct rule *rule);
bool rule_writes_through(const struct rule *rule);
/* It is hidden by a whiteout in a private directory's overlay, and needs no mount. */
bool rule_is_masked(const struct rule *rule);
/* Nothing of the host's shows there, only because nothing has granted it. */
bool rule_is_blank(const struct rule *rule);
bool rule_is_hidden_by_policy(const struct rule *rule);
/* Of the baseline or a profile: nobody has asked for it by name. */
bool rule_is_default(const struct rule *rule);

/* "read-write", "read-only", "copy-on-write" or "hidden". */
const char *rule_verdict(const struct rule *rule);
/* The rank and the reason. */
const char *rule_origin(const struct rule *rule);
