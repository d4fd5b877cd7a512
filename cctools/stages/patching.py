"""Repeats a recorded edit on a file's text.

Neither record of an edit is enough. The strings are exact, but the client may also take a line's end with
them or curl their quotes. The patch is what happened, but shows each leading tab as two spaces. So the
strings are applied, and the result counts only if the patch agrees.
"""

from __future__ import annotations

import re

from cctools.records import Record

BOM = "\ufeff"
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_HUNK = r"@@ -(\d+),(\d+) \+\d+,\d+ @@"


class Mismatch(Exception):
    """The edit was made on another text, or was not recorded well enough. The message says which."""


def plain(text: str) -> str:
    """As the client reads a file."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _shown(text: str) -> str:
    return re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)


def _patched(shown: str, diff: str) -> str | None:
    """None if the diff does not say where its hunks lie."""
    old, used, mark = re.findall(r"[^\n]*\n|[^\n]+", shown), 0, ""
    new: list[str] = []
    for line in diff.split("\n"):
        previous, mark, body = mark, line[:1], line[1:].removesuffix("\r")
        if body.startswith(BOM) and not (new if mark == "+" else used):
            body = _shown(body[1:])  # To the client, tabs after a BOM were not leading ones.
        if mark == "@":
            if not (hunk := re.fullmatch(_HUNK, line)):
                return None
            start = max(int(hunk[1]) - 1, 0)
            new += old[used:start]
            used = start
        elif mark == "+":
            new.append(body + "\n")
        elif mark == "\\":
            if previous == "+":
                new[-1] = new[-1][:-1]
        else:
            if used >= len(old) or old[used].removesuffix("\n") != body:
                raise Mismatch(f"found another line {used + 1} than the one on record")
            new += old[used : used + 1] if mark == " " else []
            used += 1
    return "".join(new + old[used:])


def _replaced(text: str, edits: list[Record], with_line_end: bool) -> str:
    for edit in edits:
        old, new = plain(edit["old_string"]), plain(edit["new_string"])
        if with_line_end and not new and not old.endswith("\n") and old + "\n" in text:
            old += "\n"
        every = edit.get("replace_all") in (True, "true")
        if old not in text or (not old and text.strip()):
            raise Mismatch("replaced text that is not in the version on record")
        text = text.replace(old, new, -1 if every else 1) if old else new
    return text


def _with_quotes_of(patched: str, text: str) -> str:
    """Each line's indent from `text`, and the rest from `patched`."""
    pairs = zip(text.split("\n"), patched.split("\n"), strict=True)
    return "\n".join(ours[: len(ours) - len(ours.lstrip())] + theirs.lstrip() for ours, theirs in pairs)


def replacements(tool: Record) -> list[Record]:
    """Those of an Edit or a MultiEdit, each with its `old_string` and `new_string`."""
    given = tool.get("input", {})
    edits = given.get("edits") or [given]
    if "replaced" in tool and "replacement" in tool:
        edits = [given | {"old_string": tool["replaced"], "new_string": tool["replacement"]}]
    if type(edits) is not list or not all(
        type(edit) is dict and type(edit.get("old_string")) is type(edit.get("new_string")) is str
        for edit in edits
    ):
        raise Mismatch("was recorded without its text")
    return edits


def edited(text: str, tool: Record) -> str:
    """`text`, which is plain, after an Edit or a MultiEdit."""
    edits = replacements(tool)
    patched = _patched(_shown(text), tool["diff"]) if "diff" in tool else None
    results = [_replaced(text, edits, with_line_end) for with_line_end in (True, False)]
    if patched is None:
        old = edits[0]["old_string"]
        if old and text.count(old) > 1 and not edits[0].get("replace_all"):  # The client would have refused.
            raise Mismatch("replaced text that the version on record has more than once")
        return results[0]
    for result in results:
        if (shown := _shown(result)) == patched:
            return result
        if shown.translate(_STRAIGHT) == patched.translate(_STRAIGHT):
            return _with_quotes_of(patched, result)
    raise Mismatch("has a patch that does not agree with its text")
