"""cc-tail: the last records, and with -f the new ones as they land."""

from __future__ import annotations

import gc

from cctools.cli import flags, runtime, wiring
from cctools.engine.tail import Tail

_DEFAULT_COUNT = 10


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-tail",
        "[OPTION]... [SESSION]...",
        "Write the last records of a session: by default, this project's newest.",
        """cc-tail -f | cc-render
        cc-tail -f -a --kind prompt,reply
        cc-tail --minutes 15 @1""",
    )
    parser.add_argument(
        "-n",
        metavar="N",
        type=flags.count,
        dest="count",
        help=f"the last N records (default {_DEFAULT_COUNT})",
    )
    parser.add_argument(
        "--minutes", metavar="N", type=flags.minutes, help="the N minutes up to the last record"
    )
    parser.add_argument("-f", "--follow", action="store_true", help="go on with new records as they land")
    flags.add_kind(parser)
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args, source = run.args, wiring.source_of(run, otherwise="current")
    count = _DEFAULT_COUNT if args.count is None and args.minutes is None else args.count
    tail = Tail(source, count, args.minutes, wiring.kinds_of(run))
    if args.follow:
        from cctools.engine.follow import Follower

        gc.enable()
        run.warning_limit = None
        wiring.emit(run, Follower(tail).records(), live=True)
    elif not wiring.emit(run, tail.records()) and count != 0 and not args.kind:
        wiring.explain_nothing(run, source, "records")


def main() -> None:
    runtime.main(parser(), command)
