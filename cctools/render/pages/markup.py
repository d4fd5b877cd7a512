"""The parts that a document is made of. Each format spells them in its own way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from cctools.render.words import SEPARATOR

Row = Sequence[str]
Pieces = list[tuple[str, bool]]  # A line of text, and whether each piece of it is a match.
Point = tuple[str, float, str]  # A label, its value, and the value in words.


def is_markdown(typed: str) -> bool:
    """People paste logs and code as they are, so only what is plainly Markdown is taken for it."""
    return bool(re.search(r"^(```|##+ \w)", typed, re.MULTILINE))


class Column:
    def __init__(self, title: str, number: bool = False, wide: bool = False, minor: bool = False) -> None:
        """Only a `wide` column wraps, and a phone does without the `minor` ones."""
        self.title, self.number, self.wide, self.minor = title, number, wide, minor


class Markup:
    """A parameter named `text`, `title` or `name` is plain text, and gets escaped. The others, and a table's
    cells, are what these methods have returned. A `tone` is good, bad, notice or dim."""

    can_fold = False

    def __init__(self) -> None:
        self._anchors: dict[str, int] = {}

    def anchor(self, heading: str) -> str:
        """For one of our own headings. It is the name that GitHub gives it."""
        anchor = heading.lower().replace(" ", "-")
        count = self._anchors[anchor] = self._anchors.get(anchor, -1) + 1
        return f"{anchor}-{count}" if count else anchor

    # Within a line.

    def text(self, text: str) -> str:
        raise NotImplementedError

    def code(self, text: str) -> str:
        raise NotImplementedError

    def strong(self, text: str) -> str:
        raise NotImplementedError

    def toned(self, text: str, tone: str) -> str:
        raise NotImplementedError

    def link(self, text: str, target: str) -> str:
        """To a place of our own making."""
        raise NotImplementedError

    def bar(self, share: float) -> str:
        raise NotImplementedError

    def phrases(self, texts: Iterable[str]) -> str:
        return self.text(SEPARATOR.join(filter(None, texts)))

    # Blocks.

    def opening(self, title: str) -> str:
        return ""

    def closing(self, is_empty: bool, sessions: str) -> str:
        """`sessions` is a list of those above, for a format that can show it first though it comes last."""
        return ""

    def heading(self, level: int, text: str, anchor: str = "", aside: str = "") -> str:
        raise NotImplementedError

    def remark(self, inline: str) -> str:
        raise NotImplementedError

    def facts(self, pairs: Sequence[tuple[str, str]]) -> str:
        """Names with their marked-up values. Those with no value are left out."""
        raise NotImplementedError

    def fields(self, pairs: Sequence[tuple[str, str]]) -> str:
        """Names with short values, both plain text."""
        raise NotImplementedError

    def table(self, columns: Sequence[Column], rows: Sequence[Row], footer: Row = ()) -> str:
        raise NotImplementedError

    def chart(self, title: str, points: Sequence[Point]) -> str:
        """A series over time, for a format that can draw. It says nothing that the table does not."""
        return ""

    def checklist(self, items: Sequence[tuple[bool, str]]) -> str:
        raise NotImplementedError

    def prose(self, text: str) -> str:
        """Markdown from the model."""
        raise NotImplementedError

    def typed(self, text: str) -> str:
        """What a person wrote or pasted."""
        raise NotImplementedError

    def block(self, text: str, language: str = "", tone: str = "") -> str:
        raise NotImplementedError

    def listing(self, text: str, language: str) -> str:
        """A file as the Read tool gives it, with a number before each line."""
        return self.block(text)

    def diff(self, text: str) -> str:
        raise NotImplementedError

    def marked(self, lines: Sequence[Pieces]) -> str:
        raise NotImplementedError

    def message(self, speaker: str, aside: str, body: str) -> str:
        """The speaker is User or Assistant."""
        raise NotImplementedError

    def fold(self, head: Sequence[str], body: str, role: str, shown: bool = False) -> str:
        """A line of lead, detail and tail, with more under it. Roles: call, failed, agent, note, plain."""
        raise NotImplementedError

    def group(self, body: str) -> str:
        """A stretch that a browser need not lay out until it is scrolled to."""
        return body
