"""Held paths: what plain oncall writes to them waits for `land`, and ordinary work goes on."""

import os
import signal

import pytest
from box import OFF, all_gone, eventually, family, refused
from holding import BOT, SESSION, events, held, saved, state, succeeds, text

LOCAL = ".claude/settings.local.json"
PLANT = f"mkdir -p .claude; echo planted > {LOCAL}"


@pytest.fixture(autouse=True)
def repository(box):
    box.write(box.project / "file", "text")
    box.git_init()


def commit(box, name, content):
    box.write(box.project / name, content)
    box.sh(f"git add -f {name}; git commit -qm add")


@pytest.mark.parametrize("options", [[], SESSION], ids=["no session", "session"])
@pytest.mark.parametrize(
    "name",
    [LOCAL, ".mcp.json", ".codex/config.toml", ".gemini/settings.json", "opencode.json"]
    + [".vscode/tasks.json", ".envrc", "lefthook-local.yml", "web/.envrc", ".git/hooks/pre-push"],
)
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.sweep
def test_a_version_lasts_and_lands_and_is_undone(box, name, exists, options):
    form = '{"a": %d}\n' if "json" in name else "a: %d\n" if "yml" in name else "a=%d\n"
    before, new = form % 1 if exists else None, form % 2
    box.mkdir(box.project / "web")
    if before:
        box.write(box.project / name, before)
    script = f"mkdir -p $(dirname {name}); printf '{new}' > {name}; echo plain > plain"
    result = box.run(script, None, options)
    assert name in result.stderr and "diff --session" in result.stderr
    assert result.returncode == 0
    assert (text(box, name), text(box, "plain")) == (before, "plain\n")
    listing = box.sh("find . -name .git -prune -o -print")
    assert box.run(f"cat {name}", None, options).stdout == new
    assert box.sh("find . -name .git -prune -o -print") == listing
    (file,) = box.json("diff")["files"]
    assert file["path"] == name and file["runBy"]
    assert f"+++ b/{name}\n" in succeeds(box, "diff", "--patch").stdout
    succeeds(box, "land")
    assert text(box, name) == new and held(box) == []
    assert box.run(f"cat {name}", None, options).stdout == new
    succeeds(box, "undo")
    assert text(box, name) == before and held(box) == [name]
    succeeds(box, "discard")
    assert held(box) == []
    assert box.run(f"cat {name}", None, options).stdout == (before or "")


@pytest.mark.parametrize("options", [[], SESSION], ids=["no session", "session"])
def test_a_run_that_changes_none_leaves_nothing(box, options):
    box.write(box.project / LOCAL, "{}")
    box.write(box.project / ".codex/config.toml", "a = 1")
    box.sh("git config core.hooksPath .husky/_")
    before = state(box)
    result = box.run(f"cat {LOCAL} .codex/config.toml", None, options)
    assert (result.stdout, result.stderr) == ("{}a = 1", "")
    if options:
        assert not (box.session_dir("s") / "held").exists()
        succeeds(box, "close", *options)
    changed = {name for name, _ in set(state(box).items()) ^ set(before.items())}
    assert {name for name in changed if b"held" in name or b"project" in name} == set()
    assert box.json("status")["sessions"] == []


def test_one_that_appears_is_taken_during_the_run_and_the_sandbox_keeps_it(box):
    live = box.start(BOT, SESSION)
    live.sh(f"{PLANT}; mkdir -p a/b/.codex; echo deep > a/b/.codex/config.toml")
    assert eventually(lambda: not text(box, LOCAL) and not text(box, "a/b/.codex/config.toml"))
    assert live.sh(f"echo more >> {LOCAL}; cat {LOCAL} a/b/.codex/*") == "planted\nmore\ndeep\n"
    assert text(box, LOCAL) == "" and eventually(lambda: len(events(live, "held")) == 2)
    assert str(box.project / LOCAL) in events(live, "held")
    assert held(box) == [LOCAL, "a/b/.codex/config.toml"]
    succeeds(box, "land", LOCAL)
    live.sh("echo again > .envrc")
    assert eventually(lambda: text(box, ".envrc") == "")
    assert text(box, LOCAL) == "planted\nmore\n"
    live.stop()
    assert box.sh("git status --porcelain --ignored") == "?? .claude/\n"
    assert os.listdir(box.project / "a/b") == []


