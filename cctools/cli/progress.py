"""How far long work has come, on standard error if that is a terminal."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cctools.cli import wiring
from cctools.cli.runtime import Run
from cctools.records import Record

_FIRST_SECONDS = 0.5
_EVERY_SECONDS = 0.1


class ProgressLine:
    def __init__(self, run: Run) -> None:
        self._run, self._shown = run, False
        self._due = time.monotonic() + _FIRST_SECONDS if os.isatty(2) else float("inf")

    def __call__(self, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _EVERY_SECONDS
            self._show(f"{self._run.name}: {100 * done // max(total, 1)}% of {total / 1e6:,.0f} MB")

    def _show(self, line: str) -> None:
        # The cursor goes back to the start, so that a warning, which is longer, takes the line's place.
        if line or self._shown:
            self._run.output.diagnose(f"\x1b[K{line}\r")
        self._shown = bool(line)

    def emit(self, records: Iterable[Record]) -> bool:
        """Write each record as soon as its work is done. The work goes on even if nobody reads them."""

        def flushed() -> Iterator[Record]:
            for record in work:
                self._show("")
                yield record
                self._run.output.flush()

        work = iter(records)
        try:
            with suppress(BrokenPipeError):
                return wiring.emit(self._run, flushed(), live=True)
            for _ in work:
                pass
            return True
        finally:
            self._show("")
