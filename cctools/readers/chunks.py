"""Files and pipes as chunks of whole lines, so that memory does not grow with their size."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from cctools.problems import Report

CHUNK_BYTES = 1 << 18  # Small enough to stay in the processor's cache from reading to writing.
LINE_LIMIT = 256 << 20
_FINGERPRINT_BYTES = 256


class LineBuffer:
    """Holds back an unfinished line until its newline comes."""

    def __init__(self, name: str, report: Report) -> None:
        self._name = name
        self._report = report
        self._parts: list[bytes] = []
        self._skipping = False
        self.held = 0

    def feed(self, data: bytes) -> bytes:
        """The lines that `data` completes. One that is over the limit comes out empty."""
        first = data.find(b"\n")
        if not self._skipping and self.held + (len(data) if first < 0 else first) > LINE_LIMIT:
            self._report.warn(f"{self._name}: skipped a line longer than {LINE_LIMIT >> 20} MB")
            self.drain()
            self._skipping = True
        if self._skipping:
            if first < 0:
                return b""
            data, self._skipping = data[first:], False
        end = data.rfind(b"\n") + 1
        lines = b""
        if end:
            lines = b"".join([*self._parts, memoryview(data)[:end]]) if self._parts else data[:end]
            self._parts, self.held = [], 0
        if end < len(data):
            self._parts.append(data[end:])
            self.held += len(data) - end
        return lines

    def peek(self) -> bytes:
        return b"".join(self._parts)

    def drain(self) -> bytes:
        rest, self._parts, self.held = self.peek(), [], 0
        return rest


class Cursor:
    """A place in a file that may grow, shrink, move or be replaced between reads."""

    def __init__(self, path: str, report: Report, offset: int = 0) -> None:
        self.path = path
        self.offset = offset
        self.whole = False  # The last chunk was all of the file.
        self._report = report
        self._buffer = LineBuffer(path, report)
        self._first = self._last = b""

    def was_rewritten(self) -> bool:
        """Start over if what was read so far is no longer there."""
        with open(self.path, "rb", buffering=0) as file:
            first = file.read(len(self._first))
            last = os.pread(file.fileno(), len(self._last), self.offset - len(self._last))
        if (first, last) == (self._first, self._last):
            return False
        self.offset, self._first, self._last = 0, b"", b""
        self._buffer = LineBuffer(self.path, self._report)
        return True

    def chunks(
        self,
        limit: int | None = None,
        is_finished: Callable[[bytes], bool] | None = None,
        size: int = CHUNK_BYTES,
    ) -> Iterator[bytes]:
        """Read on, to the end or to `limit`. A last line with no newline waits until `is_finished`."""
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            end = os.fstat(descriptor).st_size if limit is None else limit
            while self.offset < end:
                data = os.pread(descriptor, min(size, end - self.offset), self.offset)
                if not data:
                    break
                self.whole = len(data) == end and data.endswith(b"\n")
                if not self.offset:
                    self._first = data[:_FINGERPRINT_BYTES]
                self._last = (self._last + data[-_FINGERPRINT_BYTES:])[-_FINGERPRINT_BYTES:]
                self.offset += len(data)
                size = max(size, min(size * 4, CHUNK_BYTES))
                if lines := self._buffer.feed(data):
                    yield lines
        finally:
            os.close(descriptor)
        if self._buffer.held and (is_finished is None or is_finished(self._buffer.peek())):
            yield self._buffer.drain()


def file_chunks(path: str, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """A look ahead of the real read, which is the one to report problems."""
    return Cursor(path, Report()).chunks(size=size)


def line_start(path: str, offset: int) -> int:
    """The start of the line that holds `offset`."""
    with open(path, "rb", buffering=0) as file:
        while offset > 0:
            start = max(0, offset - (1 << 16))
            newline = os.pread(file.fileno(), offset - start, start).rfind(b"\n")
            if newline >= 0:
                return start + newline + 1
            offset = start
    return 0


def lines_backwards(path: str) -> Iterator[bytes]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        end, size, rest = os.fstat(descriptor).st_size, 1 << 14, b""
        while end:
            start = max(0, end - size)
            data = os.pread(descriptor, end - start, start) + rest
            stop = len(data)
            while (newline := data.rfind(b"\n", 0, stop)) >= 0:
                if newline + 1 < stop:
                    yield data[newline + 1 : stop]
                stop = newline
            rest = data[:stop] if stop <= LINE_LIMIT else b""
            end, size = start, min(size * 4, max(CHUNK_BYTES, stop))
        if rest:
            yield rest
    finally:
        os.close(descriptor)
