botmux-launch(1)

# NAME

botmux-launch - run a coding CLI in a sandbox

# SYNOPSIS

*botmux-launch* [_OPTIONS_] [*--* _COMMAND_...]++
*botmux-launch* _SUBCOMMAND_ [_OPTIONS_] [_ARGUMENTS_]

# DESCRIPTION

*botmux-launch -- claude* runs Claude Code, or any other command, in a sandbox. The command works in
the current directory, called the _project_. If a protection cannot be set up, the command does not
start. There are three modes:

*oncall*
	The default. The command sees the project and your tools, without their secrets, and can write
	to the project. It reaches other machines, but no server on yours.

*scratch*
	The command sees the whole machine, and its writes are thrown away.

*off*
	No sandbox.

With *--review*, changes to the project wait until you _land_ them. A _session_ is a named series of
runs that share those changes.

An optional JSON _policy_ says what the sandbox gets. The botmux daemon, which connects chat groups
to coding CLIs, keeps a policy for each _bot_ in _~/.botmux/bots.json_.

# COMMANDS

Commands that act on a session take *--session* _ID_. You can leave it out when only one session of
the current project fits; if several do, they are listed. *close*, and any call with *--status*,
must name the session.

## Running

*run* [*--* _COMMAND_...]
	Runs _COMMAND_; by default the bot's CLI, or *$SHELL*. The word *run* is optional. The
	launcher's own messages go to standard error.

*resume* [*--* _ARGUMENT_...]
	Runs the session's last program again, with the same *OPTIONS FOR ONE RUN* plus any that you
	add. Claude Code, Codex, Gemini, opencode and Copilot continue their conversation. Arguments
	and the values of *--env* are not stored, so give them again. To drop an option, use
	*run --session*. The daemon's sessions cannot be resumed this way.

*enter* [*--* _COMMAND_...]
	Runs a second command, or *$SHELL*, in a running sandbox.

*allow* [*--ro*|*--rw* _PATH_] [*--publish* _PORT_] [*--save*] [_HOST_...]++
*deny* _HOST_...
	Opens or closes something for a running sandbox, until it ends. localhost:_PORT_ is a port on
	your machine; other hosts need *sandboxHosts* or *--allow*. *--publish* prints the port's
	address.

	A new path has its secrets withheld as at a launch, and hidden paths stay hidden. You must
	restart to grant a parent of the project or of a package store, or to make a checkout writable
	under review.

*status* [*--json*]
	Lists sessions and running sandboxes, with their waiting changes, published ports and refused
	destinations.

*log* [*--json*]
	Lists what a session did: runs, grants, checkpoints, landings, and the hosts that were refused
	or asked about. Hosts that were reached show only behind the gateway, as with *--allow*. The
	log has no variable values, arguments or URL paths, and keeps about a megabyte.

*close* *--session* _ID_ [*--force*]
	Stops the session and removes it, after saving commits and files that exist nowhere else. It
	fails if changes wait for review. *--force* closes anyway, and saves nothing. Closing twice is
	fine.

*close* *--idle* [_DAYS_]
	Closes every session, of any project or bot, that has been unused for _DAYS_ (default 7) and
	holds nothing: no change, commit, checkpoint, landing to undo or unsent message. Scratch on
	disk stays.

## Reviewing

*botmux-review*(7) explains these. They work while the sandbox runs, too. A _PATH_ covers everything
below it. A relative one starts at the current directory, or at the project if you are outside it.

*diff* [*--stat*|*--patch*|*--json*] [*--all*] [_PATH_...]
	Shows what *land* would do. *--stat*, the default, lists files, conflicts, commits and a
	digest. *--all* adds what scratch wrote outside the project, which never lands.

	*--patch* prints a patch for *git apply*. It cannot carry empty directories, Git LFS files, or
	permissions other than the execute bit. Name paths to leave out _.git_ and other checkouts,
	which *git apply* refuses.

*land* [*--expect* _DIGEST_] [*--overwrite*] [_PATH_...]
	Merges the changes into the project. If any file conflicts, nothing lands. With *--overwrite*,
	the sandbox's version wins conflicts at the given paths. With *--expect*, it lands only if the
	changes still have the digest that *diff* printed. If it is interrupted, run it again.

