"""The files that a source touched, and the largest in its projects."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from cctools.engine.source import Source
from cctools.problems import Report, UsageError
from cctools.readers.picking import Needs
from cctools.records import Record
from cctools.stages.files import files, ranked_files
from cctools.stages.spans import SPAN, with_spans

LARGEST_SHOWN = 20


def _needs() -> Needs:
    return Needs(["call", "result", "tool", "file"])


def touched_files(
    source: Source, order: str | None = None, count: int | None = None, changed: bool = False
) -> list[Record]:
    if order == "bytes":
        raise UsageError("--sort bytes needs --largest")
    return ranked_files(files(source.records(files, _needs())), order or "lines", count, changed)


def largest(
    records: Iterable[Record],
    report: Report,
    order: str | None = None,
    count: int | None = None,
    changed: bool = False,
    folders: Iterable[str] = (),
) -> list[Record]:
    """A `file` for the biggest on disk in `folders`, or else in the projects that the records are of."""
    from cctools.history.project import count_lines, file_sizes

    def measured(rows: list[Record]) -> Iterator[Record]:
        for row in rows:
            lines = count_lines(row["path"], report)
            yield row if lines is None else row | {"lines": lines}

    summed = list(files(with_spans(records)))
    touched = {file["path"]: file for file in summed if file["kind"] == "file"}
    on_disk: dict[str, Record] = {}
    for project in list(folders) or sorted({span["project"] for span in summed if span["kind"] == SPAN}):
        if os.path.isabs(project):
            for path, size in file_sizes(project, report):
                blank = {"kind": "file", "project": project, "path": path, "reads": 0, "edits": 0}
                on_disk[path] = touched.get(path, blank) | {"project": project, "bytes": size}
    rows, count = list(on_disk.values()), LARGEST_SHOWN if count is None else count
    if order == "lines":
        return ranked_files((row for row in measured(rows) if "lines" in row), order, count, changed)
    return list(measured(ranked_files(rows, order or "bytes", count, changed)))


def largest_files(
    source: Source, order: str | None = None, count: int | None = None, changed: bool = False
) -> list[Record]:
    """A folder that `-p` names is listed even if no session has worked there."""
    named = os.path.expanduser(source.selection.project.text) if source.selection.project else ""
    is_path = ("/" in named or named in (".", "..")) and os.path.isdir(named)
    needs = Needs(["prompt", "call", "result", "tool", "file"])
    records = source.records(lambda records: files(with_spans(records)), needs)
    return largest(records, source.report, order, count, changed, [os.path.realpath(named)] * is_path)
