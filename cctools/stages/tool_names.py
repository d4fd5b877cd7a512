"""What `--tool` means, in every command that has it."""

from __future__ import annotations

from collections.abc import Iterable

from cctools.problems import UsageError


def short_name(tool: str) -> str:
    """`mcp__github__create_issue` is shown as `github:create_issue`."""
    return tool.removeprefix("mcp__").replace("__", ":")


class ToolNames:
    """Lists such as `Bash,Edit,mcp__*`: globs, in any case, for a tool's whole name or its short one."""

    def __init__(self, lists: Iterable[str]) -> None:
        self.globs = {name.strip().lower() for names in lists for name in names.split(",")}
        if "" in self.globs:
            raise UsageError("--tool has an empty name")
        self._answers = {"": False}

    def __contains__(self, tool: str) -> bool:
        if tool not in self._answers:
            from fnmatch import fnmatchcase

            names = tool.lower(), short_name(tool).lower()
            self._answers[tool] = any(fnmatchcase(name, glob) for name in names for glob in self.globs)
        return self._answers[tool]