def test_a_writer_that_has_it_open_goes_on_in_the_sandboxs_version(box):
    script = "exec 3>.envrc; echo one >&3; until grep -q .envrc /proc/self/mountinfo; do :; done"
    assert box.output(f"{script}; echo two >&3; cat .envrc") == "one\ntwo\n"
    assert text(box, ".envrc") is None and held(box) == [".envrc"]


def test_the_owner_goes_on_editing_and_adding_hooks(box):
    envrc = box.write(box.project / ".envrc", "old")
    live = box.start(BOT, SESSION)
    box.sh("echo owners > .envrc.new; mv .envrc.new .envrc; echo hook > .git/hooks/pre-commit")
    box.sh("git config alias.mine '!true'")
    live.sh("echo sign > .mcp.json")
    assert eventually(lambda: text(box, ".mcp.json") == "")
    live.sh("echo sandboxs > .envrc")
    live.stop()
    assert (envrc.read_text(), text(box, ".git/hooks/pre-commit")) == ("owners\n", "hook\n")
    assert box.sh("git config alias.mine") == "!true\n"
    assert box.launcher("land").returncode == 1 and envrc.read_text() == "owners\n"
    assert box.output("cat .git/hooks/pre-commit; git config alias.mine", None, SESSION) == (
        "hook\n!true\n"
    )


def test_a_file_that_the_owner_makes_meanwhile_is_never_lost(box):
    live = box.start(BOT, SESSION)
    box.write(box.project / ".envrc", "the owner's")
    assert eventually(lambda: text(box, ".envrc") == "")
    live.sh("echo overwritten > .envrc")
    live.stop()
    succeeds(box, "close", "--force", *SESSION)
    assert saved(box) == ["the owner's"]


def test_a_tracked_one_is_read_only_for_a_bot_and_named_at_a_shell(box):
    commit(box, ".vscode/tasks.json", "committed")
    change = "echo changed > .vscode/tasks.json"
    assert box.run(change, BOT).returncode != 0
    box.output(f"mv .vscode old; mkdir .vscode; {change}", BOT, SESSION)
    assert text(box, ".vscode/tasks.json") == "committed" and "changed\n" in saved(box)
    box.sh("git checkout .")
    assert box.run("true").stderr == ""
    result = box.run(change)
    assert ".vscode/tasks.json" in result.stderr and text(box, ".vscode/tasks.json") == "changed\n"


@pytest.mark.parametrize("policy", [None, BOT], ids=["owner", "bot"])
@pytest.mark.parametrize("index", ["", "git update-index --index-version 4", "git pack-refs --all"])
def test_what_a_branch_had_may_appear(box, policy, index):
    box.sh("git checkout -qb side")
    commit(box, ".envrc", "of the branch\n")
    box.sh(f"git checkout -q main; {index}")
    result = box.run("git worktree add -q trees/one side; git checkout -q side -- .envrc", policy)
    assert (result.returncode, result.stderr) == (0, "")
    assert text(box, ".envrc") == text(box, "trees/one/.envrc") == "of the branch\n"
    box.sh("git reset -q --hard")
    box.output("echo new > .envrc; git add .envrc; git commit -qm new; git branch new", policy)
    assert text(box, ".envrc") is None


