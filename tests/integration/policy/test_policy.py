"""Reading policies: as people write them, and refusing what is wrong."""

import json
import os
import subprocess

import pytest
from box import ONCALL, refused

pytestmark = pytest.mark.macos

AS_TYPED = """[
  { // 值班机器人
    "name": "helper", "cliId": "codex", "larkAppSecret": "do-not-print-this",
    "sandbox": "oncall", /* or true */
    "sandboxHidePaths": ["~/src/project/私密 // not a comment",],
    "model": {"anything": [1, 2e3, null], "anything": "may repeat"},
  },
]
"""


@pytest.fixture
def box(user_box):
    return user_box


def check(box, text):
    box.write("bots.json", text)
    return box.launcher("check", "--policy", "bots.json", cwd=box.home)


@pytest.mark.parametrize(
    "saved",
    [
        AS_TYPED.encode(),
        AS_TYPED.encode("utf-8-sig"),
        AS_TYPED.encode("utf-16"),
        AS_TYPED.encode("utf-16-be"),
        b"\xfe\xff" + AS_TYPED.encode("utf-16-be"),
        AS_TYPED.replace("\n", "\r\n").encode(),
        AS_TYPED.replace("\n", "\r").encode(),
    ],
    ids=["utf-8", "bom", "utf-16", "bare-be", "be", "crlf", "cr"],
)
def test_a_policy_is_read_however_it_was_saved(box, saved):
    hidden = box.write(box.project / "私密 / not a comment", "secret")
    shown = box.write(box.project / "other", "text")
    file = box.write("bots.json", saved)
    assert box.readable([hidden, shown], None, ["--policy", file, "--bot", "helper"]) == [shown]


@pytest.mark.parametrize(
    "text, place, cure",
    [
        ('{"sandbox": "oncal"}', "1:13: sandbox", '"oncall" or "scratch", not "oncal"'),
        ('{\n "sandboxHidePath": []}', "2:2: sandboxHidePath", 'mean "sandboxHidePaths"'),
        ('{"Sandbox": true}', "1:2: Sandbox", 'mean "sandbox"'),
        ('{"sandbox ": true}', "1:2: sandbox ", 'mean "sandbox"'),
        ('{"readisolation": true}', "1:2: readisolation", 'mean "readIsolation"'),
        ('{"sandbox": "true"}', "1:13: sandbox", 'not "true"'),
        ('{"sandbox": "off\\u0000"}', "1:13: sandbox", "this is"),
        ('{"sandbox": true, "sandbox": false}', "1:19: sandbox", "repeated"),
        ('{"sandboxPaths": {"denny": []}}', "1:19: sandboxPaths.denny", 'mean "deny"'),
        ('{"名": 1, "sandboxHidePaths": "~/a"}', "1:30: sandboxHidePaths", "a list of paths"),
        ('{"sandboxHidePaths": ["/a", "b"]}', "1:29: sandboxHidePaths[1]", "absolute"),
        ('{"sandboxHidePaths": ["/a\\u0000b"]}', "1:23: sandboxHidePaths[0]", "\\u0000"),
        ('{"sandboxHidePaths": ["~ann/a"]}', "1:23: sandboxHidePaths[0]", "~/"),
        ('{"scratchTmpfsSizeMb": -1}', "1:24: scratchTmpfsSizeMb", "not -1"),
        ('{"scratchTmpfsSizeMb": 1e30}', "1:24: scratchTmpfsSizeMb", "whole number"),
        ('{"scratchStorage": "ram"}', "1:20: scratchStorage", '"tmpfs" or "disk"'),
        ('{"sandboxNetwork": "false"}', "1:20: sandboxNetwork", "without quotes"),
        ('[{"sandboxReview": true}]', "1:20: sandboxReview", "the mode is off"),
        ('{"larkAppId": "../other"}', "1:15: larkAppId", "names a directory"),
        ('{"larkAppId": ".."}', "1:15: larkAppId", "not dots alone"),
        ('{"envPolicy": {}}', "1:15: envPolicy", '"mode" is missing'),
        ('{"sandbox": true, "backendType": "zmx"}', "1:34: backendType", '"pty" or "tmux"'),
        ('{"sandbox": true, "workingDir": "~"}', "1:33: workingDir", "open the home"),
        ('{"sandbox": true, "sandboxReadonlyPaths": ["/"]}', "1:44", "below it"),
        ('{"sandbox": true, "sandboxPaths": {"readWrite": ["~/src/.."]}}', "1:50", "the home"),
        ('{"sandbox": true, "sandboxPaths": {"readWrite": ["~/.botmux"]}}', "1:50", "botmux home"),
        ('{"sandbox": "scratch", "readIsolation": true}', "1:41: readIsolation", "take one"),
        ('{"sandbox": "scratch", "codexAuthSync": "isolated"}', "1:41", "use oncall"),
        ('{"cliId": "codex", "credentialsSourceDir": "/a"}', "1:44", "Claude Code alone"),
        ('{"sandbox": true} {"sandbox": false}', "1:19", "not valid JSON"),
        ('{"sandbox": true} "', "1:19", "not valid JSON"),
        ('{"sandbox": true', "1:17", "ends too early"),
        ('{"sandbox": true /* ', "1:18", "never ends"),
        ('{"sandbox"：true}', "1:11", "full-width colon"),
        ("{'sandbox': true}", "1:2", "double quotes"),
        ("{sandbox: true}", "1:2", "double quotes"),
        ('{"sandbox": True}', "1:13", "unless it is true"),
        ("```json\n{}\n```", "1:1", "Markdown"),
        ("[,]", "1:", "not valid JSON"),
        ("", "1:1", "no JSON"),
        ("7", "1:1", "is an object"),
    ],
)
def test_a_fault_is_named_with_its_place_and_cure(box, text, place, cure):
    checked = check(box, text)
    assert checked.returncode == 1
    assert f"bots.json:{place}" in checked.stdout and cure in checked.stdout
    refused(box.run("echo ran", None, ["--policy", box.home / "bots.json"]), place, cure)


