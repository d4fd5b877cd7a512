"""Reads a pipe, or a file that is not a session's own: our records, or raw rows of any known format."""

from __future__ import annotations

import os
import select
from collections.abc import Callable, Iterator
from functools import lru_cache

from cctools.problems import BadInput, Report
from cctools.readers.chunks import CHUNK_BYTES, LineBuffer
from cctools.readers.picking import Needs, record_lines
from cctools.readers.rows import Row, RowParser, all_lines, is_whole
from cctools.records import (
    CONVERSATION_KINDS,
    FIELD_TYPES,
    IDLE,
    QUIET_SECONDS,
    TIME_FIELDS,
    Record,
    as_timestamp,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.readers.mixed import MixedRows

_FIRST_PAUSE_SECONDS = 0.015


@lru_cache(maxsize=1024)
def _wrong_fields(names: tuple[str, ...], types: tuple[type, ...]) -> list[str]:
    pairs = zip(names, types, strict=True)
    return [name for name, found in pairs if found not in FIELD_TYPES.get(name, (found,))]


def _repair(record: Record) -> list[str]:
    """Drop the known fields that hold another type, and name them."""
    wrong = _wrong_fields(tuple(record), tuple(map(type, record.values())))
    dropped = [name for name in wrong if record.pop(name) is not None] if wrong else []
    for name in ("ts",) if record["kind"] in CONVERSATION_KINDS else TIME_FIELDS:
        if name in record:
            if ts := as_timestamp(record[name]):
                record[name] = ts
            else:
                del record[name]
                dropped.append(name)
    return dropped


class StreamReader:
    def __init__(self, name: str, needs: Needs, report: Report) -> None:
        self.name = name
        self.empty = True
        self.kinds: set[str] = set()  # Of the records in the first chunks: enough to say what the input was.
        self._needs = needs
        self._report = report
        self._parser = RowParser(name, report)
        self._raw: MixedRows | None = None

    def feed(self, data: bytes) -> Iterator[Record]:
        """The records in a chunk of whole lines."""
        parser, first = self._parser, not self.kinds
        parser.begin(data)
        spans = record_lines(data, self._needs) if parser.started else None
        for row in parser.rows(all_lines(data) if spans is None else spans):
            if type(row.get("kind")) is not str or ("type" in row and "sessionId" in row):
                records = self._normalize(row)
                self.kinds.update(record["kind"] for record in records)
                yield from records
            elif row["kind"] != IDLE:
                if dropped := _repair(row):
                    parser.warn(f"dropped a field of the wrong type: {', '.join(dropped)}")
                if first:
                    self.kinds.add(row["kind"])
                yield row

    def rewind(self) -> None:
        self._parser = RowParser(self.name, self._report)
        if self._raw:
            self._raw.dialects.rewind()

    def settle(self) -> list[Record]:
        return self._raw.settle() if self._raw else []

    def read(self, descriptor: int, on_wait: Callable[[], object]) -> Iterator[Record]:
        """To the end of the input, with `idle` records while it pauses."""
        buffer = LineBuffer(self.name, self._report)
        try:
            while True:
                waited = 0.0
                while not select.select([descriptor], [], [], 0)[0]:
                    on_wait()
                    pause = (
                        1.0 if waited >= QUIET_SECONDS else QUIET_SECONDS if waited else _FIRST_PAUSE_SECONDS
                    )
                    if select.select([descriptor], [], [], pause)[0] or self.empty:
                        continue
                    waited += pause
                    if pause == QUIET_SECONDS:
                        if buffer.held and is_whole(buffer.peek()):
                            yield from self.feed(buffer.drain())
                        yield from self.settle()
                    yield {"kind": IDLE, "waited": waited}
                if not (data := os.read(descriptor, CHUNK_BYTES)):
                    break
                self.empty = False
                if lines := buffer.feed(data):
                    yield from self.feed(lines)
            if buffer.held:
                yield from self.feed(buffer.drain())
            yield from self.settle()
            self._parser.finish()
        except BadInput as error:
            self._report.error(str(error))
        except (IsADirectoryError, PermissionError) as error:
            self._report.unreadable(self.name, error)

    def _normalize(self, row: Row) -> list[Record]:
        from cctools.readers.conversation import ROW_ERRORS
        from cctools.readers.mixed import MixedRows

        self._raw = self._raw or MixedRows(self.name)
        try:
            return self._raw.feed(row)
        except ROW_ERRORS:
            self._parser.warn("row of an unknown shape; skipped")
            return []
