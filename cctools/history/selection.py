"""What was asked for. It means the same on the history and on a stream."""

from __future__ import annotations

import os
import re

from cctools.problems import UsageError
from cctools.records import Record, ms_before

_BELOW = 1000


def _enclosing(path: str) -> list[str]:
    """The folders above `path` that could be its project: up to a git root, and short of the home."""
    home, folders = os.path.realpath(os.path.expanduser("~")), []
    while not os.path.exists(os.path.join(path, ".git")):
        path = os.path.dirname(path)
        if (home + "/").startswith(path.rstrip("/") + "/"):
            break
        folders.append(path)
    return folders


class ProjectPattern:
    """Ranks projects. Only those of the best rank that occurs are selected; 0 cannot be beaten."""

    def __init__(self, text: str, nearest: bool = False) -> None:
        self.text = text
        self._nearest = nearest
        self._paths: set[str] = set()
        self._above: list[str] = []
        if re.match(r"/|~|\.\.?(/|$)", text) or ("/" in text and os.path.isdir(text)):
            path = os.path.abspath(os.path.expanduser(text))
            self._paths = {path, os.path.realpath(path)}
            if os.path.realpath(path) == os.getcwd():
                self._above = _enclosing(os.getcwd())

    def rank(self, project: str) -> int | None:
        if not self._paths:
            name = self.text.rstrip("/")
            if project.replace("\\", "/").rpartition("/")[2] == name or project == name:
                return 0
            return 1 if name in project else 2 if name.casefold() in project.casefold() else None
        if project in self._paths:
            return 0
        if any(project.startswith(path.rstrip("/") + "/") for path in self._paths):
            return _BELOW if self._nearest else 0
        if project in self._above:
            return 1 + self._above.index(project)
        return 1 if self.text.startswith("/") and self.text.rstrip("/") + "/" in project + "/" else None

    def best(self, projects: set[str]) -> set[str]:
        ranks = {project: rank for project in projects if (rank := self.rank(project)) is not None}
        lowest = min(ranks.values(), default=0)
        return {project for project, rank in ranks.items() if rank == lowest}


class Turns:
    """`7`, `3-5`, `3-`, `last` or `last:10`."""

    def __init__(self, text: str) -> None:
        found = re.fullmatch(r"last(?::([1-9]\d*))?|([1-9]\d*)(-(\d*))?", text)
        if not found:
            raise UsageError(f"{text!r} names no turns: try 7, 3-5, last or last:10")
        self.last = 0 if found[2] else int(found[1] or 1)
        self.first = int(found[2] or 1)
        self.final = int(found[4] or 2**62) if found[3] or self.last else self.first
        if self.final < self.first:
            raise UsageError(f"{text!r} names no turns: it ends before it starts")


class Selection:
    def __init__(
        self,
        project: str | None = None,
        branch: str | None = None,
        since: str = "",
        until: str = "",
        last: int | None = None,
        turns: str | None = None,
        agents: bool = True,
    ) -> None:
        """`since` and `until` are in the form of `ts`, and both are inclusive."""
        if since and until and since > until:
            raise UsageError("--since is later than --until")
        self.project = ProjectPattern(project) if project else None
        self.branch, self.since, self.until, self.last, self.agents = branch, since, until, last, agents
        self.turns = Turns(turns) if turns else None

    @property
    def picks_sessions(self) -> bool:
        return bool(self.project or self.branch or self.since or self.until or self.last is not None)

    @property
    def picks_records(self) -> bool:
        return bool(self.branch or self.since or self.until or self.turns or not self.agents)

    def within(self, since: str, until: str) -> Selection:
        """Narrowed to the range that a `session` record carries."""
        if not since and not until:
            return self
        narrowed = Selection()
        vars(narrowed).update(vars(self))
        narrowed.since = max(since, self.since)
        narrowed.until = min(filter(None, (until, self.until)), default="")
        return narrowed

    def admits(self, record: Record) -> bool:
        """All that one record can decide: not the project, `--last`, or `--turns last`."""
        if not self.agents and "agent" in record:
            return False
        if self.branch and record.get("branch") != self.branch:
            return False
        if self.turns and not self.turns.first <= record.get("turn", 0) <= self.turns.final:
            return False
        if not (self.since or self.until):
            return True
        ts: str = record.get("ts", "")
        if record["kind"] == "session":
            return bool(ts >= self.since and (not self.until or record.get("start", ts) <= self.until))
        if record["kind"] == "result" and ts and "ms" in record:
            ts = ms_before(ts, record["ms"])  # A result goes with its call.
        return bool(ts and ts >= self.since and (not self.until or ts <= self.until))
