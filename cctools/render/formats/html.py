"""Documents as one HTML page, which has no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from cctools.records import Record
from cctools.render.cells import without_controls
from cctools.render.formats.highlighting import Highlighter, escape
from cctools.render.formats.stylesheet import STYLESHEET
from cctools.render.pages.document import document
from cctools.render.pages.markup import Column, Markup, Pieces, Point, Row, is_markdown
from cctools.render.style import Style

TYPE_CHECKING = False
if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="cctools">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; \
base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
"""
_DIFF_CLASSES = {"+": "add", "-": "del", "@": "hunk"}
_LONGEST_PROSE = 100_000  # More is a pasted log, and can take a Markdown parser minutes.
_MOST_LABELS = 6


def _attribute(text: str) -> str:
    return escape(text).replace('"', "&quot;")


class HtmlMarkup(Markup):
    can_fold = True

    def __init__(self) -> None:
        super().__init__()
        self._highlighter = Highlighter()
        self._parser: MarkdownIt | None = None

    def text(self, text: str) -> str:
        return escape(" ".join(text.split()))

    def code(self, text: str) -> str:
        return text and f"<code>{escape(text)}</code>"

    def strong(self, text: str) -> str:
        return f"<b>{self.text(text)}</b>"

    def toned(self, text: str, tone: str) -> str:
        return text and f'<span class="{tone}">{self.text(text)}</span>'

    def link(self, text: str, target: str) -> str:
        return f'<a href="{_attribute(target)}">{self.text(text)}</a>'

    def bar(self, share: float) -> str:
        return f'<span class="bar"><i style="width:{share:.1%}"></i></span>' if share > 0 else ""

    def opening(self, title: str) -> str:
        head = f"{_HEAD}<title>{self.text(title)}</title>\n<style>{STYLESHEET}</style>\n</head>\n"
        return head + "<body>\n<main>\n"

    def closing(self, is_empty: bool, sessions: str) -> str:
        lead = self.opening("No records") + self.remark("No records.") if is_empty else ""
        contents = sessions and f"<nav>\n{self.heading(1, 'Sessions')}{sessions}</nav>\n"
        return f"{lead}</main>\n{contents}</body>\n</html>\n"

    def heading(self, level: int, text: str, anchor: str = "", aside: str = "") -> str:
        inline = self.link(text, "#" + anchor) if anchor else self.text(text)
        place = anchor and f' id="{anchor}"'
        if level == 1:
            self._highlighter.refill()
            return f"<h1{place}>{inline}</h1>\n" + self.remark(aside)
        return f"<h{level}{place}>{inline}{aside and f' <small>{aside}</small>'}</h{level}>\n"

    def remark(self, inline: str) -> str:
        return inline and f'<p class="remark">{inline}</p>\n'

    def facts(self, pairs: Sequence[tuple[str, str]]) -> str:
        items = "".join(
            f"<div><dt>{escape(name)}</dt><dd>{value}</dd></div>" for name, value in pairs if value
        )
        return items and f'<dl class="facts">{items}</dl>\n'

    def fields(self, pairs: Sequence[tuple[str, str]]) -> str:
        items = "".join(f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in pairs)
        return items and f'<dl class="fields">{items}</dl>\n'

    def table(self, columns: Sequence[Column], rows: Sequence[Row], footer: Row = ()) -> str:
        names = (["n"] * c.number + ["wide"] * c.wide + ["minor"] * c.minor for c in columns)
        classes = [f' class="{" ".join(found)}"' if found else "" for found in names]

        def row(cells: Iterable[str], tag: str = "td") -> str:
            inner = "".join(f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(classes, cells, strict=True))
            return f"<tr>{inner}</tr>\n"

        head = row((self.text(column.title) for column in columns), "th")
        total = f"<tfoot>{row(footer)}</tfoot>" if footer else ""
        body = "".join(map(row, rows))
        kind = "table roomy" if any(column.wide for column in columns) else "table"
        return f'<div class="{kind}"><table><thead>{head}</thead><tbody>{body}</tbody>{total}</table></div>\n'

    def chart(self, title: str, points: Sequence[Point]) -> str:
        _, top, top_text = max(points, key=lambda point: point[1])
        if top <= 0:
            return ""
        every = -(-len(points) // _MOST_LABELS)
        bars = "".join(
            f'<div title="{_attribute(f"{label}: {text}")}">'
            f'<i style="height:{max(value, 0) / top:.1%}"></i></div>'
            for label, value, text in points
        )
        year = points[0][0][:5]  # Left out where it is always the same, so that labels fit a phone.
        start = 5 * all(label.startswith(year) and len(label) >= 10 for label, _, _ in points)
        labels = "".join(
            f'<span style="width:{min(every, len(points) - at) / len(points):.2%}">'
            f"{self.text(points[at][0][start:])}</span>"
            for at in range(0, len(points) - every // 2, every)
        )
        return (
            f'<figure class="chart{" sparse" * (every == 1)}"><figcaption>{self.text(title)}</figcaption>'
            f'<small>{self.text(top_text)}</small><div class="bars">{bars}</div>'
            f'<div class="labels">{labels}</div></figure>\n'
        )

    def checklist(self, items: Sequence[tuple[bool, str]]) -> str:
        lines = (f'<li class="{"done" if done else "todo"}">{self.text(text)}</li>' for done, text in items)
        return f'<ul class="checklist">{"".join(lines)}</ul>\n'

    def prose(self, text: str) -> str:
        if len(text) > _LONGEST_PROSE:
            return self._as_typed(text)
        if self._parser is None:
            from cctools.render.formats.html_prose import parser

            self._parser = parser(self._highlighter)
        html = self._parser.render(text)
        # A character reference can spell a control character.
        return f'<div class="prose" dir="auto">{without_controls(html) if "&#" in text else html}</div>\n'

    def typed(self, text: str) -> str:
        return self.prose(text) if is_markdown(text) else self._as_typed(text)

    def _as_typed(self, text: str) -> str:
        inner = escape(text.strip("\n").rstrip())
        return f'<div class="typed" dir="auto">{inner}</div>\n'

    def block(self, text: str, language: str = "", tone: str = "") -> str:
        code = self._highlighter.html(text.strip("\n").rstrip(), language)
        return f'<pre class="{tone or ("code" if language else "output")}">{code}</pre>\n'

    def listing(self, text: str, language: str) -> str:
        return f'<pre class="listing">{self._highlighter.numbered(text, language)}</pre>\n'

    def diff(self, text: str) -> str:
        from itertools import groupby

        runs = groupby(text.split("\n"), lambda line: _DIFF_CLASSES.get(line[:1], "same"))
        spans = (f'<span class="{name}">' + escape("\n".join(lines)) + "\n</span>" for name, lines in runs)
        return f'<pre class="diff">{"".join(spans)}</pre>\n'

    def marked(self, lines: Sequence[Pieces]) -> str:
        drawn = (
            "".join(
                f"<mark>{escape(piece)}</mark>" if is_match else escape(piece) for piece, is_match in line
            )
            for line in lines
        )
        return '<pre class="output">' + "\n".join(drawn) + "</pre>\n"

    def message(self, speaker: str, aside: str, body: str) -> str:
        head = f"<header>{self.strong(speaker)} <small>{aside}</small></header>\n"
        return f'<article class="{speaker.lower()}">{head}{body}</article>\n'

    def fold(self, head: Sequence[str], body: str, role: str, shown: bool = False) -> str:
        lead, detail, tail = head
        line = f'<span>{lead}</span> <span class="detail">{detail}</span> <small>{tail}</small>'
        if not body:
            return f'<div class="fold {role}"><div class="line">{line}</div></div>\n'
        return (
            f'<details class="fold {role}"{" open" * shown}><summary class="line">{line}</summary>\n'
            f'<div class="inside">{body}</div></details>\n'
        )

    def group(self, body: str) -> str:
        return f"<section>\n{body}</section>\n"


def render_html(records: Iterable[Record], style: Style) -> Iterator[str]:
    return document(records, HtmlMarkup(), style)
