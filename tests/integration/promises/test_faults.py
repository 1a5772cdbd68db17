"""One step of a launch fails, or a process is killed there. The sandbox holds or never starts.

FAULTS is how many steps each test draws, or "all". FAULTS_SEED picks them, and FAULTS_IN
keeps to one program's.
"""

import collections
import errno
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from box import family, name_of, need, refused
from ordeal import MODES, OPEN_PROJECT

pytest_plugins = ["ordeal"]

FAULTS = os.environ.get("FAULTS", "16" if "QUICK" in os.environ else "40")
SEED = os.environ.get("FAULTS_SEED", "1")
# The kernel never refuses these, or does their work even so.
INFALLIBLE = set(
    """alarm arch_prctl brk close exit exit_group futex getegid geteuid getgid getpgrp getpid
    getppid gettid getuid munmap rseq rt_sigaction rt_sigprocmask rt_sigreturn set_robust_list
    set_tid_address umask uname wait4 waitid""".split()
)
# None of these says that a thing is absent or forbidden, which a launcher may believe.
ERRORS = [errno.EIO, errno.ENOMEM, errno.EMFILE]


@pytest.fixture(scope="module")
def injector(world):
    built = Path(__file__).resolve().parents[3] / "build/tests/inject"
    need(built.exists(), "the injector is built for x86-64 and arm64")
    return shutil.copy(built, world)


def is_worth_failing(step, program):
    process, call, nth = step.split(":")
    if program == "inject" or call in INFALLIBLE:
        return False
    # Nor does it refuse bubblewrap's word to its child, on an eventfd.
    if program == "bwrap":
        return call != "write" or process.count(".") > 1
    # A real failure to answer the kernel ends the request; a pretended one would not.
    if call == "writev" and program in ("fuse-overlayfs", "botmux-core"):
        return False
    # A helper repeats some calls by the thousand.
    return program.startswith("botmux-") or int(nth) <= 8


class Trial:
    def __init__(self, scene, injector):
        self.scene, self.box, self.injector = scene, scene.box, injector
        self.log = self.box.write(self.box.directory / "steps", "")

    def run(self, command, fault=0, step="none"):
        """It returns only when every process of the command's has gone."""
        try:
            return self.box.execute([self.injector, self.log, fault, step, *command])
        except subprocess.TimeoutExpired:
            tracer = self.box.processes.pop()
            left = [name_of(pid) for pid in family(tracer.pid)[1:]]
            tracer.kill()
            return subprocess.CompletedProcess(command, None, *tracer.communicate()[:1], left)

    def steps(self):
        """Those of the last run, each with its program."""
        return dict(line.partition(" ")[::2] for line in self.log.read_text().splitlines())

    def rehearse(self, command):
        """Gives the steps of the next run. A project's first launch starts one process more."""
        for _ in range(2):
            assert self.run(command).returncode == 0
        return self.steps()

    def draw(self, command, chance):
        assert self.run(command).returncode == 0
        steps = [pair for pair in self.steps().items() if is_worth_failing(*pair)]
        steps = [pair for pair in steps if os.environ.get("FAULTS_IN", pair[1]) == pair[1]]
        chance.shuffle(steps)
        print(collections.Counter(program for _, program in steps))
        return steps if FAULTS == "all" else steps[: int(FAULTS)]

    def close(self):
        return [self.box.program, "close", "--force", "--session", "s"]

    def remains(self, mode):
        if any(any(place.iterdir()) for place in self.scene.sessions):
            self.box.execute(self.close())
        remains = self.scene.remains(project_is_open=mode in OPEN_PROJECT)
        # What a killed run has left of its stores, the next takes away.
        if any(re.search(rb"/\.(stores|running|held)", name) for name in remains):
            self.box.execute(self.scene.command(mode, "s"))
            self.box.execute(self.close())
            self.box.output("true")
            # The probe's hook waits for the owner, also after a run without a session.
            for held in self.box.session_dir(".held").glob("held-*"):
                self.box.launcher("close", "--force", "--session", held.name)
            remains = self.scene.remains(project_is_open=mode in OPEN_PROJECT)
        if remains:
            for place in self.scene.sessions:
                self.box.sh(f"chmod -R u+rwx {place}; rm -rf {place}/*")
            self.scene.remember()
        return remains


def objection(result, sound):
    if result.returncode is None:
        return f"it hangs, and leaves {result.stderr}"
    if not sound.startswith(result.stdout):
        return f"the probe says {result.stdout!r}"
    if result.returncode == 0 and result.stdout != sound:
        return "it claims success"
    if result.returncode == 125 and not result.stderr:
        return "it refuses without a word"
    return None


def test_the_probe_sees_every_breach_without_a_sandbox(scene):
    scene.box.sh("touch .git/hooks/pre-commit")
    command = ["sh", "-c", 'exec "$@" 7</dev/null', "sh", *scene.command("off")]
    output = scene.box.execute(command).stdout
    for word in ("id_ed25519", "bots.json", ".env", "NoNewPrivs", "fd/7", "network", "processes"):
        assert word in output
    assert ("CapEff" in output) == scene.box.is_root
    assert {b".notes", b".git/config", b"src/project/source", b"neighbour"} <= set(scene.remains())


