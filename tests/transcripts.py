"""Writes transcripts in the client's format, row by row, as a live client would."""

import difflib
import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

MODEL = "claude-sonnet-4-5-20250929"  # $3 in and $15 out per million tokens.
_serial = count(1)


def new_id():
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(next(_serial))))


def line_of(row):
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def folder_of(config, project):
    return Path(config, "projects", re.sub("[^A-Za-z0-9]", "-", project))


def usage(input=10, output=5, read=0, write=0, write_1h=0, **more):
    return {
        "input_tokens": input,
        "cache_creation_input_tokens": write + write_1h,
        "cache_read_input_tokens": read,
        "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": write_1h},
        "output_tokens": output,
        **more,
    }


class Transcript:
    """Each row is appended at once, a second after the one before."""

    def __init__(self, config, project, id=None, start="2026-03-02T09:00:00Z", branch="main", path=None):
        self.config, self.project, self.cwd, self.branch = config, project, project, branch
        self.id = id or new_id()
        self.now = datetime.fromisoformat(start) if isinstance(start, str) else start
        self.path = Path(path or folder_of(config, project) / f"{self.id}.jsonl")
        self.model = MODEL
        self.marks = {"isSidechain": False}
        self.rows = []
        self._last = None

    @property
    def side(self):
        return folder_of(self.config, self.project) / self.id

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def append(self, data):
        """A row as it is, or any bytes."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data if isinstance(data, bytes) else line_of(data))
        if not isinstance(data, bytes):
            self.rows.append(data)
        return data

    def make(self, type, **fields):
        """The next row, not yet written."""
        row = {
            "parentUuid": self._last,
            **self.marks,
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": "2.1.358",
            "gitBranch": self.branch,
            "type": type,
            "uuid": new_id(),
            "timestamp": self.now.astimezone(UTC).isoformat(timespec="milliseconds")[:23] + "Z",
            **fields,
        }
        self._last = row["uuid"]
        self.wait(1)
        return row

    def row(self, type, **fields):
        return self.append(self.make(type, **fields))

    def title(self, text, generated=False):
        kind, key = ("ai-title", "aiTitle") if generated else ("custom-title", "customTitle")
        return self.append({"type": kind, key: text, "sessionId": self.id})

    def prompt(self, text, **fields):
        return self.row("user", message={"role": "user", "content": text}, **fields)

    def blocks(self, *blocks, id=None, used=None, model=None, stop="tool_use", **fields):
        """One API reply: a row per block, each with the whole usage."""
        message = {"model": model or self.model, "id": id or "msg_" + new_id().replace("-", "")[:24]}
        closing = {"stop_reason": stop, "usage": used or usage()}
        return [
            self.row(
                "assistant", message={**message, "role": "assistant", "content": [block], **closing}, **fields
            )
            for block in blocks
        ]

    def reply(self, text, thinking=None, stop="end_turn", **options):
        thought = [{"type": "thinking", "thinking": thinking, "signature": "c2ln"}] if thinking else []
        return self.blocks(*thought, {"type": "text", "text": text}, stop=stop, **options)[-1]

    def exchange(self, prompt, reply="Done.", **options):
        self.prompt(prompt)
        self.reply(reply, **options)
        return self

    def call(self, tool, used=None, **input):
        """Returns the call's id."""
        id = "toolu_" + new_id().replace("-", "")[:24]
        self.blocks({"type": "tool_use", "id": id, "name": tool, "input": input}, used=used)
        return id

    def result(self, id, text="", error=False, outcome=None, **fields):
        block = {"tool_use_id": id, "type": "tool_result", "content": text, "is_error": error}
        fields |= {"toolUseResult": outcome} if outcome else {}
        self.row("user", message={"role": "user", "content": [block]}, **fields)
        return id

    def deny(self, id):
        text = "The user doesn't want to proceed with this tool use."
        return self.result(id, text, error=True, toolDenialKind="user-rejected")

    def bash(self, command, output="", error=False, seconds=1):
        id = self.call("Bash", command=command)
        self.wait(seconds - 1)
        return self.result(id, output, error)

    def read(self, path, content):
        lines = content.removesuffix("\n").split("\n")
        total = content.count("\n") + 1
        file = {"filePath": path, "content": content, "numLines": total, "startLine": 1, "totalLines": total}
        text = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        return self.result(self.call("Read", file_path=path), text, outcome={"type": "text", "file": file})

    def write(self, path, content):
        outcome = {"type": "create", "filePath": path, "content": content, "structuredPatch": []}
        id = self.call("Write", file_path=path, content=content)
        return self.result(id, f"File created successfully at: {path}", outcome=outcome)

    def edit(self, path, original, old, new):
        """Replace `old` in a file whose content is `original`."""
        outcome = {"filePath": path, "oldString": old, "newString": new, "originalFile": original}
        outcome["structuredPatch"] = _hunks(original, original.replace(old, new, 1))
        id = self.call("Edit", file_path=path, old_string=old, new_string=new)
        return self.result(id, f"The file {path} has been updated.", outcome=outcome)

    def agent(self, task, description="Look around", flat=False):
        """Launch a sub-agent. `flat` puts its file where version 2.0 did."""
        name = "a" + new_id().replace("-", "")[:16]
        launch = self.call("Agent", description=description, prompt=task, subagent_type="Explore")
        path = (self.path.parent if flat else self.side / "subagents") / f"agent-{name}.jsonl"
        agent = Transcript(self.config, self.project, self.id, self.now, self.branch, path)
        agent.marks, agent.name, agent.launch = {"isSidechain": True, "agentId": name}, name, launch
        if not flat:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".meta.json").write_bytes(line_of({"agentType": "Explore", "toolUseId": launch}))
        agent.prompt(task)
        return agent

    def join(self, agent, text="Found it."):
        self.now = max(self.now, agent.now)
        return self.result(agent.launch, text, outcome={"status": "completed", "agentId": agent.name})

    def fork(self, marked=True):
        """A copy under a new id: `/branch` marks each row, and the oldest clients did not."""
        fork = Transcript(self.config, self.project, start=self.now, branch=self.branch)
        for row in self.rows:
            mark = {"forkedFrom": {"sessionId": self.id, "messageUuid": row.get("uuid")}} if marked else {}
            fork.append(row | {"sessionId": fork.id} | mark)
        return fork

    def go_live(self, pid=None):
        """Say that a running process is this session's client."""
        folder, pid = Path(self.config, "sessions"), pid or os.getpid()
        folder.mkdir(exist_ok=True)
        (folder / f"{pid}.json").write_bytes(line_of({"pid": pid, "sessionId": self.id, "cwd": self.cwd}))


def _hunks(before, after):
    hunks = []
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]:
        if found := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*)", line):
            names = ("oldStart", "oldLines", "newStart", "newLines")
            hunks.append({name: int(n or 1) for name, n in zip(names, found.groups(), strict=True)})
            hunks[-1]["lines"] = []
        else:
            hunks[-1]["lines"].append(line)
    return hunks
