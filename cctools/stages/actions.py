"""What a tool call did, whichever tool it used: the commands it ran, and the files it read and changed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import Record
from cctools.stages.places import holds_secrets
from cctools.stages.shell import Command, alternatives, parse, resolve
from cctools.stages.touches import GREPS, files_of
from cctools.stages.wrappers import unwrapped

WITHHELD = "[withheld: a file of secrets]"
_FOUND_IN = r"(?m)^((?:[^\s:/]*/)[^\s:]*|\.env[^\s:]*):"
_WRITE_NO_TEXT = ("cp", "mv", "ln", "install", "touch")


class Touch:
    """A file, and whether it was shown, sent, opened, copied, moved, loaded, made, written or deleted."""

    __slots__ = ("how", "path", "source")

    def __init__(self, how: str, path: str, source: Command | None = None) -> None:
        self.how, self.path, self.source = how, path, source

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Action:
    def __init__(self, tool: Record, earlier: Sequence[Action] = ()) -> None:
        self.record = tool
        self.earlier = earlier  # The session's latest calls before this one, oldest first.
        self.tool: str = tool.get("tool", "")
        self.status: str = tool.get("status", "pending")
        self.detail: str = tool.get("detail", "")
        self.output: str = tool.get("text", "")
        self.input: Record = tool.get("input", {})
        self.project = _portable(tool.get("project", ""))
        self.commands: list[Command] = []
        self.touches: list[Touch] = []
        # A file tool that failed did nothing, but a command may have done its work before it failed.
        self.failed_to_start = self.status == "error" and (
            self.tool != "Bash" or self.output.startswith("<tool_use_error>")
        )
        cwd = _portable(tool.get("cwd", "")) or self.project
        if self.tool in ("Bash", "Monitor"):
            self.commands = list(unwrapped(parse(self.detail, cwd, self.project), self.project))
            for command in self.commands:
                self.touches += (
                    Touch(how, resolve(path, command.cwd), command)
                    for how, word in files_of(command)
                    for path in alternatives(word)
                    if path
                )
            if grep := next(filter(_searches_folders, self.commands), None):
                self._add_found(grep.cwd, grep)
        elif self.detail and (how := _how_a_tool_touches(self.tool)):
            self.touches.append(Touch(how, resolve(_portable(self.detail), cwd)))
        elif self.tool == "Grep" and self._shows_lines():
            for path in (self.input.get("path"), self.input.get("glob")):
                if isinstance(path, str) and path:
                    self.touches.append(Touch("shown", resolve(_portable(path), cwd)))
            self._add_found(cwd)

    def _add_found(self, cwd: str, grep: Command | None = None) -> None:
        """A search of a whole folder names the files that it shows only in its output."""
        paths = (resolve(path, cwd) for path in dict.fromkeys(re.findall(_FOUND_IN, self.output)))
        self.touches += (Touch("shown", path, grep) for path in paths if holds_secrets(path))

    def _shows_lines(self) -> bool:
        """The audit log has neither a search's mode nor its output, so there it may have."""
        return bool(self.input.get("output_mode", "" if self.output else "content") == "content")

    @property
    def ran(self) -> bool:
        return self.status != "denied" and not self.failed_to_start

    @cached_property
    def takers(self) -> dict[Command, Command]:
        """For each command, the one that takes in its output, by a pipe or as a word."""
        takers: dict[Command, Command] = {}
        for command in self.commands:
            for source in filter(None, (command.feeder, *command.inner)):
                takers.setdefault(source, command)
        return takers

    @cached_property
    def quotable(self) -> str:
        """Its detail, unless that spells out what a file of secrets holds: no masker knows every secret."""
        written = [t for t in self.touches if t.how == "written" and t.source and holds_secrets(t.path)]
        if all(t.source and t.source.name in _WRITE_NO_TEXT for t in written):
            return self.detail
        programs = ", ".join(dict.fromkeys(command.name for command in self.commands if command.name))
        return f"{programs} > {' '.join(dict.fromkeys(t.path for t in written))} {WITHHELD}"

    def made(self, path: str) -> bool:
        """Whether the session itself brought it into being."""
        for earlier in (*self.earlier, self):
            for touch in earlier.touches:
                if touch.path == path and touch.how != "deleted" and earlier.ran:
                    in_place = touch.source and touch.source.name in ("sed", "perl", "yq", "mv")
                    return touch.how in ("made", "written") and earlier.tool != "Edit" and not in_place
        return False

    def edits(self) -> list[tuple[str, str]]:
        """The text before and after, for each change that an editing tool was asked to make."""
        edits = self.input.get("edits")
        pairs = [
            (
                edit.get("old_string", ""),
                edit.get("new_string") or edit.get("content") or edit.get("new_source"),
            )
            for edit in (edits if isinstance(edits, list) else [self.input])
            if isinstance(edit, dict) and self.tool in EDIT_TOOLS
        ]
        return [(str(old or ""), str(new or "")) for old, new in pairs]


def _searches_folders(command: Command) -> bool:
    return command.name in ("rg", "ag", "git grep") or (command.name in GREPS and command.has("-r", "-R"))


def _how_a_tool_touches(tool: str) -> str:
    name = tool.rpartition("__")[2]
    if name in ("Read", "read_file", "read_text_file"):
        return "shown"
    return "written" if tool in EDIT_TOOLS or name in ("write_file", "edit_file") else ""


def _portable(path: str) -> str:
    """`C:\\src` as Git Bash writes it."""
    return f"/{path[0].lower()}{path[2:]}".replace("\\", "/") if path[1:3] in (":\\", ":/") else path
