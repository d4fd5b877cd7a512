"""The model's Markdown as HTML: with no markup of its own, no images, and links only to the web."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from cctools.render.formats.highlighting import Highlighter


def _confine(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):  # Below the page's own.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        for child in token.children or ():
            if child.type == "link_open":
                target = str(child.attrs["href"])
                is_web = re.match(r"(?i)https?://|mailto:", target)
                child.attrs = {"href": target, "rel": "noreferrer"} if is_web else {"title": target}


def parser(highlighter: Highlighter) -> MarkdownIt:
    options = {"html": False, "breaks": True, "highlight": lambda code, name, _: highlighter.html(code, name)}
    markdown = MarkdownIt("js-default", options).disable(["image", "reference"])
    markdown.core.ruler.push("confine", _confine)
    return markdown
