"""Records for other programs: one JSON document, or a row each of CSV or TSV."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from cctools.records import CONVERSATION_KINDS, COUNT_FIELDS, IDLE, Record, encode
from cctools.render.style import Style

# JSON itself only escapes the controls below the space.
_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"[\t\n]|\s*[-=+@＝＋－＠]")
_LEADING = ("kind", "ts", "session", "project", "branch", "cwd", "turn", "agent", "parent", "id")
_CONVERSATION_COLUMNS = (
    *_LEADING,
    *("topic", "model", "tool", "detail", "status", "ms", "text", "input", "added", "removed", "diff"),
    *COUNT_FIELDS,
    "cost_usd",
)
_OTHER = "other"  # The column for fields that have none.
_MOST_HELD_ROWS = 5000


def as_text(value: object) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else encode({"": value}).decode()[4:-2]


def render_json(records: Iterable[Record], style: Style) -> Iterator[str]:
    lead = "[\n"
    for record in records:
        if record["kind"] != IDLE:
            text = encode(record)[:-1].decode()
            if not text.isascii() or "\x7f" in text:
                text = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            yield lead + text
            lead = ",\n"
    yield "[]\n" if lead == "[\n" else "\n]\n"


def _columns(records: Iterator[Record]) -> tuple[list[str], list[Record]]:
    """The header, and the records that were read to choose it."""
    held: list[Record] = []
    more = [_OTHER]
    for record in records:
        if record["kind"] != IDLE:
            held.append(record)
            if held[0]["kind"] in ("title", *CONVERSATION_KINDS):
                return [*_CONVERSATION_COLUMNS, _OTHER], held
        if len(held) == _MOST_HELD_ROWS or (held and record["kind"] == IDLE and record["waited"] >= 1):
            break
    else:
        more = []
    names = dict.fromkeys(name for record in held for name in record)
    if more or _OTHER in names:
        names.pop(_OTHER, None)
        more = [_OTHER]
    leading = [name for name in _LEADING if name in names]
    return [*leading, *(name for name in names if name not in _LEADING), *more], held


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else as_text(value)
    return "'" + value if _FORMULA.match(value) else value


def _rows(records: Iterable[Record]) -> Iterator[list[str]]:
    records = iter(records)
    columns, held = _columns(records)
    if not held:
        return
    yield list(map(_cell, columns))
    known = set(columns) - {_OTHER}
    for record in chain(held, records):
        if record["kind"] != IDLE:
            if not known.issuperset(record):
                record = record | {_OTHER: {name: record[name] for name in record if name not in known}}
            yield [_cell(record[name]) if name in record else "" for name in columns]


def render_csv(records: Iterable[Record], style: Style) -> Iterator[str]:
    import csv
    import io

    line = io.StringIO()
    writer = csv.writer(line)
    for row in _rows(records):
        writer.writerow(row)
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _tsv_cell(cell: str) -> str:
    # A spreadsheet would take an opening quote off, and find the formula behind it.
    guard = "'" if cell.startswith('"') else ""
    return guard + cell.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")


def render_tsv(records: Iterable[Record], style: Style) -> Iterator[str]:
    return ("\t".join([cell and _tsv_cell(cell) for cell in row]) + "\n" for row in _rows(records))
