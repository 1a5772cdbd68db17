botmux-policy(5)

# NAME

botmux-policy - what a sandbox shows, keeps and may reach

# DESCRIPTION

A policy is a JSON object, alone or in the array of botmux's _bots.json_. Every field is optional.
*check* validates a policy, and *plan* shows its effect.

```
{
  "name": "helper",
  "cliId": "claude-code",
  "sandbox": "oncall",                         // or "scratch"
  "sandboxReadonlyPaths": ["~/docs/runbooks"],
  "sandboxHidePaths": ["/opt/confidential"],
}
```
Comments and trailing commas are fine, and null means absent. A file may have up to 4 MiB, 64 levels
and 300,000 values. botmux's other keys are ignored, but a repeated field, a wrong letter case or an
unknown key that starts with *sandbox* or *scratch* is refused.

For editors, there is a JSON Schema in _<prefix>/share/botmux-launch/botmux-policy.schema.json_.
*check* finds more than it does.

# MODE

*sandbox*
	*"oncall"* or true, *"scratch"*, or *"off"* or false. A single object defaults to oncall. *An
	entry of an array defaults to off*, as in botmux, with a warning.

*readIsolation*
	True means oncall.

*sandboxReview*
	True holds changes to the project until *land*; see *botmux-review*(7).

*scratchStorage*
	*"tmpfs"*, the default, is gone at exit. *"disk"* lasts until *close*. Review always uses disk.

*scratchTmpfsSizeMb*
	How much scratch may write to memory. The default, 0, means half of it.

*scratchUser*
	*"root"*, the default, or *"self"* for programs that refuse root, such as *initdb*.

*sandboxOverlay*
	*"auto"*, or *"fuse"* for the slower fuse-overlayfs. See *botmux-sandbox*(7).

*backendType*
	A sandbox needs *"pty"* or *"tmux"*, if this is set.

# THE BOT AND ITS CLI

*name*, *larkAppId*
	Either makes the policy a _bot_, which gets stricter defaults than you do at a shell. The bot's
	id is *larkAppId* (letters, digits, dots, dashes and underscores), else its name, else
	*default*.

*workingDirs*, *workingDir*, *defaultWorkingDir*
	The project, in that order. Of a list, or a *workingDir* with commas, the first counts. Oncall
	refuses _/_, your home and its parents, and the botmux home.

*sandboxProject*
	*"directory"*, the default, or *"repository"* for the git checkout around it, as in a monorepo.

*cliPathOverride*
	The command, when none is given.

*cliConfigDir*
	Your directory for Claude Code, in place of _~/.claude_.

*codexProfile*
	The Codex profile to show and use.

*sandboxLogin*
	*"outside"*, the default in oncall, or *"inside"*. *botmux-cli*(7) explains this and the next
	four.

*sandboxCliState*
	*"session"*, the default, or *"shared"* among the bot's sessions.

*sandboxCliFiles*
	Whether your instructions and skills show. True by default, except for bots.

*credentialsSourceDir*
	A directory with the bot's own login for Claude Code.

*codexAuthSync*
	*"shared"*, the default, or *"isolated"* for the bot's own Codex login.

*apiOnly*, *sandboxWithholdBotSecret*
	With *--daemon*, the first withholds some grants, and the second makes uploads read-only. The
	bot's secret is always withheld.

*assistantMode*, *protectedResults*
	Not supported. True refuses *--daemon*.

*promptInjection*
	*"default"*, or *"none"*, which lets the transcripts of cursor and antigravity reach the host,
	and refuses scratch for them.

*cliId*
	Says which CLI this is; by default the command's name does. An unknown one gets a warning. In
	oncall, the session gets its own version of these directories in your home. The XDG variables,
	*GEMINI_CLI_HOME* and *COPILOT_HOME* move them.

```
cliId        command       state
claude-code  claude        .claude
codex        codex         .codex
codex-app    codex         .codex
cursor       cursor-agent  .cursor .config/cursor
gemini       gemini        .gemini
antigravity  agy           .gemini
opencode     opencode      {.config,.local/share,.local/state}/opencode
opencode2    opencode2     as opencode
mtr          mtr           as opencode
mimocode     mimo          {.config,.local/share,.local/state}/mimocode
aiden        aiden         none
coco         coco          .trae/cli .cache/coco
traex        traex         .trae/cli
codem        codem         .codem
copilot      copilot       .copilot
doubao       doubao        .doubao-cli .local/share/doubao_cli
dsh          dsh           .dsh
dsh-tui      dsh-tui       .dsh .dsh-tui
ebsd         ebsd          .ebsd
genius       genius        .genius
grok         grok          .grok
hermes       hermes        .hermes
kimi         kimi          .kimi-code (its bin is read-only) .kimi
kiro-cli     kiro-cli      .kiro .local/share/kiro-cli
minimax      mcode         .minimax .mmx
mir          mircli        .mira .miramcp
mira         mira          none
mojo         mojo          .mojo
oh-my-pi     omp           .omp/agent
pi           pi            .pi/agent
reasonix     reasonix      .reasonix
relay        relay         .relay .local/share/bytedcli
seed         seed          .claude-runtime .local/share/bytedcli
zcode        zcode         .zcode
```
# PATHS

