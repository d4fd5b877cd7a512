"""The end of a stream, by time: a background agent's newest rows are not the last in reading order."""

from __future__ import annotations

import heapq
from collections.abc import Iterable

from cctools.records import IDLE, Record, ms_before


def latest(records: Iterable[Record], count: int | None, minutes: float | None = None) -> list[Record]:
    """The last `count` records within `minutes` of the very last. No thread's own order changes."""
    kept: list[tuple[str, int, Record]] = []
    clocks: dict[tuple[object, object], str] = {}
    end = cutoff = ""
    for position, record in enumerate(records):
        if record["kind"] == IDLE:
            continue
        thread = (record.get("session"), record.get("agent"))
        clock = clocks[thread] = max(clocks.get(thread, ""), record.get("ts", ""))
        heapq.heappush(kept, (clock, position, record))
        if minutes is not None and clock > end:
            end, cutoff = clock, ms_before(clock, round(minutes * 60_000))
        while kept and (kept[0][0] < cutoff or (count is not None and len(kept) > count)):
            heapq.heappop(kept)
    return [record for _, _, record in sorted(kept) if record.get("ts", cutoff) >= cutoff]
