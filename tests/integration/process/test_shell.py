"""What a person at a terminal gets, and a program does not."""

import json
import re
import shlex
import signal

import pytest
from box import DISK, OFF, ONCALL, REVIEW, SCRATCH, eventually, refused
from terminal import Terminal


def seen(box, *arguments, **more):
    return Terminal(box, [box.program, *arguments], **more).rest()


def change(box, session, script="echo new > file", policy=REVIEW, **more):
    box.output(script, policy, ["--session", session], **more)


def test_the_projects_one_session_needs_no_name(box):
    box.git_init()
    refused(box.launcher("diff"), "no session of this project holds changes")
    change(box, "mine", "echo new > file; git add file; git commit -qm mine; echo > bad")
    change(box, "elsewhere", cwd=box.mkdir("src/other"))
    change(box, "around", policy=DISK, cwd=box.home)
    change(box, "direct", "true", ONCALL)
    change(box, "gone", policy=SCRATCH)
    assert box.json("diff", cwd=box.mkdir(box.project / "below"))["session"] == "mine"
    assert box.json("diff", cwd=box.home)["session"] == "around"
    refused(box.launcher("land", "--status", box.home / "events"), "needs --session")
    for command in (["discard", "bad"], ["fetch"], ["land"], ["undo"], ["land"]):
        assert box.launcher(*command).returncode == 0, command
    assert (
        box.sh("cat file; git branch --list 'botmux/*'; ls")
        == "new\n  botmux/mine/main\nbelow\nfile\n"
    )
    refused(box.launcher("enter", "--", "true"), "is running")
    box.start(ONCALL, ["--session", "direct"]).sh("echo here > /tmp/mark")
    assert box.launcher("enter", "--", "cat", "/tmp/mark").stdout == "here\n"
    change(box, "second")
    refused(box.launcher("land"), "mine, second")
    assert "mine (0 waiting), second (0 waiting)" in seen(box, "land")
    box.output("touch more", None, ["--session", "second"])
    assert "mine (0 waiting), second (1 waiting)" in seen(box, "land")
    refused(box.launcher("close"), "--session")


@pytest.mark.parametrize(
    "arguments, meant",
    [
        ("--scratch", "did you mean --mode scratch?"),
        ("--read-only x", "did you mean --ro?"),
        ("--no-network", "did you mean --offline?"),
        ("--sesion x", "did you mean --session?"),
        ("--work x", "did you mean --workdir?"),
        ("--dry-run", "`plan`"),
        ("land --dry-run", "`diff`"),
        ("land --force", "`land` has no --force; did you mean --overwrite PATH?"),
        ("diff --stats", "did you mean --stat?"),
        ("--online", "leave out --offline"),
        ("--mode review", "did you mean --review?"),
        ("close fix", "--session ID"),
        ("close -f", "did you mean --force?"),
        ("diff --scratch", "see `botmux-launch diff --help`"),
        ("--banana", "see `botmux-launch run --help`"),
    ],
)
def test_a_wrong_option(user_box, arguments, meant):
    refused(user_box.launcher(*arguments.split()), meant)


def test_each_commands_help_has_an_example_that_it_accepts(user_box):
    commands = re.findall(r"^  ([a-z]+)  ", user_box.launcher("help", "commands").stdout, re.M)
    screen = user_box.launcher("--help").stdout.splitlines()
    assert len(screen) < 24 and max(map(len, screen)) <= 80
    grouped = re.findall(r"^[A-Z][a-z ]+:  +(.*)", "\n".join(screen), re.M)
    assert sorted(" ".join(grouped).split()) == sorted(commands)
    for command in commands:
        text = user_box.launcher(command, "--help").stdout
        (example,) = re.findall(r"^  \$ botmux-launch (.*)", text, re.M)
        assert len(text.split("\n\n")[1]) > 60
        words = example.partition(" -- ")[0].split()
        assert (
            user_box.launcher(*words, "--help").stdout.split("\n\n")[-2] == text.split("\n\n")[-2]
        )


def test_plan_starts_with_a_summary(user_box):
    user_box.mkdir("docs")
    user_box.write(user_box.project / ".env", "")
    options = ["plan", "--ro", "~/docs", "--hide", ".env", "--allow", "example.com"]
    summary, _, rest = seen(user_box, *options).partition("\n\n")
    assert summary.splitlines() == [
        "Writable   ~/src/project",
        "Shown      the system, ~/docs",
        "Hidden     all that is not named above, ~/src/project/.env",
        "Reachable  example.com",
    ]
    assert rest == user_box.launcher(*options).stdout
    assert "Held       changes to ~/src/project" in seen(user_box, "plan", "--review")
    assert json.loads(seen(user_box, "plan", "--json"))


