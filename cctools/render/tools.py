"""Tool calls and commits, session by session and in the order they began."""

from __future__ import annotations

import re
from collections import Counter

from cctools.records import QUIET_SECONDS, Record
from cctools.render import calls, prose, words
from cctools.render.cells import cut, one_line, pad, width
from cctools.render.style import Style
from cctools.render.view import View

_BULKY = ("input", "text", "diff")
_UNFINISHED = ("denied", "interrupted", "pending")
_WIDEST_NAME = 24
_WIDEST = 160
_UNBOUNDED = 100  # In a file or a pipe.


def failure_of(tool: Record) -> str:
    """One line on why a call failed. After an exit code, the last line of the output says the most."""
    if tool.get("status") != "error":
        return ""
    text = re.sub(r"</?tool_use_error>", "", tool.get("text", "")).strip()
    first, _, rest = text.partition("\n")
    if rest and re.fullmatch(r"Exit code \d+", first):
        first += ": " + rest.rpartition("\n")[2].strip()
    return one_line(first[:400])


def session_banner(first: Record, parts: list[str], style: Style, title: str = "") -> list[str]:
    name = title or f"Session {words.short_id(first)}".strip()
    facts = [one_line(first.get("branch", "")), words.short_id(first) if title else "", *parts]
    return prose.banner(name, words.home_relative(first.get("project", "")), facts, style)


def commit_text(commit: Record) -> str:
    return one_line(f"{commit.get('id', '')[:7]} {commit.get('text', '')}")


def outcomes(records: list[Record]) -> Counter[str]:
    """How many calls have each status, with the commits and the lines changed."""
    counts = Counter(record.get("status", "") for record in records if record["kind"] == "tool")
    counts["calls"] = counts.total()
    for record in records:
        counts["commits"] += record["kind"] == "commit"
        counts["added"] += record.get("added", 0)
        counts["removed"] += record.get("removed", 0)
    return counts


def outcome_facts(counts: Counter[str]) -> list[str]:
    return [
        words.counted(counts["calls"], "call"),
        words.counted(counts["error"], "error"),
        *(f"{counts[status]:,} {status}" for status in _UNFINISHED if counts[status]),
        f"+{counts['added']:,} −{counts['removed']:,}" if counts["added"] or counts["removed"] else "",
        words.counted(counts["commits"], "commit") if counts["commits"] else "",
    ]


def spending(records: list[Record], sums: Record | None = None) -> list[str]:
    """A session's tokens and cost: its `sums`, or else the running totals that its calls carry."""
    last = max(records, key=lambda record: record.get("session_tokens", 0))
    tokens = words.all_tokens(sums) if sums else last.get("session_tokens", 0)
    sums = sums or ({"cost_usd": last["session_cost_usd"]} if "session_cost_usd" in last else {})
    return [f"{words.compact(tokens)} tokens" if tokens else "", words.cost(sums)]


class CallsView(View):
    """Calls arrive as they end, and commits later still, so they are held until the input ends or pauses."""

    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._held: dict[object, list[Record]] = {}
        self._session: object = self
        self._day = ""

    def draw(self, records: list[Record], opens: bool) -> list[str]:
        """One session's records, by time. `opens`: the lines above are not of this session."""
        raise NotImplementedError

    def add(self, record: Record) -> list[str]:
        if record["kind"] == "tool" and not self.style.full:
            failure = failure_of(record)
            kind = record.get("input", {}).get("subagent_type")
            record = {name: value for name, value in record.items() if name not in _BULKY}
            record["detail"] = record.get("detail", "")[:1000]
            if failure:
                record["text"] = failure
            if kind:
                record["input"] = {"subagent_type": kind}
        self._held.setdefault(record.get("session"), []).append(record)
        return []

    def pause(self, waited: float) -> list[str]:
        return self._draw_held() if waited >= QUIET_SECONDS else []

    def close(self) -> list[str]:
        return self._draw_held()

    def _draw_held(self) -> list[str]:
        held, self._held = self._held, {}
        lines: list[str] = []
        for session, records in held.items():
            records.sort(key=lambda record: (record.get("ts", ""), "agent" in record))
            if opens := session != self._session:
                lines += [""] * (self._session is not self)
                self._session, self._day = session, words.day(records[0].get("ts", ""))
            lines += self.draw(records, opens)
        return lines

    def new_day(self, record: Record) -> list[str]:
        if (day := words.day(record.get("ts", ""))) in ("", self._day):
            return []
        self._day = day
        return [self.style.dim(f"── {day} ──")]

    def under(self, tool: Record, indent: int) -> list[str]:
        """Why it failed, or for --show full, all of its input and output."""
        if self.style.full:
            return calls.outcome_lines(tool, tool, self.style, indent) if tool["kind"] == "tool" else []
        text = tool.get("text") if tool.get("status") == "error" else ""
        return [self.style.bad(cut(text, self.style.line_width - indent))] if text else []


class ToolsView(CallsView):
    """The columns are not measured from all the rows, so that live ones line up with those before."""

    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._name_width = 0
        self._outcomes: Counter[str] = Counter()

    def draw(self, records: list[Record], opens: bool) -> list[str]:
        style, lines = self.style, []
        self._outcomes += outcomes(records)
        widest = max(6, *(width(self._name(record)) for record in records))
        self._name_width = min(
            max(widest, 0 if opens else self._name_width), _WIDEST_NAME, style.line_width // 5
        )
        room = max(min(style.columns or _UNBOUNDED, _WIDEST) - self._name_width - 33, 8)
        if opens:
            lines += session_banner(records[0], [self._day, *spending(records)], style)
            titles = f"TIME        {'TOOL':{self._name_width}}  {'DETAIL':{room}} {'LINES':>10} {'TOOK':>7}"
            lines.append(style.dim(cut(titles, style.line_width)))
        for record in records:
            lines += self.new_day(record)
            lines.append(self._row(record, room))
            lines += prose.indented(self.under(record, 12), " " * 12)
        return lines

    def close(self) -> list[str]:
        lines = super().close()
        return [*lines, "", *map(self.style.bold, prose.facts(outcome_facts(self._outcomes), self.style))]

    @staticmethod
    def _name(record: Record) -> str:
        return "commit" if record["kind"] == "commit" else "↳" * ("agent" in record) + calls.tool_name(record)

    def _row(self, record: Record, room: int) -> str:
        style, status = self.style, record.get("status", "")
        lead = style.dim(f"{words.clock(record.get('ts', '')):8}") + "  "
        name = pad(cut(self._name(record), self._name_width), self._name_width)
        if record["kind"] == "commit":
            return lead + style.accent(f"● {name}  {cut(commit_text(record), room + 10)}")
        paint = calls.status_paint(status, style)
        lead += (
            f"{paint(calls.status_mark(status))} {(style.agent if 'agent' in record else style.bold)(name)}  "
        )
        if "added" in record or "removed" in record:
            added, removed = f"+{record.get('added', 0)}", f"−{record.get('removed', 0)}"
            note, painted = f"{added} {removed}", f"{style.good(added)} {style.bad(removed)}"
        else:
            note = status if status in _UNFINISHED else ""
            painted = paint(note)
        room += 10 - len(note)
        if style.line_width < 50:  # Only the detail fits.
            return (lead + calls.short_detail(record, style.line_width - self._name_width - 14)).rstrip()
        took = words.duration(record["ms"]).rjust(7) if "ms" in record else ""
        return f"{lead}{pad(calls.short_detail(record, room), room)} {painted} {style.dim(took)}".rstrip()
