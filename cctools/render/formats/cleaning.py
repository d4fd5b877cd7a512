"""Takes control sequences out of a whole record."""

from __future__ import annotations

from cctools.records import Record, strings_in
from cctools.render.cells import without_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_MATCHES = 1000


def cleaned(record: Record) -> Record:
    """The record itself if it has none, else a copy."""
    copy: Record = {}
    changed = False
    stack: list[tuple[Any, Any]] = [(record, copy)]  # Input can nest deeper than Python can recurse.
    while stack:
        old, new = stack.pop()
        for key, value in old.items() if type(old) is dict else enumerate(old):
            if type(value) is str:
                if not value.isprintable():
                    before, value = value, without_controls(value)
                    changed = changed or value != before
            elif type(value) is dict or type(value) is list:
                stack.append((value, value := {} if type(value) is dict else [None] * len(value)))
            if type(key) is str and not key.isprintable():
                key, changed = without_controls(key), True
            new[key] = value
    return record if not changed else _with_matches_of(record, copy) if "matches" in record else copy


def _with_matches_of(original: Record, changed: Record) -> Record:
    """Finds a search's matches again, in what is left of the text."""
    from cctools.render.hits import spans_by_field

    def texts(record: Record) -> dict[str, str]:
        return dict(pair for name, value in record.items() for pair in strings_in(value, name))

    before, after = texts(original), texts(changed)
    matches: list[Record] = []
    for field, spans in spans_by_field(original).items():
        for needle in {before.get(field, "")[start:end] for start, end in spans} - {""}:
            end = 0
            while len(matches) < _MOST_MATCHES and (start := after.get(field, "").find(needle, end)) >= 0:
                matches.append({"field": field, "start": start, "end": (end := start + len(needle))})
    return changed | {"matches": sorted(matches, key=lambda match: (match["field"], match["start"]))}
