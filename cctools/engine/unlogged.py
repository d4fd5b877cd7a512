"""Logs the calls that fire no event when they end: the denied, the interrupted and the invalid.

A note from before the call says that it began, even where no transcript is kept. The transcript says
how it ended, and has the calls that the client rejected before any hook.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from cctools.history import audit, layout
from cctools.history.open_calls import Notes, notes_folder, notes_path
from cctools.history.state import SharedFile, names_in
from cctools.problems import Report
from cctools.readers.hook_events import HookEvent, audit_time, subject_of
from cctools.readers.ids import RANDOM_ID_LENGTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.records import Record

_FLUSH_SECONDS = 0.3  # The client writes its rows about 100 ms late.
_ABANDONED_SECONDS = 600


def log_the_rest(event: HookEvent, config_dir: str) -> None:
    with SharedFile(notes_path(config_dir, event.session)) as file:
        notes = Notes(file)
        notes.session, notes.transcript = event.session, event.transcript or notes.transcript
        if notes.since is None:
            # Any other transcript may hold calls from before the hooks, or copied from another session.
            notes.since = "" if event.text("source") in ("startup", "clear") else audit_time()
        _settle(notes, event, config_dir)
    if event.name == "SessionStart":
        _settle_abandoned(config_dir)


def _presumed_status(call: Record, event: HookEvent | None) -> str:
    """For a call with no known result. Empty while it may still be running."""
    if event is None or event.name == "SessionEnd":
        return "interrupted"
    # Only a call that was noted is known to have begun. Background agents outlive the turn.
    if "prompt" not in call or call.get("agent", "") != event.agent:
        return ""
    if event.name in ("Stop", "SubagentStop"):  # An interrupted turn has no such event.
        return "denied" if event.agent or call["prompt"] == event.prompt else "interrupted"
    return "interrupted" if event.name == "StopFailure" else ""


def _settle(notes: Notes, event: HookEvent | None, config_dir: str) -> None:
    """`event` is None for a session whose client has died."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while True:
        _read_on(notes)
        _forget_logged(notes, config_dir)
        unsure = any("status" not in call and _presumed_status(call, event) for call in notes.calls.values())
        if not (unsure and event and notes.places and time.monotonic() < deadline):
            break
        time.sleep(0.1)
    calls = ({"status": _presumed_status(call, event)} | call for call in notes.calls.values())
    ended = sorted((call for call in calls if call["status"]), key=lambda call: call["ts"])
    audit.log_calls(config_dir, map(_masked_once, ended))
    if event is None or event.name == "SessionEnd":
        notes.discard()
    else:
        done = {call["id"] for call in ended}
        notes.calls = {id: _masked_once(call) for id, call in notes.calls.items() if id not in done}
        notes.save()


def _masked_once(call: Record) -> Record:
    """Most of a transcript's calls are in the log already, so masking waits until one is kept."""
    return audit.masked(call) if call.pop("unmasked", False) else call


def _read_on(notes: Notes) -> None:
    for record in _new_records(notes):
        noted = notes.calls.get(record["id"])
        if record["kind"] == "result":
            if noted:
                noted["status"] = record["status"]
        elif not noted and (ts := record.get("ts", "")[:19] + "Z") >= (notes.since or "1970"):
            notes.calls[record["id"]] = {
                "ts": ts,
                "session": notes.session,
                "tool": record["tool"],
                **subject_of(record.get("input")),
                "cwd": record.get("cwd") or record.get("project", ""),
                "id": record["id"],
                "agent": record.get("agent", ""),
                "unmasked": True,
            }


def _new_records(notes: Notes) -> Iterator[Record]:
    """The calls and results that the session's files have gained."""
    if not os.path.isfile(notes.transcript):
        return
    for path in (notes.transcript, *layout.agent_tree(notes.transcript.removesuffix(".jsonl"), Report())[0]):
        with suppress(OSError):
            status, name = os.stat(path), os.path.basename(path)
            inode, offset = notes.places.get(name, (0, 0))
            if inode != status.st_ino or offset > status.st_size:
                offset = 0
            place = notes.places[name] = [status.st_ino, offset]
            if offset < status.st_size:
                from cctools.readers.later_calls import later_calls

                for records, length in later_calls(path, offset, is_agent=path != notes.transcript):
                    yield from (record for record in records if "ts" in record or record["kind"] == "result")
                    place[1] += length


def _forget_logged(notes: Notes, config_dir: str) -> None:
    if not notes.calls:
        return
    since = min(audit_time(), *(call["ts"] for call in notes.calls.values()))
    for line in audit.logged_calls(config_dir, notes.session, since):
        call = notes.calls.get(line["id"])
        # A gateway's short ids, such as `call_0`, come up again in later turns.
        if call and (len(call["id"]) >= RANDOM_ID_LENGTH or line["ts"] >= call["ts"]):
            del notes.calls[call["id"]]


def _settle_abandoned(config_dir: str) -> None:
    """A client that is killed fires no SessionEnd."""
    folder = notes_folder(config_dir)
    # Old clients do not list themselves, so only a long silence tells that one is gone.
    silence = _ABANDONED_SECONDS if os.path.isdir(os.path.join(config_dir, "sessions")) else 86_400
    for path in (os.path.join(folder, name) for name in names_in(folder)):
        with suppress(FileNotFoundError):
            if time.time() - os.stat(path).st_mtime > silence:
                from cctools.history.live import running_clients

                with SharedFile(path) as file:
                    if (notes := Notes(file)).session not in running_clients(config_dir).values():
                        _settle(notes, None, config_dir)
