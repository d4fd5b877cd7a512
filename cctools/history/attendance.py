"""Which clients have a session open, as their hooks have reported. An uploader runs while one does."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from cctools.history.live import client_row, is_running
from cctools.history.naming import folder_name
from cctools.history.state import SharedFile, names_in, state_path
from cctools.readers.rows import parse
from cctools.records import encode


def _path(session: str, pid: int | str) -> str:
    return state_path("clients", f"{folder_name(session)}.{pid}")


def _paths(session: str) -> Iterator[str]:
    folder, prefix = os.path.split(_path(session, ""))
    return (os.path.join(folder, name) for name in names_in(folder) if name.startswith(prefix))


def arrive(session: str, pid: int) -> None:
    with SharedFile(_path(session, pid)) as file:
        file.append(encode(client_row(pid)))


def leave(session: str, pid: int) -> None:
    own = _path(session, pid)
    for path in [own] if os.path.exists(own) else _paths(session):
        with suppress(FileNotFoundError):
            os.unlink(path)


def is_attended(session: str) -> bool:
    for path in _paths(session):
        with suppress(FileNotFoundError), open(path, "rb") as file:
            clients = [client for line in file for client in parse(line)]
            if any(map(is_running, clients)):
                return True
            if clients:  # An empty file is being written.
                os.unlink(path)
    return False
