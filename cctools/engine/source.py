"""One command's input, as records. Sessions go through the workers; streams are read as they come."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from cctools.history.selection import Selection
from cctools.problems import Report, UsageError
from cctools.readers.picking import Needs
from cctools.readers.stream import StreamReader
from cctools.records import IDLE, Record, Stage, encode
from cctools.stages.unique import Seen

TYPE_CHECKING = False
if TYPE_CHECKING:  # A filter in the middle of a pipeline never needs the history's code.
    from cctools.engine.batch import Batch
    from cctools.engine.inputs import History, Operands
    from cctools.readers.session import Session

STDIN = "standard input"


def has_input(descriptor: int) -> bool:
    try:
        mode = os.fstat(descriptor).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or stat.S_ISREG(mode)


class Source:
    def __init__(
        self,
        operands: Sequence[str] = (),
        selection: Selection | None = None,
        report: Report | None = None,
        *,
        data_dirs: Sequence[str] = (),
        archive: bool = True,
        everything: bool = False,
        stdin: bool = False,
        otherwise: str = "history",
        opens_sessions: bool = True,
        on_wait: Callable[[], object] = lambda: None,
    ) -> None:
        """`stdin`: take standard input if something is connected to it. With no input at all, `otherwise`
        is "history", "current" (the current project's newest session) or "nothing"."""
        self.operands, self.everything = list(operands), everything
        self.selection = selection or Selection()
        self.report = report or Report()
        self.data_dirs, self.archive, self.on_wait = data_dirs, archive, on_wait
        self.seen = Seen()
        self.kinds_read: set[str] = set()  # From streams, before any selection.
        self._opens_sessions = opens_sessions
        self._may_be_empty = otherwise == "nothing"
        if not operands and not everything:
            if stdin and has_input(0):
                self.operands = ["-"]
            elif otherwise == "nothing":
                raise UsageError("no input: pipe records in, name a session or a file, or use -a")
        self.current_only = otherwise == "current" and not (everything or self.selection.picks_sessions)

    @cached_property
    def history(self) -> History:
        from cctools.engine.inputs import History

        return History(self.data_dirs, self.report, self.archive)

    @cached_property
    def named(self) -> Operands:
        from cctools.engine.inputs import Operands

        named = Operands(self.history, self.report)
        named.add_all(self.operands)
        return named

    def records(self, stage: Stage = iter, needs: Needs | None = None) -> Iterator[Record]:
        """`stage` is run on each session by itself, and on a stream as a whole."""
        parts = self._parts(stage, needs or Needs(), encoded=False)
        return chain.from_iterable(part for part in parts if not isinstance(part, bytes))

    def lines(self, stage: Stage = iter, needs: Needs | None = None) -> Iterator[bytes]:
        """The same, as JSON lines."""
        for part in self._parts(stage, needs or Needs(), encoded=True):
            if isinstance(part, bytes):
                yield part
            else:
                yield from (encode(record) for record in part if record["kind"] != IDLE)

    def open(
        self, needs: Needs, whole_streams: bool = False
    ) -> tuple[list[Session], Iterable[Record] | None]:
        """The selected sessions, in no order, and the selected records of the streams, if there are any."""
        sessions = [] if self.operands == ["-"] else self._sessions(needs)
        streams = self.operands if self.operands in (["-"], []) else self.named.streams
        if not streams:
            return sessions, None
        selection = self.selection
        skimmable = not (whole_streams or selection.project or selection.turns or selection.last is not None)
        records = self._read_streams(streams, needs if skimmable else Needs())
        if self._opens_sessions:
            references = []
            for record in records:
                if record["kind"] == "session":
                    references.append(record)
                elif record["kind"] != IDLE and not (references and record.get("total")):
                    records = self._opening(chain([record], records), needs)
                    break
            else:
                return sessions + self._referred_to(references), None
            sessions += self._referred_to(references)
        records = self.seen.fresh(records)
        if selection.picks_sessions or selection.picks_records:
            from cctools.engine.streams import select_stream

            return sessions, select_stream(records, selection)
        return sessions, records

    def batch(self, needs: Needs) -> Batch:
        from cctools.engine.batch import Batch

        return Batch(self.selection, needs, self.seen, self.report, self.on_wait)

    def _parts(self, stage: Stage, needs: Needs, encoded: bool) -> Iterator[bytes | Iterable[Record]]:
        sessions, stream = self.open(needs)
        if sessions:
            from cctools.history.sessions import oldest_first

            yield from self.batch(needs).run(oldest_first(sessions), stage, encoded)
        if stream is not None:
            yield stage(stream)

    def _sessions(self, needs: Needs) -> list[Session]:
        from cctools.engine import survey

        if not self.operands and self.current_only:
            return [self.history.current()]
        if self.operands and self.named.sessions:
            found = self.named.sessions + survey.open_groups(self.named.groups, self.report)
            return survey.narrowed(
                list({session.path: session for session in found}.values()), self.selection
            )
        groups = self.named.groups if self.operands else self.history.groups()
        return survey.choose(groups, self.selection, self.report, needs)

    def _referred_to(self, references: list[Record]) -> list[Session]:
        if not references:
            return []
        from cctools.engine.inputs import open_references
        from cctools.engine.survey import narrowed

        return narrowed(open_references(references, self.history, self.report), self.selection)

    def _opening(self, records: Iterable[Record], needs: Needs) -> Iterator[Record]:
        """`session` records in the midst of others are opened in place."""
        for record in records:
            if record["kind"] != "session":
                yield record
                continue
            from cctools.engine.batch import Batch

            for session in self._referred_to([record]):
                yield from Batch(Selection(), needs, Seen(), self.report, self.on_wait).read(session)

    def _read_streams(self, names: list[str], needs: Needs) -> Iterator[Record]:
        for name in names:
            reader = StreamReader(STDIN if name == "-" else name, needs, self.report)
            try:
                with open(0 if name == "-" else name, "rb", buffering=0, closefd=name != "-") as file:
                    yield from reader.read(file.fileno(), self.on_wait)
            except (FileNotFoundError, PermissionError) as error:
                self.report.error(f"{name}: {error.strerror}")
            self.kinds_read |= reader.kinds
            if reader.empty and name == "-" and not self._may_be_empty:
                self.report.warn("standard input was empty; use -a to read the history instead")
