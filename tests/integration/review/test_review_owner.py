"""The owner works in the project too, and loses nothing."""

import itertools

import pytest
from reviewing import FILES, SESSION, Review, interrupted, review_fixture, tree  # noqa: F401

pytestmark = pytest.mark.sweep


@pytest.mark.parametrize(
    "agent, owner, name",
    [
        ("echo agent >>a", "echo owner >>a", "a"),
        ("sed -i s/o/0/ a", "cp -p a t; echo ONE >t; touch -r a t; mv t a", "a"),
        ("rm a", "echo owner >>a", "a"),
        ("echo agent >c", "echo owner >c", "c"),
        ("rm -r src", "echo owner >>src/deep/y", "src/deep/y"),
        ("echo agent >>a", "rm a", "a"),
        ("sed -i s/o/0/ a; rm b", "git init -q; git add a; rm a", "a"),
        ("sed -i s/x/z/ src/x", "mv src lib", "src/x"),
        ("echo agent >>src/y", "mv src lib; mv lib/deep src", "src/y"),
        ("rm -r src; echo file >src", "touch src/deep/new", "src"),
        ("echo agent >>src/x", "mv src lib; ln -s lib src", "src"),
    ],
)
def test_a_conflict_is_named_and_nothing_lands(box, review, agent, owner, name):
    box.sh(FILES)
    review.agent(f"touch harmless; {agent}")
    box.sh(owner)
    review.refuses(name)
    assert name in [file["path"] for file in review.diff()["files"] if "conflict" in file]
    review.discard(name)
    review.land()
    assert review.read("harmless") == ""


# Deeper than the launcher looks at a start.
FAR = "d/" * 70


@pytest.mark.parametrize("top", ["", FAR], ids=["near", "far"])
@pytest.mark.parametrize(
    "agent, owner, name",
    [
        ("rm -r src", "mv ~/other src/; touch src/other/new", "src/other/x"),
        ("echo 2 >>src/x", "mv src ~/old; mv ~/other src; touch src/new", "src/x"),
        ("echo 2 >>src/x", "mv ~/src ~/old; mv ~/twin ~/src", "src/x"),
    ],
)
@pytest.mark.parametrize("kind", ["copy", "kernel"])
def test_a_directory_that_was_moved_in_keeps_its_files(box, kind, top, agent, owner, name):
    box.sh(f"mkdir -p ./{top}; cd ./{top}; {FILES}; mkdir ~/other; echo thesis >~/other/x")
    box.git_init()
    box.sh(f"cp -a ~/src ~/twin; echo thesis >~/twin/project/{top}src/x")
    review = Review(box, kind)
    review.agent(f"cd ./{top}; {agent}")
    box.sh(f"cd ./{top}; {owner}")
    if name == "src/other/x":
        review.land()
    else:
        review.refuses(top + name)
    assert review.read(top + name) == "thesis\n"


@pytest.mark.parametrize("top, committed", [("", False), (FAR, True)], ids=["near", "far"])
def test_the_owner_may_work_in_the_same_directories(box, review, top, committed):
    box.sh(f"mkdir -p ./{top}; cd ./{top}; {FILES}")
    if committed:
        box.git_init()
    review.agent(f"cd ./{top}; echo 2 >>src/x; sed -i s/y/z/ src/deep/y; rm a")
    box.sh(f"cd ./{top}; sed -i s/two/2/ b; touch src/new src/deep/new")
    review.land()
    assert box.sh(f"cd ./{top}; cat b src/x src/deep/y") == "2\nx\n2\nz\n"


def test_a_landing_casts_no_doubt_on_its_own_directories(user_box):
    user_box.sh(f"mkdir -p {FAR}; cd {FAR}; {FILES}")
    review = Review(user_box, "kernel")
    for edit in ("touch new src/new", "echo 2 >>src/x"):
        review.agent(f"cd {FAR}; {edit}")
        review.land()
    assert review.read(f"{FAR}src/x") == "x\n2\n"


@pytest.mark.parametrize("owner", ["git mv a moved", "git rm -q a"])
def test_a_file_that_the_owner_committed_away_does_not_come_back(box, review, owner):
    box.sh(FILES)
    box.git_init()
    review.agent("sed -i s/o/0/ a; rm b")
    box.sh(f"{owner}; git commit -qm away")
    review.refuses("a")


def test_a_file_that_the_agent_only_touched_is_the_owners(box, review):
    box.sh(FILES)
    box.git_init()
    box.sh("echo unwanted >>src/x")
    review.agent("touch a b; git checkout -q src/x")
    box.sh("echo owner >>a; git commit -qm mine a; echo owner >>b")
    assert review.pending() == {"src/x": "modified"}
    review.land()
    assert box.sh("cat a b src/x") == "one\nowner\ntwo\nowner\nx\n"


def test_the_index_tells_a_file_saved_by_rename_from_a_new_one(box, review):
    box.sh(FILES + "; git init -q; git add -A")
    review.agent("rm -r src")
    box.sh("sed -i s/x/owner/ src/x; touch src/new; git add src/new")
    assert set(review.pending()) == {"src/x", "src/deep/y"}
    review.refuses("src/x")


def test_what_only_the_owner_did_is_neither_shown_nor_undone(box, review):
    box.sh(FILES + "; touch c d")
    review.agent("rm -r src; mv a renamed; echo same >d")
    box.sh("echo owner >>b; rm c; echo same >d; touch e src/deep/mine")
    assert set(review.pending()) == {"a", "renamed", "src/x", "src/deep/y"}
    review.land()
    assert box.sh("find . -type f | sort; cat b") == (
        "./b\n./d\n./e\n./renamed\n./src/deep/mine\ntwo\nowner\n"
    )
    assert review.pending() == {}


