"""Which audit logs to read."""

from __future__ import annotations

import os
from collections.abc import Sequence

from cctools.engine.inputs import History, is_path
from cctools.history import audit, layout
from cctools.problems import NotFound, Report


def audit_operands(
    operands: Sequence[str], data_dirs: Sequence[str], since: str, report: Report
) -> tuple[list[str], tuple[str, ...]]:
    """The files to read, and the starts of the session ids to keep, if any were named.

    An id is not looked up in the history, which the log outlives."""
    files, folders, sessions = [], [], []
    for operand in operands:
        if operand[:1] == "@" and operand[1:].isdecimal():
            sessions.append(History(data_dirs, report).at_index(int(operand[1:])).id)
        elif os.path.isdir(operand):
            folders.append(inner if os.path.isdir(inner := audit.log_folder(operand)) else operand)
        elif operand == "-" or is_path(operand):
            files.append(operand)
        else:
            sessions.append(operand)
    if not files and not folders:
        folders = list(map(audit.log_folder, layout.config_dirs(data_dirs)))
    logs = sorted((path for folder in folders for path in audit.log_files(folder)), key=os.path.basename)
    if folders and not logs:
        raise NotFound(f"no audit log: looked in {', '.join(folders)}; cc-hook install starts one")
    recent = [path for path in logs if os.path.basename(path) >= since[:10]]
    return files + (recent or logs[-1:]), tuple(sessions)
