"""Masks a stream, many records at a time, without holding any back from a live reader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from io import BytesIO
from time import monotonic

from cctools.masking import Masker
from cctools.masking.masker import marked
from cctools.readers.rows import parse
from cctools.records import IDLE, Record, encode

_BUNDLE_BYTES = 1 << 18  # Small enough to stay in the processor's cache while it is searched.
_LONGEST_HOLD_SECONDS = 0.01

# JSON lines, where each of them ends, its session, and whether the input has paused after them.
Bundle = tuple[bytes, list[int], list[str], bool]


def bundles(records: Iterable[Record], kept: list[Record] | None = None) -> Iterator[Bundle]:
    """The records are also added to `kept`, pauses too."""
    records, due = iter(records), 0.0
    while True:
        lines, ends, sessions, size, paused = BytesIO(), [], [], 0, False
        for record in map(marked, records):
            if kept is not None:
                kept.append(record)
            if paused := record["kind"] == IDLE:
                break
            ends.append(size := size + lines.write(encode(record)))
            sessions.append(str(record.get("session")))
            if size >= _BUNDLE_BYTES or monotonic() > due:
                break
        if not ends and not paused:
            return
        yield lines.getvalue(), ends, sessions, paused
        due = 0.0 if paused else monotonic() + _LONGEST_HOLD_SECONDS


def redacted(records: Iterable[Record], masker: Masker) -> Iterator[Record]:
    kept: list[Record] = []
    for lines, ends, sessions, _ in bundles(records, kept):
        for index, masked in masker.changes(lines, ends, sessions, kept.__getitem__):
            kept[index] = masked
        yield from kept
        kept.clear()


def redacted_lines(bundle: Bundle, masker: Masker) -> bytes:
    """Only the lines that may hold a secret are parsed."""
    lines, ends, sessions, _ = bundle
    pieces: list[bytes] = []
    starts, position = [0, *ends], 0
    for index, masked in masker.changes(
        lines, ends, sessions, lambda n: parse(lines[starts[n] : ends[n]])[0]
    ):
        pieces += (lines[position : starts[index]], encode(masked))
        position = ends[index]
    return b"".join([*pieces, lines[position:]]) if pieces else lines
