"""Standard output: buffered, flushed whenever the command would wait, and paged when that is wanted."""

from __future__ import annotations

import os
import select
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.cli.pager import Pager

_BUFFER_BYTES = 1 << 16


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # Another program has left the descriptor non-blocking.
            select.select([], [descriptor], [])


class Output:
    def __init__(self) -> None:
        self.is_terminal = os.isatty(1)
        self.pager: Pager | None = None
        self._parts: list[bytes] = []
        self._size = 0
        self._widened = False

    def write(self, data: bytes) -> None:
        self._parts.append(data)
        self._size += len(data)
        if self._size >= _BUFFER_BYTES:
            if not self._widened:
                from cctools.engine.workers import widen

                widen(1)
                self._widened = True
            self.flush()

    def flush(self) -> None:
        data, self._parts, self._size = b"".join(self._parts), [], 0
        if self.pager:
            self.pager.write(data)
        else:
            write_all(1, data)

    def before_waiting(self) -> None:
        """Flush, and stop if nobody is reading any more: a quiet follower would never find out."""
        self.flush()
        poller = select.poll()
        poller.register(1, 0)
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in poller.poll(0)):
            raise BrokenPipeError

    def diagnose(self, message: str) -> None:
        data = message.encode(errors="replace")
        if not (self.pager and self.pager.defer(data)):
            with suppress(OSError):
                write_all(2, data)

    def close(self) -> None:
        self.flush()
        if self.pager:
            self.pager.close()

    def abandon(self) -> None:
        if self.pager:
            self.pager.abandon()
