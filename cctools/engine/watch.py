"""Follows sessions as cc-tail -f does, and keeps what came, for reports on it."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from cctools.engine.follow import Follower
from cctools.engine.inputs import is_path
from cctools.engine.source import Source
from cctools.engine.tail import Tail
from cctools.history.selection import Selection
from cctools.problems import NotFound, Report
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, epoch_timestamp
from cctools.stages.unique import Seen


class Watch:
    def __init__(self, source: Source, minutes: float = 0) -> None:
        """`minutes` before now count as part of the watch."""
        self.since = epoch_timestamp(max(time.time() - 60 * minutes, 0))
        self.title: Record = {}  # Of the newest session when the watch began.
        self._source = source
        self._kept: list[Record] = []
        self._running: dict[object, Record] = {}  # Calls from before the watch that had yet to end.
        self._session: str | None = None  # The one that spoke last.

    def start(self) -> Iterator[Record]:
        """What lands from now on, for ever. Nothing is missed once this has returned."""
        news = Follower(Tail(self._source, 0)).records()
        return self._keeping(chain([next(news)], news))

    def so_far(self) -> Iterator[Record]:
        """The newest session as it stands. Reading this to its end also takes in the earlier `minutes`."""
        source = self._again(self._source.operands, self._source.selection)
        source.current_only = self._source.current_only
        try:
            sessions, stream = Tail(source, 0).open()
        except NotFound:
            return
        read = source.batch(Needs()).read
        for rank, session in enumerate(sessions):
            if rank == 0:
                self.title, self._session = session.title_record(), session.id
                yield from self._earlier(read(session))
            elif session.end >= self.since:
                for _ in self._earlier(read(session)):
                    pass
            else:
                break
        yield from self._earlier(stream or ())

    def records(self) -> list[Record]:
        """All that the watch covers."""
        return list(Seen().fresh(self._kept))

    def last_session(self, turns: str | None) -> Iterator[Record]:
        """The session that spoke last, from its files, whenever its `turns` were."""
        if self._session is not None:
            named = [*filter(is_path, self._source.operands), *filter(None, [self._session])]
            source = self._again(named, Selection(turns=turns, agents=self._source.selection.agents))
            yield from (record for record in source.records() if record.get("session", "") == self._session)

    def _again(self, operands: Sequence[str], selection: Selection) -> Source:
        """The follower reports what is wrong with the files, so another reading need not."""
        return Source(operands, selection, Report(), data_dirs=self._source.data_dirs, archive=False)

    def _earlier(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if self._session is None or not self.title:
                self._session = record.get("session", "")
            if record["kind"] == "title" or record.get("ts", "") >= self.since:
                self._keep(record)
            elif record["kind"] == "call":
                self._running[record.get("id")] = record
            elif record["kind"] == "result":
                self._running.pop(record.get("id"), None)
            yield record

    def _keeping(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record["kind"] != IDLE:
                self._keep(record)
                self._session = record.get("session", "")
            yield record

    def _keep(self, record: Record) -> None:
        if record["kind"] == "result" and (call := self._running.pop(record.get("id"), None)):
            self._kept.append(call)
        self._kept.append(record)
