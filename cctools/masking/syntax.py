"""What the rules share. A text may be JSON inside a string, so a line can end in a backslash and an n.

A rule is called where its clue stands in a text. It adds what it finds to a list, and returns the place
from which to look for the clue again. It reads either a bounded stretch or none past that place, which
is what keeps masking linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

Span = tuple[int, int, str]  # Start, end and kind.
Rule = Callable[[str, int, list[Span]], int]

ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
PLACEHOLDER_START = "[REDACTED:"
PLACEHOLDER = r"\[REDACTED:[0-9a-f]{8}\]"
NEWLINE = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
CURLY_OPEN, CURLY_CLOSE = r"(?:[“‘]|\\{1,4}u201[c8])", r"(?:[”’]|\\{1,4}u201[d9])"  # A word processor's.
# What a tool puts before a line: grep's path, its number, a diff's sign, indentation.
PATH_MARGIN = r"(?:[\w./-]{1,120}?(?:[:-]\d{1,9}[:-]|\.\w{1,12}:))?"
MARGIN = PATH_MARGIN + r"(?:[ \t\d:→|>+#-]|\\{1,4}t){0,80}+"
_ESCAPE_AT_END = r"(?:\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9A-F]{2})\Z"
_ESCAPED = r"\\{1,4}(?:u001[bB]|x1[bB]|033|e)"
# What a reader does not see: a terminal's codes, and the backslash of Markdown's `\_`.
UNSEEN = rf"(?:\x1b|{_ESCAPED})\[[0-9;:?]{{0,40}}[A-Za-z]|\x1b\(B|\\{{1,4}}(?=_)"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiling every pattern at the start would take longer than most runs."""
    return re.compile(pattern, re.ASCII)


def starts_word(text: str, at: int) -> bool:
    if at == 0 or text[at - 1] not in ALPHANUMERIC:
        return True
    before = text[max(at - 6, 0) : at]
    return ("\\" in before or "%" in before) and bool(compiled(_ESCAPE_AT_END).search(before))


def run_start(text: str, at: int, characters: str, most: int = 64) -> int:
    """Where the run of `characters` that ends at `at` begins, less an escape's letters."""
    window = max(at - most, 0)
    start = window + len(text[window:at].rstrip(characters))
    if start and text[start - 1] == "\\" and (escape := compiled(r"[nrt]|u\w{4}").match(text, start, at)):
        return escape.end()
    return start
