"""Sessions by last activity. A file's mtime may rule it out, but never decides the order."""

from __future__ import annotations

import heapq
import os
from collections.abc import Iterator

from cctools.history.layout import Group
from cctools.history.sessions import sessions_in
from cctools.problems import Report
from cctools.readers import probes
from cctools.readers.session import Session
from cctools.records import epoch

# Below this, looking into every file costs less than it risks to believe a file's time.
_FEW_GROUPS = 200
_CLOCK_SKEW_SECONDS = 300
_STUB_BYTES = 256


def _ended(session: Session) -> float:
    return epoch(session.end) if session.find_end() else 0.0


def _is_stub(path: str, size: int, group: Group) -> bool:
    """Version 2.0 leaves files with no conversation, and a new one would have its whole folder opened."""
    # With copies, an emptied file may have an earlier version.
    if size >= _STUB_BYTES or not group.flat_agents or group.copies:
        return False
    return path in group.mains.values() and not probes.end_time(path)


def _modified(group: Group, report: Report) -> float:
    latest = 0.0
    try:
        for path in group.transcripts(report, earlier=False):
            status = os.stat(path)
            if status.st_mtime > latest and not _is_stub(path, status.st_size, group):
                latest = status.st_mtime
    except OSError:
        return float("inf")  # Reading it will say why.
    return latest


def _by_mtime(groups: list[Group], report: Report) -> list[tuple[float, Group]]:
    """Oldest first, each with a time by which it must have ended."""
    if len(groups) <= _FEW_GROUPS:
        return [(float("inf"), group) for group in groups]
    timed = [(_modified(group, report) + _CLOCK_SKEW_SECONDS, group) for group in groups]
    timed.sort(key=lambda pair: pair[0])
    # Some archivers reset every file's time. Then the oldest files are the ones to show it.
    for limit, group in [pair for pair in timed if pair[0] > _CLOCK_SKEW_SECONDS][:2] + timed[:1]:
        if any(_ended(session) > limit for session in sessions_in(group, Report())):
            return [(float("inf"), group) for group in groups]
    return timed


def changed_since(groups: list[Group], since: str, report: Report) -> list[Group]:
    cutoff = epoch(since)
    return [group for limit, group in _by_mtime(groups, report) if limit >= cutoff]


def newest_first(groups: list[Group], report: Report) -> Iterator[Session]:
    """The order of plain cc-ls. It opens no more files than the sessions taken from it require."""
    unopened = _by_mtime(groups, report)
    opened: list[tuple[float, str, int, str, Session]] = []
    listed = set()
    while unopened or opened:
        if opened and (not unopened or -opened[0][0] > unopened[-1][0]):
            session = heapq.heappop(opened)[-1]
            if session.id not in listed:
                listed.add(session.id)
                yield session
            continue
        for session in sessions_in(unopened.pop()[1], report):
            heapq.heappush(opened, (-_ended(session), session.id, -session.size, session.path, session))


def by_end(sessions: list[Session]) -> list[Session]:
    """The same order, for sessions that are already open."""
    ordered = sorted(sessions, key=lambda session: (-_ended(session), session.id, -session.size))
    first_of: dict[str, Session] = {}
    return [session for session in ordered if first_of.setdefault(session.id, session) is session]
