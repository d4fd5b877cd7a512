"""Finds the sessions that a selection means, opening as few files as it can."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice

from cctools.engine.workers import batched, in_order, worker_count
from cctools.history import recency
from cctools.history.layout import Group
from cctools.history.selection import ProjectPattern, Selection
from cctools.history.sessions import sessions_in
from cctools.problems import Report
from cctools.readers.needles import Needle, exact
from cctools.readers.picking import Needs
from cctools.readers.session import Session, SessionReader
from cctools.readers.tool_blocks import PERSISTED
from cctools.records import ms_before

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

_MANY = 100
_DISORDER_MS = 86_400_000  # How far a row's time may lie before its session's start.


def _each(function: Callable[[Item, Report], Result], items: Sequence[Item], report: Report) -> list[Result]:
    def run(batch: list[Item]) -> tuple[list[Result], list[tuple[str, bool]]]:
        problems = Report()
        return [function(item, problems) for item in batch], problems.messages

    workers, results = worker_count(len(items) > _MANY), []
    for found, messages in in_order(
        run, batched(items, lambda _: 1, len(items) // (12 * workers) + 1), workers
    ):
        results += found
        report.extend(messages)
    return results


def open_groups(groups: Sequence[Group], report: Report, with_ends: bool = False) -> list[Session]:
    def describe(group: Group, problems: Report) -> list[dict[str, object]]:
        found = sessions_in(group, problems)
        for session in found if with_ends else ():
            session.find_end()
        return [vars(session) for session in found]

    blank = Session("")
    return [blank.copy(**fields) for found in _each(describe, groups, report) for fields in found]


def groups_holding(
    needle: Needle, groups: Sequence[Group], report: Report, every: Sequence[Group]
) -> list[Group]:
    """`groups` were chosen from `every`. A fork's large outputs stay with its original, chosen or not."""

    def outputs(group: Group, problems: Report) -> list[str]:
        return list(filter(needle.may_be_in, group.tool_results(problems))) if group.sides else []

    def search(group: Group, problems: Report) -> tuple[bool, list[str]]:
        hits = outputs(group, problems)
        return bool(hits) or any(map(needle.may_be_in, group.transcripts(problems))), hits

    found = _each(search, groups, report)
    held = {group for group, (holds, _) in zip(groups, found, strict=True) if holds}
    hits = [path for _, paths in found for path in paths]
    if groups is not every:
        searched = {name for group in groups for name in group.sides}
        near = {name for group in groups for name in group.folder_names()}
        others = [g for g in every if not searched.issuperset(g.sides) and near & g.folder_names()]
        hits += [path for paths in _each(outputs, others, Report()) for path in paths]
    if hits:
        folders = {path.rsplit(os.sep, 4)[-4] for path in hits}
        previews = Needle([exact(PERSISTED.strip("<>").encode())])
        rest = [group for group in groups if group not in held and folders & group.folder_names()]
        borrows = _each(
            lambda g, problems: any(map(previews.may_be_in, g.transcripts(problems))), rest, report
        )
        held.update(compress(rest, borrows))
    return [group for group in groups if group in held]


def sessions_holding(
    needle: Needle, sessions: list[Session], report: Report, origins: bool, every: Sequence[Group]
) -> list[Session]:
    """With `origins`, also those that the holders may have copied history from."""
    groups = [Group({}, {session.id: session.sides}, session.files) for session in sessions]
    held = set(groups_holding(needle, groups, report, every))
    holders = [session for session, group in zip(sessions, groups, strict=True) if group in held]
    if not origins or not holders:
        return holders
    starts = sorted(session.start for session in holders)

    def spans_a_start(session: Session) -> bool:
        index = bisect_left(starts, session.start and ms_before(session.start, 2000))
        return index < len(starts) and starts[index] <= session.find_end()

    pairs = zip(sessions, groups, strict=True)
    return [session for session, group in pairs if group in held or spans_a_start(session)]


def in_project(sessions: list[Session], pattern: ProjectPattern | None) -> list[Session]:
    if pattern is None:
        return sessions
    projects = pattern.best({session.project for session in sessions})
    return [session for session in sessions if session.project in projects]


def may_reach(session: Session, selection: Selection) -> bool:
    """False if the session started too late to have anything selected."""
    return not (
        selection.until and session.start and ms_before(session.start, _DISORDER_MS) > selection.until
    )


def is_active(session: Session, selection: Selection) -> bool:
    """Whether it has anything on the selected branch and in the selected time."""
    selection = selection.within(session.since, session.until)
    since, until = selection.since, selection.until
    if (since and session.find_end() < since) or not may_reach(session, selection):
        return False
    if not selection.branch and (not until or since <= session.start <= until):
        return True
    probe = Selection(branch=selection.branch, since=since, until=until)
    return any(map(probe.admits, SessionReader(session, Needs(), Report()).read()))


def active(newest_first: Iterable[Session], selection: Selection) -> Iterator[Session]:
    """Those of `--branch`, the times and `--last`, still newest first."""

    def recent() -> Iterator[Session]:
        for session in newest_first:
            if session.end < selection.since:
                return
            if is_active(session, selection):
                yield session

    return islice(recent(), selection.last)


def narrowed(sessions: list[Session], selection: Selection) -> list[Session]:
    sessions = in_project(sessions, selection.project)
    if selection.last is not None:
        return list(active(recency.by_end(sessions), selection))
    return [session for session in sessions if may_reach(session, selection)]


def choose(groups: list[Group], selection: Selection, report: Report, needs: Needs) -> list[Session]:
    """Sessions that cannot hold the needle are left out, as early as the selection allows."""
    needle, context, every = needs.needle or needs.session_needle, needs.needle is None, groups
    if selection.project is None:
        if selection.since:
            groups = recency.changed_since(groups, selection.since, report)
        if selection.last is not None:
            return list(active(recency.newest_first(groups, report), selection))
        if needle and not context:
            groups, needle = groups_holding(needle, groups, report, every), None
    sessions = narrowed(open_groups(groups, report), selection)
    return sessions_holding(needle, sessions, report, context, every) if needle else sessions
