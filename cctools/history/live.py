"""Which sessions have a client running."""

from __future__ import annotations

import os
from contextlib import suppress

from cctools.readers.rows import Row, parse


def _process_status(pid: int) -> list[str]:
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].decode().split()
    return []


def client_row(pid: int) -> Row:
    """A process as the client describes itself."""
    return {"pid": pid, "procStart": fields[19]} if (fields := _process_status(pid)) else {"pid": pid}


def is_running(client: Row) -> bool:
    pid = client.get("pid")
    if type(pid) is not int or not 0 < pid < 2**31:
        return False
    # A killed client leaves its file behind, and its pid may have been given out again.
    if fields := _process_status(pid):
        return fields[0] != "Z" and str(client.get("procStart", fields[19])) == fields[19]
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def client_files(config_dir: str) -> list[str]:
    folder = os.path.join(config_dir, "sessions")
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json")]
    except OSError:
        return []


def running_clients(config_dir: str) -> dict[int, str]:
    """Each running client's pid, and the session it is in now."""
    clients = {}
    for path in client_files(config_dir) if config_dir else ():
        with suppress(OSError), open(path, "rb") as file:
            for client in parse(file.read()):
                if is_running(client):
                    clients[client["pid"]] = str(client.get("sessionId"))
    return clients
