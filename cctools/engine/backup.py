"""Backs up the history, or some of its sessions."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cctools.engine.chosen import whole_sessions
from cctools.engine.source import Source
from cctools.history import archive, joining, layout, mirror, naming, transfer
from cctools.history.disk import Progress
from cctools.history.mirror import Mirror
from cctools.problems import NotFound, Report
from cctools.readers.session import Session
from cctools.records import Record


def _add_shared(into: Mirror, config_dir: str) -> None:
    into.add(os.path.join(config_dir, mirror.PROMPT_LOG), mirror.PROMPT_LOG)
    into.add_folder(os.path.join(config_dir, "paste-cache"), "paste-cache")


def _add_history(into: Mirror, config_dir: str, folders: list[str]) -> None:
    for folder in folders:
        into.add_folder(folder, f"projects/{os.path.basename(folder)}", project=True)
    into.add_folder(os.path.join(config_dir, "file-history"), "file-history")
    _add_shared(into, config_dir)


def _add_session(into: Mirror, session: Session) -> None:
    root = naming.config_dir_of(session.path)

    def folder_for(path: str) -> str:
        name = os.path.basename(os.path.dirname(path)) if root else naming.folder_name(session.project)
        return f"projects/{name or '-'}"

    def is_own(path: str) -> bool:  # Not one that the archive adds to a live session.
        return naming.config_dir_of(path) == root

    for side in filter(is_own, session.sides):
        into.add_folder(side, f"{folder_for(side)}/{session.id}")
    for path in filter(is_own, session.files):
        if os.path.dirname(path) == naming.project_folder_of(session.path):
            name = f"{session.id}.jsonl" if path == session.main else os.path.basename(path)
            into.add(path, f"{folder_for(path)}/{name}")
    for (_, name), path in transfer.borrowed_outputs(session).items():
        if is_own(side := os.path.dirname(os.path.dirname(path))):
            into.add(path, f"{folder_for(side)}/{os.path.basename(side)}/tool-results/{name}")
    if root:
        into.add_folder(os.path.join(root, "file-history", session.id), f"file-history/{session.id}")


def back_up_from(
    config_dir: str,
    sessions: list[Session] | None,
    to: str | None,
    report: Report,
    progress: Progress = lambda done, total: None,
) -> Record:
    """With `sessions` and `to`, nothing of any other session is copied: that archive can be handed on."""
    directory = os.path.abspath(os.path.expanduser(to)) if to else archive.default_archive(config_dir)
    projects = os.path.join(config_dir, "projects")
    if sessions is None and not os.path.isdir(projects):
        raise NotFound(joining.no_history(config_dir))
    with mirror.opened(directory, config_dir, report) as into:
        folders = layout.folders_in(projects, report)
        into.follow_moves(folders)
        if sessions is None:
            _add_history(into, config_dir, folders)
        for session in sessions or ():
            _add_session(into, session)
        if sessions and not to:
            _add_shared(into, config_dir)
            for folder in {naming.project_folder_of(s.path) for s in sessions}.intersection(folders):
                into.add_folder(os.path.join(folder, "memory"), f"projects/{os.path.basename(folder)}/memory")
        into.write(progress)
    counts = {"copied": into.files, "bytes": into.bytes, "versions": into.versions}
    return {"kind": "backup", "path": directory, "from_path": config_dir, **counts}


def back_up(
    source: Source, to: str | None = None, progress: Progress = lambda done, total: None
) -> Iterator[Record]:
    """A `backup` record for each config dir."""
    chosen: dict[str, list[Session] | None] = dict.fromkeys(naming.config_dirs(source.data_dirs))
    if source.operands or source.selection.picks_sessions or source.selection.picks_records:
        by_config: dict[str, list[Session]] = {}
        for session in whole_sessions(source):
            config_dir = naming.config_dir_of(session.path)
            if not config_dir or archive.is_archive(config_dir):
                config_dir = source.history.home_of(session)
            by_config.setdefault(config_dir, []).append(session)
        chosen = dict(by_config)
    for config_dir, sessions in chosen.items():
        try:
            yield back_up_from(config_dir, sessions, to, source.report, progress)
        except NotFound as error:
            source.report.error(str(error))
