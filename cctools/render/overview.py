"""The overview of cc-stats: a few lines of facts, then a small table for each section."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.cells import one_line
from cctools.render.stats import COUNT_FIGURES, figure_cell, figure_columns, fitting, key_cell, key_column
from cctools.render.style import Style
from cctools.render.table import GAP, Column, bar, natural_widths, table, total_width

_LABEL = 10
_MOST_TOOLS = 10
_LONGEST_BAR = 24


def _labelled(label: str, parts: list[str], style: Style) -> list[str]:
    lines = prose.facts(parts, style, _LABEL)
    return [style.bold(("" if i else label).ljust(_LABEL)) + line for i, line in enumerate(lines)]


def _counts(row: Record, *nouns: tuple[str, str, str]) -> list[str]:
    return [words.counted(row[name], one, many) for name, one, many in nouns if name in row]


def _summary(rows: list[Record], style: Style) -> list[str]:
    row = rows[0]
    talk = _counts(
        row,
        ("sessions", "session", ""),
        ("agents", "sub-agent", ""),
        ("prompts", "prompt", ""),
        ("replies", "reply", "replies"),
    )
    talk += [f"{row['messages_per_minute']:.1f} messages/min"] if "messages_per_minute" in row else []
    calls = _counts(row, ("calls", "call", ""), ("errors", "error", ""))
    calls += [f"{row[name]:,} {name}" for name in ("denied", "interrupted", "pending") if name in row]
    lines = [
        *_labelled("Period", [words.span(row.get("start", ""), row.get("end", ""))], style),
        *_labelled("Activity", talk, style),
        *_labelled("Tools", calls, style),
    ]
    if "requests" not in row:
        return lines
    kinds = {"input": "in", "output": "out", "cache_read": "cache read", "cache_write": "cache write"}
    tokens = [f"{words.compact(row.get(f'{kind}_tokens', 0))} {name}" for kind, name in kinds.items()]
    hits = f"{row['cache_hit_rate']:.1%} cache hits" if "cache_hit_rate" in row else ""
    cost = [words.cost(row), words.counted(row["requests"], "request"), hits, words.unpriced_note(row)]
    return lines + _labelled("Tokens", tokens, style) + _labelled("Cost", cost, style)


def _timing(rows: list[Record], style: Style) -> list[str]:
    def durations(names: tuple[str, ...], field: str, form: str) -> list[str]:
        found = [(name, rows[0].get(field.format(name))) for name in names]
        return [form.format(name, words.duration(ms)) for name, ms in found if ms is not None]

    latency = durations(("min", "mean", "p50", "p95", "max"), "latency_{}_ms", "{0} {1}")
    times = durations(("wall", "active"), "{}_ms", "{1} {0}")
    return _labelled("Time", times, style) + _labelled("Latency", latency, style)


def _chart(rows: list[Record], style: Style) -> list[str]:
    """The bars stand for cost, or if some row has none, for the first of tokens, calls and prompts."""
    key, more = one_line(rows[0].get("by", "")), len(rows) - _MOST_TOOLS
    if key != "tool" or style.full or more < 2:
        more = 0
    rows = rows[: len(rows) - more]
    figures = [name for name in COUNT_FIGURES if any(name in row for row in rows)]
    if key != "tool":
        figures = [name for name in figures if name in ("prompts", "calls")]
    sizes = [row.get("calls" if "calls" in figures else "prompts", 0) for row in rows]
    if any("requests" in row for row in rows):
        figures += ["tokens", "cost_usd"]
        priced = all("cost_usd" in row or "requests" not in row for row in rows)
        sizes = [row.get("cost_usd", 0) if priced else words.all_tokens(row) for row in rows]
    figures = fitting(figures, 1, style)
    columns = [key_column(key, style), *figure_columns(figures)]
    columns[0].least = columns[0].least and 10
    cells = [[key_cell(row, key), *(figure_cell(row, name) for name in figures)] for row in rows]
    widths = natural_widths(columns, cells)
    widths[0] = min(widths[0], 32)
    if (room := min(style.line_width - total_width(widths) - len(GAP), _LONGEST_BAR)) >= 4:
        columns.append(Column("", paint=style.accent))
        cells = [[*row, bar(size, max(sizes), room)] for row, size in zip(cells, sizes, strict=True)]
    return table(columns, cells, style) + [style.dim(f"… {more} more tools")] * bool(more)


def _keywords(rows: list[Record], style: Style) -> list[str]:
    counts = [f"{one_line(row.get('keyword', ''))} {row.get('prompts', 0):,}" for row in rows]
    return _labelled("Keywords", counts, style)


_DRAWERS: dict[str, Callable[[list[Record], Style], list[str]]] = {
    "summary": _summary,
    "timing": _timing,
    "keywords": _keywords,
}


def overview_lines(rows: list[Record], style: Style) -> list[str]:
    lines: list[str] = []
    for section, part in groupby(rows, lambda row: row["section"]):
        lines += [""] if lines and section != "timing" else []
        lines += _DRAWERS.get(section, _chart)(list(part), style)
    return lines
