"""Tables of things on disk: the files that sessions touched, and the sessions that were copied or moved."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import words
from cctools.render.pages.markup import Column
from cctools.render.pages.section import Section, gist
from cctools.render.transfers import undo_commands
from cctools.stages.files import LARGE_EDIT_LINES, changed_lines

_FILE_FIGURES = {
    "bytes": Column("Bytes", number=True),
    "lines": Column("Lines", number=True, minor=True),
    "reads": Column("Reads", number=True, minor=True),
    "edits": Column("Edits", number=True, minor=True),
    "sessions": Column("Sessions", number=True, minor=True),
    "last_edit_lines": Column("Last edit", number=True, minor=True),
    "added": Column("Added", number=True),
    "removed": Column("Removed", number=True),
}
_SUMMED = ("bytes", "lines", "reads", "edits", "added", "removed")
_SIGNS = {"added": ("+", "good"), "removed": ("−", "bad")}
_TRANSFER_COLUMNS = (
    Column("Action"),
    Column("Status", wide=True),
    Column("Session", wide=True),
    Column("From", wide=True, minor=True),
    Column("To", wide=True),
    Column("Files", number=True, minor=True),
    Column("Bytes", number=True, minor=True),
)


class FilesSection(Section):
    def title(self, records: list[Record]) -> str:
        return "Files"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        if not records:
            return ""
        markup, projects = self.markup, {file.get("project", "") for file in records}
        on_disk = any("bytes" in file for file in records)
        sizes = [file.get("bytes", 0) if on_disk else changed_lines(file) for file in records]
        largest, rows = max(*sizes, 1), []
        for file, size in zip(records, sizes, strict=True):
            path = file.get("path", "")
            path = words.home_relative(words.project_relative(path, file) if len(projects) == 1 else path)
            flag = " " + markup.toned("!", "notice") if file.get("large_edit") else ""
            rows.append([markup.code(path) + flag, *self._figures(file), markup.bar(max(size, 0) / largest)])
        total = {name: sum(file.get(name, 0) for file in records) for name in _SUMMED}
        footer = [words.counted(len(records), "file"), *self._figures(total), ""]
        columns = [Column("File", wide=True), *_FILE_FIGURES.values(), Column("", minor=True)]
        project = markup.code(words.home_relative(projects.pop())) if len(projects) == 1 else ""
        flagged = any(file.get("large_edit") for file in records)
        note = markup.text(f"! had an edit of over {LARGE_EDIT_LINES} lines" * flagged)
        return markup.remark(project) + self.table(columns, rows, footer) + markup.remark(note)

    def _figures(self, file: Record) -> list[str]:
        cells = []
        for name in _FILE_FIGURES:
            sign, tone = _SIGNS.get(name, ("", ""))
            text = f"{sign}{file[name]:,}" if file.get(name) else ""
            cells.append(self.markup.toned(text, tone) if tone else text)
        return cells


class TransfersSection(Section):
    def title(self, records: list[Record]) -> str:
        return "Backup" if records[0]["kind"] == "backup" else "Transfers"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        undo = "\n".join(undo_commands(records))
        table = self.table(_TRANSFER_COLUMNS, list(map(self._row, records)))
        return table + (undo and self.markup.remark("To undo:") + self.markup.block(undo, "bash"))

    def _row(self, record: Record) -> list[str]:
        markup, status = self.markup, record.get("status", "")
        outcome = ": ".join(filter(None, [status, record.get("text", "")]))
        name = [words.short_id(record), gist(record.get("title", ""), 80)]
        places = (record.get(f"{side}project") or record.get(f"{side}path", "") for side in ("from_", ""))
        return [
            markup.text(record.get("action") or record["kind"]),
            markup.toned(outcome, "bad") if status == "refused" else markup.text(outcome),
            markup.phrases(name if "session" in record or record["kind"] == "backup" else ["project memory"]),
            *(markup.code(words.home_relative(place)) for place in places),
            *(f"{record[count]:,}" if count in record else "" for count in ("copied", "bytes")),
        ]
