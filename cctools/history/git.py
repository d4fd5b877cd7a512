"""Asks git about a project. A transcript can name any folder, so its repository gets to run nothing."""

from __future__ import annotations

import os
import subprocess

from cctools.problems import Report
from cctools.records import Record, as_timestamp, epoch, without_empty

_PATIENCE_SECONDS = 60
# These two are the settings by which `log` and `ls-files` would start a program.
_HARMLESS = ("-c", "core.fsmonitor=", "-c", "log.showSignature=false", "--no-pager", "--no-optional-locks")
# A partial clone would fetch what it lacks, by a command that its config names.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
_KEPT_VARIABLES = ("GIT_CONFIG", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH")


def _git(folder: str, report: Report, *arguments: str) -> bytes | None:
    """None if there is no git, or no repository."""
    if not os.path.isabs(folder) or not os.path.isdir(folder):
        return None
    # Inside a git hook, GIT_DIR and its like would point at another repository.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    try:
        done = subprocess.run(
            ["git", "-C", folder, *_HARMLESS, *arguments],
            env=env | _OFFLINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except (FileNotFoundError, PermissionError):
        return None
    except subprocess.TimeoutExpired:
        report.warn(f"{folder}: git gave no answer in {_PATIENCE_SECONDS} seconds")
        return None
    if done.returncode and b"not a git repository" not in done.stderr:
        report.warn(f"{folder}: git: " + done.stderr.decode(errors="replace").partition("\n")[0])
    return None if done.returncode else done.stdout


def commits_between(project: str, start: str, end: str, report: Report) -> list[Record]:
    """Those of HEAD and the local branches, oldest first. Git's times are whole seconds."""
    times = [f"--max-age={int(epoch(start))}", f"--min-age={int(epoch(end))}"]
    form = ["--format=%H%x00%cI%x00%aN%x00%s", "--encoding=UTF-8", "--reverse", "--date-order"]
    output = _git(project, report, "log", *times, *form, "--ignore-missing", "--branches", "HEAD", "--")
    rows = (line.split("\0") for line in (output or b"").decode(errors="replace").split("\n"))
    return [
        without_empty({"ts": as_timestamp(row[1]), "id": row[0], "author": row[2], "text": row[3]})
        for row in rows
        if len(row) == 4 and as_timestamp(row[1])
    ]


def unignored_files(project: str, report: Report) -> list[str] | None:
    """Relative to `project`. None outside a repository."""
    output = _git(project, report, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if output is None else list(dict.fromkeys(map(os.fsdecode, output.split(b"\0")[:-1])))
