"""Runs the rules: a search for each one's clue, and the rule only where its clue stands."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from cctools.masking import assignments, commands, private_keys, tokens, web
from cctools.masking.syntax import (
    PLACEHOLDER,
    PLACEHOLDER_START,
    UNSEEN,
    Rule,
    Span,
    compiled,
)

Clued = Sequence[tuple[bytes, Rule]]

_LONG_TEXT = 1000
LOWER_CASE = bytes(range(256)).lower()


def clued(rules: dict[str, Rule]) -> Clued:
    return [(clue.encode(), rule) for clue, rule in rules.items()]


# Where two rules find the same secret, the earlier one names its kind.
RULES = clued(private_keys.RULES | tokens.RULES | web.RULES | commands.RULES | assignments.RULES)
# These are known only by what stands beside them.
GUESSED_KINDS = (
    "named secret",
    "Authorization header",
    "URL password",
    "command-line password",
    "cookie",
    "signature",
)


def find_secrets(text: str) -> Iterator[Span]:
    """The start, end and kind of each secret, in order and without overlaps."""
    return iter(find_with(text, lambda plain: apply(RULES, plain)))


def apply(rules: Clued, text: str) -> list[Span]:
    spans: list[Span] = []
    folded = text.encode("ascii", "replace")  # A byte for each character, so that offsets agree.
    if len(folded) < _LONG_TEXT:  # Loading stringzilla would be much of the cost of masking one command.
        folded, find = folded.lower(), bytes.find
    else:
        import stringzilla

        folded, find = stringzilla.translate(folded, LOWER_CASE), stringzilla.find
    for clue, rule in rules:
        at = find(folded, clue)
        while at >= 0:
            at = find(folded, clue, max(rule(text, at, spans), at + 1))
    return spans


def find_with(text: str, finder: Callable[[str], list[Span]], given: Sequence[Span] = ()) -> list[Span]:
    """What `finder` sees in the text as a terminal would show it, less the placeholders already there."""
    spans = _through_codes(text, finder) if has_codes(text) else finder(text)
    if spans or given:
        spans = _merged([*spans, *given])
        if PLACEHOLDER_START in text:
            spans = list(_around_placeholders(text, spans))
    return spans


def has_codes(text: str) -> bool:
    return "\x1b" in text or ("\\" in text and bool(compiled(r"\\(?:_|(?:u001b|x1b|033|e)\[)").search(text)))


def _through_codes(text: str, finder: Callable[[str], list[Span]]) -> list[Span]:
    """A colour may change in the middle of a token, or be all that parts it from the word before."""
    from bisect import bisect_right

    pieces = compiled(f"({UNSEEN})").split(text)
    ends = list(accumulate(map(len, pieces[::2])))
    skipped = [0, *accumulate(map(len, pieces[1::2]))]
    spans = [
        (start + skipped[bisect_right(ends, start)], end + skipped[bisect_right(ends, end - 1)], kind)
        for start, end, kind in finder("".join(pieces[::2]))
    ]
    parted = "".join(" " * len(piece) if index % 2 else piece for index, piece in enumerate(pieces))
    return spans + apply(_SHAPES, parted)


_SHAPES = clued(tokens.RULES)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        elif start < end:
            merged.append((start, end, kind))
    return merged


def _around_placeholders(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    from bisect import bisect_right

    taken = [found.span() for found in compiled(PLACEHOLDER).finditer(text)]
    ends = [end for _, end in taken]
    for start, end, kind in spans:
        index = bisect_right(ends, start)
        while index < len(taken) and taken[index][0] < end:
            if start < taken[index][0]:
                yield start, taken[index][0], kind
            start, index = ends[index], index + 1
        if start < end:
            yield start, end, kind
