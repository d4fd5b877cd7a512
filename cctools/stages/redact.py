"""Masks a stream, many records at a time, without holding any back from a live reader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from time import monotonic

from cctools.masking import Masker
from cctools.records import IDLE, Record, encode

_BATCH_BYTES = 1 << 18  # Small enough to stay in the processor's cache while it is searched.
_LONGEST_HOLD_SECONDS = 0.01


def _batches(records: Iterable[Record]) -> Iterator[tuple[list[Record], list[bytes]]]:
    batch: list[Record] = []
    lines: list[bytes] = []
    size, due = 0, 0.0
    for record in records:
        batch.append(record)
        lines.append(line := encode(record))
        size += len(line)
        if size >= _BATCH_BYTES or record["kind"] == IDLE or monotonic() > due:
            yield batch, lines
            batch, lines, size = [], [], 0
            due = 0.0 if record["kind"] == IDLE else monotonic() + _LONGEST_HOLD_SECONDS
    if batch:
        yield batch, lines


def redacted(records: Iterable[Record], masker: Masker) -> Iterator[Record]:
    for batch, lines in _batches(records):
        yield from masker.records(batch, lines)


def redacted_lines(records: Iterable[Record], masker: Masker) -> Iterator[bytes]:
    """The same, as JSON lines."""
    for batch, lines in _batches(records):
        outcomes = zip(batch, lines, masker.records(batch, lines), strict=True)
        yield b"".join(
            [line if new is old else encode(new) for old, line, new in outcomes if old["kind"] != IDLE]
        )
