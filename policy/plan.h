/*
 * The one description of a sandbox: a closed value, which points to no policy, host or JSON. The
 * planner makes it, `plan` prints it, the core applies it, and a session stores it.
 */
#pragma once

#include <sys/types.h>

#include "base/record.h"
#include "policy/cli/plan.h"
#include "policy/network/plan.h"
#include "policy/patterns.h"
#include "policy/rules/rules.h"
#include "policy/withhold/plan.h"

/* Places inside a Linux sandbox. */
#define INSIDE_LAUNCHER "/run/botmux-launch"
#define INSIDE_APT_SETTINGS "/run/botmux-apt.conf"
#define INSIDE_AUTHORITY "/run/botmux-authority.pem"
#define INSIDE_ROOTS "/run/botmux-roots.pem"
#define INSIDE_HELD "/run/botmux-held"
#define INSIDE_NOTE "/run/botmux-sandbox.txt"
#define INSIDE_PIN "/run/botmux-pin"
#define INSIDE_PINS "/run/botmux-pins"
#define INSIDE_SHIMS "/run/sbxbin"
#define INSIDE_MCP "/run/botmux-mcp"

/* In the data directory: the sessions' records and changes, and what they share with the daemon. */
#define SESSIONS_OWN "botmux-launch"
#define SESSIONS_DAEMON "sandboxes"
/* There too: the runs that were given no session, for as long as they last. */
#define SESSIONS_UNNAMED SESSIONS_OWN "/.running"
/* There too: the sessions that hold the private versions of such runs. */
#define SESSIONS_HELD SESSIONS_OWN "/.held"
/* There too: the layers of stores that belong to a project, and not to a session. */
#define STORES_DIRECTORY SESSIONS_OWN "/.stores"
/* There too: what has been withheld from each project, and what its owner has been told. */
#define WITHHELD_DIRECTORY SESSIONS_OWN "/.withheld"

/*
 * In a session's directory, under review. The copy of a path is at that path below COPY_ROOT. If
 * there is a COPY_WORK, that is an overlay's upper directory, and COPY_SHARED its lower one.
 */
#define COPY_ROOT "layers/root"
#define COPY_SHARED "layers/shared"
#define COPY_WORK "layers/work"

/* In a stores' layer: the changes to each path, at that path below it. */
#define STORES_UPPER "upper"

enum mode {
	MODE_OFF,
	MODE_ONCALL,
	MODE_SCRATCH
};

/* Where copy-on-write paths keep their changes. Changes on disk outlive the run. */
enum storage {
	STORAGE_NONE,
	STORAGE_TMPFS,
	STORAGE_DISK
};

/* In the policy's unit; 0 is no limit. */
struct limit {
	int64_t value;
	const char *origin;
};

struct limits {
	/* Of sandboxLimits. */
	struct limit memory, processes, cpu, time, temporary;
	/* scratchTmpfsSizeMb. */
	struct limit layers;
};

enum mount_kind {
	/* A path of the host, with the mounts below it. */
	MOUNT_BIND,
	/* The same, but its device nodes work. */
	MOUNT_DEVICE,
	/* The same path in an overlay's view, or in review's copy. */
	MOUNT_LAYER,
	/* A new tmpfs. */
	MOUNT_FRESH,
	/* A read-only directory that holds only the mounts below it. */
	MOUNT_EMPTY,
	/* A read-only file with its rule's content, or with none. */
	MOUNT_FILE,
	/* A new devpts. */
	MOUNT_TERMINALS,
	/* The terminal on standard output, if there is one. */
	MOUNT_CONSOLE,
	/* A directory of the host below an overlay in memory. */
	MOUNT_THROWAWAY,
	/*
	 * A directory whose changes go to plan->stores. Any source shows below them. One
	 * that is not its path is a bot's own, and takes the changes of a run with no session.
	 */
	MOUNT_STORE,
	/* A link, mounted over a file. */
	MOUNT_REDIRECT,
	/* An empty directory, mounted on another view of the source so that rmdir fails there. */
	MOUNT_PIN,
	/* These three are no mounts: they are created inside the mount around them. */
	MOUNT_LINK,
	MOUNT_DIRECTORY,
	/* A file with the content of its source's rule or its own; else with its source's. */
	MOUNT_COPY,
};

