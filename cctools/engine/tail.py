"""The last records of sessions, without reading all of a large file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from cctools.engine import survey
from cctools.engine.source import Source
from cctools.history.recency import by_end
from cctools.history.sessions import oldest_first
from cctools.problems import Report
from cctools.readers import probes
from cctools.readers.chunks import line_start
from cctools.readers.picking import Needs
from cctools.readers.session import Session, SessionReader
from cctools.records import IDLE, QUIET_SECONDS, Record, ms_before
from cctools.stages.latest import latest
from cctools.stages.select import of_kinds, selected
from cctools.stages.unique import Seen

WINDOW_BYTES = 2 << 20
_MARGIN = 50  # Records ahead of those wanted, so that no reply is cut in two.
_LONGEST_CALL_BYTES = 64 << 20
# Numbering turns means finding every prompt. Past either limit that takes too long, and `turn` is left out.
_NUMBERED_BYTES = 512 << 20
_NUMBERED_PROMPTS = 20_000


class Window:
    """Where to start in a session's main file."""

    def __init__(self, session: Session, span: int, size: int | None = None) -> None:
        self.session, self.offset, self.numbered = session, 0, True
        self.records: list[Record] = []
        with suppress(OSError):
            size = os.stat(session.main).st_size if size is None else size
            self.offset = line_start(session.main, size - span) if size > 2 * span else 0
        if self.offset and size:
            reader = SessionReader(session.copy(agents=[]), Needs(), Report())
            reader.skip_to(self.offset)
            self.records = [*reader.read(), *reader.settle()]
            prompts = sum(record["kind"] == "prompt" for record in self.records) * size / span
            self.numbered = size <= _NUMBERED_BYTES and prompts <= _NUMBERED_PROMPTS
        self.start = min((record["ts"] for record in self.records if "ts" in record), default="")

    def open(
        self, report: Report, live: bool, limits: dict[str, int] | None = None
    ) -> tuple[SessionReader, Iterator[Record]]:
        """A reader, and its records so far. Sub-agents that were over before the window are left out."""
        agents = [path for path in self.session.agents if not self.start or _end_of(path) >= self.start]
        reader = SessionReader(self.session.copy(agents=agents), Needs(), report, live)
        reader.limits = limits

        def records() -> Iterator[Record]:
            if not self.offset:
                yield self.session.title_record()
            elif self.numbered:
                yield from reader.skim_to(self.offset)
            else:
                reader.skip_to(self.offset)
            yield from reader.read()
            yield from reader.settle()
            reader.limits = None

        return reader, records()


def _end_of(path: str) -> str:
    try:
        return probes.end_time(path)
    except OSError:
        return ""


Opened = Callable[[SessionReader, Window, Iterator[Record]], Iterator[Record]]


class Tail:
    def __init__(
        self,
        source: Source,
        count: int | None,
        minutes: float | None = None,
        kinds: frozenset[str] | None = None,
    ) -> None:
        self.source, self.count, self.minutes, self.kinds = source, count, minutes, kinds

    def records(self) -> Iterator[Record]:
        sessions, stream = self.open()
        return iter(self.last(chain(self.of_sessions(sessions), of_kinds(stream or (), self.kinds))))

    def last(self, records: Iterable[Record]) -> list[Record]:
        return latest(records, self.count, self.minutes)

    def open(self) -> tuple[Iterable[Session], Iterable[Record] | None]:
        """The selected sessions, newest first, and the streams."""
        source = self.source
        if source.operands or source.current_only or source.selection.project:
            sessions, stream = source.open(Needs())
            return by_end(sessions), stream
        return survey.active(source.history.newest_first(), source.selection), None

    def of_sessions(self, newest_first: Iterable[Session], opened: Opened | None = None) -> list[Record]:
        """With `opened`, the readers are live ones, and are handed over to be read on."""
        tails: dict[Session, list[Record]] = {}
        kept: list[Record] = []
        merged = 0
        for session in newest_first:
            if tails and self._is_enough(kept, session.end):
                break
            window = self._window(session)
            reader, records = window.open(self.source.report, live=bool(opened))
            if opened:
                records = opened(reader, window, records)
            tails[session] = self.last(self._wanted(session, Seen().fresh(records)))
            if len(tails) >= 1.25 * merged:  # Merging after each of many would take quadratic time.
                kept, merged = self._merged(tails), len(tails)
        return kept if merged == len(tails) else self._merged(tails)

    def _merged(self, tails: dict[Session, list[Record]]) -> list[Record]:
        return self.last(Seen().fresh(chain.from_iterable(tails[each] for each in oldest_first(tails))))

    def until_quiet(self, stream: Iterable[Record]) -> Iterator[Record]:
        """Following a pipe: the tail of what is waiting in it, then all that comes."""
        records = of_kinds(stream, self.kinds)
        yield from self.last(iter(lambda: _next_waiting(records), None))
        yield from records

    def _wanted(self, session: Session, records: Iterable[Record]) -> Iterator[Record]:
        return of_kinds(
            selected(records, self.source.selection.within(session.since, session.until)), self.kinds
        )

    def _is_enough(self, kept: list[Record], older: str) -> bool:
        """Whether records from `older` or before could no longer be later than these."""
        times = [record.get("ts", "") for record in kept]
        if self.count is not None and len(kept) >= self.count and all(ts >= older for ts in times):
            return True
        newest = max(times, default="")
        return bool(
            self.minutes is not None and newest and older < ms_before(newest, round(self.minutes * 60_000))
        )

    def _window(self, session: Session) -> Window:
        span = 1 << 62 if self.source.selection.turns else WINDOW_BYTES
        while (window := Window(session, span)).offset:
            kept = self.last(self._wanted(session, window.records[_MARGIN:]))
            cut_off = any(record["kind"] == "result" and "tool" not in record for record in kept)
            full = self.count is not None and len(kept) >= self.count
            if (full or self._is_enough(kept, window.start)) and not (cut_off and span < _LONGEST_CALL_BYTES):
                break
            span = span * 4 if span < _LONGEST_CALL_BYTES else 1 << 62
        return window


def _next_waiting(records: Iterator[Record]) -> Record | None:
    record = next(records, None)
    return None if record and record["kind"] == IDLE and record["waited"] >= QUIET_SECONDS else record
