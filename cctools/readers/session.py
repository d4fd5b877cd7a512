"""Reads one session's files as a single stream, each sub-agent where it was launched."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator
from itertools import chain

from cctools.problems import BadInput, Report
from cctools.readers import probes
from cctools.readers.agents import AgentFile, WaitingAgents, agent_id
from cctools.readers.chunks import CHUNK_BYTES, Cursor
from cctools.readers.conversation import ROW_ERRORS, Conversation, Thread
from cctools.readers.picking import Needs, conversation_lines, transcript_lines, usage_lines
from cctools.readers.rows import RowParser, Span, all_lines, is_whole
from cctools.records import Record, without_empty

_SEARCHED_BYTES = 8 << 20  # A search of a file that fits parses only the calls that its hits answer.


class Session:
    """A session's files, and what their first rows say."""

    def __init__(
        self, id: str, main: str = "", agents: Iterable[str] = (), sides: Iterable[str] = ()
    ) -> None:
        self.id = id
        self.main = main  # Empty if only sub-agents' files are left.
        self.agents = list(agents)
        self.sides = list(sides)  # The folders that hold subagents/ and tool-results/.
        # By a file's name, its former versions that hold rows which it has lost, oldest first.
        self.earlier: dict[str, list[str]] = {}
        self.archived = False  # Only cc-backup's archive has it.
        self.project = self.start = self.end = self.origin = self.version = ""
        self.since = self.until = ""  # The range that a `session` record was selected with.
        self.size = 0

    @property
    def path(self) -> str:
        return self.main or self.agents[0]

    @property
    def files(self) -> list[str]:
        files = [self.main, *self.agents] if self.main else self.agents
        return [*files, *chain(*self.earlier.values())] if self.earlier else files

    def versions(self, path: str) -> list[str]:
        """What is read for one of its files: the earlier versions, then the file."""
        return [*self.earlier.get(os.path.basename(path), ()), path] if self.earlier else [path]

    def copy(self, **changes: object) -> Session:
        copy = Session(self.id)
        vars(copy).update(vars(self), **changes)
        return copy

    def find_end(self) -> str:
        """The time of the last activity."""
        for path in () if self.end else self.files:
            try:
                self.end = max(self.end, self.start, probes.end_time(path))
            except OSError:
                continue  # Reading the session reports it.
        return self.end

    def title_record(self) -> Record:
        paths = [self.main] if self.main else self.agents
        titles = (probes.title_of(self.versions(path), self.version) for path in paths)
        try:
            # Version 2.0 starts every session with sub-agents whose whole task is this word.
            title = next((title for title in titles if title and title != "Warmup"), "")
        except OSError:
            title = ""
        place = {"ts": self.start, "session": self.id, "project": self.project}
        own = {"text": title, "path": self.path, "archived": self.archived or None}
        return without_empty({"kind": "title", **place, **own})


class _File:
    def __init__(self, path: str, thread: Thread | None, report: Report, session: Session) -> None:
        self.cursor = Cursor(path, report)
        self.parser = RowParser(path, report)
        self.earlier = session.versions(path)[:-1]  # Those still to be read.
        self.thread = thread


