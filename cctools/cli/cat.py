"""cc-cat: sessions as records."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from cctools.cli import flags, runtime, wiring
from cctools.problems import NotFound
from cctools.readers.picking import Needs
from cctools.records import Record
from cctools.stages.select import of_kinds


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-cat",
        "[OPTION]... [SESSION]...",
        "Write sessions as records, the oldest session first.",
        """cc-cat @0 | cc-render
        cc-cat -p . --since 7d --kind prompt
        cc-cat --prompt-log --since 90d""",
    )
    flags.add_kind(parser)
    parser.add_argument(
        "--prompt-log", action="store_true", help="read history.jsonl, which outlives transcripts"
    )
    parser.add_argument("--audit", action="store_true", help="read cc-hook's log of tool calls")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def _prompt_logs(run: runtime.Run) -> list[str]:
    from cctools.history.layout import config_dirs

    paths = [os.path.join(directory, "history.jsonl") for directory in config_dirs(run.args.data_dir)]
    if not (found := list(filter(os.path.exists, paths))):
        raise NotFound(f"no prompt log: looked for {', '.join(paths)}")
    return found


def command(run: runtime.Run) -> None:
    sessions: tuple[str, ...] = ()
    if run.args.audit:
        from cctools.engine.audit_logs import audit_operands

        since = wiring.selection_of(run).since
        run.args.operands, sessions = audit_operands(run.args.operands, run.args.data_dir, since, run.report)
    if run.args.prompt_log:
        run.args.operands += _prompt_logs(run)
    source, kinds = wiring.source_of(run), wiring.kinds_of(run)

    def wanted(records: Iterable[Record]) -> Iterator[Record]:
        if sessions:
            records = (record for record in records if record.get("session", "").startswith(sessions))
        return of_kinds(records, kinds)

    wrote = wiring.emit_stage(run, source, wanted, Needs(kinds))
    if sessions and not wrote:
        run.report.warn(f"the audit log has no such calls of {', '.join(sessions)}")
    if not wrote and not kinds:
        wiring.explain_nothing(run, source, "records")


def main() -> None:
    runtime.main(parser(), command)
