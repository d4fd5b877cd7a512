"""What the filters found in sessions: tool calls and findings, each under its session."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from cctools.records import Record
from cctools.render import words
from cctools.render.calls import tool_name
from cctools.render.findings import tally
from cctools.render.pages.calls import CallDrawer
from cctools.render.pages.markup import Markup
from cctools.render.pages.section import Section, gist
from cctools.render.style import Style
from cctools.render.tools import commit_text, outcome_facts, outcomes

_SEVERITY_TONES = {"critical": "bad", "warning": "notice"}


class _BySession(Section):
    most_held = 5000

    def __init__(self, markup: Markup, style: Style) -> None:
        super().__init__(markup, style)
        self._place: object = None
        self.calls = CallDrawer(markup, style)
        self.counts: Counter[str] = Counter()

    def item(self, record: Record) -> str:
        raise NotImplementedError

    def total(self) -> str:
        raise NotImplementedError

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        markup, parts = self.markup, []
        for place, run in groupby(
            records, lambda record: (record.get("session"), words.day(record.get("ts", "")))
        ):
            own = list(run)
            if place != self._place and place[0]:
                aside = markup.phrases([words.project_name(own[0]), own[0].get("branch", ""), place[1]])
                parts.append(markup.heading(2, f"Session {words.short_id(own[0])}", aside=aside))
            self._place = place
            parts.append(self.in_groups(own, lambda group: "".join(map(self.item, group))))
        return "".join(parts) + (markup.remark(markup.text(self.total())) if last else "")


class ToolsSection(_BySession):
    def __init__(self, markup: Markup, style: Style) -> None:
        super().__init__(markup, style)
        self._prompt = ""

    def title(self, records: list[Record]) -> str:
        path = words.project_relative(records[0].get("path", ""), records[0])
        return f"Changes to {words.home_relative(path)}" if path else "Tool calls"

    def draw(self, records: list[Record], first: bool, last: bool) -> str:
        self.counts += outcomes(records)
        if records and "path" not in records[0]:  # Calls arrive as they end, and commits later still.
            ranks = {
                session: at for at, session in enumerate(dict.fromkeys(r.get("session") for r in records))
            }
            records = sorted(records, key=lambda r: (ranks[r.get("session")], r.get("ts", ""), "agent" in r))
        return super().draw(records, first, last)

    def item(self, record: Record) -> str:
        markup, clock = self.markup, words.clock(record.get("ts", ""))
        if record["kind"] == "commit":
            return markup.fold((markup.strong("Commit"), markup.text(commit_text(record)), clock), "", "call")
        earlier, self._prompt = self._prompt, record.get("prompt", "")
        asked = (
            markup.message("User", "", markup.typed(self._prompt))
            if self._prompt not in ("", earlier)
            else ""
        )
        return asked + self.calls.call(record, record, aside=f"{'sub-agent' * ('agent' in record)} {clock}")

    def total(self) -> str:
        return words.SEPARATOR.join(filter(None, outcome_facts(self.counts)))


class FindingsSection(_BySession):
    def title(self, records: list[Record]) -> str:
        return "Review"

    def item(self, record: Record) -> str:
        markup, severity = self.markup, record.get("severity", "")
        if "topic" in record:  # A part of a model's report.
            used = [record.get("model", ""), *words.token_parts(record)] if words.all_tokens(record) else []
            heading = markup.heading(3, gist(record["topic"], 80).capitalize())
            return heading + markup.prose(record.get("text", "")) + markup.remark(markup.phrases(used))
        self.counts[severity] += 1
        facts = [
            record.get("rule", ""),
            tool_name(record) if "tool" in record else "",
            "sub-agent" * ("agent" in record),
            f"turn {record['turn']}" if "turn" in record else "",
            words.clock(record.get("ts", "")),
            record.get("model", ""),
        ]
        lead = markup.toned(severity.upper(), _SEVERITY_TONES.get(severity, "dim"))
        body = self.calls.block(record.get("evidence", "")) + markup.remark(markup.phrases(facts))
        role = "failed" if severity == "critical" else "call"
        return markup.fold((lead, markup.strong(record.get("text", "")), ""), body, role, shown=True)

    def total(self) -> str:
        return tally(self.counts) if self.counts else ""
