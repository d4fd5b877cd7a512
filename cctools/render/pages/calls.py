"""A tool call in a document: its line, its input and its outcome."""

from __future__ import annotations

import re

from cctools.records import Record
from cctools.render import words
from cctools.render.calls import status_mark, tool_name
from cctools.render.formats.data import as_text
from cctools.render.pages.markup import Markup
from cctools.render.pages.section import gist
from cctools.render.style import Style

TONES = {"ok": "good", "error": "bad", "denied": "notice", "interrupted": "notice"}
_DETAIL_LENGTH = 200
_OPEN_DIFF_LINES = 30
_EDIT_FIELDS = ("old_string", "new_string", "edits", "replace_all", "new_source")
_PROSE_FIELDS = ("plan", "prompt")


def _language_of(path: object) -> str:
    found = re.search(r"(?:\.|^|/)(\w{1,10})$", str(path)[-12:])
    return found[1].lower() if found else ""


class CallDrawer:
    def __init__(self, markup: Markup, style: Style) -> None:
        self.markup, self.style = markup, style

    def block(self, text: str, language: str = "", tone: str = "", numbered: bool = False) -> str:
        if not (text := text.rstrip()):
            return ""
        if numbered:
            return self.markup.listing(text, language)
        return self.markup.diff(text) if language == "diff" else self.markup.block(text, language, tone)

    def values(self, values: Record, language: str = "") -> str:
        """Named values of any shape: the short ones in a list, and the long ones in blocks."""
        markup, short, blocks = self.markup, [], []
        for name, value in values.items():
            text = as_text(value)
            if name in _PROSE_FIELDS and isinstance(value, str):
                blocks.append(markup.prose(text))
            elif name in ("command", "content") and isinstance(value, str):
                blocks.append(self.block(text, "bash" if name == "command" else language))
            elif "\n" not in text and len(text) <= _DETAIL_LENGTH:
                short.append((name, text))
            elif isinstance(value, str):
                blocks += [markup.remark(markup.text(name)), self.block(text, language)]
            else:
                blocks += [markup.remark(markup.text(name)), self.block(_indented(value), "json")]
        return markup.fields(short) + "".join(blocks)

    def call(
        self,
        call: Record,
        result: Record,
        work: str = "",
        said: frozenset[str] = frozenset(),
        aside: str = "",
    ) -> str:
        """`work` is what its sub-agent did, and `said` are the texts that this already shows."""
        markup, status = self.markup, result.get("status", "ok" if result else "pending")
        given, changes = dict(call.get("input", {})), result.get("diff", "")
        detail = call.get("detail", "")
        line = gist(words.project_relative(detail, call), _DETAIL_LENGTH)
        if len(detail) <= _DETAIL_LENGTH and detail == " ".join(detail.split()):
            said |= {detail}
        given = {
            key: value for key, value in given.items() if not isinstance(value, str) or value not in said
        }
        if changes.startswith("@@ -0,0") and "content" in given:
            changes = ""  # A new file reads better as code.
        elif changes and not self.style.full:
            given = {key: value for key, value in given.items() if key not in (*_EDIT_FIELDS, "content")}
        name, body = tool_name(call), ""
        if "subagent_type" in given:
            name += f" ({as_text(given.pop('subagent_type'))})"
        if isinstance(given.get("description"), str) and "\n" not in given["description"]:
            body = markup.remark(markup.text(given.pop("description")))
        if todos := _todos(given.get("todos")):
            del given["todos"]
            body, line = (
                body + markup.checklist(todos),
                f"{sum(done for done, _ in todos)} of {len(todos)} done",
            )
        body += self.values(given, _language_of(detail)) + work + self.block(changes, "diff")
        is_receipt = status == "ok" and ("diff" in result or todos) and not self.style.full
        if not is_receipt:
            text = result.get("text", "")
            if status == "ok" and call.get("tool") == "Read":
                body += self.block(text, _language_of(detail), numbered=True)
            else:
                body += self._output(text, status, bool(work), said - {detail})
        lead = (
            markup.toned(status_mark(status), TONES.get(status, "dim")) + " " + markup.strong(gist(name, 60))
        )
        tail = words.SEPARATOR.join(filter(None, [self._tail(result, status), markup.text(aside)]))
        is_phrase = todos or work or call.get("tool") in ("Agent", "Task")
        head = (lead, markup.text(line) if is_phrase else markup.code(line), tail)
        role = "agent" if work else "failed" if status == "error" else "call"
        return markup.fold(head, body, role, shown=0 < changes.count("\n") < _OPEN_DIFF_LINES)

    def _output(self, text: str, status: str, is_report: bool, said: frozenset[str]) -> str:
        if status != "ok":
            return self.block(re.sub(r"</?tool_use_error>", "", text), tone=TONES.get(status, ""))
        if not is_report:
            return self.block(text)
        repeated = max((known for known in said if text.startswith(known)), key=len, default="")
        return self.block(text.removeprefix(repeated).lstrip("\n"))

    def _tail(self, result: Record, status: str) -> str:
        markup = self.markup
        parts = [markup.toned(status, TONES.get(status, "dim")) if status != "ok" else ""]
        if "added" in result or "removed" in result:
            parts.append(markup.toned(f"+{result.get('added', 0)}", "good"))
            parts.append(markup.toned(f"−{result.get('removed', 0)}", "bad"))
        parts.append(words.duration(result["ms"]) if "ms" in result else "")
        return " ".join(filter(None, parts))


def _todos(value: object) -> list[tuple[bool, str]]:
    if isinstance(value, list) and all(isinstance(item, dict) and "content" in item for item in value):
        return [(item.get("status") == "completed", as_text(item["content"])) for item in value]
    return []


def _indented(value: object) -> str:
    import orjson

    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    except TypeError:  # Nested too deeply.
        return as_text(value)
