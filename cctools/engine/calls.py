"""The tool calls of a source, and with them, if wanted, its projects' commits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import orjson

from cctools.engine.source import Source
from cctools.problems import Report
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, Stage, encode
from cctools.stages.spans import SPAN, with_spans
from cctools.stages.tools import ToolFilter, wanted_tools

_LATE = "late records"  # Passes from workers to their parent, and is never written.


def _needs(commits: bool) -> Needs:
    return Needs() if commits else Needs(["call", "result", "usage", "tool", "commit"])


def _stage(wanted: ToolFilter | None, commits: bool) -> Stage:
    """In a stream, only the end shows which calls are pending. To give the same order, each session's are
    set apart, with its spans, in one last record."""

    def stage(records: Iterable[Record]) -> Iterator[Record]:
        late: list[Record] = []
        for record in wanted_tools(with_spans(records) if commits else records, wanted):
            if record["kind"] == SPAN or record.get("status") == "pending":
                late.append(record)
                continue
            if late and record["kind"] == IDLE:
                yield from late
                late = []
            yield record
        if late:
            yield {"kind": _LATE, "records": late}

    return stage


def _late_ones_last(records: Iterable[Record]) -> Iterator[Record]:
    late: list[Record] = []
    for record in records:
        if record["kind"] == _LATE:
            late += record["records"]
        else:
            yield record
    yield from late


def _with_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    from cctools.engine.commits import with_commits

    return with_commits(records, report)


def tool_calls(source: Source, wanted: ToolFilter | None = None, commits: bool = False) -> Iterator[Record]:
    """`tool` records, and with `commits`, `commit` records after them."""
    records = _late_ones_last(source.records(_stage(wanted, commits), _needs(commits)))
    return _with_commits(records, source.report) if commits else records


def tools_and_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """The same for records that are already at hand."""
    return _with_commits(wanted_tools(with_spans(records)), report)


def tool_lines(source: Source, wanted: ToolFilter | None = None, commits: bool = False) -> Iterator[bytes]:
    """`tool_calls` as JSON lines, which workers can finish by themselves."""
    if commits and source.operands and (source.operands == ["-"] or source.named.streams):  # It may be live.
        yield from (encode(record) for record in tool_calls(source, wanted, True) if record["kind"] != IDLE)
        return
    late: list[Record] = []
    mark = encode({"kind": _LATE})[:-2]
    for chunk in source.lines(_stage(wanted, commits), _needs(commits)):
        if chunk.startswith(mark, last := chunk.rfind(b"\n", 0, -1) + 1):
            late += orjson.loads(chunk[last:])["records"]
            chunk = chunk[:last]
        yield chunk
    yield from map(encode, _with_commits(late, source.report) if commits else late)
