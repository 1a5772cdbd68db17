"""`allow --ro` and `allow --rw` show a running sandbox more, by the rules of a launch."""

import os

import pytest
from box import ONCALL, REVIEW, SCRATCH, eventually, refused
from holding import held, succeeds

TOKEN = "ghp_" + "a1B2" * 9
in_both = pytest.mark.parametrize("policy", [ONCALL, REVIEW], ids=["oncall", "review"])


@pytest.fixture(autouse=True)
def repository(box):
    box.write(box.project / "file", "text")
    box.git_init()


def can(live, script):
    return live.sh(f"if ({script}) >/dev/null 2>&1; then echo yes; fi") == "yes\n"


@in_both
@pytest.mark.parametrize("place", ["Desktop/a shot.png", "../outside/shot.png"])
def test_a_file_is_shown_and_nothing_beside_it(box, policy, place):
    shot = box.write(place, "picture").resolve()
    beside = box.write(shot.parent / "diary", "private")
    live = box.start(policy)
    assert not can(live, f"cat '{shot}'")
    succeeds(box, "allow", "--ro", shot)
    assert live.sh(f"cat '{shot}'") == "picture"
    assert not can(live, f"echo >> '{shot}'") and not can(live, f"cat {beside}")
    box.sh(f"echo later > ~/new; mv ~/new '{shot}'")
    assert eventually(lambda: live.sh(f"cat '{shot}'") == "later\n")
    assert live.stop() == 0 and "warning" not in live.errors_so_far()
    assert box.readable([shot], policy) == []


@in_both
def test_a_directory_is_shown_and_then_made_writable(box, policy):
    notes = box.write("data/notes/a", "a").parent
    box.link("way", "data")
    live = box.start(policy)
    succeeds(box, "allow", "--ro", box.home / "way/notes")
    assert live.sh("cat ~/way/notes/a") == "a" and not can(live, f"touch {notes}/b")
    succeeds(box, "allow", "--rw", box.home / "way/notes")
    succeeds(box, "allow", "--ro", notes.parent, "--ro", notes)
    assert can(live, f"touch {notes}/b") and not can(live, f"touch {notes}/../c")
    assert sorted(os.listdir(notes)) == ["a", "b"]


@in_both
def test_secrets_and_hidden_paths_below_it_stay_out(box, policy):
    box.sh("git clone -q . ~/other")
    other = box.home / "other"
    env, hidden = box.write(other / ".env", f"TOKEN={TOKEN}\n"), box.write(other / "hidden", "x")
    live = box.start(policy, ["--hide", hidden])
    assert ".env" in succeeds(box, "allow", "--ro", other).stderr
    assert live.sh(f"cat {other}/file {env}; cat {hidden} 2>&- || true") == "textTOKEN=\n"
    box.sh(f"echo y > ~/new; mv ~/new {hidden}")
    assert live.sh(f"sleep 0.2; cat {hidden} 2>&- || true") == ""
    refused(box.launcher("allow", "--ro", hidden), "not granted")
    succeeds(box, "allow", "--ro", env)
    assert TOKEN in live.sh(f"cat {env}")


def test_a_file_is_whole_as_soon_as_allow_has_ended(box):
    box.sh("git clone -q . ~/other")
    for number in range(600):
        box.write(f"other/{number}", "")
    secrets = [box.write(f"other/z{number}.env", f"TOKEN={TOKEN}\n") for number in range(10)]
    live = box.start(ONCALL, ["--hide", box.write("other/hidden", "x")])
    succeeds(box, "allow", "--ro", "~/other")
    for path in secrets:
        assert TOKEN not in live.sh(f"cat {path}")
        succeeds(box, "allow", "--ro", path)
        assert TOKEN in live.sh(f'read -r line < {path}; echo "$line"')


@pytest.mark.parametrize("policy", [ONCALL, REVIEW, SCRATCH], ids=["oncall", "review", "scratch"])
def test_no_mandatory_path_is_granted_and_nothing_inside_can_ask(box, policy):
    key, bots = box.write(".ssh/id_ed25519", "key"), box.write(".botmux/bots.json", "[]")
    plain = box.write("plain", "plain")
    live = box.start(policy, ["--session", "s"])
    for path in [bots, box.session_dir("s"), *([key, key.parent] if policy != SCRATCH else [])]:
        refused(box.launcher("allow", "--ro", plain, "--ro", path))
    assert not can(live, f"grep . {bots}")
    assert not can(live, f"{box.program} allow --session s --ro {plain}")
    assert can(live, f"cat {plain}") == (policy == SCRATCH)
    succeeds(box, "allow", "--ro", plain)
    assert can(live, f"cat {plain}")


def test_what_cannot_be_done_is_refused_with_its_cure(box):
    box.write("Desktop/shot", "picture")
    live = box.start()
    refused(box.launcher("allow", "--ro", box.home / "missing"), "missing")
    refused(box.launcher("allow", "--ro", box.home / "src"), "start the sandbox again with --ro")
    live.sh("ln -s /tmp ~/Desktop")
    refused(box.launcher("allow", "--ro", box.home / "Desktop/shot"), "remove that")
    box.link(box.project / "planted", box.home / "Desktop")
    refused(box.launcher("allow", "--ro", "planted"), "is not followed")
    assert live.sh("ls /tmp") == ""


def test_under_review_no_checkout_becomes_writable(box):
    box.sh("git clone -q . ~/all/other; mkdir ~/all/other/sub")
    live = box.start(REVIEW)
    for name in "all", "all/other", "all/other/sub", "all/other/file":
        refused(box.launcher("allow", "--rw", box.home / name), "under review")
    assert not can(live, "ls ~/all/other")


def test_a_checkout_that_becomes_writable_has_its_paths_held(box):
    box.sh("git clone -q . ~/other; echo mine > ~/other/.envrc")
    other, live = box.home / "other", box.start()
    succeeds(box, "allow", "--rw", other)
    live.sh("cd ~/other; echo new > file; git config a.b c; echo x > .envrc; echo {} > .mcp.json")
    assert eventually(lambda: (other / ".mcp.json").read_text() == "")
    live.stop()
    assert box.sh("cd ~/other; cat file .envrc; git config a.b || true") == "new\nmine\n"
    assert held(box) == [f"{other}/{name}" for name in (".envrc", ".git/config", ".mcp.json")]


def test_a_held_path_can_be_written_through(box):
    envrc = box.write(box.project / ".envrc", "old")
    live = box.start()
    succeeds(box, "allow", "--rw", ".envrc", "--rw", ".git/config", "--rw", ".mcp.json")
    live.sh("echo new > .envrc; git config a.b c; echo {} > .mcp.json")
    live.stop()
    assert envrc.read_text() == "new\n" and box.sh("git config a.b; cat .mcp.json") == "c\n{}\n"
