"""Documents as Markdown, in GitHub's dialect but with no HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from cctools.records import Record
from cctools.render import words
from cctools.render.formats.commonmark import code_span, contained, escaped, fenced, gap_after, in_cell
from cctools.render.pages.document import document
from cctools.render.pages.markup import Column, Markup, Pieces, Row, is_markdown
from cctools.render.style import Style

_BAR_CELLS = 12


def _quoted(body: str) -> str:
    return "> " + body.rstrip("\n").replace("\n", "\n> ").replace("\n> \n", "\n>\n") + "\n\n" if body else ""


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(in_cell, cells)) + " |\n"


class MarkdownMarkup(Markup):
    def text(self, text: str) -> str:
        return escaped(" ".join(text.split()))

    def code(self, text: str) -> str:
        return code_span(text.replace("\n", " ").strip())

    def strong(self, text: str) -> str:
        return f"**{text}**" if (text := self.text(text)) else ""

    def toned(self, text: str, tone: str) -> str:
        return self.text(text)

    def link(self, text: str, target: str) -> str:
        label = re.sub(r"([\[\]])", r"\\\1", self.text(text))
        return f"[{label}]({target})"

    def bar(self, share: float) -> str:
        return "█" * round(share * _BAR_CELLS) or "▏" * (share > 0)

    def heading(self, level: int, text: str, anchor: str = "", aside: str = "") -> str:
        return f"{'#' * level} {self.text(text)}\n\n" + self.remark(aside)

    def remark(self, inline: str) -> str:
        # What opens a line could be taken for a list or a rule.
        return inline and re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", inline) + "\n\n"

    def facts(self, pairs: Sequence[tuple[str, str]]) -> str:
        rows = [[self.strong(name), value] for name, value in pairs if value]
        return self.table([Column(""), Column("")], rows) if rows else ""

    def fields(self, pairs: Sequence[tuple[str, str]]) -> str:
        return "".join(f"- {self.code(name)}: {self.code(value)}\n" for name, value in pairs) + "\n" * bool(
            pairs
        )

    def table(self, columns: Sequence[Column], rows: Sequence[Row], footer: Row = ()) -> str:
        head = _row(self.text(column.title) for column in columns)
        rule = _row("--:" if column.number else "---" for column in columns)
        total = _row(cell and f"**{cell}**" for cell in footer) if footer else ""
        return "".join([head, rule, *map(_row, rows), total, "\n"])

    def checklist(self, items: Sequence[tuple[bool, str]]) -> str:
        return "".join(f"- [{'x' if done else ' '}] {self.text(text)}\n" for done, text in items) + "\n"

    def prose(self, text: str) -> str:
        return contained(text) + "\n\n"

    def typed(self, text: str) -> str:
        is_pasted = not is_markdown(text) and re.search(r"^(?:[ \t]+[^-*\s]|#)", text, re.MULTILINE)
        return self.block(text.strip("\n")) if is_pasted else contained(text, breaks=True) + "\n\n"

    def block(self, text: str, language: str = "", tone: str = "") -> str:
        return fenced(text, language or "text") + "\n\n"

    def diff(self, text: str) -> str:
        return self.block(text, "diff")

    def marked(self, lines: Sequence[Pieces]) -> str:
        drawn = []
        for pieces in lines:
            line = ""
            for piece, is_match in pieces:
                if is_match and piece.strip():  # Code next to code would be read as one.
                    line += (gap_after(line) or " " * line.endswith("`")) + self.code(piece)
                else:
                    line += escaped(piece)
            drawn.append(self.remark(line.strip()).rstrip())
        return _quoted("  \n".join(filter(None, drawn)))

    def message(self, speaker: str, aside: str, body: str) -> str:
        head = words.SEPARATOR.join(filter(None, [self.strong(speaker), aside]))
        return self.remark(head) + (_quoted(body) if speaker == "User" else body)

    def fold(self, head: Sequence[str], body: str, role: str, shown: bool = False) -> str:
        lead, detail, tail = head
        line = " ".join(filter(None, [lead, detail])) + (tail and words.SEPARATOR + tail)
        return self.remark(line) + (_quoted(body) if role in ("agent", "note") else body)


def render_markdown(records: Iterable[Record], style: Style) -> Iterator[str]:
    return document(records, MarkdownMarkup(), style)
