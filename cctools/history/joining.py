"""The folders of a history and of its archive, joined so that each session's files are one group."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator, Sequence, Set

from cctools.history import archive
from cctools.history.layout import (
    Group,
    add_copy,
    folders_in,
    names_in,
    project_folders,
    scan_folder,
    sorted_out,
)
from cctools.history.naming import config_dirs, default_config_dir
from cctools.problems import BadInput, NotFound, Report
from cctools.readers.probes import Head

FlatAgents = dict[str, list[tuple[Group, str]]]


def _written(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def owner_of(flat_agent: str) -> str:
    try:
        return Head(flat_agent).field("sessionId")
    except (OSError, BadInput):
        return ""


def flat_agents_by_name(scans: Iterable[Group]) -> FlatAgents:
    found: FlatAgents = {}
    for scan in scans:
        for path in scan.flat_agents:
            found.setdefault(path.rpartition(os.sep)[2], []).append((scan, path))
    return found


def moved_agent(archived: str, live: FlatAgents) -> Iterator[tuple[Group, str]]:
    """Where an archived file of version 2.0 is now. Their names are too short to go by alone."""
    return (
        each for each in live.get(os.path.basename(archived), ()) if owner_of(each[1]) == owner_of(archived)
    )


def _add_archived(scans: dict[str, Group], folders: Sequence[str], report: Report) -> None:
    """Join an archive's folders to the live ones. A file that both have is only noted as a copy."""
    twins = {folder.rpartition(os.sep)[2]: scan for folder, scan in scans.items()}
    homes = {name: scan for scan in scans.values() for name in scan.mains}
    only_archived, flat = set(), flat_agents_by_name(scans.values())
    for folder in folders:
        twin = twins.get(folder.rpartition(os.sep)[2]) or scans.setdefault(folder, Group({}, {}, []))
        names = names_in(folder, report)
        if not twin.copies and all(name[:-6] in twin.mains and name[-6:] == ".jsonl" for name in names):
            twin.copies = {name: [f"{folder}/{name}"] for name in names}  # The usual case, made quick.
            continue
        kept = sorted_out(folder, names)
        for name, path in kept.mains.items():
            home, file = twin if name in twin.mains else homes.get(name), name + ".jsonl"
            if home and (name not in only_archived or _written(path) <= _written(home.mains[name])):
                add_copy(home.copies, file, path, kept.copies)
                continue
            twin.copies[file] = kept.copies.get(file, [])
            if home:  # Archived in two places, of which this is the later.
                add_copy(twin.copies, file, home.mains.pop(name), home.copies)
            twin.mains[name], homes[name] = path, twin
            only_archived.add(name)
        for name, sides in kept.sides.items():
            twin.sides.setdefault(name, []).extend(sides)
        here = set(map(os.path.basename, twin.flat_agents)) if kept.flat_agents else ()
        for path in kept.flat_agents:
            file = os.path.basename(path)
            if home := twin if file in here else next((s for s, _ in moved_agent(path, flat)), None):
                add_copy(home.copies, file, path, kept.copies)
            else:
                twin.flat_agents.append(path)
                twin.copies[file] = kept.copies.get(file, [])


def _join_strays(scans: list[Group], archived: Sequence[str]) -> None:
    """A session resumed from another project writes its side files there."""
    strays = [(scan, name) for scan in scans for name in scan.sides if name not in scan.mains]
    homes = {name: scan for scan in scans for name in scan.mains} if strays else {}
    kept = set(archived) if strays else ()
    for scan, name in strays:
        if (home := homes.setdefault(name, scan)) is not scan:
            sides = home.sides.setdefault(name, [])
            sides += scan.sides.pop(name)
            sides.sort(key=lambda side: os.path.dirname(side) in kept)


def groups_in(folders: Sequence[str], report: Report, archived: Sequence[str] = ()) -> list[Group]:
    """`archived` are the project folders of the archives that go with `folders`."""
    scans = {folder: scan_folder(folder, report) for folder in folders}
    if archived := [folder for folder in archived if folder not in scans]:
        _add_archived(scans, archived, report)
    _join_strays(list(scans.values()), archived)
    groups = []
    for scan in scans.values():
        if scan.flat_agents:
            groups.append(scan)
            continue
        sides, copies = scan.sides, scan.copies
        for name, path in scan.mains.items():
            groups.append(Group({name: path}, {name: sides.pop(name)} if name in sides else {}, [], copies))
        groups += [Group({}, {name: paths}, []) for name, paths in sides.items()]
    return groups


def holding(ids: Set[str], groups: Iterable[Group]) -> list[Group]:
    """The groups that these sessions may be in."""
    return [g for g in groups if g.flat_agents or not (ids.isdisjoint(g.mains) and ids.isdisjoint(g.sides))]


def archive_folders(archives: Iterable[str], report: Report) -> list[str]:
    return [folder for each in archives for folder in folders_in(os.path.join(each, "projects"), report)]


def archives_of(directories: Iterable[str], report: Report) -> dict[str, str]:
    """The default archives that these config dirs have, each with the first that has it."""
    found: dict[str, str] = {}
    for directory in directories:
        place = archive.default_archive(directory)
        try:
            sources = archive.sources_of(place)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            report.unreadable(place, error)
        except BadInput as error:
            report.error(str(error))
        else:  # $CCTOOLS_ARCHIVE is no part of just any directory that --data-dir names.
            if directory == default_config_dir() or archive.source_name(directory) in sources:
                found.setdefault(place, directory)
    return found


def no_history(directory: str) -> str:
    projects = os.path.join(directory, "projects")
    return f"no history: looked in {projects} (--data-dir or CLAUDE_CONFIG_DIR names another place)"


def history_folders(data_dirs: Sequence[str], report: Report, archived: Container[str] = ()) -> list[str]:
    """A config dir that is `archived` may be gone."""
    folders = []
    for directory in config_dirs(data_dirs):
        if os.path.isdir(os.path.join(directory, "projects")) or (data_dirs and os.path.isdir(directory)):
            folders += project_folders(directory, report)
        elif directory not in archived:
            if len(data_dirs) < 2:
                raise NotFound(no_history(directory))
            report.error(no_history(directory))
    return folders
