"""Adds the commits that were made in a project while a session worked there."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from cctools.history.git import commits_between
from cctools.problems import Report
from cctools.records import IDLE, Record, without_empty
from cctools.stages.spans import SPAN


def _commits(spans: list[Record], seen: set[str], report: Report) -> Iterator[Record]:
    by_project: dict[str, list[Record]] = {}
    for span in spans:
        by_project.setdefault(span["project"], []).append(span)
    for project, own in by_project.items():
        start, end = min(span["start"] for span in own), max(span["end"] for span in own)
        commits = sorted(commits_between(project, start, end, report), key=lambda commit: commit["ts"])
        seconds = [commit["ts"][:19] for commit in commits]
        # Where sessions overlap, a commit goes to the one that began last.
        for span in sorted(own, key=lambda span: span["start"], reverse=True):
            place = without_empty({"session": span["session"], "project": project})
            for commit in commits[
                bisect_left(seconds, span["start"][:19]) : bisect_right(seconds, span["end"][:19])
            ]:
                if commit["id"] not in seen:
                    seen.add(commit["id"])
                    yield {"kind": "commit", "ts": commit["ts"], **place, **commit}


def with_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """Turns the spans of `stages.spans.with_spans` into `commit` records, at each pause and at the end."""
    spans: list[Record] = []
    seen: set[str] = set()
    for record in records:
        if record["kind"] == SPAN:
            spans.append(record)
            continue
        if record["kind"] == "commit":
            seen.add(record.get("id", ""))
        elif record["kind"] == IDLE and spans:
            yield from _commits(spans, seen, report)
            spans.clear()
        yield record
    yield from _commits(spans, seen, report)
