"""`checkpoint`, `rewind` and --from."""

import json

import pytest
from box import DISK, ONCALL, eventually
from reviewing import (  # noqa: F401
    FILES,
    MANY_FILES,
    SESSION,
    Review,
    closed,
    interrupted,
    review_fixture,
    small_disk,
    tree,
)

LISTING = "find . -name .git -prune -o -type f -exec cksum {} + -o -printf '%p %l\\n' | sort"
GIT_STATE = "git status -sb; git log --all --format='%s%d'; git stash list; git fsck --no-dangling"
COMMIT = "git -c user.name=a -c user.email=a@b commit -q"


@pytest.fixture(autouse=True)
def project(box):
    box.sh(f"{FILES}; echo deps >.gitignore")
    box.git_init()


@pytest.fixture(params=["copy-stopped", "overlay-stopped", "overlay-live"])
def copy(request, box):
    kind, state = request.param.split("-")
    session = Review(box, kind, state == "live")
    yield session
    session.stop()


def fork(box, script, source=SESSION, name="fork"):
    return box.run(script, None, ["--session", name, "--from", source])


def has_history(review):
    return json.loads(review.command("status", "--json").stdout)["sessions"][0]["hasHistory"]


def test_a_rewind_restores_files_and_git_state(box, review):
    review.agent(f"echo 2 >>a; {COMMIT} -am good; echo staged >new; git add new; ln -s a link")
    before, real = review.agent(f"{LISTING}; {GIT_STATE}"), tree(box.project)
    review.command("checkpoint", "good")
    review.agent(f"git switch -qc wrong; rm -r src link; mkdir link; {COMMIT} -am bad; chmod +x b")
    review.command("rewind", "good")
    assert review.agent(f"{LISTING}; {GIT_STATE}") == before and tree(box.project) == real
    assert review.pending() == {"a": "modified", "link": "added", "new": "added"}


@pytest.mark.parametrize("harm", ["rm -rf .git", "rm -rf .git; git init -q", "git gc -q"])
@pytest.mark.parametrize("objects", ["true", MANY_FILES], ids=["copied", "shared"])
def test_a_rewind_restores_a_ruined_repository(box, copy, harm, objects):
    box.sh(f"cd src; {objects}; git add .; git commit -qm more --allow-empty")
    before = copy.agent(f"echo 2 >>a; {COMMIT} -am good; {GIT_STATE}")
    copy.command("checkpoint", "good")
    copy.agent(harm)
    box.sh("git gc -q")
    copy.command("rewind", "good")
    assert copy.agent(GIT_STATE) == before


def test_without_a_name_it_goes_to_the_last_that_differs(box, review):
    review.agent("echo first >a")
    review.command("checkpoint")
    review.agent("echo second >a")
    review.command("checkpoint")
    review.agent("touch b; sleep 0.05; git status")
    review.command("checkpoint")
    review.command("rewind")
    assert review.agent("cat a") == "first\n"
    review.command("rewind")
    assert review.agent("cat a") == "second\n"


def test_each_run_starts_with_one_unless_nothing_has_changed(box):
    review = Review(box)
    for script in "echo 1 >a", "true", "true", "echo 2 >a":
        review.agent(script)
    listed = review.command("rewind", "nope", status=125).stderr
    assert listed.endswith('"nope"; it has 2 (start of a run), 1 (start of a run)\n')
    review.command("rewind")
    assert review.agent("cat a") == "1\n"
    review.command("rewind", "1")
    assert review.pending() == {}


def test_with_nothing_that_differs_it_says_so(box):
    review = Review(box)
    review.agent("touch a; sleep 0.05; git status")
    assert "no checkpoint that differs" in review.command("rewind", status=1).stderr


@pytest.mark.parametrize("name", ["12", "a/b", "", ".a", "a:b", "x" * 65])
def test_a_bad_name_is_refused(box, name):
    review = Review(box)
    review.agent("true")
    assert "cannot name a checkpoint" in review.command("checkpoint", name, status=125).stderr


