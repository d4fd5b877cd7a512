"""Selection on a stream, where some choices can only be made at its end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import orjson

from cctools.history.selection import ProjectPattern, Selection
from cctools.records import IDLE, QUIET_SECONDS, Record, encode
from cctools.stages.select import admitted


class _Spool:
    """Records held back, on disk once they are many."""

    def __init__(self) -> None:
        from tempfile import SpooledTemporaryFile

        self._file = SpooledTemporaryFile(max_size=8 << 20)  # noqa: SIM115

    def add(self, record: Record) -> None:
        self._file.write(encode(record))

    def __iter__(self) -> Iterator[Record]:
        with self._file as file:
            file.seek(0)
            yield from map(orjson.loads, file)


def in_project(records: Iterable[Record], pattern: ProjectPattern) -> Iterator[Record]:
    """Lesser matches wait for a better one to turn up, unless the stream is live."""
    ranks: dict[str, int | None] = {}
    best, held, live = 2**62, None, False
    for record in records:
        if record["kind"] == IDLE:
            if record["waited"] >= QUIET_SECONDS:
                yield from held or ()
                held, live = None, True
            yield record
            continue
        if (project := record.get("project", "")) not in ranks:
            ranks[project] = pattern.rank(project)
        if (rank := ranks[project]) is None or rank > best:
            continue
        if rank < best:
            best, held = rank, None
        if rank == 0 or live:
            yield record
        else:
            held = held or _Spool()
            held.add(record)
    yield from held or ()


def _from_the_end(records: Iterable[Record], selection: Selection) -> Iterator[Record]:
    """`--last` and `--turns last`."""
    spool, activity = (
        _Spool(),
        Selection(branch=selection.branch, since=selection.since, until=selection.until),
    )
    ends: dict[str, str] = {}
    turns: dict[str, int] = {}
    active = set()
    for record in records:
        if record["kind"] != IDLE:
            session = record.get("session", "")
            ends[session] = max(ends.get(session, ""), record.get("ts", ""))
            turns[session] = max(turns.get(session, 0), record.get("turn", 0))
            if record["kind"] != "title" and session not in active and activity.admits(record):
                active.add(session)
            spool.add(record)
    chosen = set(sorted(sorted(active), key=ends.__getitem__, reverse=True)[: selection.last])
    count = selection.turns.last if selection.turns else 0
    for record in spool:
        session = record.get("session", "")
        if session in chosen and (not count or record.get("turn", turns[session]) > turns[session] - count):
            yield record


def select_stream(records: Iterable[Record], selection: Selection) -> Iterable[Record]:
    if selection.project:
        records = in_project(records, selection.project)
    if selection.last is not None or (selection.turns and selection.turns.last):
        records = _from_the_end(records, selection)
    return admitted(records, selection) if selection.picks_records else records