def test_check_lists_every_fault_of_every_bot(box):
    bots = [
        {"name": "a", "sandbox": "oncal", "scratchStorage": 1},
        {"name": "b", "sandbox": True, "sandboxReadonlyPaths": ["/no/such"]},
        {"name": "c", "sandbox": "scratch"},
        {"name": "c"},
    ]
    file = box.write("bots.json", json.dumps(bots, indent=1))
    report = box.json("check", "--policy", file)
    assert [(bot["valid"], bot["mode"]) for bot in report["bots"]] == [
        (False, None),
        (True, "oncall"),
        (True, "scratch"),
        (False, None),
    ]
    assert [(f["severity"], f["bot"], f["field"], f["line"]) for f in report["faults"]] == [
        ("error", "a", "sandbox", 4),
        ("error", "a", "scratchStorage", 5),
        ("warning", "b", "sandboxReadonlyPaths[0]", 11),
        ("error", "c", "name", 19),
    ]
    assert not report["valid"]
    assert box.launcher("check", "--policy", file, "--bot", "b").returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"larkAppSecret": "hunter2hunter2" "sandbox": true}',
        '{"larkAppSecret": "hunter2hunter2\n}',
        '{"env": {"TOKEN": ["hunter2hunter2"]}}',
        '{"env": "TOKEN=hunter2hunter2"}',
        '{"env": {"TOKEN=hunter2hunter2": ""}}',
        '{"envUnset": ["TOKEN=hunter2hunter2"]}',
        '{"sandbox": true, "larkAppSecret": "hunter2hunter2", "env": {"A": "hunter2"}}',
        '"larkAppSecret": "hunter2hunter2"',
        '["hunter2hunter2"]',
    ],
)
def test_no_output_holds_a_secret(box, text):
    for command in (["check"], ["check", "--json"], ["plan"], ["plan", "--json"]):
        result = box.launcher(*command, "--policy", text)
        assert result.stdout + result.stderr
        assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "text, limit",
    [
        ('{"a": "%s"}' % ("x" * (4 << 20)), "4 MiB"),
        ('{"a": %s}' % ("[" * 64 + "]" * 64), "64 levels"),
        ("[" * 1000000, "64 levels"),
        ('{"sandboxHidePaths": [%s0]}' % ("0," * 1000000), "300000 values"),
    ],
    ids=["bytes", "levels", "brackets", "values"],
)
def test_a_policy_past_the_limits_is_refused(box, text, limit):
    refused(box.run("echo ran", None, ["--policy", box.write("big.json", text)]), limit)


def test_a_policy_at_the_limits_is_read(box):
    text = '{"sandbox": true, "a": %s}' % ("[" * 63 + "]" * 63)
    assert check(box, text.ljust(4 << 20)).returncode == 0


def test_an_endless_policy_is_refused(box):
    refused(box.run("echo ran", None, ["--policy", "/dev/zero"]), "4 MiB")


@pytest.mark.parametrize(
    "policy, variable, option, mode",
    [
        (None, None, None, "oncall"),
        ({}, None, None, "oncall"),
        ([{}], None, None, "off"),
        ({"sandbox": None}, "", None, "oncall"),
        ({"sandbox": True}, "0", None, "oncall"),
        ({"sandbox": "scratch"}, "false", None, "scratch"),
        ({"sandbox": False, "readIsolation": True}, None, None, "oncall"),
        ({"sandbox": "scratch"}, "1", None, "oncall"),
        ({}, "scratch", None, "scratch"),
        ({"sandbox": True}, "scratch", "off", "off"),
    ],
)
def test_who_decides_the_mode(box, policy, variable, option, mode):
    given = ["--policy", json.dumps(policy)] if policy is not None else []
    given += ["--mode", option] if option else []
    assert box.json("plan", *given, env={"BOTMUX_SANDBOX": variable})["mode"] == mode