@pytest.mark.parametrize("command", ["checkpoint", "rewind", "merge"])
def test_a_session_with_no_base_is_refused(box, command):
    box.sh("rm -rf .git")
    for name, policy, why in ("a", DISK, "has no base"), ("b", ONCALL, "review"):
        box.output("true", policy, ["--session", name])
        result = box.launcher(command, "--session", name)
        assert result.returncode == 125 and why in result.stderr


def test_what_discard_dropped_comes_back(review):
    work = f"echo 2 >>a; {COMMIT} -am work; mkdir deps; echo x >deps/x; printf '\\0' >new; rm b"
    before = review.agent(f"{work}; {LISTING}; {GIT_STATE}")
    review.discard()
    assert review.pending() == {}
    review.command("rewind")
    assert review.agent(f"{LISTING}; {GIT_STATE}") == before


def test_after_a_landing_the_way_back_waits_as_a_change(box, review):
    box.sh("printf '\\0old' >binary")
    review.agent("echo 2 >>a")
    review.command("checkpoint", "good")
    review.agent("echo 3 >>a; echo new >binary; echo new >new; rm b")
    review.land()
    landed = tree(box.project)
    review.command("rewind", "good")
    assert tree(box.project) == landed
    assert review.agent("cat a b binary") == "one\n2\ntwo\n\0old"
    assert review.pending() == dict(a="modified", b="added", binary="modified", new="deleted")
    review.land()
    assert review.read("a") == "one\n2\n"


def test_after_an_undo_the_checkpoints_changes_wait_again(review):
    review.agent("echo 2 >>a")
    review.command("checkpoint", "good")
    review.land()
    review.command("undo")
    review.discard()
    review.command("rewind", "good")
    assert review.pending() == {"a": "modified"}


def test_a_rewind_past_the_owners_changes_never_undoes_them(box, review):
    box.sh("seq 9 >lines")
    review.agent("sed -i 1s/.*/agent/ lines")
    review.command("checkpoint", "early")
    box.sh("sed -i 9s/.*/owner/ lines; echo owner >b; echo owner >new; rm src/x; git commit -qam o")
    review.command("merge")
    review.agent("echo wrong >b")
    review.command("rewind", "early")
    assert review.pending() == {"lines": "modified"}
    review.land()
    assert box.sh("head -1 lines; tail -1 lines; cat b new") == "agent\nowner\nowner\nowner\n"
    review.stop()
    assert review.agent("cat b new; git log -1 --format=%s") == "owner\nowner\no\n"


def test_a_rewound_layer_follows_the_project_again(box):
    review = Review(box, "kernel")
    review.agent(f"echo wrong >a; {COMMIT} -am wrong")
    review.command("rewind")
    box.sh("echo owner >a; git commit -qam owner")
    assert review.agent("cat a; git log -1 --format=%s; git status -s") == "owner\nowner\n"


def test_a_rewound_layers_index_follows_the_owners_commits_again(box):
    review = Review(box, "kernel")
    review.agent("echo 2 >>a; git add a")
    review.command("checkpoint", "staged")
    box.sh("echo owner >b; git commit -qam owner")
    assert review.agent("git status -s") == "M  a\n"
    review.command("rewind", "staged")
    assert review.agent("git status -s") == "M  a\n"


def test_discard_on_a_full_disk_keeps_the_small_files(box):
    small_disk(box, "4m")
    review = Review(box)
    review.agent("echo 2 >>a; echo small >new; cat /dev/zero >>large || true")
    assert "too little room" in review.command("checkpoint", status=125).stderr
    assert "the disk is too full" in review.discard().stderr
    review.command("rewind")
    assert review.pending() == {"a": "modified", "new": "added"}


def test_a_large_ignored_directory_is_left_out_and_named(review):
    review.agent("echo 2 >>a; mkdir deps; truncate -s 20M deps/large")
    assert "no rewind can bring back deps" in review.command("checkpoint").stderr
    assert "deps stays as it is" in review.command("rewind").stderr
    assert review.agent("cat a; ls deps") == "one\nlarge\n"