def test_remotes_and_upstreams_last_and_merge_with_the_owners(box):
    box.sh("git init -q --bare ~/remote.git")
    grant = ["--rw", box.home / "remote.git"]
    box.output("git remote add origin ~/remote.git; git push -qu origin main", None, grant)
    assert box.sh("git remote") == ""
    box.sh("git remote add other https://example.test/x; git config branch.side.remote other")
    both = "git remote; git config branch.main.remote; git config branch.side.remote"
    assert box.output(both) == "origin\nother\norigin\nother\n"
    box.sh("git config user.name Later")
    succeeds(box, "land")
    assert box.sh(f"{both}; git config user.name") == "origin\nother\norigin\nother\nLater\n"


def test_settings_conflict_by_keys_and_never_lose_a_secret(box):
    url = "https://ann:ghp_" + "a1B2" * 9 + "@example.test/x"
    box.sh(f"git remote add origin {url}; git config user.name Old")
    assert "ghp_" not in box.output("git config user.name Own; git config a.b c; cat .git/config")
    box.sh("git config user.name Owner")
    assert box.launcher("land").returncode == 1
    succeeds(box, "land", "--overwrite", ".git/config")
    asked = "git config remote.origin.url; git config user.name; git config a.b"
    assert box.sh(asked).split() == [url, "Own", "c"]
    assert "ghp_" not in box.output("cat .git/config")
    succeeds(box, "undo")
    assert box.sh("git config user.name") == "Owner\n"
    assert "ghp_" not in box.output("cat .git/config")


def test_a_secret_in_a_private_directory_stays_out(box):
    box.write(box.project / ".gemini/settings.json", "{}")
    env = box.write(box.project / ".gemini/.env", "GEMINI_API_KEY=AIza" + "a1B2c" * 7 + "\n")
    before = env.read_text()
    assert "AIza" not in box.output("cat .gemini/.env; echo [] > .gemini/settings.json")
    assert held(box) == [".gemini/settings.json"]
    succeeds(box, "land")
    assert env.read_text() == before


@pytest.mark.parametrize("policy", [None, BOT], ids=["owner", "bot"])
def test_a_clone_inside_the_project_is_left_alone(box, policy):
    commit(box, ".vscode/settings.json", "{}")
    script = "git clone -q . copy; git -C copy push -qu origin HEAD:side; sleep 0.5"
    result = box.run(f"{script}; git clone -q . gone; rm -rf gone", policy)
    assert (result.returncode, result.stderr) == (0, "")
    assert box.sh("git -C copy status -sb") == "## main...origin/side\n"
    assert box.json("status")["sessions"] == []


def test_what_a_new_clone_tracks_is_named_at_a_shell_and_held_for_a_bot(box):
    box.sh("git clone -q . ~/other; cd ~/other; echo x > .envrc; git add .; git commit -qm x")
    for name, policy, content in ("one", None, "x\n"), ("two", BOT, None):
        result = box.run(f"git clone -q ~/other {name}", policy, ["--ro", box.home / "other"])
        assert f"{name}/.envrc" in result.stderr and text(box, f"{name}/.envrc") == content


@pytest.mark.parametrize("grant", [".claude", LOCAL])
@pytest.mark.parametrize("exists", [False, True])
def test_a_grant_writes_through(box, grant, exists):
    if exists:
        box.write(box.project / LOCAL, "{}")
    box.output(f"{PLANT}; echo x > .envrc", None, ["--rw", grant, "--rw", "."])
    assert (text(box, LOCAL), text(box, ".envrc")) == ("planted\n", None)


def test_a_grant_of_the_hooks_covers_those_that_exist_but_not_where_they_lead(box):
    hook = box.write(box.project / ".git/hooks/pre-commit", "old\n")
    commit(box, "check", "old\n")
    (hook.parent / "pre-push").symlink_to("../../check")
    box.run("echo new > .git/hooks/pre-commit")
    assert hook.read_text() == "old\n"
    box.run("echo new > .git/hooks/pre-commit; echo new > check", None, ["--rw", ".git/hooks"])
    assert (hook.read_text(), text(box, "check")) == ("new\n", "old\n")