@pytest.mark.parametrize(
    "fields, lines",
    [
        (
            {"sandboxHosts": {"allow": ["a.test", "b.test"], "deny": ["a.test"]}},
            "Reachable  b.test\nDenied     a.test\n",
        ),
        (
            {
                "sandboxNetworkPolicy": {
                    "version": 1,
                    "public": {"mode": "denylist", "rules": [{"cidr": "8.8.8.0/24"}]},
                    "private": {"mode": "allowlist", "rules": [{"cidr": "10.0.0.0/8"}]},
                }
            },
            "Reachable  10.0.0.0/8, all public addresses but 8.8.8.0/24\n",
        ),
        (
            {"sandboxCredentials": [{"env": "TOKEN", "hosts": ["a.test"]}]},
            "Logins     TOKEN: used, but not held\n",
        ),
        (
            {"name": "helper", "cliId": "claude-code"},
            "Writable   ~/src/project, the CLI's and the bot's own state\n",
        ),
    ],
)
def test_the_summary_speaks_in_the_policys_terms(user_box, fields, lines):
    policy = json.dumps({**ONCALL, **fields})
    assert lines in seen(user_box, "plan", "--policy", policy, "--", "true", TOKEN="a value")


def test_the_commands_that_a_review_names_work(user_box):
    box = user_box
    box.git_init()
    box.write(box.project / ".gitignore", "notes\n")
    run = ["--review", "--data-dir", box.mkdir("my data"), "--", "touch"]
    assert "only ignored files have changed" in seen(box, *run, "notes")
    diff, land = re.findall("`(?:botmux-launch )?(.*?)`", seen(box, *run, "new"))
    assert "new" in box.launcher(*shlex.split(diff)).stdout
    assert box.launcher(*shlex.split(land)).returncode == 0 and (box.project / "new").exists()


def test_a_review_from_start_to_end(box):
    box.write(box.project / "file", "1\n2\n3\n4\n5\n")
    run = ["--review", "--session", "s", "--", "sh", "-c"]
    assert "nothing waits; `botmux-launch close" in seen(box, *run, "true")
    assert seen(box, "diff") == "no changes wait\n"
    told = seen(box, *run, "echo 6 >> file; touch new; exit 3")
    assert told.startswith("botmux-launch: 2 changes wait; next: `botmux-launch diff --session s`")
    assert box.run("exit 3", None, run[:3]).stderr == ""
    box.sh("sed -i s/1/one/ file")
    assert seen(box, "land").startswith("landed 2 files of session s, 1 merged with your changes;")
    assert seen(box, "undo").startswith("took back the landing of 2 files, whose changes wait")
    assert box.launcher("land").stdout == "" and seen(box, "land") == "nothing waits to land\n"
    assert seen(box, "discard").startswith("discarded all changes of session s; `botmux-launch rew")
    saved, closed = seen(box, "close", "--session", "s").splitlines()
    assert "only session s had is saved for 30 days in" in saved and closed == "closed session s"


def test_a_long_diff_is_folded_and_paged(user_box):
    box = user_box
    box.sh("mkdir old; cd old; seq 60 | xargs touch")
    change(box, "s", "rm -r old; seq 30 | xargs touch")
    pager = {"TERM": "xterm", "NO_COLOR": "1", "PAGER": "sed 's/^/paged:/; s/ $//'"}
    assert "paged:deleted      +0 -0     old/ (60 files" in seen(box, "diff", rows=24, **pager)
    assert "paged:" in seen(box, "diff", "--patch", rows=24, **pager)
    assert "paged:" not in seen(box, "diff", rows=40, **pager)
    assert "digest" in seen(box, "diff", rows=24, **{**pager, "PAGER": "no-such-pager"})
    assert box.launcher("diff", env=pager).stdout.count("\n") == 91


@pytest.mark.parametrize("shell", ["bash", "sh", "zsh"])
def test_a_shell_shows_that_it_is_in_a_sandbox(user_box, shell):
    box = user_box
    box.write(".bashrc", "PS1='own> '\n")
    box.write(".zshrc", "PS1='own> '\n")
    box.start(SCRATCH, ["--session", "s"])
    for command, mark in ([], "oncall"), (["enter"], "scratch"):
        terminal = Terminal(box, [box.program, *command, "--", shell], rows=24, TERM="xterm")
        terminal.expect("this shell is in a sandbox")
        terminal.expect(rf"\({mark}\)")
        assert terminal.ask("echo $((6 * 7))\n", rf"42(.|\n)*\({mark}\)").count(f"{mark}) (") == 0
        terminal.ask("exit\n", "exit")
    assert "sandbox" not in seen(box, "--", shell, "-c", "echo $PS1")