def test_a_shared_directory_goes_back_both_ways(box, copy):
    box.sh(f"mkdir deps; cd deps; {MANY_FILES}")
    look = "ls deps | wc -l; cat deps/x00[0-2]"
    copy.agent("echo patched >deps/x000; rm deps/x001")
    copy.command("checkpoint", "patched")
    copy.agent("rm -r deps")
    copy.command("rewind", "1")
    copy.command("rewind", "patched")
    assert copy.agent(look) == "149\npatched\n3\n"
    copy.discard()
    assert copy.agent(look) == "150\n1\n2\n3\n"
    copy.command("rewind", "patched")
    assert copy.agent(look) == "149\npatched\n3\n"


def test_a_checkpoint_takes_room_only_for_what_changed(box):
    box.sh("head -c 8M /dev/urandom >old; git add old; git commit -qm old")
    review = Review(box)
    review.agent("head -c 2M /dev/urandom >new")
    for number in range(3):
        review.agent(f"echo {number} >>a")
    stored = box.sh(f"du -sk {box.session_dir(SESSION)}/review/checkpoints")
    assert 2048 < int(stored.split()[0]) < 2048 + 400


@pytest.mark.parametrize("kind", ["copy", "overlay", "kernel", "fuse"])
@pytest.mark.parametrize(
    "start, name, end",
    [
        ("exec 7>>a", "a", "exec 7>&-"),
        ("touch .git/index.lock", ".git/index.lock", "rm .git/index.lock"),
        ("while sleep 0.02; do echo . >>b; done >/dev/null 2>&1 &", "b", "kill $!; sleep 0.1"),
    ],
    ids=["open", "git", "writing"],
)
def test_a_rewind_that_a_program_would_tear_changes_nothing(box, kind, start, name, end):
    review = Review(box, kind, live=True)
    holder = (
        f"{start}\ntouch /tmp/on; until [ -e /tmp/end ]; do sleep 0.02; done; {end}; rm /tmp/on"
    )
    review.agent(f"echo wrong >a; echo x >new; ({holder}) >/dev/null 2>&1 </dev/null &")
    assert eventually(lambda: "on" in review.agent("ls /tmp").split())
    assert f"is at work on {name};" in review.command("rewind", "1", status=1).stderr
    assert review.agent("cat a new; ls -A | grep -c draft || :") == "wrong\nx\n0\n"
    review.agent("touch /tmp/end; while [ -e /tmp/on ]; do sleep 0.02; done")
    review.command("rewind", "1")
    assert review.agent("cat a b") == "one\ntwo\n"
    review.stop()


@pytest.mark.parametrize(
    "kind, command",
    [
        (kind, command)
        for kind in ("copy", "kernel")
        for command in ("rewind", "merge", "checkpoint")
    ]
    + [("copy", "discard")],
)
def test_a_kill_leaves_the_state_before_or_after(box, kind, command):
    review = Review(box, kind)
    review.agent("echo agent >a; rm -r src; mkdir new; echo new >new/file")
    box.sh("echo owner >a; echo owner >b")
    review.command("checkpoint", "before")
    arguments = ["1"] if command == "rewind" else []
    before = review.diff()["files"]
    review.command(command, *arguments)
    after = review.diff()["files"]
    for nth in range(1, 100):
        review.command("rewind", "before")
        assert review.diff()["files"] == before
        if not interrupted(review, "renameat", "signal=KILL", nth, *arguments, command=command):
            break
        assert review.diff()["files"] in (before, after)
    assert 1 < nth < 99


def test_a_damaged_checkpoint_changes_nothing(box):
    review = Review(box)
    review.agent("echo good >a; echo good >b")
    review.command("checkpoint", "good")
    review.agent("echo later >a; rm b")
    box.sh(f"sed -i s/good/evil/ {box.session_dir(SESSION)}/review/checkpoints/files/*")
    assert "has lost its a" in review.command("rewind", "good", status=125).stderr
    assert review.pending() == {"a": "modified", "b": "deleted"}


def test_close_saves_what_only_a_checkpoint_has(box):
    review = Review(box)
    review.agent("git status")
    assert not has_history(review)
    commit = review.agent(f"echo idea >a; {COMMIT} -am idea; git rev-parse HEAD").strip()
    review.command("checkpoint", "idea")
    assert not has_history(review)
    review.discard()
    assert has_history(review)
    (files,) = closed(review).glob("checkpoints/*-idea/files")
    assert (files / "a").read_text() == "idea\n"
    assert (files / "_.git/refs/heads/main").read_text().strip() == commit
    box.sh(f"cp -rn {files}/_.git/objects .git")
    assert box.sh(f"git show {commit}:a") == "idea\n"


