"""Several versions of one transcript: whether a later one has lost anything, and all their rows as one."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cctools.readers.probes import is_activity
from cctools.readers.rows import parse

_FINGERPRINT_BYTES = 4096
_BUFFER_BYTES = 1 << 18


def _lines(path: str) -> Iterator[bytes]:
    with open(path, "rb", _BUFFER_BYTES) as file:
        yield from file


def _conversation(path: str) -> Iterator[str]:
    rows = (row for line in _lines(path) for row in parse(line) if is_activity(row))
    return (str(row.get("uuid") or row) for row in rows)


def has_lost_rows(later: str, earlier: str) -> bool:
    """Reads both. A row that was only edited, as by a move, is not lost."""
    return not set(_conversation(later)).issuperset(_conversation(earlier))


def adds_to(later: str, copy: str) -> bool:
    """`has_lost_rows`, without reading a file that is unchanged or has only grown since it was copied."""
    try:
        now, then = os.stat(later), os.stat(copy)
        if now.st_size == then.st_size and now.st_mtime_ns == then.st_mtime_ns:
            return False
        if now.st_size >= then.st_size:
            with open(later, "rb", buffering=0) as grown, open(copy, "rb", buffering=0) as kept:
                size = min(then.st_size, _FINGERPRINT_BYTES)
                if all(
                    os.pread(grown.fileno(), size, at) == os.pread(kept.fileno(), size, at)
                    for at in (0, then.st_size - size)
                ):
                    return False
        return has_lost_rows(later, copy)
    except OSError:
        return True  # Reading the session says which of the two is at fault, and gives the other.


def joined(versions: list[str]) -> Iterator[bytes]:
    """Each row once, where it first stood and as it was last written. `versions` are oldest first."""
    if len(versions) == 1:
        yield from _lines(versions[0])
        return
    lines: dict[str | bytes, bytes] = {}
    for path in versions:
        for line in _lines(path):
            line = line.removesuffix(b"\n") + b"\n"
            if uuids := " ".join(str(row["uuid"]) for row in parse(line) if "uuid" in row):
                lines[uuids] = line
            else:  # Of the rows that hold state, such as the title, the last counts.
                lines.pop(line, None)
                lines[line] = line
    yield from lines.values()
