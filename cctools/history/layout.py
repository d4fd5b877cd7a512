"""Where the client keeps things, and which files belong together."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import chain

from cctools.history import archive
from cctools.problems import BadInput, NotFound, Report
from cctools.readers.probes import Head
from cctools.readers.versions import adds_to

_LONGEST_FOLDER_NAME = 200
_EARLIER = ".jsonl" + archive.EARLIER

Copies = dict[str, list[str]]  # By a transcript's file name, other versions of it, oldest first.
FlatAgents = dict[str, list[tuple["Group", str]]]


def default_config_dir() -> str:
    return os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))


def config_dirs(data_dirs: Sequence[str] = ()) -> list[str]:
    named = (os.path.abspath(os.path.expanduser(path)) for path in data_dirs)
    return list(dict.fromkeys(named)) or [default_config_dir()]


def config_dir_of(path: str) -> str:
    """The config dir that a transcript lies in; empty for a stray file."""
    projects = os.path.dirname(project_folder_of(path))
    return os.path.dirname(projects) if os.path.basename(projects) == "projects" else ""


def project_folder_of(path: str) -> str:
    side, found, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
    return os.path.dirname(side if found and is_agent_file(path) else path)


def is_agent_file(path: str) -> bool:
    return os.path.basename(path).startswith("agent-")


def folder_name(project: str) -> str:
    """The client's name for a project's folder. It cannot be reversed."""
    # The client works on UTF-16 units, of which an emoji has two.
    name = re.sub(
        "[^A-Za-z0-9]", "-", project if project.isascii() else re.sub("[^\0-\uffff]", "--", project)
    )
    if len(name) <= _LONGEST_FOLDER_NAME:
        return name
    digest = 0
    for unit in memoryview(project.encode("utf-16", "surrogatepass")[2:]).cast("H"):
        digest = (digest * 31 + unit + 2**31) % 2**32 - 2**31
    digest, suffix = abs(digest), ""
    while digest or not suffix:
        digest, digit = divmod(digest, 36)
        suffix = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + suffix
    return f"{name[:_LONGEST_FOLDER_NAME]}-{suffix}"


@lru_cache(maxsize=64)
def is_folder_of(project: str, name: str) -> bool:
    # The hash at the end of a long name differs between the client's runtimes.
    return folder_name(project)[:_LONGEST_FOLDER_NAME] == name[:_LONGEST_FOLDER_NAME]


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


def _add_copy(copies: Copies, name: str, path: str, older: Copies) -> None:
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
                _add_copy(copies, name, path, versions)
            elif name in versions:
                copies[name] = versions[name]
    return list(agents.values()), copies


def earlier_versions(paths: Iterable[str], copies: Copies) -> Copies:
    """Of these files' copies, the ones to read. Nearly always a copy is the file as it is or began."""
    found: Copies = {}
    for path in paths if copies else ():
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

    def tool_results(self, report: Report) -> Iterator[str]:
        for sides in self.sides.values():
            folders = (os.path.join(side, "tool-results") for side in reversed(sides))
            yield from {
                entry.name: entry.path for each in folders for entry in _entries(each, report)
            }.values()

    def modified(self, report: Report) -> float:
        latest = 0.0
        for path in self.transcripts(report, earlier=False):
            try:
                latest = max(latest, os.stat(path).st_mtime)
            except OSError:
                return float("inf")  # Reading it will say why.
        return latest


def _names(folder: str, report: Report) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        report.unreadable(folder, error)
        return []


def scan_folder(folder: str, report: Report) -> Group:
    """All of one project's folder."""
    return _sorted_out(folder, _names(folder, report))


def _sorted_out(folder: str, names: Iterable[str]) -> Group:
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
        names = _names(folder, report)
        if not twin.copies and all(name[:-6] in twin.mains and name[-6:] == ".jsonl" for name in names):
            twin.copies = {name: [f"{folder}/{name}"] for name in names}  # The usual case, made quick.
            continue
        kept = _sorted_out(folder, names)
        for name, path in kept.mains.items():
            home, file = twin if name in twin.mains else homes.get(name), name + ".jsonl"
            if home and (name not in only_archived or _written(path) <= _written(home.mains[name])):
                _add_copy(home.copies, file, path, kept.copies)
                continue
            twin.copies[file] = kept.copies.get(file, [])
            if home:  # Archived in two places, of which this is the later.
                _add_copy(twin.copies, file, home.mains.pop(name), home.copies)
            twin.mains[name], homes[name] = path, twin
            only_archived.add(name)
        for name, sides in kept.sides.items():
            twin.sides.setdefault(name, []).extend(sides)
        here = set(map(os.path.basename, twin.flat_agents)) if kept.flat_agents else ()
        for path in kept.flat_agents:
            file = os.path.basename(path)
            if home := twin if file in here else next((s for s, _ in moved_agent(path, flat)), None):
                _add_copy(home.copies, file, path, kept.copies)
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