class SessionReader:
    """Each `read` gives what the files have gained since the last."""

    def __init__(self, session: Session, needs: Needs, report: Report, live: bool = False) -> None:
        self.session = session
        self.needs = needs
        self._report = report
        self._live = live
        self._agent_ids: set[str] = set()
        self._main: _File | None = None
        self._started: dict[str, _File] = {}
        self._waiting = WaitingAgents()
        self.limits: dict[str, int] | None = None  # Where to stop in each file, by its name.
        self.rewritten = False  # A file was replaced, and is being read again.
        self.conversation = Conversation(session.id, session.project, needs, session.sides, self._agent_ids)
        self.conversation.archived = session.archived

    def records(self) -> Iterator[Record]:
        """The whole session."""
        if self.needs.wants("title"):
            yield self.session.title_record()
        yield from self.read()
        yield from self.settle()

    def read(self, changed: Container[str] | None = None) -> Iterator[Record]:
        """`changed` names the files that may have gained anything, if that is known."""
        self._register_files()
        for file in list(self._started.values()):
            if changed is None or file.cursor.path in changed:
                yield from self._read(file)
        if self._main:
            yield from self._read(self._main)
        while agent := self._waiting.next():
            yield from self._start(agent, self.conversation.main.turn)

    def settle(self) -> list[Record]:
        self.conversation.settle()
        return self.conversation.take()

    def skip_to(self, offset: int) -> None:
        """Go on from a line of the main file, with no idea of what came before."""
        self._register_files()
        if self._main:
            self._main.cursor = Cursor(self.session.main, self._report, offset)
            self._main.parser = RowParser(self.session.main, self._report, lines_known=False)
            self._main.parser.started = True
            self._main.earlier = []
        self.conversation.numbered = False

    def skim_to(self, offset: int) -> Iterator[Record]:
        """Go on from a line of the main file, having read only the prompts and launches before it."""
        self._register_files()
        if self._main:
            yield from self._with_agents(self._batches(self._main, Needs(["prompt"]), offset))

    def _register_files(self) -> None:
        """Take note of new files, and of where `/cd` has moved the known ones."""
        session = self.session
        if session.main:
            self._main = self._main or _File(session.main, None, self._report, session)
            self._main.cursor.path = session.main
        for path in session.agents:
            name = os.path.basename(path)
            if name in self._started:
                self._started[name].cursor.path = path
            elif agent_id(path) in self._agent_ids:
                continue
            elif agent := AgentFile.open(path, self.needs.placed, self._live):
                self._agent_ids.add(agent.id)
                self._waiting.add(agent)

    def _start(self, agent: AgentFile, turn: int) -> Iterator[Record]:
        thread = self.conversation.agent_thread(agent.id, agent.parent)
        if not self._live or not agent.parent:
            thread.turn = turn
        file = _File(agent.path, thread, self._report, self.session)
        self._started[os.path.basename(agent.path)] = file
        yield from self._read(file)

    def _read(self, file: _File) -> Iterator[Record]:
        limit = None if self.limits is None else self.limits.get(os.path.basename(file.cursor.path), 0)
        return self._with_agents(self._batches(file, self.needs, limit))

    def _with_agents(self, batches: Iterator[list[Record]]) -> Iterator[Record]:
        records = chain.from_iterable(batches)
        return self._interleave(records) if self._waiting and self.needs.placed else records

    def _interleave(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            kind, turn = record["kind"], record.get("turn", 0)
            if kind == "call":
                yield record
            if self._waiting and kind in ("call", "result", "prompt"):
                for agent in self._waiting.due_at(record):
                    yield from self._start(agent, turn - (kind == "prompt"))
            if kind != "call":
                yield record

    def _batches(self, file: _File, needs: Needs, limit: int | None) -> Iterator[list[Record]]:
        cursor, conversation = file.cursor, self.conversation
        size = _SEARCHED_BYTES if needs.needle else CHUNK_BYTES
        while file.earlier:
            earlier = _File(file.earlier.pop(0), file.thread, self._report, Session(""))
            yield from self._batches(earlier, needs, None)
        try:
            if self._live and cursor.was_rewritten():
                file.parser = RowParser(cursor.path, self._report)
                self.rewritten = True
            for data in cursor.chunks(limit, is_whole if self._live else None, size):
                file.parser.begin(data)
                self._feed(file, data, needs)
                yield conversation.take()
            if not self._live:
                file.parser.finish()
        except OSError as error:
            if not (self._live and isinstance(error, FileNotFoundError)):
                self._report.unreadable(cursor.path, error)
        except BadInput as error:
            self._report.warn(str(error))
        if file.thread and not self._live:
            conversation.write_usage(file.thread)
            yield conversation.take()

    def _feed(self, file: _File, data: bytes, needs: Needs) -> None:
        feed, thread = self.conversation.feed, file.thread
        if needs.unfiltered:
            spans = all_lines(data)
        else:
            spans = (
                conversation_lines(data, needs.contents)
                if needs.every_row
                else self._picked(file, data, needs)
            )
        for row in file.parser.rows(spans):
            try:
                feed(row, thread)
            except ROW_ERRORS:
                file.parser.warn("row of an unknown shape; skipped")

    def _picked(self, file: _File, data: bytes, needs: Needs) -> Iterator[Span]:
        """The lines that `needs` calls for, and every line while the normalizer cannot do with less."""
        conversation, end = self.conversation, 0
        while end < len(data):
            if conversation.needs_every_line or not file.parser.started:
                start, end = next(all_lines(data, end))
                yield start, end
                continue
            if needs.usage_only:
                spans: Iterable[Span] = usage_lines(data, end, (file.thread or conversation.main).held_usage)
            else:
                alone = len(self.session.files) == 1
                linking = file.thread is None and bool(self._agent_ids)
                spans = transcript_lines(data, end, needs, file.cursor.whole, linking, alone)
            for span in spans:
                yield span
                if conversation.needs_every_line:
                    end = span[1]
                    break
            else:
                return
