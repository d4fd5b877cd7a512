"""The tool calls of a source, and with them, if wanted, its projects' commits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import orjson

from cctools.engine.source import Source
from cctools.problems import Report
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, encode
from cctools.stages.spans import SPAN, with_spans
from cctools.stages.tools import ToolFilter, wanted_tools


def _needs() -> Needs:
    return Needs(["call", "result", "usage", "tool", "commit"])


def tool_calls(source: Source, wanted: ToolFilter | None = None, commits: bool = False) -> Iterator[Record]:
    """`tool` records, and with `commits`, `commit` records after them."""
    if not commits:
        return source.records(lambda records: wanted_tools(records, wanted), _needs())
    from cctools.engine.commits import with_commits

    return with_commits(
        source.records(lambda records: wanted_tools(with_spans(records), wanted)), source.report
    )


def tools_and_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """The same for records that are already at hand."""
    from cctools.engine.commits import with_commits

    return with_commits(wanted_tools(with_spans(records)), report)


def _apart(lines: Iterable[bytes], spans: list[Record]) -> Iterator[bytes]:
    """Workers' finished lines without their spans, which are collected."""
    mark = encode({"kind": SPAN})[:-2]
    for chunk in lines:
        while chunk.startswith(mark, start := chunk.rfind(b"\n" + mark) + 1):
            end = chunk.index(b"\n", start) + 1
            spans.append(orjson.loads(chunk[start:end]))
            chunk = chunk[:start] + chunk[end:]
        yield chunk


def tool_lines(source: Source, wanted: ToolFilter | None = None, commits: bool = False) -> Iterator[bytes]:
    """`tool_calls` as JSON lines, which workers can finish by themselves."""
    if not commits:
        yield from source.lines(lambda records: wanted_tools(records, wanted), _needs())
        return
    from cctools.engine.commits import with_commits

    if source.operands and (source.operands == ["-"] or source.named.streams):  # It may be live.
        yield from (encode(record) for record in tool_calls(source, wanted, True) if record["kind"] != IDLE)
        return
    spans: list[Record] = []
    yield from _apart(source.lines(lambda records: wanted_tools(with_spans(records), wanted)), spans)
    yield from map(encode, with_commits(spans, source.report))
