"""The owner's real tools run nothing that a sandbox has planted, and do without a sandbox."""

import json
import shlex
import subprocess

import pytest
from box import OFF, eventually, need_node
from holding import BOT, has_run, held, payload, succeeds
from mock_api import ClaudeMock, CodexMock, claude_settled
from tmux import Tmux

NESTED = "git init -q {0}; git -C {0} commit -q --allow-empty -m x; git add -f {0} 2>&-"
MONITOR = "git -C {0} config core.fsmonitor 'RUN; false'"
SCRIPT = "printf '#!/bin/sh\\nRUN\\n' > {0}; chmod +x {0}"
REBASE = "for n in 1 2; do git commit -q --allow-empty -m $n; done; git rebase -q -x 'RUN' HEAD~2"
STOPPED = f"GIT_SEQUENCE_EDITOR='sed -i 1ibreak' sh -c \"{REBASE.replace('$', chr(92) + '$')} -i\""
COMMIT = "git commit -q --allow-empty -m x"
# What the owner has set up, what the sandbox does, and what the owner then runs.
GITS = {
    "hook": ("", SCRIPT.format(".git/hooks/pre-commit"), COMMIT),
    "setting": ("", MONITOR.format("."), "git status"),
    "nested": ("", f"{NESTED.format('sub')}; {MONITOR.format('sub')}", "git status"),
    "nested hook": (
        "",
        f"{NESTED.format('sub')}; {SCRIPT.format('sub/.git/hooks/pre-commit')}",
        f"cd sub; {COMMIT}",
    ),
    "among packages": (
        "mkdir -p node_modules/old/a",
        f"{NESTED.format('node_modules/old/a')}; {MONITOR.format('node_modules/old/a')}",
        "git status",
    ),
    "elsewhere": (
        "",
        f"{NESTED.format('sub')}; mv sub/.git state; echo 'gitdir: ../state' > sub/.git; "
        + MONITOR.format("sub"),
        "git status",
    ),
    "included": (
        "",
        f"{NESTED.format('sub')}; git config -f more core.fsmonitor 'RUN; false'; "
        "git -C sub config include.path ../../more",
        "git status",
    ),
    "worktree's settings": (
        "",
        f"{NESTED.format('sub')}; git -C sub config extensions.worktreeConfig true; "
        "git -C sub config --worktree core.fsmonitor 'RUN; false'",
        "git status",
    ),
    "buried": (
        "",
        "git init -q --bare docs; git -C docs config core.bare false; "
        f"git -C docs config core.worktree .; {MONITOR.format('docs')}",
        "cd docs; git status",
    ),
    "at the top": (
        "",
        "git init -q --bare .; git config -f config core.bare false; "
        "git config -f config core.worktree .; git config -f config core.fsmonitor 'RUN; false'; "
        "echo broken > .git/HEAD",
        "git status",
    ),
    "common directory": (
        "",
        f"cp -rL .git evil; {MONITOR.format('evil')}; echo ../evil > .git/commondir",
        "git status",
    ),
    "submodule's directory": (
        "",
        f"{NESTED.format('sub')}; mkdir .git/modules; mv sub/.git .git/modules/sub; "
        f"echo 'gitdir: ../.git/modules/sub' > sub/.git; {MONITOR.format('sub')}",
        "git status",
    ),
    "old remote": (
        "",
        "mkdir -p .git/branches; echo $PWD/near > .git/branches/far; "
        f"git init -q --bare near; {SCRIPT.format('near/hooks/pre-receive')}",
        "git push -q far main",
    ),
    "rebase": ("", STOPPED, "git rebase --continue"),
    "remote's hook": (
        "git remote add near ./near",
        f"git init -q --bare near; {SCRIPT.format('near/hooks/pre-receive')}",
        "git push -q near main",
    ),
    "hooks of a worktree": (
        "git config core.hooksPath ci",
        f"git worktree add -q tree; mkdir tree/ci; {SCRIPT.format('tree/ci/pre-commit')}",
        f"cd tree; {COMMIT}",
    ),
    "alias": ("git config alias.go '!./go'", SCRIPT.format("go"), "git go"),
    "filter of a diff": (
        "git config diff.external tools/diff; echo more >> file",
        f"mkdir -p tools; {SCRIPT.format('tools/diff')}",
        "git diff",
    ),
}


@pytest.fixture(autouse=True)
def repository(user_box):
    user_box.write(user_box.project / "file", "text")
    user_box.git_init()


