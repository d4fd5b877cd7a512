"""cc-grep: the records that match."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from cctools.cli import flags, runtime, wiring
from cctools.engine.search import matching_sessions, needs_of
from cctools.engine.source import Source
from cctools.problems import UsageError
from cctools.records import Record
from cctools.stages.grep import Search, compile_patterns, is_hit


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-grep",
        "[OPTION]... PATTERN [SESSION]...",
        "Search prompts, replies, thinking, and tool input and output.",
        """cc-grep -i 'rate limit' | cc-render
        cc-grep -l --tool Bash 'git push' --since 30d
        cc-grep -w timeout --whole-turn -p shop""",
    )
    add = parser.add_argument
    add("-e", "--regexp", metavar="PATTERN", action="append", help="a pattern; may be repeated")
    add("-E", "--extended-regexp", action="store_true", help="accepted; patterns are always Python's")
    add("-F", "--fixed-strings", action="store_true", help="take patterns literally")
    add("-i", "--ignore-case", action="store_true", help="ignore case")
    add("-w", "--word-regexp", action="store_true", help="match whole words")
    add("-v", "--invert-match", action="store_true", help="the records that do not match")
    add("-c", "--count", action="store_true", help="print only how many records match")
    add("-q", "--quiet", action="store_true", help="print nothing; see the exit status")
    add("-l", "--sessions", action="store_true", help="the sessions that match, newest first")
    add("-m", "--max-count", metavar="N", type=flags.count, help="stop after N in all")
    add("-r", "--reverse", action="store_true", help="newest first")
    add("-A", metavar="N", type=flags.count, dest="after", help="also N records after each")
    add("-B", metavar="N", type=flags.count, dest="before", help="also N records before each")
    add("-C", metavar="N", type=flags.count, dest="around", default=0, help="also N records on both sides")
    add("--whole-turn", action="store_true", help="also the rest of each turn")
    add("--tool", metavar="NAME,...", action="append", help="only these tools' calls and results")
    flags.add_kind(parser)
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def _search_of(run: runtime.Run, patterns: list[str]) -> Search:
    args = run.args
    compiled = compile_patterns(patterns, args.fixed_strings, args.ignore_case, args.word_regexp)
    search = Search(compiled, args.invert_match, wiring.kinds_of(run), args.tool and ",".join(args.tool))
    if not (args.count or args.quiet or args.sessions):
        search.before, search.after = (
            args.around if side is None else side for side in (args.before, args.after)
        )
        search.whole_turn = args.whole_turn
    return search


def _report(run: runtime.Run, source: Source, search: Search) -> bool:
    args, needs = run.args, needs_of(search)
    records: Iterator[Record]
    if args.sessions and not args.quiet:
        records = hits = islice(matching_sessions(source, search), args.max_count)
    else:
        records = source.records(search, needs)
        hits = islice(filter(is_hit, records), args.max_count)
    if args.quiet:
        return next(hits, None) is not None
    if args.count:
        run.output.write(b"%d\n" % (total := sum(1 for _ in hits)))
        return total > 0
    if args.sessions:
        return wiring.emit(run, records)
    if not args.reverse and args.max_count is None:
        return wiring.emit_stage(run, source, search, needs)
    records = search.newest_first(records) if args.reverse else records
    return wiring.emit(run, records if args.max_count is None else search.first_hits(records, args.max_count))


def command(run: runtime.Run) -> int:
    args = run.args
    if not args.regexp and not args.operands:
        raise UsageError("no pattern given (see cc-grep --help)")
    patterns = args.regexp or [args.operands.pop(0)]
    search = _search_of(run, patterns)
    if _report(run, wiring.source_of(run), search):
        run.report.failed &= not args.quiet  # As in grep, a match outweighs an error for -q.
        return 0
    if not args.fixed_strings and not args.quiet and any("\\|" in pattern for pattern in patterns):
        run.report.warn("no match; in Python's patterns \\| is a literal bar, and | means or")
    return 1


def main() -> None:
    runtime.main(parser(), command)
