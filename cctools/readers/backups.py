"""The copies of a file that the client keeps in file-history/, for rewinding."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cctools.readers.rows import Row, parse


def _tracked(row: Row) -> Iterator[tuple[object, object]]:
    if row.get("type") == "file-history-delta":
        yield row.get("trackingPath"), row.get("backup")
    elif type(snapshot := row.get("snapshot")) is dict and type(snapshot.get("trackedFileBackups")) is dict:
        yield from snapshot["trackedFileBackups"].items()


def backup_names(transcript: str, project: str, path: str) -> list[str]:
    """The names of those of `path`, newest first."""
    names: dict[str, None] = {}
    with open(transcript, "rb") as file:
        for row in (row for line in file if b'"backupFileName"' in line for row in parse(line)):
            for tracked, backup in _tracked(row):
                name = backup.get("backupFileName") if type(backup) is dict else None
                if type(name) is type(tracked) is str and os.path.join(project, str(tracked)) == path:
                    names[os.path.basename(str(name))] = None
    return list(reversed(names))
