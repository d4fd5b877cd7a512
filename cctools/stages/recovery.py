"""Rebuilds a file from its writes, whole reads, recorded originals and edits, or names the gap."""

from __future__ import annotations

import re
from collections.abc import Iterable
from copy import copy

from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import Record, local_time
from cctools.stages.patching import BOM, Mismatch, edited, plain, replacements
from cctools.stages.spans import ended
from cctools.stages.versions import Gap, Version

_CUT_LINE = 2000  # Older clients cut the lines that they read to this many UTF-16 units.


def _naming(record: Record) -> str:
    what = record.get("tool", "client's notice")
    when = f" at {local_time(ended(record)):%Y-%m-%d %H:%M:%S}" if "ts" in record else ""
    return f"the {what}{when} in session {record.get('session', '')[:8]}"


def _actor(record: Record) -> object:
    return record.get("session"), record.get("agent")


def _is_faithful(line: str) -> bool:
    """Whether a line that was read is surely the file's own: not cut, and not from another encoding."""
    if len(line) >= _CUT_LINE // 2 and _CUT_LINE <= len(line.encode("utf-16-le")) // 2 <= _CUT_LINE + 20:
        return False
    return "\ufffd" not in line


def _after_edit(before: Version, edit: Record) -> Version:
    text = edited(before.text, edit)
    inserted = "".join(step["new_string"] for step in replacements(edit))
    if not before.text and plain(inserted) == text and before.forms[0][0] == "":
        return Version.written(inserted, ended(edit))
    if first_line := re.match(r"@@ -1,.*\n[- ](.?)", edit.get("diff", "")):
        before.see_start(first_line[1])
    return before.edited(text, ended(edit), inserted)


class _Replay:
    def __init__(self, version: Version | None = None) -> None:
        self.version = version  # The last one known.
        self.gap = ""  # Why that one no longer holds.
        self._informed: set[object] = set()  # Who made the last edit, and who has read the file since.

    def take(self, record: Record) -> None:
        """All that a call shows of the file before it took effect."""
        if "original" in record:
            self._see(record["original"], record.get("ts", "")).see_start(record["original"])
        elif "first_line" in record:
            self._read(record)
            if self._informed:
                self._informed.add(_actor(record))
        elif self._contradicted_by(record):
            self._lose(f"{_naming(record)} says that it was changed outside Claude's edits")

    def apply(self, record: Record) -> None:
        tool, status, ts = record.get("tool"), record.get("status"), ended(record)
        if tool not in EDIT_TOOLS or status in ("error", "denied"):
            return
        self._informed = {_actor(record)}
        known = None if self.gap else self.version
        content = record.get("written", record.get("input", {}).get("content") if tool == "Write" else None)
        if status != "ok":
            self._lose(f"{_naming(record)} is {status}, and may or may not have been made")
        elif type(content) is str and tool == "Write":
            # The client puts back the BOM that it finds.
            added_bom = content[:1] == BOM != str(record.get("input", {}).get("content"))[:1]
            over_bom = added_bom or record.get("original", "")[:1] == BOM
            self.version, self.gap = Version.written(content, ts, over_bom, "converted" in record), ""
        elif type(content) is str:
            self.version = known.edited(plain(content), ts, "") if known else Version(plain(content), ts)
            self.version.see_start(content)
            self.gap = ""
        elif tool in ("Write", "NotebookEdit"):
            self._lose(f"{_naming(record)} was recorded without the file's content")
        elif known is None:
            self._lose(f"{_naming(record)} changed a file that was never read whole or written")
        else:
            try:
                self.version = _after_edit(known, record)
            except Mismatch as mismatch:
                self._lose(f"{_naming(record)} {mismatch}")

    def _contradicted_by(self, record: Record) -> bool:
        """The client's notices and refusals also tell of what another agent did, which is on record."""
        refused = record.get("status") == "error" and record.get("tool") in EDIT_TOOLS
        why = record.get("text", "")[:100] if refused else ""
        if self.version and "String to replace not found" in why:
            return type(old := record.get("input", {}).get("old_string")) is str and old in self.version.text
        if record["kind"] != "note" and not re.search("File has been (unexpectedly )?modified", why):
            return False
        if not self.version or not self._informed or _actor(record) in self._informed:
            return True
        known = dict(enumerate(self.version.text.split("\n"), 1))
        shown = re.findall(r"(?m)^ *(\d+)[\t→](.*)", plain(record.get("excerpt", "")))
        return any(known.get(int(number), "").strip() != line.strip() for number, line in shown)

    def _lose(self, why: str) -> None:
        self.gap = self.gap or why

    def _see(self, raw: str, ts: str) -> Version:
        version, text = self.version, plain(raw)
        if version is None:
            version = Version(text, ts)
        elif self.gap or version.text != text:
            version = version.found(text, ts)
        version.mixed |= "\r\n" in raw  # A CR that the client left in was one of several.
        self.version, self.gap, version.ts = version, "", ts
        return version

    def _read(self, record: Record) -> None:
        lines, first, total = (
            plain(record["excerpt"]).split("\n"),
            record["first_line"],
            record["total_lines"],
        )
        if first == 1 and len(lines) == max(total, 1) and all(map(_is_faithful, lines)):
            self._see(record["excerpt"], ended(record))
        elif self.version and not self.gap:
            known = self.version.text.split("\n")
            pairs = zip(lines if record["excerpt"] else (), known[first - 1 :], strict=False)
            if len(known) != max(total, 1) or any(
                seen != ours and _is_faithful(seen) for seen, ours in pairs
            ):
                self._lose(
                    f"{_naming(record)} shows part of another text, so it was changed outside Claude's edits"
                )


def _check_unchanged(replay: _Replay, later: list[Record], at: str) -> None:
    """A change that only shows after `at` may have been made before it."""
    version = replay.version
    if version is None or version.ts[:19] == at[:19]:
        return
    for record in later:
        seen = version.ts
        replay.take(record)
        outside = replay.gap or replay.version is not version
        if edit := record.get("tool") in EDIT_TOOLS and record.get("status") == "ok":
            replay.apply(record)
        if outside or replay.gap:
            raise Gap(
                f"it was changed outside Claude's edits between {seen} and {_naming(record)}, "
                f"before or after that time; --at {seen} gives the last version known"
            )
        if edit or version.ts != seen:
            return


def version_at(records: Iterable[Record], at: str = "") -> Version:
    """`records` concern one file, are in the order they took effect, and carry contents."""
    replay, later = _Replay(), []
    if at.endswith(".000Z"):  # A time as the log shows it stands for that whole second.
        at = at[:-4] + "999Z"
    for record in records:
        if not at or ended(record) <= at:
            replay.take(record)
            replay.apply(record)
        else:
            if "original" in record and record.get("ts", "") <= at:  # The call was under way.
                replay.take(record | {"ts": at})
            later.append(record)
    version = replay.version
    if replay.gap and version:
        raise Gap(f"{replay.gap}; --at {version.ts} gives the last version known")
    if version is None:
        times = [
            record["ts"] if "original" in record else ended(record) for record in later if "ts" in record
        ]
        first = f"; the next record is at {times[0]}" if times else ""
        raise Gap((replay.gap or f"it was never read whole or written{' by then' * bool(at)}") + first)
    _check_unchanged(_Replay(copy(version)), later, at)
    onward = _Replay(copy(version))
    for record in later:  # Its later edits join its kin.
        onward.take(record)
        onward.apply(record)
        if onward.gap or not onward.version or onward.version.kin is not version.kin:
            break
    return version
