"""Everything at a glance. Each session is reduced to a digest, and the digests to `stat` records."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cctools.records import Record, epoch, epoch_timestamp, ms_between, without_empty
from cctools.stages.keywords import keywords
from cctools.stages.stats import Groups, ranked, value_of
from cctools.stages.tally import Activity, Tally
from cctools.stages.tools import joined

_DIGEST = "overview digest"  # Passes from workers to their parent, and is never written.
_COUNTED = frozenset(("prompt", "reply", "thinking", "tool", "usage", "turn"))
_BREAK_SECONDS = 300  # A longer silence is not active time.
_TOP = 10
_RECENT_DAYS = 7

_day_of = value_of("day")


class _Session:
    def __init__(self, session: str, project: str) -> None:
        self.session, self.project = session, project
        self.days, self.tools = Groups(["day"], both=True), Groups(["tool"])
        self.tallies: dict[object, Tally] = {}  # By day. These two are quicker than groups.
        self.calls: dict[tuple[object, str], Activity] = {}  # By day and tool.
        self.replies = 0
        self.agents: set[str] = set()
        self.keywords: Counter[str] = Counter()
        self.times = array("d")
        self.worked = False  # Prompts alone do not say when Claude was at work.
        self.asked: dict[int, str] = {}
        self.answered: dict[int, str] = {}
        self.latencies: list[int] = []

    def add(self, record: Record) -> None:
        kind, ts = record["kind"], record.get("ts", "")
        if kind == "usage":
            if (tally := self.tallies.get(day := _day_of(record))) is None:
                tally = self.tallies[day] = Tally()
            tally.add(record)
            if not self.worked and ts:  # Otherwise its time is that of a block, and is known.
                self.times.append(epoch(ts))
            return
        if kind == "tool":
            if (activity := self.calls.get(key := (_day_of(record), record.get("tool", "")))) is None:
                activity = self.calls[key] = Activity()
            activity.add(record)
        elif kind == "reply":
            self.replies += 1
        elif kind != "thinking":
            self._ask(record)
        if "agent" in record:
            self.agents.add(record["agent"])
        if not ts:
            return
        self.times.append(moment := epoch(ts))
        if "ms" in record and record["ms"] < 1e11:
            self.times.append(moment + record["ms"] / 1000)
        if kind != "prompt" and kind != "turn":
            self.worked = True
            turn = record.get("turn", 0)
            if turn and ts < self.answered.get(turn, "~") and "agent" not in record:
                self.answered[turn] = ts

    def _ask(self, record: Record) -> None:
        """A `prompt`, or a `turn`, which has its sums already."""
        self.days.add(record)
        self.keywords.update(keywords(record.get("text") or record.get("prompt", "")))
        if record["kind"] == "turn":
            self.tools.add(record)
            self.latencies += [record["latency_ms"]] if "latency_ms" in record else []
        elif "ts" in record:
            self.asked[record.get("turn", 0)] = record["ts"]

    def digest(self) -> Record:
        times = sorted(self.times)
        gaps = (gap for earlier, later in pairwise(times) if (gap := later - earlier) <= _BREAK_SECONDS)
        waits = [
            ms_between(ts, self.answered[turn]) for turn, ts in self.asked.items() if turn in self.answered
        ]
        calls = [
            {"kind": "stat", "by": "day,tool", "day": day, "tool": tool, **activity.counts}
            for (day, tool), activity in self.calls.items()
        ]
        tokens = [
            {"kind": "stat", "by": "day", "day": day, **tally.fields()} for day, tally in self.tallies.items()
        ]
        return {
            "kind": _DIGEST,
            "session": self.session,
            "project": self.project,
            "span": times[:1] + times[-1:],
            "active": round(1000 * sum(gaps)) if self.worked and times else None,
            "latencies": self.latencies + waits,
            "replies": self.replies,
            "agents": len(self.agents),
            "keywords": dict(self.keywords),
            "days": [*self.days.parts(), *calls, *tokens],
            "tools": [*self.tools.parts(), *calls],
        }


def _timing(digests: list[Record]) -> Record:
    timing: Record = {}
    if worked := [digest for digest in digests if digest["active"] is not None]:
        spans = [digest["span"] for digest in digests if digest["span"]]
        timing["wall_ms"] = sum(round(1000 * (end - start)) for start, end in spans)
        timing["active_ms"] = sum(digest["active"] for digest in worked)
    if waits := sorted(wait for digest in digests for wait in digest["latencies"]):
        timing |= {
            "latency_min_ms": waits[0],
            "latency_mean_ms": round(sum(waits) / len(waits)),
            "latency_p50_ms": waits[(len(waits) * 50 - 1) // 100],  # By nearest rank.
            "latency_p95_ms": waits[(len(waits) * 95 - 1) // 100],
            "latency_max_ms": waits[-1],
        }
    return timing


def _summary(digests: list[Record], days: list[Record], active_ms: int) -> Record:
    tally, activity = Tally(), Activity()
    for day in days:
        tally.add(day)
        activity.add(day)
    times = [moment for digest in digests for moment in digest["span"]]
    summary: Record = (
        {"start": epoch_timestamp(min(times)), "end": epoch_timestamp(max(times))} if times else {}
    )
    summary |= without_empty(
        {
            "sessions": len({digest["session"] for digest in digests} - {""}) or None,
            "agents": sum(digest["agents"] for digest in digests) or None,
            **activity.fields(),
        }
    )
    if replies := sum(digest["replies"] for digest in digests):
        summary |= {"replies": replies, "messages": replies + summary.get("prompts", 0)}
        if active_ms:
            summary["messages_per_minute"] = round(summary["messages"] / active_ms * 60_000, 2)
    if tally:
        summary |= tally.fields()
    if sent := tally.fresh + tally.read + tally.written:
        summary["cache_hit_rate"] = round(tally.read / sent, 4)
    return summary


class Overview:
    """Takes a stream whose calls are joined, or the `parts` of other overviews."""

    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}
        self._digests: list[Record] = []

    def add(self, record: Record) -> None:
        if record["kind"] in _COUNTED:
            # Old lines of history.jsonl name a project and no session.
            key = record.get("session") or record.get("project", "")
            if (session := self._sessions.get(key)) is None:
                session = self._sessions[key] = _Session(record.get("session", ""), record.get("project", ""))
            session.add(record)
        elif record["kind"] == _DIGEST:
            self._digests.append(record)

    def parts(self) -> Iterator[Record]:
        yield from self._digests
        yield from (session.digest() for session in self._sessions.values())

    def rows(self) -> list[Record]:
        if not (digests := list(self.parts())):
            return []
        days, projects, tools = Groups(["day"], both=True), Groups(["project"], both=True), Groups(["tool"])
        words: Counter[str] = Counter()
        for digest in digests:
            words.update(digest["keywords"])
            for row in digest["days"]:
                days.add(row)
                projects.add(row | {"by": "project", "project": digest["project"]})
            for row in digest["tools"]:
                tools.add(row)
        timing, by_day = _timing(digests), days.rows()
        commonest = sorted(words.items(), key=lambda item: (-item[1], item[0]))[:_TOP]
        sections = {
            "summary": [_summary(digests, by_day, timing.get("active_ms", 0))],
            "timing": [timing] if timing else [],
            "tools": ranked(tools.rows(), ["tool"], "calls", None),
            "projects": ranked(
                [row for row in projects.rows() if "project" in row], ["project"], "cost", _TOP
            ),
            "days": [row for row in by_day if "day" in row][-_RECENT_DAYS:],
            "keywords": [{"by": "keyword", "keyword": word, "prompts": count} for word, count in commonest],
        }
        return [{"kind": "stat", "section": name, **row} for name, rows in sections.items() for row in rows]


def overview(records: Iterable[Record]) -> Iterator[Record]:
    """`stat` records, each of which names its `section`."""
    whole = Overview()
    for record in joined(records):
        whole.add(record)
    yield from whole.rows()


def timing(records: Iterable[Record]) -> Iterator[Record]:
    """The overview's wall time, active time and reply latency, and its time in each tool."""
    return (row for row in overview(records) if row["section"] in ("timing", "tools"))
