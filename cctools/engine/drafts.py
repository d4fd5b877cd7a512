"""Writes a file so that readers see the old one or the new one, and never a part."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cctools.problems import CctoolsError


class Draft:
    """Follows a symbolic link, and keeps the old file's mode. A device or a pipe is simply written to."""

    def __init__(self, path: str) -> None:
        self._path, self._target, self._draft = path, os.path.realpath(path), ""

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CctoolsError(f"{self._path}: {error.strerror}") from None

    def __enter__(self) -> Draft:
        with self._naming_errors():
            mode = os.stat(self._path).st_mode if os.path.exists(self._path) else None
            if mode is not None and not stat.S_ISREG(mode):
                self._file = open(self._path, "wb")
                return self
            if mode is not None and not os.access(self._path, os.W_OK):
                raise CctoolsError(f"{self._path}: it is read-only")
            draft = os.path.join(os.path.dirname(self._target), f".cc-render-{os.urandom(6).hex()}")
            descriptor = os.open(
                draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600
            )
            self._file, self._draft = open(descriptor, "wb"), draft
            if mode is not None:
                with suppress(PermissionError):  # Some file systems have no modes.
                    os.fchmod(descriptor, stat.S_IMODE(mode))
        return self

    def write(self, data: bytes) -> None:
        try:
            self._file.write(data)
        except OSError:
            with self._naming_errors():
                raise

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
