"""Bash calls as a history. Commands are whole and flush left, and all else is a shell comment."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import calls, words
from cctools.render.cells import cut, one_line
from cctools.render.tools import CallsView, failure_of


def _copyable(command: str) -> list[str]:
    """Tabs stay, for here-documents. Nothing is dropped: what a terminal would act on is spelled out."""
    return [
        line
        if line.isprintable()
        else "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in line)
        for line in command.removesuffix("\n").split("\n")
    ]


class CommandsView(CallsView):
    def add(self, record: Record) -> list[str]:
        return super().add(record | {"command": record.get("detail", "")})  # The detail gets cut.

    def draw(self, records: list[Record], opens: bool) -> list[str]:
        lines: list[str] = []
        for record in sorted(records, key=lambda record: record["number"]):
            if self.new_day(record) or (opens and not lines):
                project = words.home_relative(record.get("project", ""))
                place = [f"Session {words.short_id(record)}", words.day(record.get("ts", "")), project]
                lines += [""] * bool(lines or not opens) + [self.style.bold(self._comment(place))]
            lines += self._entry(record)
        return lines

    def _comment(self, parts: list[str]) -> str:
        return cut("# " + words.SEPARATOR.join(filter(None, parts)), self.style.line_width)

    def _entry(self, record: Record) -> list[str]:
        style, status, ts = self.style, record.get("status", ""), record.get("ts", "")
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
        return ["", paint(self._comment(parts)), *_copyable(record["command"])]
