"""The audit log: a file for each UTC day, a line for each call. cc-hook(1) specifies the line."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cctools.history.state import SharedFile, names_in
from cctools.masking.token import token_masker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.records import Record

# People grep for the first six as they stand.
_FIELDS = ("ts", "session", "tool", "detail", "cwd", "status", "id", "agent", "path", "exit_code", "ms")


def log_folder(config_dir: str) -> str:
    return os.path.join(config_dir, "session-logs")


def log_files(folder: str, since: str = "") -> list[str]:
    """Oldest first, without the days before that of `since`."""
    days = (name for name in names_in(folder) if re.fullmatch(r"\d{4}-\d\d-\d\d\.jsonl", name))
    return [os.path.join(folder, name) for name in days if name >= since[:10]]


def masked(call: Record) -> Record:
    if not call.get("detail"):
        return call
    # An MCP tool's `password` is a secret only by its name.
    hidden = token_masker().record({"input": {call["name"]: call["detail"]}, "path": call.get("path", "")})
    return call | {"detail": next(iter(hidden["input"].values())), "name": "", "path": hidden["path"]}


def _line(call: Record) -> bytes:
    fields = {name: call[name] for name in _FIELDS if call.get(name, "") != ""}
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
    if not text.isascii():
        text = re.sub("[\ud800-\udfff]", "\ufffd", text)
        # The log is read with cat and grep, so what a terminal would obey or take as a line end is escaped.
        text = re.sub("[\x80-\x9f\u2028-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", text)
    return text.encode()


def log_calls(config_dir: str, calls: Iterable[Record]) -> None:
    for call in calls:
        with SharedFile(os.path.join(log_folder(config_dir), f"{call['ts'][:10]}.jsonl")) as log:
            status = os.fstat(log.descriptor)
            # session-log leaves the day's file readable by all.
            if status.st_mode & 0o077 and status.st_uid == os.getuid() and os.path.isfile(log.path):
                os.fchmod(log.descriptor, 0o600)
            log.append(_line(call))


def logged_calls(config_dir: str, session: str, since: str) -> Iterator[Record]:
    """A session's lines that have an id, from the day of `since` on."""
    mark = _line({"session": session})[1:-2]
    for path in filter(os.path.isfile, log_files(log_folder(config_dir), since)):
        with open(path, "rb") as log:
            for line in (line for line in log if mark in line):
                with suppress(ValueError, TypeError, KeyError):
                    if type((call := json.loads(line))["id"]) is type(call["ts"]) is str:
                        yield call
