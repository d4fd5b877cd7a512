"""Files as a table, with bars for the lines changed or for the size on disk."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.table import GAP, Column, bar, fitted_widths, padded_row, row_line
from cctools.render.view import TableView
from cctools.stages.files import LARGE_EDIT_LINES, changed_lines

_FIGURES = {
    "SIZE": "bytes",
    "LINES": "lines",
    "READS": "reads",
    "EDITS": "edits",
    "ADDED": "added",
    "REMOVED": "removed",
    "LAST": "last_edit_lines",
    "SESSIONS": "sessions",
}
_WIDE = 100


def _size(count: int) -> str:
    for limit, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if count >= limit * 0.99995:
            return f"{count / limit:.1f} {unit}"
    return f"{count} B"


def _cell(file: Record, name: str) -> str:
    if name == "bytes":
        return _size(file.get(name, 0))
    return {"added": "+", "removed": "−"}.get(name, "") + f"{file[name]:,}" if file.get(name) else ""


class FilesView(TableView):
    def draw(self, rows: list[Record]) -> list[str]:
        style, on_disk = self.style, any("bytes" in file for file in rows)
        wide = style.line_width >= _WIDE
        hidden = ["reads", "last_edit_lines", "sessions"] if on_disk else [] if wide else ["sessions"]
        hidden += ["reads", "last_edit_lines", "lines", *["added", "removed"] * on_disk] * (
            style.line_width < 64
        )
        figures = {
            title: name
            for title, name in _FIGURES.items()
            if name not in hidden and any(name in file for file in rows)
        }
        paints = {"added": style.good, "removed": style.bad}
        columns = [
            Column("FILE", least=4, path=True),
            *(Column(title, right=True, paint=paints.get(name, str)) for title, name in figures.items()),
        ]
        one_project = len({file.get("project") for file in rows}) == 1
        cells = [
            [self._path(file, one_project), *(_cell(file, name) for name in figures.values())]
            for file in rows
        ]
        sizes = [file.get("bytes", 0) if on_disk else changed_lines(file) for file in rows]
        largest = max(sizes)
        length = 0 if style.line_width < 64 or not largest else 20 if wide else 10
        widths = fitted_widths(columns, cells, style.room(length + 2 + len(GAP)))
        lines = [row_line(columns, widths, [column.title for column in columns], style.dim)]
        for file, row, size in zip(rows, cells, sizes, strict=True):
            marks = self._bar(file, size, largest, length) + self._flag(file)
            lines.append((padded_row(columns, widths, row) + GAP + marks).rstrip())
        return [*lines, "", *self._footer(rows, one_project)]

    @staticmethod
    def _path(file: Record, relative: bool) -> str:
        path = file.get("path", "")
        return words.home_relative(words.project_relative(path, file) if relative else path)

    def _flag(self, file: Record) -> str:
        return " " + self.style.notice("!") if file.get("large_edit") else ""

    def _bar(self, file: Record, size: int, largest: int, length: int) -> str:
        drawn = bar(size, largest, length) if length else ""
        if "bytes" in file or not drawn:
            return self.style.accent(drawn)
        added = round(len(drawn) * file.get("added", 0) / size)
        return self.style.good(drawn[:added]) + self.style.bad(drawn[added:])

    def _footer(self, rows: list[Record], one_project: bool) -> list[str]:
        total = {
            name: sum(file.get(name, 0) for file in rows) for name in ("bytes", "edits", "added", "removed")
        }
        parts = [
            words.counted(len(rows), "file"),
            _size(total["bytes"]) if total["bytes"] else "",
            f"{sum(bool(file.get('edits')) for file in rows):,} changed",
            words.counted(total["edits"], "edit"),
            f"+{total['added']:,} −{total['removed']:,}" if any("added" in file for file in rows) else "",
        ]
        project = words.home_relative(rows[0].get("project", "")) if one_project else ""
        flagged = any(file.get("large_edit") for file in rows)
        notes = [project and f"In {project}", f"! had an edit of over {LARGE_EDIT_LINES} lines" * flagged]
        style = self.style
        return [*map(style.bold, prose.facts(parts, style)), *map(style.dim, prose.facts(notes, style))]
