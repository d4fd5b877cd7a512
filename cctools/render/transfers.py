"""What cc-backup and cc-migrate did."""

from __future__ import annotations

from collections.abc import Iterable

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.cells import cut, cut_start, one_line, safe, width
from cctools.render.style import Style
from cctools.render.view import View

_DONE = {"copy": "Copied", "move": "Moved", "restore": "Restored"}
_INDENT = "  "


def _size(record: Record) -> str:
    count, size = record.get("copied", 0), words.compact(record.get("bytes", 0))
    size = (
        words.counted(int(size), "byte") if size.isdigit() else f"{size[:-1]} {size[-1].replace('B', 'G')}B"
    )
    return f"{words.counted(count, 'file')}, {size}"


def undo_commands(records: Iterable[Record]) -> list[str]:
    """As few as will do: those that differ only in their session are joined."""
    sessions: dict[str, dict[str, None]] = {}
    for record in records:
        if "undo" in record:
            named, _, flags = record["undo"].removeprefix("cc-migrate").partition(" --")
            sessions.setdefault(flags, {})[named] = None
    return [f"cc-migrate{''.join(named)} --{flags}" for flags, named in sessions.items()]


class TransfersView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._transfers: list[Record] = []

    def add(self, record: Record) -> list[str]:
        if record["kind"] == "backup":
            return self._backup(record)
        self._transfers.append(record)
        return self._transfer(record)

    def close(self) -> list[str]:
        records, self._transfers = self._transfers, []
        resumable = [record["resume"] for record in records if "resume" in record]
        footer = [f"Resume: {command}" for command in resumable if len(resumable) == 1]
        footer += [f"Undo: {command}" for command in undo_commands(records)]
        # Never wrapped or cut: they are there to be copied.
        return ["", *(self.style.dim(safe(line).replace("\n", "␊")) for line in footer)] if footer else []

    def _backup(self, record: Record) -> list[str]:
        parts = [f"Copied {_size(record)}" if record.get("copied") else "Nothing new"]
        if record.get("versions"):
            parts.append(f"kept {words.counted(record['versions'], 'earlier version')}")
        place = f"Archive: {words.home_relative(record.get('path', ''))}"
        return [*prose.facts(parts, self.style), self.style.dim(place)]

    def _transfer(self, record: Record) -> list[str]:
        style, action = self.style, one_line(record.get("action", ""))
        verb, paint = {
            "planned": (f"Would {action}", style.notice),
            "present": ("Already there", style.dim),
            "refused": ("Refused", style.bad),
        }.get(record.get("status", ""), (_DONE.get(action, action), style.good))
        before, after = one_line(record.get("from_session", ""))[:8], words.short_id(record)
        ids = f"{before} → {after}" if before not in ("", after) else after
        title = one_line(record.get("title", "")) if "session" in record else "project memory"
        title = cut(title, max(style.line_width - width(f"{verb}  {ids}  "), 10))
        places = [words.home_relative(record.get(name, "")) for name in ("from_project", "project")]
        places = [place for place in dict.fromkeys(places) if place]
        size = words.SEPARATOR + _size(record) if record.get("copied") else ""
        room = style.line_width - width(_INDENT + size) - len(" → ")
        if sum(map(width, places)) > room:
            places = [
                cut_start(place, max(room - min(room // 2, min(map(width, places))), 8)) for place in places
            ]
        heading = [paint(verb), style.notice(ids), style.bold(title)]
        return [
            "  ".join(filter(None, heading)),
            _INDENT + style.accent(" → ".join(places)) + style.dim(size),
        ]
