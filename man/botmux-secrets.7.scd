botmux-secrets(7)

# NAME

botmux-secrets - what oncall withholds, and how to pass it in

# DESCRIPTION

Oncall takes the secrets out of your variables, your shell's and tools' settings, and the project.
You need no policy for this. Scratch does not do it.

```
$ echo 'API_TOKEN=k3Xq9vLm2Rt7Wz4b' > .env; echo 'PORT=3000' >> .env
$ HF_TOKEN=hunter2 botmux-launch -- sh -c 'cat .env; echo "[$HF_TOKEN]"'
botmux-launch: withheld: the secret variables HF_TOKEN (--env NAME passes one); the secrets in .env (--ro PATH shows a file whole); `botmux-launch plan` lists them
API_TOKEN=
PORT=3000
[]
$ HF_TOKEN=hunter2 botmux-launch --env HF_TOKEN --ro .env -- sh -c 'head -1 .env; echo $HF_TOKEN'
API_TOKEN=k3Xq9vLm2Rt7Wz4b
hunter2
```

You see that notice at a terminal, when the list has changed. *plan* always shows the list, and
*audit* looks for what is left. The agent finds it in the file that *BOTMUX_SANDBOX_NOTE* names.

[[ *To pass in*
:[ *For one run*
:[ *In a policy*
|  A variable
:  *--env* _NAME_
:  *sandboxPassEnv*
|  Another value
:  *--env* _NAME_=_VALUE_
:  *env*
|  A file, to read
:  *--ro* _PATH_
:  *sandboxReadonlyPaths*
|  A file, to change
:  *--rw* _PATH_
:  *sandboxPaths.readWrite*

Name the file itself. *--rw* also takes a directory in the project, such as one of test keys. To let
a sandbox use a key without seeing it, see *botmux-network*(7).

# WHAT COUNTS AS A SECRET

- A value whose name has a word such as *TOKEN*, *PASSWORD*, *SECRET* or *API_KEY*. Names like
  *TOKEN_URL* and *PUBLIC_KEY* do not count.
- A known kind of token, a private key, or a long random string.
- A password within a value, as in a URL or *--api-key* _X_.

Numbers, booleans, paths and references such as *$TOKEN* never count. Mistakes happen both ways;
*botmux-sandbox*(7) has the rates. For a bot that strangers steer, add a strict *envPolicy* and
*"sandboxHidePatterns": ["@secrets"]*, which go by name alone.

# VARIABLES

A secret variable is removed. One that sets up a tool, such as *PIP_INDEX_URL* or *https_proxy*,
loses only its password. Variables in the policy's *env* or *envPolicy.inherit* pass unchanged.

The key for the CLI's model becomes a placeholder that works, even if those set it. Only *--env* and
*sandboxPassEnv* pass the real one; see *botmux-cli*(7).

# FILES

These are checked at each launch:

Shells
	The start-up files of sh, bash, zsh and fish, and shell scripts in _~/bin_ and _~/.local/bin_.

Tools
	The settings of git, npm, yarn, pnpm, bun, pip, uv, conda, Go, cargo, gem, Bundler, mise, Maven
	and Gradle.

The project, and granted checkouts
	The same settings, the CLIs' (such as _.mcp.json_), _.git/config_, and the names of *@secrets*
	in *botmux-policy*(5). Ignored directories are searched too, except _node_modules_,
	_site-packages_, _\_\_pycache\_\__ and cargo's _target_.

A settings file with a secret is replaced by a read-only copy with that value emptied, so the rest
still works. The copy cannot be committed or landed, and the directories above it cannot be renamed.
Only _.git/config_ stays writable inside.

Key files, such as _\*.pem_, are hidden. So is a file that cannot be parsed, is in UTF-16 or is over
1 MiB, with a warning. More than 1,000 withheld files refuse the launch.

Secrets that are already in git's index are left alone, because the sandbox could read them from
git. A tracked file with an uncommitted secret is withheld, so commit its other changes outside.

The launcher cannot tell who wrote a file. Without review, a _.env_ or a test key that the agent
made is withheld at the next launch, like yours. Pass it with *--rw*.

If you put a secret in a file that a review session has changed, land or discard that change before
you resume. *merge* leaves out a file that has a new secret.

# LIMITS

These are not found:

- a secret in any other file, such as source code, git's history or _.env.example_;
- a plain word under a harmless name, or a password that is all digits or looks like a path;
- a secret that is first written during a run, until the next launch, unless a pattern hides its
  file;
- under review, one that you have removed from the project, but that the session's copy or a
  checkpoint still has;
- the login files of CLIs other than Claude Code and Codex.

# SEE ALSO

*botmux-launch*(1), *botmux-cli*(7), *botmux-policy*(5), *botmux-sandbox*(7)