@pytest.mark.parametrize("command", ["land", "discard"])
def test_the_owners_later_edits_are_no_pending_reversals(box, review, command):
    box.sh(FILES)
    review.agent("echo agent >>a; rm b; touch c; rm -r src")
    review.command(command)
    box.sh("echo owner >>a; echo owner >b; rm -f c; mkdir -p src; echo owner >src/x")
    assert review.pending() == {}
    review.agent("echo again >>a")
    if review.live or not review.has_copy:
        review.refuses("a")
    else:
        review.land()
        assert review.read("a").endswith("owner\nagain\n")


def test_the_agent_can_build_on_the_owners_version_after_a_discard(box, review):
    box.sh(FILES)
    review.agent("echo agent >>a")
    box.sh("echo owner >>a")
    review.discard()
    review.agent("echo again >>a")
    review.land()
    assert review.read("a") == "one\nowner\nagain\n"


def test_a_full_disk_changes_nothing(box):
    owner = box.project.stat()
    box.mount(
        "-t", "tmpfs", "-o", f"size=1m,uid={owner.st_uid},gid={owner.st_gid}", "small", box.project
    )
    box.sh(FILES + "; head -c 700000 /dev/zero >ballast")
    before = tree(box.project)
    review = Review(box)
    review.agent("echo 2 >>a; rm b; head -c 500000 /dev/urandom >large")
    assert "No space left" in review.land(status=125).stderr
    assert tree(box.project) == before
    box.sh("rm ballast")
    review.land()
    assert box.sh("ls -A; cat a") == "a\nlarge\nsrc\none\n2\n"


EDITS = "echo 2 >>a; rm b; mkdir b; echo c >b/c; mv src lib; echo '*' >.gitignore; echo z >src"


@pytest.mark.parametrize(
    "call, fault",
    [
        ("/^rename", "signal=KILL"),
        ("fsync", "signal=KILL"),
        ("unlinkat", "signal=KILL"),
        ("/^rename", "error=ENOSPC"),
        ("mkdirat", "error=ENOSPC"),
    ],
)
def test_landing_again_finishes_the_job(box, call, fault):
    box.sh(f"{FILES}; {EDITS}")
    wanted = tree(box.project)
    for nth in itertools.count(1):
        box.sh(f"rm -rf .gitignore *; {FILES}")
        review = Review(box)
        review.agent(EDITS)
        expect = "--expect", review.diff()["digest"]
        if not interrupted(review, call, fault, nth, *expect):
            break
        review.land(*expect)
        assert tree(box.project) == wanted
        assert review.agent("cat a b/c lib/deep/y src") == "one\n2\nc\ny\nz\n"
        review.command("close")
    assert nth > 3


def cut_short(box):
    """A landing of a and b that was killed between the two."""
    box.sh(FILES)
    review = Review(box)
    review.agent("echo 2 >>a; echo 2 >>b")
    assert interrupted(review, "/^rename", "signal=KILL", 5)
    assert box.sh("cat a b") == "one\n2\ntwo\n"
    return review


def test_an_edit_after_a_kill_is_not_overwritten(box):
    review = cut_short(box)
    box.sh("echo owner >>b")
    assert "conflict: b: " in review.land(status=1).stderr
    assert box.sh("cat b; ls -A") == "two\nowner\na\nb\nsrc\n"
    assert review.pending() == {"b": "modified"}


def test_drafts_that_the_owner_cleaned_away_are_still_pending(box):
    review = cut_short(box)
    box.sh("rm .botmux-*")
    review.land()
    assert review.read("b") == "two\n2\n"


@pytest.mark.parametrize("command", [["discard"], ["close", "--force"]])
def test_giving_up_after_a_kill_leaves_no_drafts(box, command):
    cut_short(box).command(*command)
    assert box.sh("cat a b; ls -A") == "one\n2\ntwo\na\nb\nsrc\n"


def test_the_first_stored_format_opens_and_a_newer_one_is_refused(box):
    review = Review(box, "kernel", live=True)
    review.agent("echo agent >a")
    box.sh("echo owner >a")
    since = (box.session_dir(SESSION) / "layers/since").read_text().strip()
    blob = box.sh("git hash-object a").strip()
    review.refuses("a")
    bases = box.session_dir(SESSION) / "review/bases"
    box.write(bases, "\0".join(["3", ""]))
    assert "newer" in review.land(status=125).stderr
    box.write(bases, "\0".join(["1", since, "", "../a", "100644", blob, "held", ""]))
    assert "damaged" in review.land(status=125).stderr
    box.write(bases, "\0".join(["1", since, "", "a", "100644", blob, "held", ""]))
    review.land()
    assert review.read("a") == "agent\n"


def test_a_killed_landings_drafts_that_the_owner_has_committed_stop_no_later_one(box):
    box.write(box.project / "file", "old\n")
    box.git_init()
    review = Review(box)
    review.agent("echo new > file")
    for nth in range(1, 20):
        interrupted(review, "renameat", "signal=KILL", nth)
        if drafts := list(box.project.glob(".botmux-draft-*")):
            break
    box.sh("git add -A; git commit -qm drafts")
    review.discard(".")
    box.sh("git checkout -q .")
    review.agent("echo newer > file")
    review.land()
    assert (box.project / "file").read_text() == "newer\n" and drafts[0].exists()
