"""What every part of a document has in common."""

from __future__ import annotations

from collections.abc import Sequence

from cctools.records import Record
from cctools.render import words
from cctools.render.cells import cut
from cctools.render.pages.markup import Column, Markup, Row
from cctools.render.style import Style


def gist(text: str, columns: int) -> str:
    return cut(" ".join(text[: 20 * columns].split()), columns)


def place(record: Record) -> list[str]:
    turn = f"turn {record['turn']}" if "turn" in record else ""
    return [words.moment(record.get("ts", "")), words.project_name(record), words.short_id(record), turn]


class Section:
    """A run of records that belong together. It is drawn at once, or in parts if it is live or long."""

    per_session = False
    most_held: int | None = None

    def __init__(self, markup: Markup, style: Style) -> None:
        self.markup, self.style = markup, style

    def title(self, records: list[Record]) -> str:
        raise NotImplementedError

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        """What goes under the title. Only the last part may have no records."""
        raise NotImplementedError

    def table(self, columns: Sequence[Column], rows: Sequence[Row], footer: Row = ()) -> str:
        """Without the columns that no row fills."""
        used = [at for at in range(len(columns)) if any(row[at] for row in rows)]
        cells = [[row[at] for at in used] for row in rows]
        total = [footer[at] for at in used] if footer else ()
        return self.markup.table([columns[at] for at in used], cells, total) if used else ""
