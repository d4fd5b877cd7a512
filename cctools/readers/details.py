"""What a tool call is about. cc-hook needs this on every call, so it imports nothing."""

from __future__ import annotations

_DETAIL_KEYS = (
    "command",
    "file_path",
    "notebook_path",
    "pattern",
    "url",
    "query",
    "skill",
    "subject",
    "description",
    "path",
)


def detail_of(tool_input: dict[str, object]) -> str:
    """The one value that best says what a call is about."""
    for key in _DETAIL_KEYS:
        if key in tool_input and type(value := tool_input[key]) is str and value:
            return value
    return next((value for value in tool_input.values() if type(value) is str and value), "")
