"""`close` keeps whatever exists nowhere else, and names what it drops."""

import json

import pytest
from reviewing import FILES, MANY_FILES, SESSION, Review, closed, interrupted, small_disk, tree

pytestmark = pytest.mark.sweep

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


@pytest.fixture(autouse=True)
def repository(box):
    box.sh(f"{FILES}; printf 'build/\\ndata/\\n' >.gitignore")
    box.git_init()


def history(box, bundle, where="."):
    """All that a bundle brings to a repository."""
    fetch = f"git fetch -q {bundle} 'refs/*:refs/saved/*'"
    return box.sh(f"cd {where}; {fetch}; git log -p -m --glob=refs/saved")


@pytest.mark.parametrize(
    "work, words",
    [
        ("git commit -qam 'the dirty file'", "the dirty file"),
        ("git reset -q --soft HEAD~2; git commit -qm squashed", "squashed"),
        ("git commit -qam 'first try'; git commit -q --amend -m again; git gc -q", "first try"),
        ("git commit -qam 'given up'; git reset -q HEAD~", "given up"),
        ("echo staged once >c; git add c; rm c", "staged once"),
        ("echo stashed once >>a; git stash push -q a; git stash drop -q", "stashed once"),
    ],
)
def test_every_commit_and_staged_file_is_saved(box, work, words):
    box.sh("for n in 1 2; do echo $n >>a; git commit -qam $n; done; echo dirty >>b")
    review = Review(box)
    review.agent(work)
    assert review.pending() == {}
    assert words in history(box, closed(review) / "commits.bundle")


def test_a_tags_message_is_saved_or_fetched(box):
    for fetches in False, True:
        review = Review(box)
        review.agent("git commit -q --allow-empty -m work; git tag -am 'release notes' v1")
        if fetches:
            review.command("fetch")
            assert closed(review) is None
        else:
            box.sh(f"git clone -q {closed(review)}/commits.bundle ../clone; rm -r ~/.botmux")
        listing = "git for-each-ref --format='%(subject)'"
        assert "release notes" in box.sh(listing if fetches else f"cd ../clone; {listing}")


@pytest.mark.parametrize("before", [False, True], ids=["after-close", "before-close"])
def test_a_bundle_outlives_the_owners_amend_and_prune(box, before):
    rewrite = f"git commit -q --amend -m other; {PRUNE}"
    box.sh("git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q origin")
    box.sh("echo 2 >>b; git commit -qam unpushed")
    review = Review(box)
    review.agent("git commit -q --allow-empty -m work")
    box.sh(rewrite if before else "true")
    bundle = closed(review) / "commits.bundle"
    box.sh("true" if before else rewrite)
    assert "unpushed" in history(box, bundle)
    # What the remote has is not saved again.
    assert box.sh("git rev-parse origin/main").strip() in box.sh(f"git bundle verify {bundle}")


@pytest.mark.parametrize("kind", ["copy", "kernel"])
def test_diff_names_uncommitted_work_that_is_undone_and_close_saves_it(box, kind):
    box.sh("echo precious >>a; echo notes >untracked; echo more >>b")
    review = Review(box, kind)
    review.agent("git checkout -- a; git clean -qf; echo agent | tee -a b >>src/x")
    undone = [file["path"] for file in review.diff()["files"] if file.get("undoesUncommitted")]
    assert undone == ["a", "untracked"]
    assert review.command("diff").stdout.count("undoes uncommitted work") == 2
    assert "a: this patch undoes" in review.command("diff", "--patch").stderr
    review.land()
    review.agent("echo later >>src/deep/y")
    review.land()
    assert {name.decode(): text for name, (_, text) in tree(closed(review)).items() if text} == {
        "replaced/a": b"one\nprecious\n",
        "replaced/b": b"two\nmore\n",
        "deleted/untracked": b"notes\n",
    }


