"""Search hits: where each one is, and only the lines that matter."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from cctools.records import Record
from cctools.render import calls, prose, words
from cctools.render.cells import cut, one_line, safe, width
from cctools.render.style import Style
from cctools.render.view import View
from cctools.stages.grep import readable

_MOST_LINES = 6  # Matching lines of one record.
_PLACES = {"prompt": "User", "reply": "Assistant", "thinking": "Thinking", "turn": "Turn"}

Spans = list[tuple[int, int]]


def spans_by_field(record: Record) -> dict[str, Spans]:
    spans: dict[str, Spans] = {}
    for match in record.get("matches", ()):
        if isinstance(match, dict) and type(match.get("start")) is type(match.get("end")) is int:
            spans.setdefault(str(match.get("field")), []).append((max(match["start"], 0), match["end"]))
    return spans


def _highlighted(line: str, spans: Spans, style: Style, room: int) -> str:
    """One line, cut down around its first match."""
    first = spans[0][0] if spans else 0
    start = 0
    if spans and width(line[: min(spans[0][1], 2 * room)]) > room - 8:
        start = max(0, first - (room // 3 if line[max(first - room, 0) : first].isascii() else room // 6))
    pieces, position = [("…", False)] if start else [], start
    for begin, end in spans:
        pieces += [(line[position:begin], False), (line[max(begin, position) : end], True)]
        position = max(end, position)
    shown = ""
    for piece, is_match in [*pieces, (line[position:], False)]:
        piece = safe(piece[: 16 * room + 16].removesuffix("\r")).replace("\n", " ")
        fitted = cut(piece, room) if piece else ""
        shown += style.match(fitted) if is_match else fitted
        room -= width(fitted)
        if fitted != piece or room <= 0:
            break
    return shown.rstrip()


def matching_lines(text: str, spans: Spans, style: Style, room: int) -> list[str]:
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    by_line: dict[int, Spans] = {}
    for begin, end in sorted(spans):
        for number in range(bisect_right(starts, begin) - 1, min(bisect_right(starts, end - 1), len(lines))):
            by_line.setdefault(number, []).append((max(begin - starts[number], 0), end - starts[number]))
    matching = list(by_line)[: None if style.full else _MOST_LINES]
    around = {
        near
        for number in matching
        for near in range(max(number - style.lines, 0), min(number + style.lines + 1, len(lines)))
    }
    shown, previous = [], None
    for number in sorted(around):
        if style.lines and previous not in (None, number - 1):
            shown.append(style.dim("⋮"))
        line = _highlighted(lines[number], by_line.get(number, []), style, room)
        shown.append(line if number in by_line else style.dim(line))
        previous = number
    if more := len(by_line.keys() - around):
        shown.append(style.dim(f"… {words.counted(more, 'more matching line')}"))
    return shown


def place_of(record: Record) -> str:
    kind = record["kind"]
    if kind in ("call", "result", "tool"):
        place = calls.tool_name(record) + {"call": " input", "result": " output"}.get(kind, "")
    else:
        place = _PLACES.get(kind) or one_line(record.get("topic", kind))
    return place + (" in sub-agent" if "agent" in record else "")


class HitsView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._matches = self._hits = 0
        self._sessions: set[object] = set()
        self._started = False

    def add(self, record: Record) -> list[str]:
        style, spans = self.style, spans_by_field(record)
        if spans:
            self._hits += 1
            self._matches += sum(map(len, spans.values()))
            self._sessions.add(record.get("session"))
            room = style.line_width - 2
            body = [
                line
                for field, text in readable(record)
                if field in spans
                for line in matching_lines(text, spans[field], style, room)
            ]
        elif record["kind"] in ("prompt", "reply"):
            body = prose.paragraphs(record.get("text", ""), style, 2, style.dim)
        else:
            body = prose.excerpt(record.get("detail") or record.get("text", ""), style, 2, 3, style.dim)
        if not body and not spans:
            return []
        gap, self._started = [""] * self._started, True
        return [*gap, self._header(record, bool(spans)), *prose.indented(body, "  ")]

    def close(self) -> list[str]:
        if not self._hits:
            return []
        matches, sessions = (
            words.counted(self._matches, "match", "matches"),
            words.counted(len(self._sessions), "session"),
        )
        return ["", self.style.bold(f"{matches} in {sessions}")]

    def _header(self, record: Record, is_hit: bool) -> str:
        style = self.style
        when, session = words.moment(record.get("ts", "")), words.short_id(record)
        turn = f"turn {record['turn']}" if "turn" in record else ""
        room = style.line_width - len(when + session + turn) - 8
        place = cut(place_of(record), max(room - 10, 10))
        project = cut(words.project_name(record), max(room - width(place), 8))
        parts = [
            (when, style.dim),
            (project, style.accent),
            (session, style.notice),
            (turn, style.dim),
            (place, style.bold),
        ]
        return "  ".join((paint if is_hit else style.dim)(text) for text, paint in parts if text)
