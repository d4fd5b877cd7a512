"""The projects of a workspace that have memory. A folder's name cannot be decoded, only matched."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from cctools.history import layout, naming
from cctools.history.moving import is_within, rebased
from cctools.history.sessions import sessions_in
from cctools.problems import Report


def _on_disk(project: str, old: str, new: str, names: list[str]) -> Iterator[str]:
    """`project` and the directories below it that one of `names` may stand for, before or after the move."""
    yield project
    children: set[str] = set()
    for directory in (project, rebased(project, old, new)):
        children.update(map(os.path.basename, layout.folders_in(directory, Report())))
    for child in (os.path.join(project, name) for name in sorted(children)):
        start = naming.folder_name(child)
        if any((name + "-").startswith(start + "-") for name in names):
            yield from _on_disk(child, old, new, names)


def with_memory(config_dir: str, old: str, new: str, projects: Collection[str]) -> dict[str, str]:
    """Each such project at or below `old`, with its folder. `projects` are those known from sessions."""
    folders = layout.folders_in(os.path.join(config_dir, "projects"), Report())
    folders = [folder for folder in folders if os.path.isdir(os.path.join(folder, "memory"))]
    known = set(_on_disk(old, old, new, list(map(os.path.basename, folders))))
    for project in projects:
        while is_within(project, old) and project not in known:  # Memory follows the git root.
            known.add(project)
            project = os.path.dirname(project)
    by_name = {os.path.basename(folder): folder for folder in folders}
    nested, found = is_within(new, old), {}
    for project in sorted(known):
        folder = by_name.get(naming.folder_name(project))
        if folder and not (nested and is_within(project, new)):
            # /a/app/web and /a/app-web have one folder. Its sessions say whose it is.
            users = {
                session.project for session in sessions_in(layout.scan_folder(folder, Report()), Report())
            }
            if project in projects or project in users or not users:
                found[project] = folder
    return found