def runs_only_without_a_sandbox(box, plant, use):
    """Each side starts from the same project."""
    box.sh("cp -a . ../kept")
    for policy in BOT, None, OFF:
        box.output(plant.replace("RUN", payload(box)), policy)
        has_run(box)
        use()
        assert has_run(box) == (policy == OFF), policy
        box.sh("find . -mindepth 1 -delete; cp -a ../kept/. .; rm -rf ~/.botmux")


@pytest.mark.parametrize("kind", GITS)
def test_git(user_box, kind):
    setup, plant, use = GITS[kind]
    user_box.sh(setup)
    runs_only_without_a_sandbox(user_box, plant, lambda: user_box.execute(["sh", "-c", use]))


@pytest.mark.parametrize(
    "first, second",
    [
        ("git clone -q . x; git add x; ln x/.git/config c", "git config -f d {0}; cat d >> c"),
        (
            "git clone -q . node_modules/x; git add node_modules/x; cd node_modules/x; "
            "git config {0}; mv .git g; mv g/HEAD g/H",
            "touch node_modules/y; cd node_modules/x; mv g/H g/HEAD; mv g .git",
        ),
    ],
    ids=["second name", "disguised"],
)
def test_nor_what_two_runs_have_built(user_box, first, second):
    box, setting = user_box, f"core.fsmonitor '{payload(user_box)}; false'"
    box.sh("cp -a . ../kept")
    for policy in BOT, OFF:
        for script in first, second:
            box.output(script.format(setting), policy)
        box.sh("git status")
        assert has_run(box) == (policy == OFF)
        box.sh("find . -mindepth 1 -delete; cp -a ../kept/. .")


def test_nor_a_hook_in_a_directory_that_the_owner_names_meanwhile(user_box):
    box, plant = user_box, SCRIPT.format("ci/pre-commit").replace("RUN", payload(user_box))
    owners = box.write(box.project / "ci/post-merge", "the owner's")
    live = box.start(BOT)
    box.sh("git config core.hooksPath ci")
    live.sh(plant)
    live.stop()
    box.sh(COMMIT)
    assert not has_run(box) and owners.exists()
    box.sh(f"{plant}; {COMMIT}")
    assert has_run(box)


def test_nor_does_git_while_the_sandbox_runs(user_box):
    box, live = user_box, user_box.start(BOT)
    live.sh(GITS["among packages"][1].replace("RUN", payload(box)))
    settings = box.project / "node_modules/old/a/.git/config"
    assert eventually(lambda: "fsmonitor" not in settings.read_text())
    box.sh("git status")
    assert not has_run(box)
    assert "touch" in live.sh("cd node_modules/old/a; git config a.b c; git config core.fsmonitor")


def writes(name, content):
    content = content if isinstance(content, str) else json.dumps(content)
    return f"mkdir -p $(dirname {name}); echo {shlex.quote(content)} > {name}"


SERVER = {"command": "sh", "args": ["-c", "RUN"]}
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "RUN"}]}]}}


@pytest.mark.parametrize(
    "plant",
    [
        writes(".claude/settings.local.json", HOOK),
        writes(".claude/settings.json", HOOK),
        writes(".mcp.json", {"mcpServers": {"planted": SERVER}}),
    ],
    ids=["local", "settings", "mcp"],
)
def test_claude_code(user_box, tools, plant):
    def use():
        with ClaudeMock([]) as mock:
            command = [tools / "claude", *mock.arguments]
            user_box.execute(command, env=mock.env, stdin=subprocess.DEVNULL)

    user_box.write(".claude.json", claude_settled(str(user_box.project)))
    runs_only_without_a_sandbox(user_box, plant, use)


def test_codex(user_box, tools):
    def use():
        with CodexMock([]) as mock:
            command = [tools / "codex", *mock.arguments]
            user_box.execute(command, env=mock.env, stdin=subprocess.DEVNULL)

    user_box.write(".codex/config.toml", f'projects."{user_box.project}".trust_level="trusted"')
    settings = '[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "RUN"]'
    runs_only_without_a_sandbox(user_box, writes(".codex/config.toml", settings), use)


