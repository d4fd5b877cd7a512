"""One file across sessions: its log, and its content rebuilt to the byte."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from cctools.engine.source import Source
from cctools.history.layout import config_dir_of
from cctools.history.sessions import oldest_first
from cctools.problems import BadInput, NotFound
from cctools.readers.backups import backup_names
from cctools.readers.needles import needle_for
from cctools.readers.picking import Needs
from cctools.readers.session import Session
from cctools.records import Record
from cctools.stages.changes import Target, concerning, edits_among, in_effect_order
from cctools.stages.recovery import version_at
from cctools.stages.versions import Copy, Gap

_LARGEST_COPY = 64 << 20


def _needs(target: Target, contents: bool) -> Needs:
    needle = needle_for(re.compile(re.escape(name)) for name in target.names)
    return Needs(
        ["prompt", "call", "result", "tool", *["note"] * contents], session_needle=needle, contents=contents
    )


def file_log(source: Source, path: str) -> list[Record]:
    """A `tool` for each edit of the file that succeeded, oldest first, with `path` and `prompt`."""
    target = Target(path)
    return edits_among(
        source.records(lambda records: concerning(records, target), _needs(target, False)), target
    )


def _backups(sessions: Iterable[Session], path: str) -> Iterator[str]:
    for session in sessions:
        if session.main and (config := config_dir_of(session.main)):
            with suppress(OSError):
                for name in backup_names(session.main, session.project, path):
                    yield os.path.join(config, "file-history", session.id, name)


def _copies(paths: Iterable[str]) -> Iterator[Copy]:
    for path in paths:
        with suppress(OSError, ValueError):
            if os.path.isabs(path) and os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_COPY:
                with open(path, "rb") as file:
                    yield Copy(file.read())


def recover(source: Source, path: str, at: str = "") -> bytes:
    """The file as it last was, or as it was at the `ts` given. Raises `Gap` rather than guess."""
    target = Target(path)
    needs = _needs(target, True)
    sessions, stream = source.open(needs)
    if stream is not None:
        raise BadInput(
            "a stream does not hold the files' contents: name the sessions, pipe in cc-ls, or use -a"
        )
    sessions = oldest_first(sessions)
    parts = source.batch(needs).run(sessions, lambda records: concerning(records, target, True), False)
    records = in_effect_order(
        (record for part in parts if not isinstance(part, bytes) for record in part), target
    )
    if not records:
        raise NotFound(f"{path}: no session read or changed it")
    path = records[0]["path"]
    if source.report.failed:
        raise Gap(f"{path}: cannot be recovered: some sessions could not be read")
    touching = {record.get("session") for record in records}
    backups = _backups((session for session in reversed(sessions) if session.id in touching), path)
    try:
        version, on_disk = version_at(records, at), list(_copies([path]))
        if not at and on_disk and on_disk[0].holds(version.text):
            return on_disk[0].data  # Its line ends can have changed without a trace on record.
        content, certain = version.as_bytes(chain(_copies(backups), on_disk))
    except Gap as gap:
        raise Gap(f"{path}: cannot be recovered: {gap}") from None
    if not certain:
        ends = "CRLF" if b"\r\n" in content.replace(b"\0", b"") else "LF"
        source.report.warn(
            f"{path}: the client does not record line ends or encoding, and no copy matches; wrote {ends}"
        )
    return content
