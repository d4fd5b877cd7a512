"""Searches what a person would read in each record."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cctools.problems import UsageError
from cctools.readers.needles import without_warnings
from cctools.records import IDLE, Record, strings_in
from cctools.stages.tool_names import ToolNames

_NOT_SEARCHED = frozenset(("title", "usage", IDLE))
_FIELDS = {
    "call": ("input",),
    "tool": ("input", "text"),
    "turn": ("prompt", "reply"),
    "file": ("path",),
    "stat": ("project", "branch", "session", "model", "title"),
    "finding": ("rule", "text", "evidence"),
    "usage": ("model",),
}
_MOST_SPANS = 1000


def compile_patterns(
    patterns: Sequence[str], fixed: bool = False, ignore_case: bool = False, word: bool = False
) -> list[re.Pattern[str]]:
    """As in grep, a pattern of several lines is several patterns."""
    compiled = []
    for pattern in (line for text in patterns for line in text.removesuffix("\n").split("\n")):
        if not fixed and (posix := re.search(r"\[\^?\[:[a-z]+:\]", pattern)):
            raise UsageError(f"bad pattern {pattern!r}: Python has no {posix[0]}] class; use \\d, \\s or \\w")
        try:
            with without_warnings():
                flags = re.MULTILINE | (re.IGNORECASE if ignore_case else 0)
                plain = re.compile(re.escape(pattern) if fixed else pattern, flags)
                if word:
                    body = re.sub(r"^(\(\?[a-z]+\))+", "", plain.pattern)
                    # Text that opens a pattern is found many times faster than an assertion.
                    start = rf"{body}(?<!\w{body})" if fixed or body.isalnum() else rf"(?<!\w)(?:{body})"
                    plain = re.compile(rf"{start}(?!\w)", plain.flags)
            compiled.append(plain)
        except (re.error, OverflowError, RecursionError) as error:
            raise UsageError(f"bad pattern {pattern!r}: {error} (-F takes it literally)") from None
    return compiled


def readable(record: Record) -> Iterator[tuple[str, str]]:
    """Each text in a record, with its field's path."""
    for field in _FIELDS.get(record["kind"], ("text",)):
        if type(value := record.get(field)) is str:
            yield field, value
        elif value:
            yield from strings_in(value, field)


class Search:
    def __init__(
        self,
        patterns: list[re.Pattern[str]],
        invert: bool = False,
        kinds: frozenset[str] | None = None,
        tool: str | None = None,
        before: int = 0,
        after: int = 0,
        whole_turn: bool = False,
    ) -> None:
        self.patterns, self.invert, self.kinds = patterns, invert, kinds
        self.before, self.after, self.whole_turn = before, after, whole_turn
        self._tool = ToolNames([tool]) if tool else None
        self._everything = all(not pattern.pattern for pattern in patterns)

    @property
    def has_context(self) -> bool:
        return bool(self.before or self.after or self.whole_turn)

    def __call__(self, records: Iterable[Record]) -> Iterator[Record]:
        if self.whole_turn:
            return self._whole_turns(records)
        if self.has_context:
            return self._with_context(records)
        return (record for record in records if self.is_hit(record) or record["kind"] == IDLE)

    def is_hit(self, record: Record) -> bool:
        """Also gives a hit its `matches`."""
        kind = record["kind"]
        if kind in _NOT_SEARCHED if self.kinds is None else kind not in self.kinds:
            return False
        if self._tool and record.get("tool", "") not in self._tool:
            return False
        if kind == "note" and "text" not in record:
            return False
        found, spans = self._everything, []
        for field, text in () if found else readable(record):
            here = [pattern for pattern in self.patterns if pattern.search(text)]
            if here and self.invert:
                return False
            if here:
                found = True
                spans += [{"field": field, "start": start, "end": end} for start, end in _spans(here, text)]
        if found == self.invert:
            return False
        record.pop("context", None)
        if spans:
            record["matches"] = spans[:_MOST_SPANS]
        return True

    def _with_context(self, records: Iterable[Record]) -> Iterator[Record]:
        earlier: dict[object, deque[Record]] = {}
        owed: dict[object, int] = {}
        for record in records:
            session = record.get("session")
            if self.is_hit(record):
                yield from map(_as_context, earlier.pop(session, ()))
                yield record
                owed[session] = self.after
            elif record["kind"] == IDLE:
                yield record
            elif record["kind"] in _NOT_SEARCHED or record.get("topic") == "turn_end":
                continue
            elif owed.get(session):
                owed[session] -= 1
                yield _as_context(record)
            elif self.before:
                earlier.setdefault(session, deque(maxlen=self.before)).append(record)

    def _whole_turns(self, records: Iterable[Record]) -> Iterator[Record]:
        held: dict[object, list[Record]] = {}
        found: set[tuple[object, object]] = set()
        for record in records:
            session, turn = record.get("session"), record.get("turn")
            if record["kind"] == "prompt":
                held[session] = []
            if self.is_hit(record):
                found.add((session, turn))
                waiting = held.pop(session, [])
                yield from (_as_context(other) for other in waiting if other.get("turn") == turn)
                held[session] = [other for other in waiting if other.get("turn") != turn]
                yield record
            elif record["kind"] == IDLE:
                yield record
            elif record["kind"] == "title":
                held = {session: held.get(session, [])} if len(held) > 16 else held
            elif (session, turn) in found:
                yield _as_context(record)
            else:
                held.setdefault(session, []).append(record)

    def first_hits(self, records: Iterable[Record], most: int) -> Iterator[Record]:
        """Stop after `most` hits and the last one's context."""
        records, last = iter(records), None
        while most and (last := next(records, None)):
            most -= is_hit(last)
            yield last
        owed = self.after if last else 0
        while last and (owed or self.whole_turn) and (record := next(records, None)):
            if record["kind"] != IDLE:
                keys = ("session", "turn") if self.whole_turn else ("session",)
                if any(record.get(key) != last.get(key) for key in keys):
                    return
                owed -= 1
            yield _as_context(record)

    def newest_first(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each hit keeps its context around it, in reading order."""
        groups: list[tuple[str, list[Record]]] = []
        ahead: list[Record] = []
        owed = 0
        for record in records:
            if record["kind"] == IDLE:
                continue
            last = groups[-1][1][-1] if groups else {}
            same_session = last.get("session") == record.get("session")
            if groups and self.whole_turn and same_session and last.get("turn") == record.get("turn"):
                groups[-1][1].append(record)
            elif is_hit(record):
                groups.append((record.get("ts", ""), [*ahead, record]))
                ahead, owed = [], self.after
            elif owed and same_session:
                groups[-1][1].append(record)
                owed -= 1
            else:
                ahead.append(record)
        for _, group in reversed(sorted(groups, key=lambda pair: pair[0])):  # noqa: C413 (ties reverse too)
            yield from group


def is_hit(record: Record) -> bool:
    """Of a search's output."""
    return record["kind"] != IDLE and "context" not in record


def _as_context(record: Record) -> Record:
    record.pop("matches", None)
    record["context"] = True
    return record


def _spans(patterns: list[re.Pattern[str]], text: str) -> list[tuple[int, int]]:
    every = (
        islice(filter(lambda found: found[0], pattern.finditer(text)), _MOST_SPANS) for pattern in patterns
    )
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found.span() for matches in every for found in matches):
        if spans and start < spans[-1][1]:
            start, earlier_end = spans.pop()
            end = max(end, earlier_end)
        spans.append((start, end))
    return spans
