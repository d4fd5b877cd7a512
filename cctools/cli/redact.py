"""cc-redact: the same records, with secrets masked."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring
from cctools.engine.redaction import masked_lines
from cctools.masking import Masker
from cctools.stages.redact import redacted


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-redact",
        "[OPTION]... [SESSION]...",
        "Mask keys, tokens and passwords in every field of every record.",
        """cc-cat @0 | cc-redact > shareable.jsonl
        cc-redact --anonymize -e 'ACME-[0-9]+' @0
        cc-tail -f | cc-redact | cc-render""",
    )
    flags.add_masking(parser)
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    masker = Masker(run.args.patterns, run.args.anonymize)
    source = wiring.source_of(run, otherwise="nothing", opens_sessions=False)
    wrote = False
    try:
        if wiring.shows_text(run):
            wrote = wiring.emit(run, redacted(source.records(), masker))
        else:
            for lines in filter(None, masked_lines(source, masker)):
                run.output.write(lines)
                wrote = True
    except KeyboardInterrupt:  # The usual end of a live run.
        if masker.counts:
            run.say(masker.summary())
        raise
    if wrote:
        run.output.flush()
        run.say(masker.summary())
    elif source.operands != ["-"]:
        wiring.explain_nothing(run, source, "records")


def main() -> None:
    runtime.main(parser(), command)
