"""Bash calls as a history. Commands are whole and flush left, and all else is a shell comment."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import calls, words
from cctools.render.cells import cut, one_line
from cctools.render.style import Style
from cctools.render.tools import failure_of
from cctools.render.view import View


def _copyable(command: str) -> list[str]:
    """Tabs stay, for here-documents. Nothing is dropped: what a terminal would act on is spelled out."""
    return [
        line
        if line.isprintable()
        else "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in line)
        for line in command.removesuffix("\n").split("\n")
    ]


class CommandsView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._session: object = self

    def _comment(self, parts: list[str]) -> str:
        return cut("# " + words.SEPARATOR.join(filter(None, parts)), self.style.line_width)

    def add(self, record: Record) -> list[str]:
        style, status, ts, lines = self.style, record.get("status", ""), record.get("ts", ""), []
        if (session := (record.get("session"), words.day(ts))) != self._session:
            place = [
                f"Session {words.short_id(record)}",
                session[1],
                words.home_relative(record.get("project", "")),
            ]
            lines += [""] * (self._session is not self) + [style.bold(self._comment(place))]
            self._session = session
        parts = [
            str(record["number"]),
            words.clock(ts),
            words.duration(record["ms"]) if "ms" in record else "",
            "sub-agent" * ("agent" in record),
            "in " + words.home_relative(words.project_relative(record["cwd"], record))
            if "cwd" in record
            else "",
            ""
            if status in ("", "ok")
            else f"{calls.status_mark(status)} {failure_of(record) or one_line(status)}",
        ]
        paint = style.dim if status == "ok" else calls.status_paint(status, style)
        return [*lines, "", paint(self._comment(parts)), *_copyable(record.get("detail", ""))]
