"""Joins each call to its result, as a `tool` record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import IDLE, QUIET_SECONDS, Record

_MOST_EARLY_RESULTS = 256


def _join(call: Record, result: Record) -> Record:
    tool = {**call, **result, "kind": "tool"}
    for name in ("ts", "branch", "cwd"):  # When and where it began.
        if name in call:
            tool[name] = call[name]
        elif call and name != "ts":
            tool.pop(name, None)
    if "matches" in call and "matches" in result:
        tool["matches"] = call["matches"] + result["matches"]
    return tool


def joined(records: Iterable[Record]) -> Iterator[Record]:
    """The same stream, with a `tool` in place of each result and no calls.

    Only the end of the input shows that a call has no result, so `pending` ones come last."""
    calls: dict[tuple[object, object], Record] = {}
    early: dict[tuple[object, object], Record] = {}
    unanswered = []
    for record in records:
        kind = record["kind"]
        if kind == "call":
            key = record.get("session"), record.get("id")
            if key in early:
                yield _join(record, early.pop(key))
                continue
            if key in calls:  # A gateway has used the id again.
                unanswered.append(calls.pop(key))
            calls[key] = record
        elif kind == "result":
            key = record.get("session"), record.get("id")
            if key in calls:
                yield _join(calls.pop(key), record)
                continue
            if key in early or len(early) == _MOST_EARLY_RESULTS:
                yield _join({}, early.pop(key if key in early else next(iter(early))))
            early[key] = record
        else:
            if early and kind == IDLE and record["waited"] >= QUIET_SECONDS:
                yield from (_join({}, result) for result in early.values())
                early.clear()
            yield record
    yield from (_join({}, result) for result in early.values())
    for call in (*unanswered, *calls.values()):
        yield {**call, "kind": "tool", "status": "pending"}


def tools(records: Iterable[Record]) -> Iterator[Record]:
    """A `tool` per call, as soon as it has ended. `tool` and `idle` records pass through."""
    return (record for record in joined(records) if record["kind"] in ("tool", IDLE))
