"""cc-stats: tokens and cost, by any keys."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.engine.totals import totals
from cctools.stages.stats import KEYS, parse_keys


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-stats",
        "[OPTION]... [SESSION]...",
        "Sum tokens and cost.",
        """cc-stats -a --by day
        cc-stats --since 30d --by project,model
        cc-grep -l 'rate limit' | cc-stats --by model""",
    )
    parser.add_argument("--by", metavar="KEY,...", default="day", help=", ".join(KEYS))
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    keys, source = parse_keys(run.args.by), wiring.source_of(run)
    if not wiring.emit(run, totals(source, keys)):
        wiring.explain_nothing(run, source, "token usage")


def main() -> None:
    runtime.main(parser(), command)
