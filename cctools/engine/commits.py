"""Adds the commits that were made in a project from the start of its first session to the end of its last."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from cctools.history.git import commits_between
from cctools.problems import Report
from cctools.records import IDLE, Record, without_empty
from cctools.stages.spans import SPAN


def _commits(spans: Iterable[Record], seen: set[str], report: Report) -> list[Record]:
    """Each goes to the session under way that began last, or if there was none, to the last to have ended."""
    by_project: dict[str, list[Record]] = {}
    for span in spans:
        by_project.setdefault(span["project"], []).append(span)
    # Worktrees and subfolders are projects that share their commits.
    claims: dict[str, tuple[tuple[bool, str], Record]] = {}
    for project, own in by_project.items():
        own.sort(key=lambda span: span["start"])
        commits = commits_between(project, own[0]["start"], max(span["end"] for span in own), report)
        commits = sorted((each for each in commits if each["id"] not in seen), key=lambda each: each["ts"])
        seconds = [commit["ts"][:19] for commit in commits]
        starts = [*(span["start"][:19] for span in own), "~"]
        for span in own:
            start, end = span["start"][:19], span["end"][:19]
            place = without_empty({"session": span["session"], "project": project})
            next_start = starts[bisect_right(starts, end)]
            for commit in commits[bisect_left(seconds, start) : bisect_left(seconds, next_start)]:
                during = commit["ts"][:19] <= end
                claim = during, span["start" if during else "end"]
                if commit["id"] not in claims or claim > claims[commit["id"]][0]:
                    claims[commit["id"]] = claim, {"kind": "commit", "ts": commit["ts"], **place, **commit}
    seen.update(claims)
    return sorted((commit for _, commit in claims.values()), key=lambda commit: commit["ts"])


def with_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """Turns the spans of `stages.spans.with_spans` into `commit` records, at each pause and at the end."""
    spans: dict[tuple[str, str], Record] = {}
    moved: set[str] = set()
    seen: set[str] = set()

    def commits() -> list[Record]:
        found = _commits((span for span in spans.values() if span["project"] in moved), seen, report)
        moved.clear()
        return found

    for record in records:
        if record["kind"] == SPAN:
            spans[record["session"], record["project"]] = record
            moved.add(record["project"])
            continue
        if record["kind"] == "commit":
            seen.add(record.get("id", ""))
        elif record["kind"] == IDLE and moved:
            yield from commits()
        yield record
    yield from commits()
