"""What a hook event adds to the audit log. The client waits for this on every call, so it imports little."""

from __future__ import annotations

from cctools.history.audit import log_calls, masked
from cctools.readers.hook_events import HookEvent

BOUNDARIES = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SubagentStop", "SessionEnd")
EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", *BOUNDARIES)


def audit(event: HookEvent, config_dir: str) -> None:
    if outcome := event.outcome():
        log_calls(config_dir, [masked(event.call()) | outcome])
    elif event.name == "PreToolUse" and event.session and (call := event.call())["id"]:
        from cctools.history.open_calls import note_call

        note_call(config_dir, masked(call) | {"prompt": event.prompt}, event.transcript)
    elif event.name in BOUNDARIES and event.session:
        from cctools.engine.unlogged import log_the_rest

        log_the_rest(event, config_dir)
