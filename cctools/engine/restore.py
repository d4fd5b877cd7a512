"""Puts archived sessions back where the client finds them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cctools.engine.chosen import whole_sessions
from cctools.engine.listing import resume_command
from cctools.engine.source import Source
from cctools.history import archive, disk, joining, layout, naming, transfer
from cctools.history.sessions import sessions_in
from cctools.history.transfer import Item, Refused
from cctools.problems import NotFound, Report, UsageError
from cctools.readers.session import Session
from cctools.readers.versions import has_lost_rows
from cctools.records import Record, without_empty


def _items(session: Session, config_dir: str, folder: str, report: Report) -> list[Item]:
    sides, history = transfer.files_of(session, [naming.config_dir_of(session.path)], report)
    places = {
        path: os.path.join(config_dir, "file-history", session.id, name) for name, path in history.items()
    }
    places |= {paths[0]: os.path.join(folder, session.id, name) for name, paths in sides.items()}
    for (owner, name), path in transfer.borrowed_outputs(session).items():
        places.setdefault(path, os.path.join(folder, owner, "tool-results", name))
    beside = filter(None, [*transfer.flat_agents(session), session.main])
    places |= {path: os.path.join(folder, os.path.basename(path)) for path in beside}
    items = [Item(path, target, transfer.whole_content(session, path)) for path, target in places.items()]
    for item in (item for item in items if not item.is_new):
        item.to_write = False
        if item.source == session.main:
            if any(has_lost_rows(item.target, version) for version in session.versions(item.source)):
                raise Refused(f"{item.target} is a different file; move it away to restore the archived one")
        elif disk.compare(item.content(), item.target) not in ("same", "longer"):
            report.warn(f"{item.target} differs from the archived file; left as it is")
    return items


def restore_session(session: Session, config_dir: str, folder: str, report: Report) -> Record:
    """`session` is as the archive has it. Only files that are missing from `folder` are written."""
    title = session.title_record().get("text", "")
    restored = session.copy(main=session.main and os.path.join(folder, session.id + ".jsonl"), archived=False)
    record: Record = {
        "kind": "transfer",
        "action": "restore",
        "session": session.id,
        "project": session.project,
    }
    record |= {"title": title, "path": restored.main or folder, "from_path": session.path}
    try:
        items = _items(session, config_dir, folder, report)
        transfer.put(items)
        transfer.keep_fresh(os.path.join(config_dir, "file-history", session.id), report)
    except (Refused, OSError) as error:
        return transfer.refusal(record, error, report)
    return without_empty(record | transfer.outcome(items, resume_command(restored)))


def _archived(source: Source, place: str | None) -> Iterator[tuple[str, list[Session]]]:
    """Each config dir, with the sessions for it as its archive has them."""
    history, report = source.history, source.report
    if place:
        place = os.path.abspath(os.path.expanduser(place))
        if not archive.is_archive(place):
            raise NotFound(f"{place}: not an archive: it has no {archive.MARKER}")
        archive.sources_of(place)
        history.archives = {place: naming.config_dirs(source.data_dirs)[0]}
    wanted: dict[tuple[str, str], dict[str, None]] = {}
    for session in whole_sessions(source):
        config_dir = history.home_of(session)
        kept = naming.config_dir_of(session.path) if session.archived else place
        wanted.setdefault((config_dir, kept or archive.default_archive(config_dir)), {})[session.id] = None
    for (config_dir, kept), ids in wanted.items():
        groups = joining.groups_in([], report, joining.archive_folders([kept], report))
        groups = joining.holding(ids.keys(), groups)
        found = {session.id: session for group in groups for session in sessions_in(group, report)}
        for missing in sorted(ids.keys() - found.keys()):
            report.error(f"{missing}: not in the archive {kept}")
        yield config_dir, [found[name] for name in ids if name in found]


def restore(
    source: Source, place: str | None = None, progress: disk.Progress = lambda done, total: None
) -> Iterator[Record]:
    """A `transfer` record for each session. `place` is the archive, if it is not the default one."""
    if not source.operands:
        raise UsageError("name the sessions to restore: an id, @N, or - for a list from cc-ls")
    for config_dir, sessions in _archived(source, place):
        projects, done = os.path.join(config_dir, "projects"), 0
        disk.make_private(projects)
        with disk.locked(config_dir):
            folders = layout.folders_in(projects, source.report)
            homes = {name: each for each in folders for name in layout.scan_folder(each, Report()).mains}
            total = sum(session.size for session in sessions)
            for session in sessions:
                progress(done, total)
                done += session.size
                folder = os.path.join(projects, os.path.basename(naming.project_folder_of(session.path)))
                if not os.path.lexists(os.path.join(folder, session.id + ".jsonl")):
                    folder = homes.get(session.id, folder)  # It may have moved since its last backup.
                yield restore_session(session, config_dir, folder, source.report)