*undo*
	Takes back the last landing, so that its changes wait again. It fails if you have since edited
	one of those files, or if one is now hidden from the sandbox.

*discard* [_PATH_...]
	Drops the sandbox's changes. Without a _PATH_, that includes its commits and ignored files.
	*rewind* brings them back.

*merge*
	Brings your changes into the sandbox, with conflict markers for the agent to resolve.

*checkpoint* [_NAME_]
	Records the sandbox's files and git state.

*rewind* [_NAME_]
	Returns the sandbox to that checkpoint, or to the last one that differs. The project is not
	touched.

*fetch*
	Copies the sandbox's commits into your repository, or its submodules, as the branches
	*botmux/*_ID_*/*_BRANCH_. In place of _BRANCH_, you may see *detached*, *tags/*_NAME_ or
	*stash*. Annotated tags go below *refs/botmux/*_ID_. A later *fetch* replaces these branches,
	and fails if you have checked one out or committed to it.

## Inspecting

*plan* [*--json*] [*--platform* _SYSTEM_] [*--* _COMMAND_...]
	Shows what *run* would do, and changes nothing: each rule with its origin, what is withheld,
	the mounts and the network rules.

*explain* [*--json*] [*--platform* _SYSTEM_] _SUBJECT_...
	Says which rule decides a path or a destination. A path is *read-write*, *read-only*,
	*copy-on-write* or *hidden*. The answer is about your file: your _/tmp_ is hidden, though the
	sandbox has its own.

	A destination is _ADDRESS_[:_PORT_][/tcp|/udp] or _NAME_:_PORT_, with an IPv6 address in
	brackets. It is *allow*, *block* or *ask*. Names are not resolved, and nothing is sent.

*audit* [*--json*] [*--* _COMMAND_...]
	Lists the credentials that the sandbox would hold, without their values, and the line of policy
	that would withhold each. It has the blind spots of *botmux-secrets*(7).

*check* [*--json*]
	Lists the errors and warnings in a policy, by default in every bot of _bots.json_.

*doctor* [*--login*] [*--json*]
	Tries each mode on this machine, and says how to fix what fails. *--login* also has Claude Code
	and Codex ask their models for one word. That request goes to the real service, and is charged.

# OPTIONS

*--review*
	Works in a copy of the project. The same as *"sandboxReview": true*.

*--session* _ID_
	Names the session: up to 200 letters, digits, "\_" and "-".

*--from* _ID_[:_NAME_]
	Starts a new review session as a copy of another, or of its checkpoint _NAME_, with the
	conversations as they are now. *resume --from* _ID_ starts a second attempt with the same
	program.

*--mode* *off*|*oncall*|*scratch*
	Overrides *BOTMUX_SANDBOX* and the policy.

*--workdir* _DIR_
	The project. Overrides the policy.

*--repo*
	The project is the whole repository around the working directory.

*--policy* _FILE_
	A policy, or a _bots.json_. You can also give *-* for standard input, or the JSON itself, which
	other users can see with *ps*(1).

*--bot* _NAME_
	The entry of _bots.json_ with this *name* or *larkAppId*.

*--save*
	With *run*, *resume* or *allow*: keeps the options for this project. See *YOUR DEFAULTS*.

*--trace*
	When the command ends, lists the paths and hosts that it was refused, and the policy that would
	allow them. Read that before you use it, since the command chose what to try. Needs Linux and
	*strace*(1) 5.15.

*--status* _FILE_
	Appends events to _FILE_; see *JSON*. It must not be a link. Keep it out of the project.

*--data-dir* _DIR_
	Where sessions are kept. The default is *$SESSION_DATA_DIR*, then the path in
	_~/.botmux/.data-dir_, then _~/.botmux/data_.

*--daemon*
	The caller is botmux's daemon. See *botmux-daemon*(7).

*--platform* *linux*|*darwin*
	Plans for that system, with this machine's files.

*--help*, *--version*
	Each command has its own *--help*. *help commands* lists them.

# OPTIONS FOR ONE RUN

These add to any policy, and need a sandbox. Those with a value can be repeated. *plan*, *explain*
and *audit* take them too.

*--ro* _PATH_, *--rw* _PATH_, *--hide* _PATH_
	Makes a path read-only, writable or hidden.

*--env* _NAME_[=_VALUE_]
	Passes your variable in, even a secret, or sets it. A final *\** matches a prefix. Other users
	can see a _VALUE_ with *ps*(1). botmux's own secrets are refused.

*--allow* _HOST_
	Adds to *sandboxHosts.allow*. With no other list, all other hosts are then blocked.

*--offline*
	No network, whatever the policy says. *--host-port* still opens its port.

*--host-port* _PORT_
	Opens a TCP port of your localhost to the sandbox.

*--publish* [_HOST_:]_PORT_|*auto*:_PORT_|*auto*
	Shows a TCP port of the sandbox at your 127.0.0.1. See *botmux-network*(7).

*--host-network*
	Shares your network, and every server on it.

# YOUR DEFAULTS

Without *--policy* or *--bot*, the policy is _~/.config/botmux-launch/policy.json_ plus this
project's file in _projects/_ beside it. Lists add up, and otherwise the project's file wins. No
sandbox can read or change them. *--save* writes the project's file:

```
botmux-launch --review --ro ~/Screenshots --save -- claude
botmux-launch allow --save localhost:5432
```

It keeps *--mode*, *--review*, *--repo* and the options for one run. It refuses *--mode off* and a
variable's value. A saved host blocks all unlisted ones, and a saved *--publish* stops other ports
from appearing by themselves.

To take an option back, edit the file; for _/home/ann/app_ it is _projects/home+ann+app.json_. To
skip both files once, give *--policy '{}'*. No file in a project is ever read as a policy unless you
name it.

# SESSIONS

A run without *--session* gets one automatically if it keeps changes on disk or asks about hosts.
That session closes by itself if the run leaves nothing. Other running sandboxes are listed as
*run-*_PID_.

A session has one run at a time; use *enter* for a second command. It keeps the project and the
policy that it began with, and gains the paths, variables, hosts and ports that you *--save* later.
The values of *env* are never stored: a resume reads them from the policy again, or else from the
environment.

To change a session's policy, resume with *--policy* and a single object. The mode, review, project
and storage cannot change, and changes that wait cannot be hidden or made read-only: such a resume
is refused. With *--bot*, an array or *--daemon*, the session keeps its first policy, and warns of a
difference.

If you move the project, move it back to reach its changes. Later releases open the sessions of
earlier ones. A damaged or newer session is refused, and left as it is.

# SIGNALS

Ctrl-C, Ctrl-Z and window changes reach the command as they would outside. The launcher keeps its
pid, shows in *ps*(1) as *botmux-core*, and passes on every signal except SIGSTOP.

SIGTERM and SIGHUP go to every process in the sandbox, and SIGKILL follows after three seconds. When
the command ends or the launcher is killed, everything is killed at once. No process or mount
remains after five seconds, unless a worktree is being saved; see *botmux-policy*(5).

If the command dies of Ctrl-C, so does the launcher, which stops a shell loop around it. A caller
that gave it its own terminal gets status 130. As a systemd unit's main process, it likewise dies of
SIGTERM if its command did.

# EXIT STATUS

[[ the command's
:[ It ran. 128+_N_ if signal _N_ killed it.
|  1
:  *check* found an error, *explain* something hidden or blocked, *audit* a credential, or *doctor* a failure other than a limit; or *land*, *undo*, *rewind*, *fetch* or *close* could not proceed.
|  124
:  The time limit ended the command.
|  125
:  Wrong usage or a refusal, and the command did not start; or a helper died.
|  126, 127
:  The command is not executable, or was not found.

# JSON

Fields may be added, but never change. Times are seconds since 1970. Bytes that are not UTF-8 become
U+FFFD.

## --status

```
{"event":"ready","pid":4711,"mode":"oncall","session":"s1",
 "root":"/proc/4713/root","outbox":"/home/ann/.botmux/data/sandboxes/s1/outbox",
 "project":"/home/ann/app","review":false}
{"event":"guard","path":"/home/ann/app/.env"}
{"event":"held","path":"/home/ann/app/.envrc"}
{"event":"connection","host":"example.com","port":443,"verdict":"ask"}
{"event":"port","port":3000,"hostPort":3000}
{"event":"error","code":"policy-invalid","message":"bots.json:3:14: ..."}
```

*ready*
	The command is about to start. You can read the sandbox's files below *root*, but do not follow
	links there: they can lead to your own. *session* and *outbox* may be null.

*guard*
	A hidden or read-only path was replaced, and is protected again.

*held*
	A file waits for *land*; see *botmux-held*(7).

*connection*
	A verdict (*allow*, *block* or *ask*), once for each of the first 4,096 destinations. *allow*
	comes only behind the gateway, or as an answer.

*port*
	A port was published.

An *error* can follow *ready*. Events other than those two are dropped if the file is a pipe that
nobody drains.

## Error codes

[[ *usage*
:[ Wrong command line or variable.
|  *policy-unreadable*
:  The policy cannot be read.
|  *policy-invalid*
:  The policy has an error.
|  *bot-unknown*
:  No such bot.
|  *bot-ambiguous*
:  Several bots fit.
|  *backend-unsupported*
:  *backendType* cannot be sandboxed.
|  *unsupported*
:  This system cannot enforce the policy.
|  *workdir-refused*
:  The project is missing, hidden or too wide.
|  *path-refused*
:  A path cannot be granted or made.
|  *credentials-invalid*
:  A credential cannot be read or stored.
|  *helper-missing*
:  A required program is not installed.
|  *helper-died*
:  It died, or did not start within 20 seconds.
|  *namespaces-forbidden*
:  User namespaces are forbidden.
|  *sandbox-failed*
:  Building the sandbox failed.
|  *network-failed*
:  Setting up the network failed.
|  *proxy-refused*
:  A proxy does not fit *proxyMode* or the gateway.
|  *port-taken*
:  A port is in use.
|  *limit-unenforceable*
:  This machine cannot enforce a limit.
|  *timeout*
:  The time limit passed.
|  *session-unknown*
:  No such session.
|  *session-running*
:  Another run has the session.
|  *session-stopped*
:  The session is not running.
|  *session-damaged*
:  Its directory is damaged.
|  *session-newer*
:  A newer release made it.
|  *changes-pending*
:  Waiting changes would be lost.
|  *conflict*
:  A conflict, a wrong digest, or nothing to rewind.
|  *command-not-executable*
:  The command cannot be run.
|  *command-not-found*
:  The sandbox has no such command.
|  *system*
:  A system call failed.

## --json

*check*
	*valid*; *bots*, each with *id*, *name*, *valid*, *mode*, *review*; *faults*, each with
	*severity* (*error*, *warning*), *code*, *bot*, *file*, *line*, *column*, *field*, *message*.

*audit*
	*credentials*, each with *kind* (*variable*, *login*, *settings*, *file*), *place*, *what*,
	*withhold*.

*doctor*
	*ok*; *checks*, each with *name*, *ok*, *optional*, *code*, *message*. The names are *oncall*,
	*scratch*, *scratch-disk*, *review*, *offline*, *network-policy*, *limit-memory*,
	*limit-processes*, *limit-cpu*, *limit-time*, *limit-tmp*, *gateway*, *login-claude* and
	*login-codex*; on Linux also *capabilities* and *nested-sandbox*. *botmux-macos*(7) has more.

*status*
	*sessions*, each with *session*, *state* (*running*, *stopped*, *damaged*, *new*), *running*,
	*pid*, *mode*, *review*, *storage*, *bot*, *project*, *policy*, *program*, *created*,
	*lastUsed*, *bytes* (what closing would free), *pending*, *commits*, *ignoredPaths*,
	*hasHistory* (something to rewind or undo), *blocked* and *waiting* (destinations), and
	*ports*, each with *port*, *hostPort*. *code* and *message* report a failure to read it.

*log*
	*session*; *entries*, each with *time*, *kind*, *detail*. The kinds include *run*, *exit*,
	*grant*, *deny*, *reached*, *refused* and *asked*.

*explain*
	*subjects*, each with *subject*, *verdict*, *rule*, *origin*.

*diff*
	*session*, *digest*, *insertions*, *deletions*; *ignored* (a count) and *ignoredPaths*;
	*directories* (empty ones); *skipped*, each with a *reason*; *outside*, with *--all*;
	*commits*, each with *id*, *branch*, *subject* and perhaps *repository*.

	*files*, each with *path* (absolute in another checkout), *status* (*added*, *modified*,
	*deleted*), *insertions*, *deletions*, *binary*, *mode* and *oldMode* (as in git). Where they
	apply: *merged*, *conflict* (a sentence), *undoesUncommitted*, *runBy* (a tool that runs
	commands from it), and *pathHex* (a name that is not UTF-8).

*plan*
	*platform*, *mode*, *review*, *bot*, *cli*, *project*, *start* (the command's directory),
	*command*, *limits*, *variablesSet*, *variablesRemoved*, *warnings*; *copies* (what review
	copies); *withheld*, with *variables*, *files*, MCP *servers* and *unlisted* (by a strict
	*envPolicy*); *rules*, each with *path*, *access*, *source*, *exists*, *origin*.

	*network* (*host*, *loopback*, *gateway*, or *policy* for zones and oncall's own);
	*publishesAll*; *hostPorts* and *publishPorts*, each with *port*, *origin* and perhaps
	*hostPort* or *address*. *gateway* has *otherwise*, *proxy*, *roots*; *hosts*, each with
	*host*, *verdict*, *origin*; and *credentials*, each with *name*, *source* and *requests*
	(*host*, *methods*, *paths*).

	The rest is for debugging, and its contents may change: *stores*, *bwrap*, *ruleset*; *layers*,
	each with *path*, *need*; *mounts*, each with *path*, *kind*, *source*, *readOnly*, *origin*,
	*guarded*, *deferred*, *onlyWithoutOverlay*; on macOS *farm*, *parameters*, *profile*.
	_docs/internals.md_ explains the values.

# ENVIRONMENT

*BOTMUX_SANDBOX*
	*1*, *oncall* or *scratch* forces a mode. Empty, *0* and *false* change nothing.

*BOTMUX_HOME*, *BOTS_CONFIG*, *SESSION_DATA_DIR*, *XDG_CONFIG_HOME*
	Replace _~/.botmux_ (the _botmux home_), _bots.json_, the data directory and _~/.config_.

*HOME*
	The home whose secrets are hidden.

*NO_COLOR*, *PAGER*
	For *diff* and *plan* at a terminal. The default pager is *less*; empty means none. Colours,
	summaries and hints never go to a pipe or a file.

# FILES

_~/.config/botmux-launch/_
	Your defaults.

_<data dir>/botmux-launch/_
	A directory for each session; _.saved_, with what *close* saved; and _.stores_, with the
	packages that sandboxes installed. You can remove a directory in _.stores_ that no sandbox is
	using.

_<data dir>/sandboxes/ID/outbox_
	Where *botmux send* leaves messages for the chat.

_<botmux home>/bots/<id>/_
	A bot's cache, and its CLI's login and state.

_<prefix>/share/doc/botmux-launch/docs/_
	Guides by task, and notes for contributors.

# EXAMPLES

Ask before you run:

```
$ botmux-launch explain README.md ~/.ssh/id_ed25519 | cut -c 1-13
read-write
hidden
```

Hold changes, and land some of them:

```
$ botmux-launch --review --session try -- sh -c 'echo 1 > good; echo 2 > bad'
botmux-launch: 2 changes wait; next: `botmux-launch diff --session try`, then `land --session try`
$ botmux-launch land good
landed 1 file of session try; `botmux-launch undo` takes that back
$ ls
README.md
good
```

# SEE ALSO

[[ *botmux-policy*(5)
:[ Policy fields, and what oncall shows
|  *botmux-sandbox*(7)
:  Promises, limits and figures
|  *botmux-review*(7)
:  Merging and landing
|  *botmux-secrets*(7)
:  What oncall withholds
|  *botmux-cli*(7)
:  A CLI's login, settings and conversations
|  *botmux-held*(7)
:  Hooks and settings that wait for *land*
|  *botmux-network*(7)
:  Ports, hosts and credentials
|  *botmux-daemon*(7)
:  The daemon and the Node module
|  *botmux-macos*(7)
:  What differs on a Mac
