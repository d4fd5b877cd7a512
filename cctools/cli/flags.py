"""The flags that several commands share, so that each means one thing."""

from __future__ import annotations

import argparse
import os
import sys

from cctools import __version__
from cctools.records import KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_SHARED_GROUPS = ("input", "display")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Left to itself, argparse imports shutil at every start to ask the terminal's width.
        super().__init__(prog, max_help_position=26, width=80)

    def _format_action_invocation(self, action: argparse.Action) -> str:
        return f"{', '.join(action.option_strings)} {action.metavar or ''}".rstrip() or str(action.metavar)


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, usage: str, summary: str, examples: str) -> None:
        epilog = "examples:\n" + "".join(f"  {line.strip()}\n" for line in examples.strip().splitlines())
        super().__init__(
            name,
            f"{name} {usage}",
            summary,
            epilog,
            formatter_class=_Formatter,
            add_help=False,
            allow_abbrev=False,
        )
        self.add_argument("-h", "--help", action="help", help=f"show this; `man {name}` has more")
        self.add_argument(
            "--version", action="version", version=f"{name} (cctools) {__version__}", help="show the version"
        )

    def format_help(self) -> str:
        """To fit a screen, the groups of shared flags are only listed."""
        from textwrap import fill

        lists, shared = [], [group for group in self._action_groups if group.title in _SHARED_GROUPS]
        for group in shared:
            self._action_groups.remove(group)
            flags = (f"{a.option_strings[0]}~{a.metavar or ''}".rstrip("~") for a in group._group_actions)
            text = fill(
                f"{group.title}: {'  '.join(flags)}", 80, subsequent_indent="  ", break_on_hyphens=False
            )
            lists.append(text.replace("~", " "))
        if shared:
            lists.append("A SESSION is an id or its start, @N, a file, a directory or -. See man cctools.\n")
        self.epilog = "\n".join([*lists, self.epilog or ""])
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        print(f"{self.prog}: {message.removeprefix('argument ')} (see {self.prog} --help)", file=sys.stderr)
        raise SystemExit(2)

    def _print_message(self, message: str, file: object = None) -> None:
        try:
            os.write(1, message.encode())
        except OSError:
            raise SystemExit(0) from None


def count(text: str) -> int:
    if not text.isascii() or not text.isdigit():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count")
    return min(int(text), 2**60)


def minutes(text: str) -> float:
    if not text.isascii() or not text.replace(".", "", 1).isdigit():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of minutes")
    return min(float(text), 1e9)


def _kinds(text: str) -> list[str]:
    kinds = [kind.strip() for kind in text.split(",")]
    for kind in kinds:
        # Other programs' kinds pass through, so only a near miss of ours is surely a mistake.
        if kind not in KINDS:
            from difflib import get_close_matches

            roles = {"user": ["prompt"], "assistant": ["reply"], "": KINDS}
            if meant := roles.get(kind) or get_close_matches(kind.lower(), KINDS, 1, 0.7):
                raise argparse.ArgumentTypeError(f"no such kind: {kind!r}; try {', '.join(meant)}")
    return kinds


def add_kind(parser: Parser) -> None:
    parser.add_argument(
        "--kind",
        metavar="K,...",
        type=_kinds,
        action="extend",
        help="only these kinds: prompt, reply, call, result, ...",
    )


def add_masking(parser: Parser) -> None:
    parser.add_argument(
        "-e",
        metavar="REGEX",
        action="append",
        default=[],
        dest="patterns",
        help="also mask what this matches; may be repeated",
    )
    parser.add_argument(
        "--anonymize", action="store_true", help="also mask home directories and e-mail addresses"
    )


def add_input(parser: Parser) -> None:
    parser.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
    add = parser.add_argument_group("input").add_argument
    add("-a", "--all", action="store_true", help="read the history, whatever standard input is")
    add(
        "--data-dir", metavar="DIR", action="append", default=[], help="where the history is; may be repeated"
    )
    add("-p", "--project", metavar="PROJECT", help="a path such as ., a name, or part of a path")
    add("--branch", metavar="BRANCH", help="only what happened on this git branch")
    add("--since", metavar="TIME", help="2026-10-25, 'Oct 25 14:00', yesterday, 90m, 7d")
    add("--until", metavar="TIME", help="likewise; a date includes that day")
    add("--last", metavar="N", type=count, help="the N most recently active sessions")
    add("--turns", metavar="RANGE", help="7, 3-5, last or last:10, in each session")
    add("--no-agents", action="store_true", help="leave out sub-agents")
    add("--no-archive", action="store_true", help="leave out what only cc-backup's archive has")


def add_display(parser: Parser, json: bool = True) -> None:
    add = parser.add_argument_group("display").add_argument
    if json:
        add("--json", action="store_true", help="write records even to a terminal")
    levels = ("prompts", "replies", "chat", "tools", "full")
    add("--show", metavar="LEVEL", choices=levels, help="prompts, replies, chat, tools (default) or full")
    add("--flow", action="store_true", help="draw tool calls as a tree")
    add("--lines", metavar="N", type=count, default=0, help="lines to show around each search match")
    add(
        "--color",
        metavar="WHEN",
        choices=("auto", "always", "never"),
        default="auto",
        help="auto, always or never",
    )
    add("--no-pager", action="store_true", help="never use $PAGER")
