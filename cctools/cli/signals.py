"""Lets a command clean up when a signal ends it."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM")


class _Ended(BaseException):
    pass


def _raise(number: int, frame: object) -> None:
    raise _Ended(number)


@contextmanager
def unwinding() -> Iterator[None]:
    """Inside it, a fatal signal runs every `finally` first, and only then has its effect."""
    numbers = [signal.Signals[name] for name in _ENDINGS]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # Mind nohup.
    try:
        try:
            for number in numbers:
                signal.signal(number, _raise)
            yield
        finally:
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)
    except _Ended as ended:
        os.kill(os.getpid(), ended.args[0])
        raise
