"""What a tool call was about, how it ended and what it changed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from cctools.readers.chunks import LINE_LIMIT
from cctools.readers.rows import Row
from cctools.records import Record

EDIT_TOOLS = frozenset(("Edit", "MultiEdit", "Write", "NotebookEdit"))
PERSISTED = "<persisted-output>"

# The client adjusts what a call asks for, and a person may amend it, so the outcome outranks the input.
_CONTENTS = {
    **dict.fromkeys(("originalFile", "originalFileContents", "original_file"), "original"),
    **dict.fromkeys(("content", "updated_file"), "written"),
    "oldString": "replaced",
    "newString": "replacement",
}

# After a shell command, the client names up to five files, from the folder that the command ended in.
_MODIFIED = r"previously read: (.+?)(?: and \d+ more)?\. Call Read"

_DENIALS = (
    r"The user doesn't want to (proceed|take this action)|User (rejected|chose to stay in plan mode)"
    r"|Claude requested permissions to |Permission (to use [\s\S]* has been|for this \w+( use)? was) denied"
    r"|This (Bash )?command (requires approval|contains multiple operations)"
    r"|File is in a directory that is denied by your permission settings"
    r"|PreToolUse:\S+ hook (blocking )?error|.* was blocked\. For security, Claude Code may only"
)


def status_of(row: Row, block: Row, text: str) -> str:
    outcome = row.get("toolUseResult")
    if isinstance(outcome, dict) and outcome.get("interrupted") is True:
        return "interrupted"
    if not block.get("is_error"):
        return "ok"
    if row.get("toolCallEnded") == "stopped_during_run" or "[Request interrupted by user" in text[:80]:
        return "interrupted"
    if row.get("toolDenialKind") == "interrupted":  # Written on resuming after the client was killed.
        return "interrupted"
    if row.get("toolDenialKind") or re.match(_DENIALS, text.removeprefix("<tool_use_error>")):
        return "denied"
    return "error"


def persisted_output(preview: str, side_folders: Iterable[str]) -> str | None:
    """The whole output behind a preview. The path in it is from the writer's machine, and is never opened."""
    found = re.search(r"([^/\\\s]+)[/\\]tool-results[/\\]([\w.-]+)", preview[:4096])
    if not found:
        return None
    for folder in side_folders:
        # A fork's previews point into the session that it was copied from.
        origin = os.path.join(os.path.dirname(folder), found[1]) if found[1][0] != "." else folder
        for path in (os.path.join(base, "tool-results", found[2]) for base in (folder, origin)):
            if os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) <= LINE_LIMIT:
                with open(path, encoding="utf-8", errors="replace", newline="") as file:
                    return file.read()
    return None


def _lines(text: object) -> list[str]:
    return text.removesuffix("\n").split("\n") if isinstance(text, str) and text else []


def _compare(old: object, new: object) -> list[str]:
    before, after = _lines(old), _lines(new)
    if not before:
        return [f"@@ -0,0 +1,{len(after)} @@", *("+" + line for line in after)] if after else []
    from difflib import unified_diff

    return list(unified_diff(before, after, lineterm=""))[2:]


def _diff_lines(tool: str, tool_input: Row, outcome: Row) -> list[str]:
    if hunks := outcome.get("structuredPatch"):
        header = "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@"
        return [line for hunk in hunks for line in (header.format_map(hunk), *hunk["lines"])]
    # A new file has an empty patch, and a sub-agent's result may have no outcome at all.
    if tool == "Write":
        if outcome.get("type") == "update" and outcome.get("originalFile") is None:
            return []  # It wrote what was there already.
        return _compare(outcome.get("originalFile"), outcome.get("content", tool_input.get("content")))
    if tool == "NotebookEdit":
        mode = outcome.get("edit_mode") or tool_input.get("edit_mode")
        old = "" if mode == "insert" else outcome.get("old_source")
        return _compare(old, "" if mode == "delete" else tool_input.get("new_source"))
    lines = []
    for edit in tool_input.get("edits") or [tool_input]:
        changed = _compare(edit.get("old_string"), edit.get("new_string"))
        lines += ["@@" if line.startswith("@@") else line for line in changed]  # The place is unknown.
    return lines


def change_fields(tool: str, tool_input: Row, outcome: object) -> Record:
    """`added`, `removed` and `diff` for an edit that succeeded."""
    try:
        diff = "\n".join(_diff_lines(tool, tool_input, outcome if isinstance(outcome, dict) else {}))
    except (TypeError, KeyError, AttributeError, ValueError):
        return {}  # A patch of an unknown shape must not cost the result itself.
    return {"added": diff.count("\n+"), "removed": diff.count("\n-"), "diff": diff} if diff else {}


def _read_fields(file: Row) -> Record:
    content, first, total = file.get("content"), file.get("startLine"), file.get("totalLines")
    if type(content) is not str or type(first) is not int or type(total) is not int:
        return {}
    if file.get("truncatedByTokenCap"):  # Its last line may be cut, even if it is the file's last.
        content = content.rpartition("\n")[0]
        if not content:
            return {}
    return {"excerpt": content, "first_line": max(first, 1), "total_lines": total}


def may_convert_line_ends(tool: str, row: Row) -> bool:
    """Before 2.1.77, a Write could take the line ends of the old file or its neighbours, and not say so."""
    return tool == "Write" and [*map(int, re.findall(r"\d{1,9}", str(row.get("version"))))] < [2, 1, 77]


def content_fields(tool: str, outcome: Row) -> Record:
    """What the client recorded of a file's content. Bulky, so only read on request, and never written."""
    if tool == "Read":
        return _read_fields(outcome["file"]) if type(outcome.get("file")) is dict else {}
    if tool not in EDIT_TOOLS:
        hint = re.search(_MODIFIED, str(outcome.get("staleReadFileStateHint")))
        return {"modified": hint[1].split(", ")} if hint else {}
    return {ours: text for theirs, ours in _CONTENTS.items() if type(text := outcome.get(theirs)) is str}
