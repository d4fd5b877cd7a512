"""The calls that concern one file, across sessions and in the order they took effect."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from cctools.problems import UsageError
from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import Record
from cctools.stages.files import path_of, resolved
from cctools.stages.spans import ended
from cctools.stages.tools import joined

_MOST_NAMED = 5
_NOTICES = ("file_changed", "file_attached")


class Target:
    """A path as typed: the file that it names from here, or else the only recorded one that ends so."""

    def __init__(self, text: str) -> None:
        if not text or "\0" in text:
            raise UsageError("the path is empty")
        self.text = text
        absolute = os.path.abspath(os.path.expanduser(text))
        self._exact = {text, absolute, os.path.realpath(absolute)}
        # `./name` means this folder's and no other's.
        self._ending = "" if text.startswith(("/", "./", "../", "~")) else "/" + text.replace("\\", "/")
        self.names = {path.replace("\\", "/").rpartition("/")[2] for path in self._exact}

    def may_be(self, path: str) -> bool:
        return path in self._exact or bool(self._ending and path.replace("\\", "/").endswith(self._ending))

    def choose(self, records: list[Record]) -> list[Record]:
        if exact := [record for record in records if record["path"] in self._exact]:
            return exact
        if len(paths := sorted({record["path"] for record in records})) > 1:
            shown = ", ".join(paths[:_MOST_NAMED]) + ", ..." * (len(paths) > _MOST_NAMED)
            raise UsageError(f"{self.text}: ambiguous, {len(paths)} files end so: {shown}")
        return records


def _with_notices(records: Iterable[Record]) -> Iterator[Record]:
    """A note for each file that a shell command is known to have modified."""
    for record in records:
        yield record
        for name in record.get("modified", ()) if record["kind"] == "result" else ():
            yield record | {"kind": "note", "topic": "file_changed", "text": resolved(name, record), "ms": 0}


def concerning(records: Iterable[Record], target: Target, contents: bool = False) -> Iterator[Record]:
    """Calls that may be about the file, each with its `path` and `prompt`, and notices that it changed."""
    prompts: dict[tuple[object, object], str] = {}
    for record in joined(_with_notices(records) if contents else records):
        kind, turn = record["kind"], (record.get("session"), record.get("turn"))
        if kind == "prompt":
            prompts[turn] = record.get("text", "")
        elif kind == "tool" and (path := path_of(record)) and target.may_be(path):
            yield record | {"path": path} | ({"prompt": prompts[turn]} if prompts.get(turn) else {})
        elif kind == "note" and record.get("topic") in _NOTICES and target.may_be(record["text"]):
            yield record | {"path": record["text"]}


def in_effect_order(candidates: Iterable[Record], target: Target) -> list[Record]:
    return sorted(target.choose(list(candidates)), key=ended)


def edits_among(candidates: Iterable[Record], target: Target) -> list[Record]:
    edits = (
        record for record in candidates if record.get("tool") in EDIT_TOOLS and record.get("status") == "ok"
    )
    return in_effect_order(edits, target)
