"""Sums by key. Sums of sums come out the same, which is how workers' results are merged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from cctools.problems import UsageError
from cctools.records import Record, local_time
from cctools.stages.tally import Tally

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
KEYS = (*_PERIODS, "project", "branch", "session", "model", "agent")


def parse_keys(text: str) -> list[str]:
    keys = [key.strip() for key in text.split(",")]
    if unknown := [key for key in keys if key not in KEYS]:
        raise UsageError(f"no such key: {unknown[0]!r}; there are {', '.join(KEYS)}")
    if "branch" in keys and "project" not in keys:  # Every project has its own `main`.
        keys.insert(keys.index("branch"), "project")
    return list(dict.fromkeys(keys))


@lru_cache(maxsize=4096)
def _period_of_hour(hour: str, form: str) -> str:
    """Empty in a zone whose midnight falls within this UTC hour."""
    first, last = (local_time(hour + minute).strftime(form) for minute in (":00Z", ":59Z"))
    return first if first == last else ""


def _value_of(key: str) -> Callable[[Record], str]:
    def period(record: Record) -> str:
        if (ts := record.get("ts")) is None:
            return str(record.get(key, ""))
        return _period_of_hour(ts[:13], form) or local_time(ts).strftime(form)

    form = _PERIODS.get(key, "")
    return period if form else lambda record: record.get(key, "")


def _check_divisible(record: Record, keys: Sequence[str]) -> None:
    """A sum cannot be split by a key that it was not summed by."""
    if record["kind"] == "turn":
        missing = [key for key in keys if key in ("model", "agent")]
    else:
        missing = [key for key in keys if key not in record.get("by", "").split(",")]
    if missing:
        raise UsageError(f"{record['kind']} records cannot be split by {missing[0]}; start from cc-cat")


def stats(records: Iterable[Record], keys: Sequence[str]) -> Iterator[Record]:
    """A `stat` per group, in the order of the keys."""
    getters = [_value_of(key) for key in keys]
    groups: dict[tuple[str, ...], Tally] = {}
    about: dict[str, Record] = {}
    for record in records:
        kind = record["kind"]
        if kind != "usage":
            if kind in ("title", "stat") and "session" in keys:
                facts = {"project": record.get("project"), "title": record.get("title") or record.get("text")}
                about[record.get("session", "")] = {name: fact for name, fact in facts.items() if fact}
            if kind not in ("turn", "stat") or record.get("total"):
                continue
            _check_divisible(record, keys)
        values = tuple([getter(record) for getter in getters])
        if (tally := groups.get(values)) is None:
            tally = groups[values] = Tally()
        tally.add(record)
    for values in sorted(groups):
        named = {key: value for key, value in zip(keys, values, strict=True) if value}
        facts = about.get(named.get("session", ""), {})
        yield {"kind": "stat", "by": ",".join(keys), **named, **(facts | named), **groups[values].fields()}
