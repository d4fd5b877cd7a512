"""From groups of files to sessions: whose files they are, their project, and their order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from cctools.history import archive, layout, naming
from cctools.history.layout import Group
from cctools.problems import BadInput, Report
from cctools.readers import probes
from cctools.readers.probes import Head
from cctools.readers.session import Session
from cctools.records import ms_between

_SAME_START_MS = 2000


def _head(path: str, report: Report) -> Head | None:
    try:
        head = Head(path)
    except OSError as error:
        report.unreadable(path, error)
    except BadInput as error:
        report.warn(str(error))
    else:
        return head if head.first else None
    return None


def _first_head(session: Session, path: str, report: Report) -> Head | None:
    return next(filter(None, (_head(version, report) for version in session.versions(path))), None)


def _project(path: str, first_cwd: str) -> str:
    """The first working directory, unless the session has since moved to the folder it is in."""
    folder = os.path.basename(naming.project_folder_of(path))
    if first_cwd and naming.is_folder_of(first_cwd, folder):
        return first_cwd
    with suppress(OSError):
        relocated, last_cwd = probes.moved_to(path, first_cwd)
        return relocated or (last_cwd if naming.is_folder_of(last_cwd, folder) else first_cwd)
    return first_cwd


def describe(session: Session, report: Report, head: Head | None = None) -> bool:
    """Fill in what the first rows say. False if the files hold no conversation."""
    path = session.main
    if path and (head := head or _first_head(session, path, report)):
        session.origin = head.origin
    else:
        heads = [(found, path) for path in session.agents if (found := _first_head(session, path, report))]
        if not heads:
            return False
        head, path = min(heads, key=lambda pair: pair[0].start)
        session.main, session.origin = "", head.origin
    session.start, session.version = head.start, head.field("version")
    latest = _head(path, Report()) if session.earlier else None  # It may have been moved since.
    session.project = _project(path, (latest or head).cwd)
    session.archived = archive.is_archive(naming.config_dir_of(path))
    for path in session.files:
        with suppress(OSError):
            session.size += os.stat(path).st_size
    return True


def sessions_in(group: Group, report: Report) -> list[Session]:
    found = {name: Session(name, path) for name, path in group.mains.items()}
    for name, sides in group.sides.items():
        session = found.setdefault(name, Session(name))
        session.sides = sides
        session.agents, copies = layout.agents_in(sides, report)
        session.earlier = layout.earlier_versions(session.agents, copies)
    for name, path in group.mains.items():
        # A fork may refer to outputs in its original's side folder: beside it, here or in the archive.
        beside = (each[:-6] for each in group.places_of(name))
        found[name].sides = list(dict.fromkeys([*found[name].sides, *beside]))
        found[name].earlier |= layout.earlier_versions([path], group.copies)
    for path in sorted(group.flat_agents):
        if head := _head(path, report):
            name = head.field("sessionId") or os.path.basename(path)[:-6]
            session = found.setdefault(name, Session(name))
            session.agents.append(path)
            session.earlier |= layout.earlier_versions([path], group.copies)
    return [session for session in found.values() if describe(session, report)]


def session_at(path: str, head: Head, report: Report) -> Session | None:
    """The session that a file named by the user holds; None if it must be read as a stream."""
    path = os.path.abspath(path)
    if not head.native or head.first is None:
        return None
    folder, name = os.path.split(path.removesuffix(".jsonl"))
    recorded = head.field("sessionId")
    if naming.is_agent_file(path) and head.first.get("isSidechain"):
        side = path.rpartition(f"{os.sep}subagents{os.sep}")[0]
        session = Session(recorded or name, agents=[path], sides=[side] if side else [])
        return session if describe(session, report) else None
    if not recorded or naming.config_dir_of(path) or re.fullmatch(r"[\da-f]{8}-[\da-f-]{27}", name):
        session = Session(name, path)
    elif next(probes.last_activity(path), head.first).get("sessionId") == recorded:
        session = Session(recorded, path)
    else:
        return None  # Several sessions joined into one file.
    session.sides = [os.path.join(folder, session.id)]
    session.agents = layout.agent_tree(session.sides[0], report)[0]
    for beside in sorted(layout.scan_folder(folder, Report()).flat_agents):
        if (agent := _head(beside, Report())) and agent.field("sessionId") == session.id:
            session.agents.append(beside)
    return session if describe(session, report, head) else None


def oldest_first(sessions: Iterable[Session]) -> list[Session]:
    """By start, with a fork behind its original: the first to come owns what they share."""
    ordered = sorted(sessions, key=lambda session: (session.start, session.id, -session.size))
    tied: set[Session] = set()
    for earlier, later in pairwise(ordered):
        if earlier.start and ms_between(earlier.start, later.start) < _SAME_START_MS:
            tied.update((earlier, later))
    for session in tied:
        if session.main and not session.origin:
            with suppress(OSError):
                session.origin = probes.predecessor(session.main, session.id)
    by_id = {session.id: session for session in ordered}

    def place(session: Session) -> tuple[str, int]:
        start, line = session.start, {session.id}
        while session.origin and session.origin not in line:
            line.add(session.origin)
            session = by_id.get(session.origin, session)
            start = max(start, session.start)
        return start, len(line)

    return sorted(ordered, key=place)
