"""What every view of records has in common."""

from __future__ import annotations

from cctools.records import Record
from cctools.render.style import Style


class View:
    """Each method returns the lines that are ready."""

    def __init__(self, style: Style) -> None:
        self.style = style

    def add(self, record: Record) -> list[str]:
        raise NotImplementedError

    def pause(self, waited: float) -> list[str]:
        """Live input has been quiet for `waited` seconds."""
        return []

    def close(self) -> list[str]:
        return []


class TableView(View):
    """Needs all its rows to size its columns. On live input, it draws those it has at each long pause."""

    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._rows: list[Record] = []

    def draw(self, rows: list[Record]) -> list[str]:
        raise NotImplementedError

    def add(self, record: Record) -> list[str]:
        self._rows.append(record)
        return []

    def pause(self, waited: float) -> list[str]:
        return self.close() if waited >= 1 else []

    def close(self) -> list[str]:
        rows, self._rows = self._rows, []
        return self.draw(rows) if rows else []
