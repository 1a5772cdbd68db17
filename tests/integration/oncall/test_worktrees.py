"""A worktree in the sandbox's home or /tmp ends with it. Its work must not."""

import signal

import pytest
from box import ONCALL, REVIEW, SCRATCH

SESSION = ["--session", "one"]
WORK = "echo edit >> file; echo new > new"


@pytest.fixture(autouse=True)
def repository(box):
    box.write(box.project / "file", "text\n")
    box.write(box.project / ".gitignore", "built\n")
    box.git_init()


def saved(box, place="."):
    return box.sh(f"git -C {place} branch --list '*-saved-*' --format='%(refname:short)'").split()


def has_the_work(box, branch):
    return box.sh(f"git show {branch}:file {branch}:new") == "text\nedit\nnew\n"


def worktrees(box):
    return len(box.sh("git worktree list").splitlines())


@pytest.mark.parametrize("place", ["../side", "~/.tool/deep/side", "/tmp/side", "/dev/shm/side"])
def test_uncommitted_work_goes_to_a_branch_and_the_worktrees_own_is_freed(box, place):
    result = box.run(f"git worktree add -q {place}; cd {place}; {WORK}; echo x > built; exit 3")
    [branch] = saved(box)
    assert result.returncode == 3 and f"new branch {branch}\n" in result.stderr
    assert "warning" not in result.stderr
    assert has_the_work(box, branch) and "built" not in box.sh(f"git ls-tree {branch}")
    assert len(set(box.sh(f"git rev-parse main side {branch}^").split())) == 1
    assert box.sh("git status --porcelain; git stash list; git checkout -q side") == ""


def test_what_a_branch_has_needs_no_other(box):
    result = box.run(f"git worktree add -q ../a; cd ../a; {WORK}; git add -A; git commit -qm work")
    assert (result.stderr, saved(box), worktrees(box)) == ("", [], 1)
    assert has_the_work(box, "a")


@pytest.mark.parametrize(
    "steps",
    [
        "git checkout -q --detach; {work}; git add -A; git commit -qm work",
        "git checkout -q --orphan other; {work}",
        "{work}; git worktree lock .; touch $(git rev-parse --git-path index.lock)",
        "{work}; git config commit.gpgsign true; git config user.useConfigOnly true",
        "{work}; cd $(git rev-parse --git-path hooks); ln -s /bin/false reference-transaction",
        "{work}; echo ../../../../side/.git > $(git rev-parse --git-path gitdir)",
    ],
)
def test_in_whatever_state_it_was_left(box, steps):
    box.run(f"git worktree add -q ../side; cd ../side; {steps.format(work=WORK)}")
    [branch] = saved(box)
    assert has_the_work(box, branch)


def test_its_path_stays_text(box):
    result = box.run(
        f"""d='/tmp/-a $(exit) "\033[2J'; git worktree add -qb b "$d"; cd "$d"; {WORK}"""
    )
    [branch] = saved(box)
    assert has_the_work(box, f"'refs/heads/{branch}'") and "\033" not in result.stderr


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_when_the_sandbox_is_told_to_end(box, sent):
    live = box.start()
    live.sh(f"git worktree add -q ../side; cd ../side; {WORK}")
    live.process.send_signal(sent)
    live.process.wait()
    assert has_the_work(box, *saved(box))


def test_a_worktree_that_lasts_is_left_alone(box):
    box.sh("git worktree add -q ../owners; git worktree add -q ../granted; touch ../owners/new")
    script = "git worktree add -q tree; touch tree/new ../granted/new"
    script += "; git clone -q . ../owners; touch ../owners/other"
    box.run(script, None, ["--rw", box.project.parent / "granted"])
    assert (saved(box), worktrees(box)) == ([], 4)
    for place in "tree", "../granted", "../owners":
        assert box.sh(f"git -C {place} status --porcelain") == "?? new\n"


def test_so_is_that_of_a_sandbox_which_runs_on(box):
    live = box.start(ONCALL, SESSION)
    live.sh(f"git worktree add -q ../side; cd ../side; {WORK}")
    assert box.launcher("enter", *SESSION, "--", "true").returncode == 0
    box.output("true")
    assert (saved(box), worktrees(box)) == ([], 2)
    live.stop()
    assert has_the_work(box, *saved(box))


def test_in_a_granted_checkout_and_in_a_new_repository(box):
    box.sh("git clone -q . ~/lib; mkdir ~/empty")
    box.run(f"cd ~/lib; git worktree add -q /tmp/a; cd /tmp/a; {WORK}", None, ["--rw", "~/lib"])
    begin = "git init -q; git commit -qm one --allow-empty; git worktree add -q /tmp/a"
    box.run(f"{begin}; cd /tmp/a; {WORK}", cwd=box.home / "empty")
    assert len(saved(box, "~/lib")) == len(saved(box, "~/empty")) == 1


def test_what_git_cannot_save_is_named(box):
    inner = "git clone -q . inner; echo more >> inner/file"
    result = box.run(f"git worktree add -q /tmp/side; cd /tmp/side; {WORK}; {inner}")
    assert "could not save all of the worktree /tmp/side" in result.stderr
    assert has_the_work(box, *saved(box))


def test_review_keeps_the_branch_in_the_session_and_scratch_keeps_nothing(box):
    script = f"git worktree add -q /tmp/side; cd /tmp/side; {WORK}"
    assert "branch" not in box.run(script, SCRATCH).stderr
    branch = box.run(script, REVIEW, SESSION).stderr.partition("new branch ")[2].split()[0]
    assert saved(box) == []
    assert box.output(f"git show {branch}:new", REVIEW, SESSION) == "new\n"
