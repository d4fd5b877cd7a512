"""Puts text that nobody vouches for into a Markdown document, so that it stays in its own place.

Nothing is parsed. What is plainly code or a harmless link is written in a form that has one reading, and
whatever else could open HTML, an image, a link or a fence is escaped."""

from __future__ import annotations

import re

_PUNCTUATION = re.compile(
    r"[\\`*~|]|(?<!\S)#(?!\w)|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]|(?<=!)\[|&(?=#?\w+;)"
)
_FENCE = re.compile(r"([ \t]*)(`{3,}+(?!.*`)|~{3,})[ \t]*([\w+#.-]*)")
_HEADING = re.compile(r"((?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*+)(#{1,3})(?=[ \t]|$)")
_RULE = re.compile(r"([ \t>]*+)([-=])\2*+[ \t]*+$")
_TABLE_RULE = re.compile(r"^[ \t>|:]*+-[ \t|:-]*+$", re.MULTILINE)
_INLINE = re.compile(
    r"""(?P<span>(?P<ticks>`{1,3}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`))
    | (?P<kept> \\[!-;=-~] | \]\((?:https?://[^\s()<>`\\|]++|[\w./\#-]++)\) | <https?://[^\s<>`\\|]++> )
    | (?P<risky> \\?< | `++ | ~{3,} | \][(:] | !\[ )""",
    re.VERBOSE,
)


def escaped(text: str) -> str:
    """One line that is to be read as it stands."""
    text = _PUNCTUATION.sub(r"\\\g<0>", text).replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("$", "\\$") if text.count("$") > 1 else text  # A pair would be mathematics.


def in_cell(markdown: str) -> str:
    """A table is split at its pipes before code is looked for."""
    return re.sub(r"(?<!\\)\|", r"\\|", markdown) if "|" in markdown else markdown


def _ticks_around(text: str, least: int) -> str:
    runs = re.findall("`+", text) if "`" * least in text else ()
    return "`" * max(least, max(map(len, runs), default=0) + 1)


def code_span(text: str) -> str:
    ticks = _ticks_around(text, 1)
    if len(ticks) > 32:  # Parsers give up on longer runs.
        return escaped(text)
    gap = " " * (len(ticks) > 1)
    return text and ticks + gap + text + gap + ticks


def fenced(text: str, language: str) -> str:
    fence, text = _ticks_around(text, 3), text.rstrip("\n")
    return f"{fence}{language}\n{text}\n{fence}"


def gap_after(text: str) -> str:
    """Needed before code, where GitHub would take its opening backtick for part of an address."""
    word = text.rpartition(" ")[2]
    return " " if "://" in word or "www." in word else ""


def _inline(line: str, in_table: bool) -> str:
    code_end = 0

    def defuse(found: re.Match[str]) -> str:
        nonlocal code_end
        piece = found[0]
        if found["span"]:
            gap, code_end = gap_after(line[code_end : found.start()]), found.end()
            return gap + (in_cell(piece) if in_table else piece)
        return piece if found["kept"] else "&lt;" if piece[-1] == "<" else escaped(piece)

    return _INLINE.sub(defuse, line)


def _paragraph(lines: list[str], breaks: bool) -> str:
    in_table = bool(_TABLE_RULE.search("\n".join(lines)))
    written: list[str] = []
    for line in lines:
        line = _inline(line.rstrip(), in_table)
        if heading := _HEADING.match(line):  # Below the document's own.
            line = heading[1] + "###" + line[heading.start(2) :]
        elif (rule := _RULE.match(line)) and written:  # It would make a heading of the line above.
            line = f"{rule[1].rstrip()}\n{line}" if rule[2] == "-" else line.replace("=", "\\=", 1)
        written.append(line)
    return ("  \n" if breaks else "\n").join(written)


def _closing(indent: int, fence: str) -> re.Pattern[str]:
    return re.compile(rf"[ \t]{{0,{indent + 3}}}{fence[0]}{{{len(fence)},}}+[ \t]*+$")


def contained(text: str, breaks: bool = False) -> str:
    """Markdown with its lists, tables and code, and no reach beyond its own end. `breaks` keeps its lines."""
    parts: list[str] = []
    paragraph: list[str] = []

    def end_paragraph() -> None:
        if paragraph:
            parts.append(_paragraph(paragraph, breaks))
            paragraph.clear()

    lines = iter(text.strip("\n").rstrip().split("\n"))
    for line in lines:
        if opening := _FENCE.match(line):
            end_paragraph()
            code, closing = [], _closing(len(opening[1]), opening[2])
            while (inside := next(lines, None)) is not None and not closing.match(inside):
                code.append(inside.removeprefix(opening[1]))
            # Up to three spaces in, it is a fence whether or not a list is open.
            indent = " " * min(len(opening[1]), 3)
            parts.append(indent + fenced("\n".join(code), opening[3]).replace("\n", "\n" + indent))
        elif line.strip():
            paragraph.append(line)
        else:
            end_paragraph()
            parts.append("")
    end_paragraph()
    return "\n".join(parts)
