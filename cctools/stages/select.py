"""Applies a selection to records."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from cctools.history.selection import Selection
from cctools.records import IDLE, Record


def of_kinds(records: Iterable[Record], kinds: Container[str] | None) -> Iterator[Record]:
    if kinds is None:
        return iter(records)
    return (record for record in records if record["kind"] in kinds or record["kind"] == IDLE)


def admitted(records: Iterable[Record], selection: Selection) -> Iterator[Record]:
    """The records that pass by themselves. A title waits for the first of its session."""
    titles: dict[object, Record] = {}
    for record in records:
        if record["kind"] == "title":
            titles[record.get("session")] = record
        elif record["kind"] == IDLE:
            yield record
        elif selection.admits(record):
            if titles and (title := titles.pop(record.get("session"), None)):
                yield title
            yield record


def last_turns(records: Iterable[Record], count: int) -> Iterator[Record]:
    """Of one session, holding no more than those turns."""
    held: list[Record] = []
    latest = 0
    for record in records:
        if record.get("turn", 0) > latest:
            latest = record["turn"]
            held = [kept for kept in held if kept.get("turn", latest) > latest - count]
        if record.get("turn", latest) > latest - count:
            held.append(record)
    yield from held


def selected(records: Iterable[Record], selection: Selection) -> Iterable[Record]:
    """Of one session that has itself been selected."""
    if selection.turns and selection.turns.last:
        records = last_turns(records, selection.turns.last)
    return admitted(records, selection) if selection.picks_records else records
