"""Where the client keeps things, and which files belong together. Only names are looked at here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from cctools.problems import NotFound, Report

_LONGEST_FOLDER_NAME = 200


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


def agent_tree(side: str, report: Report) -> tuple[list[str], list[str]]:
    """The sub-agents' files below a session's side folder, and the folders they may be in."""
    files, folders = [], [os.path.join(side, "subagents")]
    for folder in folders:
        for entry in _entries(folder, report):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.name.endswith(".jsonl") and entry.name != "journal.jsonl":
                files.append(entry.path)
    return sorted(files), folders


class Group:
    """Files that can be told apart from all others by name: one session, or a folder of version 2.0,
    whose sub-agents' files lie beside the sessions and only say inside whose they are."""

    __slots__ = ("flat_agents", "mains", "sides")

    def __init__(self, mains: dict[str, str], sides: dict[str, list[str]], flat_agents: list[str]) -> None:
        self.mains, self.sides, self.flat_agents = mains, sides, flat_agents

    def transcripts(self, report: Report) -> list[str]:
        paths = [*self.mains.values(), *self.flat_agents]
        for sides in self.sides.values():
            for side in sides:
                paths += agent_tree(side, report)[0]
        return paths

    def tool_results(self, report: Report) -> Iterator[str]:
        for sides in self.sides.values():
            for side in sides:
                yield from (entry.path for entry in _entries(os.path.join(side, "tool-results"), report))

    def modified(self, report: Report) -> float:
        latest = 0.0
        for path in self.transcripts(report):
            try:
                latest = max(latest, os.stat(path).st_mtime)
            except OSError:
                return float("inf")  # Reading it will say why.
        return latest


def scan_folder(folder: str, report: Report) -> Group:
    """All of one project's folder."""
    found = Group({}, {}, [])
    for entry in _entries(folder, report):
        name = entry.name
        if not name.endswith(".jsonl"):
            if name != "memory" and _is_folder(entry):
                found.sides[name] = [entry.path]
        elif name.startswith("agent-"):
            found.flat_agents.append(entry.path)
        elif name != "journal.jsonl" and name[0] != ".":
            found.mains[name[:-6]] = entry.path
    return found


def groups_in(folders: Sequence[str], report: Report) -> list[Group]:
    scans = [scan_folder(folder, report) for folder in folders]
    if strays := [(scan, name) for scan in scans for name in scan.sides if name not in scan.mains]:
        # A session resumed from another project writes its side files there.
        homes = {name: scan for scan in scans for name in scan.mains}
        for scan, name in strays:
            if name in homes:
                homes[name].sides.setdefault(name, []).extend(scan.sides.pop(name))
    groups = []
    for scan in scans:
        if scan.flat_agents:
            groups.append(scan)
            continue
        sides = scan.sides
        for name, path in scan.mains.items():
            groups.append(Group({name: path}, {name: sides.pop(name)} if name in sides else {}, []))
        groups += [Group({}, {name: paths}, []) for name, paths in sides.items()]
    return groups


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


def history_folders(data_dirs: Sequence[str], report: Report) -> list[str]:
    folders = []
    for directory in config_dirs(data_dirs):
        projects = os.path.join(directory, "projects")
        if os.path.isdir(projects) or (data_dirs and os.path.isdir(directory)):
            folders += project_folders(directory, report)
            continue
        problem = f"no history: looked in {projects} (--data-dir or CLAUDE_CONFIG_DIR names another place)"
        if len(data_dirs) < 2:
            raise NotFound(problem)
        report.error(problem)
    return folders
