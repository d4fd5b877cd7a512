"""`stat` rows as a table, with the total drawn under it."""

from __future__ import annotations

from collections.abc import Callable

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.cells import one_line
from cctools.render.table import Column, fitted_widths, table, total_width
from cctools.render.view import TableView
from cctools.stages.tally import Tally

_FIGURES = {
    "REQUESTS": "requests",
    "INPUT": "input_tokens",
    "OUTPUT": "output_tokens",
    "CACHE READ": "cache_read_tokens",
    "CACHE WRITE": "cache_write_tokens",
}
_SHORT_TITLES = {
    "REQUESTS": "REQS",
    "INPUT": "IN",
    "OUTPUT": "OUT",
    "CACHE READ": "C.READ",
    "CACHE WRITE": "C.WRITE",
}


def _key_cell(row: Record, key: str) -> str:
    if key not in row:
        return "(main)" if key == "agent" else "" if key == "title" else "(none)"
    if key == "session":
        return words.short_id(row)
    return words.home_relative(row[key]) if key == "project" else one_line(row[key])


class StatsView(TableView):
    def draw(self, rows: list[Record]) -> list[str]:
        keys = [one_line(key) for key in rows[0].get("by", "").split(",") if key] or ["group"]
        if "session" in keys and any("title" in row for row in rows):
            keys.insert(keys.index("session") + 1, "title")
        tally = Tally()
        for row in rows:
            tally.add(row)
        total = tally.fields()
        # Exact figures if they fit, and rounded ones if not.
        for number, titles in (("{:,}".format, {}), (words.compact, _SHORT_TITLES)):
            columns = [
                *map(self._key_column, keys),
                *(Column(titles.get(name, name), right=True) for name in [*_FIGURES, "COST"]),
            ]
            cells = [[*(_key_cell(row, key) for key in keys), *self._figures(row, number)] for row in rows]
            footer = ["Total", *[""] * (len(keys) - 1), *self._figures(total, number)]
            if (
                total_width(fitted_widths(columns, [*cells, footer], self.style.columns))
                <= self.style.line_width
                or not self.style.columns
            ):
                break
        else:
            for column in columns:
                column.least = column.least and 8
        notes = prose.facts([words.unpriced_note(total)], self.style)
        return table(columns, cells, self.style, footer) + list(map(self.style.dim, notes))

    def _key_column(self, key: str) -> Column:
        least = 28 if key in ("project", "branch", "title", "agent", "model") else None
        return Column(
            key.upper(),
            least=least,
            path=key == "project",
            paint=str if key == "title" else self.style.accent,
        )

    @staticmethod
    def _figures(row: Record, number: Callable[[int], str]) -> list[str]:
        return [*(number(row.get(field, 0)) for field in _FIGURES.values()), words.cost(row)]