struct mount {
	const char *path;
	enum mount_kind kind;
	/* The host's path; for a link, its target. */
	const char *source;
	/* For a MOUNT_FILE that the guard makes, in place of its rule's. No record has it. */
	const char *content;
	bool is_directory, read_only;
	/* It is skipped inside an overlay, whose masks do its work. */
	bool only_without_overlay;
	/* A rename on the host can detach it or leave it stale, so the guard mounts it again. */
	bool is_guarded;
	/* Only the guard makes it, when something appears there. */
	bool is_deferred;
	/* A MOUNT_EMPTY in place of a host's directory, whose entries the guard keeps current. */
	bool has_entries;
	/* The permissions of MOUNT_FRESH and MOUNT_DIRECTORY; and of MOUNT_EMPTY, unless 0. */
	mode_t mode;
	/* If the inode is not 0, the source must still be this directory. */
	uint64_t device, inode;
	const char *origin;
};

/* In path_order(). */
struct mounts {
	struct mount *items;
	size_t count;
};

/* The driver of a layer is known only when it is mounted, and decides whether some are needed. */
enum layer_need {
	LAYER_ALWAYS,
	/* The home, which is faster with the kernel's driver alone than with FUSE. */
	LAYER_IF_FASTER,
	/* The project, unless the kernel's driver alone serves it from the layer above it. */
	LAYER_BELOW_FUSE,
};

struct planned_layer {
	const char *path;
	enum layer_need need;
	bool has_submounts;
	/* Where no driver can mount it, the host's directory is shown read-only. */
	bool may_be_read_only;
	/* The host cannot write there either, so any driver will do. */
	bool is_read_only;
};

/* A file that an overlay shows in place of the host's. */
struct given_file {
	const char *path, *content;
	/* As in a rule. */
	bool is_escaped;
	mode_t mode;
};

struct overlay_plan {
	/* A directory that the sandbox does not use. The overlays are mounted on a tmpfs there. */
	const char *mount_root;
	bool fuse_only;
	/* In a session of format 1, only the project's own layer tells where the project was. */
	bool project_apart;
	/* In path_order(). */
	LIST(struct planned_layer) layers;
	/* Mounts of the host that are to show as empty, and mounted files that show as copies. */
	struct strings emptied, copied;
	LIST(struct given_file) given;
	/* The git directory of a project below a layer, or NULL. */
	const char *git_dir;
};

/* What a sandbox's processes keep on Linux. */
struct privileges {
	/* A bit for each seccomp filter, and one for each capability. */
	unsigned filters;
	uint64_t capabilities;
};

/* Withheld files that git does not track, in a checkout whose index the sandbox shares. */
struct untracked {
	const char *git, *directory, *checkout;
	/* Relative to the checkout. */
	struct strings names;
};

/* A program that the launch may need: its path, or else why there is none. */
struct helper {
	const char *path, *missing;
};

enum farm_kind {
	FARM_DIRECTORY,
	FARM_LINK,
	/* With all that is below it, as far as the plan shows that. */
	FARM_CLONE,
	/* A file with its rule's content. */
	FARM_FILE,
	/* An empty, closed stand-in for something hidden, which git would take for deleted. */
	FARM_COVER
};

struct farm_entry {
	enum farm_kind kind;
	/* The host's path that it stands for, where it lies, and a link's target. */
	const char *path, *place, *target;
};

/* Each directory comes before what is in it. */
struct farm_entries {
	struct farm_entry *items;
	size_t count;
};

/* What macOS has in place of mounts. See platform/darwin/farm.h. */
struct farm {
	/* Resolved. layers and root are NULL where nothing is copy-on-write. */
	const char *run, *tmp, *home, *layers, *root;
	/* What lies below the root, and oncall's throwaway home, which is apart from that. */
	struct farm_entries held, throwaway;
};

