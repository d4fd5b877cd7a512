"""A terminal on which reports and messages come between the lines of a live view."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

from cctools.cli import runtime, wiring
from cctools.records import Record
from cctools.render import prose
from cctools.render.text import render_text


class Screen:
    def __init__(self, run: runtime.Run) -> None:
        self._run, self.style = run, wiring.style_of(run)

    def fit(self) -> None:
        """The window may have been resized. The live view holds the style, so it is changed in place."""
        vars(self.style).update(vars(wiring.style_of(self._run)))

    def follow(self, records: Iterable[Record]) -> None:
        for text in render_text(records, self.style):
            self._write(text)

    def draw(self, records: Iterable[Record], flow: bool = False) -> bool:
        """True if there was anything to draw."""
        style = copy(self.style)
        style.flow = flow
        self._write(text := "".join(render_text(records, style)))
        return bool(text)

    def heading(self, text: str) -> None:
        self.print(["", self.style.notice("▶ ") + self.style.bold(text)])

    def say(self, message: str) -> None:
        self.print(["", *prose.paragraphs(f"{self._run.name}: {message}", self.style, 0, self.style.notice)])

    def print(self, lines: Iterable[str]) -> None:
        self._write("".join(line + "\n" for line in lines))

    def _write(self, text: str) -> None:
        self._run.output.write(text.encode(errors="replace"))
