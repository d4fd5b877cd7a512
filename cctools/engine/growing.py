"""Reads on in one session, or one file, that is still being written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from cctools.engine.tail import Window
from cctools.engine.tracking import Tracked
from cctools.problems import BadInput, Report
from cctools.readers.chunks import Cursor
from cctools.readers.picking import Needs
from cctools.readers.probes import Head
from cctools.readers.rows import is_whole
from cctools.readers.session import SessionReader
from cctools.readers.stream import StreamReader
from cctools.records import Record


class GrowingSession:
    def __init__(self, reader: SessionReader, window: Window | None = None) -> None:
        self.reader = reader
        # Records from before this time were never read, so their ids cannot tell that they are old.
        self.floor = window.start if window else ""
        self.may_repeat = False  # What comes may be older than `floor`: a fork's copy, or a replaced file.
        left_out = set(window.session.agents) - set(reader.session.agents) if window else set()
        self._dormant = set(map(os.path.basename, left_out))

    def read(self, tracked: Tracked) -> Iterator[Record]:
        session, changed = self.reader.session, tracked.changed
        tracked.changed = set()
        woken = {name for name in self._dormant if tracked.agents.get(name) in changed}
        self._dormant -= woken
        if tracked.main != session.main:
            self.reader.conversation.archived = False
        session.main = tracked.main
        session.agents = [path for name, path in tracked.agents.items() if name not in self._dormant]
        session.sides[:] = [tracked.side] if tracked.side else session.sides
        self.reader.conversation.follows_moves = True
        for record in self.reader.read(changed):
            suspect = self.may_repeat or self.reader.rewritten or (woken and "agent" in record)
            if not suspect or record.get("ts", self.floor) >= self.floor:
                yield record


class GrowingFile:
    """A file that is read as a stream."""

    def __init__(self, path: str, report: Report) -> None:
        self._cursor = Cursor(path, report)
        self.reader = StreamReader(path, Needs(), report)

    def read(self) -> Iterator[Record]:
        with suppress(FileNotFoundError):
            if self._cursor.was_rewritten():
                self.reader.rewind()
            for data in self._cursor.chunks(is_finished=is_whole):
                yield from self.reader.feed(data)


def has_begun(path: str) -> bool:
    """Whether a file has enough in it to tell what it is."""
    try:
        head = Head(path)
    except BadInput:
        with open(path, "rb") as file:
            return b"\n" in file.read(1 << 24)
    except OSError:
        return False
    return head.first is not None or not head.native