/* The user who runs the launcher, and the one that the command sees. */
struct users {
	uid_t host_uid, uid;
	gid_t host_gid, gid;
	/* As in struct host. */
	bool privileged;
};

struct programs {
	/* Those of this release, resolved. */
	const char *launcher, *core, *review;
	struct helper bwrap, fuse_overlayfs, slirp4netns, haproxy;
};

/* What outlasts a run. Each is NULL where there is none. */
struct session_plan {
	const char *id, *directory, *outbox;
	/* The layer that keeps what oncall adds to its stores. */
	const char *stores;
	/* Where a link leads to the sandbox's view while it runs. */
	const char *view_link;
	/* A fresh directory whose schedules.json is kept like the host's. */
	const char *schedules;
};

struct secrets_plan {
	/* The files that were judged, or that `audit` is to judge; and what came of it. */
	struct suspects suspects;
	struct withheld withheld;
	LIST(struct untracked) untracked;
};

/* The rest of a plan in one system's terms. platform_lower() fills it in. */
struct lowered {
	struct mounts mounts;
	/* Where the core joins the mounts into one tree for bubblewrap. It covers the parent. */
	const char *tree;
	struct overlay_plan overlay;
	struct privileges privileges;
	struct farm farm;
	/* For bubblewrap or sandbox-exec, without the program's own name. */
	struct strings arguments;
};

struct plan {
	enum system system;
	enum mode mode;
	bool review;
	enum storage storage;
	/* The bot's id, and that of its CLI's profile or NULL. */
	const char *bot, *cli;
	struct users user;
	struct programs programs;
	struct session_plan session;
	struct cli_state state;

	/* The project as it was spelt, absolute. */
	const char *workdir;
	/* Resolved. The command starts in the directory: the project, or its clone. */
	const char *project, *directory, *home;
	/* Unless NULL, the command starts here, relative to the directory. */
	const char *subdirectory;
	/* These may hold secrets, so a session does not store them. */
	struct strings command, environment;

	struct rules rules;
	struct creations creations;
	/* For names in the project. What matched at the launch has a rule too. */
	struct patterns patterns;
	/* Missing paths that Seatbelt keeps the sandbox from making. No mount can do that. */
	struct strings forbidden;
	struct held_plan held;
	struct secrets_plan secrets;
	/* What review copies into the session: the project, other checkouts, its git directory. */
	struct strings copies;
	/* Those other checkouts, or the directories of them that are granted. */
	struct strings checkouts;
	/* On Linux, the repositories in which what the sandbox commits outlasts it. */
	struct strings git_dirs;
	struct network_plan network;
	struct limits limits;
	/* The size of each fresh directory: its limit, or else a quarter of memory. */
	uint64_t temporary_bytes;
	struct strings warnings;

	struct lowered lowered;
};

/* Each ends in NULL. */
extern const char *const system_names[];
extern const char *const mode_names[];
extern const char *const storage_names[];
extern const char *const mount_kind_names[];
extern const char *const layer_need_names[];
/* For base/record.h. */
extern const struct member plan_members[], pattern_members[];

/* After record_read(): sets each rule's outer. False if the plan is not well formed. */
bool plan_restore(struct plan *plan);
/* Where the command starts, given the plan's project or its directory. */
const char *plan_start(const struct plan *plan, const char *top);
/* Whether it is scratch without root, where every file has the one owner. */
bool plan_has_one_owner(const struct plan *plan);
/* The first of plan->copies that holds the path, or NULL. */
const char *plan_copy_of(const struct plan *plan, const char *path);
/* Whether the sandbox's changes to the path are held, in a copy or in a layer. */
bool plan_holds(const struct plan *plan, const char *path);
/*
 * Whether a file is shown with its secrets: the policy names it, or a directory in the project,
 * which is writable without that.
 */
bool plan_grants_whole(const struct plan *plan, const char *path);
/* The pattern that hides a path of the project, or NULL. */
const struct pattern *plan_pattern_of(const struct plan *plan, const char *path, bool is_directory);
/* ERROR_HELPER_MISSING if there is none. */
int helper_require(const struct helper *helper, struct error *error);
