"""cc-stats: an overview, or tokens, cost and calls by any keys."""

from __future__ import annotations

from cctools.cli import durations, flags, runtime, wiring
from cctools.engine.totals import totals
from cctools.stages.stats import KEYS, ORDERS, parse_keys


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-stats",
        "[OPTION]... [SESSION]...",
        "Give an overview, or with --by, sum tokens, cost and tool calls.",
        """cc-stats --since 7d
        cc-stats -a --by project,model --sort cost -n 10
        cc-grep -l 'rate limit' | cc-stats --by model
        cc-tail -f | cc-stats --every 5s""",
    )
    add = parser.add_argument
    add("--by", metavar="KEY,...", help=", ".join(KEYS))
    add("--sort", metavar="ORDER", help=f"largest first: {', '.join(ORDERS)}")
    add("-n", metavar="N", type=flags.count, dest="count", help="only N rows: the latest or the largest")
    add("--every", metavar="DURATION", type=durations.seconds, help="report on a live stream as it goes")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args = run.args
    keys, source = [] if args.by is None else parse_keys(args.by), wiring.source_of(run)
    rows = totals(source, keys, args.sort, args.count, args.every)
    if not wiring.emit(run, rows, live=args.every is not None) and args.count != 0:
        wiring.explain_nothing(
            run, source, "tool calls" if "tool" in keys else "token usage" if keys else "conversation"
        )


def main() -> None:
    runtime.main(parser(), command)
