"""A hook event, and the audit line for its call. Only `json` is used: orjson takes long to import."""

from __future__ import annotations

import json
import re
import time

from cctools.problems import BadInput
from cctools.readers.details import detail_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.records import Record

_OUTCOMES = {"PostToolUse": "ok", "PostToolUseFailure": "error", "PermissionDenied": "denied"}


def audit_time(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def subject_of(tool_input: object) -> Record:
    """`detail`, the `name` that it had in the input, and for a search the `path` that it looked in."""
    if not isinstance(tool_input, dict):
        return {}
    detail, path = detail_of(tool_input), tool_input.get("path")
    name = next((name for name, value in tool_input.items() if value == detail), "")
    return {"detail": detail, "name": name} | ({"path": path} if type(path) is str and path != detail else {})


class HookEvent:
    def __init__(self, data: bytes) -> None:
        try:
            fields = json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)
        except (ValueError, RecursionError):
            fields = None
        if type(fields) is not dict:
            raise BadInput("standard input is not a hook event")
        self._fields: Record = fields
        self.name = self.text("hook_event_name") or ("PostToolUse" if "tool_name" in fields else "")
        self.session, self.transcript = self.text("session_id"), self.text("transcript_path")
        self.agent, self.prompt = self.text("agent_id"), self.text("prompt_id")

    def text(self, name: str) -> str:
        value = self._fields.get(name)
        return value if type(value) is str else ""

    def call(self) -> Record:
        return {
            "ts": audit_time(),
            "session": self.session,
            "tool": self.text("tool_name") or "unknown",
            **subject_of(self._fields.get("tool_input")),
            "cwd": self.text("cwd"),
            "id": self.text("tool_use_id"),
            "agent": self.agent,
        }

    def outcome(self) -> Record | None:
        """None unless this event is the end of a call."""
        if not (status := _OUTCOMES.get(self.name)):
            return None
        response, ms = self._fields.get("tool_response"), self._fields.get("duration_ms")
        if self._fields.get("is_interrupt") is True or (
            type(response) is dict and response.get("interrupted") is True
        ):
            status = "interrupted"
        outcome: Record = {"status": status}
        if type(ms) is int and 0 <= ms < 2**31:
            outcome["ms"] = ms
        if status == "error" and (exited := re.match(r"Exit code ([0-9]{1,9})\b", self.text("error"))):
            outcome["exit_code"] = int(exited[1])
        return outcome
