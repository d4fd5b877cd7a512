"""The record: its fields, its times and its one-line form. cc-records(5) is the specification."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta

import orjson

TYPE_CHECKING = False  # Importing `typing` would cost every command a tenth of its start-up.
if TYPE_CHECKING:
    from typing import Any

Record = dict[str, "Any"]
Stage = Callable[[Iterable[Record]], Iterator[Record]]

CONVERSATION_KINDS = ("prompt", "reply", "thinking", "call", "result", "usage", "note")
KINDS = (
    "session",
    "title",
    *CONVERSATION_KINDS,
    "turn",
    "tool",
    "commit",
    "file",
    "stat",
    "finding",
    "backup",
    "transfer",
)

# {"kind": IDLE, "waited": seconds} tells stages that live input has paused. It is never written.
IDLE = "idle"
QUIET_SECONDS = 0.2  # A pause this long is a live writer, not a slow pipe.

TOKEN_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
)
COUNT_FIELDS = (*TOKEN_FIELDS, "web_searches")

_FIELDS_BY_TYPE: dict[tuple[type, ...], str] = {
    (str,): """kind ts session project branch cwd agent parent id text model tool detail status diff topic
        export section keyword as_of author edited
        action from_session from_project from_path undo
        launched path title start end since until resume speed region service_tier prompt reply
        by day week month hour block severity rule evidence call""",
    (int,): """turn ms added removed index prompts messages calls agents requests web_searches latency_ms
        input_tokens output_tokens cache_read_tokens cache_write_tokens cache_write_1h_tokens
        sessions replies errors denied interrupted pending wall_ms active_ms left_ms number session_tokens
        latency_min_ms latency_mean_ms latency_p50_ms latency_p95_ms latency_max_ms
        reads edits lines last_edit_lines
        copied bytes versions""",
    (float, int): """cost_usd session_cost_usd cost_per_hour_usd projected_cost_usd tokens_per_minute
        messages_per_minute error_rate cache_hit_rate""",
    (bool,): "large_edit live context total continued headless redacted archived",
    (dict,): "input tools",
    (list,): "session_ids matches unpriced models",
}
FIELD_TYPES = {name: types for types, names in _FIELDS_BY_TYPE.items() for name in names.split()}
TIME_FIELDS = ("ts", "start", "end", "since", "until", "as_of", "edited")

_from_iso = datetime.fromisoformat
_MILLISECOND = timedelta(milliseconds=1)


def encode(record: Record) -> bytes:
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # orjson refuses nesting beyond 254 levels, and file names that are not UTF-8.
        text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="replace") + b"\n"


def encode_all(records: Iterable[Record]) -> bytes:
    # orjson gives each line a buffer of several kilobytes, so they are not kept for a join.
    lines = io.BytesIO()
    lines.writelines(map(encode, records))
    return lines.getvalue()


def without_empty(record: Record) -> Record:
    """Leave out the fields that have no value. Zero and false are values."""
    return {name: value for name, value in record.items() if value or value == 0}


def timestamp(moment: datetime) -> str:
    """The form of `ts`, which sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:23] + "Z"


def epoch_timestamp(seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(seconds, UTC))


def as_timestamp(value: object) -> str:
    """Any ISO 8601 time, or seconds or milliseconds since 1970, as a `ts`; empty if it is no time."""
    try:
        if type(value) is str and "1970" <= value < "9":
            moment = _from_iso(value)
            if value[10::13] == "TZ" and value[19] == ".":
                return value
            return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        if isinstance(value, int | float) and 1 < value < 1e14:
            return epoch_timestamp(value / 1000 if value > 1e11 else value)
    except ValueError:
        pass
    return ""


def epoch(ts: str) -> float:
    return _from_iso(ts).timestamp()


def local_time(ts: str) -> datetime:
    return _from_iso(ts).astimezone()


def ms_between(start: str, end: str) -> int:
    return (_from_iso(end) - _from_iso(start)) // _MILLISECOND if end > start else 0


def ms_before(ts: str, ms: int) -> str:
    return epoch_timestamp(max(0, round(epoch(ts) * 1000) - ms) / 1000)


def strings_in(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Every string inside a JSON value, in order, with its dotted path."""
    stack = [(path, value)]
    while stack:
        path, value = stack.pop()
        if isinstance(value, str):
            yield path, value
        elif isinstance(value, dict):
            stack += [(f"{path}.{key}", item) for key, item in reversed(value.items())]
        elif isinstance(value, list):
            stack += [(f"{path}.{i}", value[i]) for i in reversed(range(len(value)))]
