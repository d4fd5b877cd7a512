"""The commands' abilities for Python programs. cctools(3) is the manual."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from threading import Event
from typing import TYPE_CHECKING, TypedDict, TypeVar, Unpack

from cctools.engine.source import Source
from cctools.history.selection import Selection
from cctools.history.times import parse_time
from cctools.problems import BadInput, CctoolsError, Incomplete, NotFound, Report, UsageError
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, timestamp
from cctools.stages.select import of_kinds

if TYPE_CHECKING:
    from cctools.engine.export import Export
    from cctools.render.formats import Format

__all__ = [
    "BadInput",
    "CctoolsError",
    "Incomplete",
    "NotFound",
    "Options",
    "Record",
    "UsageError",
    "backup",
    "export",
    "files",
    "follow",
    "migrate",
    "read",
    "render",
    "review",
    "search",
    "sessions",
    "stats",
    "tools",
    "turns",
]

Path = str | os.PathLike[str]
Name = Path | int  # A session's id or its start, its index, a file or a directory.
Names = str | Iterable[str]  # One string may hold several, with commas.
_Item = TypeVar("_Item")


class Options(TypedDict, total=False):
    """What every function takes. Each means what the flag of that name does."""

    data_dir: Path | Sequence[Path] | None
    project: Path | None
    branch: str | None
    since: str | datetime | None
    until: str | datetime | None
    last: int | None
    turns: str | int | None
    agents: bool
    archive: bool
    on_warning: Callable[[str], object] | None


def sessions(
    *names: Name, count: int | None = None, offset: int = 0, reverse: bool = False, **options: Unpack[Options]
) -> Iterator[Record]:
    """`session` records, the most recently active first."""
    from cctools.engine.listing import list_sessions

    _check_counts(count=count, offset=offset)
    return _records(names, options, lambda source: list_sessions(source, count, offset, reverse))


def read(*names: Name, kinds: Names = (), **options: Unpack[Options]) -> Iterator[Record]:
    """The sessions' records, the oldest session first."""
    wanted = frozenset(_split(kinds)) or None
    return _records(
        names, options, lambda source: source.records(lambda found: of_kinds(found, wanted), Needs(wanted))
    )


def follow(
    *names: Name, count: int = 10, kinds: Names = (), stop: Event | None = None, **options: Unpack[Options]
) -> Iterator[Record]:
    """The last `count` records, then new ones as they land, until `stop` is set."""
    from cctools.engine.follow import Follower
    from cctools.engine.tail import Tail

    def check() -> None:
        if stop and stop.is_set():
            raise _Stopped

    def following(source: Source) -> Iterator[Record]:
        source.on_wait = check
        with suppress(_Stopped):
            yield from Follower(Tail(source, count, kinds=frozenset(_split(kinds)) or None)).records()

    _check_counts(count=count)
    return _records(names, options, following, must_exist=False)


def search(
    pattern: str,
    *names: Name,
    fixed: bool = False,
    ignore_case: bool = False,
    word: bool = False,
    kinds: Names = (),
    tool: Names = (),
    context: int = 0,
    list_sessions: bool = False,
    **options: Unpack[Options],
) -> Iterator[Record]:
    """The records that match, with their `matches`; or with `list_sessions`, the sessions that do."""
    from cctools.engine.search import matching_sessions, needs_of
    from cctools.stages.grep import Search, compile_patterns

    _check_counts(context=context)
    patterns = compile_patterns([pattern], fixed, ignore_case, word)
    wanted = Search(
        patterns, False, frozenset(_split(kinds)) or None, ",".join(_split(tool)), context, context
    )
    if list_sessions:
        return _records(names, options, lambda source: matching_sessions(source, wanted))
    return _records(names, options, lambda source: source.records(wanted, needs_of(wanted)))


def turns(*names: Name, **options: Unpack[Options]) -> Iterator[Record]:
    """A `turn` record for each prompt."""
    from cctools.stages.turns import turns

    return _records(names, options, lambda source: source.records(turns))


def tools(
    *names: Name,
    tool: Names = (),
    status: Names = (),
    slower_than: float | None = None,
    **options: Unpack[Options],
) -> Iterator[Record]:
    """A `tool` record for each call. `slower_than` is in seconds."""
    from cctools.engine.calls import tool_calls
    from cctools.stages.tools import ToolFilter

    wanted = ToolFilter(_split(tool), _split(status), slower_than)
    return _records(names, options, lambda source: tool_calls(source, wanted))


def files(*names: Name, changed: bool = False, **options: Unpack[Options]) -> Iterator[Record]:
    """A `file` record for each path that was read or edited."""
    from cctools.engine.files import touched_files

    return _records(names, options, lambda source: touched_files(source, changed=changed))


def stats(*names: Name, by: Names = (), **options: Unpack[Options]) -> Iterator[Record]:
    """A `stat` record for each group, or with no keys, the overview."""
    from cctools.engine.totals import totals
    from cctools.stages.stats import parse_keys

    keys = parse_keys(",".join(_split(by))) if by else []
    return _records(names, options, lambda source: totals(source, keys))


