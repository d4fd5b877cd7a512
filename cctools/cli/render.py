"""cc-render: records as text."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-render",
        "[OPTION]... [SESSION]...",
        "Show any records as text.",
        """cc-cat @0 | cc-render
        cc-cat @0 | cc-render --show chat
        cc-grep timeout | cc-render --lines 2""",
    )
    flags.add_display(parser, json=False)
    flags.add_input(parser)
    return parser


def command(run: runtime.Run) -> None:
    wiring.emit_text(run, wiring.source_of(run, otherwise="nothing", opens_sessions=False).records())


def main() -> None:
    runtime.main(parser(), command)
