"""`stat` records as tables and charts."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby

from cctools.records import Record, as_timestamp
from cctools.render import words
from cctools.render.pages.markup import Column, Markup, Point
from cctools.render.pages.section import Section, gist
from cctools.render.stats import figure_cell, key_cell
from cctools.stages.stats import TIME_KEYS
from cctools.stages.tally import Activity, Tally

_FIGURES = {
    "prompts": Column("Prompts", number=True, minor=True),
    "calls": Column("Calls", number=True),
    "errors": Column("Errors", number=True, minor=True),
    "error_rate": Column("Error rate", number=True, minor=True),
    "denied": Column("Denied", number=True, minor=True),
    "ms": Column("Time", number=True, minor=True),
    "requests": Column("Requests", number=True, minor=True),
    "input_tokens": Column("Input", number=True, minor=True),
    "output_tokens": Column("Output", number=True),
    "cache_read_tokens": Column("Cache read", number=True, minor=True),
    "cache_write_tokens": Column("Cache write", number=True, minor=True),
    "cost_usd": Column("Cost", number=True),
    "tokens": Column("Tokens", number=True, minor=True),
}
_TOKEN_FIGURES = ("requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_LONG_KEYS = ("project", "branch", "title", "agent", "model", "tool")
_NOT_FACTS = ("kind", "section", "as_of", "start", "end", "unpriced", "cache_write_1h_tokens")
_PACE = ("left_ms", "tokens_per_minute", "cost_per_hour_usd", "projected_cost_usd")
_MOST_DAYS = 800
_OVERVIEW_ROWS = 12


def _total(rows: Sequence[Record]) -> Record:
    tally, activity = Tally(), Activity()
    for row in rows:
        tally.add(row)
        activity.add(row)
    return activity.fields() | (tally.fields() if tally else {})


def _measure(total: Record) -> str:
    """What the bars stand for. Cost would mislead where some model has no price."""
    if "requests" in total:
        return "tokens" if "unpriced" in total or not total.get("cost_usd") else "cost_usd"
    return "calls" if "calls" in total else "prompts"


def _size(row: Record, measure: str) -> float:
    return max(words.all_tokens(row) if measure == "tokens" else row.get(measure, 0), 0)


def _table(markup: Markup, rows: list[Record], keys: list[str], summed: bool, bars: bool) -> str:
    total = _total(rows)
    figures = [name for name in _FIGURES if name in total]
    if "requests" in total:
        figures = [*_TOKEN_FIGURES, "cost_usd"]
        if "section" in rows[0]:
            figures = [*(name for name in ("prompts", "calls") if name in total), "tokens", "cost_usd"]
    columns = [Column(key.capitalize(), wide=key in _LONG_KEYS) for key in keys]
    columns += [
        Column(_FIGURES[name].title, True, minor=_FIGURES[name].minor and len(figures) > 1)
        for name in figures
    ]

    def numbers(row: Record) -> list[str]:
        return [markup.text(figure_cell(row, name)) for name in figures]

    cells = [[*(markup.text(gist(key_cell(row, key), 120)) for key in keys), *numbers(row)] for row in rows]
    footer = ["Total", *[""] * (len(keys) - 1), *numbers(total)] if summed and len(rows) > 1 else []
    measure = _measure(total)
    sizes = [_size(row, measure) for row in rows]
    if bars and len(rows) > 1 and (top := max(sizes)):
        beside = len(keys) + figures.index(measure) + 1 if measure in figures else len(columns)
        columns.insert(beside, Column(""))
        for row, size in zip(cells, sizes, strict=True):
            row.insert(beside, markup.bar(size / top))
        footer[beside:beside] = [""] * bool(footer)
    return markup.table(columns, cells, footer) + markup.remark(markup.text(words.unpriced_note(total)))


def token_table(markup: Markup, by_model: list[Record]) -> str:
    """Closes a session."""
    return markup.heading(2, "Tokens") + _table(markup, by_model, ["model"], True, False) if by_model else ""


def _every_day(days: list[str]) -> list[str]:
    """With the idle ones, or a chart would draw a month's gap as a night."""
    try:
        first, last = date.fromisoformat(min(days)), date.fromisoformat(max(days))
    except ValueError:
        return days
    count = (last - first).days + 1
    return days if count > _MOST_DAYS else sorted({*days, *(str(first + timedelta(n)) for n in range(count))})


def _chart(markup: Markup, rows: list[Record], key: str) -> str:
    periods: dict[str, list[Record]] = {}
    for row in rows:
        periods.setdefault(key_cell(row, key), []).append(row)
    if len(periods) < 2:
        return ""
    measure = _measure(_total(rows))
    points: list[Point] = []
    for label in _every_day(sorted(periods)) if key == "day" else sorted(periods):
        total = _total(periods.get(label, ()))
        points.append((label, _size(total, measure), figure_cell(total, measure) or "0"))
    return markup.chart(f"{_FIGURES[measure].title} by {key}", points)


def _fact(name: str, row: Record) -> tuple[str, str]:
    """A figure's name says what its unit is."""
    value = row[name]
    label = name.removesuffix("_ms").removesuffix("_usd").replace("_", " ").capitalize()
    if type(value) not in (int, float):
        return label, str(value)
    if name.endswith("_ms") or name == "ms":
        return "Time in tools" if name == "ms" else label, words.duration(round(value))
    if name.endswith("_usd"):
        return label, words.cost(row if name == "cost_usd" else {"cost_usd": value})
    if name.endswith("_rate"):
        return label, f"{value:.1%}"
    return label, words.compact(value) if name.endswith("_tokens") else f"{value:,}"


class StatsSection(Section):
    def title(self, records: list[Record]) -> str:
        keys = records[0].get("by", "").replace(",", " and ")
        return "Overview" if "section" in records[0] else f"Usage by {keys}" if keys else "Usage"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        markup, parts = self.markup, []
        for _, run in groupby(records, lambda row: [row.get(name) for name in ("as_of", "section", "by")]):
            rows = list(run)
            section, as_of = str(rows[0].get("section", "")), as_timestamp(rows[0].get("as_of"))
            if (section or as_of) and section != "summary":
                parts.append(markup.heading(2, section.capitalize() or words.clock(as_of)))
            parts += [self._rows(rows)] if "by" in rows[0] else map(self._facts, rows)
        return "".join(parts)

    def _facts(self, row: Record, names: Sequence[str] = ()) -> str:
        period = "" if names else words.span(row.get("start", ""), row.get("end", ""))
        pairs = [("Period", period), *(_fact(name, row) for name in names or row if name not in _NOT_FACTS)]
        return self.markup.facts([(label, self.markup.text(value)) for label, value in pairs])

    def _rows(self, rows: list[Record]) -> str:
        keys = [key for key in rows[0]["by"].split(",") if key] or ["group"]
        if "session" in keys and any("title" in row for row in rows):
            keys.insert(keys.index("session") + 1, "title")
        chart = _chart(self.markup, rows, keys[0]) if keys[0] in TIME_KEYS else ""
        # An overview lists only the first few, so their sum would be taken for the whole.
        is_overview = "section" in rows[0]
        shown = rows[:_OVERVIEW_ROWS] if is_overview and not self.style.full else rows
        table = _table(self.markup, shown, keys, summed=not is_overview, bars=True)
        table += self.markup.remark(f"… {len(rows) - len(shown):,} more" if len(rows) > len(shown) else "")
        paces = (
            self._facts(row, [name for name in _PACE if name in row]) for row in rows if "left_ms" in row
        )
        return chart + "".join(paces) + table
