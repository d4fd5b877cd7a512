"""Rewrites a transcript for a new place. Only the strings that change differ from the original's bytes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

import orjson
from stringzilla import find

from cctools.readers.chunks import file_chunks
from cctools.readers.probes import is_activity
from cctools.readers.rows import Row
from cctools.readers.shell_paths import ShellPaths
from cctools.readers.tool_blocks import PERSISTED

_STRING = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*")', re.DOTALL)
_SIDE_FILE = re.compile(r".*[/\\]projects[/\\][^/\\]+[/\\]([^/\\]+)[/\\](.+)")
_OUTPUT = re.compile(rb"[/\\]([\w-]+)[/\\]+tool-results[/\\]+([\w-][\w.-]*)")
_PREVIEW = re.compile(rf"{PERSISTED}\n[^\n]*?saved to: ([^\n]+)")
_PREVIEW_BYTES = 8192
# Recorded contents that are JSON themselves, and what holds no path but is large or frequent.
_LEFT_ALONE = frozenset(("structuredPatch", "structuredContent", "cells", "usage", "tools"))


@lru_cache(maxsize=1024)
def _holds_paths(key: str) -> bool:
    # `workingDirectory` stays: the client compares it with the present one, and tells the model of the move.
    endings = ("cwd", "path", "paths", "dir", "filename", "filenames", "outputfile", "uri")
    return key.lower().endswith(endings) or key == "directory"


def outputs_named(path: str) -> set[tuple[str, str]]:
    """The files in `tool-results/` that a transcript has previews of, each as its session's id and its
    name. One that it only mentions, as in a folder's listing, is no part of it."""
    found, mark = set(), PERSISTED.encode()
    for data in file_chunks(path):
        position = -1
        while (position := find(data, mark, position + 1)) >= 0:
            end = data.find(b"\n", position, position + _PREVIEW_BYTES)
            if named := _OUTPUT.search(data, position, position + _PREVIEW_BYTES if end < 0 else end):
                found.add((named[1].decode(), named[2].decode()))
    return found


def _encoded(row: Row) -> bytes:
    try:
        return orjson.dumps(row)
    except TypeError:  # Half an emoji, or a very large number.
        return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _row(line: bytes) -> Row | None:
    try:
        row = orjson.loads(line)
    except ValueError:
        row = json.loads(line.decode("utf-8-sig"), strict=False)
    return row if type(row) is dict else None


def _spliced(line: bytes, before: bytes, after: bytes) -> bytes:
    """`line` with the strings that differ between the two encodings of its row, and all else as it is."""
    if line.startswith(before):
        return after + line[len(before) :]
    parts, old, new = _STRING.split(line), _STRING.findall(before), _STRING.findall(after)
    # The counts differ if a key is repeated, and then the line counts as damaged.
    parts[1::2] = [now if was != now else own for own, was, now in zip(parts[1::2], old, new, strict=True)]
    return b"".join(parts)


class Rewrite:
    def __init__(
        self,
        places: dict[str, str],
        ids: tuple[str, str],
        side: str,
        borrowed: Collection[tuple[str, str]] = (),
    ) -> None:
        """`places` maps old folders to new ones, and the longest that fits is used. `ids` are the session's
        old and new id, and `side` is its new side folder, which also gets the `borrowed` outputs."""
        self._places, (self._old_id, self._new_id), self._side = places, ids, side
        self._borrowed = {(owner, f"tool-results/{name}") for owner, name in borrowed}
        self._longest_first = sorted(places, key=len, reverse=True)
        self._command = ShellPaths(places).moved
        self._path = lru_cache(maxsize=256)(self._moved_path)

    def lines(self, lines: Iterator[bytes], marked: bool = False) -> Iterator[bytes]:
        """With `marked`, the first row of the conversation says which session this was forked from."""
        for line in lines:
            try:
                if (row := _row(line)) is not None:
                    before = _encoded(row)
                    mark = marked and is_activity(row)
                    self._change(row, mark)
                    if (after := _encoded(row)) != before:
                        line = _spliced(line, before, after)
                    if mark:
                        line, marked = self._with_mark(line, row), False
            except (ValueError, RecursionError):
                pass  # A damaged line stays as it is.
            yield line

    def _change(self, row: Row, mark: bool) -> None:
        if row.get("sessionId") == self._old_id:
            row["sessionId"] = self._new_id
        if mark and type(origin := row.get("forkedFrom")) is dict and type(origin.get("sessionId")) is str:
            origin["sessionId"] = self._old_id
        if not str(row.get("type")).startswith("api-request"):  # What was sent, with its hash.
            self._walk(row, False)

    def _with_mark(self, line: bytes, row: Row) -> bytes:
        if "forkedFrom" in row:
            return line
        body, brace, end = line.rpartition(b"}")
        origin = _encoded({"sessionId": self._old_id, "messageUuid": row.get("uuid")})
        return body + b',"forkedFrom":' + origin + brace + end

    def _walk(self, value: Row, in_call: bool) -> None:
        """Goes by the names of fields, so that no text, thought or file's content is ever touched."""
        if value.get("type") == "tool_result":
            self._preview(value, "content")
        elif value.get("name") == "Glob" and type(value.get("input")) is dict:
            _change_text(value["input"], "pattern", self._path)
        for key, item in value.items():
            if type(item) is str:
                if _holds_paths(key):
                    value[key] = self._path(item)
                elif in_call and key == "command":
                    value[key] = self._command(item)
            elif key in _LEFT_ALONE or (in_call and key == "content"):
                continue
            elif type(item) is dict:
                if key == "trackedFileBackups":
                    value[key] = item = {self._path(path): backup for path, backup in item.items()}
                self._walk(item, in_call or key == "input")
            elif type(item) is list:
                for index, each in enumerate(item):
                    if type(each) is dict:
                        self._walk(each, in_call)
                    elif type(each) is str and _holds_paths(key):
                        item[index] = self._path(each)

    def _preview(self, block: Row, key: str) -> None:
        """The line that says where a large output was saved, and nothing of the output."""

        def moved(text: str) -> str:
            head = _PREVIEW.match(text)
            return text[: head.start(1)] + self._path(head[1]) + text[head.end(1) :] if head else text

        _change_text(block, key, moved)
        for part in block[key] if type(block.get(key)) is list else ():
            if type(part) is dict:
                _change_text(part, "text", moved)

    def _moved_path(self, path: str) -> str:
        # The config dir in a reference to a side file may be another machine's.
        if "projects" in path and (side_file := _SIDE_FILE.fullmatch(path)):
            owner, name = side_file[1], side_file[2].replace("\\", "/")
            if owner == self._old_id or (owner, name) in self._borrowed:
                return f"{self._side}/{name}"
        bare = path.removeprefix("file://")
        for old in self._longest_first:
            if bare.startswith(old) and (rest := bare[len(old) :])[:1] in "/\\":
                rest = rest.replace("\\", "/") if "\\" in old else rest
                return path.removesuffix(bare) + (self._places[old].rstrip("/") + rest or "/")
        return path


def _change_text(holder: Row, key: str, change: Callable[[str], str]) -> None:
    if type(text := holder.get(key)) is str:
        holder[key] = change(text)
