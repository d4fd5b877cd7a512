"""The API's `usage` object as `usage` records."""

from __future__ import annotations

from cctools.prices import cost_of
from cctools.readers.rows import Row
from cctools.records import TOKEN_FIELDS, Record

COUNT_FIELDS = (*TOKEN_FIELDS, "web_searches")


def _count(value: object) -> int:
    if type(value) is float and value < 1e15:
        value = int(value)
    return value if type(value) is int and 0 < value < 1e15 else 0


def usage_record(place: Record, ts: str, reply_id: str, model: str, usage: Row) -> Record:
    get = usage.get
    written, written_1h = _count(get("cache_creation_input_tokens")), 0
    if type(lifetimes := get("cache_creation")) is dict:
        written_1h = _count(lifetimes.get("ephemeral_1h_input_tokens"))
        written = max(written or _count(lifetimes.get("ephemeral_5m_input_tokens")) + written_1h, written_1h)
    record = {
        "kind": "usage",
        "ts": ts,
        **place,
        "id": reply_id,
        "model": model,
        "input_tokens": _count(get("input_tokens")),
        "output_tokens": _count(get("output_tokens")),
        "cache_read_tokens": _count(get("cache_read_input_tokens")),
        "cache_write_tokens": written,
        "cache_write_1h_tokens": written_1h,
    }
    if type(tools := get("server_tool_use")) is dict and (searches := tools.get("web_search_requests")):
        record["web_searches"] = _count(searches)
    if get("speed") == "fast":
        record["speed"] = "fast"
    if get("inference_geo") == "us":
        record["region"] = "us"
    if get("service_tier") == "batch":
        record["service_tier"] = "batch"
    # `summed` marks the closing total of a `claude -p` run, whose size says nothing about price tiers.
    if (cost := cost_of(record, one_request="summed" not in usage)) is not None:
        record["cost_usd"] = cost
    return record


def usage_records(place: Record, ts: str, reply_id: str, model: str, usage: Row) -> list[Record]:
    """A reply's own usage, then that of each advisor it consulted, which the totals leave out."""
    record = usage_record(place, ts, reply_id, model, usage)
    # A fork made after compaction holds copies with every count zeroed.
    records = [record] if record["output_tokens"] or any(map(record.get, COUNT_FIELDS)) else []
    if type(steps := usage.get("iterations")) is list:
        for index, step in enumerate(steps):
            if type(step) is dict and step.get("type") == "advisor_message":
                advisor = str(step.get("model") or "unknown")
                records.append(usage_record(place, ts, f"{reply_id}.{index}", advisor, step))
    return records


def highest(earlier: Row, later: Row) -> Row:
    """Two lines of one reply, merged field by field."""
    merged = earlier.copy()
    for name, value in later.items():
        before = merged.get(name)
        if type(value) is int and type(before) is int:
            merged[name] = value if value > before else before
        elif type(value) is dict and type(before) is dict and value != before:
            merged[name] = highest(before, value)
        elif value:
            merged[name] = value
    return merged
