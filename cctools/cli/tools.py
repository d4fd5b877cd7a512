"""cc-tools: a record per tool call, joined to its result."""

from __future__ import annotations

from cctools.cli import durations, flags, runtime, wiring
from cctools.engine.calls import tool_calls, tool_lines
from cctools.stages.tools import STATUSES, ToolFilter


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-tools",
        "[OPTION]... [SESSION]...",
        "Write each tool call with its result, status and duration.",
        """cc-tools --since 12h --errors
        cc-tools @0 --tool Bash
        cc-tools @0 --commits | cc-render --flow
        cc-tail -f | cc-tools --slower-than 10s""",
    )
    add = parser.add_argument
    add("--tool", metavar="NAME,...", action="append", help="only these: Bash,Edit or 'mcp__*'")
    add("--status", metavar="S,...", action="append", help=", ".join(STATUSES))
    add("--errors", action="append_const", dest="status", const="error", help="same as --status error")
    add("--slower-than", metavar="DURATION", type=durations.seconds, help="only calls that took longer")
    add("--commits", action="store_true", help="add the git commits of the sessions' time span")
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def command(run: runtime.Run) -> None:
    args = run.args
    statuses = [status.strip() for listed in args.status or () for status in listed.split(",")]
    wanted, source = ToolFilter(args.tool or (), statuses, args.slower_than), wiring.source_of(run)
    wrote = False
    if wiring.shows_text(run):
        wrote = wiring.emit(run, tool_calls(source, wanted, args.commits))
    else:
        for lines in filter(None, tool_lines(source, wanted, args.commits)):
            run.output.write(lines)
            wrote = True
    if not wrote:
        wiring.explain_nothing(run, source, "such tool calls" if wanted.narrows else "tool calls")


def main() -> None:
    runtime.main(parser(), command)
