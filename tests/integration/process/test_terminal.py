"""In a real pty, the command has the terminal as it would with no sandbox."""

import fcntl
import shlex
import struct
import termios

import pytest
from box import OFF, ONCALL, SCRATCH, all_gone, family
from terminal import Terminal

MODES = pytest.mark.parametrize("policy", [OFF, ONCALL, SCRATCH], ids=["off", "oncall", "scratch"])

CLI = """
import os, select, signal
say = lambda text: os.write(1, f"{text}\\n".encode())
signal.signal(signal.SIGINT, lambda *_: say("interrupted"))
signal.signal(signal.SIGCONT, lambda *_: say("continued"))
signal.signal(signal.SIGWINCH, lambda *_: say(f"columns {os.get_terminal_size().columns}"))
say("ready")
while True:
    if select.select([0], [], [], 0.02)[0]:
        line = os.read(0, 100).decode() or exit()
        if line == "suspend\\n":
            os.kill(0, signal.SIGTSTP)
        say(f"got {line}")
"""


def cli(box, policy):
    box.write(box.project / "cli.py", CLI)
    return [*box.command(policy), "python3", "cli.py"]


def shell(box):
    terminal = Terminal(box, ["bash", "--norc", "--noediting", "-i"])
    terminal.expect("outer> ")
    return terminal


@pytest.mark.macos
@MODES
def test_the_clis_own_handlers_run(box, policy):
    terminal = Terminal(box, cli(box, policy))
    terminal.expect("ready")
    terminal.ask("\x03", "interrupted")
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 30, 123, 0, 0))
    terminal.expect("columns 123")
    # With no shell to resume it, Ctrl-Z does not leave it stopped.
    terminal.type("\x1a")
    assert "interrupted" not in terminal.ask("hello\n", "got hello")
    terminal.type("\x04")
    assert terminal.wait() == 0


@pytest.mark.macos
@MODES
@pytest.mark.parametrize("keys", ["\x1a", "suspend\n"], ids=["ctrl-z", "by-itself"])
def test_suspend_and_resume_under_a_shell(box, policy, keys):
    terminal = shell(box)
    terminal.ask(shlex.join(cli(box, policy)) + "\n", "ready")
    terminal.ask(keys, "Stopped(.|\n)*outer> ")
    terminal.ask("fg\n", "continued")
    terminal.ask("hello\n", "got hello")
    terminal.ask("\x04", "outer> ")
    terminal.ask("echo status $?\n", "status 0")


@MODES
def test_a_background_job_stops_when_it_reads(box, policy):
    terminal = shell(box)
    reader = [*box.command(policy), "sh", "-c", 'read line; echo "got $line"']
    terminal.ask(f"set -b; {shlex.join(reader)} &\n", "Stopped")
    terminal.ask("fg\nhello\n", "got hello")


@pytest.mark.macos
@pytest.mark.parametrize("inner", ["bash --norc --noediting", "dash"])
def test_a_shell_inside_has_job_control(box, inner):
    terminal = Terminal(box, [*box.command(), "env", "PS1=inner> ", *inner.split()])
    assert terminal.expect("inner> ") == "inner> "
    terminal.ask("sh -c 'echo st\"\"arted; exec sleep 100'\n", "started")
    terminal.ask("\x1a", "Stopped")
    terminal.ask("kill -9 %1; wait; tty\n", "/dev/")
    terminal.type("exit 7\nexit 7\n")
    assert terminal.wait() == 7


@MODES
def test_the_terminal_is_shared_along_a_pipeline(box, policy):
    terminal = shell(box)
    inside = shlex.join([*box.command(policy), "sh", "-c", "read a; echo $a; sleep 1"])
    terminal.type(f"{inside} | (read a; echo first $a; read b < /dev/tty; echo second $b)\n")
    terminal.ask("one\n", "first one")
    terminal.ask("two\n", "second two")


@MODES
def test_a_script_gets_the_terminal_back(box, policy):
    script = 'trap : INT; "$@"; echo "status $?"; read line; echo "then $line"'
    inside = ["sh", "-c", "echo ready; exec sleep 100"]
    terminal = Terminal(box, ["sh", "-c", script, "sh", *box.command(policy), *inside])
    terminal.expect("ready")
    terminal.ask("\x03", "status 130")
    terminal.ask("more\n", "then more")


@pytest.mark.macos
def test_a_closed_terminal_gives_a_moment_to_save(box):
    script = "trap 'sleep 0.2; echo saved > file; exit' HUP; echo ready; sleep 100 & wait"
    terminal = Terminal(box, [*box.command(), "sh", "-c", script])
    terminal.expect("ready")
    pids = family(terminal.process.pid)
    terminal.close()
    assert all_gone(pids)
    assert (box.project / "file").read_text() == "saved\n"


def test_a_daemons_terminal_is_out_of_reach(box):
    def reaches(policy):
        daemon = ["sh", "-c", '"$@" < /dev/null > /dev/null 2>&1; echo "status $?"', "sh"]
        terminal = Terminal(box, [*daemon, *box.command(policy), "sh", "-c", ": < /dev/tty"])
        return terminal.expect(r"status \d").endswith("0")

    assert reaches(OFF) and not reaches(ONCALL)


def test_long_work_shows_progress_at_a_terminal_alone(user_box):
    session = ["--session", "one"]
    user_box.output("touch $(seq 600)", ONCALL, ["--review", *session])
    assert user_box.launcher("diff", *session).stderr == ""
    terminal = Terminal(user_box, ["env", "TERM=xterm", user_box.program, "land", *session])
    terminal.expect("copying: 100 of 600(.|\n)*writing: 500 of 600")
    assert terminal.wait() == 0
