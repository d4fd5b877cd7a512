"""Token statistics over a source: each session is summed by itself, then the sums are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cctools.engine.source import Source
from cctools.readers.picking import Needs
from cctools.records import Record
from cctools.stages.stats import stats


def totals(source: Source, keys: Sequence[str]) -> Iterator[Record]:
    kinds = ["usage", "turn", "stat", *(["title"] if "session" in keys else [])]
    needs = Needs(kinds, placed="agent" in keys)
    return stats(source.records(lambda records: stats(records, keys), needs), keys)
