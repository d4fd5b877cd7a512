"""Blocks of text: wrapped, indented, and with the model's Markdown lightly styled."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cctools.render.cells import cut, cut_start, one_line, safe, width, wrap
from cctools.render.style import Paint, Style
from cctools.render.words import SEPARATOR, counted

# Stand-ins for the marks around bold and code, which `safe` has ruled out in the text itself.
_BOLD, _CODE = "\x01", "\x02"


def paragraphs(text: str, style: Style, indent: int, paint: Paint = str) -> list[str]:
    room = style.room(indent)
    return [paint(part) for line in safe(text).strip("\n").rstrip().split("\n") for part in wrap(line, room)]


def excerpt(text: str, style: Style, indent: int, most: int, paint: Paint = str) -> list[str]:
    """The first lines, each cut to the width; all of them, wrapped, for --show full."""
    if style.full:
        return paragraphs(text, style, indent, paint) if text.strip() else []
    total = text.strip().count("\n") + 1
    lines = [line for line in safe(text.strip("\n")[:20_000]).split("\n") if line.strip()]
    shown = [paint(cut(line.rstrip(), style.line_width - indent)) for line in lines[:most]]
    return [*shown, style.dim(f"… {counted(total - most, 'more line')}")] if len(lines) > most else shown


def diff(text: str, style: Style, indent: int, most: int) -> list[str]:
    lines = text.split("\n")
    paints: dict[str, Paint] = {"+": style.good, "-": style.bad, "@": style.accent}
    shown: list[str] = []
    for line in lines if style.full or len(lines) <= most + 1 else lines[:most]:
        paint, line = paints.get(line[:1], style.dim), safe(line).replace("\n", " ").rstrip()
        shown += map(
            paint, wrap(line, style.room(indent)) if style.full else [cut(line, style.line_width - indent)]
        )
    return (
        shown
        if len(shown) >= len(lines)
        else [*shown, style.dim(f"… {counted(len(lines) - most, 'more line')}")]
    )


def markdown(text: str, style: Style, indent: int) -> list[str]:
    if not style.color:
        return paragraphs(text, style, indent)
    lines: list[str] = []
    fenced, room = False, style.room(indent)
    for line in safe(text).strip("\n").rstrip().split("\n"):
        if line.lstrip().startswith("```"):
            fenced = not fenced
            lines += map(style.dim, wrap(line, room))
        elif fenced:
            lines += map(style.accent, wrap(line, room))
        elif re.match(r"#{1,6} ", line):
            lines += map(style.bold, wrap(line, room))
        elif "`" in line or "**" in line:
            lines += _inline(line, style, room)
        else:
            lines += wrap(line, room)
    return lines


def _inline(line: str, style: Style, room: int | None) -> list[str]:
    def mark(found: re.Match[str]) -> str:
        if found[1]:
            return _CODE + found[1] + _CODE
        return _BOLD + re.sub(r"`([^`]+)`", rf"{_CODE}\1{_CODE}", found[2]) + _BOLD

    if not line.lstrip().startswith("|"):  # A table's columns line up only with the marks left in.
        line = re.sub(r"`([^`]+)`|\*\*([^*\s][^*]*)\*\*", mark, line)
    active = {_BOLD: False, _CODE: False}
    lines = []
    for part in wrap(line, room):
        painted = ""
        for piece in re.split(f"([{_BOLD}{_CODE}])", part):
            if piece in active:
                active[piece] = not active[piece]
            else:
                piece = style.accent(piece) if active[_CODE] else piece
                painted += style.bold(piece) if active[_BOLD] else piece
        lines.append(painted)
    return lines


def facts(parts: Iterable[str], style: Style, indent: int = 0) -> list[str]:
    """Short facts on as few lines as will hold them."""
    lines: list[str] = []
    room = style.room(indent)
    for part in filter(None, parts):
        if lines and (room is None or width(lines[-1] + SEPARATOR + part) <= room):
            lines[-1] += SEPARATOR + part
        else:
            lines += wrap(part, room)
    return lines


def banner(title: str, project: str, parts: Iterable[str], style: Style) -> list[str]:
    """Opens a session."""
    columns = min(style.line_width, style.columns or 80)
    title = cut(one_line(title), style.line_width - 7)
    rule = (
        style.accent("━━ ") + style.bold(title) + style.accent(" " + "━" * max(columns - width(title) - 4, 2))
    )
    return [rule, *map(style.dim, facts([cut_start(project, style.columns or 2**20), *parts], style))]


def indented(lines: Iterable[str], prefix: str) -> list[str]:
    return [prefix + line if line else prefix.rstrip() for line in lines]
