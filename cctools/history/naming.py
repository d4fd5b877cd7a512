"""The client's names for its folders, and what a path alone says. No file is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache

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
