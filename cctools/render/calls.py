"""A tool call as one line with its outcome and time, and what goes under that line."""

from __future__ import annotations

import re

from cctools.records import Record, encode
from cctools.render import prose, words
from cctools.render.cells import cut, cut_start, one_line, pad, width
from cctools.render.style import Paint, Style
from cctools.stages.tool_names import short_name

_MARKS = {"ok": "✓", "error": "✗", "denied": "⊘", "interrupted": "⊘", "pending": "…"}
_DIFF_LINES = 24
_NEW_FILE_LINES = 6
_WIDEST = 120  # Further right, the eye loses which time goes with which call.


def status_paint(status: str, style: Style) -> Paint:
    paints = {"ok": style.good, "error": style.bad, "denied": style.notice, "interrupted": style.notice}
    return paints.get(status, style.dim)


def status_mark(status: str) -> str:
    return _MARKS.get(status, "•")


def tool_name(record: Record) -> str:
    return short_name(one_line(record.get("tool", "result")))


def short_detail(record: Record, columns: int) -> str:
    detail = words.project_relative(record.get("detail", ""), record)
    if re.fullmatch(r"\S*/\S*", detail) and "://" not in detail:
        return cut_start(words.home_relative(detail), columns)
    return cut(one_line(detail[:4000]), columns)


def call_line(call: Record, result: Record, style: Style, indent: int) -> str:
    status = result.get("status", "")
    paint, name = status_paint(status, style), pad(tool_name(call or result), 5)
    tail: list[tuple[str, Paint]] = []
    if status in ("denied", "interrupted"):
        tail.append((status, paint))
    if "added" in result or "removed" in result:
        tail += [(f"+{result.get('added', 0)}", style.good), (f"−{result.get('removed', 0)}", style.bad)]
    if "ms" in result:
        tail.append((words.duration(result["ms"]).rjust(6), style.dim))
    taken = indent + width(name) + 3 + sum(len(text) + 1 for text, _ in tail) + bool(tail)
    detail = short_detail(call, max(style.line_width - taken, 8))
    gap = " " * (min(style.columns or 80, _WIDEST) - taken - width(detail) + 1)
    ending = (gap or " ") + "".join(" " + colour(text) for text, colour in tail) if tail else ""
    return f"{paint(status_mark(status))} {style.bold(name)} {detail}{ending}".rstrip()


def input_lines(call: Record, style: Style, indent: int) -> list[str]:
    lines = []
    for name, value in call.get("input", {}).items():
        text = value if isinstance(value, str) else encode({"": value}).decode()[4:-2]
        if "\n" in text.strip("\n"):
            lines += [
                style.dim(one_line(name) + ":"),
                *prose.indented(prose.paragraphs(text, style, indent + 2), "  "),
            ]
        else:
            lines += prose.paragraphs(f"{name}: {text}", style, indent, style.dim)
    return lines


def outcome_lines(call: Record, result: Record, style: Style, indent: int) -> list[str]:
    status, text = result.get("status"), result.get("text", "")
    lines = input_lines(call, style, indent) if style.full else []
    if changes := result.get("diff"):
        lines += prose.diff(
            changes, style, indent, _NEW_FILE_LINES if changes.startswith("@@ -0,0") else _DIFF_LINES
        )
    if style.full or not call:
        return lines + prose.excerpt(text, style, indent, 3)
    if status == "error":
        return lines + prose.excerpt(re.sub(r"</?tool_use_error>", "", text), style, indent, 4, style.bad)
    if status == "denied":  # Past the client's stock refusal stands what the person said instead.
        said = re.split(r"the user said:\s*", text, maxsplit=1)[-1]
        return lines + prose.excerpt(
            "" if said.startswith("The user doesn't") else said, style, indent, 3, style.notice
        )
    return lines
