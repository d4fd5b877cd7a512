"""Columns that line up, whatever the script, and that give way when the terminal is narrow."""

from __future__ import annotations

from collections.abc import Sequence

from cctools.render.cells import cut, cut_start, pad, width
from cctools.render.style import Paint, Style

GAP = "  "


class Column:
    def __init__(
        self,
        title: str,
        right: bool = False,
        least: int | None = None,
        path: bool = False,
        paint: Paint = str,
    ) -> None:
        """With `least`, it may be squeezed to that width: from its start, if it is a `path`."""
        self.title, self.right, self.least, self.path, self.paint = title, right, least, path, paint


def natural_widths(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(width(column.title), *(width(row[i]) for row in rows), 0) for i, column in enumerate(columns)]


def fitted_widths(columns: Sequence[Column], rows: Sequence[Sequence[str]], room: int | None) -> list[int]:
    widths = natural_widths(columns, rows)
    if room is None:
        return widths
    widths = [
        size if column.least is None else min(size, room)
        for column, size in zip(columns, widths, strict=True)
    ]
    for _ in range(total_width(widths) - room):
        slack = [
            0 if column.least is None else size - column.least
            for column, size in zip(columns, widths, strict=True)
        ]
        if max(slack) <= 0:
            break
        widths[slack.index(max(slack))] -= 1
    return widths


def total_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def padded_row(
    columns: Sequence[Column], widths: Sequence[int], row: Sequence[str], paint: Paint | None = None
) -> str:
    cells = []
    for column, size, cell in zip(columns, widths, row, strict=True):
        cell = (cut_start if column.path else cut)(cell, size)
        gap = pad("", size - width(cell))
        cell = (paint or column.paint)(cell)
        cells.append(gap + cell if column.right else cell + gap)
    return GAP.join(cells)


def row_line(
    columns: Sequence[Column], widths: Sequence[int], row: Sequence[str], paint: Paint | None = None
) -> str:
    return padded_row(columns, widths, row, paint).rstrip()


def table(
    columns: Sequence[Column],
    rows: Sequence[Sequence[str]],
    style: Style,
    footer: Sequence[str] | None = None,
) -> list[str]:
    widths = fitted_widths(columns, [*rows, footer] if footer else rows, style.columns)
    lines = [row_line(columns, widths, [column.title for column in columns], style.dim)]
    lines += [row_line(columns, widths, row) for row in rows]
    if footer:
        lines += [style.dim("─" * total_width(widths)), row_line(columns, widths, footer, style.bold)]
    return lines


def bar(value: float, largest: float, columns: int) -> str:
    """To an eighth of a column, and never empty for more than nothing."""
    eighths = max(round(8 * columns * min(value / largest, 1)), 1) if value > 0 and largest > 0 else 0
    return "█" * (eighths // 8) + ("", *"▏▎▍▌▋▊▉")[eighths % 8]
