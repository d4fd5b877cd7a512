"""Sums by key. Sums of sums come out the same, which is how workers' results are merged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from cctools.problems import UsageError
from cctools.records import Record, local_time
from cctools.stages.tally import Activity, Tally, all_tokens
from cctools.stages.tools import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Values = tuple[Any, ...]

_PERIODS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
TIME_KEYS = (*_PERIODS, "block")
KEYS = (*TIME_KEYS, "project", "branch", "session", "turn", "model", "agent", "tool")
_IMPLIED = {"branch": "project", "turn": "session"}  # Every project has its own `main`.
_ONLY_OF_REPLIES = ("model", "block")

ORDERS: dict[str, Callable[[Record], Values]] = {
    "cost": lambda row: (row.get("cost_usd", 0), all_tokens(row), row.get("calls", 0), row.get("prompts", 0)),
    "tokens": lambda row: (all_tokens(row),),
    "output": lambda row: (row.get("output_tokens", 0),),
    "requests": lambda row: (row.get("requests", 0),),
    "calls": lambda row: (row.get("calls", 0),),
    "errors": lambda row: (row.get("errors", 0),),
    "time": lambda row: (row.get("ms", 0),),
}


def parse_keys(text: str) -> list[str]:
    keys = [key.strip() for key in text.split(",")]
    if unknown := [key for key in keys if key not in KEYS]:
        raise UsageError(f"no such key: {unknown[0]!r}; there are {', '.join(KEYS)}")
    if "tool" in keys and (clashing := [key for key in keys if key in _ONLY_OF_REPLIES]):
        raise UsageError(f"tool calls cannot be split by {clashing[0]}")
    for key, implied in _IMPLIED.items():
        if key in keys and implied not in keys:
            keys.insert(keys.index(key), implied)
    return list(dict.fromkeys(keys))


@lru_cache(maxsize=4096)
def _period_of_hour(hour: str, form: str) -> str:
    """Empty in a zone where a period ends within this UTC hour."""
    first, last = (local_time(hour + minute).strftime(form) for minute in (":00Z", ":59Z"))
    return first if first == last else ""


def _slot_of(record: Record) -> str:
    """Replies in one slot are sure to share a block. One exactly on the hour can be the last of its block."""
    ts: str = record.get("ts") or record.get("start", "")
    return ts and (ts if ts.endswith(":00:00.000Z") else ts[:13] + ":30:00.000Z")


def value_of(key: str) -> Callable[[Record], object]:
    def period(record: Record) -> str:
        if (ts := record.get("ts")) is None:
            return str(record.get(key, ""))
        return _period_of_hour(ts[:13], form) or local_time(ts).strftime(form)

    form, nothing = _PERIODS.get(key, ""), 0 if key == "turn" else ""
    return period if form else _slot_of if key == "block" else lambda record: record.get(key, nothing)


def _check_divisible(record: Record, keys: Sequence[str]) -> None:
    """A sum cannot be split by a key that it was not summed by."""
    if "section" in record or "as_of" in record:
        raise UsageError("an overview or a running report cannot be summed again; start from cc-cat")
    if record["kind"] == "turn":
        missing = [key for key in keys if key in ("model", "agent")]
    else:
        missing = [key for key in keys if key not in record.get("by", "").split(",")]
    if missing:
        raise UsageError(f"{record['kind']} records cannot be split by {missing[0]}; start from cc-cat")


class Groups:
    """Takes a stream whose calls are joined. Rows hold tokens, or failing those, prompts and calls."""

    def __init__(self, keys: Sequence[str], both: bool = False, counting: bool = True) -> None:
        """With `both`, rows hold all there is. Without `counting`, they hold only tokens."""
        self.tallies: dict[Values, Tally] = {}
        self._keys, self._both = keys, both
        self._getters = [value_of(key) for key in keys]
        self._by_tool, self._by_block = "tool" in keys, "block" in keys
        self._counts = counting and not any(key in _ONLY_OF_REPLIES for key in keys)
        self._activities: dict[Values, Activity] = {}
        self._spans: dict[Values, tuple[str, str]] = {}
        self._about: dict[str, Record] = {}

    def add(self, record: Record) -> None:
        kind = record["kind"]
        if kind == "usage":
            if not self._by_tool:
                self._tally(record)
        elif kind == "tool" or (kind == "prompt" and not self._by_tool):
            self._count(record)
        elif kind in ("title", "turn", "stat") and not record.get("total"):
            if "session" in self._keys:
                facts = {"project": record.get("project"), "title": record.get("title") or record.get("text")}
                self._about[record.get("session", "")] = {name: fact for name, fact in facts.items() if fact}
            if kind != "title":
                self._add_sum(record)

    def _add_sum(self, record: Record) -> None:
        _check_divisible(record, self._keys)
        if self._by_tool and record["kind"] == "turn":
            for tool, calls in record.get("tools", {}).items():
                if type(calls) is int:
                    self._count(record | {"tool": tool, "calls": calls})
            return
        if record.get("requests") or all_tokens(record):
            self._tally(record)
        if record["kind"] == "turn" or "calls" in record or "prompts" in record:
            self._count(record)

    def _tally(self, record: Record) -> None:
        values = tuple([getter(record) for getter in self._getters])
        if (tally := self.tallies.get(values)) is None:
            tally = self.tallies[values] = Tally()
        tally.add(record)
        if self._by_block and (start := record.get("ts") or record.get("start")):
            end = record.get("end") or start
            first, last = self._spans.get(values, (start, end))
            self._spans[values] = min(first, start), max(last, end)

    def _count(self, record: Record) -> None:
        if self._counts:
            values = tuple([getter(record) for getter in self._getters])
            if (activity := self._activities.get(values)) is None:
                activity = self._activities[values] = Activity()
            activity.add(record)

    def parts(self) -> Iterator[Record]:
        """Sums that others may be added to, in the order of the keys. Blocks are still in slots."""
        activities = self._activities if self._both or not self.tallies else {}
        for values in sorted(self.tallies.keys() | activities.keys()):
            named = {key: value for key, value in zip(self._keys, values, strict=True) if value}
            facts = self._about.get(named.get("session", ""), {})
            row: Record = {"kind": "stat", "by": ",".join(self._keys), **named, **(facts | named)}
            if values in self._spans:
                row["start"], row["end"] = self._spans[values]
            if values in activities:
                row |= activities[values].fields()
                if self._by_tool:
                    row.pop("prompts", None)
            yield row | self.tallies[values].fields() if values in self.tallies else row

    def rows(self) -> list[Record]:
        if not self._by_block:
            return list(self.parts())
        from cctools.stages.blocks import blocks

        return blocks(list(self.parts()), self._keys)


def stats(records: Iterable[Record], keys: Sequence[str]) -> Iterator[Record]:
    """A `stat` per group, in the order of the keys."""
    groups = Groups(keys, counting=bool(keys))
    for record in joined(records):
        groups.add(record)
    yield from groups.rows()


def ranked(rows: list[Record], keys: Sequence[str], order: str | None, count: int | None) -> list[Record]:
    """Largest first by `order`. Without one, `count` keeps the latest times, or else the largest."""
    in_time_order = keys[0] in TIME_KEYS or (
        "turn" in keys and len({row.get("session") for row in rows}) == 1
    )
    if order is None and in_time_order:
        return rows if count is None else rows[max(len(rows) - count, 0) :]
    if order is None and count is None and list(keys) != ["tool"]:
        return rows
    return sorted(rows, key=ORDERS[order or "cost"], reverse=True)[:count]
