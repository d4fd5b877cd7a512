"""A session as a document: its facts, a table of its turns, the turns, and what they used."""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby

from cctools.records import Record, local_time, ms_between, without_empty
from cctools.render import words
from cctools.render.calls import tool_name
from cctools.render.pages.calls import CallDrawer
from cctools.render.pages.markup import Column, Markup
from cctools.render.pages.section import Section, gist
from cctools.render.pages.stats import token_table
from cctools.render.pages.threads import Step, by_turn, threaded
from cctools.render.style import ALARMS, Style
from cctools.stages.summary import Summary
from cctools.stages.tally import Tally
from cctools.stages.turns import turns

_NOTE_LENGTH = 200
_OPEN_CONTENTS_ROWS = 12
_WRITTEN_TOPICS = ("task", "summary", "recap", "feedback", "message")
_TURN_COLUMNS = (
    Column("Turn", number=True),
    Column("Time", minor=True),
    Column("Begins", wide=True),
    Column("Calls", number=True, minor=True),
    Column("Took", number=True),
    Column("Cost", number=True, minor=True),
)


class _SessionSection(Section):
    per_session = True

    def __init__(self, markup: Markup, style: Style) -> None:
        super().__init__(markup, style)
        self._day = ""

    def _time(self, ts: str) -> str:
        """With the day, when that has changed."""
        day, self._day = self._day, words.day(ts) or self._day
        return words.clock(ts) if self._day == day else f"{self._day} {words.clock(ts)}"

    def _facts(self, session: Record, models: list[str], tools: Counter[str]) -> str:
        markup, start, end = self.markup, session.get("start", ""), session.get("end", "")
        zone = start and local_time(start).strftime(" %Z")
        used = ", ".join(f"{tool_name({'tool': name})} {count:,}" for name, count in tools.most_common(5))
        more = ", …" * (len(tools) > 5)
        tokens = words.all_tokens(session)
        return markup.facts(
            [
                ("Project", markup.code(words.home_relative(session.get("project", "")))),
                ("Branch", markup.code(session.get("branch", ""))),
                ("Session", markup.code(session.get("session", ""))),
                ("Time", markup.text(words.span(start, end) + zone)),
                ("Duration", start and end and words.duration(ms_between(start, end))),
                ("Tokens", words.compact(tokens) if tokens else ""),
                ("Cost", markup.text(words.cost(session))),
                ("Models", markup.text(", ".join(models))),
                ("Prompts", f"{session['prompts']:,}" if session.get("prompts") else ""),
                ("Tool calls", markup.text(used and f"{tools.total():,} ({used}{more})")),
            ]
        )

    def _contents(self, entries: list[tuple[Record, str]]) -> str:
        """Of `turn` records and their anchors."""
        markup, rows = self.markup, []
        said = "reply" if self.style.show == "replies" else "prompt"
        for turn, anchor in entries:
            rows.append(
                [
                    str(turn.get("turn", "")),
                    words.clock(turn.get("ts", ""))[:5],
                    markup.link(gist(turn.get(said, ""), 90) or f"(no {said})", "#" + anchor),
                    f"{turn['calls']:,}" if turn.get("calls") else "",
                    words.duration(turn["ms"]) if turn.get("ms") else "",
                    markup.text(words.cost(turn)),
                ]
            )
        head = (markup.strong(words.counted(len(rows), "turn")), "", "")
        table = self.table(_TURN_COLUMNS, rows)
        return markup.fold(head, table, "plain", len(rows) <= _OPEN_CONTENTS_ROWS) if len(rows) > 1 else ""

    def _turn_heading(self, number: object, ts: str) -> tuple[str, str]:
        name = f"Turn {number}".strip()
        anchor = self.markup.anchor(name)
        return self.markup.heading(2, name, anchor, self._time(ts)), anchor


