"""Transcript text made safe for a terminal, and measured, cut and wrapped in its columns."""

from __future__ import annotations

import re
from functools import cache

_SEQUENCES = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f\n]*(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]*[0-~]"
)
_BREAKS = "\r\x0b\x0c\x85\u2028\u2029"
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_MAYBE_WIDE = r"[^\x00-\u02ff\u2010-\u2027\u2190-\u21ff\u2212\u2500-\u259f\u25cf\u2713\u2717]"
# Ideographs, kana, hangul and their punctuation: two columns each, and never joined to one another.
_PLAINLY_WIDE = r"[\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60]+"


@cache
def _replacements() -> dict[int, str | None]:
    table: dict[int, str | None] = {code: chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n"}
    table |= dict.fromkeys([*range(0x7F, 0xA0), *map(ord, _REORDERING)])
    return table | dict.fromkeys(map(ord, _BREAKS), "\n")


def without_controls(text: str) -> str:
    """Escape sequences go, and other control characters are made visible. Newlines and tabs stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_SEQUENCES, "", text).replace("\r\n", "\n").translate(_replacements())


def safe(text: object) -> str:
    """Without controls, and with spaces for tabs so that it can be measured."""
    text = text if isinstance(text, str) else str(text)
    return text if text.isprintable() else without_controls(text).expandtabs(4)


def one_line(text: object) -> str:
    return " ".join(safe(text).split())


def _is_narrow(text: str) -> bool:
    return text.isascii() or not re.search(_MAYBE_WIDE, text)


def width(text: str) -> int:
    if _is_narrow(text):
        return len(text)
    if _is_narrow(rest := re.sub(_PLAINLY_WIDE, "", text)):
        return 2 * len(text) - len(rest)
    from wcwidth import wcswidth

    measured: int = wcswidth(text)
    return measured if measured >= 0 else wcswidth(re.sub(r"[\0-\x1f]", " ", text))


def _fitting(text: str, columns: int) -> int:
    """How many characters fit, without splitting an emoji or a letter from its accent."""
    if _is_narrow(text[: columns + 1]):
        return min(len(text), columns)
    if _is_narrow(re.sub(_PLAINLY_WIDE, "", text[: columns + 1])):
        length = min(len(text), columns)
        while (excess := width(text[:length]) - columns) > 0:
            length -= (excess + 1) // 2
        return length
    from wcwidth import iter_graphemes

    length = 0
    for grapheme in iter_graphemes(text[: 16 * columns + 16]):
        if (columns := columns - width(grapheme)) < 0:
            break
        length += len(grapheme)
    return length


def cut(text: str, columns: int) -> str:
    columns = max(columns, 1)
    return text if _fitting(text, columns) == len(text) else text[: _fitting(text, columns - 1)] + "…"


def cut_start(text: str, columns: int) -> str:
    """For a path, whose end says the most."""
    if width(text) <= columns:
        return text
    text = text[len(text) - max(columns - 1, 0) :]
    while text and width(text) >= columns:
        text = text[1:]
    return "…" + text


def pad(text: str, columns: int, right: bool = False) -> str:
    gap = " " * (columns - width(text))
    return gap + text if right else text + gap


def wrap(line: str, columns: int | None) -> list[str]:
    """At spaces where it can, with later lines hanging under the indent or the list marker."""
    if columns is None or len(line) * 2 <= columns:
        return [line]
    lead = re.match(r" *(?:(?:[-*•>]|\d+[.)]) +)?", line)
    hang = " " * min(lead.end() if lead else 0, columns // 2)
    lines: list[str] = []
    start = 0
    while True:
        room = max(columns - (len(hang) if lines else 0), 2)
        piece = line[start : start + 16 * room + 16]
        end = max(_fitting(piece, room), 1)
        if start + end >= len(line):
            return [*lines, (hang if lines else "") + piece]
        if (space := piece.rfind(" ", 0, end + 1)) > max(end // 2, len(hang)):
            end = space
        lines.append((hang if lines else "") + piece[:end].rstrip())
        start += end + (piece[end] == " ")
