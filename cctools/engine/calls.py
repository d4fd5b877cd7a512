"""The tool calls of a source, and with them, if wanted, its projects' commits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.engine.source import Source
from cctools.problems import Report
from cctools.readers.picking import Needs
from cctools.records import Record
from cctools.stages.spans import with_spans
from cctools.stages.tools import ToolFilter, wanted_tools


def call_needs() -> Needs:
    return Needs(["call", "result", "usage", "tool", "commit"])


def tool_calls(source: Source, wanted: ToolFilter | None = None, commits: bool = False) -> Iterator[Record]:
    """`tool` records, and with `commits`, `commit` records after them."""
    if not commits:
        return source.records(lambda records: wanted_tools(records, wanted), call_needs())
    from cctools.engine.commits import with_commits

    return with_commits(
        source.records(lambda records: wanted_tools(with_spans(records), wanted)), source.report
    )


def tools_and_commits(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """The same for records that are already at hand."""
    from cctools.engine.commits import with_commits

    return with_commits(wanted_tools(with_spans(records)), report)
