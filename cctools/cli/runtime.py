"""What every command shares: diagnostics, signals and the exit status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable

from cctools.cli.output import Output
from cctools.problems import CctoolsError, Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import NoReturn

_MOST_WARNINGS = 10


class Run:
    """One run of a command."""

    def __init__(self, name: str, args: Namespace) -> None:
        self.name, self.args = name, args
        self.output = Output()
        self.report = Report(self._show)
        self.warning_limit: int | None = _MOST_WARNINGS
        self._warnings = 0

    def _show(self, message: str, fatal: bool) -> None:
        self._warnings += not fatal
        if fatal or self.warning_limit is None or self._warnings <= self.warning_limit:
            self.say(message)
        elif self._warnings == self.warning_limit + 1:
            self.say("more warnings follow; name a file to see its own")

    def say(self, message: str) -> None:
        if not message.isprintable():  # A file's name is no more to be trusted than its content.
            from cctools.render.cells import one_line

            message = one_line(message)
        self.output.diagnose(f"{self.name}: {message}\n")


def _parse(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """Flags may stand between operands, and whatever follows `--` is an operand."""
    split = arguments.index("--") if "--" in arguments else len(arguments)
    args, strays = parser.parse_known_args(arguments[:split])
    if unknown := [stray for stray in strays if stray.startswith("-") and stray != "-"]:
        parser.error(f"unknown option {unknown[0]}")
    if (operands := strays + arguments[split + 1 :]) and not hasattr(args, "operands"):
        parser.error(f"unexpected argument {operands[0]}")
    args.operands = getattr(args, "operands", []) + operands
    return args


def main(parser: ArgumentParser, command: Callable[[Run], int | None]) -> NoReturn:
    # Records hold no cycles, and collecting would only cost time. Long-lived commands turn it back on.
    gc.disable()
    # Once glibc has seen a block this large freed, it keeps read buffers instead of mapping each anew.
    bytes(16 << 20)
    run = Run(parser.prog, _parse(parser, sys.argv[1:]))
    status = 0
    try:
        try:
            status = command(run) or 0
        except CctoolsError as error:
            run.report.error(str(error))
        run.output.close()
    except BrokenPipeError:
        run.output.abandon()
    except KeyboardInterrupt:
        import signal

        run.output.abandon()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Dying of it tells a shell's loop to stop too.
        os.kill(os.getpid(), signal.SIGINT)
    except (OSError, MemoryError) as error:
        run.output.abandon()
        where = getattr(error, "filename", None)
        run.report.error(
            f"{f'{where}: ' if where else ''}{getattr(error, 'strerror', None) or 'out of memory'}"
        )
    os._exit(2 if run.report.failed else status)  # Tearing the interpreter down takes a tenth of a short run.
