"""A project's files as they are on disk now."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator

from cctools.history.git import unignored_files
from cctools.problems import Report

_SKIPPED = frozenset((".git", "node_modules", ".next", "dist", "build"))
_READ_BYTES = 1 << 20
_SNIFFED_BYTES = 8000  # As git does, call a file binary if these hold a NUL.


def _walk(project: str) -> Iterator[str]:
    for folder, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name not in _SKIPPED]
        yield from (os.path.join(folder, name) for name in names)


def file_sizes(project: str, report: Report) -> Iterator[tuple[str, int]]:
    """Each regular file that git does not ignore, with its size. Links are not followed."""
    listed = unignored_files(project, report)
    for path in _walk(project) if listed is None else (os.path.join(project, name) for name in listed):
        try:
            status = os.lstat(path)
        except OSError:
            continue  # Tracked, but deleted.
        if stat.S_ISREG(status.st_mode):
            yield path, status.st_size


def count_lines(path: str, report: Report) -> int | None:
    """None for a binary file, or one that cannot be read."""
    try:
        with open(path, "rb") as file:
            if b"\0" in (last := file.read(_SNIFFED_BYTES)):
                return None
            lines = last.count(b"\n")
            while data := file.read(_READ_BYTES):
                lines, last = lines + data.count(b"\n"), data
    except OSError as error:
        report.warn(f"{path}: {error.strerror}")
        return None
    return lines + (last[-1:] not in (b"", b"\n"))
