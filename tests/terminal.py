"""A pipeline on a real pseudo-terminal, and the screen that it draws."""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import termios

import pyte

from tests.sandbox import wait_for


class Terminal:
    def __init__(self, arguments, columns, lines):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (lines, columns))
        self._screen = pyte.Screen(columns, lines)
        self._emulator = pyte.ByteStream(self._screen)
        self._raw = b""
        self.process = subprocess.Popen(
            **arguments,
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    @property
    def raw(self):
        """All that was written, control sequences included."""
        while select.select([self.master], [], [], 0)[0] and (data := os.read(self.master, 1 << 16)):
            self._raw += data
            self._emulator.feed(data)
        return self._raw.decode(errors="replace")

    @property
    def screen(self):
        return self.raw and "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait_for(self, text):
        wait_for(lambda: text in self.raw or text in self.screen, lambda: f"{text!r} in {self.raw}")

    def finish(self):
        """Wait for the end, and return the exit status."""
        wait_for(lambda: self.raw is not None and self.process.poll() is not None, lambda: self.screen)
        return self.process.returncode

    def stop(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        os.close(self.master)
        os.close(self.slave)
        self.process.wait()
