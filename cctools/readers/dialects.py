"""The other formats, each rewritten as transcript rows so that one normalizer reads them all."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from hashlib import blake2b

from cctools.readers.conversation import text_of
from cctools.readers.ids import RANDOM_ID_LENGTH
from cctools.readers.rows import Row
from cctools.records import as_timestamp, ms_before

_RENAMED = {"session_id": "sessionId", "tool_use_result": "toolUseResult", "written_at": "timestamp"}
_TOTALS = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheCreationInputTokens": "cache_creation_input_tokens",
    "cacheCreationEphemeral1hInputTokens": "ephemeral_1h_input_tokens",
    "webSearchRequests": "web_search_requests",
}
_AUDIT_KEYS = {
    "Bash": "command",
    "Grep": "pattern",
    "Glob": "pattern",
    "WebFetch": "url",
    "WebSearch": "query",
    "NotebookEdit": "notebook_path",
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit"), "file_path"),
}
# cc-push stores keys that are made of this form, so it must never change.
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def _flat_counts(usage: Row) -> dict[str, int]:
    flat = usage | (usage.get("cache_creation") or {}) | (usage.get("server_tool_use") or {})
    return {name: flat.get(name) or 0 for name in _TOTALS.values()}


def _audited_input(row: Row) -> Row:
    key, detail, path = _AUDIT_KEYS.get(row["tool"], "detail"), text_of(row.get("detail")), row.get("path")
    if "id" not in row:  # session-log writes `PATTERN in PATH`, and `key=value` for what it does not know.
        if key == "pattern" and " in " in detail:
            detail, _, path = detail.rpartition(" in ")
        elif key in ("detail", "url", "notebook_path") and (named := re.match(r"([a-z_]+)=", detail)):
            key, detail = named[1], detail[named.end() :]
    if path and key == "detail":
        key = "query"  # Or the path would be taken for the call's detail.
    return {name: value for name, value in ((key, detail), ("path", path)) if value}


class Dialects:
    def __init__(self, name: str) -> None:
        self._folder = os.path.dirname(name)
        self._occurrences: Counter[str] = Counter()
        self._steps: dict[str, dict[str, Row]] = {}
        self._replies: dict[tuple[str, str], dict[str, dict[str, int]]] = {}

    def translate(self, row: Row) -> list[Row]:
        if "type" in row and ("message" in row or "role" not in row):
            return self._stream_json(row) if "sessionId" not in row else [row]
        if "role" in row and "content" in row:
            return self._flat(row)
        if "display" in row:
            return self._typed(row)
        return self._audited(row) if "tool" in row and "ts" in row else []

    def rewind(self) -> None:
        """The file is being read again from its start."""
        self._occurrences.clear()

    def _made_id(self, row: Row) -> str:
        """The same each time the file is read, however its keys are ordered, and different for a repeat."""
        digest = blake2b(_canonical(row).encode(), digest_size=12).hexdigest()
        self._occurrences[digest] += 1
        return f"{digest}-{self._occurrences[digest]}"

    def _stream_json(self, row: Row) -> list[Row]:
        """`claude -p --output-format stream-json`."""
        row |= {ours: row[theirs] for theirs, ours in _RENAMED.items() if theirs in row}
        if parent := row.get("parent_tool_use_id"):
            row |= {"isSidechain": True, "agentId": row.get("agent_id") or parent, "parentToolUseID": parent}
        if row["type"] == "user" and row.get("isSynthetic"):
            row["isMeta"] = True
        elif row["type"] == "assistant" and "sessionId" in row:
            message = row["message"]
            row["isApiErrorMessage"] = bool(row.get("error"))
            replies = self._replies.setdefault((row["sessionId"], message.get("model")), {})
            replies[message.get("id")] = _flat_counts(message.get("usage") or {})
        elif row["type"] == "result":
            return [*self._missing_usage(row), row]
        return [row]

    def _totals(self, session: str, result: Row) -> dict[str, dict[str, int]]:
        """By model. After --resume, `modelUsage` holds earlier runs too, so the steps are summed."""
        steps = self._steps.setdefault(session, {})
        if "model_usage_since_last_result" in result:
            steps[result.get("uuid") or self._made_id(result)] = result["model_usage_since_last_result"]
        totals: dict[str, dict[str, int]] = {}
        for step in steps.values() or [result.get("modelUsage") or {}]:
            for model, counts in step.items():
                total = totals.setdefault(model, dict.fromkeys(_TOTALS.values(), 0))
                for theirs, ours in _TOTALS.items():
                    total[ours] += counts.get(theirs) or 0
        return totals

    def _missing_usage(self, result: Row) -> list[Row]:
        """Replies in this format carry a placeholder for their output. Only the closing row has the total."""
        session = result.get("sessionId", "")
        totals = self._totals(session, result)
        models = [model for owner, model in self._replies if owner == session and model != "<synthetic>"]
        if not totals and len(models) == 1:
            totals = {models[0]: _flat_counts(result.get("usage") or {})}
        rows = []
        for model, total in totals.items():
            model = model.removesuffix("[1m]")
            replies = self._replies.setdefault((session, model), {})
            rest = {
                name: max(0, total[name] - sum(seen[name] for seen in replies.values())) for name in total
            }
            if any(rest.values()):
                reply_id = f"msg_{self._made_id(result)}+{rest['output_tokens']}"
                replies[reply_id] = rest
                usage = {**rest, "cache_creation": rest, "server_tool_use": rest, "summed": True}
                message = {"id": reply_id, "model": model, "content": [], "usage": usage}
                rows.append(result | {"type": "assistant", "message": message})
        return rows

    def _flat(self, row: Row) -> list[Row]:
        """{"role", "content", "timestamp"}."""
        uuid = self._made_id(row)
        ours = {"type": row["role"], "uuid": uuid, "message": row, "sessionId": row.get("session_id")}
        if row["role"] not in ("user", "assistant"):
            ours |= {"type": "user", "isMeta": True}
        return [row | ours]

    def _typed(self, row: Row) -> list[Row]:
        """history.jsonl, with long pastes put back."""
        pastes = row.get("pastedContents") or {}

        def pasted(match: re.Match[str]) -> str:
            paste = pastes.get(match[1]) or {}
            cached = os.path.join(self._folder, "paste-cache", f"{paste.get('contentHash')}.txt")
            if self._folder and text_of(paste.get("contentHash")).isalnum() and os.path.isfile(cached):
                with open(cached, encoding="utf-8", errors="replace") as file:
                    return file.read()
            return text_of(paste.get("content")) or match[0]

        text = re.sub(r"\[Pasted text #(\d+)[^\[\]]*\]", pasted, row["display"])
        ours = {"type": "user", "uuid": self._made_id(row), "cwd": row.get("project")}
        return [row | ours | {"message": {"content": text}}]

    def _logged_id(self, row: Row) -> str:
        """A gateway's ids, such as `call_0`, come up again, and a line's time is only to the second."""
        if not (call_id := text_of(row.get("id"))):
            return self._made_id(row)
        if len(call_id) >= RANDOM_ID_LENGTH:
            return call_id
        self._occurrences[key := f"{row.get('session')} {row['ts']} {call_id}"] += 1
        return call_id if self._occurrences[key] == 1 else f"{call_id}-{self._occurrences[key]}"

    def _audited(self, row: Row) -> list[Row]:
        """A line from cc-hook or session-log: a call and its outcome in one."""
        call_id, tool = self._logged_id(row), row["tool"]
        place = {"sessionId": row.get("session"), "cwd": row.get("cwd"), "uuid": call_id}
        if row.get("agent"):
            place |= {"isSidechain": True, "agentId": row["agent"]}
        call = {"type": "tool_use", "id": call_id, "name": tool, "input": _audited_input(row)}
        status = row.get("status") or ("error" if row.get("exit_code") else "ok")
        result = {"type": "tool_result", "tool_use_id": call_id, "is_error": status != "ok"}
        if type(row.get("exit_code")) is int and row["exit_code"]:
            result["content"] = f"Exit code {row['exit_code']}"
        marks = {
            "toolDenialKind": status == "denied",
            "toolUseResult": {"interrupted": status == "interrupted"},
        }
        if (ts := as_timestamp(row["ts"])) and type(row.get("ms")) is int:
            marks["timestamp"], ts = ts, ms_before(ts, max(0, row["ms"]))
        return [
            place | {"type": "assistant", "timestamp": ts, "message": {"content": [call]}},
            place | marks | {"type": "user", "message": {"content": [result]}},
        ]
