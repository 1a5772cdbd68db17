botmux-cli(7)

# NAME

botmux-cli - a coding CLI's login, settings and conversations in the sandbox

# DESCRIPTION

Log in to your CLI as usual, outside. Then run *botmux-launch -- claude*, or *codex*.

The CLI works, but sees only a placeholder for its login. It has your settings, instructions,
skills, plugins, MCP servers and this project's conversations. What it changes stays in a state of
its own. A _bot_, which is a policy with a *name* or a *larkAppId*, gets only your settings.

The CLI is recognised by the command's name, or by the policy's *cliId*. So if you start it from a
shell inside, set *cliId*.

# THE LOGIN

In oncall, the gateway of *botmux-network*(7) adds the real login to requests for the model's API.
*doctor --login* checks that yours works this way. These stay outside:

Claude Code
	A subscription, an API key, the key that *apiKeyHelper* prints, and the plain key of Bedrock,
	Mantle, Claude on AWS or Foundry.

Codex
	A ChatGPT login, an API key, a personal token, and the key of the provider in _config.toml_.

Other CLIs
	The usual key variables of Anthropic, OpenAI, Gemini, Copilot, OpenRouter, DeepSeek and a dozen
	more. Each goes to its provider, or to its *\_BASE_URL*. If only the CLI's settings name the
	server, pass the key with *--env*.

Your own base URL works too, even plain HTTP to a local router. An expired subscription is renewed
outside by your own *claude* or *codex*, which must be in *PATH*. The login works only for the API
paths that *plan* lists, so your account's connectors and apps are out of reach.

If a login cannot stay outside, the launch is refused, and says how to let it in. That happens with
a SOCKS proxy, an https base URL with a bare address, settings that the sandbox can write, and a
Codex key that a command fetches. For Bedrock's and Vertex's signed logins, pass their variables
with *--env*.

With no login at all, you can log in inside. The sandbox can read that login.

## Letting it in

Scratch, *--host-network* and *"sandboxLogin": "inside"* give the sandbox your key, or your
subscription's access token. It is renewed outside before it expires; if the server refuses it
earlier, use the CLI once outside. A login in Codex's keyring cannot be let in. In scratch,
*"sandboxCredentials": ["cli"]* keeps the login outside.

*--env* and *sandboxPassEnv* let the real key in too, if they name its variable.

The refresh token never enters a sandbox, because a second holder would log you out.

## A bot's own login

Give it a key in *env*, or use one of these. Both also apply with the mode off.

*credentialsSourceDir*
	Claude Code uses _<dir>/claude/.credentials.json_, and ignores the caller's
	*ANTHROPIC_API_KEY*. A missing or invalid file refuses the launch.

*codexAuthSync*
	With *"isolated"*, Codex uses the login and settings in _<botmux home>/bots/<id>/codex_. Log in
	with *CODEX_HOME* set to that. Scratch is refused.

Otherwise a login in the bot's directory is used if it is newer than yours.

# THE STATE

In oncall, each session has its own state for the CLI, which *CLAUDE_CONFIG_DIR* or *CODEX_HOME*
names. Runs without a session share one per bot and project. Scratch uses your own directories, and
throws its changes away.

Settings
	Copies of yours, without secrets. A change inside lasts until you change the same setting
	outside, or for TOML and YAML the same file. To keep a file out, hide it by its own name.

Instructions, skills, plugins and MCP servers
	Yours, read-only. The CLI can add its own, except plugins: install those outside. If an MCP
	server needs a key, have it read a variable, and pass that with *--env*. If it needs more
	files, use *--ro*.

	*"sandboxCliFiles": false* takes these and your conversations away. For a bot, true shows the
	instructions and skills.

Conversations
	Copies of this project's newest 500, up to 64 MiB, any whose id is in the command, and Claude
	Code's memory of the project. Nothing goes back to your own CLI. *close* keeps a session's
	conversations for later sandboxes in the project.

Claude Code, Codex, Gemini, opencode and Copilot also get a note that says what is withheld, and
what to ask you for.

With *"sandboxCliState": "shared"*, all of a bot's sessions share the state in the bot's directory.
Each chat can then read the others, and plant hooks for them.

Codex is started without its background server. If you start it from a shell inside, give it
*--no-daemon*.

# OTHER CLIS

They get copies of their settings and login files, so the sandbox can read such a login. When they
renew it, the new tokens are written back to yours, in scratch too, so that you stay logged in. A
sandbox could write a stranger's tokens there.

Only Gemini and Copilot get this project's conversations. opencode keeps its own in one database,
which *close* sets aside if the project already has one. To give a CLI your own directory, grant it,
as with *--rw ~/.local/share/opencode*.

The sandbox writes directly to these directories in your home:

[[ Always
:[ _.gemini/antigravity-cli .local/share/kiro-cli .omp/agent .local/share/bytedcli_
|  With *--daemon*
:  _.local/share/opencode .cursor/chats .cache/coco .trae/cli .hermes .grok/sessions .genius/projects .reasonix/projects .dsh/botmux .dsh/sessions_

Claude Code, Codex and Gemini are tested at work; opencode and Copilot only to start. If another CLI
lacks a path, *--trace* finds it.

# SEE ALSO

*botmux-launch*(1), *botmux-policy*(5), *botmux-network*(7)
