"""Says which rules each of many records needs, by one search for each clue over all of them as JSON.

Most records need none. It must never change an answer: a clue in any string is a clue in the JSON.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence

from stringzilla import find, translate

from cctools.masking import names
from cctools.masking.finding import LOWER_CASE, Clued
from cctools.masking.syntax import Rule

# A colour code may stand in the middle of a clue.
_CODES = (b"\\u001b", b"\\x1b[", b"\\033[", b"\\e[", b"\\_")
_COUNTS = r'tokens":\d+(?:,"(?:output|cache_read|cache_write(?:_1h)?)_tokens":\d+)*'
# The most frequent clues, each with what it mostly turns out to be. A search goes on after that.
_HARMLESS = {
    clue.encode(): re.compile(pattern.encode()).match
    for clue, pattern in {
        **dict.fromkeys(names.CLUES, f"(?!{names.WORD})."),  # Such as `author` or `passed`.
        "token": f"{_COUNTS}|(?!{names.WORD}).",
        "@": r'(?<=[ "])@|(?<=[^\\]\\n)@|@(?![A-Za-z0-9])',  # A mention, a decorator or a hunk.
        "://": r':(?=//(?:[^ "\\@h]{1,40}+|h(?!ook)){0,20}+(?:[ "]|\\[n"]))',  # No login, and no webhook.
    }.items()
}


def rules_for(data: bytes, ends: Sequence[int], rules: Clued) -> dict[int, list[tuple[bytes, Rule]]]:
    """By the number of each line that needs any. `ends` says where the lines end."""
    folded = translate(data, LOWER_CASE)
    needed: dict[int, list[tuple[bytes, Rule]]] = {}
    for rule in rules:
        clue = rule[0].replace(b"\\", b"\\\\")
        at, is_harmless = find(folded, clue), _HARMLESS.get(clue)
        while at >= 0:
            if is_harmless and (harmless := is_harmless(data, at)):
                at = find(folded, clue, harmless.end())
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
    return needed
