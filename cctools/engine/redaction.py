"""Masks on several cores, with the output and the counts of doing it on one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from cctools.engine.source import Source
from cctools.engine.workers import worker_count
from cctools.masking import Masker
from cctools.readers.picking import Needs
from cctools.records import Record
from cctools.stages.redact import Bundle, bundles, redacted_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Piece = TypeVar("Piece")
    Work = Callable[[Iterable[Record]], Iterator[Piece]]

_PARALLEL_BYTES = 2 << 20


def masked_pieces(
    source: Source, masker: Masker, work: Work[Piece], on_stream: Work[Piece] | None = None
) -> Iterator[Piece]:
    """`work` masks each session, perhaps in a worker, and then the streams, unless `on_stream` does."""

    def stage(records: Iterable[Record]) -> Iterator[Record]:
        pieces = work(records)
        while (outcome := masker.apart(lambda: next(pieces, None)))[0] is not None:
            yield {"piece": outcome[0], "masked": outcome[1]}

    sessions, stream = source.open(Needs())
    if sessions:
        from cctools.history.sessions import oldest_first

        parts = source.batch(Needs()).run(oldest_first(sessions), stage, encoded=False)
        for part in chain.from_iterable(part for part in parts if not isinstance(part, bytes)):
            masker.counts.update(part["masked"])
            yield part["piece"]
    if stream is not None:
        yield from (on_stream or work)(stream)


def masked_lines(source: Source, masker: Masker) -> Iterator[bytes]:
    def work(records: Iterable[Record]) -> Iterator[bytes]:
        return (redacted_lines(bundle, masker) for bundle in bundles(records))

    return masked_pieces(source, masker, work, lambda stream: _while_reading(bundles(stream), masker))


def _while_reading(stream: Iterator[Bundle], masker: Masker) -> Iterator[bytes]:
    """Once a stream proves long, another process masks it. There is one, as it has to remember secrets."""
    size, is_alone = 0, worker_count(True) < 2
    for bundle in stream:
        yield redacted_lines(bundle, masker)
        if (size := size + len(bundle[0])) > _PARALLEL_BYTES and not is_alone:
            break
    else:
        return
    from cctools.engine.relay import relayed

    def work(bundle: Bundle) -> tuple[bytes | None, dict[str, int]]:
        lines, counts = masker.apart(lambda: redacted_lines(bundle, masker))
        return None if lines is bundle[0] else lines, counts

    for bundle, (lines, counts) in relayed(work, stream, is_urgent=lambda bundle: bundle[3]):
        masker.counts.update(counts)
        yield lines or bundle[0]
