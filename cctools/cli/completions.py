"""cc-completions: a shell's completions for every command, made from their parsers."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distribution

import shtab

from cctools.cli import flags, runtime
from cctools.records import KINDS

_VALUES = {"DIR": shtab.DIRECTORY, "FILE": shtab.FILE}


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-completions",
        "SHELL",
        "Print a shell's completions for all the commands.",
        """cc-completions bash > ~/.cctools.bash  # and source it in ~/.bashrc
        cc-completions fish > ~/.config/fish/conf.d/cctools.fish""",
    )
    parser.add_argument("shell", metavar="SHELL", choices=("bash", "zsh", "fish"), help="bash, zsh or fish")
    return parser


def _parsers() -> Iterator[argparse.ArgumentParser]:
    for script in distribution("cctools").entry_points:
        parser = import_module(script.module).parser()
        for action in parser._actions:
            if action.dest == "operands" and not action.choices:
                action.help, action.complete = "session", shtab.FILE
            elif action.dest == "kind":
                action.choices = KINDS
            elif action.metavar in _VALUES:
                action.complete = _VALUES[action.metavar]
        yield parser


def command(run: runtime.Run) -> None:
    for parser in _parsers():
        script = shtab.complete(parser, run.args.shell)
        if run.args.shell == "zsh":  # Anywhere but in `eval`, the script takes itself to be autoloaded.
            script = f"eval {shlex.quote(script)}"
        run.output.write(f"{script}\n".encode())


def main() -> None:
    runtime.main(parser(), command)