def review(*names: Name, **options: Unpack[Options]) -> Iterator[Record]:
    """The `finding` records of the offline rules."""
    from cctools.engine.review import Review

    return _records(names, options, Review().of_source)


def render(
    *names: Name,
    format: str = "markdown",
    show: str | None = None,
    redact: bool = True,
    **options: Unpack[Options],
) -> Iterator[str]:
    """One document, in pieces."""
    from cctools.render.formats import format_named

    job = _export(format_named(format), show, redact)
    return _lazily(_source(names, options, opens_sessions=False), job.pieces)


def export(
    *names: Name,
    to: Path,
    format: str | None = None,
    show: str | None = None,
    redact: bool = True,
    **options: Unpack[Options],
) -> None:
    """Write one document to a file, or one for each session and an index to a directory."""
    from cctools.render.formats import format_named, format_of

    path = os.fspath(to)
    is_folder = path.endswith("/") or os.path.isdir(path)
    job = _export(format_named(format or "html") if format or is_folder else format_of(path), show, redact)
    source = _source(names, options, opens_sessions=is_folder)
    with _raising(source):
        (job.to_directory if is_folder else job.to_file)(source, path)


def backup(*names: Name, to: Path | None = None, **options: Unpack[Options]) -> list[Record]:
    """Bring the archive up to date. Returns a `backup` record for each config dir."""
    from cctools.engine.backup import back_up

    return _done(_source(names, options), lambda source: back_up(source, _text(to)))


def migrate(
    *names: Name,
    to: Path,
    workspace: Path | None = None,
    move: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> list[Record]:
    """Copy or move the named sessions, or all in a `workspace`. Returns a `transfer` record for each."""
    from cctools.engine.migration import Migration

    return _done(
        _source(names, options),
        lambda source: Migration(source, os.fspath(to), _text(workspace), move, dry_run).records(),
    )


class _Stopped(Exception):
    pass


def _export(form: Format, show: str | None, redact: bool) -> Export:
    from cctools.engine.export import Export
    from cctools.masking import Masker
    from cctools.render.style import Style

    return Export(form, Style(show or ("full" if form.is_data else "tools")), Masker() if redact else None)


def _text(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _split(names: Names) -> list[str]:
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name]


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise UsageError(f"{name} cannot be negative")


def _ts(time: str | datetime | None, end: bool = False) -> str:
    return "" if time is None else timestamp(time) if isinstance(time, datetime) else parse_time(time, end)


def _operand(name: Name) -> str:
    if isinstance(name, int):
        _check_counts(index=name)
        return f"@{name}"
    return name if isinstance(name, str) else os.path.abspath(name)


def _source(names: Sequence[Name], options: Options, opens_sessions: bool = True) -> Source:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    _check_counts(last=options.get("last"))
    since, until, turns = _ts(options.get("since")), _ts(options.get("until"), end=True), options.get("turns")
    selection = Selection(
        _text(options.get("project")),
        options.get("branch"),
        since,
        until,
        options.get("last"),
        None if turns is None else str(turns),
        options.get("agents", True),
    )
    places, warn = options.get("data_dir") or [], options.get("on_warning")
    if isinstance(places, str | os.PathLike):
        places = [places]
    return Source(
        list(map(_operand, names)),
        selection,
        Report(lambda message, fatal: warn and not fatal and warn(message)),
        data_dirs=[os.fspath(place) for place in places],
        archive=options.get("archive", True),
        opens_sessions=opens_sessions,
    )


@contextmanager
def _raising(source: Source, must_exist: bool = True, done: Sequence[Record] = ()) -> Iterator[None]:
    """A wrong name stops the work before it starts. What it survives is raised once the rest is done."""
    from cctools.engine.inputs import Operands

    try:
        if must_exist:
            source.named = Operands(source.history, source.report)
            for operand in source.operands:
                source.named.add(operand)
        yield
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else CctoolsError
        raise kind(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
    if source.report.failed:
        raise Incomplete([message for message, fatal in source.report.messages if fatal], list(done))


def _lazily(
    source: Source, work: Callable[[Source], Iterable[_Item]], must_exist: bool = True
) -> Iterator[_Item]:
    with _raising(source, must_exist):
        yield from work(source)


def _records(
    names: Sequence[Name],
    options: Options,
    work: Callable[[Source], Iterable[Record]],
    must_exist: bool = True,
) -> Iterator[Record]:
    records = _lazily(_source(names, options), work, must_exist)
    return (record for record in records if record["kind"] != IDLE)


def _done(source: Source, work: Callable[[Source], Iterable[Record]]) -> list[Record]:
    """What writes is not left to a caller who may never iterate."""
    records: list[Record] = []
    with _raising(source, done=records):
        records += work(source)
    return records