*sandboxHidePaths*, *readDenyExtraPaths*, *scratchDenyPaths*, *sandboxPaths.deny*
	Hidden in both modes: the path is empty or missing.

*sandboxReadonlyPaths*, *sandboxPaths.readOnly*
	Read-only. Not _/_, _/run_ or _/dev_.

*sandboxPaths.readWrite*
	Writable. Not those, nor your home, the botmux home or a directory above them. In scratch, and
	for checkouts under review, the writes go to a copy. Review does not hold other paths.

*sandboxHidePatterns*
	Names to hide in the project; see *Patterns*.

A path is absolute or starts with _~/_, and has no wildcards. A missing grant is skipped. A list
holds up to 10,000 paths, each up to 128 names deep and none in _/proc_. On Linux, up to 2,000 may
need a mount.

The deepest rule wins. For the same path, your policy beats the built-in rules, and otherwise the
stricter wins. Nothing reopens a _mandatory_ path. Rules follow symbolic links, but in oncall a
grant does not follow one out of a place that the sandbox can write.

## Patterns

```
"sandboxHidePatterns": ["@secrets", "/config/prod*", "!ca.pem"]
```
Up to 1,000 patterns as in *gitignore*(5), from the top of the project, with up to 1,900 matches.
*@secrets* stands for:

```
.env .env[._]* .env-* *.env *.env~ .envrc .dev.vars *.pem *.key *.p12 *.pfx *.jks
*.keystore id_rsa id_dsa id_ecdsa id_ed25519 .netrc .pypirc .pgpass .htpasswd
.git-credentials credentials.json service-account*.json kubeconfig
secrets.json secrets.toml secrets.yaml secrets.yml *.tfstate *.tfstate.backup
!.env*example !.env*sample !.env*template !.env.dist !example.env !sample.env
```
Ignored directories are searched too, but not _.git_, and not _node_modules_ or _site-packages_
unless a pattern names them.

In plain oncall a new match is hidden whoever makes it, so a test that writes a _\*.key_ cannot read
it back. Under review and in scratch, the sandbox can use a match that it makes, but that never
lands.

## Hidden files and git

Inside, git treats a hidden file as unchanged or ignored, and never commits its empty stand-in. If
it is tracked, git's history still shows it, and the launch warns. *git reset --hard*, *git
checkout .* and *git stash* then fail, because they cannot replace it. Use *!* to show tracked files
that are not secret.

## What oncall shows

Your home, _/tmp_, _/var/tmp_, _/run_ and _/dev/shm_ start empty, and are thrown away. On Linux,
the work in a git worktree that lies there at the end is committed to a new branch,
*saved-*_NAME_*-*_ID_. Ignored files, the names of *@secrets* and other repositories are left out.
That gets 30 seconds; but only until 4.5 seconds after a SIGTERM or *close*, and none after SIGKILL.

*plan* lists everything else, with its origin:

Writable
	The project, its git directory, the CLI's state and the outbox. Hooks and tool settings are
	held; see *botmux-held*(7).

Read-only
	_/usr_, _/etc_, _/opt_, Nix, Guix and snaps; your shell's start-up files; and the settings of
	git and other tools. Secrets are taken out; see *botmux-secrets*(7).

	Also the command, the programs in *PATH* with their installations, what *JAVA_HOME* and similar
	variables name, and the Python of the project's _.venv_. So keep directories that a bot can
	write to out of *PATH*.

Hidden unless granted
	_.azure .gnupg .netrc .git-credentials .npmrc .pypirc .kube .docker/config.json .password-store .1password .config/{gh,glab-cli,gcloud,op,1Password} .config/git/credentials .cargo/credentials\* .gem/credentials .m2/settings\*
	go/src .gradle/{gradle.properties\*,init.gradle\*,init.d,daemon}_, and a snap's data. For root,
	also system secrets such as _/etc/shadow_.

Mandatory: always hidden
	_~/.ssh_, _~/.aws_, _~/.config/botmux-launch_ and botmux's secrets. You can grant _config_,
	_known_hosts_ and _\*.pub_ in _~/.ssh_, read-only and by name.

Git does not sign commits unless you grant an agent's socket. Snaps run on the host's libraries,
which a strictly confined one may not suit.

## Stores

A _store_ is where a tool keeps its packages, such as _~/.cargo_, _~/.nvm_ or _~/.cache/pip_. Oncall
sees your stores, and can install into them. Its changes go to a _layer_ that later runs see, and
your own files stay as they are. The rest of _~/.cache_ and _~/.local_ starts empty, and lasts too.

Logins, logs, build caches and clones of other repositories do not show. For a private dependency,
grant its clone, as with *--ro ~/.cargo/git*. A bot also does not see npm's and uv's caches, Maven's
_repository_, or Go's modules if you set *GOPRIVATE*.

Each project has a layer, and a second for review. It is removed after 90 days without use. A bot
has one per session, so that one chat cannot plant a package for another. Each session starts with
the _~/.cache_ and _~/.npm_ that the bot's runs without a session have filled.

