"""Follows sessions and files as they grow, with nothing lost or repeated."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from cctools.engine import survey
from cctools.engine.growing import GrowingFile, GrowingSession, has_begun
from cctools.engine.inputs import Operands, is_path
from cctools.engine.interest import Interest, origin_of
from cctools.engine.streams import select_stream
from cctools.engine.tail import WINDOW_BYTES, Tail, Window
from cctools.engine.tracking import Tracked, Tracker
from cctools.engine.watcher import stamp_of
from cctools.history import layout
from cctools.history.recency import by_end
from cctools.history.selection import ProjectPattern
from cctools.history.sessions import describe, session_at
from cctools.problems import NotFound, Report
from cctools.readers.picking import Needs
from cctools.readers.probes import Head
from cctools.readers.session import Session, SessionReader
from cctools.readers.stream import StreamReader
from cctools.records import IDLE, QUIET_SECONDS, Record, epoch_timestamp
from cctools.stages.select import admitted, of_kinds

_SETTLE_SECONDS = 0.25
_OPENED_AHEAD = 8


class Follower:
    def __init__(self, tail: Tail) -> None:
        self._tail, self._source = tail, tail.source
        self._report, self._seen = tail.source.report, tail.source.seen
        self._tracker = Tracker(self._report)
        self._interest = Interest(self._tracker, tail.source.selection.project)
        self._sessions: dict[str, GrowingSession] = {}
        self._files: dict[str, GrowingFile] = {}
        self._awaited_paths: set[str] = set()
        self._unsettled: dict[SessionReader | StreamReader, float] = {}

    def records(self) -> Iterator[Record]:
        """The tail, then whatever lands, for ever. `idle` records mark the pauses."""
        tail, selection = self._tail, self._source.selection
        try:
            if any(operand == "-" or _is_pipe(operand) for operand in self._source.operands):
                sessions, stream = tail.open()
                yield from tail.of_sessions(sessions)
                yield from tail.until_quiet(stream or ())
                return
            yield from self._backlog()
            news: Iterable[Record] = self._seen.fresh(self._news())
            yield from of_kinds(admitted(news, selection) if selection.picks_records else news, tail.kinds)
        finally:
            self._tracker.watcher.close()

    def _backlog(self) -> list[Record]:
        tail, tracker, interest = self._tail, self._tracker, self._interest
        sessions = self._begin()
        tracker.started = True
        interest.check_clients()
        records = tail.of_sessions(sessions, self._take_over)
        streamed = chain.from_iterable(chain(file.read(), _settling(file)) for file in self._files.values())
        wanted = of_kinds(select_stream(self._seen.fresh(streamed), self._source.selection), tail.kinds)
        kept = tail.last(chain(records, wanted))
        # The likeliest to go on are read now, so that their next line is not kept waiting.
        followed = [
            each for each in tracker.sessions.values() if interest.places or each.name in interest.adopted
        ]
        for tracked in sorted(followed, key=Tracked.last_written)[-_OPENED_AHEAD:]:
            self._try_to_open(tracked)
            tracker.heat(tracked)
        return kept

    def _begin(self) -> Iterable[Session]:
        """Set the watches, and only then find the sessions to start from, newest first."""
        source, interest = self._source, self._interest
        if source.operands:
            return self._begin_with_operands()
        if source.current_only:
            with suppress(NotFound):
                return [self._adopt(source.history.current())]
            interest.project, interest.first_only = ProjectPattern("."), True
            self._report.warn(f"waiting for a session for {os.getcwd()} in {source.history.place}")
        interest.places = self._watch_history()
        try:
            sessions = [] if interest.first_only else self._tail.open()[0]
        except NotFound as error:
            self._report.warn(f"{error}; waiting")
            return []
        if interest.project and (sessions := list(sessions)):
            interest.best_rank = interest.project.rank(sessions[0].project) or 0
        return sessions

    def _begin_with_operands(self) -> list[Session]:
        named = Operands(self._source.history, self._report)
        for operand in self._source.operands:
            path = os.path.abspath(operand)
            if os.path.isdir(path):
                self._interest.places.append(path)
                self._watch_directory(path)
            if is_path(operand) and not os.path.isdir(path):
                if session := self._follow_path(path):
                    named.sessions.append(session)
                continue
            try:
                named.add(operand)
            except NotFound:
                if operand.startswith("@"):
                    raise
                if not os.path.isdir(path):
                    self._report.warn(f"{operand}: no such session yet; waiting")
                    self._interest.awaited.add(operand)
                    self._watch_history()
        sessions = [*map(self._adopt, named.sessions), *survey.open_groups(named.groups, self._report)]
        return by_end(survey.narrowed(sessions, self._source.selection))

    def _follow_path(self, path: str) -> Session | None:
        """The session in a file, if it is one. Any other file is followed by itself, once it is there."""
        if not has_begun(path):
            if not os.path.exists(path):
                self._report.warn(f"{path}: no such file yet; waiting")
            self._awaited_paths.add(path)
            self._tracker.watcher.watch_folder(os.path.dirname(path))
            return None
        self._awaited_paths.discard(path)
        session = session_at(path, Head(path), self._report)
        if session and session.main and path.endswith(".jsonl"):
            return session
        self._files[path] = GrowingFile(path, self._report)
        self._tracker.watcher.watch_folder(os.path.dirname(path))
        self._tracker.watcher.watch(path)
        self._tracker.watcher.heat(path)
        return None

    def _watch_history(self) -> list[str]:
        directories = layout.config_dirs(self._source.data_dirs)
        for directory in directories:
            self._watch_directory(directory)
        return directories

    def _watch_directory(self, directory: str) -> None:
        projects = os.path.join(directory, "projects")
        if os.path.basename(directory) == "projects":
            self._tracker.add_root(directory)
        elif os.path.basename(os.path.dirname(directory)) == "projects" or (
            not os.path.isdir(projects) and layout.project_folders(directory, self._report) == [directory]
        ):
            self._tracker.add_folder(directory)
        else:
            self._tracker.add_root(projects)
            self._interest.config_dirs.add(directory)

    def _adopt(self, session: Session) -> Session:
        self._interest.adopted.add(_name_of(session))
        if session.archived and session.path not in map(os.path.abspath, self._source.operands):
            self._watch_directory(self._source.history.home_of(session))  # It can only go on once restored.
        else:
            self._interest.config_dirs.add(layout.config_dir_of(session.path))
            self._tracker.add_folder(layout.project_folder_of(session.path))
        return session

    def _take_over(
        self, reader: SessionReader, window: Window, records: Iterator[Record]
    ) -> Iterator[Record]:
        """Keep a reader to read on with, and note all that it has read, shown or not."""
        self._sessions[_name_of(window.session)] = GrowingSession(reader, window)
        for record in records:
            deque(self._seen.fresh([record]), maxlen=0)
            yield record

    def _news(self) -> Iterator[Record]:
        last_news, told = time.monotonic(), -1.0
        # A sub-agent may have started between the first look at a session and the first watch on it.
        touched = [tracked for name, tracked in self._tracker.sessions.items() if name in self._sessions]
        others: set[str] = set()
        while True:
            if others - self._files.keys():
                touched += self._interest.check_clients()
            found = chain(self._arrivals(), *map(self._read_session, touched), *map(self._read_file, others))
            for record in chain(found, self._settled()):
                last_news, told = time.monotonic(), -1.0
                yield record
            quiet = time.monotonic() - last_news
            if quiet >= told + 1 or told < QUIET_SECONDS <= quiet:
                told = quiet
                yield {"kind": IDLE, "waited": quiet}
            self._source.on_wait()
            touched, others = self._tracker.wait()

    def _settled(self) -> Iterator[Record]:
        for reader, since in list(self._unsettled.items()):
            if time.monotonic() - since >= _SETTLE_SECONDS:
                del self._unsettled[reader]
                yield from reader.settle()

    def _arrivals(self) -> Iterator[Record]:
        for path in list(filter(has_begun, self._awaited_paths)):
            if session := self._follow_path(path):
                tracked = self._tracker.sessions[_name_of(self._adopt(session))]
                tracked.baseline.clear()
                yield from self._read_session(tracked)
            else:
                yield from self._read_file(path)

    def _read_file(self, path: str) -> Iterator[Record]:
        if file := self._files.get(path):
            yield from file.read()
            self._unsettled[file.reader] = time.monotonic()

    def _read_session(self, tracked: Tracked) -> Iterator[Record]:
        yield from self._try_to_open(tracked)
        if growing := self._sessions.get(tracked.name):
            yield from growing.read(tracked)
            self._unsettled[growing.reader] = time.monotonic()
            successor = growing.reader.conversation.continued_in
            if successor and successor not in self._interest.adopted:
                self._interest.adopted.add(successor)
                if successor in self._tracker.sessions:
                    yield from self._read_session(self._tracker.sessions[successor])

    def _try_to_open(self, tracked: Tracked) -> list[Record]:
        """Start to read a session if it is wanted. Returns what that brings ahead of its own news."""
        if tracked.name in self._sessions:
            return []
        session = Session(tracked.name, tracked.main, tracked.agents.values(), filter(None, [tracked.side]))
        if not describe(session, Report()) or not self._interest.wants(tracked, session):
            return []
        if session.main and not layout.config_dir_of(session.main):
            session = session_at(session.main, Head(session.main), self._report) or session
        tracked.changed.update(session.files)
        if tracked.baseline:
            self._catch_up(tracked, session)
            return []
        growing = GrowingSession(SessionReader(session, Needs(), self._report, live=True))
        self._sessions[tracked.name] = growing
        earlier = []
        if origin := self._tracker.sessions.get(origin_of(session)):
            earlier = list(self._read_session(origin))  # What a fork copies from it is no news.
            if origin.name in self._sessions:
                earlier += self._sessions[origin.name].reader.settle()
                growing.floor, growing.may_repeat = self._sessions[origin.name].floor, True
        return [*earlier, session.title_record()]

    def _catch_up(self, tracked: Tracked, session: Session) -> None:
        """Read, without showing it, what a session held when following began."""
        name = os.path.basename(tracked.main)
        limits = {file: stamp[0] for file, stamp in tracked.baseline.items()}
        before, now = tracked.baseline.get(name), stamp_of(tracked.main)
        replaced = before and now and (now[2] != before[2] or now[0] < before[0])
        if replaced:
            limits[name] = 0
        known = session.copy(agents=[path for path in session.agents if os.path.basename(path) in limits])
        window = Window(known if known.files else session, WINDOW_BYTES, limits.get(name, 0))
        reader, records = window.open(self._report, live=True, limits=limits)
        deque(self._take_over(reader, window, records), maxlen=0)
        if replaced and before:
            growing = self._sessions[tracked.name]
            growing.floor, growing.may_repeat = epoch_timestamp(before[1] / 1e9), True


def _name_of(session: Session) -> str:
    return os.path.basename(session.main).removesuffix(".jsonl") if session.main else session.id


def _settling(file: GrowingFile) -> Iterator[Record]:
    yield from file.reader.settle()


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
