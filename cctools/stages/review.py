"""Asks the rules about each call and turn, and writes what they find as `finding` records."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

from cctools.masking import Masker
from cctools.masking.syntax import PLACEHOLDER
from cctools.records import IDLE, QUIET_SECONDS, Record, without_empty
from cctools.stages.actions import Action
from cctools.stages.rules.rule import CALL_RULES, COMMAND_RULES, INFO, SEVERITIES, TURN_RULES, Hit
from cctools.stages.rules.secrets import secrets_in
from cctools.stages.tools import joined

# Not written out: how many `calls` and `messages` of a session were seen since the last such record,
# and as `status`, how its `claude -p` run stands.
CHECKED = "checked"
CUT_SHORT, FAILED = "was cut short", "failed"

PLACE = ("ts", "session", "project", "branch", "cwd", "turn", "agent", "parent", "archived")
_OUTCOMES = {"denied": " (denied)", "interrupted": " (interrupted)", "pending": " (no result recorded)"}
_EARLIER_CALLS = 200
_OPEN_SESSIONS = 16
_EVIDENCE_CHARACTERS = 300
_LEAD_CHARACTERS = 80


def is_at_least(finding: Record, severity: str) -> bool:
    return finding.get("severity") in SEVERITIES[SEVERITIES.index(severity) :]


def _excerpt(text: str, near: str) -> str:
    """It is cut after masking, since half a secret would not be known as one."""
    start = 0
    if len(text) > _EVIDENCE_CHARACTERS or "\n" in text:
        found = near and re.search(rf"(?<!\w){re.escape(near)}(?!\w)", text)
        start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - _LEAD_CHARACTERS) if found else 0
    end = start + _EVIDENCE_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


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


class _Session:
    def __init__(self, masker: Masker) -> None:
        # One long command can have many findings. Without their tags, two runs give the same text.
        self._masked = lru_cache(maxsize=4)(lambda text: re.sub(PLACEHOLDER, "[REDACTED]", masker.text(text)))
        self._ids: Counter[str] = Counter()
        self._earlier: deque[Action] = deque(maxlen=_EARLIER_CALLS)
        self._turn: list[Action] = []
        self._number = 0
        self._said: set[tuple[object, ...]] = set()
        self.turn_is_over = False

    def call(self, tool: Record) -> Iterator[Record]:
        if (number := tool.get("turn", 0)) > self._number:
            yield from self.end_turn()
            self._number = number
        action = Action(tool, self._earlier)
        for command in action.commands:
            for name, command_rule in COMMAND_RULES.get(command.name, ()):
                for hit in command_rule(command, action):
                    hit.near = hit.near or command.name
                    yield from self._about_call(name, hit, action)
        for name, rule in CALL_RULES:
            for hit in rule(action):
                yield from self._about_call(name, hit, action)
        action.earlier = ()  # Otherwise a cycle, and the collector is off.
        self._earlier.append(action)
        if number == self._number:
            self._turn.append(action)
            self.turn_is_over = False

    def reply(self, reply: Record) -> Iterator[Record]:
        for hit in secrets_in(reply.get("text", ""), "in a reply"):
            yield from self._finding("secret-printed", hit, reply)

    def end_turn(self) -> Iterator[Record]:
        actions, self._turn = self._turn, []
        for name, rule in TURN_RULES:
            for hit in rule(actions):
                yield from self._about_call(name, hit, hit.action or actions[-1])

    def _about_call(self, rule: str, hit: Hit, action: Action) -> Iterator[Record]:
        if not action.ran and rule != "repeated-failure":
            hit.severity = SEVERITIES[max(SEVERITIES.index(hit.severity) - 1, 0)]
            hit.text += " (failed)" * action.failed_to_start
        hit.text += _OUTCOMES.get(action.status, "")
        if hit.series and action.ran:
            if not self._is_new(rule, hit.text):
                return
            if not self._is_new(rule, hit.series):
                hit.severity = INFO
        hit.evidence = hit.evidence or action.detail
        # The masker learns the call's secrets, in case later evidence repeats them bare.
        self._masked("\n".join([action.output, action.detail, *(after for _, after in action.edits())]))
        yield from self._finding(rule, hit, action.record)

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._said
        self._said.add(key)
        return is_new

    def _finding(self, rule: str, hit: Hit, about: Record) -> Iterator[Record]:
        """The same thing is said once in a turn."""
        if not self._is_new(about.get("turn"), rule, hit.text, hit.evidence):
            return
        stem = f"{about.get('id', '')}:{rule}"
        number = self._ids[stem] = self._ids[stem] + 1
        yield without_empty(
            {
                "kind": "finding",
                **{name: about.get(name) for name in PLACE},
                "id": stem if number == 1 else f"{stem}:{number}",
                "severity": hit.severity,
                "rule": rule,
                "text": self._masked(hit.text),
                "evidence": _excerpt(self._masked(hit.evidence), hit.near),
                "call": about.get("id") if about["kind"] == "tool" else None,
                "tool": about.get("tool"),
                "status": about.get("status"),
            }
        )


def findings(records: Iterable[Record], masker: Masker) -> Iterator[Record]:
    """Findings, with `checked` and `idle` records among them. Findings in the input pass through."""
    sessions: dict[str, _Session] = {}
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
                if len(sessions) == _OPEN_SESSIONS:
                    yield from sessions.pop(next(iter(sessions))).end_turn()
                sessions[name] = _Session(masker)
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
