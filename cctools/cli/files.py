"""cc-files: what was done to each file, and one file's log or content."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.engine.files import largest_files, touched_files
from cctools.engine.source import Source
from cctools.history.selection import ProjectPattern
from cctools.problems import UsageError
from cctools.stages.files import ORDERS


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-files",
        "[OPTION]... [SESSION]...",
        "Write each file that was read or edited, with its lines added and removed.",
        """cc-files --since 12h --changed
        cc-files --largest -n 10
        cc-files --log src/app.py
        cc-files --recover src/app.py --at yesterday > app.py.old""",
    )
    add, add_mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--changed", action="store_true", help="only files that were edited")
    add("--sort", metavar="ORDER", choices=ORDERS, help=", ".join(ORDERS))
    add("-n", metavar="N", type=flags.count, dest="count", help="only the first N; of a log, the last N")
    add_mode("--largest", action="store_true", help="the project's biggest files on disk")
    add_mode("--log", metavar="PATH", help="every change to one file, with its prompt and diff")
    add_mode("--recover", metavar="PATH", help="write one file's content, rebuilt from the record")
    add("--at", metavar="TIME", help="with --recover: as it was then")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def _recover(run: runtime.Run, source: Source) -> None:
    from cctools.engine.recovery import recover
    from cctools.history.times import parse_time

    at = "" if run.args.at is None else parse_time(run.args.at, end=True)
    content = recover(source, run.args.recover, at)
    if run.output.is_terminal:
        from cctools.render.cells import safe

        content = safe(content.decode(errors="replace")).encode()
    run.output.write(content)


def command(run: runtime.Run) -> None:
    args, source = run.args, wiring.source_of(run)
    if args.at is not None and args.recover is None:
        raise UsageError("--at needs --recover")
    if (args.log is not None or args.recover is not None) and (args.sort or args.changed):
        raise UsageError("--sort and --changed are for lists of files, not for --log or --recover")
    if args.recover is not None:
        if args.count is not None:
            raise UsageError("-n does not go with --recover")
        _recover(run, source)
        return
    if args.log is not None:
        from cctools.engine.recovery import file_log

        records, wanted = file_log(source, args.log), f"changes to {args.log}"
        records = records if args.count is None else records[max(len(records) - args.count, 0) :]
    elif args.largest:
        if not (source.operands or args.all or args.project or args.last is not None):
            source.selection.project = ProjectPattern(".")
        records, wanted = largest_files(source, args.sort, args.count, args.changed), "files on disk"
    else:
        records = touched_files(source, args.sort, args.count, args.changed)
        wanted = "changed files" if args.changed else "files"
    if not wiring.emit(run, records) and args.count != 0:
        wiring.explain_nothing(run, source, wanted)


def main() -> None:
    runtime.main(parser(), command)
