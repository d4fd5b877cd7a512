"""cc-review: what a session did that someone should look at."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from cctools.cli import durations, flags, runtime, wiring
from cctools.engine.review import DEFAULT_BUDGET, Excerpts, Review
from cctools.engine.source import Source
from cctools.problems import UsageError
from cctools.records import Record
from cctools.render import words
from cctools.render.findings import tally
from cctools.stages.severity import SEVERITIES


def _timeout(text: str) -> float:
    if not 0 < (seconds := durations.seconds(text)) <= 86_400:
        raise argparse.ArgumentTypeError("it must be more than 0s, and at most 1d")
    return seconds


def add_model(parser: flags.Parser) -> None:
    add = parser.add_argument
    add("--backend", metavar="NAME", choices=("claude", "openai"), help="claude (your claude -p) or openai")
    add("--model", metavar="MODEL", help="default: claude-haiku-5-5 or gpt-6-luna")
    add(
        "--budget",
        metavar="N",
        type=flags.count,
        default=DEFAULT_BUDGET,
        help="send at most N characters (default 60000)",
    )
    add("--timeout", metavar="DURATION", type=_timeout, default=180, help="wait this long (default 3m)")


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-review",
        "[OPTION]... [SESSION]...",
        "Audit a session: by default this project's newest, offline.",
        """cc-review --since 12h --severity warning
        cc-tail -f | cc-review
        cc-review --fail-on critical run.jsonl
        cc-review --archer""",
    )
    add = parser.add_argument
    for flag, meaning in (
        ("--severity", "the least to show: info, warning or critical"),
        ("--fail-on", "exit 1 at such a finding, and 2 for a dead run"),
    ):
        add(flag, metavar="LEVEL", type=str.lower, choices=SEVERITIES, help=meaning)
    add("--archer", action="store_true", help="ask a model if the last 10 turns did as asked")
    add("--security", action="store_true", help="add a model's security findings")
    add("--dry-run", action="store_true", help="print what a model would be sent; send nothing")
    add_model(parser)
    flags.add_input(parser)
    flags.add_display(parser)
    return parser


def _with_model(run: runtime.Run, source: Source, review: Review, tasks: list[str]) -> Iterator[Record]:
    from cctools.remote.model import choose

    args = run.args
    model = choose(args.backend, args.model, args.timeout)
    excerpts = Excerpts(args.turns)
    offline = review.prepare(excerpts, source.records())
    if args.security or args.fail_on:
        yield from offline
    else:
        review.found.clear()

    def say(message: str) -> None:
        run.output.flush()
        run.say(message)

    yield from review.answers(review.questions(excerpts, tasks, args.budget), model, run.report, say)


def _dry_run(run: runtime.Run, source: Source, review: Review, tasks: list[str]) -> None:
    from cctools.remote.model import choose
    from cctools.render.cells import safe

    args = run.args
    try:
        destination = choose(args.backend, args.model, args.timeout).destination
    except UsageError:
        destination = "a model, once one is set up"
    excerpts = Excerpts(args.turns)
    review.prepare(excerpts, source.records())
    for question in review.questions(excerpts, tasks, args.budget):
        text = f"{question.instructions}\n{question.text}"
        run.output.write((safe(text) if run.output.is_terminal else text).encode(errors="replace"))
        run.output.flush()
        run.say(f"would send {question.describe(destination)}")


def summary(review: Review, verdict: bool = True) -> str:
    checked = (
        f"checked {words.counted(len(review.sessions), 'session')} and {words.counted(review.calls, 'call')}"
    )
    return f"{checked}: {tally(review.found)}" if verdict else checked


def _conclude(run: runtime.Run, source: Source, review: Review) -> None:
    args, report = run.args, run.report
    run.output.flush()
    if not review.sessions and (args.fail_on or not review.questions_made):
        wiring.explain_nothing(run, source, "calls or replies")
        if args.fail_on:
            report.error("there was nothing to review")
    for session, fate in review.dead_runs.items() if args.fail_on or len(review.sessions) <= 1 else ():
        report.add(f"the claude -p run {session[:8]} {fate}", fatal=bool(args.fail_on))
    by_rules = not args.dry_run and (args.security or args.fail_on or not args.archer)
    # "No findings" would read as a clean bill of health.
    verdict = by_rules and bool(review.found or (review.sessions and not report.failed))
    run.say(
        summary(review, verdict) + "; the review is incomplete" * (report.failed and bool(review.sessions))
    )


def command(run: runtime.Run) -> int:
    args, source = run.args, wiring.source_of(run, otherwise="current")
    review = Review(args.severity or "info")
    tasks = [task for task in ("security", "archer") if getattr(args, task)]
    if not tasks and (args.dry_run or args.backend or args.model):
        raise UsageError("--dry-run, --backend and --model go with --archer or --security")
    if args.dry_run and args.fail_on:
        raise UsageError("--dry-run reviews nothing, so it cannot go with --fail-on")
    try:
        if args.dry_run:
            _dry_run(run, source, review, tasks)
        elif tasks:
            from cctools.cli.signals import unwinding

            with unwinding():  # Or the model's process would outlive us.
                wiring.emit(run, _with_model(run, source, review, tasks), live=True)
        else:
            wiring.emit(run, review.of_source(source))
        _conclude(run, source, review)
    except BrokenPipeError:
        if not args.fail_on:
            raise
        if not review.reached(args.fail_on):  # A gate must not pass on what it has not read.
            run.report.error("the output was closed before the review ended")
    except KeyboardInterrupt:  # It is how a live review ends.
        run.say(summary(review, bool(review.found)))
        raise
    return int(bool(args.fail_on) and review.reached(args.fail_on))


def main() -> None:
    runtime.main(parser(), command)
