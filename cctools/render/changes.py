"""One file's log: each edit under its time and session, with the prompt that led to it."""

from __future__ import annotations

from cctools.records import Record, local_time
from cctools.render import calls, prose, words
from cctools.render.style import Style
from cctools.render.view import View
from cctools.stages.spans import ended

_PROMPT_LINES = 3


class ChangesView(View):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        self._path = self._prompt = ""

    def add(self, record: Record) -> list[str]:
        style, lines = self.style, []
        if record["path"] != self._path:
            lines += [""] * bool(self._path)
            lines += prose.paragraphs(words.home_relative(record["path"]), style, 0, style.bold)
            self._path, self._prompt = record["path"], ""
        parts = [
            f"{local_time(ended(record)):%Y-%m-%d %H:%M:%S}" if "ts" in record else "",
            words.short_id(record),
            f"turn {record['turn']}" if "turn" in record else "",
            calls.tool_name(record) + " by a sub-agent" * ("agent" in record),
            f"+{record['added']} −{record.get('removed', 0)}" if "added" in record else "",
        ]
        lines += ["", *map(style.notice, prose.facts(parts, style))]
        if (prompt := record.get("prompt", "")) != self._prompt:
            self._prompt = prompt
            lines += prose.indented(prose.excerpt(prompt, style, 2, _PROMPT_LINES), style.user("» "))
        if diff := record.get("diff"):
            lines += prose.indented(prose.diff(diff, style, 2, len(diff)), "  ")
        return lines
