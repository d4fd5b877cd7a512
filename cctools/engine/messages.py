"""Prompts and replies as the observer's events."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator

from cctools.history import layout
from cctools.masking import Masker
from cctools.readers.ids import RANDOM_ID_LENGTH
from cctools.records import Record, epoch, without_empty
from cctools.remote.progress import digest

ROLES = {"prompt": "user", "reply": "assistant"}


def messages(records: Iterable[Record], config_dirs: list[str]) -> Iterator[Record]:
    """The prompts and replies, each with an `id`, and a `path` where one is known."""
    paths: dict[str, str] = {}
    occurrences: Counter[str] = Counter()
    for record in records:
        session = record.get("session", "")
        if record["kind"] == "title" and "path" in record:
            paths[session] = record["path"]
        elif record["kind"] in ROLES and record.get("text"):
            if session not in paths:  # A tail begins after the title.
                name = os.path.join(
                    "projects", layout.folder_name(record.get("project", "")), f"{session}.jsonl"
                )
                paths[session] = next(
                    filter(os.path.isfile, (os.path.join(d, name) for d in config_dirs)), ""
                )
            if "id" not in record:
                content = digest(session, record.get("ts", ""), record["text"])
                occurrences[content] += 1
                record = record | {"id": f"{content}-{occurrences[content]}"}
            yield {"path": paths[session]} | record


def key_of(message: Record) -> str:
    """Stored as progress, and known to servers: it must never change."""
    ts = "" if len(message["id"]) >= RANDOM_ID_LENGTH else message.get("ts", "")
    return digest(message.get("session", ""), message["kind"], message["id"], ts)


def outgoing(message: Record, masker: Masker | None) -> Record:
    """Only what its event is made of."""
    kept = {name: message.get(name) for name in ("kind", "ts", "session", "id", "path")}
    text = masker.text(message["text"]) if masker else message["text"]
    return without_empty(kept | {"project": message.get("cwd") or message.get("project"), "text": text})


def event_of(message: Record) -> Record:
    return {
        "session_id": message.get("session", ""),
        "hook_event_name": "TranscriptMessage",
        "cwd": message.get("project", ""),
        "transcript_path": message.get("path", ""),
        "timestamp": round((epoch(message["ts"]) if "ts" in message else time.time()) * 1000),
        "message_role": ROLES[message["kind"]],
        "message_content": message["text"],
    }