def test_an_unclear_mode_is_refused(box):
    refused(box.run("echo ran", ONCALL, env={"BOTMUX_SANDBOX": "true"}), "BOTMUX_SANDBOX", "true")
    refused(box.run("echo ran", ONCALL, ["--mode", "on"]), "--mode", '"on"')


def test_an_entry_with_no_sandbox_says_so_in_one_line(box):
    result = box.run("echo ran", [{"name": "bare"}])
    assert result.stdout == "ran\n"
    assert len(result.stderr.splitlines()) == 1 and "off" in result.stderr
    assert box.run("true", {"sandbox": False}).stderr == ""


def test_a_bot_is_picked_by_name_or_app_id(box):
    bots = [{"name": n, "larkAppId": f"cli_{i}", "sandbox": True} for i, n in enumerate("abb")]
    box.write(".botmux/bots.json", json.dumps(bots))
    assert box.json("plan", "--bot", "a")["bot"] == "cli_0"
    assert box.json("plan", "--bot", "cli_2")["bot"] == "cli_2"
    refused(box.launcher("plan", "--bot", "b"), 'called "b" too')
    refused(box.launcher("plan", "--bot", "z"), 'no bot "z"', "a, b, b")
    refused(box.launcher("plan", "--policy", "~/.botmux/bots.json"), "--bot")
    other = box.write("other.json", '[{"name": "z", "sandbox": "scratch"}]')
    assert box.json("plan", "--bot", "z", env={"BOTS_CONFIG": other})["mode"] == "scratch"


def test_names_that_look_alike_get_different_directories(box):
    names = ["值班", "助手", "a/b", "a_b", "..", "../x"]
    ids = [box.json("plan", "--policy", json.dumps({"name": name}))["bot"] for name in names]
    assert len(set(ids)) == len(names)
    assert all(os.path.basename(id) == id and id.strip(".") for id in ids)


@pytest.mark.parametrize(
    "fields, chosen",
    [
        ({"workingDirs": ["~/a", "~/b"], "workingDir": "~/b"}, "a"),
        ({"workingDir": " ~/a , ~/b", "defaultWorkingDir": "~/b"}, "a"),
        ({"workingDirs": [], "defaultWorkingDir": "~/c,d"}, "c,d"),
    ],
)
def test_the_working_directory(box, fields, chosen):
    for name in ("a", "b", "c,d"):
        box.mkdir(name)
    assert box.output("pwd", {**ONCALL, **fields}) == f"{box.home / chosen}\n"
    assert box.output("pwd", {**ONCALL, **fields}, ["--workdir", "."]) == f"{box.project}\n"


@pytest.mark.parametrize("workdir", ["/", "~", "~/..", "~/missing"])
def test_oncall_refuses_a_project_that_holds_the_home(box, workdir):
    refused(box.run("echo ran", None, ["--workdir", workdir]), "--workdir")


def test_a_policy_on_standard_input_cannot_be_read_again(box):
    file = box.write(box.project / "p.json", '{"sandbox": true, "larkAppSecret": "hunter2"}')
    with open(file) as stream:
        script = "cat /dev/stdin p.json 2>&1; echo ran"
        result = box.run(script, None, ["--policy", "-"], stdin=stream)
    assert result.stdout.endswith("ran\n") and "hunter2" not in result.stdout
    piped = box.run("echo $BOTMUX_READ_ISOLATION", None, ["--policy", "-"], input=file.read_text())
    assert piped.stdout == "1\n"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["stauts"], "`status`"),
        (["--polcy", "x"], "--policy"),
        (["--policy"], "needs a value"),
        (["--mode", "off", "--mode", "oncall"], "twice"),
        (["diff"], "--session"),
        (["doctor", "--force"], "has no --force"),
        (["--mode", "off", "check"], "first"),
        (["--session", "../up", "--", "true"], "id"),
        (["--policy", "nowhere.json"], "nowhere.json"),
    ],
)
def test_wrong_usage_is_refused(box, arguments, words):
    refused(box.launcher(*arguments, stdin=subprocess.DEVNULL), words)


def test_help_and_version(box):
    assert box.launcher("--version").stdout.startswith("botmux-launch 2.")
    assert "explain" in box.launcher("--help").stdout
    assert "--expect" in box.launcher("land", "--help").stdout
    assert box.launcher("help", "land").stdout == box.launcher("land", "-h").stdout
