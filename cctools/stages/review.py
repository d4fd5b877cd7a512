"""Turns a stream into findings, session by session, and notes how much of each was checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import IDLE, QUIET_SECONDS, Record
from cctools.stages.tools import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.masking import Masker
    from cctools.stages.rules.asking import SessionReview

# Not written out: how many `calls` and `messages` of a session were seen since the last such record,
# and as `status`, how its `claude -p` run stands.
CHECKED = "checked"
CUT_SHORT, FAILED = "was cut short", "failed"

PLACE = ("ts", "session", "project", "branch", "cwd", "turn", "agent", "parent", "archived")
_OPEN_SESSIONS = 16


class _Progress:
    """How much of a session was seen, and whether its `claude -p` run reached its end."""

    def __init__(self) -> None:
        self.calls = self.messages = 0
        self.unclosed = 0  # A background agent makes a second start, and both closing rows come at the end.
        self.headless = self.running = self.failed = self.streamed = False

    def add(self, record: Record) -> None:
        kind, topic = record["kind"], record.get("topic")
        self.calls += kind == "tool"
        self.messages += kind == "reply"
        if "agent" in record:
            return
        if kind == "prompt" and not self.streamed:
            self.headless = self.running = bool(record.get("headless"))
            self.failed = False
        elif topic == "run_start":
            self.headless = self.running = self.streamed = True
            self.unclosed += 1
        elif topic == "compaction":
            self.unclosed -= 1  # The start may be told again after it.
        elif topic == "turn_end" and "status" in record:
            self.unclosed = max(self.unclosed - 1, 0)
            self.running = self.unclosed > 0
            self.failed |= record["status"] != "ok"
        elif self.headless and not self.streamed:  # A transcript has no closing row.
            if topic in ("turn_end", "command") or record.get("tool") == "StructuredOutput":
                self.running = False
            elif topic == "error" or kind == "reply":
                self.failed = topic == "error"

    def take(self, session: str) -> Record:
        status = FAILED if self.failed else CUT_SHORT if self.running else ""
        record = {"session": session, "calls": self.calls, "messages": self.messages, "status": status}
        self.calls = self.messages = 0
        return {"kind": CHECKED, **record}


def findings(records: Iterable[Record], masker: Masker) -> Iterator[Record]:
    """Findings, with `checked` and `idle` records among them. Findings in the input pass through."""
    sessions: dict[str, SessionReview] = {}
    progress: dict[str, _Progress] = {}
    changed: set[str] = set()

    def checked() -> list[Record]:
        taken = [progress[name].take(name) for name in sorted(changed)]
        changed.clear()
        return taken

    for record in joined(records):
        kind, name = record["kind"], record.get("session", "")
        if kind in ("tool", "reply", "prompt", "note"):
            if name not in sessions:
                from cctools.stages.rules.asking import SessionReview  # The rules take long to load.

                if len(sessions) == _OPEN_SESSIONS:
                    yield from sessions.pop(next(iter(sessions))).end_turn()
                sessions[name] = SessionReview(masker)
                progress.setdefault(name, _Progress())
            session = sessions[name] = sessions.pop(name)
            progress[name].add(record)
            changed.add(name)
            if kind == "tool":
                yield from session.call(record)
            elif kind == "reply":
                yield from session.reply(record)
            elif "agent" not in record and (
                kind == "prompt" or record.get("topic") in ("turn_end", "interrupt")
            ):
                session.turn_is_over = True
        elif kind == IDLE:
            for session in sessions.values():
                if session.turn_is_over and record["waited"] >= QUIET_SECONDS:
                    yield from session.end_turn()
            yield from checked()
            yield record
        elif kind == "finding":
            yield record
    for session in sessions.values():
        yield from session.end_turn()
    yield from checked()
