"""The API's `usage` object as `usage` records."""

from __future__ import annotations

from collections.abc import Iterator

from cctools.prices import cost_of
from cctools.readers.rows import Row
from cctools.records import Record

_IMPLAUSIBLE = 1 << 48


def _count(value: object) -> int:
    if type(value) is str and value.isdecimal():  # As some gateways write it.
        value = float(value)
    return int(value) if isinstance(value, int | float) and 0 < value < _IMPLAUSIBLE else 0


def usage_record(place: Record, ts: str, reply_id: str, model: str, usage: Row) -> Record:
    get = usage.get
    fresh, output = get("input_tokens", 0), get("output_tokens", 0)
    read, written = get("cache_read_input_tokens", 0), get("cache_creation_input_tokens", 0)
    lifetimes = get("cache_creation")
    written_1h = lifetimes.get("ephemeral_1h_input_tokens", 0) if type(lifetimes) is dict else 0
    try:
        sound = 0 <= fresh | output | read | written | written_1h < _IMPLAUSIBLE  # Only integers have `|`.
    except TypeError:
        sound = False
    if not sound:
        fresh, output, read, written, written_1h = map(_count, (fresh, output, read, written, written_1h))
    if not written and type(lifetimes) is dict:
        written = written_1h + _count(lifetimes.get("ephemeral_5m_input_tokens"))
    record = {
        "kind": "usage",
        "ts": ts,
        **place,
        "id": reply_id,
        "model": model,
        "input_tokens": fresh,
        "output_tokens": output,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": written_1h if written_1h < written else written,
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
    if (cost := cost_of(record, "summed" not in usage)) is not None:
        record["cost_usd"] = cost
    if not ts:
        del record["ts"]
    return record


def advisor_records(place: Record, ts: str, reply_id: str, steps: list[object]) -> Iterator[Record]:
    """What the advisors that a reply consulted used, which its own counts leave out."""
    for index, step in enumerate(steps):
        if type(step) is dict and step.get("type") == "advisor_message":
            yield usage_record(place, ts, f"{reply_id}.{index}", str(step.get("model") or "unknown"), step)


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