def test_a_granted_checkout_is_held_too(box):
    box.sh("git clone -q . ~/other")
    other = box.home / "other"
    box.output("cd ~/other; echo x > .envrc; git config a.b c", None, ["--rw", other])
    assert not (other / ".envrc").exists()
    assert held(box) == [f"{other}/.envrc", f"{other}/.git/config"]
    succeeds(box, "land", "../../other/.envrc")
    assert (other / ".envrc").exists() and held(box) == [f"{other}/.git/config"]


def test_two_chats_have_their_own_and_two_shells_share(box):
    box.output("git config a.b one", BOT, ["--session", "one"])
    assert box.run("git config a.b", BOT, ["--session", "two"]).stdout == ""
    one, two = box.start(), box.start()
    one.sh(f"git config a.b shared; {PLANT}")
    assert eventually(lambda: text(box, LOCAL) == "")
    one.stop()
    assert eventually(lambda: two.sh(f"git config a.b; cat {LOCAL} || true") == "shared\nplanted\n")
    (lent,) = [s["session"] for s in box.json("status")["sessions"] if "held-" in s["session"]]
    refused(box.launcher("close", "--session", lent), "is using")
    refused(box.run("true", None, ["--session", lent]), "leave out --session")
    two.stop()
    assert not (box.project / ".claude").exists()
    assert "saved" in succeeds(box, "close", "--session", lent).stderr
    assert box.run("git config a.b").stdout == ""


def test_close_saves_what_is_held(box):
    box.output("echo hook > .git/hooks/pre-push", BOT, SESSION)
    assert box.json("status", *SESSION)["sessions"][0]["pending"] == 1
    assert "saved" in succeeds(box, "close", *SESSION).stderr and saved(box) == ["hook\n"]


@pytest.mark.parametrize("command", [["status"], ["--", "true"]], ids=["status", "run"])
def test_the_next_command_finishes_after_a_kill(box, command):
    live = box.start(BOT, SESSION)
    live.sh("echo early > .mcp.json")
    assert eventually(lambda: text(box, ".mcp.json") == "")
    pids = family(live.pid)
    for pid in pids:
        if b"--sweep" in open(f"/proc/{pid}/cmdline", "rb").read():
            os.kill(pid, signal.SIGSTOP)
    live.sh(PLANT)
    live.process.kill()
    assert all_gone(pids) and text(box, LOCAL) == "planted\n"
    assert LOCAL in succeeds(box, *command).stderr
    assert box.sh("git status --porcelain --ignored") == ""
    assert held(box, *SESSION) == [LOCAL, ".mcp.json"]


@pytest.mark.parametrize(
    "script",
    [
        "ln -s ~/victim .envrc",
        "mkdir elsewhere; echo x > elsewhere/settings.json; ln -s elsewhere .claude",
        "mkdir .envrc; echo x > .envrc/inner",
        "mkfifo .envrc",
        "truncate -s 100G .envrc",
        "echo x > plain; ln plain .envrc",
        f"{PLANT}; chmod 000 {LOCAL}; chmod 111 .claude",
        f"{PLANT}; chmod 555 .claude",
    ],
)
@pytest.mark.parametrize("pause", [0, 0.5])
@pytest.mark.sweep
def test_an_odd_one_is_taken_and_never_followed(box, script, pause):
    victim = box.write("victim", "the owner's")
    result = box.run(f"{script}; sleep {pause}")
    assert result.returncode == 0 and "has appeared" in result.stderr, result.stderr
    for _ in range(2):
        assert not {".envrc", ".claude"} & set(os.listdir(box.project))
        assert "the owner's" not in box.output("cat .envrc 2>&1 || true")
    assert victim.read_text() == "the owner's" and text(box, "plain") in (None, "x\n")


