"""Counts a session's records into the fields of its `session` record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import Record, without_empty
from cctools.stages.tally import Tally

COUNTED_KINDS = ("title", "prompt", "reply", "call", "usage")


class Summary:
    def __init__(self, session: str) -> None:
        self.session = session
        self.project = self.branch = self.start = self.end = ""
        self.title: Record = {}
        self.counts = {"prompt": 0, "reply": 0, "call": 0}
        self.tally = Tally()

    def add(self, record: Record) -> None:
        kind = record["kind"]
        self.project = self.project or record.get("project", "")
        if kind == "title":
            self.title = record
            return
        if kind == "usage":
            self.tally.add(record)
        elif kind in self.counts:
            self.counts[kind] += 1
            if "agent" not in record or not self.branch:
                self.branch = record.get("branch", self.branch)
        if (ts := record.get("ts", "")) > self.end:
            self.end = ts
        self.start = self.start or ts

    def record(self) -> Record:
        return without_empty(
            {
                "kind": "session",
                "ts": self.end,
                "session": self.session,
                "project": self.project,
                "branch": self.branch,
                "path": self.title.get("path"),
                "title": self.title.get("text"),
                "start": self.start,
                "end": self.end,
                "prompts": self.counts["prompt"],
                "messages": self.counts["prompt"] + self.counts["reply"],
                "calls": self.counts["call"],
                **self.tally.fields(),
                "archived": self.title.get("archived"),
                "redacted": self.title.get("redacted"),
            }
        )


def summarizing(records: Iterable[Record], summaries: dict[str, Summary]) -> Iterator[Record]:
    """Pass records on, keeping a summary of each session."""
    for record in records:
        if session := record.get("session"):
            if session not in summaries:
                summaries[session] = Summary(session)
            summaries[session].add(record)
        yield record