def test_only_the_largest_ignored_directories_are_dropped_and_they_are_named(box):
    review = Review(box)
    review.agent(
        "mkdir build data src/build; cp /bin/true src/build/program; echo rows >data/table.log;"
        "head -c 101M /dev/zero >build/large"
    )
    said = review.command("close").stderr
    assert "project/build is dropped" in said and "data" not in said.partition("\n")[0]
    assert box.sh("cd ~/.botmux/data/botmux-launch/.saved/*; find files -type f | sort") == (
        "files/data/table.log\nfiles/src/build/program\n"
    )


def test_the_sandboxs_own_git_settings_are_saved_where_git_does_not_obey_them(box):
    review = Review(box)
    review.agent("git config alias.mine status; echo true >.git/hooks/pre-push; git status")
    names = {name.decode() for name, (_, text) in tree(closed(review)).items() if text}
    assert names == {"files/_.git/config", "files/_.git/hooks/pre-push"}


def test_scratch_with_review_saves_the_work_in_a_second_repository(box):
    box.sh("git init -q ~/other; cd ~/other; echo one >a; git add a; git commit -qm first")
    review = Review(box, sandbox="scratch")
    review.agent("cd ~/other; echo 2 >>a; git commit -qam second; echo 3 >>a; touch ~/litter")
    said = review.command("close").stderr
    assert "outside the project is dropped: ~/litter" in said
    (saved,) = box.session_dir(".saved").iterdir()
    other = box.home.relative_to("/") / "other"
    assert "second" in history(box, saved / "repositories" / other / "commits.bundle", "~/other")
    assert (saved / "outside" / other / "a").read_text() == "one\n2\n3\n"
    assert not box.session_dir(SESSION).exists()


def test_a_commit_that_only_the_sandboxs_name_holds_is_saved(box):
    box.sh("git switch -qc tried; git commit -q --allow-empty -m experiment; git switch -q main")
    review = Review(box)
    review.agent("git branch keep tried; git tag v9")
    box.sh(f"git branch -qD tried; {PRUNE}")
    said = review.command("close").stderr
    assert "dropped: " in said and " keep (" in said and " tags/v9 (" in said
    (saved,) = box.session_dir(".saved").iterdir()
    assert "experiment" in history(box, saved / "commits.bundle")


def test_a_tag_on_one_of_the_projects_commits_is_fetched(box):
    review = Review(box)
    review.agent("git tag -am 'release notes' v1")
    review.command("fetch")
    assert "release notes" in box.sh("git for-each-ref --format='%(subject)'")
    assert closed(review) is None


def test_a_fetched_commit_whose_branch_has_gone_is_saved(box):
    review = Review(box)
    review.agent("git commit -q --allow-empty -m 'first try'")
    review.command("fetch")
    box.sh(f"git branch -qD botmux/{SESSION}/main")
    review.agent("git commit -q --allow-empty --amend -m again")
    bundle = closed(review) / "commits.bundle"
    box.sh(PRUNE)
    assert "first try" in history(box, bundle)


def test_a_clone_that_the_sandbox_made_keeps_its_staged_files_and_hooks(box):
    review = Review(box)
    review.agent(
        "git clone -q . data; cd data; echo precious >s; git add s; rm s;"
        "echo mine >.git/hooks/pre-push"
    )
    saved = closed(review)
    assert "precious" in history(box, saved / "repositories/data/commits.bundle")
    assert (saved / "files/data/_.git/hooks/pre-push").read_text() == "mine\n"


def submodule_add(box, name):
    box.sh(
        "git init -q ~/dep; git -C ~/dep commit -q --allow-empty -m dep;"
        f"git -c protocol.file.allow=always submodule add -q ~/dep {name}; git commit -qm add"
    )


def test_a_submodule_may_have_the_name_of_one_of_gits_directories(box):
    submodule_add(box, "logs")
    review = Review(box)
    review.agent("git -C logs config alias.mine status; git -C logs status")
    names = {name.decode() for name, (_, text) in tree(closed(review)).items() if text}
    assert names == {"files/_.git/modules/logs/config"}


