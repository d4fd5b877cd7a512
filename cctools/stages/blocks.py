"""Five-hour windows: each starts on the UTC hour of its first reply, and a later reply opens the next."""

from __future__ import annotations

import time
from collections.abc import Sequence

from cctools.records import Record, epoch, epoch_timestamp, ms_between
from cctools.stages.tally import Tally, all_tokens

_BLOCK_SECONDS = 5 * 3600


def _burn(row: Record, left: float) -> Record:
    """The pace from a running block's first reply to its latest, and where that leads."""
    burn: Record = {"live": True, "left_ms": round(left * 1000)}
    if minutes := ms_between(row["start"], row["end"]) / 60_000:
        burn["tokens_per_minute"] = round(all_tokens(row) / minutes, 2)
        if "cost_usd" in row:
            hourly = row["cost_usd"] / minutes * 60
            burn["cost_per_hour_usd"] = round(hourly, 4)
            burn["projected_cost_usd"] = round(row["cost_usd"] + hourly * left / 3600, 4)
    return burn


def blocks(parts: list[Record], keys: Sequence[str]) -> list[Record]:
    """Merge sums, none of which reaches across two blocks, into a row for each block and other key."""
    merged: dict[tuple[object, ...], tuple[Record, Tally]] = {}
    block = closes = ""
    for part in sorted(parts, key=lambda part: part.get("start", "")):
        row = {name: part[name] for name in ("kind", "by", *keys, "project", "title") if name in part}
        if "start" in part:
            if part["start"] > closes:
                block = part["start"][:13] + ":00:00.000Z"
                closes = epoch_timestamp(epoch(block) + _BLOCK_SECONDS)
            row |= {"block": block, "start": part["start"], "end": part["end"]}
        values = tuple(row.get(key, 0 if key == "turn" else "") for key in keys)
        row, tally = merged.setdefault(values, (row, Tally()))
        tally.add(part)
        if "end" in row:
            row["end"] = max(row["end"], part["end"])
    rows, now = [], time.time()
    for values in sorted(merged):
        row, tally = merged[values]
        row |= tally.fields()
        left = epoch(row["block"]) + _BLOCK_SECONDS - now if "block" in row else 0
        rows.append(row | _burn(row, left) if 0 < left <= _BLOCK_SECONDS else row)
    return rows
