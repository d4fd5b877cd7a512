"""Calls as a tree, with each sub-agent's as a branch of the call that launched it."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import calls, prose, words
from cctools.render.cells import cut, one_line
from cctools.render.style import Style
from cctools.render.tools import CallsView, commit_text, outcome_facts, outcomes, session_banner, spending
from cctools.stages.tally import Tally

_DEEPEST = 6


class FlowView(CallsView):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._tallies: dict[object, Tally] = {}
        self._titles: dict[object, str] = {}

    def add(self, record: Record) -> list[str]:
        kind, session = record["kind"], record.get("session")
        if kind == "title":
            self._titles[session] = record.get("text", "")
        elif kind == "usage":
            self._tallies.setdefault(session, Tally()).add(record)
        elif kind in ("prompt", "tool", "commit"):
            super().add(record)
        return []

    def draw(self, records: list[Record], opens: bool) -> list[str]:
        return (self._header(records) if opens else []) + self._tree(records)

    def _header(self, records: list[Record]) -> list[str]:
        first, style = records[0], self.style
        tally = self._tallies.get(first.get("session"))
        parts = [
            f"Started {words.moment(first['ts'])}" if "ts" in first else "",
            *spending(records, tally.fields() if tally else None),
            *outcome_facts(outcomes(records)),
        ]
        banner = session_banner(first, [], style, self._titles.get(first.get("session"), ""))
        return banner + list(map(style.bold, prose.facts(parts, style)))

    def _tree(self, records: list[Record]) -> list[str]:
        """Where the launching call is not among the records, a label stands in for it."""
        roots: list[Record] = []
        branches: dict[int, list[Record]] = {}
        launches: dict[object, Record] = {}
        for record in records:
            if "agent" not in record:
                roots.append(record)
            else:
                launch = launches.get(record.get("parent", "")) or launches.get((record["agent"],))
                if launch is None:
                    launch = launches[(record["agent"],)] = {"kind": "agent", "text": record["agent"]}
                    roots.append(launch)
                branches.setdefault(id(launch), []).append(record)
            if record["kind"] == "tool" and "id" in record:
                launches[record["id"]] = launches[(record.get("launched"),)] = record
        lines: list[str] = []
        stack = [(roots, i, "") for i in reversed(range(len(roots)))]
        while stack:
            siblings, index, gutter = stack.pop()
            node, later = siblings[index], siblings[index + 1 : index + 2]
            lines += [] if gutter else self.new_day(node)
            if node["kind"] == "prompt":
                text = cut(one_line(node.get("text", "")[:1000]), self.style.line_width - 13)
                lines += [
                    "",
                    f"{self.style.dim(words.clock(node.get('ts', '')))} {self.style.user('»')} {text}",
                ]
                continue
            last = not later or later[0]["kind"] == "prompt"
            inner = gutter + ("   " if last else "│  ")
            lines.append(self.style.dim(gutter + ("└─ " if last else "├─ ")) + self._line(node, len(inner)))
            lines += prose.indented(self.under(node, len(inner) + 2), self.style.dim(inner) + "  ")
            children = branches.get(id(node), [])
            stack += [(children, i, inner[: 3 * _DEEPEST]) for i in reversed(range(len(children)))]
        return lines

    def _line(self, node: Record, indent: int) -> str:
        style, room = self.style, self.style.line_width - indent
        if node["kind"] == "commit":
            return style.accent(cut("● " + commit_text(node), room))
        if node["kind"] == "agent":
            return style.agent(cut(f"Agent {one_line(node['text'])}", room))
        if kind := node.get("input", {}).get("subagent_type"):
            node = node | {"detail": f"{kind}: {node.get('detail', '')}"}
        node = node | {"tool": cut(calls.tool_name(node), room // 3)}
        return calls.call_line(node, node, style, indent)
