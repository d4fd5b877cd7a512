"""One transcript from its first line on, and then as it grows, read no faster than it is taken."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterator

from cctools.engine.growing import GrowingFile, GrowingSession, has_begun
from cctools.engine.tracking import Tracker
from cctools.history import layout
from cctools.history.sessions import session_at
from cctools.problems import BadInput, Report
from cctools.readers.picking import Needs
from cctools.readers.probes import Head
from cctools.readers.session import Session, SessionReader
from cctools.records import IDLE, Record

_POLL_SECONDS = 0.05
_CAUGHT_UP = {"kind": IDLE, "waited": 0.0}


class Replay:
    def __init__(self, path: str, needs: Needs, report: Report) -> None:
        self.path = os.path.abspath(path)  # Kept up to date as the session moves.
        self._needs, self._report = needs, report

    def exists(self) -> bool:
        """`/cd` moves a session, and one resumed from another project stays where it was."""
        if not os.path.exists(self.path) and (config_dir := layout.config_dir_of(self.path)):
            folders = layout.project_folders(os.path.join(config_dir, "projects"), Report())
            paths = (os.path.join(folder, os.path.basename(self.path)) for folder in folders)
            self.path = next(filter(os.path.exists, paths), self.path)
        try:
            mode = os.stat(self.path).st_mode
        except FileNotFoundError:
            return False
        if not stat.S_ISREG(mode):
            raise BadInput(f"{self.path}: not a regular file")
        open(self.path, "rb").close()  # Waiting would not make it readable.
        return True

    def records(self) -> Iterator[Record]:
        """For ever, with an `idle` record whenever there is no more for now."""
        while not (self.exists() and has_begun(self.path)):
            yield _CAUGHT_UP
            for _ in range(10):  # Searching the other projects costs more than looking here.
                time.sleep(_POLL_SECONDS)
                if os.path.exists(self.path):
                    break
        session = session_at(self.path, Head(self.path), self._report)
        if session and session.main and self.path.endswith(".jsonl"):
            yield from self._session(session)
        else:
            yield from self._file()

    def _session(self, session: Session) -> Iterator[Record]:
        tracker = Tracker(self._report)
        try:
            tracker.add_folder(os.path.dirname(self.path))
            tracker.started = True
            tracked = tracker.sessions[os.path.basename(self.path).removesuffix(".jsonl")]
            tracker.heat(tracked)
            growing = GrowingSession(SessionReader(session, self._needs, self._report, live=True))
            while True:
                self.path = tracked.main
                yield from growing.read(tracked)
                yield _CAUGHT_UP
                while tracked not in tracker.wait()[0]:
                    yield _CAUGHT_UP
        finally:
            tracker.watcher.close()

    def _file(self) -> Iterator[Record]:
        file = GrowingFile(self.path, self._report)
        while True:
            yield from file.read()
            yield _CAUGHT_UP
            time.sleep(_POLL_SECONDS)
