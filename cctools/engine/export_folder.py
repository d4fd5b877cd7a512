"""An export as a folder: a file per session, and an index of them."""

from __future__ import annotations

import marshal
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile

from cctools.engine.batch import Batch, map_sessions
from cctools.engine.export import Export, without_pauses
from cctools.engine.source import Source
from cctools.engine.workers import in_order, worker_count
from cctools.history.drafts import Draft
from cctools.history.sessions import oldest_first
from cctools.problems import CctoolsError, Report, UsageError
from cctools.readers.picking import Needs
from cctools.readers.session import Session
from cctools.records import Record
from cctools.render.style import Style
from cctools.stages.summary import Summary
from cctools.stages.unique import Seen

_INDEX = "index"
_PARALLEL_BYTES = 2 << 20

# A session's entry in the index, its file's content, and what was masked and what went wrong on the way.
Page = tuple[Record, bytes, dict[str, int], list[tuple[str, bool]]]


def _summarized(records: Iterable[Record], summary: Summary) -> Iterator[Record]:
    for record in records:
        kind, summary.session = record["kind"], summary.session or record.get("session", "")
        summary.add(record)
        if "title" in record:
            summary.title = {"text": record["title"]}
        if kind == "turn":
            summary.tally.add(record)
            summary.counts["prompt"] += "prompt" in record
            summary.end = max(summary.end, record.get("end", ""))
            summary.counts["call"] += record.get("calls", 0)
        summary.counts["call"] += kind == "tool"
        yield record


def _page(export: Export, records: Iterable[Record], report: Report) -> Page:
    """It may run in a worker, so it hands back what it masked and leaves no count behind."""
    summary, read = Summary(""), export.count

    def drawn() -> bytes:
        return "".join(export.drawn(_summarized(export.prepared(records), summary))).encode(errors="replace")

    content, masked = export.masker.apart(drawn) if export.masker else (drawn(), {})
    return summary.record() if export.count > read else {}, content, masked, report.messages


def _pages_of_sessions(export: Export, source: Source, sessions: list[Session]) -> Iterator[Page]:
    """Each file is read by itself, so a fork keeps the history that it shares with another."""

    def page(session: Session) -> Page:
        report = Report()
        return _page(export, Batch(source.selection, Needs(), Seen(), report, int).read(session), report)

    return map_sessions(page, oldest_first(sessions), source.on_wait)


def _pages_of_stream(export: Export, stream: Iterable[Record], loose: list[Record]) -> Iterator[Page]:
    """Sessions can be interleaved, so their records wait on disk. Those of no session go to `loose`."""
    places: dict[str, list[list[int]]] = {}
    with TemporaryFile() as spool:
        size = 0
        for record in without_pauses(stream):
            if not record.get("session"):
                loose.append(record)
                continue
            start, size = size, size + spool.write(marshal.dumps(record))
            places.setdefault(record["session"], []).append([start, size - start])
        spool.flush()

        def page(own: list[list[int]]) -> Page:
            records = (marshal.loads(os.pread(spool.fileno(), length, start)) for start, length in own)
            return _page(export, records, Report())

        yield from in_order(page, list(places.values()), worker_count(size > _PARALLEL_BYTES))


def _file_name(session: str, ending: str, taken: set[str]) -> str:
    """From the masked id alone: a title changes, and an id can be anything."""
    stem = name = re.sub(r"[^A-Za-z0-9]+", "-", session)[:80].strip("-") or "session"
    number = 1
    while name.lower() in taken:
        name = f"{stem}-{(number := number + 1)}"
    taken.add(name.lower())
    return name + ending


def _refuse_foreign(index: str, mark: str) -> None:
    if os.path.isfile(index):
        with open(index, "rb") as file:
            if mark.encode() not in file.read(4096):
                raise CctoolsError(
                    f"{index}: not an index of sessions, so it is left alone; choose another directory"
                )


def _save(path: str, content: bytes) -> None:
    with Draft(path) as draft:
        draft.write(content)
        draft.publish()


def export_folder(export: Export, source: Source, directory: str) -> list[Record]:
    ending = export.form.endings[0]
    index = os.path.join(directory, _INDEX + ending)
    if os.path.exists(directory.rstrip("/")) and not os.path.isdir(directory):
        raise UsageError(f"{directory}: not a directory")
    _refuse_foreign(index, export.form.mark)
    sessions, stream = source.open(Needs())
    entries, taken = [], {_INDEX}
    loose: list[Record] = []
    for entry, content, masked, messages in chain(
        _pages_of_sessions(export, source, sessions), _pages_of_stream(export, stream or (), loose)
    ):
        source.report.extend(messages)
        if export.masker:
            export.masker.counts.update(masked)
        if entry:
            entry["export"] = _file_name(entry.get("session", ""), ending, taken)
            del entry["messages"]  # Not every kind of record can tell.
            entries.append(entry)
            os.makedirs(directory, exist_ok=True)
            _save(os.path.join(directory, entry["export"]), content)
    if loose and not entries:
        raise UsageError(
            f"these {loose[0]['kind']} records belong to no session; name a file, not a directory"
        )
    export.count = len(entries)
    if entries:
        entries.sort(key=lambda entry: entry.get("end", ""), reverse=True)
        listing = export.writer(chain(entries, export.prepared(loose)), Style())
        _save(index, "".join(listing).encode(errors="replace"))
    return entries
