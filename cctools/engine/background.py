"""Starts the uploader and the backup from a hook, which itself must be over in about a second."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence

from cctools.history import attendance
from cctools.history.state import SharedFile, state_path
from cctools.problems import NotFound
from cctools.readers.hook_events import HookEvent

_LONGEST_LOG = 1 << 20
_SHELLS = ("sh", "bash", "dash", "zsh")
# A hook inherits the client's API key, and whatever else the user's shell holds. Only these go on.
_KEPT = ("HOME", "PATH", "LANG", "TZ", "TMPDIR", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH")
_KEPT_PREFIXES = ("LC_", "XDG_", "CCTOOLS_")
_KEPT_TO_PUSH = ("OBSERVER_", "SSL_CERT_", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")


def log_path() -> str:
    return state_path("background.log")


def client_pid() -> int:
    """Older clients do not say, but they are the nearest ancestor that is no shell."""
    if (said := os.environ.get("CLAUDE_PID", "")).isdecimal():
        return int(said)
    pid = os.getppid()
    while len(process := _parent_and_name(pid)) == 2 and os.path.basename(process[1]) in _SHELLS:
        pid = int(process[0])
    return pid


def _parent_and_name(pid: int) -> list[str]:
    if os.path.isdir("/proc/self"):
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
        return [rest.split()[1], name]
    listed = subprocess.run(["/bin/ps", "-o", "ppid=,comm=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip().split(None, 1)


class Background:
    def __init__(self, hook_path: str, config_dir: str) -> None:
        """The other commands are looked for beside the hook, never on PATH."""
        self._folders = [os.path.dirname(find(hook_path)) for find in (os.path.abspath, os.path.realpath)]
        self._config_dir = config_dir

    def push(self, event: HookEvent, options: Sequence[str]) -> None:
        if event.name == "SessionStart":
            attendance.arrive(event.session, client_pid())
        else:
            attendance.leave(event.session, client_pid())
        # It leaves at once if the session has an uploader. At the end, it stands in for one that has died.
        session = [f"--transcript-path={os.path.abspath(event.transcript)}", f"--session-id={event.session}"]
        self._start("cc-push", [*session, "--until-end", *options], _KEPT_TO_PUSH)

    def backup(self, event: HookEvent) -> None:
        if os.path.isfile(event.transcript):  # A session without a prompt has none.
            self._start("cc-backup", [os.path.abspath(event.transcript)])

    def _start(self, name: str, arguments: Sequence[str], also_kept: tuple[str, ...] = ()) -> None:
        programs = [path for folder in self._folders if os.path.exists(path := os.path.join(folder, name))]
        if not programs:
            raise NotFound(f"{name} is not in {self._folders[0]}")
        prefixes = _KEPT_PREFIXES + also_kept
        environment = {k: v for k, v in os.environ.items() if k in _KEPT or k.startswith(prefixes)}
        log = SharedFile(log_path())
        if os.fstat(log.descriptor).st_size > _LONGEST_LOG:
            log.replace(b"")
        subprocess.Popen(
            [programs[0], *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log.descriptor,
            cwd="/",
            env=environment | {"CLAUDE_CONFIG_DIR": self._config_dir},
            start_new_session=True,
        )
        log.close()