- If two runs share a layer at once, the second one's changes are thrown away. So are changes to
  your stores if the data directory is on NFS or an overlay.
- A tool that the sandbox has updated hides your later updates. For one in *PATH*, a launch at a
  terminal usually says so. Remove the layer that *plan* names. For this reason Claude Code's
  updater is off.
- A store cannot be removed, so *pre-commit clean* fails. Renaming one of your directories in it
  gives EXDEV.

## botmux's secrets

These are hidden in both modes. *plan* lists the paths.

- The policy's file, _bots.json_, *$BOTMUX_COMPANION_SECRET_FILE*, and their backups. A single
  policy without secrets or *env* is only read-only, so you can keep it in the project.
- The files at the top of the botmux home, the bots' directories and logins, and plugins' private
  data.
- Other sessions, and the keys and tokens in the data directory.
- lark-cli's directories.

# ENVIRONMENT

*env*
	Variables to set: strings, numbers or booleans.

*sandboxPassEnv*
	Names to pass in, even secrets. A final *\** matches a prefix.

*envUnset*
	Names to remove. This overrides *sandboxPassEnv*.

*envPolicy*
	With *mode* *"strict"*, only the names in *inherit* and *sandboxPassEnv* pass, beside the
	basics: *PATH*, *HOME*, *USER*, *LOGNAME*, *SHELL*, the locale, the terminal, temporary and XDG
	directories, and botmux's own. The default is *"inherit"*.

No sandbox gets these, or any variable that holds a bot's *larkAppSecret*:

```
LARK_APP_ID LARK_APP_SECRET ONCALL_SERVICE_SECRET BOTS_CONFIG
BOTMUX_COMPANION_{SECRET_FILE,BOT_APP_ID} BOTMUX_DASHBOARD_FEISHU_H5_*
BOTMUX_HOST_RELAY_AUTHORIZED LARKSUITE_CLI_DATA_DIR TMUX TMUX_PANE
NODE_CHANNEL_{FD,SERIALIZATION_MODE} CLAUDECODE CLAUDE_PID
CLAUDE_CODE_{CHILD_SESSION,SESSION_ID,ENTRYPOINT,EXECPATH}
```

*GITHUB_TOKEN* and *GH_TOKEN* are removed unless you pass them by name. Oncall also removes other
secrets, and pointers such as *SSH_AUTH_SOCK* and *KUBECONFIG*.

The launcher sets *SESSION_DATA_DIR*, *BOTMUX_SANDBOX_NOTE*, *BOTMUX_SEND_RELAY* with a session,
*BOTMUX_READ_ISOLATION=1* in oncall, and *IS_SANDBOX=1* where Claude Code would find itself root.
Where they are needed, it also sets *NO_PROXY*, *pnpm_config_store_dir*, *SCCACHE_SERVER_PORT*,
*SCCACHE_SERVER_UDS*, *GIT_CONFIG_COUNT* and *GIT_CONFIG_PARAMETERS*. *plan* names every change.

# NETWORK

*botmux-network*(7) explains these.

*sandboxNetwork*
	False turns the network off.

*sandboxHostNetwork*
	True shares your network, and lets the CLI's login in. It cannot be combined with a field that
	limits the network.

*sandboxHostPorts*
	Up to 256 TCP ports of your localhost to open. *--offline* closes these, but not those of
	*--host-port*.

*sandboxPublishPorts*
	Up to 256 TCP ports to show at your 127.0.0.1, or *"auto"* for all. That is the default in
	oncall, except for bots.

*sandboxHosts*
	The hosts that can be reached: *allow*, *deny* and *otherwise*.

*sandboxCredentials*
	Keys that stay outside: *"cli"*, *"github"*, and objects with *env*, *hosts*, *methods*,
	*paths*, *header*, *otherLogins*, *file* and *command*.

*sandboxNetworkPolicy*
	A filter by address: *version*, *public* and *private* (each a *mode*, and *rules* with *cidr*,
	*protocol* and *ports*), *dnsServers*, *hostPorts*, *publishPorts* and *proxyMode*. A rule with
	a *domain* is refused: use *sandboxHosts*.

*sandboxDns*
	*"host"* uses your resolver in place of *dnsServers*.

With the mode off, hosts, credentials, a network policy, review and limits are refused.

# LIMITS

*sandboxLimits* is an object of positive whole numbers. A limit that this machine cannot enforce
refuses the launch; *doctor* says which it can. A run that hits a limit usually ends with a warning.

*memoryMb*
	All memory, including temporary files. Past it, the kernel kills the largest process.

*processes*
	Processes and threads at one time.

*cpuPercent*
	CPU time; 100 is one core.

*timeoutSeconds*
	Then the sandbox is ended, with status 124.

*tmpSizeMb*
	The size of each of _/tmp_, _/var/tmp_, _/dev/shm_, _/run_ and oncall's home. The default is a
	quarter of memory. Only *memoryMb* bounds a hostile command's memory.

# SEE ALSO

*botmux-launch*(1), *botmux-sandbox*(7), *botmux-cli*(7), *botmux-network*(7)
