"""Writes a file so that readers see the old one or the new one, and never a part."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cctools.problems import CctoolsError


class Draft:
    """Follows a symbolic link, and keeps the old owner and mode. A device or a pipe is simply written to."""

    def __init__(self, path: str, new_mode: int = 0o666) -> None:
        self._path, self._target, self._draft = path, os.path.realpath(path), ""
        self._new_mode = new_mode

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            kept = "; left as it is" * os.path.isfile(self._path)
            raise CctoolsError(f"{self._path}: {error.strerror}{kept}") from None

    def __enter__(self) -> Draft:
        with self._naming_errors():
            old = os.stat(self._path) if os.path.exists(self._path) else None
            if old and not stat.S_ISREG(old.st_mode):
                self._file = open(self._path, "wb")
                return self
            if old and not os.access(self._path, os.W_OK):
                raise CctoolsError(f"{self._path}: it is read-only; left as it is")
            draft = os.path.join(os.path.dirname(self._target), f".cctools-{os.urandom(6).hex()}")
            descriptor = os.open(
                draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else self._new_mode
            )
            self._file, self._draft = open(descriptor, "wb"), draft
            if old:
                with suppress(OSError):  # Only root may give a file away.
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                with suppress(PermissionError):  # Some file systems have no modes.
                    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
        return self

    def write(self, data: bytes) -> None:
        try:
            self._file.write(data)
        except OSError:
            with self._naming_errors():
                raise

    def sync(self) -> None:
        with self._naming_errors():
            self._file.flush()
            os.fsync(self._file.fileno())

    def publish(self) -> None:
        with self._naming_errors():
            self._file.close()
            if self._draft:
                os.replace(self._draft, self._target)
                self._draft = ""

    def __exit__(self, *problem: object) -> None:
        with suppress(OSError):
            self._file.close()
        if self._draft:
            with suppress(OSError):
                os.unlink(self._draft)
