"""cc-render: records as text, Markdown, HTML, JSON or CSV."""

from __future__ import annotations

from cctools.cli import flags, runtime, wiring


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-render",
        "[OPTION]... [SESSION]...",
        "Show any records as text, or export them with their secrets masked.",
        """cc-cat @0 | cc-render --show chat
        cc-render @0 -o session.html
        cc-ls -p . | cc-render -o sessions/
        cc-stats --by day | cc-render --format csv
        cc-ls | cc-render --template '{session} {title}'""",
    )
    add = parser.add_argument
    add("--format", metavar="FORMAT", help="text (default), markdown, html, json, csv or tsv")
    add("-o", "--output", metavar="PATH", help="a file, or DIR/ for a file per session and an index")
    add("--template", metavar="TEXT", help="a line per record, with fields as {session}")
    add("--no-redact", action="store_true", help="leave secrets in an export")
    flags.add_masking(parser)
    flags.add_display(parser, json=False)
    flags.add_input(parser)
    return parser


def command(run: runtime.Run) -> None:
    args = run.args
    is_plain = args.format in (None, "text") and args.output is None and args.template is None
    if is_plain and not args.patterns and not args.anonymize:
        wiring.emit_text(run, wiring.source_of(run, otherwise="nothing", opens_sessions=False).records())
    else:
        from cctools.cli.exporting import export

        export(run)


def main() -> None:
    runtime.main(parser(), command)