class ConversationSection(_SessionSection):
    def __init__(self, markup: Markup, style: Style) -> None:
        super().__init__(markup, style)
        self._calls = CallDrawer(markup, style)
        self._models: dict[str, Tally] = {}
        self._summary = Summary("")
        self._running: list[Record] = []  # Live calls that wait for their results.
        self._turn = 0

    def title(self, records: list[Record]) -> str:
        name = next((record.get("text", "") for record in records if record["kind"] == "title"), "")
        return gist(name, 200) or f"Session {words.short_id(records[0])}".strip()

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        summary = self._summary
        summary.session = records[0].get("session", "") if first else summary.session
        for record in records:
            summary.add(record)
            if record["kind"] == "usage":
                self._models.setdefault(record.get("model", "unknown"), Tally()).add(record)
        self.entry = summary.record()
        steps = threaded([*self._running, *filter(self.style.shows, records)])
        self._running = []
        while not last and steps and _is_running(steps[-1]):
            self._running.insert(0, steps.pop().record)
        body, anchors = self._turns(steps)
        if not first:
            head = ""
        elif last:
            tools = Counter(record.get("tool", "") for record in records if record["kind"] == "call")
            head = self._facts(self.entry, list(self._models), tools)
            numbered = {turn.get("turn"): turn for turn in turns(records) if "continued" not in turn}
            head += self._contents([(numbered[n], anchor) for n, anchor in anchors if n in numbered])
        else:  # More is to come, so no sum is known yet.
            known = {name: getattr(summary, name) for name in ("project", "branch", "session", "start")}
            head = self._facts(known, [], Counter())
        sums = [{"kind": "stat", "model": model, **tally.fields()} for model, tally in self._models.items()]
        return head + body + (token_table(self.markup, sums) if last else "")

    def _turns(self, steps: list[Step]) -> tuple[str, list[tuple[int, str]]]:
        parts, anchors = [], []
        for position, (number, own) in enumerate(by_turn(steps, self._turn)):
            if position:
                self._turn = number
                heading, anchor = self._turn_heading(self._turn, own[0].record.get("ts", ""))
                anchors.append((self._turn, anchor))
                parts.append(heading)
            parts.append(self.in_groups(own, self._exchange))
        return "".join(parts), anchors

    def _exchange(self, steps: list[Step]) -> str:
        markup, parts = self.markup, []
        for is_prompt, run in groupby(steps, lambda step: step.record["kind"] == "prompt"):
            own = list(run)
            body = "".join(map(self._step, own))
            if is_prompt:
                parts.append(markup.message("User", "", body))
            elif spoken := [step.record for step in own if step.record["kind"] != "note"]:
                model = next((record["model"] for record in spoken if "model" in record), "")
                aside = markup.phrases([words.clock(spoken[0].get("ts", "")), model])
                parts.append(markup.message("Assistant", aside, body))
            else:
                parts.append(body)
        return "".join(parts)

    def _step(self, step: Step) -> str:
        markup, record = self.markup, step.record
        kind, text = record["kind"], record.get("text", "")
        if kind == "prompt":
            return markup.typed(text)
        if kind == "reply":
            return markup.prose(text)
        if kind in ("thinking", "note"):
            return self._note(record.get("topic") or kind, text)
        work = "".join(map(self._step, step.below))
        count = sum(below.record["kind"] == "call" for below in step.below)
        calls = words.counted(count, "call") if count else ""
        if kind == "agent":
            name = gist(text, 90) if record.get("topic") == "task" else record["agent"]
            return markup.fold((markup.strong("Sub-agent"), markup.text(name), calls), work, "agent")
        said = (below.record.get("text", "") for below in step.below if below.record["kind"] != "result")
        return self._calls.call(record, step.result, work, frozenset(filter(None, said)), calls)

    def _note(self, topic: str, text: str) -> str:
        markup, line = self.markup, gist(text, _NOTE_LENGTH)
        is_whole = line == text.strip()
        if topic == "notification" and (summary := re.search(r"<summary>([^<]*)", text)):
            line, is_whole = gist(summary[1], _NOTE_LENGTH), False
        if is_whole:
            body = ""
        elif topic == "thinking" or topic in _WRITTEN_TOPICS:
            body = markup.prose(text)
        else:
            body = self._calls.block(text)
        name = gist(topic, 40).capitalize()
        lead = markup.toned(name + ":", "bad" if topic == "error" else "notice" if topic in ALARMS else "dim")
        shown = topic in ("feedback", "error")
        # The first words stand for the text only where it is folded away.
        detail = "" if body and (shown or not markup.can_fold) else markup.text(line)
        return markup.fold((lead, detail, ""), body, "note", shown)


def _is_running(step: Step) -> bool:
    return step.record["kind"] == "call" and not step.result and not step.below


class TurnsSection(_SessionSection):
    def title(self, records: list[Record]) -> str:
        return gist(records[0].get("title", ""), 200) or f"Session {words.short_id(records[0])}".strip()

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        parts, entries, tally = [], [], Tally()
        tools: Counter[str] = Counter()
        for turn in records:
            heading, anchor = self._turn_heading(turn.get("turn", ""), turn.get("ts", ""))
            parts += [heading, self.markup.group(self._turn(turn))]
            entries.append((turn, anchor))
            tally.add(turn)
            tools.update({name: n for name, n in turn.get("tools", {}).items() if isinstance(n, int)})
        if not first:
            return "".join(parts)
        known = {name: records[0].get(name, "") for name in ("project", "branch", "session")}
        if not last:
            return self._facts(known, [], Counter()) + "".join(parts)
        times = [turn[name] for turn in records for name in ("ts", "end") if name in turn]
        known |= {"start": min(times, default=""), "end": max(times, default=""), **tally.fields()}
        prompts = sum("prompt" in turn for turn in records)
        self.entry = without_empty({"kind": "session", "prompts": prompts, "calls": tools.total(), **known})
        models = dict.fromkeys(str(model) for turn in records for model in turn.get("models", ()))
        return self._facts(known, list(models), tools) + self._contents(entries) + "".join(parts)

    def _turn(self, turn: Record) -> str:
        markup, show, parts = self.markup, self.style.show, []
        if "prompt" in turn and show != "replies":
            parts.append(markup.message("User", "", markup.typed(turn["prompt"])))
        if "reply" in turn and show != "prompts":
            parts.append(markup.message("Assistant", "", markup.prose(turn["reply"])))
        if self.style.shows_tools:
            used = ", ".join(f"{tool_name({'tool': name})} {n}" for name, n in turn.get("tools", {}).items())
            sums = words.token_parts(turn) if words.all_tokens(turn) else []
            took = words.duration(turn["ms"]) if turn.get("ms") else ""
            notes = [used and f"Tools: {used}", *sums, took, turn.get("status", "")]
            parts.append(markup.remark(markup.phrases(notes)))
        return "".join(parts)
