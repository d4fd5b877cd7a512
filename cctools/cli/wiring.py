"""Joins the shared flags to a source at one end, and to records or text at the other."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from cctools.cli.runtime import Run
from cctools.engine.source import Source
from cctools.history.selection import Selection
from cctools.readers.picking import Needs
from cctools.records import IDLE, QUIET_SECONDS, Record, Stage, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.render.style import Style


def selection_of(run: Run) -> Selection:
    args, since, until = run.args, "", ""
    if args.since is not None or args.until is not None:
        from cctools.history.times import parse_time

        since = "" if args.since is None else parse_time(args.since)
        until = "" if args.until is None else parse_time(args.until, end=True)
    return Selection(args.project, args.branch, since, until, args.last, args.turns, not args.no_agents)


def source_of(
    run: Run, stdin: bool = True, otherwise: str = "history", opens_sessions: bool = True
) -> Source:
    return Source(
        run.args.operands,
        selection_of(run),
        run.report,
        data_dirs=run.args.data_dir,
        archive=not run.args.no_archive,
        everything=run.args.all,
        stdin=stdin,
        otherwise=otherwise,
        opens_sessions=opens_sessions,
        on_wait=run.output.before_waiting,
    )


def kinds_of(run: Run) -> frozenset[str] | None:
    return frozenset(run.args.kind) if run.args.kind else None


def shows_text(run: Run) -> bool:
    return run.output.is_terminal and not run.args.json


def emit_stage(run: Run, source: Source, stage: Stage, needs: Needs) -> bool:
    """For a command that is one stage, so that workers can finish its lines. True if it wrote any."""
    if shows_text(run):
        return emit(run, source.records(stage, needs))
    wrote = False
    for lines in filter(None, source.lines(stage, needs)):
        run.output.write(lines)
        wrote = True
    return wrote


def emit(run: Run, records: Iterable[Record], live: bool = False) -> bool:
    """Records, or on a terminal what cc-render would make of them. True if there were any."""
    if shows_text(run):
        return emit_text(run, records, live)
    wrote = False
    for record in records:
        if record["kind"] != IDLE:
            run.output.write(encode(record))
            wrote = True
    return wrote


def style_of(run: Run) -> Style:
    from cctools.render.style import Style

    args, terminal = run.args, run.output.is_terminal
    auto = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    columns = os.environ.get("COLUMNS", "")
    width = (
        int(columns) if columns.isdecimal() else os.get_terminal_size(1).columns or 80 if terminal else None
    )
    # Kinds asked for by name are shown, whatever the default would hide.
    show = args.show or ("full" if "thinking" in (getattr(args, "kind", None) or ()) else "tools")
    color = args.color == "always" or (args.color == "auto" and auto)
    return Style(show, color, width or None, args.lines, args.flow)


def start_pager(run: Run) -> None:
    from cctools.cli.pager import Pager, pager_command
    from cctools.engine.source import has_input

    if run.output.is_terminal and not run.args.no_pager and (command := pager_command()):
        may_be_live = has_input(0) or any(
            not os.path.isfile(name) and "/" in name for name in run.args.operands
        )
        run.output.pager = Pager(command, os.get_terminal_size(1).lines or 24, may_be_live)


def emit_text(run: Run, records: Iterable[Record], live: bool = False) -> bool:
    from cctools.render.text import render_text

    output, kinds, drawn = run.output, set(), False
    if not live:
        start_pager(run)

    def watched() -> Iterator[Record]:
        for record in records:
            kinds.add(record["kind"])
            if output.pager and record["kind"] == IDLE and record["waited"] >= QUIET_SECONDS:
                output.pager.turn_live()
            yield record

    for text in render_text(watched(), style_of(run)):
        output.write(text.encode(errors="replace"))
        drawn = True
    kinds.discard(IDLE)
    if kinds - {"title"} and not drawn and run.args.show != "full":
        run.report.warn(f"nothing to show of {', '.join(sorted(kinds))} records; try --show full")
    return bool(kinds)


def explain_nothing(run: Run, source: Source, wanted: str) -> None:
    """Say why there is no output, rather than print zeros or leave the user to wonder."""
    if run.report.messages:
        return
    if source.selection.picks_sessions or source.selection.picks_records:
        run.report.warn(f"no {wanted} in the selection")
    elif source.operands:
        held = f", which holds {', '.join(sorted(source.kinds_read))} records" if source.kinds_read else ""
        run.report.warn(f"no {wanted} in the input{held}")
    else:
        run.report.warn(f"no {wanted}: looked in {source.history.place}")
