"""Private files that several processes write at once, and the folder for those that only we read."""

from __future__ import annotations

import fcntl
import os
import time

_LOCK_PATIENCE_SECONDS = 3


def state_path(*names: str) -> str:
    base = os.environ.get("XDG_STATE_HOME", "")
    base = base if os.path.isabs(base) else os.path.expanduser("~/.local/state")
    return os.path.join(base, "cctools", *names)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


class SharedFile:
    """Lines that are only ever added at the end, or replaced under the lock. Made if it is missing."""

    def __init__(self, path: str) -> None:
        self.path = path
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK
        try:
            self.descriptor = os.open(path, flags, 0o600)
        except FileNotFoundError:
            from cctools.history.disk import make_private

            make_private(os.path.dirname(path))
            self.descriptor = os.open(path, flags, 0o600)

    def __enter__(self) -> SharedFile:
        """Takes the lock, but goes on without it rather than hang behind a stopped process."""
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while not self.try_lock() and time.monotonic() < deadline:
            time.sleep(0.005)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self.descriptor)

    def try_lock(self) -> bool:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # Some network file systems have no locks.
        return True

    def read(self) -> bytes:
        return os.pread(self.descriptor, os.fstat(self.descriptor).st_size, 0)

    def append(self, lines: bytes) -> None:
        size = os.fstat(self.descriptor).st_size
        if size and os.pread(self.descriptor, 1, size - 1) != b"\n":
            lines = b"\n" + lines  # A full disk tore the last line, which must not cost this one too.
        try:
            while lines:
                lines = lines[os.write(self.descriptor, lines) :]
        except OSError as error:
            error.filename = self.path
            raise

    def replace(self, lines: bytes) -> None:
        os.ftruncate(self.descriptor, 0)
        self.append(lines)