@pytest.mark.parametrize("mode, is_told", [("oncall", True), ("scratch", False)])
def test_a_shell_without_the_login_says_how_to_get_it(user_box, mode, is_told):
    box = user_box
    codex = box.write("tools/codex", "#!/bin/sh\n")
    codex.chmod(0o755)
    box.env["PATH"] = f"{codex.parent}:/usr/bin:/bin"
    terminal = Terminal(box, [box.program, "--mode", mode, "--", "sh"], rows=24, TERM="xterm")
    assert ("start the sandbox with `-- codex`" in terminal.expect(rf"\({mode}\) ")) == is_told


@pytest.mark.parametrize(
    "settings, prompt",
    [
        ("""PS1='own> '; PROMPT_COMMAND="$PROMPT_COMMAND;"'echo -n $?'""", r"1\(oncall\) own> "),
        ("PS1='${debian_chroot:+($debian_chroot)}own> '", r"\n[^(]*\(oncall\)own> "),
        ("PS1='${debian_chroot:+($debian_chroot)}own> '; PROMPT_COMMAND=:", r"\(oncall\)own> "),
    ],
)
def test_the_mark_leaves_the_owners_prompt_working(user_box, settings, prompt):
    user_box.write(".bashrc", settings)
    terminal = Terminal(user_box, [user_box.program, "--", "bash"], TERM="dumb")
    terminal.expect("own> ")
    terminal.ask("false\n", prompt)
    assert terminal.ask('PS1="(venv) $PS1"\n', r"\n.*own> ").count("(oncall)") == 1


@pytest.mark.parametrize("policy", [OFF, ONCALL, SCRATCH], ids=["off", "oncall", "scratch"])
@pytest.mark.parametrize("tail", ["", "| cat"], ids=["alone", "in-a-pipeline"])
@pytest.mark.parametrize("kind", ["script", "typed"])
def test_ctrl_c_ends_a_loop_around_the_launcher(box, policy, tail, kind):
    command = shlex.join(
        [*box.command(policy), "sh", "-c", "sleep .2; echo round $0; exec sleep 60"]
    )
    loop = f"for n in 1 2; do {command} $n {tail}; done; echo went' 'on"
    terminal = Terminal(box, ["bash", "--norc", "--noediting", "-i"])
    terminal.ask(f"{shlex.join(['bash', '-c', loop]) if kind == 'script' else loop}\n", "round 1")
    assert "round 2" not in terminal.ask("\x03", "outer> |round 2")
    assert "went on" not in terminal.ask("echo status $?\n", "status 130")


def test_ctrl_c_ends_a_loop_around_enter(box):
    box.start(ONCALL, ["--session", "s"])
    script = "import time; time.sleep(0.2); print('round'); time.sleep(60)"
    loop = f'for n in 1 2; do {box.program} enter -- /usr/bin/python3 -c "{script}"; done'
    terminal = Terminal(box, ["bash", "-c", loop])
    terminal.expect("round")
    terminal.type("\x03")
    assert terminal.process.wait(10) == -signal.SIGINT


def test_ctrl_c_ends_a_loop_while_the_sandbox_is_being_built(box):
    stalled = box.write("stalled", f"#!/bin/sh\necho >{box.home}/begun; exec sleep 60\n")
    stalled.chmod(0o755)
    box.mount("--bind", stalled, "/usr/bin/bwrap")
    terminal = Terminal(box, ["bash", "-c", f"for n in 1 2; do {box.program} -- true; done"])
    assert eventually((box.home / "begun").exists)
    terminal.type("\x03")
    assert terminal.process.wait(10) == -signal.SIGINT


@pytest.mark.parametrize(
    "script, is_typed",
    [("sleep .2; kill -INT 0", False), ("trap 'exit 130' INT; sleep .2; echo ready; read _", True)],
)
def test_the_caller_hears_the_terminal_and_not_the_sandbox(box, script, is_typed):
    command = shlex.join([*box.command(ONCALL), "sh", "-c", script])
    terminal = Terminal(box, ["bash", "-c", f"trap 'echo heard' INT; {command}; echo status $?"])
    if is_typed:
        terminal.expect("ready")
        terminal.type("\x03")
    assert ("heard" in terminal.expect("status 130")) == is_typed


def test_a_caller_with_no_shell_gets_a_status(box):
    terminal = Terminal(box, [*box.command(ONCALL), "sh", "-c", "echo ready; exec sleep 60"])
    terminal.expect("ready")
    terminal.type("\x03")
    assert terminal.process.wait(10) == 130
