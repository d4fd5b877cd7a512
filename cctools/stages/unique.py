"""Nothing appears twice: drops repeats and copies, and counts each reply once, at its highest."""

from __future__ import annotations

import marshal
from collections.abc import Iterable, Iterator
from functools import lru_cache

from cctools.prices import cost_of
from cctools.readers.ids import RANDOM_ID_LENGTH
from cctools.records import COUNT_FIELDS, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT = ("ts", "cost_usd", *COUNT_FIELDS)

Totals = tuple["Any", ...]
Exported = tuple[list[int], list[int], bytes]


@lru_cache(maxsize=16)
def _unpacked(packed: bytes) -> dict[int, Totals]:
    totals: dict[int, Totals] = marshal.loads(packed)
    return totals


class Seen:
    """Keeps hashes, not ids, to stay small. Forked workers hash alike, so theirs can be merged in."""

    def __init__(self) -> None:
        self._keys: set[int] = set()
        self._totals: dict[int, Totals] = {}
        self._packed: dict[int, bytes] = {}

    def fresh(self, records: Iterable[Record]) -> Iterator[Record]:
        keys, totals = self._keys, self._totals
        for record in records:
            record_id, kind = record.get("id"), record["kind"]
            if record_id is None:
                yield record
            elif kind == "usage":
                lasting = record_id.startswith("msg_") or len(record_id) >= RANDOM_ID_LENGTH
                key = hash(record_id if lasting else (record_id, record.get("session")))
                if key in totals or key in self._packed:
                    yield from self.fresh(self._increase(key, record))
                else:
                    totals[key] = tuple(map(record.get, _KEPT))
                    yield record
            else:
                lasting = len(record_id) >= RANDOM_ID_LENGTH and ":" not in record_id
                key = hash((kind, record_id) if lasting else (kind, record_id, record.get("ts")))
                if key not in keys:
                    keys.add(key)
                    yield record

    def export(self) -> Exported:
        return list(self._keys), list(self._totals), marshal.dumps(self._totals)

    def absorb(self, exported: Exported) -> bool:
        """Take in what a worker saw, unless some of it was seen here before."""
        keys, replies, packed = exported
        if not (
            self._keys.isdisjoint(keys)
            and self._totals.keys().isdisjoint(replies)
            and self._packed.keys().isdisjoint(replies)
        ):
            return False
        self._keys.update(keys)
        self._packed.update(dict.fromkeys(replies, packed))
        return True

    def _increase(self, key: int, usage: Record) -> list[Record]:
        """What `usage` adds to a reply that has been written, under an id of its own."""
        ts, cost, *counts = self._totals.get(key) or _unpacked(self._packed[key])[key]
        before = {name: count or 0 for name, count in zip(COUNT_FIELDS, counts, strict=True)}
        now = {name: max(count, usage.get(name, 0)) for name, count in before.items()}
        if now == before:
            return []
        whole: Record = usage | now | ({"ts": ts} if ts else {})
        whole["cost_usd"] = cost_of(whole)
        self._totals[key] = tuple(map(whole.get, _KEPT))
        increase: Record = whole | {name: now[name] - before[name] for name in COUNT_FIELDS}
        increase["id"] += f"+{sum(now.values())}"
        if (total := increase.pop("cost_usd")) is not None:
            increase["cost_usd"] = round(total - (cost or 0), 8)
        if not increase["web_searches"]:
            del increase["web_searches"]
        return [increase]
