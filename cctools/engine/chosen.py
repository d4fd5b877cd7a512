"""The sessions whose files a command is to copy or move."""

from __future__ import annotations

import os

from cctools.engine import survey
from cctools.engine.inputs import open_references
from cctools.engine.source import Source
from cctools.history import naming
from cctools.history.sessions import oldest_first
from cctools.problems import UsageError
from cctools.readers.picking import Needs
from cctools.readers.session import Session
from cctools.records import IDLE


def _is_file_name(name: str) -> bool:
    """An id may come from a file's rows, and becomes part of the paths that are written and removed."""
    return not (name.startswith(".") or "/" in name or "\0" in name or name in ("", "memory"))


def whole_sessions(source: Source) -> list[Session]:
    """Those selected, oldest first, each with all its files even if only one of them was named."""
    selection = source.selection
    if selection.turns or not selection.agents:
        raise UsageError("--turns and --no-agents do not apply: sessions are copied whole")
    found, stream = source.open(Needs())
    if any(record["kind"] != IDLE and not record.get("total") for record in stream or ()):
        raise UsageError("the input is not a list of sessions: pipe in cc-ls or cc-grep -l")
    found = [session for session in found if survey.is_active(session, selection)]
    # A file that is named is opened by itself.
    named = set(map(os.path.abspath, source.operands))
    files = {s.path: s for s in found if s.path in named and naming.config_dir_of(s.path)}
    references = [{"session": session.id, "path": path} for path, session in files.items()]
    found = [session for session in found if session.path not in files]
    found += open_references(references, source.history, source.report) if references else ()
    for session in [session for session in found if not _is_file_name(session.id)]:
        source.report.error(f"{session.path}: its session id, {session.id!r}, cannot name a file")
        found.remove(session)
    return oldest_first({session.path: session for session in found}.values())
