"""What was done to each file. `file` records add up, which is how workers' results are merged."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator

from cctools.problems import UsageError
from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import Record, without_empty
from cctools.stages.spans import SPAN
from cctools.stages.tools import joined

FILE_TOOLS = EDIT_TOOLS | {"Read", "NotebookRead"}
LARGE_EDIT_LINES = 500


def changed_lines(record: Record) -> int:
    lines: int = record.get("added", 0) + record.get("removed", 0)
    return lines


_ORDERS: dict[str, Callable[[Record], tuple[object, ...]]] = {
    "lines": lambda file: (
        file.get("lines", changed_lines(file)),
        file.get("edits", 0),
        file.get("reads", 0),
    ),
    **{
        name: lambda file, name=name: (file.get(name, 0),)
        for name in ("added", "removed", "edits", "reads", "bytes")
    },
    "time": lambda file: (file.get("ts", ""),),
    "path": lambda file: (),
}
ORDERS = tuple(_ORDERS)


def resolved(path: str, record: Record) -> str:
    """`path` as seen from where `record` stands."""
    if not path.startswith("/"):
        folder = record.get("cwd") or record.get("project", "")
        if not folder.startswith("/") or path.startswith("~"):  # From Windows, or from nowhere known.
            return path
        path = f"{folder}/{path}"
    return os.path.normpath(path) if "/." in path or "//" in path else path


def path_of(tool: Record) -> str:
    """The file that a call was about; empty if it was about none."""
    path = str(tool.get("detail", "")) if tool.get("tool") in FILE_TOOLS else ""
    return path and resolved(path, tool)


def _file_of(tool: Record, path: str) -> Record:
    edit = tool["tool"] in EDIT_TOOLS
    file = {
        "kind": "file",
        "ts": tool.get("ts", ""),
        "project": tool.get("project", ""),
        "archived": tool.get("archived"),
        "path": path,
        "reads": int(not edit),
        "edits": int(edit),
        "session_ids": [tool["session"]] if "session" in tool else [],
    }
    if edit:
        file["edited"] = file["ts"]
        if "added" in tool:  # The audit log does not know.
            lines = changed_lines(tool)
            file |= {"added": tool["added"], "removed": tool.get("removed", 0), "last_edit_lines": lines}
            if lines > LARGE_EDIT_LINES:
                file["large_edit"] = True
    return file


def _merge(file: Record, more: Record) -> None:
    for name in ("reads", "edits", "added", "removed"):
        if name in more:
            file[name] = file.get(name, 0) + more[name]
    if more.get("ts", "") >= file["ts"]:
        file["ts"], file["project"] = more.get("ts", ""), more.get("project", "")
    if more.get("edits") and more.get("edited", "") >= file.get("edited", ""):
        file["edited"], file["last_edit_lines"] = more.get("edited", ""), more.get("last_edit_lines")
    if not more.get("archived"):
        file["archived"] = None
    if more.get("large_edit"):
        file["large_edit"] = True
    for session in more.get("session_ids", ()):
        file["session_ids"][str(session)] = None


_FIELDS = (
    "ts",
    "project",
    "archived",
    "path",
    "reads",
    "edits",
    "added",
    "removed",
    "edited",
    "last_edit_lines",
    "large_edit",
)


def files(records: Iterable[Record]) -> Iterator[Record]:
    """A `file` for each path that was read or edited with success, at the end of the input."""
    found: dict[str, Record] = {}
    for record in joined(records):
        kind = record["kind"]
        if kind == "tool" and record.get("status") == "ok" and (path := path_of(record)):
            record = _file_of(record, path)
        elif kind == "file" and (record.get("reads") or record.get("edits")) and "path" in record:
            path = record["path"]
        else:
            if kind == SPAN:
                yield record
            continue
        if (file := found.get(path)) is None:
            file = found[path] = {"ts": "", "path": path, "archived": True, "session_ids": {}}
        _merge(file, record)
    for file in found.values():
        sessions = list(file["session_ids"])
        fields = {name: file.get(name) for name in _FIELDS}
        yield without_empty(
            {"kind": "file", **fields, "sessions": len(sessions) or None, "session_ids": sessions}
        )


def ranked_files(
    records: Iterable[Record], order: str = "lines", count: int | None = None, changed: bool = False
) -> list[Record]:
    """`file` records, the largest or latest first, and equal ones by path. `changed`: only edited ones."""
    if order not in _ORDERS:
        raise UsageError(f"no such order: {order!r}; there are {', '.join(ORDERS)}")
    kept = [file for file in records if file["kind"] == "file" and (file.get("edits") or not changed)]
    kept.sort(key=lambda file: file["path"])
    return sorted(kept, key=_ORDERS[order], reverse=True)[:count]
