"""Statistics over a source: each session is summed by itself, then the sums are."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from cctools.engine.source import Source
from cctools.problems import UsageError
from cctools.readers.picking import Needs
from cctools.records import IDLE, QUIET_SECONDS, Record, epoch_timestamp
from cctools.stages.stats import ORDERS, Groups, ranked
from cctools.stages.tools import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.stages.overview import Overview

_CALL_KINDS = ("call", "result", "tool")


def _summer(keys: Sequence[str], counting: bool = True) -> Groups | Overview:
    if keys:
        return Groups(keys, counting=counting)
    from cctools.stages.overview import Overview

    return Overview()


def _needs(keys: Sequence[str], counting: bool) -> Needs:
    """`counting`: prompts and calls too, which stand in for tokens where the input has none."""
    if not keys:
        return Needs(["prompt", "reply", "thinking", "usage", "turn", *_CALL_KINDS])
    kinds = ["turn", "stat", *(["title"] if "session" in keys else [])]
    kinds += _CALL_KINDS if "tool" in keys else ["usage", *(["prompt", *_CALL_KINDS] if counting else [])]
    return Needs(kinds, placed=counting or not {"agent", "turn", "tool"}.isdisjoint(keys))


def _as_it_goes(
    records: Iterable[Record], add: Callable[[Record], None], rows: Callable[[], list[Record]], seconds: float
) -> Iterator[Record]:
    """A report at the first pause, then every `seconds` and at the end, unless it would say the same."""
    due, paused = time.monotonic() + seconds, False
    latest: list[Record] = []

    def report() -> Iterator[Record]:
        nonlocal latest
        if (current := rows()) != latest:
            latest, now = current, epoch_timestamp(time.time())
            yield from (row | {"as_of": now} for row in current)
            yield {"kind": IDLE, "waited": QUIET_SECONDS}

    for record in records:
        add(record)
        first_pause = not paused and record["kind"] == IDLE and record["waited"] >= QUIET_SECONDS
        if first_pause or time.monotonic() >= due:
            yield from report()
            due, paused = time.monotonic() + seconds, True
    yield from report()


def totals(
    source: Source,
    keys: Sequence[str] = (),
    order: str | None = None,
    count: int | None = None,
    every: float | None = None,
) -> Iterator[Record]:
    """`stat` records by `keys`, or with none, the overview. With `every`, a stream is reported as it goes."""
    if not keys and (order or count is not None):
        raise UsageError("--sort and -n need --by")
    if order and order not in ORDERS:
        raise UsageError(f"no such order: {order!r}; there are {', '.join(ORDERS)}")
    whole, lean, wide = _summer(keys), _needs(keys, counting=False), _needs(keys, counting=True)

    def parts(records: Iterable[Record]) -> Iterator[Record]:
        part = _summer(keys, counting="tool" in keys)
        add = part.add
        for record in joined(records) if lean.wants("call") else records:
            add(record)
        return part.parts()

    def add(record: Record) -> None:
        if record["kind"] == "usage":
            wide.kinds = lean.kinds  # There are tokens, so the rest of the stream can be skimmed for them.
        whole.add(record)

    def rows() -> list[Record]:
        found = whole.rows()
        if order and found and not any(ORDERS[order](row)[0] for row in found):
            source.report.warn(f"--sort {order}: no row has any")
        return ranked(found, keys, order, count) if keys else found

    sessions, stream = source.open(wide)
    if sessions:
        from cctools.history.sessions import oldest_first

        for part in source.batch(lean).run(oldest_first(sessions), parts, encoded=False):
            for record in () if isinstance(part, bytes) else part:
                whole.add(record)
    if stream is not None and every is not None:
        yield from _as_it_goes(joined(stream), add, rows, every)
        return
    for record in joined(stream or ()):
        add(record)
    yield from rows()
