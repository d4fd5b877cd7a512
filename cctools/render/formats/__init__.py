"""The forms that records can be written in. A new one is a function and a row of `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from cctools.problems import UsageError
from cctools.records import Record
from cctools.render.style import Style

Writer = Callable[[Iterable[Record], Style], Iterator[str]]


class Format:
    def __init__(self, name: str, writer: str, endings: str, mark: str, is_data: bool = False) -> None:
        self.name, self._writer, self.endings = name, writer, endings.split()
        self.mark = mark  # Near the start of a list of sessions. It tells our index from somebody's file.
        self.is_data = is_data  # For programs, so that it leaves nothing out unless asked to.

    def writer(self) -> Writer:
        module, _, function = self._writer.rpartition(".")
        found: Writer = getattr(import_module(f"cctools.render.{module}"), function)
        return found


FORMATS = {
    form.name: form
    for form in (
        Format("text", "text.render_text", ".txt", "LAST ACTIVE"),
        Format(
            "markdown", "formats.markdown.render_markdown", ".md .markdown", "| Prompts | Calls | Tokens |"
        ),
        Format("html", "formats.html.render_html", ".html .htm", 'name="generator" content="cctools"'),
        Format("json", "formats.data.render_json", ".json", '[\n{"kind":"session"', is_data=True),
        Format("csv", "formats.data.render_csv", ".csv", ",export", is_data=True),
        Format("tsv", "formats.data.render_tsv", ".tsv", "\texport", is_data=True),
    )
}
TEMPLATE = Format("template", "", "", "", is_data=True)  # Its writer is made from the template.


def format_named(name: str) -> Format:
    """By its name or by its files' ending, as `md`."""
    for form in FORMATS.values():
        if name.lower() == form.name or "." + name.lower() in form.endings:
            return form
    raise UsageError(f"no such format: {name!r}; try {', '.join(FORMATS)}")


def format_of(path: str) -> Format:
    try:
        return format_named(os.path.splitext(path)[1][1:])
    except UsageError:
        endings = ", ".join(form.endings[0] for form in FORMATS.values())
        raise UsageError(
            f"{path}: its ending names no format; use {endings} or --format, or end a directory with /"
        ) from None
