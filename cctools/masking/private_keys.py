"""The body of a private key, also where a tool has numbered, quoted or cut its lines."""

from __future__ import annotations

import re

from cctools.masking.syntax import PATH_MARGIN, Rule, Span, compiled, run_start
from cctools.masking.values import is_random

KIND = "private key"
_BASE64 = "A-Za-z0-9+/"
_BREAK = r"\\{1,8}+[nrt]"
_LINES = rf"{_BREAK}|([{_BASE64}]{{32,}}+=*+)|[{_BASE64}]++"
_SHORT_LINE = (
    rf"(?:{_BREAK}|\s)++{PATH_MARGIN}(?:[ \d]{{0,9}}(?:[\t→]|\\{{1,8}}t))?[ +\"'-]*+"
    rf"([{_BASE64}]{{4,31}}+=*+)(?=\Z|[\r\n\"'…]|\.\.\.|\\{{1,8}}[nr\"])"
)
_ONLY_BODY = rf"(?:[{_BASE64}=\s.→-]|{_BREAK})*+"
_MOST_BETWEEN_LINES = 160  # Room for the path that grep puts before each line.
_MOST_BEFORE_BODY = 300  # Room for the headers of an encrypted key.
_MOST_BODY = 16_384  # Looking back from an end line.


def _long_lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    found = compiled(_LINES).finditer(text, start, end)
    return [line.span(1) for line in found if line[1] and (is_random(line[1]) or "AAAA" in line[1])]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Without the line breaks, numbers and quotes that lead up to the end line."""
    tail = compiled(rf"""(?:{_BREAK}|[\s"',]){PATH_MARGIN}(?:{_BREAK}|[\s"',+→-]|\d+(?=[\t→:-]|\\t))*+\Z""")
    found = tail.search(text, max(start, end - _MOST_BETWEEN_LINES), end)
    return start, found.start() if found else end


def _after_begin(text: str, start: int, spans: list[Span]) -> int:
    stop = text.find("----", start)
    closed = stop >= 0 and bool(compiled(r"-+ ?END ").match(text, stop, stop + 12))
    stop = len(text) if stop < 0 else stop
    lines = _long_lines(text, start, stop)
    if lines and lines[0][0] - start <= _MOST_BEFORE_BODY:
        first, end = lines[0]
        for line in lines[1:]:
            if line[0] - end > _MOST_BETWEEN_LINES:
                break
            end = line[1]
        if closed and (
            stop - end <= 2 * _MOST_BETWEEN_LINES or compiled(_ONLY_BODY).fullmatch(text, end, stop)
        ):
            end = _trimmed(text, end, stop)[1]
        elif last := _short_line(text, end):
            end = last.end()
        if compiled(_ONLY_BODY).fullmatch(text, start, first):
            first = min(first, _body_start(text, start))
        spans.append((first, end, KIND))
    elif closed and compiled(_ONLY_BODY).fullmatch(text, start, stop):
        first, end = _trimmed(text, _body_start(text, start), stop)
        spans += [(first, end, KIND)] * bool(compiled(r"\w{8}").search(text, first, end))
    elif short := _short_line(text, start):
        spans.append((*short.span(1), KIND))
    return stop


def _short_line(text: str, at: int) -> re.Match[str] | None:
    """The key's last line, or one that was cut, rather than a word that follows the key."""
    line = compiled(_SHORT_LINE).match(text, at)
    return line if line and not compiled(r"[A-Z]?[a-z/]+").fullmatch(line[1]) else None


def _body_start(text: str, start: int) -> int:
    margin = compiled(rf"(?:(?:{_BREAK}|\s){PATH_MARGIN}|[+→-]|\d{{1,9}}(?=[\t→]|\\t)){{0,80}}+").match(
        text, start
    )
    return margin.end() if margin else start


def _before_end(text: str, stop: int, spans: list[Span]) -> None:
    """The key's first line is not there, as after `tail`."""
    window = max(stop - _MOST_BODY, 0)
    lines = _long_lines(text, max(text.rfind("----", window, stop), window), stop)
    first = stop + _MOST_BETWEEN_LINES // 2
    for line in reversed(lines):
        if min(first, stop) - line[1] > _MOST_BETWEEN_LINES:
            break
        first = line[0]
    if first < stop:
        spans.append((*_trimmed(text, first, stop), KIND))


def _armored(text: str, at: int, spans: list[Span]) -> int:
    if not (closing := compiled(r"PRIVATE KEY(?: BLOCK)? ?-{4,5}").match(text, at)):
        return at
    label = run_start(text, at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ2 ", 32)
    if text[label:at].lstrip().startswith("BEGIN"):
        return _after_begin(text, closing.end(), spans)
    if text[label:at].lstrip().startswith("END"):
        _before_end(text, run_start(text, label, "-", 6), spans)
    return at


def _putty(text: str, at: int, spans: list[Span]) -> int:
    body = rf"Private-Lines: \d+((?:[^A-Za-z]{{1,20}}?[{_BASE64}]{{4,}}+=*+(?![^\r\n]))++)"
    if not (found := compiled(body).match(text, at)):
        return at
    spans.append((_body_start(text, found.start(1)), found.end(), KIND))
    return found.end()


def essence(body: str) -> str:
    """What is the same however the lines were numbered or quoted."""
    return "".join(body[start:end] for start, end in _long_lines(body, 0, len(body))).replace("+", "") or body


RULES: dict[str, Rule] = {"private key": _armored, "private-lines: ": _putty}
