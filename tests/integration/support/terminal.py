"""A command in a real pty, as a person would have it."""

import contextlib
import errno
import fcntl
import os
import pty
import re
import select
import struct
import termios
import time

from box import PATIENCE


class Terminal:
    def __init__(self, box, command, rows=0, **env):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, rows and 80, 0, 0))
        self.seen = ""
        box.terminals.append(self)
        self.process = box.popen(
            command,
            env={"PS1": "outer> ", "TERM": "dumb", **env},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        """Gives all that was printed up to the end of the pattern."""
        while not (found := re.search(pattern, self.seen)):
            assert select.select([self.master], [], [], PATIENCE)[0], (pattern, self.seen)
            more = os.read(self.master, 4096)
            # Linux gives this error at the end, and macOS no bytes.
            if not more:
                raise OSError(errno.EIO, self.seen)
            self.seen += more.decode()
        printed, self.seen = self.seen[: found.end()], self.seen[found.end() :]
        return printed

    def ask(self, text, pattern):
        self.type(text)
        return self.expect(pattern)

    def wait(self):
        """The exit status. On macOS a session's leader ends only when its output has been read."""
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None:
            assert time.monotonic() < deadline, self.seen
            with contextlib.suppress(OSError):
                if select.select([self.master], [], [], 0.01)[0]:
                    self.seen += os.read(self.master, 4096).decode()
        return self.process.returncode

    def close(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def rest(self):
        """All that it prints until it ends."""
        try:
            self.expect("(?!)")
        except OSError:
            self.close()
        self.process.wait(PATIENCE)
        return re.sub(r"\x1b\[K.*?\r", "", self.seen).replace("\r\n", "\n")
