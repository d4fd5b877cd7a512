"""cc-backup: keeps sessions past the client's clean-up, and puts them back."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.cli.progress import ProgressLine
from cctools.problems import UsageError


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-backup",
        "[OPTION]... [SESSION]...",
        "Copy the history, or some sessions, into an archive that every command reads.",
        """cc-backup
        cc-backup -p shop --to /mnt/usb/claude
        cc-backup --restore 3f2a9c1e""",
    )
    parser.add_argument("--to", metavar="DIR", help="the archive, instead of the default one")
    parser.add_argument("--restore", action="store_true", help="put these sessions back, to be resumed")
    parser.add_argument("--from", metavar="DIR", dest="origin", help="the archive to restore from")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args, source, progress = run.args, wiring.source_of(run, stdin=False), ProgressLine(run)
    if "" in (args.to, args.origin):
        raise UsageError("the archive's path is empty")
    if args.origin and (args.to or not args.restore):
        raise UsageError("--from goes with --restore, and in place of --to")
    if args.restore:
        from cctools.engine.restore import restore

        records = restore(source, args.origin or args.to, progress)
    else:
        from cctools.engine.backup import back_up

        records = back_up(source, args.to, progress)
    if not progress.emit(records):
        wiring.explain_nothing(run, source, "sessions")


def main() -> None:
    runtime.main(parser(), command)
