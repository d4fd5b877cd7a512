"""Where and when each session worked, for commands that go on to look at the project itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import IDLE, QUIET_SECONDS, Record, ms_before

SPAN = "session span"  # With `session`, `project`, `start` and `end`. It is never written.


def with_spans(records: Iterable[Record]) -> Iterator[Record]:
    """The same stream, and at its end and its pauses, the span of each session that has gone on."""
    times: dict[tuple[str, str], list[str]] = {}
    moved: dict[tuple[str, str], list[str]] = {}

    def spans() -> Iterator[Record]:
        for (session, project), (start, end) in moved.items():
            yield {"kind": SPAN, "session": session, "project": project, "start": start, "end": end}
        moved.clear()

    for record in records:
        kind = record["kind"]
        if kind == IDLE and record["waited"] >= QUIET_SECONDS:
            yield from spans()
        elif "project" in record and "ts" in record and kind != "title":
            key, ts = (record.get("session", ""), record["project"]), record["ts"]
            span = moved[key] = times.get(key) or times.setdefault(key, [ts, ts])
            end = ms_before(ts, -min(record.get("ms", 0), 10**10)) if kind == "tool" else ts
            if ts < span[0]:
                span[0] = ts
            if end > span[1]:
                span[1] = end
        yield record
    yield from spans()
