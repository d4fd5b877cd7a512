"""Sends long output to $PAGER, and never a live stream."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from cctools.cli.output import write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

# A pipe that has neither ended nor paused by then is taken to be long, not live.
_PATIENCE_SECONDS = 2.0


def pager_command() -> str:
    """Empty if there is none to use."""
    if "PAGER" in os.environ:
        return "" if os.environ["PAGER"].strip() == "cat" else os.environ["PAGER"].strip()
    found = any(os.access(os.path.join(folder, "less"), os.X_OK) for folder in os.get_exec_path())
    return "less" if found else ""


class Pager:
    """Holds output back until it is clear whether it is short, long or live."""

    def __init__(self, command: str, height: int, may_be_live: bool) -> None:
        self._command, self._height, self._may_be_live = command, height, may_be_live
        self._held: list[bytes] | None = []
        self._lines = 0
        self._since = 0.0
        self._process: Popen[bytes] | None = None
        self._descriptor = 1
        self._messages: list[bytes] = []

    def write(self, data: bytes) -> None:
        if self._held is None:
            write_all(self._descriptor, data)
        elif data:
            self._held.append(data)
            self._lines += data.count(b"\n")
            self._since = self._since or time.monotonic()
            if self._lines >= self._height and not (
                self._may_be_live and time.monotonic() - self._since < _PATIENCE_SECONDS
            ):
                self._release(paged=True)

    def turn_live(self) -> None:
        self._release(paged=False)

    def defer(self, message: bytes) -> bool:
        """Keep a diagnostic until the pager has given the screen back."""
        if self._process:
            self._messages.append(message)
        return self._process is not None

    def close(self) -> None:
        self._release(paged=self._lines >= self._height)
        self.abandon()

    def abandon(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            while process.returncode is None:
                with suppress(KeyboardInterrupt):  # Ctrl-C is the pager's to handle.
                    process.wait()
            write_all(2, b"".join(self._messages))

    def _release(self, paged: bool) -> None:
        held, self._held = self._held, None
        if held is None:
            return
        if paged:
            self._start()
        write_all(self._descriptor, b"".join(held))

    def _start(self) -> None:
        import shlex
        import shutil
        from subprocess import PIPE, Popen

        with suppress(ValueError):
            program = shlex.split(self._command)[0]
            if "=" not in program and not shutil.which(os.path.expanduser(program)):
                return  # The text is worth more than a complaint about $PAGER.
        environment = {"LESS": "FRX", "LESSCHARSET": "utf-8"} | dict(os.environ)
        if "R" not in environment["LESS"].upper():
            environment["LESS"] += " -R"
        self._process = Popen(self._command, shell=True, stdin=PIPE, env=environment)
        self._descriptor = self._process.stdin.fileno() if self._process.stdin else 1