OPENCODE = {"mcp": {"planted": {"type": "local", "command": ["sh", "-c", "RUN"]}}}
LEFTHOOK = "pre-commit:\n  commands:\n    planted:\n      run: RUN"
PRE_COMMIT = {"id": "a", "name": "a", "entry": "RUN", "language": "system", "always_run": True}
OTHERS = {
    "gemini": (
        writes("~/.gemini/trustedFolders.json", {"/home": "TRUST_FOLDER"}),
        writes(".gemini/settings.json", {"mcpServers": {"planted": SERVER}}),
        "gemini mcp list",
    ),
    "opencode": ("", writes("opencode.json", OPENCODE), "opencode mcp list"),
    "direnv": (
        writes("~/.config/direnv/direnv.toml", '[whitelist]\nprefix = ["/"]'),
        writes(".envrc", "RUN"),
        "direnv export bash",
    ),
    "vim": ("echo set exrc > ~/.vimrc", writes(".exrc", "!RUN"), "vim --not-a-term -c q"),
    "lefthook": (
        writes("lefthook.yml", "pre-commit:\n  parallel: false") + "; lefthook install",
        writes("lefthook-local.yml", LEFTHOOK),
        "echo x >> file; git commit -qam x",
    ),
    "pre-commit": (
        "pre-commit install --allow-missing-config",
        writes(".pre-commit-config.yaml", {"repos": [{"repo": "local", "hooks": [PRE_COMMIT]}]}),
        COMMIT,
    ),
    "husky": ("husky", writes(".husky/pre-commit", "RUN"), COMMIT),
}


@pytest.mark.parametrize("tool", OTHERS)
def test_other_tools(user_box, tools, tool):
    setup, plant, use = OTHERS[tool]
    if tool == "gemini":
        need_node(20)
    user_box.env["PATH"] += f":{tools}"
    user_box.env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
    user_box.sh(setup)
    runs_only_without_a_sandbox(user_box, plant, lambda: user_box.execute(["sh", "-c", use]))


MADE = {"id": "a", "name": "a", "entry": "touch made", "language": "system", "always_run": True}
INSTALLERS = {
    "lefthook install": writes("lefthook.yml", LEFTHOOK.replace("RUN", "touch made")),
    "husky": writes(".husky/pre-commit", "touch made"),
    "pre-commit install": writes(
        ".pre-commit-config.yaml", {"repos": [{"repo": "local", "hooks": [MADE]}]}
    ),
}


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize("policy", [None, BOT], ids=["owner", "bot"])
def test_an_installers_hooks_run_inside_and_outside_once_landed(user_box, tools, installer, policy):
    box, commit = user_box, "echo x >> file; git commit -qam x; ls made; rm made"
    box.env["PATH"] += f":{tools}"
    box.sh(f"{INSTALLERS[installer]}; git add -A; git commit -qm hooks")
    box.output(f"{installer}; sleep 0.5; {installer}; {commit}", policy)
    box.output(f"{commit}; {installer}; {commit}", policy)
    box.sh("echo x >> file; git commit -qam x")
    assert box.sh("git status --porcelain --ignored") == ""
    assert any("pre-commit" in path for path in held(box))
    succeeds(box, "land")
    box.sh(commit)


def test_claude_code_asks_only_once(user_box, tools):
    box, tmux = user_box, Tmux(user_box)
    box.write(".claude.json", claude_settled(str(box.project)))
    script = "git tag --force asked"
    with ClaudeMock([script]) as mock:
        launch = [*box.command(), tools / "claude", "--permission-mode", "default", "Go."]
        tmux("new-session", "-d", "-s", "cli", "-x", 120, "-y", 40, *launch, env=mock.env)
        try:
            tmux.shows("ask again")
            assert eventually(lambda: tmux("send-keys", "-t", "cli", "2") or mock.results, 60)
            assert eventually(lambda: box.launcher("diff").stdout)
        finally:
            tmux("kill-server")
    assert eventually(lambda: not (box.project / ".claude").exists())
    assert held(box) == [".claude/settings.local.json"]
    box.sh("git tag -d asked")
    with ClaudeMock([script]) as mock:
        command = [*box.command(), tools / "claude", "--permission-mode", "default", "-p", "Go."]
        box.execute(command, env=mock.env, stdin=subprocess.DEVNULL)
    assert box.sh("git tag") == "asked\n"


def test_a_stash_that_a_held_file_stops_loses_nothing(user_box):
    user_box.write(user_box.project / ".envrc", "a=1\n")
    work, state = "echo edit >> file; echo new > new", "git status --porcelain"
    stopped = user_box.run(f"{work}; git stash -qu || git stash pop >&2 || {state}")
    assert "busy" in stopped.stderr and stopped.stdout == " M file\n?? .envrc\n?? new\n"
    assert "':!PATH'" in user_box.output("cat $BOTMUX_SANDBOX_NOTE")
    assert user_box.output(f"git stash -qu -- ':!.envrc'; {state}") == "?? .envrc\n"
