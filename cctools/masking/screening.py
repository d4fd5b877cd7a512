"""Says which rules each of many records needs, by one search for each clue over all of them as JSON.

Most records need none. It must never change an answer: a clue in any string is a clue in the JSON.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from stringzilla import find, translate

from cctools.masking import names
from cctools.masking.finding import Clued
from cctools.masking.syntax import Rule

_LOWER_CASE = bytes(range(256)).lower()
# A colour code may stand in the middle of a clue.
_CODES = (b"\\u001b", b"\\x1b[", b"\\033[", b"\\e[", b"\\_")
_IS_WORD = re.compile(names.WORD.encode()).match
_WORD_CLUES = frozenset(clue.encode() for clue in names.CLUES)


def rules_for(lines: Sequence[bytes], rules: Clued) -> list[Clued]:
    data = b"".join(lines)
    folded = translate(data, _LOWER_CASE)
    ends = list(accumulate(map(len, lines)))
    needed: dict[int, list[tuple[bytes, Rule]]] = {}
    for rule in rules:
        clue = rule[0].replace(b"\\", b"\\\\")
        at = find(folded, clue)
        while at >= 0:
            if clue in _WORD_CLUES and not _IS_WORD(data, at):  # Most are `tokens`, `author` or `passed`.
                at = find(folded, clue, at + 1)
                continue
            index = bisect_right(ends, at)
            needed.setdefault(index, []).append(rule)
            at = find(folded, clue, ends[index])
    for code in _CODES:
        at = find(folded, code)
        while at >= 0:
            index = bisect_right(ends, at)
            needed[index] = list(rules)
            at = find(folded, code, ends[index])
    return [needed.get(index, ()) for index in range(len(lines))]
