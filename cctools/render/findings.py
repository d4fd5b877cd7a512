"""Findings under their session's name, and a model's report under its heads."""

from __future__ import annotations

from collections import Counter

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.calls import tool_name
from cctools.render.cells import one_line, pad
from cctools.render.style import Style
from cctools.render.view import View
from cctools.stages.places import from_home

_MARGIN = " " * len("CRITICAL  ")
_EVIDENCE_LINES = 3


def tally(found: Counter[str]) -> str:
    parts = [
        found["critical"] and f"{found['critical']:,} critical",
        found["warning"] and words.counted(found["warning"], "warning"),
        found["info"] and f"{found['info']:,} info",
    ]
    return ", ".join(part for part in parts if part) or "no findings"


class FindingsView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._session: str | None = None

    def add(self, record: Record) -> list[str]:
        body = self._part(record) if "topic" in record else self._finding(record)
        return [*self._heading(record), "", *body]

    def _heading(self, record: Record) -> list[str]:
        if record.get("session", "") == self._session:
            return []
        gap, self._session = [""] * (self._session is not None), record.get("session", "")
        parts = [one_line(record.get("branch", "")), words.day(record.get("ts", ""))]
        title = f"Review of session {words.short_id(record)}" if self._session else "Review"
        return gap + prose.banner(title, words.home_relative(record.get("project", "")), parts, self.style)

    def _finding(self, record: Record) -> list[str]:
        style, severity, indent = self.style, one_line(record.get("severity", "")), len(_MARGIN)
        paint = {"critical": style.match, "warning": style.notice}.get(severity, style.dim)
        first, *rest = prose.paragraphs(record.get("text", ""), style, indent, style.bold)
        evidence = words.project_relative(record.get("evidence", ""), record)
        if from_home(evidence) not in record.get("text", ""):
            lines = prose.paragraphs(evidence, style, indent)
            cut_off = not style.full and len(lines) > _EVIDENCE_LINES + 1
            rest += [*lines[:_EVIDENCE_LINES], style.dim("…")] if cut_off else lines
        facts = [
            one_line(record.get("rule", "")),
            tool_name(record) if "tool" in record else "",
            "sub-agent" * ("agent" in record),
            f"turn {record['turn']}" if "turn" in record else "",
            words.clock(record.get("ts", "")),
            one_line(record.get("model", "")),
            one_line(record.get("call", "")) * style.full,
        ]
        rest += map(style.dim, prose.facts(facts, style, indent))
        return [paint(pad(severity.upper(), indent)) + first, *prose.indented(rest, _MARGIN)]

    def _part(self, record: Record) -> list[str]:
        style = self.style
        lines = prose.markdown(record.get("text", ""), style, 2)
        if record["topic"] == "overall assessment":
            used = words.token_parts(record) if words.all_tokens(record) else []
            facts = [one_line(record.get("rule", "")), one_line(record.get("model", "")), *used]
            lines += ["", *map(style.dim, prose.facts(facts, style, 2))]
        return [style.accent(one_line(record["topic"]).capitalize()), *prose.indented(lines, "  ")]
