"""cc-cat: sessions as records."""

from __future__ import annotations

import os

from cctools.cli import flags, runtime, wiring
from cctools.problems import NotFound
from cctools.readers.picking import Needs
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
    if run.args.prompt_log:
        run.args.operands += _prompt_logs(run)
    source, kinds = wiring.source_of(run), wiring.kinds_of(run)
    wrote = wiring.emit_stage(run, source, lambda records: of_kinds(records, kinds), Needs(kinds))
    if not wrote and not kinds:
        wiring.explain_nothing(run, source, "records")


def main() -> None:
    runtime.main(parser(), command)
