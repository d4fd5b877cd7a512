"""Puts cc-hook into the client's settings, finds it there, and takes it out."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from cctools.engine.auditing import EVENTS
from cctools.history.settings import Settings

Hook = dict[str, Any]

# Whatever becomes of the package, or of its Python, the client must never see status 2.
_HARMLESS = " || true"
_TIMEOUT_SECONDS = 10


def _words(hook: object) -> list[str]:
    """The command, if it runs cc-hook and nothing else."""
    command = hook.get("command") if isinstance(hook, dict) else None
    if type(command) is not str:
        return []
    lexer = shlex.shlex(command.removesuffix(_HARMLESS), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    alone = all(word.strip(lexer.punctuation_chars) for word in words) and "\n" not in command
    return words if words and alone and os.path.basename(words[0]) == "cc-hook" else []


def _hooks_of(group: object) -> list[Hook]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if type(hooks) is list else []


class Installation:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._events: dict[str, Any] = settings.values.get("hooks", {})
        if type(self._events) is not dict:
            raise settings.refusal('"hooks" is not an object')
        for event in EVENTS:
            if type(self._events.get(event, [])) is not list:
                raise settings.refusal(f'"hooks.{event}" is not a list')

    def _entries(self, event: str) -> Iterator[tuple[Hook, Hook]]:
        groups = self._events.get(event)
        return (
            ((group, hook) for group in groups for hook in _hooks_of(group))
            if type(groups) is list
            else iter(())
        )

    def commands(self) -> dict[str, list[str]]:
        """Our command for each event that has it."""
        return {e: words for e in self._events for _, hook in self._entries(e) if (words := _words(hook))}

    def has_session_log(self) -> bool:
        hooks = (hook for _, hook in self._entries("PostToolUse") if isinstance(hook, dict))
        return any("session-log" in str(hook.get("command")) and not _words(hook) for hook in hooks)

    def install(self, program: str, push: Sequence[str], backup: bool) -> bool:
        """`push` is the hook's options for uploading, if it is to. True if anything changed."""
        # The client runs equal commands once, so the other events' do not vary with the options.
        options = {"SessionStart": push, "SessionEnd": [*push, *["--backup"] * backup]}
        changed = False
        for event in EVENTS:
            command = shlex.join([program, *options.get(event, ())]) + _HARMLESS
            present = [(g.get("matcher", "*"), h["command"]) for g, h in self._entries(event) if _words(h)]
            if present != [("*", command)]:
                self._remove(event)
                hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
                matcher = {"matcher": "*"} if "Tool" in event else {}
                self._events.setdefault(event, []).append({**matcher, "hooks": [hook]})
                changed = True
        self.settings.values["hooks"] = self._events
        return changed

    def uninstall(self) -> bool:
        """True if anything changed."""
        events = self.commands()
        for event in events:
            self._remove(event)
            if not self._events[event]:
                del self._events[event]
        if events and not self._events:
            del self.settings.values["hooks"]
        return bool(events)

    def _remove(self, event: str) -> None:
        for group, hook in [entry for entry in self._entries(event) if _words(entry[1])]:
            group["hooks"].remove(hook)
            if not group["hooks"]:
                self._events[event] = [other for other in self._events[event] if other is not group]
