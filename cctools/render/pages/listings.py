"""Lists in a document: sessions, search hits, and records of a kind that has no section of its own."""

from __future__ import annotations

import re

from cctools.records import Record
from cctools.render import words
from cctools.render.formats.data import as_text
from cctools.render.hits import place_of, spans_by_field
from cctools.render.pages.calls import CallDrawer
from cctools.render.pages.markup import Column, Markup, Pieces
from cctools.render.pages.section import Section, gist, place
from cctools.render.style import Style
from cctools.stages.grep import readable

_SESSION_COLUMNS = (
    Column("Last active"),
    Column("Title", wide=True),
    Column("Project", wide=True, minor=True),
    Column("ID", minor=True),
    *(Column(title, number=True, minor=True) for title in ("Prompts", "Calls", "Tokens")),
    Column("Cost", number=True),
)
_MOST_PASSAGES = 6
_AROUND_A_MATCH = 120
_LONGEST_CELL = 120
_MOST_COLUMNS = 8


class SessionsSection(Section):
    def title(self, records: list[Record]) -> str:
        return "Sessions"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        markup, sessions = self.markup, [record for record in records if record["kind"] == "session"]
        ends = [session[name] for session in sessions for name in ("start", "end") if name in session]
        lead = [words.counted(len(sessions), "session"), words.span(min(ends), max(ends)) if ends else ""]
        totals = (
            markup.remark(markup.phrases([*words.token_parts(total), words.unpriced_note(total)]))
            for total in records
            if total["kind"] == "stat"
        )
        table = self.table(_SESSION_COLUMNS, list(map(self._row, sessions)))
        return (table and markup.remark(markup.phrases(lead)) + table) + "".join(totals)

    def _row(self, session: Record) -> list[str]:
        markup, file = self.markup, as_text(session.get("export", ""))
        title = gist(session.get("title", ""), 120) or f"Session {words.short_id(session)}"
        return [
            words.moment(session.get("end", "")),
            markup.link(title, file) if re.fullmatch(r"\w[\w-]*\.\w+|#[\w-]+", file) else markup.text(title),
            markup.text(words.project_name(session)),
            markup.code(words.short_id(session)),
            f"{session.get('prompts', 0):,}",
            f"{session.get('calls', 0):,}",
            words.compact(words.all_tokens(session)),
            markup.text(words.cost(session)),
        ]


def _reach(text: str, start: int, end: int, lines: int) -> tuple[int, int]:
    """From the line of a match, and `lines` more each way."""
    room = _AROUND_A_MATCH * (1 + 2 * lines)
    before = "\n".join(text[max(start - room, 0) : start].split("\n")[-1 - lines :])
    after = "\n".join(text[end : end + room].split("\n")[: 1 + lines])
    return start - len(before), end + len(after)


def _passages(text: str, spans: list[tuple[int, int]], lines: int) -> list[list[Pieces]]:
    groups: list[tuple[int, list[tuple[int, int]]]] = []
    reached = -1
    for start, end in sorted(spans):
        if start < min(end, len(text)):
            begin, stop = _reach(text, start, end, lines)
            if begin > reached:
                groups.append((begin, []))
            groups[-1][1].append((start, end))
            reached = stop
    passages = []
    for position, own in groups:
        pieces = [("…", False)] if position and text[position - 1] != "\n" else []
        for start, end in own:
            pieces += [(text[position:start], False), (text[max(start, position) : end], True)]
            position = max(end, position)
        stop = _reach(text, position, position, lines)[1]
        pieces.append((text[position:stop] + "…" * (text[stop : stop + 1] not in ("", "\n")), False))
        passage: list[Pieces] = [[]]
        for piece, is_match in pieces:
            head, *rest = piece.split("\n")
            passage[-1].append((head, is_match))
            passage += [[(line, is_match)] for line in rest]
        passages.append(passage)
    return passages


class HitsSection(Section):
    most_held = 100

    def __init__(self, markup: Markup, style: Style) -> None:
        super().__init__(markup, style)
        self._matches = 0
        self._sessions: set[object] = set()

    def title(self, records: list[Record]) -> str:
        return "Search results"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        body = self.markup.group("".join(map(self._hit, records)))
        matches, sessions = words.counted(self._matches, "match", "matches"), len(self._sessions)
        total = f"{matches} in {words.counted(sessions, 'session')}" if last and self._matches else ""
        return body + self.markup.remark(total)

    def _hit(self, record: Record) -> str:
        markup, spans = self.markup, spans_by_field(record)
        if not spans:  # It only stands near a match.
            text = gist(record.get("detail") or record.get("text") or record.get("prompt", ""), 300)
            head = (markup.toned(place_of(record) + ":", "dim"), markup.text(text), "")
            return text and markup.fold(head, "", "note")
        self._matches += sum(map(len, spans.values()))
        self._sessions.add(record.get("session"))
        passages = [
            passage
            for field, text in readable(record)
            for passage in _passages(text, spans.get(field, []), self.style.lines)
        ]
        shown = passages if self.style.full else passages[:_MOST_PASSAGES]
        gap: list[Pieces] = [[("⋮", False)]] if self.style.lines else []
        lines = [line for passage in shown for line in (*gap, *passage)][len(gap) :]
        if more := len(passages) - len(shown):
            lines.append([(f"… {words.counted(more, 'more passage')}", False)])
        head = (markup.strong(place_of(record)), markup.phrases(place(record)), "")
        return markup.fold(head, markup.marked(lines), "plain", shown=True)


class OtherSection(Section):
    """A table if the records fit one, and else each record with all its fields."""

    most_held = 5000

    def title(self, records: list[Record]) -> str:
        return f"{gist(records[0]['kind'], 60).capitalize()} records"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        markup = self.markup
        rows = [{name: value for name, value in record.items() if name != "kind"} for record in records]
        names = list(dict.fromkeys(name for row in rows for name in row))
        cells = (
            [[as_text(row.get(name, "")) for name in names] for row in rows]
            if 0 < len(names) <= _MOST_COLUMNS
            else []
        )
        if len(cells) > 1 and all(
            len(cell) <= _LONGEST_CELL and "\n" not in cell for row in cells for cell in row
        ):
            numbers = [all(type(row.get(name, 0)) in (int, float) for row in rows) for name in names]
            columns = [
                Column(name, number, wide=not number) for name, number in zip(names, numbers, strict=True)
            ]
            return self.table(columns, [list(map(markup.text, row)) for row in cells])
        values = CallDrawer(markup, self.style).values
        return "".join(
            markup.fold(
                (markup.strong(record["kind"]), markup.phrases(place(record)), ""), values(row), "call", True
            )
            for record, row in zip(records, rows, strict=True)
        )