def test_a_branch_in_a_submodule_that_the_owner_has_removed_is_saved(box):
    submodule_add(box, "sub")
    review = Review(box)
    review.agent("cd sub; git switch -qc f; git commit -q --allow-empty -m work; git switch -q -")
    box.sh("git rm -qf sub; rm -rf .git/modules/sub; git commit -qm removed")
    assert "update-index" not in review.command("diff").stderr
    assert review.agent("git -C sub log -1 --format=%s f") == "work\n"
    bundle = closed(review) / "repositories/sub/commits.bundle"
    assert "refs/heads/f" in box.sh(f"git bundle list-heads {bundle}")


@pytest.mark.parametrize("filler", ["true", MANY_FILES], ids=["copied", "shared"])
@pytest.mark.parametrize("owner", ["rm -rf data", "rm -rf data/clone"])
def test_commits_in_an_ignored_clone_outlive_the_owners(box, filler, owner):
    box.sh(f"git clone -q --no-local . data/clone; cd data; {filler}")
    review = Review(box)
    review.agent("cd data/clone; git commit -q --allow-empty -m work")
    box.sh(owner)
    assert review.agent("cd data/clone; git fsck; git log -1 --format=%s") == "work\n"
    assert "work" in history(box, closed(review) / "repositories/data/clone/commits.bundle")


def test_scratch_with_review_saves_a_worktree_that_it_made_and_a_push_to_its_layer(box):
    box.sh("git clone -q --bare . ~/origin; git remote add origin ~/origin")
    review = Review(box, sandbox="scratch")
    review.agent(
        "git switch -qc f; git commit -q --allow-empty -m pushed; git push -q origin f;"
        "git switch -q main; git branch -qD f; git worktree add -q ~/tree; echo dirty >~/tree/new"
    )
    saved = closed(review)
    assert "pushed" in history(box, saved / "commits.bundle")
    assert (saved / "outside" / box.home.relative_to("/") / "tree/new").read_text() == "dirty\n"


def test_a_session_is_closed_after_its_worktree_has_been_removed(box):
    box.sh("git worktree add -q ~/tree")
    options = ("--session", SESSION, "--workdir", str(box.home / "tree"))
    review = Review(box)
    box.output("echo 2 >>a; git commit -qam work; echo rows >data", review.policy, options)
    review.land()
    box.sh("git worktree remove --force ~/tree")
    assert "work" in history(box, closed(review) / "commits.bundle")


@pytest.mark.parametrize("part", ["layers/root", "layers/root/*"])
def test_a_session_whose_copy_has_gone_is_refused(box, part):
    review = Review(box)
    review.agent("echo work >>a")
    box.sh(f"rm -rf {box.session_dir(SESSION)}/{part}")
    for command in "diff", "close":
        assert "copy of the project has gone" in review.command(command, status=125).stderr
    assert box.launcher("--session", SESSION, "--", "true").returncode == 125
    review.command("close", "--force")


@pytest.mark.parametrize("nth", [1, 2, 3])
def test_a_discard_that_is_killed_on_a_full_disk_leaves_no_deletion(box, nth):
    small_disk(box, "1m")
    review = Review(box)
    review.agent("seq 50000 >>a")
    assert interrupted(review, "fsync", "signal=KILL", nth, command="discard")
    review.box.launcher("land", "--session", SESSION)
    assert review.read("a") == "one\n"
    review.discard()
    assert review.agent("cat a") == "one\n"


def test_sessions_of_one_id_that_began_in_the_same_second_are_saved_apart(box):
    saved = {}
    for word in "earlier-work", "later-work":
        review = Review(box)
        review.agent(f"git commit -q --allow-empty -m {word}")
        record = box.session_dir(SESSION) / "session.json"
        record.write_text(json.dumps({**json.loads(record.read_text()), "created": 1700000000}))
        saved[word] = closed(review)
    for word, directory in saved.items():
        box.sh(f"git clone -q . ../{word}")
        assert word in history(box, directory / "commits.bundle", f"../{word}")
