botmux-held(7)

# NAME

botmux-held - hooks and settings that wait for land, even without review

# DESCRIPTION

Without review, oncall writes straight to your project. But your tools run commands from some files
as soon as you open it: git's hooks, _.envrc_, _.claude/settings.local.json_. So the sandbox has its
own version of those files, which reaches the project only when you land it:

```
$ git init -q
$ botmux-launch --session fix -- git remote add origin https://example.com/app.git
botmux-launch: the changes to .git/config are held, since your tools would run them; next: `botmux-launch diff --session fix`, then `land`
$ git remote
$ botmux-launch land
landed 1 file of session fix; `botmux-launch undo` takes that back
$ git remote
origin
```

*diff*, *land*, *discard* and *undo* work as in *botmux-review*(7), but *close* saves what waits
instead of refusing. Runs without a session share their versions, which *status* lists as
*held-*_ID_.

To let a file be written directly, grant it, as with *--rw .envrc*. The sandbox can then run
commands as you. Git's _config_ and _hooks_ must be named themselves.

# WHICH FILES

These count at any depth in the project and in writable checkouts, except in _node_modules_,
_site-packages_, _\_\_pycache\_\__ and cargo's _target_. So does what they link to.

[[ Claude Code
:[ _.claude/{settings.json,settings.local.json,hooks} .mcp.json_
|  Other CLIs
:  _.codex .gemini .qwen .opencode opencode.json{,c} {,.}crush.json {,.}crushrc .kiro/{agents,hooks,settings}_
|  Copilot
:  _.github/{hooks,copilot,extensions,mcp.json,lsp.json}_
|  VS Code and forks
:  _.vscode/{tasks,settings,mcp}.json \*.code-workspace .devcontainer{,.json} .cursor/{hooks,\*.json} .windsurf/hooks.json_
|  Other editors
:  _.zed .helix .exrc .vimrc \_vimrc .gvimrc .nvimrc .nvim.lua .lazy.lua .dir-locals\*.el_
|  Shells
:  _.envrc_, and mise's settings
|  Hook managers
:  _.husky .pre-commit-config.y{,a}ml prek.toml .overcommit.yml_, and Lefthook's
|  jj, Mercurial
:  _.jj/repo/config.toml .hg/hgrc_
|  Git
:  _hooks_, _config_, and the scripts and files that its settings name

# WHAT THE SANDBOX GETS

Untracked files, and git's hooks and settings
	Its own version. Your changes show there at the next run, unless it has changed the same file.
	A file with a secret, or anything over 4 MiB or 200 entries, is read-only instead.

Tracked files
	Read-only for a bot. At your shell they are written directly, since *git diff* shows the
	change, and the run ends by naming them. Tracked hooks are always read-only.

Files that appear during a run
	They are moved out of the project within about a second, with a notice. *The launcher cannot
	tell who made a file*, so this also happens to one that you make or pull meanwhile. *land* puts
	it back, and _<data dir>/botmux-launch/.saved_ keeps a copy for 30 days. A file stays if it, or
	a branch, had the same content before, as after your *git stash -u*.

	The sandbox does not get such a file if it is hidden. If it has a secret, later runs get a
	read-only copy without that.

New repositories
	Plain settings, such as remotes, stay. Hooks and other settings are held.

Some things only go to _.saved_, with a warning: a file over 16 MiB, a _.git_ file that leads git
elsewhere, the *exec* lines of an unfinished rebase, and a hidden file or a secret that cannot be
kept apart from the sandbox's own files. After a crash, your next *botmux-launch* command does this
cleaning.

# WHAT YOU MAY NOTICE

- While a sandbox runs, a held file that your project lacks has an empty stand-in there, which your
  *git add -A* would add. Land or discard it first.
- Inside, a held file is a mount: it can be written, but not removed or replaced ("Device or
  resource busy"). So *git clean* and a bot's checkout can stop half way, and an earlier run's clone
  cannot be removed. Do that outside, or use review. If *git stash -u* stops, *git stash pop* brings
  your files back, though it reports a failure; add *-- ':!.envrc'* to leave a held file out.
- Inside, _.git/config_ is a link, so copy _.git_ with *cp -L*.

# LIMITS

*Only review holds everything.* Without it, these still reach you:

- build scripts, tests, packages, a CLI's skills, and anything else that you run on purpose;
- whatever the agent commits or stages, hooks included, at your next *git checkout*, *stash* or
  *merge*;
- a new file in the second before it is moved, or longer in a very large project;
- a file written just as you replace it; see *Hidden paths that change* in *botmux-sandbox*(7);
- a repository buried among installed packages, if you run git in it;
- the settings of tools that are not listed above.

# SEE ALSO

*botmux-launch*(1), *botmux-review*(7), *githooks*(5)
