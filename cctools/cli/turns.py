"""cc-turns: a record per prompt."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.readers.picking import Needs
from cctools.stages.turns import latest_turns, turns


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-turns",
        "[OPTION]... [SESSION]...",
        "Write each prompt with its reply, tools, tokens, cost and time.",
        """cc-turns -p shop --last 3 | cc-render
        cc-turns @0 -n 5
        cc-tail -f | cc-turns""",
    )
    parser.add_argument("-n", metavar="N", type=flags.count, dest="count", help="only the last N turns")
    parser.add_argument("-r", "--reverse", action="store_true", help="newest first")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args, source = run.args, wiring.source_of(run)
    if args.count is None and not args.reverse:
        wrote = wiring.emit_stage(run, source, turns, Needs())
    else:
        wrote = wiring.emit(run, latest_turns(source.records(turns), args.count, args.reverse))
    if not wrote and args.count != 0:
        wiring.explain_nothing(run, source, "turns")


def main() -> None:
    runtime.main(parser(), command)
