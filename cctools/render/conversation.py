"""A session as it reads: who said what, the calls between, and sub-agents set off to the side."""

from __future__ import annotations

import re
import time

from cctools.records import QUIET_SECONDS, Record, epoch, ms_between
from cctools.render import calls, prose, words
from cctools.render.cells import cut, one_line
from cctools.render.style import ALARMS, Style
from cctools.render.view import View
from cctools.stages.summary import Summary

_NOTE_LINES = {"command": 6, "shell": 10, "task": 3, "message": 4, "error": 4, "feedback": 20}
_RESTAMP_MS = 120_000
_RUNNING_SECONDS = 600
_MOST_WAITING_CALLS = 64


def _label(launch: Record) -> str:
    kind = launch.get("input", {}).get("subagent_type") or calls.tool_name(launch)
    return f"{kind}: {launch.get('detail', '')}"


class ConversationView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._lines: list[str] = []
        self._session: str | None = None
        self._summaries: dict[str, Summary] = {}
        self._announced = self._live = self._results_come = False
        self._day = self._speaker = self._stamped = self._last_block = ""
        self._waiting: dict[str, Record] = {}  # Calls that have yet to be shown.
        self._shown_early: dict[str, Record] = {}  # Calls shown without their outcome.
        self._branches: list[tuple[str, str]] = []  # Open sub-agents and their calls, outermost first.
        self._labels: dict[str, str] = {}

    def add(self, record: Record) -> list[str]:
        kind, session = record["kind"], record.get("session", "")
        if session != self._session:
            self._leave_session(summarize=not self._live)
            self._session, self._announced = session, False
        if session not in self._summaries:
            self._summaries[session] = Summary(session)
        self._summaries[session].add(record)
        if self.style.shows(record):
            self._announce(record)
            if kind == "result":
                self._result(record)
            elif kind == "call":
                self._call(record)
            else:
                self._enter(record)
                self._text(record)
        elif record.get("topic") == "turn_end":
            self._show_waiting()
        return self._take()

    def pause(self, waited: float) -> list[str]:
        self._live |= waited >= QUIET_SECONDS
        recent = any(
            time.time() - epoch(call["ts"]) < _RUNNING_SECONDS
            for call in self._waiting.values()
            if "ts" in call
        )
        if self._live or recent:
            self._show_waiting("pending")
        return self._take()

    def close(self) -> list[str]:
        self._leave_session(summarize=True)
        return self._take()

    def _take(self) -> list[str]:
        lines, self._lines = self._lines, []
        return lines

    @property
    def _indent(self) -> int:
        return 2 + 2 * len(self._branches)

    def _gutter(self) -> str:
        return "  " + self.style.agent("│ " * len(self._branches))

    def _block(self, name: str, lines: list[str]) -> None:
        """Lines of one sort stand together, apart from those of another."""
        tight = self._branches or self._last_block == "heading" or name == self._last_block != "text"
        self._lines += [] if tight else [""]
        self._lines += prose.indented(lines, self._gutter())
        self._last_block = name

    def _announce(self, record: Record) -> None:
        today = words.day(record.get("ts", ""))
        if not self._announced:
            title = self._summaries[record.get("session", "")].title.get("text")
            parts = [one_line(record.get("branch", "")), words.short_id(record) if title else "", today]
            name = title or f"Session {words.short_id(record)}".strip()
            self._lines += [""] if self._last_block else []
            self._lines += prose.banner(
                name, words.home_relative(record.get("project", "")), parts, self.style
            )
            self._announced, self._speaker, self._last_block = True, "", "banner"
        elif today != self._day and record["kind"] in ("prompt", "reply") and "agent" not in record and today:
            self._show_waiting()
            self._lines += ["", self.style.dim(f"── {today} ──")]
            self._speaker = ""
        else:
            return
        self._day = today

    def _heading(self, speaker: str, ts: str) -> None:
        if self._branches:
            return
        stale = ts and self._stamped and ms_between(self._stamped, ts) > _RESTAMP_MS
        if speaker == "User" or speaker != self._speaker or stale:
            paint = self.style.user if speaker == "User" else self.style.assistant
            self._lines += ["", (self.style.dim(f"[{words.clock(ts)}]") + " " if ts else "") + paint(speaker)]
            self._speaker, self._stamped, self._last_block = speaker, ts, "heading"

    def _enter(self, record: Record) -> None:
        """Open and close sub-agents' branches until the record's own is the innermost."""
        agent, parent = record.get("agent", ""), record.get("parent", "")
        if agent == (self._branches[-1][0] if self._branches else ""):
            return
        launch = self._waiting.pop(parent, None) or self._shown_early.get(parent)
        self._show_waiting(keep=True)
        inside = agent if agent in dict(self._branches) else (launch or {}).get("agent", "")
        while self._branches and self._branches[-1][0] != inside:
            self._close_branch("")
        if agent and agent != inside:
            if launch:
                self._shown_early[parent] = launch
                self._labels[agent] = _label(launch)
                self._heading("Assistant", launch.get("ts", ""))
            label = cut(
                one_line(self._labels.get(agent) or f"Agent {agent}"),
                self.style.line_width - self._indent - 2,
            )
            self._block("branch", [self.style.agent("┌ " + label)])
            self._branches.append((agent, parent))

    def _close_branch(self, ending: str) -> None:
        self._branches.pop()
        self._lines.append(self._gutter() + self.style.agent("└") + (ending and " " + ending))
        self._last_block = "branch end"

    def _text(self, record: Record) -> None:
        style, kind, text = self.style, record["kind"], record.get("text", "")
        if kind != "note":
            self._show_waiting(keep=kind != "prompt")
            self._heading("User" if kind == "prompt" else "Assistant", record.get("ts", ""))
        if kind == "prompt":
            self._block("text", prose.paragraphs(text, style, self._indent))
        elif kind == "thinking":
            self._block("text", prose.paragraphs("Thinking: " + text, style, self._indent, style.dim))
        elif kind == "note":
            self._note(record.get("topic", ""), text)
        elif self._branches and not style.full:
            self._block("text", prose.excerpt(text, style, self._indent, 4))
        else:
            self._block("text", prose.markdown(text, style, self._indent))

    def _note(self, topic: str, text: str) -> None:
        style = self.style
        if topic == "notification" and not style.full and (summary := re.search(r"<summary>([^<]*)", text)):
            text = summary[1]
        paint = style.bad if topic == "error" else style.notice if topic in ALARMS else style.dim
        lead = (
            "" if topic in ("command", "shell", "interrupt", "compaction", "error", "task") else topic + ": "
        )
        if topic in ("recap", "feedback"):
            lines = prose.paragraphs(lead + text, style, self._indent + 2, paint)
        else:
            lines = prose.excerpt(lead + text, style, self._indent + 2, _NOTE_LINES.get(topic, 2), paint)
        if lines:
            self._block("note", [paint("» ") + lines[0], *prose.indented(lines[1:], "  ")])

    def _call(self, record: Record) -> None:
        self._waiting[record.get("id", "")] = record
        if len(self._waiting) > _MOST_WAITING_CALLS or "id" not in record:
            self._show_waiting()

    def _result(self, result: Record) -> None:
        call_id, self._results_come = result.get("id", ""), True
        call = self._waiting.pop(call_id, None) or self._shown_early.pop(call_id, {})
        if call and "launched" in result:  # A background agent speaks after its call has ended.
            self._labels[result["launched"]] = _label(call)
        if call_id in (parent for _, parent in self._branches if parent):
            self._show_waiting(keep=True)
            while self._branches[-1][1] != call_id:
                self._close_branch("")
            self._close_branch(calls.call_line(call, result, self.style, self._indent))
            self._lines += self._under(call, result)
        else:
            self._enter(result)
            self._show_call(call, result)

    def _under(self, call: Record, result: Record) -> list[str]:
        return prose.indented(
            calls.outcome_lines(call, result, self.style, self._indent + 4), self._gutter() + "    "
        )

    def _show_call(self, call: Record, result: Record) -> None:
        self._heading("Assistant", (call or result).get("ts", ""))
        self._block("call", [calls.call_line(call, result, self.style, self._indent)])
        self._lines += self._under(call, result)

    def _show_waiting(self, status: str = "", keep: bool = False) -> None:
        """Show the calls that have no result yet. With `keep`, theirs is expected soon, and they wait on."""
        if keep and self._results_come:
            return
        waiting, self._waiting = self._waiting, {}
        for call_id, call in waiting.items():
            self._shown_early[call_id] = call
            self._enter(call)
            self._show_call(call, {"status": status})
        while len(self._shown_early) > 16 * _MOST_WAITING_CALLS:
            del self._shown_early[next(iter(self._shown_early))]

    def _leave_session(self, summarize: bool) -> None:
        if self._session is None:
            return
        self._show_waiting()
        while self._branches:
            self._close_branch("")
        if not summarize:
            return
        summary = self._summaries[self._session]
        if summary.tally and (self._announced or not any(summary.counts.values())):
            if not self._announced:
                self._announce(summary.record())
            total = summary.record()
            counts = [
                words.counted(total[name], noun)
                for name, noun in (("prompts", "prompt"), ("calls", "tool call"))
                if total[name]
            ]
            elapsed = words.duration(ms_between(summary.start, summary.end)) if summary.start else ""
            lines = [
                *prose.facts([*counts, elapsed], self.style),
                *prose.facts(words.token_parts(total), self.style),
            ]
            self._lines += [
                "",
                *map(self.style.dim, lines + prose.facts([words.unpriced_note(total)], self.style)),
            ]
        del self._summaries[self._session]
        self._session = None
