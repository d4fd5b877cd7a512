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
from cctools.stages.patching import BOM
from cctools.stages.recovery import Gap, Version, version_at

_LARGEST_COPY = 64 << 20
_FORMS = [
    (bom, newline, encoding)
    for bom, encoding in (("", "utf-8"), (BOM, "utf-8"), (BOM, "utf-16-le"))
    for newline in ("\n", "\r\n")
]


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


def _contents(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with suppress(OSError, ValueError):
            if os.path.isabs(path) and os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_COPY:
                with open(path, "rb") as file:
                    yield file.read()


def _encoded(text: str, bom: str, newline: str, encoding: str) -> bytes:
    return (bom + text.replace("\n", newline)).encode(encoding)


def _as_bytes(version: Version, found: Iterable[bytes]) -> tuple[bytes, bool]:
    """And whether the line ends are certain. The client records a file that it reads or edits without its
    CRs, so only a write or a real copy can tell them. Of a copy, nothing is used but its form."""
    text, bom = version.text, BOM * version.bom
    if version.written and version.exact is not None:
        return version.exact.encode(), True
    if version.written and not version.mixed:
        return _encoded(text, bom, "\r\n" if version.crlf else "\n", "utf-8"), True
    copies = list(found)
    for copy in copies:
        plain = copy.removeprefix(BOM.encode()).replace(b"\r\n", b"\n")
        if plain == text.encode() or any(_encoded(text, *form) == copy for form in _FORMS):
            return copy, True
    kin = (other for other in (version.kin if copies else ()) if "\n" in other)
    forms = {hash(_encoded(other, *form)): form for other in kin for form in _FORMS}
    if form := next(filter(None, map(forms.get, map(hash, copies))), None):
        return _encoded(text, *form), True
    if version.mixed or any(0 < copy.count(b"\r\n") < copy.count(b"\n") for copy in copies):
        raise Gap("it mixes CRLF and LF line ends, and the record does not say which line has which")
    crlf = version.crlf or any(b"\r\n" in copy for copy in copies)
    return _encoded(text, bom, "\r\n" if crlf else "\n", "utf-8"), "\n" not in text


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
    parts = source.batch(needs).run(sessions, lambda records: concerning(records, target), False)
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
        content, certain = _as_bytes(version_at(records, at), _contents(chain(backups, [path])))
    except Gap as gap:
        raise Gap(f"{path}: cannot be recovered: {gap}") from None
    if not certain:
        ends = "CRLF" if b"\r\n" in content else "LF"
        source.report.warn(f"{path}: the client does not record line ends, and no copy matches; wrote {ends}")
    return content
