"""Single keys from the terminal, which is given back as it was found."""

from __future__ import annotations

import os
import select
import signal
import termios
import tty
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

END = "\x04"  # Ctrl-D, and what a terminal that has gone away gives.


def _in_foreground() -> bool:
    """A job in the background that touches its terminal is stopped."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # It is not our controlling terminal, so there are no jobs to mind.
        return True


class Keyboard:
    def __init__(self) -> None:
        self._found: list[Any] | None = None
        self._taken = False

    def __enter__(self) -> Keyboard:
        signal.signal(signal.SIGTSTP, self._suspend)
        signal.signal(signal.SIGCONT, self._resume)
        self._take()
        return self

    def __exit__(self, *error: object) -> None:
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        self._give_back()

    def typed(self) -> str:
        """What has been typed since the last call. It never waits."""
        self._take()
        if not self._taken or not select.select([0], [], [], 0)[0]:
            return ""
        try:
            return os.read(0, 1 << 16).decode(errors="replace") or END
        except BlockingIOError:
            return ""
        except OSError:
            return END

    def _take(self) -> None:
        if not self._taken and _in_foreground():
            with suppress(termios.error):
                self._found = self._found or termios.tcgetattr(0)
                tty.setcbreak(0, termios.TCSANOW)
            self._taken = True

    def _give_back(self) -> None:
        self._taken = False
        if self._found and _in_foreground():
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, self._found)

    def _suspend(self, number: int, frame: object) -> None:
        self._give_back()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, self._suspend)

    def _resume(self, number: int, frame: object) -> None:
        self._taken = False  # The shell has had the terminal meanwhile.
