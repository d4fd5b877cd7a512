"""What the client's folders hold, and which files belong together. cc-hook imports this, so it is light."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from cctools.history import archive
from cctools.history.naming import config_dir_of as config_dir_of
from cctools.history.naming import config_dirs as config_dirs
from cctools.history.naming import default_config_dir as default_config_dir
from cctools.history.naming import folder_name as folder_name
from cctools.history.naming import project_folder_of as project_folder_of
from cctools.problems import Report

_EARLIER = ".jsonl" + archive.EARLIER

Copies = dict[str, list[str]]  # By a transcript's file name, other versions of it, oldest first.


def _entries(folder: str, report: Report) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        report.unreadable(folder, error)
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A loop of symbolic links.
        return False


def _agent_entries(side: str, report: Report) -> tuple[list[str], list[str], list[str]]:
    files, earlier, folders = [], [], [os.path.join(side, "subagents")]
    for folder in folders:
        for entry in _entries(folder, report):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.name.endswith(".jsonl") and entry.name != "journal.jsonl":
                files.append(entry.path)
            elif _EARLIER in entry.name:
                earlier.append(entry.path)
    return sorted(files), earlier, folders


def agent_tree(side: str, report: Report) -> tuple[list[str], list[str]]:
    """The sub-agents' files below a session's side folder, and the folders they may be in."""
    files, _, folders = _agent_entries(side, report)
    return files, folders


def _by_file(earlier: list[str]) -> Copies:
    copies: Copies = {}
    for (file, mark, _), path in sorted((archive.version_of(path), path) for path in earlier):
        if mark:
            copies.setdefault(os.path.basename(file), []).append(path)
    return copies


def add_copy(copies: Copies, name: str, path: str, older: Copies) -> None:
    """Put `path`, with its own versions in `older`, ahead of the others."""
    copies[name] = [*older.get(name, ()), path, *copies.get(name, ())]


def agents_in(sides: Sequence[str], report: Report) -> tuple[list[str], Copies]:
    """Each sub-agent's file from the first of `sides` that has it, and the other copies."""
    agents: dict[str, str] = {}
    copies: Copies = {}
    for side in sides:
        files, earlier, _ = _agent_entries(side, report)
        versions = _by_file(earlier)
        for path in files:
            name = path.rpartition(os.sep)[2]
            if agents.setdefault(name, path) is not path:
                add_copy(copies, name, path, versions)
            elif name in versions:
                copies[name] = versions[name]
    return list(agents.values()), copies


def earlier_versions(paths: Iterable[str], copies: Copies) -> Copies:
    """Of these files' copies, the ones to read. Nearly always a copy is the file as it is or began."""
    if not copies:
        return {}
    from cctools.readers.versions import adds_to

    found: Copies = {}
    for path in paths:
        name = path.rpartition(os.sep)[2]
        for copy in copies.get(name, ()):
            if not copy.endswith(".jsonl") or adds_to(path, copy):
                found.setdefault(name, []).append(copy)
    return found


class Group:
    """Files that can be told apart from all others by name: one session, or a folder of version 2.0,
    whose sub-agents' files lie beside the sessions and only say inside whose they are."""

    __slots__ = ("copies", "flat_agents", "mains", "sides")

    def __init__(
        self,
        mains: dict[str, str],
        sides: dict[str, list[str]],
        flat_agents: list[str],
        copies: Copies | None = None,
    ) -> None:
        """`copies` are those of `mains` and `flat_agents`, and maybe of other groups' files too."""
        self.mains, self.sides, self.flat_agents = mains, sides, flat_agents
        self.copies = {} if copies is None else copies

    def transcripts(self, report: Report, earlier: bool = True) -> list[str]:
        paths = [*self.mains.values(), *self.flat_agents]
        versions = earlier_versions(paths, self.copies) if earlier and self.copies else {}
        for sides in self.sides.values():
            agents, copies = agents_in(sides, report)
            paths += agents
            versions |= earlier_versions(agents if earlier else (), copies)
        if versions or self.sides:
            return list(dict.fromkeys(chain(paths, *versions.values())))
        return paths

    def places_of(self, session: str) -> list[str]:
        """A session's transcript, and its copies in archives."""
        copies = self.copies.get(session + ".jsonl", ())
        return [self.mains[session], *(path for path in copies if path.endswith(".jsonl"))]

    def folder_names(self) -> set[str]:
        """Of the project folders that its sessions' large outputs are looked for in."""
        paths = chain(*self.sides.values(), *map(self.places_of, self.mains))
        return {path.rsplit(os.sep, 2)[-2] for path in paths}

    def tool_results(self, report: Report) -> Iterator[str]:
        for sides in self.sides.values():
            folders = (os.path.join(side, "tool-results") for side in reversed(sides))
            yield from {
                entry.name: entry.path for each in folders for entry in _entries(each, report)
            }.values()


def names_in(folder: str, report: Report) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        report.unreadable(folder, error)
        return []


def scan_folder(folder: str, report: Report) -> Group:
    """All of one project's folder."""
    return sorted_out(folder, names_in(folder, report))


def sorted_out(folder: str, names: Iterable[str]) -> Group:
    found, earlier = Group({}, {}, []), []
    prefix = folder if folder.endswith(os.sep) else folder + os.sep
    for name in names:
        if not name.endswith(".jsonl"):
            if _EARLIER in name:
                earlier.append(prefix + name)
            elif name != "memory" and os.path.isdir(prefix + name):
                found.sides[name] = [prefix + name]
        elif name.startswith("agent-"):
            found.flat_agents.append(prefix + name)
        elif name != "journal.jsonl" and name[0] != ".":
            found.mains[name[:-6]] = prefix + name
    if earlier:
        found.copies = _by_file(earlier)
    return found


def project_folders(directory: str, report: Report) -> list[str]:
    """The project folders in a config dir or in `projects/`, or the one that `directory` is."""
    if os.path.isdir(projects := os.path.join(directory, "projects")):
        directory = projects
    entries = _entries(directory, report)
    if os.path.basename(directory) != "projects" and any(
        (entry.name.endswith(".jsonl") and entry.name != "history.jsonl")
        or os.path.isdir(os.path.join(entry.path, "subagents"))
        for entry in entries
    ):
        return [directory]
    return sorted(entry.path for entry in entries if _is_folder(entry))


def folders_in(projects: str, report: Report) -> list[str]:
    return sorted(entry.path for entry in _entries(projects, report) if _is_folder(entry))
