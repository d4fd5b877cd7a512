"""Reads a pipe, or a file that is not a session's own: our records, or raw rows of any known format."""

from __future__ import annotations

import os
import select
from collections.abc import Callable, Iterator

from cctools.problems import BadInput, Report
from cctools.readers.chunks import LineBuffer
from cctools.readers.picking import Needs, record_lines
from cctools.readers.rows import Row, RowParser, all_lines, is_whole
from cctools.records import FIELD_TYPES, IDLE, QUIET_SECONDS, TIME_FIELDS, Record, as_timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.readers.mixed import MixedRows

_READ_BYTES = 1 << 20
_FIRST_PAUSE_SECONDS = 0.015


def _repair(record: Record) -> list[str]:
    """Drop the known fields that hold another type, and name them."""
    types = FIELD_TYPES.get
    wrong = [name for name, value in record.items() if type(value) not in types(name, (type(value),))]
    dropped = [name for name in wrong if record.pop(name) is not None]
    for name in TIME_FIELDS if record["kind"] in ("session", "turn") else ("ts",):
        if name in record:
            record[name] = as_timestamp(record[name])
            if not record[name]:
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

    def feed(self, data: bytes) -> list[Record]:
        """The records in a chunk of whole lines."""
        parser, records = self._parser, []
        parser.begin(data)
        spans = record_lines(data, self._needs) if parser.started else None
        for start, end in all_lines(data) if spans is None else spans:
            for row in parser.rows(start, end):
                if type(row.get("kind")) is not str or ("type" in row and "sessionId" in row):
                    records += self._normalize(row, start)
                elif row["kind"] != IDLE:
                    if dropped := _repair(row):
                        parser.warn(start, f"dropped a field of the wrong type: {', '.join(dropped)}")
                    records.append(row)
        if not self.kinds:
            self.kinds.update(record["kind"] for record in records)
        return records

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
                if not (data := os.read(descriptor, _READ_BYTES)):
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

    def _normalize(self, row: Row, position: int) -> list[Record]:
        from cctools.readers.conversation import ROW_ERRORS
        from cctools.readers.mixed import MixedRows

        self._raw = self._raw or MixedRows(self.name)
        try:
            return self._raw.feed(row)
        except ROW_ERRORS:
            self._parser.warn(position, "row of an unknown shape; skipped")
            return []
