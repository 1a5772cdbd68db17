"""A resume never runs looser than the policy that its caller names."""

import json

import pytest
from botmux import daemon
from box import DISK, OFF, ONCALL, REVIEW, SCRATCH, refused

SESSION = ["--session", "s"]


@pytest.fixture
def notes(box):
    return box.write(box.project / "notes", "plain\n")


@pytest.mark.parametrize("mode", [ONCALL, REVIEW, SCRATCH, DISK], ids=str)
def test_a_named_object_holds_from_then_on(box, notes, mode):
    hiding = {**mode, "sandboxHidePaths": [notes]}
    assert box.output("cat notes", mode, SESSION) == "plain\n"
    asked = ["--policy", json.dumps(hiding, default=str), *SESSION]
    assert box.launcher("explain", *asked, notes).returncode == 1
    assert box.output("cat notes", None, SESSION) == "plain\n"
    assert box.output("cat notes", hiding, SESSION) == box.output("cat notes", None, SESSION) == ""
    assert box.output("cat notes", mode, SESSION) == "plain\n"


@pytest.mark.parametrize(
    "first, policy, options, words",
    [
        (OFF, ONCALL, [], "the mode off"),
        (OFF, {}, [], "the mode off"),
        (OFF, None, ["--mode", "oncall"], "the mode off"),
        (SCRATCH, None, ["--mode", "oncall"], "the mode scratch"),
        (ONCALL, None, ["--mode", "off"], "the mode oncall"),
        (ONCALL, REVIEW, [], "no review"),
        (ONCALL, None, ["--review"], "no review"),
        (REVIEW, ONCALL, [], "add --review"),
        (DISK, SCRATCH, [], "scratchStorage"),
        (ONCALL, {"workingDir": "~/src"}, [], "the project"),
        (ONCALL, ONCALL, ["--workdir", ".."], "the project"),
        (ONCALL, {"sandboxHidePaths": 1}, [], "sandboxHidePaths"),
        (ONCALL, None, ["--policy", "missing.json"], "missing.json"),
    ],
    ids=str,
)
def test_what_the_session_cannot_become_is_refused(user_box, first, policy, options, words):
    user_box.output("true", first, SESSION)
    record = user_box.session_dir("s") / "session.json"
    before = record.read_bytes()
    refused(user_box.run("echo ran", policy, SESSION + options), words)
    assert record.read_bytes() == before
    assert user_box.output("echo ran", first, SESSION) == "ran\n"


def test_the_variable_names_a_mode_too(user_box):
    user_box.output("true", OFF, SESSION)
    refused(user_box.run("echo ran", None, SESSION, env={"BOTMUX_SANDBOX": "1"}), "the mode off")


def test_review_that_an_option_gave_need_not_be_given_again(user_box):
    user_box.output("echo work >file", ONCALL, [*SESSION, "--review"])
    assert user_box.output("cat file", {"sandboxNetwork": False}, SESSION) == "work\n"
    assert not (user_box.project / "file").exists()
    refused(user_box.run("true", {"sandboxReview": False}, SESSION), "add --review")


def test_a_policy_that_would_strand_changes_is_not_pinned(user_box):
    user_box.output("mkdir d; echo work >d/file", REVIEW, SESSION)
    hiding = {**REVIEW, "sandboxHidePaths": [user_box.project / "d"]}
    refused(user_box.run("true", hiding, SESSION), "`land` or `discard`")
    assert user_box.output("cat d/file", None, SESSION) == "work\n"


def test_a_pattern_that_would_strand_changes_is_refused_too(user_box):
    user_box.output("echo work >file.txt", REVIEW, SESSION)
    hiding = {**REVIEW, "sandboxHidePatterns": ["*.txt"]}
    refused(user_box.run("true", hiding, SESSION), "`land` or `discard`")
    assert [file["path"] for file in user_box.json("diff")["files"]] == ["file.txt"]


def test_an_array_and_the_daemon_stay_pinned(box, notes):
    options = daemon(box)
    box.output("true", None, options)
    daemon(box, sandboxHidePaths=[notes])
    single = {"larkAppId": options[2], "sandboxHidePaths": [notes]}
    for policy, given in (None, options), (None, options[1:]), (single, options):
        assert box.output("cat notes", policy, given) == "plain\n"
