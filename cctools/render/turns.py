"""Turns: each prompt with its answer, its tools and its tokens."""

from __future__ import annotations

from cctools.records import QUIET_SECONDS, Record, ms_before
from cctools.render import prose, words
from cctools.render.calls import tool_name
from cctools.render.cells import one_line
from cctools.render.style import Style
from cctools.render.view import View
from cctools.stages.tally import Tally


class TurnsView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._held: list[Record] = []  # One session's, since its header gives their time span.
        self._session: object = self
        self._day = ""
        self._tally = Tally()
        self._turns = 0
        self._sessions: set[object] = set()

    def add(self, record: Record) -> list[str]:
        lines = self._draw() if self._held and record.get("session") != self._held[0].get("session") else []
        self._held.append(record)
        return lines

    def pause(self, waited: float) -> list[str]:
        # Each turn of a live stream comes alone, and a listing in a burst.
        return self._draw() if waited >= QUIET_SECONDS else []

    def close(self) -> list[str]:
        lines, total = self._draw(), self._tally.fields()
        sessions = f" in {words.counted(len(self._sessions), 'session')}" if len(self._sessions) > 1 else ""
        parts = [
            f"Total: {words.counted(self._turns, 'turn')}{sessions}",
            *(words.token_parts(total) if self._tally else ()),
        ]
        notes = prose.facts([words.unpriced_note(total)], self.style)
        return [
            *lines,
            "",
            *map(self.style.bold, prose.facts(parts, self.style)),
            *map(self.style.dim, notes),
        ]

    def _draw(self) -> list[str]:
        turns, self._held, lines = self._held, [], []
        if turns and turns[0].get("session") != self._session:
            first = turns[0]
            times = [turn[name] for turn in turns for name in ("ts", "end") if name in turn]
            name = words.short_id(first) if "title" in first else ""
            parts = [
                one_line(first.get("branch", "")),
                name,
                words.span(min(times, default=""), max(times, default="")),
            ]
            project = words.home_relative(first.get("project", ""))
            lines += [""] * bool(self._sessions)
            lines += prose.banner(
                first.get("title") or f"Session {words.short_id(first)}", project, parts, self.style
            )
            self._session, self._day = first.get("session"), words.day(min(times, default=""))
            self._sessions.add(self._session)
        for turn in turns:
            self._tally.add(turn)
            self._turns += "continued" not in turn
            lines += self._turn(turn)
        return lines

    def _turn(self, turn: Record) -> list[str]:
        style, ts, lines = self.style, turn.get("ts", ""), []
        if ts and words.day(ts) != self._day:
            self._day = words.day(ts)
            lines += ["", style.dim(f"── {self._day} ──")]
        if "prompt" in turn and style.show != "replies":
            number = style.dim(f"  turn {turn['turn']}") if "turn" in turn else ""
            lines += ["", self._stamp(ts) + style.user("User") + number]
            lines += prose.indented(prose.paragraphs(turn["prompt"], style, 2), "  ")
        if style.show == "prompts":
            return lines
        if "reply" in turn:
            answered = ts and ms_before(ts, -turn.get("latency_ms", 0))
            lines += ["", self._stamp(answered) + style.assistant("Assistant")]
            lines += prose.indented(prose.markdown(turn["reply"], style, 2), "  ")
        if style.shows_tools and (notes := self._notes(turn)):
            lines += ["", *prose.indented(map(style.dim, notes), "  ")]
        return lines

    def _stamp(self, ts: str) -> str:
        return self.style.dim(f"[{words.clock(ts)}]") + " " if ts else ""

    def _notes(self, turn: Record) -> list[str]:
        tools = ", ".join(
            f"{tool_name({'tool': name})}({one_line(count)})" for name, count in turn.get("tools", {}).items()
        )
        parts = (
            [*words.token_parts(turn), words.duration(turn.get("ms", 0))] if words.all_tokens(turn) else []
        )
        lines = prose.facts([tools and f"Tools: {tools}"], self.style, 2)
        return lines + prose.facts([*parts, one_line(turn.get("status", ""))], self.style, 2)
