"""How much to show, in how many columns, and in which colours."""

from __future__ import annotations

from collections.abc import Callable

from cctools.problems import UsageError
from cctools.records import Record

_UNBOUNDED_LINE = 160
_KINDS_SHOWN = {
    "prompts": {"prompt"},
    "replies": {"reply"},
    "chat": {"prompt", "reply", "note"},
    "tools": {"prompt", "reply", "note", "call", "result"},
    "full": {"prompt", "reply", "note", "call", "result", "thinking"},
}
ALARMS = ("interrupt", "error", "compaction", "feedback")
_QUIET_TOPICS = ("injected", "summary")

Paint = Callable[[str], str]


class Style:
    def __init__(
        self,
        show: str = "tools",
        color: bool = False,
        columns: int | None = None,
        lines: int = 0,
        flow: bool = False,
    ) -> None:
        """With no `columns`, as in a file, prose is not wrapped and tables are not squeezed."""
        if show not in _KINDS_SHOWN:
            raise UsageError(f"no such level: {show!r}; there are {', '.join(_KINDS_SHOWN)}")
        self.show, self.color, self.columns = show, color, columns and max(columns, 30)
        self.lines = lines  # Around each matching line.
        self.flow = flow  # Tool calls as a tree.
        self.line_width = self.columns or _UNBOUNDED_LINE
        self.full = show == "full"
        self.shows_tools = show in ("tools", "full")
        self.codes = _codes() if color else {}
        self.bold, self.dim, self.user, self.assistant, self.agent = map(
            self._paint, ("bold", "dim", "user", "assistant", "agent")
        )
        self.good, self.bad, self.notice, self.accent, self.match = map(
            self._paint, ("good", "bad", "notice", "accent", "match")
        )

    def shows(self, record: Record) -> bool:
        """Whether this level of detail takes in a record of a conversation."""
        if record["kind"] not in _KINDS_SHOWN[self.show] or ("agent" in record and not self.shows_tools):
            return False
        if record["kind"] != "note":
            return True
        topic = record.get("topic")
        return "text" in record and (
            self.full or (topic not in _QUIET_TOPICS if self.shows_tools else topic in ALARMS)
        )

    def room(self, indent: int) -> int | None:
        return None if self.columns is None else max(self.columns - indent, 10)

    def _paint(self, name: str) -> Paint:
        if not self.color:
            return str
        code, reset = self.codes[name], self.codes["reset"]
        return lambda text: code + text + reset if text else ""


def _codes() -> dict[str, str]:
    from colorama import Fore
    from colorama import Style as Weight

    return {
        "reset": Weight.RESET_ALL,
        "bold": Weight.BRIGHT,
        "dim": Weight.DIM,
        "user": Weight.BRIGHT + Fore.GREEN,
        "assistant": Weight.BRIGHT + Fore.BLUE,
        "agent": Fore.MAGENTA,
        "good": Fore.GREEN,
        "bad": Fore.RED,
        "notice": Fore.YELLOW,
        "accent": Fore.CYAN,
        "match": Weight.BRIGHT + Fore.RED,
    }
