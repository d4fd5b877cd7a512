"""`session` records: what cc-ls and cc-grep -l write."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

from cctools.engine import survey
from cctools.engine.batch import map_sessions
from cctools.engine.source import Source
from cctools.history import archive, naming, recency
from cctools.history.live import running_clients
from cctools.history.selection import Selection
from cctools.history.sessions import oldest_first
from cctools.problems import BadInput, Report
from cctools.readers.picking import Needs
from cctools.readers.session import Session, SessionReader
from cctools.records import Record, without_empty
from cctools.stages.select import selected
from cctools.stages.stats import stats
from cctools.stages.summary import COUNTED_KINDS, Summary, summarizing
from cctools.stages.tally import Tally
from cctools.stages.unique import Seen


def _restore_from(place: str) -> tuple[str, str]:
    """The config dir that an archive belongs to, and the flag that cc-backup needs to find it, if any."""
    from shlex import quote

    config = naming.default_config_dir()
    with suppress(OSError, BadInput):
        for directory in (config, *archive.sources_of(place)):
            if archive.default_archive(directory) == place:
                return directory, ""
    return config, f" --from {quote(place)}"


def resume_command(session: Session) -> str:
    from shlex import quote

    config = naming.config_dir_of(session.main) if session.main else ""
    if not session.main or not session.project:
        return ""
    if not config:  # The client only finds a session by its id inside a config dir.
        return f"cd {quote(session.project)} && claude --resume {quote(session.main)}"
    config, flag = _restore_from(config) if session.archived else (config, "")
    variable = "" if config == naming.default_config_dir() else f"CLAUDE_CONFIG_DIR={quote(config)} "
    restore = f"{variable}cc-backup --restore {quote(session.id)}{flag} && " if session.archived else ""
    return f"{restore}cd {quote(session.project)} && {variable}claude --resume {quote(session.id)}"


def session_records(source: Source, sessions: list[Session], indexes: dict[str, int]) -> Iterator[Record]:
    """Each session is counted alone and whole, whatever it shares with another."""
    needs, selection = Needs(COUNTED_KINDS), source.selection
    clients = cache(running_clients)

    def count(session: Session) -> tuple[Record, list[tuple[str, bool]]]:
        report, summary = Report(), Summary(session.id)
        records = Seen().fresh(SessionReader(session, needs, report).records())
        for record in selected(records, Selection(agents=selection.agents)):
            summary.add(record)
        summary.project, summary.start, summary.end = session.project, session.start, session.find_end()
        summary.title.setdefault("path", session.path)
        return summary.record(), report.messages

    for session, (record, messages) in zip(
        sessions, map_sessions(count, sessions, source.on_wait), strict=True
    ):
        source.report.extend(messages)
        within = selection.within(session.since, session.until)
        yield record | without_empty(
            {
                "index": indexes.get(session.path),
                "since": within.since,
                "until": within.until,
                "live": session.id in clients(naming.config_dir_of(session.path)).values(),
                "resume": resume_command(session),
            }
        )


def stream_records(summaries: Iterable[Summary]) -> list[Record]:
    """For sessions known only from a stream, newest first."""
    ordered = sorted(summaries, key=lambda summary: summary.session)
    return [summary.record() for summary in sorted(ordered, key=lambda summary: summary.end, reverse=True)]


def history_indexes(source: Source, sessions: list[Session]) -> dict[str, int]:
    """Where these stand in plain cc-ls."""
    wanted, indexes = {session.path for session in sessions}, {}
    oldest = min((session.find_end() for session in sessions), default=None)
    for index, session in enumerate(source.history.newest_first() if sessions else ()):
        if session.path in wanted:
            indexes[session.path] = index
        if len(indexes) == len(wanted) or (oldest and session.end < oldest):
            break
    return indexes


def _from_history(source: Source, few: bool, indexes: dict[str, int]) -> Iterator[Session]:
    selection = source.selection
    if selection.project is None and (few or selection.since or selection.last is not None):
        every: Iterable[Session] = source.history.newest_first()
        projects = None
    else:
        every = recency.by_end(survey.open_groups(source.history.groups(), source.report, with_ends=True))
        projects = {session.project for session in survey.in_project(every, selection.project)}
    for index, session in enumerate(every):
        if projects is None or session.project in projects:
            indexes[session.path] = index
            yield session


def list_sessions(
    source: Source, count: int | None = None, offset: int = 0, reverse: bool = False, totals: bool = False
) -> Iterator[Record]:
    """Newest first. `reverse` turns the chosen page around, so that the newest is nearest the prompt."""
    indexes: dict[str, int] = {}
    summaries: dict[str, Summary] = {}
    stop = None if count is None else offset + count
    if source.operands:
        found, stream = source.open(Needs())
        deque(summarizing(stream or (), summaries), maxlen=0)
        newest: Iterable[Session] = recency.by_end(found)
    else:
        newest = _from_history(source, count is not None, indexes)
    sessions = list(islice(survey.active(newest, source.selection), offset, stop))
    streamed = stream_records(summaries.values())[offset:stop]
    if reverse:
        sessions.reverse()
        streamed.reverse()
    yield from session_records(source, sessions, indexes)
    yield from streamed
    if totals:
        tally = Tally()
        batch = source.batch(Needs(["usage"], placed=False))
        for part in batch.run(oldest_first(sessions), lambda records: stats(records, ()), encoded=False):
            for record in () if isinstance(part, bytes) else part:
                tally.add(record)
        for record in streamed:
            tally.add(record)
        within = {"since": source.selection.since, "until": source.selection.until}
        yield without_empty({"kind": "stat", "total": True, **within, **tally.fields()})