def test_what_the_owners_link_leads_to_is_held(box):
    box.write(box.project / "shared/envrc", "old")
    box.sh("ln -s shared/envrc .envrc; mkdir agents; ln -s agents .claude")
    box.output(f"echo new > .envrc; echo new > {LOCAL}; echo new > .claude/notes")
    assert [text(box, name) for name in (".envrc", LOCAL, ".claude/notes")] == [
        "old",
        None,
        "new\n",
    ]
    assert held(box) == ["agents/settings.local.json", "shared/envrc"]


def test_a_huge_one_is_read_only(box):
    box.sh("truncate -s 10G .envrc")
    assert box.run("echo x >> .envrc").returncode != 0
    assert box.run("echo x >> .envrc", OFF).returncode == 0


def test_a_version_that_a_power_cut_has_emptied_is_given_again(box):
    box.output("echo hook > .git/hooks/pre-push", None, SESSION)
    live = box.start(None, SESSION)
    (own,) = box.session_dir("s").glob("held/settings/*/config")
    box.sh(f"touch -r {own} ~/time; : > {own}; touch -r ~/time {own}")
    assert held(box) == [".git/hooks/pre-push"]
    live.stop()
    assert box.output("git config core.bare", None, SESSION) == "false\n"


def test_without_a_place_for_them_the_launch_is_refused(user_box):
    user_box.mkdir("closed").chmod(0o500)
    refused(user_box.run("echo ran", None, ["--data-dir", user_box.home / "closed"]), "--data-dir")


def test_a_project_at_rest_is_still_swept(user_box):
    """Its directories are too old to have changed unseen, so not all of them are read again."""
    box = user_box
    box.sh("mkdir -p a/b/c; touch a/.envrc; git init -q --bare bare; sleep 2.1")
    box.output("echo x > a/.envrc")
    assert text(box, "a/.envrc") is None
    succeeds(box, "discard")
    box.sh("sleep 2.1")
    box.output("echo '[alias]x=!x' >> bare/config")
    box.output("echo x > a/b/c/.envrc")
    assert held(box) == ["a/b/c/.envrc", "bare/config"]


def test_only_gits_own_samples_are_left_out(box):
    box.write(box.project / ".devcontainer/old.sample", "old")
    assert box.output("cat .devcontainer/*; echo new > .devcontainer/new.sample") == "old"
    assert held(box) == [".devcontainer/new.sample"]


@pytest.mark.parametrize("policy", [None, BOT], ids=["owner", "bot"])
def test_files_stay_when_their_directory_is_renamed(box, policy):
    commit(box, "a/mise.toml", "tracked = 1\n")
    box.write(box.project / "a/.envrc", "untracked")
    result = box.run("git mv a b", policy)
    assert (result.returncode, text(box, "b/mise.toml")) == (0, "tracked = 1\n")
    assert text(box, "b/.envrc") == "untracked" and "appeared" not in result.stderr


def test_a_tracked_file_that_is_taken_is_not_emptied(box):
    box.sh("git checkout -qb side")
    commit(box, ".envrc", "of the branch\n")
    box.sh("git checkout -q main")
    live = box.start(BOT, SESSION)
    box.sh("git checkout -q side; echo edit >> .envrc")
    assert eventually(lambda: text(box, ".envrc") == "of the branch\n")
    live.stop()
    assert box.sh("git status --porcelain") == ""
    succeeds(box, "land")
    assert text(box, ".envrc") == "of the branch\nedit\n"


def test_a_links_target_is_held_in_a_new_worktree_too(box):
    box.sh("mkdir conf; echo {} > conf/mcp; ln -s conf/mcp .mcp.json; git add .; git commit -qm x")
    box.output("git worktree add -q tree; echo [] > tree/conf/mcp", BOT)
    assert text(box, "tree/.mcp.json") == "{}\n"


def test_the_owners_empty_directory_stays(box):
    box.mkdir(box.project / ".vscode")
    box.output("echo {} > .vscode/tasks.json")
    assert os.listdir(box.project / ".vscode") == []
