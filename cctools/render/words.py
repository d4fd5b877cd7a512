"""Numbers, times and places as a person reads them."""

from __future__ import annotations

import os
from functools import lru_cache

from cctools.records import Record, local_time
from cctools.render.cells import one_line
from cctools.stages.tally import all_tokens as all_tokens

SEPARATOR = " · "


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def compact(count: int) -> str:
    for limit, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= limit * 0.9995:
            return f"{count / limit:.{1 if count < 99.95 * limit else 0}f}{unit}"
    return str(count)


def duration(ms: int) -> str:
    if ms < 1000:
        return f"{ms}ms"
    if ms < 59_950:
        return f"{ms / 1000:.1f}s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    if minutes < 60:
        return f"{minutes}m{seconds:02}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours < 48 else f"{hours // 24}d{hours % 24:02}h"


def cost(record: Record) -> str:
    """`+` marks a sum that leaves out an unpriced model."""
    if "cost_usd" not in record:
        return "unpriced" if record.get("unpriced") else ""
    dollars = record["cost_usd"]
    return ("<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}") + "+" * bool(record.get("unpriced"))


def unpriced_note(record: Record) -> str:
    models = ", ".join(map(one_line, record.get("unpriced", ())))
    return models and f"Unpriced, so not in the cost: {models}"


def token_parts(record: Record) -> list[str]:
    read, written = record.get("cache_read_tokens", 0), record.get("cache_write_tokens", 0)
    return [
        f"Tokens: {record.get('input_tokens', 0):,} in / {record.get('output_tokens', 0):,} out",
        f"cache {compact(read)} read / {compact(written)} written" if read or written else "",
        cost(record),
    ]


@lru_cache(maxsize=256)
def _local_minute(minute: str, form: str) -> str:
    return local_time(minute + "Z").strftime(form) if minute else ""


def clock(ts: str) -> str:
    return _local_minute(ts[:16], "%H:%M") + ts[16:19]


def day(ts: str) -> str:
    return _local_minute(ts[:16], "%a %Y-%m-%d")


def moment(ts: str) -> str:
    return _local_minute(ts[:16], "%Y-%m-%d %H:%M")


def span(start: str, end: str) -> str:
    first, last = moment(start), moment(end)
    return first if last in ("", first) else f"{first} – {last.removeprefix(first[:11])}"


def short_id(record: Record) -> str:
    return one_line(record.get("session", ""))[:8]


def home_relative(path: str) -> str:
    home = os.path.expanduser("~")
    return one_line(
        "~" + path[len(home) :] if len(home) > 1 and (path + "/").startswith(home + "/") else path
    )


def project_name(record: Record) -> str:
    project = record.get("project", "")
    return one_line(project.replace("\\", "/").rpartition("/")[2] or project)


def project_relative(path: str, record: Record) -> str:
    project = record.get("project")
    return path.removeprefix(project + "/") if project else path
