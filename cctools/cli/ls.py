"""cc-ls: the sessions, newest first."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.engine.listing import list_sessions


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-ls",
        "[OPTION]... [SESSION]...",
        "List sessions, the most recently active first.",
        """cc-ls -n 10
        cc-ls -p shop --since 7d --totals
        cc-ls -n 3 | cc-stats --by model""",
    )
    parser.add_argument("-n", metavar="N", type=flags.count, dest="count", help="list at most N")
    parser.add_argument("--offset", metavar="N", type=flags.count, default=0, help="skip the first N")
    parser.add_argument("-r", "--reverse", action="store_true", help="put the newest last")
    parser.add_argument("--totals", action="store_true", help="add a footer of tokens and cost")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args, source = run.args, wiring.source_of(run, stdin=False)
    listed = wiring.emit(run, list_sessions(source, args.count, args.offset, args.reverse, args.totals))
    if not listed and args.count != 0 and not args.offset:
        wiring.explain_nothing(run, source, "sessions")


def main() -> None:
    runtime.main(parser(), command)
