"""Sessions: the pinned policy, the lock, `status`, `enter` and `close`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from box import DISK, OFF, ONCALL, REVIEW, SCRATCH, all_gone, eventually, family, refused

SESSION = ["--session", "one"]


def status(box):
    return box.json("status", *SESSION)["sessions"][0]


def enter(box, script, **more):
    return box.launcher("enter", *SESSION, "--", "sh", "-c", script, **more)


def contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.macos
def test_a_session_keeps_its_policy_and_the_next_gets_the_new_one(box):
    file = box.write(box.project / "file", "x")
    bot = {**ONCALL, "name": "a", "sandboxHidePaths": [str(file)], "workingDir": str(box.project)}
    box.write(".botmux/bots.json", json.dumps([bot]))
    live = box.start(None, ["--bot", "a", *SESSION])
    box.write(".botmux/bots.json", json.dumps([{**bot, "sandboxHidePaths": []}]))
    assert live.sh("cat file 2> /dev/null || true") == "" and live.stop() == 0
    assert box.readable([file], None, ["--bot", "a", *SESSION]) == []
    assert box.readable([file], None, ["--bot", "a", "--session", "two"]) == [file]
    box.write(".botmux/bots.json", "broken")
    more = {"cwd": "/", "env": {"BOTMUX_SANDBOX": "scratch"}}
    assert box.readable([file], None, ["--bot", "a", "--mode", "off", *SESSION], **more) == []
    assert box.output("pwd", None, SESSION, cwd="/") == f"{box.project}\n"


@pytest.mark.macos
def test_a_session_stores_no_secret_and_still_has_its_variables(box):
    bot = {**ONCALL, "name": "a", "larkAppSecret": "hunter2-app", "env": {"KEY": "hunter2-env"}}
    file = box.write("bots.json", json.dumps([bot]))
    assert box.output("echo $KEY", None, ["--policy", file, *SESSION]) == "hunter2-env\n"
    stored = contents(box.session_dir("one")).values()
    assert not any(text and b"hunter2" in text for text in stored)
    assert "hunter2" not in box.launcher("status", "--json").stdout
    assert box.output("echo $KEY", None, SESSION) == "hunter2-env\n"
    file.unlink()
    result = box.run("echo $KEY", None, SESSION)
    assert result.stdout == "\n" and "KEY stays unset" in result.stderr


@pytest.mark.macos
@pytest.mark.parametrize("policy", [DISK, REVIEW])
def test_a_run_that_needs_a_session_picks_an_id(box, policy):
    session = box.run("echo new > file", policy).stderr.split()[-1]
    assert box.output("cat file", None, ["--session", session]) == "new\n"


@pytest.mark.macos
def test_a_first_run_that_fails_pins_nothing(box):
    assert box.execute([*box.command(DISK, SESSION), "no-such-command"]).returncode == 127
    assert not box.session_dir("one").exists()
    assert box.output("echo $BOTMUX_READ_ISOLATION", ONCALL, SESSION) == "1\n"


@pytest.mark.macos
@pytest.mark.parametrize("policy", [OFF, ONCALL, DISK])
def test_of_simultaneous_runs_exactly_one_starts(box, policy):
    command = [*box.command(policy, SESSION), "sh", "-c", "echo started; cat"]
    processes = [box.popen(command) for _ in range(6)]
    lines = [process.stdout.readline() for process in processes]
    assert sorted(lines) == [""] * 5 + ["started\n"]
    for process, line in zip(processes, lines):
        assert line or (process.wait() == 125 and "enter --session one" in process.stderr.read())


@pytest.mark.macos
def test_status_follows_a_session(box):
    assert box.json("status") == {"sessions": []}
    refused(box.launcher("status", *SESSION), "no session one")
    live = box.start(SCRATCH, SESSION)
    live.sh("head -c 3000000 /dev/urandom > big")
    running = status(box)
    assert (running["state"], running["mode"], running["pid"]) == ("running", "scratch", live.pid)
    assert running["bytes"] > 3000000 and running["pending"] == 1
    assert running["policy"]["sandbox"] == "scratch" and running["project"] == str(box.project)
    assert (
        box.launcher("status").stdout.splitlines()[1].split()[:3] == "one running scratch".split()
    )
    live.process.kill()
    live.process.wait()
    assert (status(box)["state"], status(box)["pending"]) == ("stopped", 0)


@pytest.mark.parametrize("policy", [ONCALL, SCRATCH, REVIEW, {**ONCALL, "sandboxNetwork": False}])
def test_enter_is_under_all_the_same_limits(box, policy):
    box.write(".botmux/bots.json", "secret")
    live = box.start({**policy, "env": {"GIVEN": "yes"}}, SESSION)
    live.sh("echo shared > /tmp/file")
    script = """cat /tmp/file ~/.botmux/bots.json 2> /dev/null; id; pwd; echo $GIVEN $OWN
        cd /proc/self; readlink ns/*; ls fd; grep -E 'CapPrm|CapEff|NoNew|Seccomp' status"""
    result = enter(box, f"{script}; exit 3", env={"OWN": "leaked"})
    assert (result.returncode, result.stderr) == (3, "")
    assert result.stdout == live.sh(script) and result.stdout.startswith("shared\nuid=")
    assert enter(box, "cat", input="typed").stdout == "typed"
    assert box.launcher("enter", *SESSION, "--", "no-such-command").returncode == 127


@pytest.mark.parametrize("killed", ["session", "guest"])
def test_an_entered_command_goes_with_either_launcher(box, killed):
    live = box.start(ONCALL, SESSION)
    guest = box.popen([box.program, "enter", *SESSION, "--", "sh", "-c", "echo in; sleep 100"])
    assert guest.stdout.readline() == "in\n"
    pids = family(guest.pid)
    (live.process if killed == "session" else guest).kill()
    assert all_gone(pids)
    assert killed == "session" or live.sh("echo alive") == "alive\n"


@pytest.mark.macos
def test_enter_needs_a_running_session(box):
    refused(enter(box, "echo ran"), "no session one")
    box.output("true", ONCALL, SESSION)
    refused(enter(box, "echo ran"), "not running", "run --session one")


@pytest.mark.macos
@pytest.mark.parametrize("policy", [OFF, ONCALL, DISK])
def test_close_ends_a_session_and_may_be_repeated(box, policy):
    live = box.start(policy, SESSION)
    assert enter(box, "pwd").stdout.endswith("project\n")
    for _ in range(2):
        result = box.launcher("close", *SESSION)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert eventually(lambda: live.process.poll() is not None)
    assert os.listdir(box.session_dir("one").parent) == []


@pytest.mark.macos
def test_close_removes_any_tree_and_follows_no_link(box):
    kept = box.write("kept/file", "x")
    deep = "import os\nfor _ in range(3000): os.mkdir('dd'); os.chdir('dd')"
    script = f"""cd $BOTMUX_SEND_RELAY; python3 -c "{deep}"; mkfifo fifo
        mkdir -p a/b; ln -s {kept.parent} a/b/out; ln -s {kept.parent} out; chmod 0 a/b a ."""
    box.output(script, ONCALL, SESSION)
    assert box.launcher("close", *SESSION).returncode == 0
    assert not box.session_dir("one").exists() and kept.exists()


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("session.json", '{"format": 3}', "format 3"),
        ("session.json", '{"format": 1, "policy', "damaged"),
        ("session.json", "", "damaged"),
        ("session.json", '{"format": 1}', "damaged"),
        ("session.json", None, "damaged"),
    ],
)
def test_a_damaged_or_newer_session_is_refused_and_left_untouched(box, name, text, words):
    box.output("echo new > file", DISK, SESSION)
    file = box.session_dir("one") / name
    file.unlink() if text is None else file.write_text(text)
    before = contents(box.session_dir("one"))
    for command in (["run", "--", "true"], ["status"], ["diff"], ["close"], ["close", "--force"]):
        refused(box.launcher(command[0], *SESSION, *command[1:]), "session one", words)
    assert box.json("status")["sessions"][0]["state"] == "damaged"
    assert contents(box.session_dir("one")) == before


@pytest.mark.parametrize("part", ["0/about", "since", "0/upper", "0"])
def test_damaged_layers_are_refused(box, part):
    box.output("echo new > file", DISK, SESSION)
    path = box.session_dir("one") / "layers" / part
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    refused(box.run("echo ran", None, SESSION), part, "damaged")


@pytest.mark.macos
def test_where_the_data_directory_is(box):
    def outbox(*options, **env):
        return Path(box.output("echo $BOTMUX_SEND_RELAY", None, [*SESSION, *options], env=env))

    assert outbox().parents[2] == box.home / ".botmux/data"
    assert outbox(BOTMUX_HOME=box.home / "b").parents[2] == box.home / "b/data"
    box.write(".botmux/.data-dir", f"{box.home}/c\n")
    assert outbox().parents[2] == box.home / "c"
    assert outbox(SESSION_DATA_DIR=box.home / "d").parents[2] == box.home / "d"
    assert outbox("--data-dir", "~/e", SESSION_DATA_DIR="/d").parents[2] == box.home / "e"


def test_a_session_of_format_1_opens(box):
    """These bytes are what the first release stored. They must never need a change."""
    box.write(box.project / "gone", "old")
    stored = {
        "format": 1,
        "created": 1798200000,
        "project": str(box.project),
        "policyFile": None,
        "policyFileIsSecret": False,
        "envNames": [],
        "policy": {"sandbox": "oncall", "sandboxReview": True, "name": "a"},
    }
    directory = box.daemon_dir("one")
    box.write(directory / "session.json", json.dumps(stored))
    box.write(directory / "layers/since", "4000000000 0")
    driver = "kernel" if box.is_root else "kernel-user"
    box.write(directory / "layers/0/about", f"{driver} {box.project}")
    box.write(directory / "layers/0/upper/new", "new\n")
    box.mkdir(directory / "layers/0/work")
    box.sh(f"mknod {directory}/layers/0/upper/gone c 0 0")
    assert box.output("ls; cat new", None, SESSION) == "new\nnew\n"
    assert box.launcher("land", *SESSION).returncode == 0
    assert os.listdir(box.project) == ["new"]


def test_a_resume_that_stays_pinned_is_told(box):
    box.output("true", {**OFF, "name": "a"}, SESSION)
    assert box.run("true", {**OFF, "name": "a"}, SESSION).stderr == ""
    box.write(".botmux/bots.json", json.dumps([{**ONCALL, "name": "a"}]))
    for options in ["--bot", "a"], ["--workdir", "/tmp"]:
        result = box.run("true", None, [*SESSION, *options])
        assert "keeps what it started with: bot a, mode off" in result.stderr


def test_an_array_that_has_become_stricter_is_told_of(box):
    bot, options = {**ONCALL, "name": "a", "sandboxHidePatterns": ["a"]}, ["--bot", "a", *SESSION]
    box.write(".botmux/bots.json", json.dumps([{**bot, "env": {"A": "b"}, "workingDir": "."}]))
    assert [box.run("true", None, options).stderr for _ in range(2)] == ["", ""]
    for more in {"sandboxNetwork": False}, {"sandboxHidePatterns": ["b"]}:
        box.write(".botmux/bots.json", json.dumps([{**bot, **more}]))
        assert "keeps what it started with" in box.run("true", None, options).stderr


def test_the_callers_key_does_not_stand_in_for_the_bots(box):
    file = box.write("bots.json", json.dumps({**ONCALL, "env": {"KEY": "bots"}}))
    box.output("true", None, ["--policy", file, *SESSION])
    file.write_text("[")
    result = box.run("echo $KEY", None, SESSION, env={"KEY": "callers"})
    assert result.stdout == "\n" and "bots.json:1:2" in result.stderr


def test_a_sandbox_cannot_close_its_own_directories_for_good(user_box):
    policy, directories = {**ONCALL, "cliId": "codex"}, "$BOTMUX_SEND_RELAY $CODEX_HOME"
    user_box.output(f"chmod 0 {directories}", policy, SESSION)
    assert user_box.output(f"stat -c %a {directories}", policy, SESSION) == "700\n700\n"


def test_the_daemons_data_is_hidden_whichever_directory_is_used(box):
    box.write(".botmux/.data-dir", f"{box.home}/noted\n")
    files = [box.write(name, "x") for name in ("noted/master.key", "set/master.key", "noted/x")]
    env = {"SESSION_DATA_DIR": box.home / "set"}
    assert box.readable(files, SCRATCH, ["--data-dir", "~/other"], env=env) == files[2:]
