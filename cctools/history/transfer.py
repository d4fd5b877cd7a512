"""Puts a session's files in their place. Nothing is removed before all are written, synced and verified."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from cctools.history import archive, disk, naming
from cctools.problems import BadInput, CctoolsError, Report
from cctools.readers.rewriting import outputs_named
from cctools.readers.session import Session
from cctools.readers.versions import joined
from cctools.records import Record, without_empty

Content = Callable[[], Iterable[bytes]]


class Refused(CctoolsError):
    """One session cannot be dealt with. The others still can."""


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def is_same_place(one: str, other: str) -> bool:
    """Whether two paths are one name in one folder, by whatever links they reach it."""
    try:
        same_folder = os.path.samefile(os.path.dirname(one), os.path.dirname(other))
    except OSError:
        return False
    return same_folder and os.path.basename(one) == os.path.basename(other)


class Item:
    """One file to be put in place. `content` gives the same bytes each time it is called."""

    def __init__(self, source: str, target: str, content: Content | None = None) -> None:
        self.source, self.target = source, target
        self.content = content or partial(disk.blocks, source)
        found = os.stat(source)
        self.size, self.mode = found.st_size, found.st_mode & 0o777
        self._source_stamp, self._target_stamp = _stamp(source), _stamp(target)
        self.is_new = not os.path.lexists(target)
        self.in_place = is_same_place(source, target)
        # One may be a link to the other, which is then replaced by a file of its own.
        self.is_source = self._target_stamp is not None and os.path.samefile(source, target)
        self.to_write = True
        self.temporary = os.path.join(
            os.path.dirname(target), f".{os.path.basename(target)}{disk.UNFINISHED}"
        )

    def check_source(self) -> None:
        if _stamp(self.source) != self._source_stamp:
            raise Refused(f"{self.source} changed meanwhile, and was kept; run the command again")

    def stage(self) -> None:
        from hashlib import sha256

        written, read = sha256(), sha256()
        with open(disk.create(self.temporary), "wb", disk.BLOCK_BYTES) as file:
            for block in self.content():
                written.update(block)
                file.write(block)
        with suppress(OSError):  # A rewind gives a file the mode of its recorded version.
            os.chmod(self.temporary, self.mode | 0o600)
        disk.sync(self.temporary)
        for block in disk.blocks(self.temporary):
            read.update(block)
        if read.digest() != written.digest():
            raise Refused(f"{self.target} does not read back as it was written; nothing was removed")

    def publish(self) -> None:
        if _stamp(self.target) != self._target_stamp:
            raise Refused(f"{self.target} changed meanwhile, and was kept; run the command again")
        os.replace(self.temporary, self.target)
        if self.is_source:
            self._source_stamp = _stamp(self.source)


def files_of(
    session: Session, roots: Iterable[str], report: Report
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """A session's side files and its file history, each by its path within that folder. A side file
    comes with all its copies, the live one first. History is from the first of `roots` that has it."""
    sides: dict[str, list[str]] = {}
    history: dict[str, str] = {}
    problems = Report()
    for side in session.sides:
        for entry in disk.files_below(side, problems):
            if not archive.version_of(entry.name)[1]:
                sides.setdefault(entry.path[len(side) + 1 :], []).append(entry.path)
    for folder in (os.path.join(root, "file-history", session.id) for root in roots if root):
        for entry in disk.files_below(folder, problems):
            if not archive.version_of(entry.name)[1]:
                history.setdefault(entry.path[len(folder) + 1 :], entry.path)
    if problems.failed:
        raise Refused(next(message for message, fatal in problems.messages if fatal))
    report.extend(problems.messages)
    return sides, history


def flat_agents(session: Session) -> list[str]:
    """The sub-agents' files that lie beside the session, as version 2.0 kept them."""
    return [path for path in session.agents if os.path.dirname(path) == naming.project_folder_of(path)]


def borrowed_outputs(session: Session, sides: Iterable[str] = ()) -> dict[tuple[str, str], str]:
    """A fork's large outputs stay with the session that it came from. Where each is by now, by that
    session's id and the file's name. `sides` are further side folders to look in and beside."""
    named: set[tuple[str, str]] = set()
    for path in session.files:
        with suppress(OSError, BadInput):  # Copying it says why.
            named |= outputs_named(path)
    found, sides = {}, [*session.sides, *sides]
    for owner, name in sorted(named):
        folders = (each for side in sides for each in (side, os.path.join(os.path.dirname(side), owner)))
        paths = (os.path.join(folder, "tool-results", name) for folder in folders if owner != session.id)
        if path := next((path for path in paths if os.path.isfile(path) and not os.path.islink(path)), ""):
            found[owner, name] = path
    return found


def whole_content(session: Session, path: str) -> Content:
    """An archived file, with the rows that only its earlier versions have."""
    versions = session.versions(path)
    return partial(joined, versions) if len(versions) > 1 else partial(disk.blocks, path)


def put(items: list[Item], before_publishing: Callable[[], object] = lambda: None) -> None:
    """The last item appears last: once a transcript is there, so is all that it needs. Every file gets
    the present time, since the client's clean-up goes by that."""
    pending, made = [item for item in items if item.to_write], []
    try:
        for item in pending:
            made += disk.make_private(os.path.dirname(item.target))
            try:
                item.stage()
            except OSError as error:
                error.filename = item.source if error.filename == item.source else item.target
                raise
        for item in items:
            item.check_source()
        before_publishing()
        for batch in (items[:-1], items[-1:]):
            for item in batch:
                if item.to_write:
                    item.publish()
                else:
                    os.utime(item.target)
                    disk.sync(item.target)  # Whoever wrote it may not have.
            for folder in {os.path.dirname(path) for path in (*(item.target for item in batch), *made)}:
                disk.sync(folder)
    except BaseException:
        for item in pending:
            with suppress(OSError):
                os.unlink(item.temporary)
        for folder in reversed(made):
            with suppress(OSError):
                os.rmdir(folder)
        raise


def keep_fresh(folder: str, report: Report) -> None:
    """Keep a folder's files from the client's next clean-up."""
    for entry in disk.files_below(folder, report):
        os.utime(entry.path)
    with suppress(FileNotFoundError):
        os.utime(folder)


def outcome(items: list[Item], resume: str = "", dry_run: bool = False, removes: bool = False) -> Record:
    """The closing fields of a `transfer` record."""
    sizes = [item.size for item in items if item.to_write]
    status = "present" if not (sizes or removes) else "planned" if dry_run else "done"
    return {"status": status, "copied": len(sizes), "bytes": sum(sizes), "resume": "" if dry_run else resume}


def refusal(record: Record, error: Refused | OSError, report: Report) -> Record:
    cause = str(error)
    if isinstance(error, OSError):
        cause = f"{error.filename2 or error.filename or record['path']}: {error.strerror}"
    name = str(record.get("from_session", record.get("session", "")))[:8]
    report.error(f'{name} "{record.get("title", "")[:60]}": {cause}' if name else cause)
    return without_empty(record | {"status": "refused", "text": cause})
