"""What every part of a document has in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cctools.records import Record
from cctools.render import words
from cctools.render.pages.markup import Column, Markup, Row
from cctools.render.style import Style

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Item = TypeVar("Item")

_ITEMS_A_GROUP = 60


def gist(text: str, length: int) -> str:
    line = " ".join(text.lstrip()[: 20 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def place(record: Record) -> list[str]:
    turn = f"turn {record['turn']}" if "turn" in record else ""
    return [words.moment(record.get("ts", "")), words.project_name(record), words.short_id(record), turn]


class Section:
    """A run of records that belong together. It is drawn at once, or in parts if it is live or long."""

    per_session = False
    most_held: int | None = None

    def __init__(self, markup: Markup, style: Style) -> None:
        self.markup, self.style = markup, style
        self.entry: Record = {}  # A `session` record, for the list on a page that has several.

    def title(self, records: list[Record]) -> str:
        raise NotImplementedError

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        """What goes under the title. Only the last part may have no records."""
        raise NotImplementedError

    def in_groups(self, items: list[Item], draw: Callable[[list[Item]], str]) -> str:
        starts = range(0, len(items), _ITEMS_A_GROUP)
        return "".join(self.markup.group(draw(items[at : at + _ITEMS_A_GROUP])) for at in starts)

    def table(self, columns: Sequence[Column], rows: Sequence[Row], footer: Row = ()) -> str:
        """Without the columns that no row fills."""
        used = [at for at in range(len(columns)) if any(row[at] for row in rows)]
        cells = [[row[at] for at in used] for row in rows]
        total = [footer[at] for at in used] if footer else ()
        return self.markup.table([columns[at] for at in used], cells, total) if used else ""
