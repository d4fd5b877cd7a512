"""Runs a stage over sessions, in workers where that pays, with the result of running it in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from cctools.engine.workers import batched, in_order, worker_count
from cctools.history.selection import Selection
from cctools.problems import Report
from cctools.readers.picking import Needs
from cctools.readers.session import Session, SessionReader
from cctools.records import Record, Stage, encode_all
from cctools.stages.select import selected
from cctools.stages.unique import Exported, Seen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Result = TypeVar("Result")

_PARALLEL_BYTES = 6 << 20
_BATCH_BYTES = 3 << 20
_STREAMED_BYTES = 64 << 20  # A larger session is read by the parent, so that its output is never held whole.
_SESSION_OVERHEAD_BYTES = 1 << 15


def map_sessions(
    function: Callable[[Session], Result], sessions: list[Session], on_wait: Callable[[], object]
) -> Iterator[Result]:
    def weight(session: Session) -> int:
        return session.size + _SESSION_OVERHEAD_BYTES

    total = sum(map(weight, sessions))
    workers = worker_count(total > _PARALLEL_BYTES)
    batches = batched(sessions, weight, min(_BATCH_BYTES, total // (4 * workers) + 1))
    return chain.from_iterable(in_order(lambda batch: list(map(function, batch)), batches, workers, on_wait))


class Batch:
    def __init__(
        self, selection: Selection, needs: Needs, seen: Seen, report: Report, on_wait: Callable[[], object]
    ) -> None:
        self._selection = selection
        self._needs = needs.with_prompts() if selection.turns else needs
        self._seen, self._report, self._on_wait = seen, report, on_wait

    def read(
        self, session: Session, seen: Seen | None = None, report: Report | None = None
    ) -> Iterable[Record]:
        records = SessionReader(session, self._needs, report or self._report).records()
        selection = self._selection.within(session.since, session.until)
        return selected((seen or self._seen).fresh(records), selection)

    def run(self, sessions: list[Session], stage: Stage, encoded: bool) -> Iterator[bytes | Iterable[Record]]:
        """Each session's output. With `encoded`, workers hand theirs over as finished lines."""

        def alone(session: Session) -> tuple[bytes | list[Record], Exported, list[tuple[str, bool]]] | None:
            if session.size > _STREAMED_BYTES:
                return None
            seen, report = Seen(), Report()
            records = stage(self.read(session, seen, report))
            output = encode_all(records) if encoded else list(records)
            return output, seen.export(), report.messages

        if len(sessions) == 1:
            yield stage(self.read(sessions[0]))
            return
        for session, result in zip(sessions, map_sessions(alone, sessions, self._on_wait), strict=True):
            if result is not None and self._seen.absorb(result[1]):
                self._report.extend(result[2])
                yield result[0]
            else:  # It shares history with an earlier session, which only the parent knows.
                yield stage(self.read(session))
