"""Rebuilds a file from its writes, whole reads, recorded originals and edits, or names the gap."""

from __future__ import annotations

import re
from collections.abc import Iterable
from copy import copy

from cctools.problems import NotFound
from cctools.records import Record, local_time
from cctools.stages.files import EDIT_TOOLS
from cctools.stages.patching import BOM, Mismatch, edited, plain
from cctools.stages.spans import ended

_CUT_LINE = 2000  # Older clients cut the lines that they read to this many UTF-16 units.


class Gap(NotFound):
    """The record does not show what the file held."""


def _naming(record: Record) -> str:
    what = record.get("tool", "client's notice")
    when = f" at {local_time(ended(record)):%Y-%m-%d %H:%M:%S}" if "ts" in record else ""
    return f"the {what}{when} in session {record.get('session', '')[:8]}"


def _is_faithful(line: str) -> bool:
    """Whether a line that was read is surely the file's own: not cut, and not from another encoding."""
    if len(line) >= _CUT_LINE // 2 and _CUT_LINE <= len(line.encode("utf-16-le")) // 2 <= _CUT_LINE + 20:
        return False
    return "\ufffd" not in line


class Version:
    """A file's text without BOM and CRs, as the client records it, and what is known of those."""

    def __init__(self, text: str, ts: str, earlier: Version | None = None) -> None:
        self.text, self.ts = text, ts  # `ts`: when it was last seen to be so.
        self.bom: bool = earlier.bom if earlier else False
        self.crlf: bool = earlier.crlf if earlier else False
        self.mixed: bool = earlier.mixed if earlier else False
        self.written = False  # Its line ends come from a write, with no outside change since.
        self.exact: str | None = None  # The very text of that write, until the next edit.
        self.earlier = earlier
        self.kin: set[str] = set()  # The file's texts between the same two writes, which share its line ends.

    def take_form(self, raw: str) -> None:
        pairs = raw.count("\r\n")
        self.bom, self.crlf, self.mixed = raw.startswith(BOM), pairs > 0, 0 < pairs < raw.count("\n")

    def lineage(self) -> set[str]:
        """Its text and those before it, back to the last write."""
        texts, version = {self.text}, self
        while version.earlier:
            version = version.earlier
            texts.add(version.text)
        return texts


class _Replay:
    def __init__(self, version: Version | None = None) -> None:
        self.version = version  # The last one known.
        self.gap = ""  # Why that one no longer holds.
        self._editor: object = None  # The session and sub-agent that changed it last.

    def take(self, record: Record) -> None:
        """All that a call shows of the file before it took effect."""
        if record["kind"] == "note":
            if not self._explains(record):
                self._lose(f"{_naming(record)} says that it was changed outside Claude's edits")
        elif "original" in record:
            self._see(record["original"], record.get("ts", ""))
            if self.version and "\r\n" in record["original"]:
                self.version.take_form(record["original"])
            elif self.version:
                self.version.bom = record["original"].startswith(BOM)
        elif "excerpt" in record:
            self._read(record)

    def apply(self, record: Record) -> None:
        tool, status, ts = record.get("tool"), record.get("status"), ended(record)
        if tool not in EDIT_TOOLS or status in ("error", "denied"):
            return
        self._editor = record.get("session"), record.get("agent")
        content = record.get("written", record.get("input", {}).get("content") if tool == "Write" else None)
        if status != "ok":
            self._lose(f"{_naming(record)} is {status}, and may or may not have been made")
        elif type(content) is str:
            self.version, self.gap = Version(plain(content), ts), ""
            self.version.take_form(content)
            self.version.exact, self.version.written = content, tool == "Write"
        elif tool in ("Write", "NotebookEdit"):
            self._lose(f"{_naming(record)} was recorded without the file's content")
        elif self.version is None or self.gap:
            self._lose(f"{_naming(record)} changed a file that was never read whole or written")
        else:
            try:
                before, self.version = (
                    self.version,
                    Version(edited(self.version.text, record), ts, self.version),
                )
                self.version.written = before.written or not before.text
            except Mismatch as mismatch:
                self._lose(f"{_naming(record)} {mismatch}")

    def _explains(self, notice: Record) -> bool:
        """The client also gives notice of what another session or agent did, which is on record."""
        if not self.version or self._editor in (None, (notice.get("session"), notice.get("agent"))):
            return False
        known = dict(enumerate(self.version.text.split("\n"), 1))
        shown = re.findall(r"(?m)^ *(\d+)[\t→](.*)", plain(notice.get("excerpt", "")))
        return bool(shown) and all(
            known.get(int(number), "").strip() == line.strip() for number, line in shown
        )

    def _lose(self, why: str) -> None:
        self.gap = self.gap or why

    def _see(self, raw: str, ts: str) -> None:
        if self.version and not self.gap and self.version.text == plain(raw):
            self.version.ts = ts
        else:
            self.version, self.gap = Version(plain(raw), ts, self.version), ""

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
    for record in later:
        onward.take(record)
        if record.get("tool") == "Write" and record.get("status") == "ok":
            break
        onward.apply(record)
    version.kin = (onward.version or version).lineage()
    return version