def test_close_of_scratch_saves_only_a_checkpoint_that_was_requested(box):
    review = Review(box, "kernel")
    review.agent("echo named >a")
    review.command("checkpoint", "idea")
    review.agent("echo unnamed >a")
    review.agent("true")
    assert [path.read_text() for path in closed(review).glob("**/a")] == ["named\n"]


def test_close_saves_nothing_of_checkpoints_that_have_landed(box):
    review = Review(box)
    review.agent("echo 2 >>a")
    review.command("checkpoint", "done")
    review.land()
    assert has_history(review) and closed(review) is None


def test_the_log_has_each_step(box):
    review = Review(box)
    review.agent("echo 2 >>a")
    steps = ["checkpoint", "land", "undo", "merge", "discard", "rewind"]
    for command in steps:
        review.command(command)
    log = review.command("log").stdout
    assert all(f" {step} " in log for step in steps)


def test_a_fork_starts_as_the_session_is_or_was(box, review):
    look = f"{LISTING}; {GIT_STATE}"
    early = review.agent(f"echo 2 >>a; {COMMIT} -am early; echo x >new; git add new; {look}")
    review.command("checkpoint", "early")
    late = review.agent(f"rm -r src; {look}")
    assert fork(box, f"{look}; echo fork >b").stdout == late
    assert fork(box, look, f"{SESSION}:early", "other").stdout == early
    assert review.agent(look) == late
    review.stop()
    review.command("close", "--force")
    assert box.launcher("land", "--session", "other").returncode == 0
    assert box.sh("git status -s") == " M a\n?? new\n"


@pytest.mark.parametrize("objects", ["true", MANY_FILES], ids=["copied", "shared"])
def test_a_fork_outlives_the_owners_rewriting(box, objects):
    box.sh(f"cd src; {objects}; git add .; git commit -qm more --allow-empty; seq 9 >../lines")
    review = Review(box)
    before = review.agent(f"sed -i 1s/.*/agent/ lines; {GIT_STATE}; git diff-files --name-only")
    box.sh("sed -i 9s/.*/owner/ lines; echo owner >b; git commit -qam other --amend")
    box.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert fork(box, f"{GIT_STATE}; git diff-files --name-only").stdout == before
    review.command("close", "--force")
    assert box.launcher("land", "--session", "fork").returncode == 0
    assert box.sh("head -1 lines; tail -1 lines; cat b") == "agent\nowner\nowner\n"


def test_a_fork_of_an_unknown_checkpoint_lists_them_and_leaves_nothing(box):
    review = Review(box)
    review.agent("true")
    review.command("checkpoint", "good")
    result = fork(box, "true", f"{SESSION}:bad")
    assert result.returncode == 125 and "it has 2 (good), 1 (start of a run)" in result.stderr
    assert not box.session_dir("fork").exists()


def test_a_fork_that_is_killed_is_not_taken_for_a_whole_one(box):
    box.sh("mkdir many; cd many; seq 6000 | split -l1 -a5")
    Review(box).agent("echo work >a")
    launch = box.popen([*box.command(None, ["--session", "fork", "--from", SESSION]), "true"])
    assert eventually(lambda: list(box.session_dir("fork").glob("layers/root/**/xaaaaa")))
    launch.kill()
    launch.wait()
    result = box.run("cat a", None, ["--session", "fork"])
    assert (result.returncode, result.stdout) == (125, "")
    assert box.launcher("close", "--session", "fork").returncode == 0
    assert fork(box, "cat a").stdout == "work\n"


def test_a_large_binary_that_the_base_lacks_comes_from_the_project(box):
    # A file that has changed within the clock's last tick gets no stamp.
    box.sh("head -c 17M /dev/urandom >large; sleep 0.05")
    review = Review(box)
    review.agent("echo wrong >large")
    assert review.command("rewind").stderr == "" and review.pending() == {}
    review.agent("echo wrong >large")
    box.sh("echo owner >large")
    assert "large gets the project's version" in review.command("rewind", "1").stderr
    assert review.pending() == {}