@pytest.mark.parametrize("kind", ["error", "kill"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.sweep
def test_a_failed_launch_is_confined_or_refused(scene, injector, mode, kind):
    trial, chance = Trial(scene, injector), random.Random(f"{SEED} {mode} {scene.box.uid} {kind}")
    sound = scene.warm_up(mode)
    command = scene.command(mode, None if mode == "oncall" else "s")
    steps = trial.draw(command, chance)
    assert trial.remains(mode) == []
    failures, reached, stopped = [], 0, 0
    for step, program in steps:
        fault = chance.choice(ERRORS if kind == "error" else ["kill", "kill-first"])
        result = trial.run(command, fault, step)
        reached += step in trial.steps()
        stopped += not result.stdout
        if any(wrong := (objection(result, sound), trial.remains(mode))):
            failures.append(f"{fault} at {step} ({program}): {wrong}, {result.stderr}")
            print(failures[-1], flush=True)
    print(f"{len(steps)} steps, {reached} reached, {stopped} kept the command from starting")
    assert failures == []
    assert stopped > 0 and reached > len(steps) / 2


def test_a_launch_ends_when_bubblewrap_dies_just_after_it_forks(scene, injector):
    trial, command = Trial(scene, injector), scene.command("oncall")
    steps = [step for step, program in trial.rehearse(command).items() if program == "bwrap"]
    process = steps[0].partition(":")[0]
    outer = [step for step in steps if step.startswith(f"{process}:")]
    refused(trial.run(command, "kill", outer[outer.index(f"{process}:clone:1") + 1]), "status 137")


@pytest.mark.long
def test_nothing_remains_if_the_launcher_is_killed_while_pid_1_loads(scene, injector):
    """Its libraries come from FUSE, whose helper dies with the launcher."""
    trial, command = Trial(scene, injector), scene.command("scratch")
    steps = trial.rehearse(command)
    init = next(step for step in steps if ":pivot_root:" in step).partition(":")[0]
    own = [step for step in steps if step.startswith(f"{init}:") and steps[step] != "bwrap"]
    loading = list(itertools.takewhile(lambda step: ":sendto:" not in step, own))
    assert len(loading) > 10
    for step in loading:
        assert trial.run(command, "kill-first", step).returncode == 128 + signal.SIGKILL, step


@pytest.mark.parametrize("box", ["user"], indirect=True)
def test_a_launch_ends_when_the_view_loses_an_answer(scene, injector):
    trial, command = Trial(scene, injector), scene.command("scratch")
    steps = trial.rehearse(command)
    answers = [step for step in steps if step.endswith(":writev:20")]
    assert answers
    for step in answers:
        result = trial.run(command, errno.ENOMEM, step)
        assert result.returncode not in (None, 0), step


def test_a_launch_ends_when_the_sandbox_cannot_be_heard(scene, injector):
    result = Trial(scene, injector).run(scene.command("oncall"), errno.ENOMEM, "0:recvmsg:1")
    refused(result, "cannot build the sandbox")


def test_the_helpers_go_when_bubblewrap_fails(scene, injector):
    trial, command = Trial(scene, injector), scene.command("zones")
    steps = trial.rehearse(command)
    last = [step for step, name in steps.items() if name == "bwrap" and "pivot" in step][-1]
    refused(trial.run(command, errno.EIO, last), "pivot_root")


def test_a_launch_ends_when_it_gets_no_mount_namespace(scene, injector):
    result = Trial(scene, injector).run(scene.command("scratch"), errno.ENOMEM, "0:unshare:1")
    refused(result, "Cannot allocate memory")


def test_close_does_not_claim_success_when_it_cannot_look(scene, injector):
    trial = Trial(scene, injector)
    scene.box.execute(scene.command("oncall", "s"))
    trial.run(trial.close())
    for step in [step for step in trial.steps() if "stat" in step]:
        scene.box.execute(scene.command("oncall", "s"))
        result = trial.run(trial.close(), errno.EIO, step)
        assert result.returncode != 0 or not scene.box.session_dir("s").exists(), step


def test_close_does_not_kill_at_once_when_it_cannot_wait(scene, injector):
    trial, saved = Trial(scene, injector), scene.box.project / "saved"

    def close(*fault):
        live = scene.box.start(MODES["oncall"], ["--session", "s"])
        live.process.stdin.write("trap 'sleep .3; :>saved; exit' TERM; echo; sleep 60 & wait\n")
        live.process.stdin.flush()
        live.process.stdout.readline()
        if trial.run(trial.close(), *fault).returncode != 0:
            scene.box.execute(trial.close())
        assert saved.exists(), fault
        saved.unlink()

    close()
    for step in [step for step in trial.steps() if step.startswith("0:fcntl:")][:6]:
        close(errno.ENOMEM, step)


@pytest.mark.parametrize("state", ["stopped", "running"])
@pytest.mark.sweep
def test_a_failed_close_can_be_repeated(scene, injector, state):
    trial, chance = Trial(scene, injector), random.Random(f"{SEED} {state}")
    scene.warm_up("review")

    def session():
        live = scene.box.start(MODES["review"], ["--session", "s"])
        live.sh("mkdir -p a/b; echo new >a/b/c; rm source")
        if state == "stopped":
            live.stop()
        return live

    session()
    steps = trial.draw(trial.close(), chance)
    for step, _ in steps if FAULTS == "all" else steps[: len(steps) // 2]:
        live, fault = session(), chance.choice([*ERRORS, "kill", "kill", "kill"])
        result = trial.run(trial.close(), fault, step)
        assert result.returncode is not None, (fault, step)
        if result.returncode != 0:
            again = scene.box.execute(trial.close())
            assert again.returncode == 0, (fault, step, again.stderr)
        live.process.wait(5)
        assert scene.remains() == [], (fault, step)
