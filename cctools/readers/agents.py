"""Ties each sub-agent's file to the call that launched it."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cctools.problems import BadInput
from cctools.readers import probes
from cctools.readers.conversation import text_of
from cctools.readers.rows import parse
from cctools.records import Record


def agent_id(path: str) -> str:
    return os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl")


class AgentFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.id = agent_id(path)
        self.parent = self.task = self.start = self.end = ""
        self.in_workflow = f"{os.sep}workflows{os.sep}" in path.rpartition("subagents")[2]

    @classmethod
    def open(cls, path: str, placed: bool, live: bool) -> AgentFile | None:
        """None if a live agent has yet to write its first row."""
        agent = cls(path)
        if not placed:
            return agent
        try:
            head = probes.Head(path)
            if live and head.first is None:
                return None
            agent.task, agent.start = head.task, head.start
            with open(path.removesuffix(".jsonl") + ".meta.json", "rb") as file:
                agent.parent = "".join(text_of(meta.get("toolUseId")) for meta in parse(file.read())[:1])
        except BadInput:
            return None if live else agent
        except OSError:
            pass  # Older agents have no meta file, and reading reports any other trouble.
        return agent

    def was_over_by(self, ts: str) -> bool:
        if self.start >= ts:
            return False
        if self.in_workflow:
            return True
        # Its start alone would not do: a side question opens with a replay of older rows.
        try:
            self.end = self.end or probes.end_time(self.path)
        except OSError:
            return True
        return self.end < ts


class WaitingAgents:
    """The files whose place in the stream has not come yet."""

    def __init__(self) -> None:
        self._agents: dict[str, AgentFile] = {}
        self._workflows: list[tuple[str, str]] = []

    def __bool__(self) -> bool:
        return bool(self._agents)

    def add(self, agent: AgentFile) -> None:
        self._agents[agent.id] = agent

    def next(self) -> AgentFile | None:
        return self._take(self._oldest(list(self._agents.values()))) if self._agents else None

    def due_at(self, record: Record) -> Iterator[AgentFile]:
        """The agents that follow this call, or come ahead of this result or prompt."""
        kind, waiting = record["kind"], self._agents.values()
        if kind == "prompt":
            over = [agent for agent in waiting if agent.was_over_by(record.get("ts", ""))]
            for agent in sorted(over, key=lambda agent: (agent.start, agent.id)):
                if agent.id in self._agents:
                    yield self._take(agent)
        elif kind == "result":
            if "agent" not in record and record.get("launched") in self._agents:
                yield self._take(self._agents[record["launched"]], record["id"])
        elif record["tool"] == "Workflow" and "agent" not in record:
            self._workflows.append((record.get("ts", ""), record["id"]))
        elif task := record.get("input", {}).get("prompt"):
            named = [agent for agent in waiting if agent.parent == record["id"]]
            if named := named or [agent for agent in waiting if not agent.parent and agent.task == task]:
                yield self._take(self._oldest(named), record["id"])

    @staticmethod
    def _oldest(agents: list[AgentFile]) -> AgentFile:
        return min(agents, key=lambda agent: (agent.start, agent.id))

    def _take(self, agent: AgentFile, parent: str = "") -> AgentFile:
        if agent.in_workflow and not parent:
            parent = next((call for ts, call in reversed(self._workflows) if ts <= agent.start), "")
        agent.parent = agent.parent or parent
        return self._agents.pop(agent.id)
