"""Records as text for a terminal. A new kind's view is added to `_VIEWS`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module

from cctools.records import CONVERSATION_KINDS, IDLE, Record
from cctools.render.style import Style
from cctools.render.view import View

# By name, so that only the views in use are imported.
_VIEWS = {
    **dict.fromkeys(("title", *CONVERSATION_KINDS), "conversation.ConversationView"),
    "session": "sessions.SessionsView",
    **dict.fromkeys(("backup", "transfer"), "transfers.TransfersView"),
    "turn": "turns.TurnsView",
    **dict.fromkeys(("tool", "commit"), "tools.ToolsView"),
    "file": "files.FilesView",
    "stat": "stats.StatsView",
    "finding": "findings.FindingsView",
}
_IN_FLOW = frozenset(("title", *CONVERSATION_KINDS, "tool", "commit"))


@cache
def _view_class(name: str) -> type[View]:
    module, _, attribute = name.partition(".")
    found: type[View] = getattr(import_module(f"cctools.render.{module}"), attribute)
    return found


def _view_name(record: Record, style: Style) -> str:
    if style.flow and record["kind"] in _IN_FLOW:
        return "flow.FlowView"
    if "matches" in record or "context" in record:
        return "hits.HitsView"
    if record["kind"] == "tool" and ("number" in record or "path" in record):
        return "changes.ChangesView" if "path" in record else "commands.CommandsView"
    if "total" in record:
        return _VIEWS["session"]
    return _VIEWS.get(record["kind"], "other.OtherView")


def render_text(records: Iterable[Record], style: Style) -> Iterator[str]:
    """Whole lines, as soon as they are ready."""
    view, current, drawn = View(style), "", False
    if style.flow:
        from cctools.stages.tools import joined

        records = joined(records)
    for record in records:
        if record["kind"] == IDLE:
            lines = view.pause(record["waited"])
        else:
            lines = []
            if (name := _view_name(record, style)) != current:
                lines = view.close()
                lines += [""] if drawn or lines else []
                view, current = _view_class(name)(style), name
            lines += view.add(record)
        if lines:
            drawn = True
            yield "\n".join(lines) + "\n"
    if lines := view.close():
        yield "\n".join(lines) + "\n"
