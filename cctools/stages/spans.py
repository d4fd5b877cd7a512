"""Where and when each session worked, for commands that go on to look at the project itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import IDLE, QUIET_SECONDS, Record, ms_before

SPAN = "session span"  # With `session`, `project`, `start` and `end`. It is never written.

_LONGEST_MS = 10**10


def ended(record: Record) -> str:
    """The time of a `tool`'s result."""
    ts: str = record.get("ts", "")
    return ts and ms_before(ts, -min(record.get("ms", 0), _LONGEST_MS))


def with_spans(records: Iterable[Record]) -> Iterator[Record]:
    """The same stream, and at its end and its pauses, the span of each session that has gone on."""
    times: dict[tuple[str, str], list[str]] = {}
    moved: dict[tuple[str, str], list[str]] = {}

    def spans() -> Iterator[Record]:
        for (session, project), (start, end) in moved.items():
            yield {"kind": SPAN, "session": session, "project": project, "start": start, "end": end}
        moved.clear()

    session = project = None
    span = ["", ""]
    for record in records:
        kind = record["kind"]
        if kind == IDLE:
            if record["waited"] >= QUIET_SECONDS:
                yield from spans()
                project = None
        elif kind != "title" and "project" in record and (ts := record.get("ts")):
            if record["project"] != project or record.get("session", "") != session:
                session, project = record.get("session", ""), record["project"]
                span = moved[session, project] = times.setdefault((session, project), [ts, ts])
            if ts < span[0]:
                span[0] = ts
            if (end := ended(record) if kind == "tool" else ts) > span[1]:
                span[1] = end
        yield record
    yield from spans()
