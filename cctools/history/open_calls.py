"""Notes on a running session: the calls that began, and how far its transcripts have been read."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from cctools.history.naming import folder_name
from cctools.history.state import SharedFile, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctools.records import Record

_VERSION = 1


def notes_folder(config_dir: str) -> str:
    return state_path("calls", folder_name(config_dir))


def notes_path(config_dir: str, session: str) -> str:
    return os.path.join(notes_folder(config_dir), f"{folder_name(session)}.jsonl")


def _line(note: Record) -> bytes:
    return json.dumps({"version": _VERSION, **note}, separators=(",", ":")).encode() + b"\n"


def note_call(config_dir: str, call: Record, transcript: str) -> None:
    with SharedFile(notes_path(config_dir, call["session"])) as file:
        file.append(_line({"session": call["session"], "transcript": transcript, "call": call}))


class Notes:
    def __init__(self, file: SharedFile) -> None:
        self._file = file
        self.session = self.transcript = ""
        self.since: str | None = None  # The transcripts' calls before this time are not ours to log.
        self.places: dict[str, list[int]] = {}  # A transcript's inode and offset, by its name.
        self.calls: dict[str, Record] = {}
        for line in file.read().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # A full disk may have torn a line.
                self._take(json.loads(line))

    def _take(self, note: Record) -> None:
        if note["version"] == _VERSION:
            self.session, self.transcript = note["session"], note["transcript"]
            self.places = note.get("places", self.places)
            if call := note.get("call"):
                self.calls[call["id"]] = call
            if self.since is None:
                self.since = call["ts"] if call else note["since"]

    def save(self) -> None:
        about = {"session": self.session, "transcript": self.transcript}
        notes: list[Record] = [{"since": self.since, "places": self.places}]
        notes += ({"call": call} for call in self.calls.values())
        self._file.replace(b"".join(_line(about | note) for note in notes))

    def discard(self) -> None:
        self._file.replace(b"")  # Another hook may have it open already.
        with suppress(FileNotFoundError):
            os.unlink(self._file.path)
