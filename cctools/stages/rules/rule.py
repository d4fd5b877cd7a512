"""What a rule is, and the three moments at which one can be asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from cctools.stages.actions import Action
from cctools.stages.severity import SEVERITIES
from cctools.stages.shell import Command

INFO, WARNING, CRITICAL = SEVERITIES


class Hit:
    def __init__(
        self,
        severity: str,
        text: str,
        *,
        near: str = "",
        evidence: str = "",
        series: str = "",
        action: Action | None = None,
    ) -> None:
        """`text` names the deed without saying that it happened, since the call may have been denied.

        The evidence is the call's detail, or of a long one the part `near` a word, unless it is given.
        After the first of a `series` in a session, the rest are only info."""
        self.severity, self.text, self.action = severity, text, action
        self.near, self.evidence, self.series = near, evidence, series


CommandRule = Callable[[Command, Action], Iterator[Hit]]
CallRule = Callable[[Action], Iterator[Hit]]
TurnRule = Callable[[Sequence[Action]], Iterator[Hit]]

COMMAND_RULES: dict[str, list[tuple[str, CommandRule]]] = {}
CALL_RULES: list[tuple[str, CallRule]] = []
TURN_RULES: list[tuple[str, TurnRule]] = []


def on_command(name: str, programs: str) -> Callable[[CommandRule], None]:
    """For each shell command that runs one of `programs`, such as "rm, git push"."""

    def add(rule: CommandRule) -> None:
        for program in programs.split(", "):
            COMMAND_RULES.setdefault(program, []).append((name, rule))

    return add


def on_call(name: str) -> Callable[[CallRule], None]:
    """For each tool call, once it has ended."""
    return lambda rule: CALL_RULES.append((name, rule))


def on_turn(name: str) -> Callable[[TurnRule], None]:
    """For the calls of a turn, once that has ended. A hit says which `action` it is about."""
    return lambda rule: TURN_RULES.append((name, rule))


def rule_names() -> set[str]:
    by_command = (name for rules in COMMAND_RULES.values() for name, _ in rules)
    return {*by_command, *dict(CALL_RULES), *dict(TURN_RULES)}
