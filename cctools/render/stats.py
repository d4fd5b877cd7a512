"""`stat` rows as a table, with the total drawn under it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from cctools.records import QUIET_SECONDS, Record, as_timestamp
from cctools.render import prose, words
from cctools.render.calls import tool_name
from cctools.render.cells import one_line
from cctools.render.style import Style
from cctools.render.table import Column, fitted_widths, table, total_width
from cctools.render.view import TableView
from cctools.stages.tally import Activity, Tally

# Each figure's title, and the one for a narrow terminal.
_TITLES = {
    "requests": ("REQUESTS", "REQS"),
    "input_tokens": ("INPUT", "IN"),
    "output_tokens": ("OUTPUT", "OUT"),
    "cache_read_tokens": ("CACHE READ", "C.READ"),
    "cache_write_tokens": ("CACHE WRITE", "C.WRITE"),
    "cost_usd": ("COST", "COST"),
    "tokens": ("TOKENS", "TOKENS"),
    "prompts": ("PROMPTS", "PROMPTS"),
    "calls": ("CALLS", "CALLS"),
    "errors": ("ERRORS", "ERRORS"),
    "error_rate": ("RATE", "RATE"),
    "denied": ("DENIED", "DENIED"),
    "ms": ("TIME", "TIME"),
}
_TOKEN_FIGURES = list(_TITLES)[:6]
COUNT_FIGURES = list(_TITLES)[7:]


def key_cell(row: Record, key: str) -> str:
    if key not in row:
        return "(main)" if key == "agent" else "" if key == "title" else "(none)"
    if key == "session":
        return words.short_id(row)
    if key == "block":
        return words.moment(as_timestamp(row[key])) + " ●" * bool(row.get("live"))
    if key == "tool":
        return tool_name(row)
    return words.home_relative(row[key]) if key == "project" else one_line(row[key])


def key_column(key: str, style: Style) -> Column:
    least = 28 if key in ("project", "branch", "title", "agent", "model", "tool") else None
    paint = str if key == "title" else style.accent
    return Column(key.upper(), right=key == "turn", least=least, path=key == "project", paint=paint)


def fitting(figures: list[str], keys: int, style: Style) -> list[str]:
    """On a very narrow terminal, the counts that say the least give way."""
    for name in ("error_rate", "denied", "prompts", "ms", "tokens"):
        if style.columns and 10 * keys + 8 * len(figures) > style.columns:
            figures = [figure for figure in figures if figure != name]
    return figures


def figure_columns(figures: Sequence[str], short: bool = False) -> list[Column]:
    return [Column(_TITLES[name][short], right=True) for name in figures]


def figure_cell(row: Record, name: str, number: Callable[[int], str] = "{:,}".format) -> str:
    if name == "cost_usd":
        return words.cost(row)
    if name == "tokens":
        return words.compact(words.all_tokens(row))
    if name == "ms":
        return words.duration(row[name]) if name in row else ""
    if name == "error_rate":
        return f"{row[name]:.1%}" if row.get(name) else ""
    return number(row.get(name, 0))


def _burn_lines(rows: list[Record], style: Style) -> list[str]:
    if not (live := [row for row in rows if "left_ms" in row]):
        return []
    parts = [f"● Current block: {words.duration(live[0]['left_ms'])} left"]
    if len(live) == 1 and "tokens_per_minute" in (
        row := live[0]
    ):  # Paces over different spans do not add up.
        parts.append(f"{words.compact(round(row['tokens_per_minute']))} tokens/min")
        if "cost_per_hour_usd" in row:
            parts.append(f"${row['cost_per_hour_usd']:,.2f}/h")
            parts.append(f"${row.get('projected_cost_usd', 0):,.2f} by its end at this pace")
    return ["", *map(style.good, prose.facts(parts, style))]


def _table(rows: list[Record], style: Style) -> list[str]:
    keys = [one_line(key) for key in rows[0].get("by", "").split(",") if key] or ["group"]
    if "session" in keys and any("title" in row for row in rows):
        keys.insert(keys.index("session") + 1, "title")
    tally, activity = Tally(), Activity()
    for row in rows:
        tally.add(row)
        activity.add(row)
    total = activity.fields() | tally.fields()
    figures = fitting([name for name in COUNT_FIGURES if name in total], len(keys), style)
    if tally or not figures:
        figures = _TOKEN_FIGURES
    # Exact figures if they fit, and rounded ones if not.
    for number, short in (("{:,}".format, False), (words.compact, True)):
        columns = [*(key_column(key, style) for key in keys), *figure_columns(figures, short)]
        cells = [
            [*(key_cell(row, key) for key in keys), *(figure_cell(row, name, number) for name in figures)]
            for row in rows
        ]
        footer = ["Total", *[""] * (len(keys) - 1), *(figure_cell(total, name, number) for name in figures)]
        if not style.columns or (
            total_width(fitted_widths(columns, [*cells, footer], style.columns)) <= style.columns
        ):
            break
    else:
        for column in columns:
            column.least = column.least and 8
    notes = prose.facts([words.unpriced_note(total)], style)
    return [*table(columns, cells, style, footer), *map(style.dim, notes), *_burn_lines(rows, style)]


class StatsView(TableView):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._drawn = False

    def pause(self, waited: float) -> list[str]:
        running = self._rows and "as_of" in self._rows[0]
        return self.close() if running and waited >= QUIET_SECONDS else super().pause(waited)

    def draw(self, rows: list[Record]) -> list[str]:
        lines: list[str] = []
        for (as_of, by), part in groupby(
            rows, lambda row: (row.get("as_of"), "section" in row or row.get("by"))
        ):
            lines += [""] * self._drawn
            lines += [self.style.dim(f"── {words.clock(as_timestamp(as_of))} ──")] if as_of else []
            if by is True:
                from cctools.render.overview import overview_lines

                lines += overview_lines(list(part), self.style)
            else:
                lines += _table(list(part), self.style)
            self._drawn = True
        return lines
