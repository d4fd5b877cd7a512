"""Decides what is to be read: operands, else the history for -a, else standard input, else the history."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from cctools.engine import survey
from cctools.history import joining, layout, naming, recency
from cctools.history.layout import Group
from cctools.history.selection import ProjectPattern
from cctools.history.sessions import session_at, sessions_in
from cctools.problems import BadInput, CctoolsError, NotFound, Report, UsageError
from cctools.readers.probes import Head
from cctools.readers.session import Session
from cctools.records import Record


class History:
    """The sessions in the config dirs, listed once and on demand."""

    def __init__(self, data_dirs: Sequence[str], report: Report, archive: bool = True) -> None:
        self.data_dirs, self._report, self.with_archive = data_dirs, report, archive
        self._groups: list[Group] | None = None

    @property
    def place(self) -> str:
        return ", ".join(naming.config_dirs(self.data_dirs))

    @cached_property
    def archives(self) -> dict[str, str]:
        """Those that are read with the history, each with its config dir."""
        directories = naming.config_dirs(self.data_dirs) if self.with_archive else ()
        return joining.archives_of(directories, self._report)

    def home_of(self, session: Session) -> str:
        """The config dir that takes a session in. For one from anywhere else, it is the first."""
        root, directories = naming.config_dir_of(session.path), naming.config_dirs(self.data_dirs)
        return root if root in directories else self.archives.get(root, directories[0])

    def groups(self) -> list[Group]:
        if self._groups is None:
            folders = joining.history_folders(self.data_dirs, self._report, self.archives.values())
            archived = joining.archive_folders(self.archives, self._report)
            self._groups = joining.groups_in(folders, self._report, archived)
            if not self._groups:
                self._report.warn(f"no sessions: looked in {self.place}")
        return self._groups

    def newest_first(self) -> Iterator[Session]:
        return recency.newest_first(self.groups(), self._report)

    def at_index(self, index: int) -> Session:
        newest = list(islice(self.newest_first(), index + 1))
        if len(newest) <= index:
            raise NotFound(f"@{index}: no such session: {self.place} has {len(newest)}")
        return newest[index]

    def with_id(self, prefix: str) -> list[Session]:
        """One session, though it may lie in several places."""
        named = [g for g in self.groups() if any(name.startswith(prefix) for name in (*g.mains, *g.sides))]
        groups = named or [group for group in self.groups() if group.flat_agents]
        found = [s for group in groups for s in sessions_in(group, self._report) if s.id.startswith(prefix)]
        found = [session for session in found if session.id == prefix] or found
        ids = sorted({session.id for session in found})
        if len(ids) > 1:
            shown = ", ".join(ids[:4]) + (", ..." if len(ids) > 4 else "")
            raise UsageError(f"{prefix}: ambiguous, {len(ids)} sessions begin so: {shown}")
        if not found:
            raise NotFound(f"{prefix}: no such file, and no such session in {self.place}")
        return found

    def current(self) -> Session:
        """The newest session of the project that the working directory is in."""
        pattern, ranked = ProjectPattern(".", nearest=True), []
        for session in self.newest_first():
            if (rank := pattern.rank(session.project)) == 0:
                return session
            if rank is not None:
                ranked.append((rank, session))
        if not ranked:
            raise NotFound(f"no session for {os.getcwd()} in {self.place}; name one, or use -p or -a")
        return min(ranked, key=lambda pair: pair[0])[1]


class Operands:
    """What the user named, sorted by how it is read."""

    def __init__(self, history: History, report: Report) -> None:
        self.sessions: list[Session] = []
        self.groups: list[Group] = []
        self.streams: list[str] = []
        self._history, self._report = history, report

    def add_all(self, operands: Iterable[str]) -> None:
        for operand in operands:
            try:
                self.add(operand)
            except CctoolsError as error:
                self._report.error(str(error))
            except OSError as error:
                self._report.error(f"{operand}: {error.strerror}")

    def add(self, operand: str) -> None:
        if operand == "-":
            self.streams.append(operand)
        elif re.fullmatch(r"@\d+", operand):
            self.sessions.append(self._history.at_index(int(operand[1:])))
        elif not is_path(operand):
            self.sessions += self._history.with_id(operand)
        elif stat.S_ISDIR(mode := os.stat(operand).st_mode):
            folders = layout.project_folders(os.path.abspath(operand), self._report)
            if not (groups := joining.groups_in(folders, self._report)):
                raise NotFound(f"{operand}: no transcripts in this directory")
            self.groups += groups
        elif stat.S_ISREG(mode) and (session := session_at(operand, Head(operand), self._report)):
            self.sessions.append(session)
        else:
            self.streams.append(operand)


def is_path(operand: str) -> bool:
    return os.path.lexists(operand) or not re.fullmatch(r"[\w-]+|@\d+", operand)


def open_references(references: list[Record], history: History, report: Report) -> list[Session]:
    """The sessions that `session` records stand for, each with the range it was selected with."""
    paths = [ref["path"] for ref in references if "path" in ref and not ref.get("redacted")]
    ids = {ref.get("session") for ref in references}
    folders = {naming.project_folder_of(path) for path in paths}
    roots = {naming.config_dir_of(path) for path in paths if history.with_archive} - {""}
    archived = joining.archive_folders(joining.archives_of(sorted(roots), report), report)
    groups = [
        group
        for group in joining.groups_in(sorted(folders), report, archived)
        if not ids.isdisjoint((*group.mains, *group.sides))
        or (group.flat_agents and os.path.dirname(group.flat_agents[0]) in folders)
    ]
    at_path = {path: session for session in survey.open_groups(groups, report) for path in session.files}
    sessions = []
    for ref in references:
        name, path = ref.get("session", ""), ref.get("path", "")
        try:
            if ref.get("redacted"):
                raise BadInput(
                    f"session {name[:8]} was redacted and cannot be opened; put cc-cat before cc-redact"
                )
            if path in at_path:
                found = [at_path[path]]
            elif os.path.isfile(path) and (session := session_at(path, Head(path), report)):
                found = [session]
            elif name:
                found = history.with_id(name)
            else:
                raise BadInput("a session record names no session")
        except (CctoolsError, OSError) as error:
            report.error(
                f"{path}: the session is no longer there" if path and type(error) is NotFound else str(error)
            )
            continue
        sessions += [
            session.copy(since=ref.get("since", ""), until=ref.get("until", "")) for session in found
        ]
    return sessions
