"""Sums tokens, cost and calls. Every total in cctools is made here."""

from __future__ import annotations

from cctools.records import TOKEN_FIELDS, Record


class Tally:
    __slots__ = (
        "cost",
        "fresh",
        "output",
        "read",
        "requests",
        "searches",
        "unpriced",
        "written",
        "written_1h",
    )

    def __init__(self) -> None:
        self.requests = self.fresh = self.output = self.read = self.written = self.written_1h = 0
        self.searches = 0
        self.cost: float | None = None
        self.unpriced: set[str] = set()

    def add(self, record: Record) -> None:
        """Add a `usage` record, or any record that holds a sum of them."""
        get = record.get
        self.fresh += get("input_tokens", 0)
        self.output += get("output_tokens", 0)
        self.read += get("cache_read_tokens", 0)
        self.written += get("cache_write_tokens", 0)
        self.written_1h += get("cache_write_1h_tokens", 0)
        self.searches += get("web_searches", 0)
        if (cost := get("cost_usd")) is not None:
            self.cost = (self.cost or 0.0) + cost
        if record["kind"] != "usage":
            self.requests += get("requests", 0)
            self.unpriced.update(map(str, get("unpriced", ())))
            return
        self.requests += "+" not in get("id", "")  # An increase is part of a request already counted.
        if cost is None:
            self.unpriced.add(get("model", "unknown"))

    def __bool__(self) -> bool:
        return bool(self.requests or self.fresh or self.output or self.read or self.written)

    def fields(self) -> Record:
        counts = (self.fresh, self.output, self.read, self.written, self.written_1h)
        fields: Record = {"requests": self.requests, **dict(zip(TOKEN_FIELDS, counts, strict=True))}
        if self.searches:
            fields["web_searches"] = self.searches
        if self.cost is not None:
            fields["cost_usd"] = round(self.cost, 8)
        if self.unpriced:
            fields["unpriced"] = sorted(self.unpriced)
        return fields


_STATUS_FIELDS = {"error": "errors", "denied": "denied", "interrupted": "interrupted", "pending": "pending"}
_ACTIVITY_FIELDS = ("prompts", "calls", *_STATUS_FIELDS.values(), "ms")


class Activity:
    """Counts prompts and tool calls. What no record could tell is left out, and is not zero."""

    __slots__ = ("counts",)

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}

    def add(self, record: Record) -> None:
        """Add a `prompt`, a `tool`, a `turn`, or a `stat` that holds a sum of them."""
        kind, counts = record["kind"], self.counts
        if kind == "tool":
            counts["calls"] = counts.get("calls", 0) + 1
            counts.setdefault("errors", 0)
            if name := _STATUS_FIELDS.get(record.get("status", "")):
                counts[name] = counts.get(name, 0) + 1
            if "ms" in record:
                counts["ms"] = counts.get("ms", 0) + record["ms"]
            return
        if kind == "prompt" or "prompt" in record:
            counts["prompts"] = counts.get("prompts", 0) + 1
        for name in _ACTIVITY_FIELDS if kind == "stat" else ("calls",):
            if name in record:
                counts[name] = counts.get(name, 0) + record[name]

    def fields(self) -> Record:
        fields: Record = {name: self.counts[name] for name in _ACTIVITY_FIELDS if name in self.counts}
        if "errors" in fields and fields.get("calls"):
            fields["error_rate"] = round(fields["errors"] / fields["calls"], 4)
        return fields


def all_tokens(record: Record) -> int:
    return sum(record.get(name, 0) for name in TOKEN_FIELDS[:4])
