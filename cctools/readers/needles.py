"""From a regular expression to byte searches that find every raw line it could match.

A needle may find too much, never too little. It is made only of characters that stand in the
file as they do in the record: none that a JSON writer may escape, and none that the reader adds.
"""

from __future__ import annotations

import os
import re
import warnings
from _thread import allocate_lock
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from re import _constants as ops  # type: ignore[attr-defined]
from re import _parser  # type: ignore[attr-defined]

from stringzilla import find, utf8_uncased_search

from cctools.readers.chunks import CHUNK_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Finder = Callable[[bytes, int], int]

_UNSAFE = frozenset("\"\\/<>&'+=`![]\x7f\ufffd")
_MOST_ALTERNATIVES = 16
_LONGEST = 100
_OVERLAP = 2048
_WARNING_FILTERS = allocate_lock()  # Two threads that swap them at once would leave them changed.
# What Python's IGNORECASE also takes for an ASCII letter, where Unicode folding of raw bytes would not.
_ODD_CASES = {
    "i": (b"\xc4\xb0", b"\xc4\xb1", b"\\u01"),
    "s": (b"\\u01",),
    "k": (b"\\u212",),
}


class Needle:
    def __init__(self, finders: list[Finder]) -> None:
        self.finders = finders

    def may_be_in(self, path: str) -> bool:
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError:
            return True  # The real read will say why.
        try:
            offset = 0
            while True:
                data = os.pread(descriptor, CHUNK_BYTES, offset)
                for finder in self.finders:
                    if finder(data, 0) >= 0:
                        return True
                if len(data) < CHUNK_BYTES:
                    return False
                offset += CHUNK_BYTES - _OVERLAP
        except OSError:
            return True
        finally:
            os.close(descriptor)


def exact(word: bytes) -> Finder:
    return lambda data, start: find(data, word, start)


def _in_value(finder: Finder, length: int) -> Finder:
    """Pass over a JSON key: inside a string, its closing quote would be escaped."""
    rest_of_key = re.compile(rb'\w{0,40}":').match

    def search(data: bytes, start: int) -> int:
        while (found := finder(data, start)) >= 0 and rest_of_key(data, found + length):
            start = found + 1
        return found

    return search


def _any_case(word: bytes) -> Finder:
    def search(data: bytes, start: int) -> int:
        found: int = utf8_uncased_search(memoryview(data)[start:], word)
        return found if found < 0 else start + found

    return search


def _escaped_text(data: bytes, start: int) -> int:
    """Find a \\u escape of anything but a control character."""
    start = find(data, b"\\u", start)
    found = re.compile(rb"\\u(?!00[0-7])").search(data, start) if start >= 0 else None
    return found.start() if found else -1


def _command_arguments(arguments: Finder, length: int) -> Finder:
    """The reader joins `/name` and its arguments with a space that is not in the file."""

    def search(data: bytes, start: int) -> int:
        while (start := find(data, b"command-args", start) + 1) > 0:
            if arguments(data[start : start + 3 * length + 64], 0) >= 0:
                return start
        return -1

    return search


def _required(sequence: Iterable[tuple[Any, Any]], fold: bool) -> list[tuple[str, bool]]:
    """Texts, each with whether case is ignored, of which every match holds one; empty if unknown."""
    choices, run = [], ""
    for op, value in (*sequence, (ops.SUCCESS, ops.SUCCESS)):
        if op is ops.LITERAL and _is_safe(chr(value), fold):
            run += chr(value)
            continue
        if run.strip():
            choices.append([(run.strip()[:_LONGEST], fold)])
        run = ""
        if op is ops.SUBPATTERN:
            choices.append(_required(value[3], fold or bool(value[1] & re.IGNORECASE)))
        elif op is ops.ATOMIC_GROUP:
            choices.append(_required(value, fold))
        elif op in (ops.MAX_REPEAT, ops.MIN_REPEAT, ops.POSSESSIVE_REPEAT) and value[0]:
            choices.append(_required(value[2], fold))
        elif op is ops.BRANCH:
            branches = [_required(branch, fold) for branch in value[1]]
            if all(branches):
                choices.append([text for branch in branches for text in branch])
    usable = [choice for choice in choices if 0 < len(choice) <= _MOST_ALTERNATIVES]
    return max(usable, key=lambda choice: min(len(text.encode()) for text, _ in choice), default=[])


def _is_safe(character: str, fold: bool) -> bool:
    if character in _UNSAFE or character < " " or "\ud800" <= character <= "\udfff":
        return False
    return not fold or (character not in "İıſK" and len(character.casefold()) == 1)


@contextmanager
def without_warnings() -> Iterator[None]:
    """`re` warns of sets such as `[[]`, whose meaning a later Python may change."""
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        yield


def needle_for(patterns: Iterable[re.Pattern[str]]) -> Needle | None:
    """None if one of the patterns requires no literal text."""
    texts = []
    for pattern in patterns:
        with without_warnings():
            required = _required(_parser.parse(pattern.pattern, pattern.flags), bool(pattern.flags & re.I))
        if not required:
            return None
        texts += required
    finders = []
    odd_cases: set[bytes] = set()
    for text, fold in texts:
        finder_of = _any_case if fold else exact
        finder = finder_of(text.encode())
        finders.append(_in_value(finder, len(text)) if text.isascii() else finder)
        if rest := text.partition(" ")[2].encode():
            finders.append(_command_arguments(finder_of(rest), len(rest)))
        if fold:
            odd_cases.update(odd for letter in text.lower() for odd in _ODD_CASES.get(letter, ()))
    if not all(text.isascii() for text, _ in texts):
        finders.append(_escaped_text)
    return Needle([*finders, *map(exact, odd_cases)])
