"""The normalizer: one session's rows in, its records out. A new row type is added to `_HANDLERS`.

Rows are taken in file order and never along `parentUuid`, which loses parallel results. Repeats and
copies come out as they are, and a reply's `usage` may come again with higher counts:
`stages.unique` settles both.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from orjson import dumps

from cctools.readers import tool_blocks
from cctools.readers.details import detail_of
from cctools.readers.picking import Needs
from cctools.readers.rows import Row
from cctools.readers.usage import advisor_records, highest, usage_record
from cctools.readers.user_rows import PROMPT, classify, content_text
from cctools.records import COUNT_FIELDS, Record, as_timestamp, ms_between, without_empty

SYSTEM_TOPICS = {
    "compact_boundary": "compaction",
    "api_error": "retry",
    "model_fallback": "system",
    "informational": "system",
    "away_summary": "recap",
    "task_notification": "notification",
}
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_MOST_OPEN_EDITS = 256
_NO_USAGE = (b"\n", b"\n")
_FINAL_STOPS = ("end_turn", "stop_sequence", "refusal")


def text_of(value: object) -> str:
    return value if type(value) is str else ""


class Thread:
    """The main line of a session, or one sub-agent."""

    def __init__(self, agent: str = "", parent: str = "", turn: int = 0) -> None:
        self.agent, self.parent, self.turn = agent, parent, turn
        self.ts = ""
        self.place: Record = {}
        self.place_key: object = None
        self.spoke = False
        self.gateway_id = ("", "")  # The id a gateway gave the current reply, and the one we gave it.
        self.usage: tuple[Record, str, str, str, Row] | None = None  # Of the reply still being written.

    def held_usage(self) -> tuple[bytes, bytes]:
        """The id and usage of that reply, as the client would write them again on its next line."""
        try:
            return (dumps(self.usage[2]), dumps(self.usage[4])) if self.usage else _NO_USAGE
        except TypeError:
            return _NO_USAGE


class Conversation:
    def __init__(
        self,
        session: str,
        project: str,
        needs: Needs,
        side_folders: Sequence[str] = (),
        agent_files: Container[str] = (),
    ) -> None:
        self.session, self.project = session, project
        self.main = Thread()
        self.out: list[Record] = []
        self.numbered = True  # False if the start was not read, so that turns cannot be counted.
        self.needs_every_line = needs.placed  # Set while picked lines would not be enough.
        self.continued_in = ""
        self.archived = False
        self.follows_moves = False  # True if `project` could not be looked up ahead.
        self._irregular = False
        self._usage_only = needs.usage_only
        self._wants_usage = needs.wants("usage")
        self._wants_results = needs.wants("result")
        self._wants_contents = needs.contents
        self._side_folders = side_folders
        self._agent_files = agent_files
        self._threads: dict[str, Thread] = {}
        self._inline_rows: dict[str, Thread] = {}
        self._prompt_turns: dict[str, int] = {}
        self._main_replies: set[str] = set()
        self._calls: dict[str, tuple[str, str, int]] = {}
        self._edits: dict[str, Row] = {}
        self._launches: dict[str, list[str]] = {}
        self._early_results: dict[str, list[tuple[Row, Row, Thread, Record, str]]] = {}
        self._last_reply: tuple[str, Record, str] | None = None  # Where the turn would end.
        self._ending = False

    def feed(self, row: Row, thread: Thread | None = None) -> None:
        """Append the row's records to `out`. `thread` is given for rows from a sub-agent's own file."""
        if handler := _HANDLERS.get(row.get("type")):
            if thread is None:
                thread = self._inline_thread(row) if row.get("isSidechain") else self.main
            handler(self, row, thread)

    def settle(self) -> None:
        """Write what was waiting for a later row: the input has ended or gone quiet."""
        self._release_results()
        for thread in self._threads.values():
            self.write_usage(thread)
        self.write_usage(self.main)
        if self._ending:
            self._end_turn()

    def take(self) -> list[Record]:
        records, self.out = self.out, []
        return records

    def agent_thread(self, agent: str, parent: str = "") -> Thread:
        if agent not in self._threads:
            turn = self._calls[parent][2] if parent in self._calls else self.main.turn
            self._threads[agent] = Thread(agent, parent, turn)
        return self._threads[agent]

    def write_usage(self, thread: Thread) -> None:
        if thread.usage:
            place, ts, reply_id, model, usage = thread.usage
            thread.usage = None
            record = usage_record(place, ts, reply_id, model, usage)
            # A fork made after compaction holds copies with every count zeroed.
            if record["output_tokens"] or any(map(record.get, COUNT_FIELDS)):
                self.out.append(record)
            if type(steps := usage.get("iterations")) is list and steps:
                self.out += advisor_records(place, ts, reply_id, steps)

    def _inline_thread(self, row: Row) -> Thread:
        """The sub-agent of a row that is in the main file or a stream. Version 1.0 gave them no id."""
        if agent := text_of(row.get("agentId")):
            return self.agent_thread(agent, text_of(row.get("parentToolUseID")) or self._launch_of(row))
        self.needs_every_line = self._irregular = True
        uuid = text_of(row.get("uuid"))
        thread = self._inline_rows.get(text_of(row.get("parentUuid")))
        self._inline_rows[uuid] = thread = thread or self.agent_thread(uuid or "agent", self._launch_of(row))
        return thread

    def _launch_of(self, row: Row) -> str:
        if row.get("type") != "user" or not self._launches:
            return ""
        waiting = self._launches.get(content_text(row["message"].get("content")))
        return waiting.pop(0) if waiting else ""

    def _locate(self, row: Row, thread: Thread) -> Record:
        """Set the thread's time from the row, and return the fields that say where it stands."""
        thread.ts = as_timestamp(row.get("timestamp")) or thread.ts or self.main.ts
        key = (row.get("cwd"), row.get("gitBranch"), thread.turn)
        if key != thread.place_key:
            cwd, branch = text_of(key[0]), text_of(key[1])
            self.project = self.project or cwd
            place = {
                "session": self.session,
                "project": self.project,
                "branch": branch != "HEAD" and branch,
                "cwd": cwd != self.project and cwd,
                "turn": self.numbered and (thread.turn or 1),
                "agent": thread.agent,
                "parent": thread.parent,
                "archived": self.archived,
            }
            thread.place_key, thread.place = key, {name: value for name, value in place.items() if value}
        return thread.place

    def _row_id(self, row: Row, thread: Thread) -> str:
        # The SDK's fork gives each copied row a new uuid, and notes the old one.
        if "forkedFrom" in row and type(origin := row["forkedFrom"]) is dict:
            return text_of(origin.get("messageUuid")) or text_of(row.get("uuid"))
        if type(uuid := row.get("uuid")) is str and uuid:
            return uuid
        from hashlib import blake2b

        return blake2b(repr((self.session, thread.turn, row)).encode(), digest_size=16).hexdigest()

    def _write(self, record: Record) -> None:
        self.out.append(record if record["ts"] else without_empty(record))

    def _note(self, row: Row, thread: Thread, topic: str, text: str) -> None:
        place = self._locate(row, thread)
        if text:
            note_id = self._row_id(row, thread)
            self._write(
                {"kind": "note", "ts": thread.ts, **place, "id": note_id, "topic": topic, "text": text}
            )

    def _next_turn(self) -> None:
        self.main.turn += 1
        self.needs_every_line = self._irregular

    def _end_turn(self) -> None:
        self.write_usage(self.main)
        if self._last_reply:
            ts, place, row_id = self._last_reply
            self._write({"kind": "note", "ts": ts, **place, "id": row_id + ".end", "topic": "turn_end"})
        self._last_reply, self._ending = None, False

    def _said(self, row: Row, thread: Thread, content: object) -> None:
        """Text from the user's side: a prompt, or one of the many things that look like one."""
        topic, text = classify(row, content)
        self.write_usage(thread)
        if thread is not self.main:
            if topic == PROMPT or not thread.spoke:
                topic = "task"
            thread.spoke = True
        elif self._ending:
            self._end_turn()
        if topic != PROMPT:
            self._note(row, thread, topic, text)
            return
        self._release_results()
        prompt_id = self._row_id(row, thread)
        if prompt_id not in self._prompt_turns:
            self._next_turn()
            self._prompt_turns[prompt_id] = thread.turn
        self._last_reply = None
        place = self._locate(row, thread)
        prompt = {"kind": "prompt", "ts": thread.ts, **place, "id": prompt_id, "text": text}
        if row.get("promptSource") == "sdk" and row.get("entrypoint") == "sdk-cli":
            prompt["headless"] = True
        self._write(prompt)

    def _user(self, row: Row, thread: Thread) -> None:
        thread.gateway_id = ("", "")
        if self._usage_only:
            return
        content = row["message"].get("content")
        if type(content) is list:
            others = []
            for block in content:
                if type(block) is dict and block.get("type") == "tool_result":
                    self._result(row, block, thread, self._locate(row, thread), thread.ts)
                else:
                    others.append(block)
            if len(others) < len(content):
                if others:
                    self._note(row, thread, "feedback", content_text(others))
                return
        self._said(row, thread, content)

    def _assistant(self, row: Row, thread: Thread) -> None:
        message = row["message"]
        reply_id, model = message.get("id"), message.get("model")
        if type(reply_id) is not str or type(model) is not str:
            reply_id, model = text_of(reply_id), text_of(model)
        if thread is self.main:
            self._main_replies.add(reply_id)
            if not thread.turn:
                self._next_turn()
        elif reply_id in self._main_replies and reply_id.startswith("msg_"):
            return  # A side question replays the main line.
        place = self._locate(row, thread)
        if self._wants_usage and model != "<synthetic>" and type(usage := message.get("usage")) is dict:
            if not reply_id.startswith("msg_"):
                reply_id = self._gateway_id(row, thread, reply_id)
            held = thread.usage
            if held is None or held[2] != reply_id:
                self.write_usage(thread)
                thread.usage = (place, thread.ts, reply_id, model or "unknown", usage)
            elif usage != held[4]:
                thread.usage = (held[0], held[1], reply_id, held[3], highest(held[4], usage))
        if not self._usage_only:
            self._blocks(row, thread, place, model)

    def _gateway_id(self, row: Row, thread: Thread, given: str) -> str:
        """Some gateways give every reply the same id, so it only holds until the next user row."""
        self.needs_every_line = self._irregular = True
        if thread.gateway_id[0] != given or not thread.gateway_id[1]:
            thread.gateway_id = (given, self._row_id(row, thread))
        return thread.gateway_id[1]

    def _blocks(self, row: Row, thread: Thread, place: Record, model: str) -> None:
        message, ts, row_id = row["message"], thread.ts, self._row_id(row, thread)
        content = message.get("content")
        if type(content) is not list:
            content = [{"type": "text", "text": content}]
        thread.spoke = True
        kind = None
        for index, block in enumerate(content):
            if type(block) is not dict:
                continue
            kind, block_id = block.get("type"), f"{row_id}.{index}" if index else row_id
            if kind in _CALL_BLOCKS:
                self._call(block, thread, place, block_id)
            elif kind == "text" or kind == "thinking":
                if not (text := text_of(block.get(kind))) or text.isspace():
                    continue
                record = {"kind": "reply" if kind == "text" else kind, "ts": ts, **place, "id": block_id}
                if row.get("isApiErrorMessage"):
                    record.update(kind="note", topic="error")
                elif model == "<synthetic>" and text == "No response requested.":
                    continue
                record["text"] = text
                if model and model != "<synthetic>":
                    record["model"] = model
                self._write(record)
            elif "tool_use_id" in block:
                self._result(row, block, thread, place, ts)
        if thread is self.main and content:
            self._last_reply = (ts, place, row_id)
            self._ending = kind == "text" and message.get("stop_reason") in _FINAL_STOPS

    def _call(self, block: Row, thread: Thread, place: Record, block_id: str) -> None:
        call_id, tool = block.get("id"), block.get("name")
        if type(call_id) is not str or type(tool) is not str:
            call_id, tool = text_of(call_id) or block_id, text_of(tool) or "unknown"
        record = {"kind": "call", "ts": thread.ts, **place, "id": call_id, "tool": tool}
        if tool_input := block.get("input"):
            if type(tool_input) is not dict:
                tool_input = {"value": tool_input}
            if detail := detail_of(tool_input):
                record["detail"] = detail
            record["input"] = tool_input
            if tool in tool_blocks.EDIT_TOOLS and self._wants_results:
                self._edits[call_id] = tool_input
                if len(self._edits) > _MOST_OPEN_EDITS:  # A search is passing over their results.
                    del self._edits[next(iter(self._edits))]
            elif tool in ("Task", "Agent"):
                self._launches.setdefault(text_of(tool_input.get("prompt")), []).append(call_id)
        self._calls[call_id] = (tool, thread.ts, thread.turn)
        self._write(record)
        for early in self._early_results.pop(call_id, ()) if self._early_results else ():
            self._result(*early)

    def _result(self, row: Row, block: Row, thread: Thread, place: Record, ts: str) -> None:
        call_id = text_of(block.get("tool_use_id"))
        if call_id in self._calls:
            self._write_result(call_id, row, block, place, ts)
            return
        self._early_results.setdefault(call_id, []).append((row, block, thread, place, ts))
        if len(self._early_results) > 256:
            self._release_results()

    def _release_results(self) -> None:
        """Write the results whose call never came."""
        for call_id, waiting in self._early_results.items():
            for row, block, _, place, ts in waiting:
                self._write_result(call_id, row, block, place, ts)
        self._early_results.clear()

    def _write_result(self, call_id: str, row: Row, block: Row, place: Record, ts: str) -> None:
        outcome = row.get("toolUseResult")
        tool, called, turn = self._calls.get(call_id, ("", "", 0))
        if type(text := block.get("content")) is not str:
            text = content_text(text)
        if text.startswith(tool_blocks.PERSISTED):
            text = tool_blocks.persisted_output(text, self._side_folders) or text
        record = {"kind": "result", "ts": ts, **place, "id": call_id or self._row_id(row, self.main)}
        if tool:
            record["tool"] = tool
        record["status"] = status = tool_blocks.status_of(row, block, text)
        if text:
            record["text"] = text
        if turn and self.numbered:
            record["turn"] = turn
        if called and ts and "timestamp" in row:
            record["ms"] = ms_between(called, ts)
        if tool in tool_blocks.EDIT_TOOLS:
            tool_input = self._edits.pop(call_id, {})
            if status == "ok":
                record |= tool_blocks.change_fields(tool, tool_input, outcome)
        elif type(outcome) is dict and (agent := text_of(outcome.get("agentId"))):
            record["launched"] = agent
        if self._wants_contents and type(outcome) is dict:
            record |= tool_blocks.content_fields(tool, outcome)
        if self._wants_contents and tool_blocks.may_convert_line_ends(tool, row):
            record["converted"] = True
        self._write(record)

    def _system(self, row: Row, thread: Thread) -> None:
        subtype = row.get("subtype")
        if self._usage_only:
            return
        if subtype == "local_command":
            self._said(row, thread, row.get("content"))
        elif subtype == "init" and thread is self.main:
            place, note_id = self._locate(row, thread), self._row_id(row, thread)
            self._write({"kind": "note", "ts": thread.ts, **place, "id": note_id, "topic": "run_start"})
        elif subtype == "turn_duration" and thread is self.main:
            self._end_turn()
        elif subtype == "stop_hook_summary" and thread is self.main:
            self._ending = True
        elif topic := SYSTEM_TOPICS.get(text_of(subtype)):
            cause = row.get("content") or row.get("summary") or row.get("error")
            while type(cause) is dict:
                cause = cause.get("formatted") or cause.get("message") or cause.get("error")
            self._note(row, thread, topic, text_of(cause) or text_of(subtype))

    def _attachment(self, row: Row, thread: Thread) -> None:
        """A prompt typed while a tool runs is recorded nowhere else."""
        attachment = row.get("attachment")
        if type(attachment) is dict and attachment.get("type") == "queued_command" and not self._usage_only:
            flags = {"origin": attachment.get("origin"), "isMeta": attachment.get("isMeta")}
            if attachment.get("commandMode") == "task-notification":
                flags["origin"] = {"kind": "task-notification"}
            self._said(row | flags, thread, attachment.get("prompt"))
        elif self._wants_contents and type(attachment) is dict:
            path = text_of(attachment.get("filename"))
            if path and attachment.get("type") == "edited_text_file":
                self._note(row, thread, "file_changed", path)
                self.out[-1]["excerpt"] = text_of(attachment.get("snippet"))
            elif path and attachment.get("type") == "file" and type(attachment.get("content")) is dict:
                read = tool_blocks.content_fields("Read", attachment["content"])
                if read and not attachment.get("truncated"):
                    self._note(row, thread, "file_attached", path)
                    self.out[-1] |= read

    def _progress(self, row: Row, thread: Thread) -> None:
        """Stands in for a sub-agent's file, if that is missing."""
        data = row.get("data")
        if type(data) is dict and data.get("type") == "agent_progress":
            parent = text_of(row.get("parentToolUseID"))
            agent = text_of(data.get("agentId")) or parent
            if agent not in self._agent_files and type(inner := data.get("message")) is dict:
                where = {name: row[name] for name in ("cwd", "gitBranch", "timestamp") if name in row}
                self.feed(where | inner, self.agent_thread(agent or "agent", parent))

    def _continued(self, row: Row, thread: Thread) -> None:
        self.continued_in = text_of(row.get("continuedInSessionId"))

    def _relocated(self, row: Row, thread: Thread) -> None:
        if self.follows_moves:
            self.project = text_of(row.get("relocatedCwd")) or self.project
            self.main.place_key = None

    def _run_result(self, row: Row, thread: Thread) -> None:
        """The closing row of a `claude -p` run. Its note says whether the run succeeded."""
        self._last_reply = None
        self.settle()
        place = self._locate(row, thread)
        note = {
            "kind": "note",
            "ts": thread.ts,
            **place,
            "id": self._row_id(row, thread),
            "topic": "turn_end",
        }
        failed = row.get("is_error") or row.get("subtype", "success") != "success"
        self._write(note | {"status": "error" if failed else "ok"})


_HANDLERS: dict[object, Callable[[Conversation, Row, Thread], None]] = {
    "user": Conversation._user,
    "assistant": Conversation._assistant,
    "system": Conversation._system,
    "attachment": Conversation._attachment,
    "progress": Conversation._progress,
    "continued-in": Conversation._continued,
    "relocated": Conversation._relocated,
    "result": Conversation._run_result,
}

# What a known field of the wrong type raises. The row is then reported and skipped.
ROW_ERRORS = (TypeError, AttributeError, KeyError, ValueError, RecursionError)
