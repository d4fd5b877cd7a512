"""Asks the rules about one session's calls and turns, and writes what they find as `finding` records."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache

from cctools.masking import Masker
from cctools.masking.syntax import PLACEHOLDER
from cctools.records import Record, without_empty
from cctools.stages.actions import Action
from cctools.stages.review import PLACE
from cctools.stages.rules.rule import CALL_RULES, COMMAND_RULES, INFO, TURN_RULES, Hit
from cctools.stages.rules.secrets import secrets_in
from cctools.stages.severity import SEVERITIES

_OUTCOMES = {"denied": " (denied)", "interrupted": " (interrupted)", "pending": " (no result recorded)"}
_EARLIER_CALLS = 200
_EVIDENCE_CHARACTERS = 300
_LEAD_CHARACTERS = 80


def _excerpt(text: str, near: str) -> str:
    """It is cut after masking, since half a secret would not be known as one."""
    start = 0
    if len(text) > _EVIDENCE_CHARACTERS or "\n" in text:
        found = near and re.search(rf"(?<!\w){re.escape(near)}(?!\w)", text)
        start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - _LEAD_CHARACTERS) if found else 0
    end = start + _EVIDENCE_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


class SessionReview:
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
                if "--help" in command.args or "-help" in command.args:
                    break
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
        hit.evidence = hit.evidence or action.quotable
        # The masker learns the call's secrets, in case later evidence repeats them bare.
        self._masked("\n".join([action.output, action.detail, *(after for _, after in action.edits())]))
        yield from self._finding(rule, hit, action.record)

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._said
        self._said.add(key)
        return is_new

    def _finding(self, rule: str, hit: Hit, about: Record) -> Iterator[Record]:
        """The same thing is said once in a turn."""
        if not self._is_new(about.get("turn"), rule, hit.severity, hit.text, hit.evidence):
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
