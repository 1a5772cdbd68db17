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
    return box.sh(f"git -C {place} branch --list 'saved-*' --format='%(refname:short)'").split()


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
        "git sparse-checkout set --no-cone /file; {work}",
        "{work}; rm .gitignore; mkdir .gitignore; touch .gitignore/inner",
        "mkdir d e; touch d/a e/a; git add d; rm -r d; ln -s e d; {work}",
        "{work}; touch closed; chmod 0 closed; rm .gitignore; mkfifo pipe",
    ],
)
def test_in_whatever_state_it_was_left(box, steps):
    box.run(f"git worktree add -q ../side; cd ../side; {steps.format(work=WORK)}")
    [branch] = saved(box)
    assert has_the_work(box, branch)


def test_one_that_was_moved_is_saved_on_its_history(box):
    result = box.run(f"git worktree add -q /tmp/a; mv /tmp/a /tmp/b; cd /tmp/b; {WORK}")
    [branch] = saved(box)
    assert "the worktree /tmp/b ends" in result.stderr and "warning" not in result.stderr
    assert box.sh(f"git diff --name-only main {branch}") == "file\nnew\n"
    assert has_the_work(box, branch) and box.sh(f"git log -1 --format=%s {branch}^")
    assert box.sh("git checkout -q a; git branch --show-current") == "a\n"


def test_and_one_whose_name_another_has_taken(box):
    script = f"git worktree add -q /tmp/a; cd /tmp/a; {WORK}; cd - > /dev/null; mv /tmp/a /tmp/old"
    result = box.run(f"{script}; git worktree prune; sleep 0.1; git worktree add -qb b /tmp/a")
    assert has_the_work(box, *saved(box)) and "without history" in result.stderr
    assert worktrees(box) == 1


@pytest.mark.parametrize("owners", [None, "../side", "../other/side", "trees/side"])
def test_so_is_one_that_the_owner_has_pruned(box, owners):
    live = box.start()
    live.sh(f"git worktree add -q ../side; cd ../side; {WORK}; echo key > .env")
    box.sh("git worktree prune; sleep 0.1")
    if owners:
        box.sh(f"git worktree add -qb own {owners}; cd {owners}; touch staged; git add staged")
    live.stop()
    [branch] = saved(box)
    assert has_the_work(box, branch) and ".env" not in box.sh(f"git ls-tree {branch}")
    assert worktrees(box) == (2 if owners else 1)
    if owners:
        assert box.sh(f"git -C {owners} status -sb") == "## own\nA  staged\n"


def test_a_copy_of_a_worktree_is_none(box):
    box.sh("git worktree add -q tree")
    result = box.run(f"cp -R tree /tmp/copy; cd /tmp/copy; {WORK}; mkfifo /tmp/.git")
    assert (result.stderr, saved(box), worktrees(box)) == ("", [], 2)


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


def test_and_when_the_command_does_not_heed_that(box):
    live = box.start(ONCALL, SESSION)
    live.sh(f"trap '' TERM; git worktree add -q ../side; cd ../side; {WORK}")
    assert box.launcher("close", *SESSION).returncode == 0
    assert live.process.wait() == 128 + signal.SIGTERM and has_the_work(box, *saved(box))


def test_a_sandbox_cannot_use_the_saving_to_outlive_its_limit(box):
    slow = "git config filter.slow.clean 'sleep 999'; echo '* filter=slow' > .gitattributes"
    script = f"git worktree add -q /tmp/side; cd /tmp/side; {WORK}; {slow}; sleep 999"
    result = box.run(script, {**ONCALL, "sandboxLimits": {"timeoutSeconds": 3}})
    assert "no time to save" in result.stderr and result.returncode == 124


def test_what_may_be_a_secret_gets_into_no_commit(box):
    box.write(box.project / "old.env", "A=1\n")
    box.sh("git add -A; git commit -qm env")
    secrets = "for name in .env old.env .env.example; do echo in $name >> $name; done"
    result = box.run(f"git worktree add -q /tmp/side; cd /tmp/side; {WORK}; {secrets}")
    assert "not saved: /tmp/side/.env, /tmp/side/old.env\n" in result.stderr
    objects = box.sh("git cat-file --batch --batch-all-objects | grep -a '^in '")
    assert objects == "in .env.example\n" and worktrees(box) == 1


@pytest.mark.parametrize(
    "before", [":", "git checkout -q --orphan other", "git worktree move . /tmp/b"]
)
def test_not_even_if_it_is_staged(box, before):
    script = f"git worktree add -q /tmp/a; cd /tmp/a; {before}; {WORK}"
    result = box.run(f"{script}; echo A=1 > .env; echo x > built; git add -f .")
    names = box.sh(f"git ls-tree --name-only {saved(box)[0]}").split()
    assert names == [".gitignore", "built", "file", "new"] and "/.env\n" in result.stderr
    assert "pruned" not in result.stderr


@pytest.mark.parametrize("inner", ["built", "inner"])
def test_a_worktree_in_another_is_saved_too(box, inner):
    script = f"git worktree add -q ../a; cd ../a; git worktree add -qb z {inner}; cd {inner}"
    result = box.run(f"{script}; {WORK}")
    assert has_the_work(box, *saved(box)) and "warning" not in result.stderr


def test_a_submodules_commit_stays(box):
    allow = "git -c protocol.file.allow=always submodule -q"
    box.sh(f"git clone -q . source; {allow} add $PWD/source lib; git commit -qm lib")
    script = f"git worktree add -q ../side; cd ../side; {allow} update --init"
    result = box.run(f"{script}; git -C lib commit -qm inner --allow-empty")
    assert "cannot" not in result.stderr and "not saved" not in result.stderr
    commit = box.sh(f"git rev-parse {saved(box)[0]}:lib; git checkout -q side").strip()
    inner = "git --git-dir .git/worktrees/side/modules/lib --work-tree ."
    assert box.sh(f"{inner} log -1 --format=%s {commit}") == "inner\n"


def test_a_worktree_that_lasts_is_left_alone(box):
    box.sh("git worktree add -q ../owners; git worktree add -q ../granted; touch ../owners/new")
    script = "git worktree add -q tree; touch tree/new ../granted/new"
    script += "; git clone -q . /tmp/a; git -C /tmp/a worktree add -q $PWD/../owners"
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
    assert "not saved: /tmp/side/inner\n" in result.stderr and has_the_work(box, *saved(box))
    broken = "echo junk > $(git rev-parse --git-path index)"
    result = box.run(f"git worktree add -q ../other; cd ../other; {WORK}; {broken}")
    assert "cannot save the worktree" in result.stderr and "index" in result.stderr
    assert "with it ~/" in result.stderr


def test_review_keeps_the_branch_in_the_session_and_scratch_keeps_nothing(box):
    script = f"git worktree add -q /tmp/side; cd /tmp/side; {WORK}"
    assert "branch" not in box.run(script, SCRATCH).stderr
    branch = box.run(script, REVIEW, SESSION).stderr.partition("new branch ")[2].split()[0]
    assert saved(box) == []
    assert box.output(f"git show {branch}:new", REVIEW, SESSION) == "new\n"
