"""Runs a search over a source, reading only the lines that could match."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from cctools.engine.source import Source
from cctools.readers.needles import needle_for
from cctools.readers.picking import Needs
from cctools.records import CONVERSATION_KINDS, Record
from cctools.stages.grep import Search, is_hit


def needs_of(search: Search) -> Needs:
    kinds = search.kinds or frozenset(CONVERSATION_KINDS) - {"usage"}
    # Titles and models may come from other lines than the record's own.
    plain = not search.invert and kinds.isdisjoint(("title", "usage"))
    needle = needle_for(search.patterns) if plain else None
    if search.has_context:
        return Needs(session_needle=needle)
    return Needs(kinds, needle)


def matching_sessions(source: Source, search: Search) -> Iterator[Record]:
    """Newest first."""
    from cctools.engine import listing
    from cctools.history.recency import by_end
    from cctools.history.sessions import oldest_first
    from cctools.stages.summary import Summary, summarizing

    def first_hit(records: Iterable[Record]) -> Iterator[Record]:
        # All of it is read even so, or a fork could pass off the rest as its own.
        hits = [
            {"kind": "hit", "session": record.get("session")} for record in search(records) if is_hit(record)
        ]
        return islice(hits, 1)

    needs = needs_of(search)
    sessions, stream = source.open(needs, whole_streams=True)
    parts = source.batch(needs).run(oldest_first(sessions), first_hit, encoded=False)
    ids = {hit["session"] for part in parts if not isinstance(part, bytes) for hit in part}
    found = by_end([session for session in sessions if session.id in ids])
    indexes = {} if source.operands else listing.history_indexes(source, found)
    yield from listing.session_records(source, found, indexes)
    summaries: dict[str, Summary] = {}
    ids = {record.get("session") for record in search(summarizing(stream or (), summaries)) if is_hit(record)}
    within = {"since": source.selection.since, "until": source.selection.until}
    for record in listing.stream_records(summary for summary in summaries.values() if summary.session in ids):
        yield record | {name: ts for name, ts in within.items() if ts}
