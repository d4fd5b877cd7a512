"""Lines to JSON rows: recovers what a damaged line holds, and says why an input is no transcript."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

import orjson
from stringzilla import count, find

from cctools.problems import BadInput, Report
from cctools.records import Record

Row = Record
Span = tuple[int, int]

_MOST_WARNINGS = 5
_MOST_STRANGE_LINES = 1000
_PADDING = "\0\ufeff \t\r\n"
_OTHER_FORMATS = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8",
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"PK\3\4"): "it is compressed; unpack it first",
}
# A whole escaped pair, an escaped backslash, or (captured) half of a pair.
_SURROGATES = r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"


def all_lines(data: bytes, start: int = 0) -> Iterator[Span]:
    size = len(data)
    while start < size:
        end = find(data, b"\n", start) + 1 or size
        yield start, end
        start = end


def recover(line: bytes) -> tuple[list[Row], bool]:
    """The whole rows in a line that is not plain JSON, and whether they were all it held."""
    text = line.decode(errors="replace").replace("\0", "").strip(_PADDING)
    text = re.sub(_SURROGATES, lambda match: "\ufffd" if match[1] else match[0], text)
    decode = json.JSONDecoder(strict=False, parse_constant=lambda _: None).raw_decode
    opening = re.compile(r'\{\s*"[\w-]+"\s*:')
    next_row = re.compile(f"[{_PADDING}]*(?=\\{{|$)")
    rows, position, used = [], 0, 0
    while found := opening.search(text, position):
        try:
            row, position = decode(text, found.start())
        except ValueError:
            position = found.end()
            continue
        except RecursionError:
            break
        # An object nested in a torn row is followed by a comma or a bracket, or is no row at all.
        if (gap := next_row.match(text, position)) and (found.start() == used or is_known(row)):
            rows.append(row)
            used += gap.end() - found.start()
    return rows, used == len(text)


def parse(line: bytes) -> list[Row]:
    try:
        row = orjson.loads(line)
    except ValueError:
        return recover(line)[0]
    return [row] if type(row) is dict else []


def is_whole(line: bytes) -> bool:
    """Whether a line that still lacks its newline is complete."""
    if not line.rstrip().endswith(b"}"):
        return False
    rows, clean = recover(line)
    return clean and bool(rows)


def is_known(row: Row) -> bool:
    """Whether a row belongs to any format that is read here."""
    if "type" in row:
        return not row.keys().isdisjoint(("sessionId", "session_id", "uuid", "leafUuid", "messageId")) or (
            row["type"] in ("user", "assistant") and "message" in row
        )
    return (
        type(row.get("kind")) is str
        or ("role" in row and "content" in row)
        or ("display" in row and "timestamp" in row)
        or ("tool" in row and "ts" in row)
    )


def _other_format(data: bytes) -> str | None:
    for magic, cause in _OTHER_FORMATS.items():
        if data.startswith(magic):
            return cause
    start = data[:256].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"[") and start[1:].lstrip().startswith((b"{", b"]")):
        return "it is a JSON array, not one object a line; convert it with jq -c '.[]'"
    if start.partition(b"\n")[0].strip() == b"{" and b"\n" in start:
        return "it is pretty-printed JSON, not one object a line; convert it with jq -c ."
    return None


class RowParser:
    """Parses one input, chunk by chunk, and reports its damage by line."""

    def __init__(self, name: str, report: Report, lines_known: bool = True) -> None:
        self.name = name
        self.started = False  # A row of a known format has been seen.
        self._report = report
        self._lines_known = lines_known
        self._data = b""
        self._view = memoryview(b"")
        self._start = self._lines_before = 0
        self._strange = 0
        self._warnings: list[str] = []

    def begin(self, data: bytes) -> None:
        if not self.started and not self._strange and (cause := _other_format(data)):
            raise BadInput(f"{self.name}: not a transcript: {cause}")
        if self._data:
            self._lines_before += count(self._data, b"\n")
        self._data, self._view = data, memoryview(data)

    def rows(self, spans: Iterable[Span]) -> Iterator[Row]:
        loads, view = orjson.loads, self._view
        for self._start, end in spans:
            try:
                row = loads(view[self._start : end])
            except ValueError:
                yield from self._checked(*recover(self._data[self._start : end]), end)
                continue
            if type(row) is not dict:
                self._checked([], False, end)
            elif self.started or self._checked([row], True, end):
                yield row

    def _checked(self, rows: list[Row], clean: bool, end: int) -> list[Row]:
        if not self.started:
            self._look_for_start(rows, clean)
        if not clean:
            torn = not self._data.endswith(b"\n", 0, end)
            kept = f"; recovered {len(rows)} whole record{'s' * (len(rows) > 1)}" if rows else ""
            self.warn(("unfinished last line" if torn else "damaged line") + (kept or "; skipped"))
        return rows

    def warn(self, problem: str) -> None:
        """About the line that the latest row came from."""
        if len(self._warnings) > _MOST_WARNINGS:
            return
        line = self._lines_before + self._data.count(b"\n", 0, self._start) + 1
        where = f"{self.name}:{line}" if self._lines_known else self.name
        if len(self._warnings) == _MOST_WARNINGS:
            where, problem = self.name, "more damaged lines follow"
        self._warnings.append(f"{where}: {problem}")
        if self.started:
            self._report.warn(self._warnings[-1])

    def finish(self) -> None:
        if self._strange and not self.started:
            raise BadInput(f"{self.name}: not a transcript: no line is a JSON row of a known format")

    def _look_for_start(self, rows: list[Row], clean: bool) -> None:
        if any(map(is_known, rows)):
            self.started = True
            for warning in self._warnings:
                self._report.warn(warning)
        elif rows or not clean:
            self._strange += 1
            if self._strange == _MOST_STRANGE_LINES:
                self.finish()
