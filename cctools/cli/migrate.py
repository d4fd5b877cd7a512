"""cc-migrate: copies or moves sessions to another project."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.cli import flags, runtime, wiring
from cctools.cli.progress import ProgressLine
from cctools.problems import UsageError
from cctools.records import Record


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-migrate",
        "[OPTION]... {SESSION... | --from OLD} --to DIR",
        "Copy or move sessions to another project, to be resumed there.",
        """cc-migrate @0 --to ~/src/site
        cc-migrate --from ~/old/shop --to ~/src/shop --move
        cc-ls -p shop --since 7d | cc-migrate - --to ~/src/store --dry-run""",
    )
    parser.add_argument("--to", metavar="DIR", help="the new project or workspace")
    parser.add_argument(
        "--from", metavar="OLD", dest="origin", help="every project at or below OLD, with memory"
    )
    parser.add_argument("--move", action="store_true", help="remove the source, and keep the session's id")
    parser.add_argument("--dry-run", action="store_true", help="show the plan, and change nothing")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def _noting(records: Iterable[Record], seen: list[Record]) -> Iterator[Record]:
    for record in records:
        seen.append(record)
        yield record


def command(run: runtime.Run) -> None:
    from cctools.engine.migration import Migration
    from cctools.render.transfers import undo_commands

    args, progress = run.args, ProgressLine(run)
    if args.to is None:
        raise UsageError("--to DIR is needed: the project that the sessions go to")
    source = wiring.source_of(run, stdin=False)
    migration, records = Migration(source, args.to, args.origin, args.move, args.dry_run), list[Record]()
    try:
        if not progress.emit(_noting(migration.records(progress), records)):
            wiring.explain_nothing(run, source, "sessions")
        if wiring.shows_text(run):
            records.clear()  # The text ends with the commands.
    finally:
        for undo in undo_commands(records):
            run.say(f"to undo: {undo}")


def main() -> None:
    runtime.main(parser(), command)
