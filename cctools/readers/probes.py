"""Quick looks at a transcript: how it starts, when it ends, and what it is called."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice

from stringzilla import find

from cctools.problems import Report
from cctools.readers.chunks import file_chunks, lines_backwards
from cctools.readers.conversation import ROW_ERRORS, SYSTEM_TOPICS, Conversation, text_of
from cctools.readers.needles import exact
from cctools.readers.picking import Needs, lines_with, transcript_lines
from cctools.readers.rows import Row, RowParser, all_lines, is_known, parse
from cctools.readers.user_rows import classify, content_text
from cctools.records import Record, as_timestamp

_FIRST_READ = 1 << 14
_TITLE_ROWS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_LAST_VERSION_WITH_SUMMARIES = (2, 1, 30)


def is_activity(row: Row) -> bool:
    """Whether a row is part of the conversation, not bookkeeping."""
    kind = row.get("type")
    if kind == "user" or kind == "assistant":
        message = row.get("message")
        if type(message) is not dict or not (message.get("content") or message.get("usage")):
            return False
        return not row.get("isMeta") or bool(classify(row, message.get("content"))[1])
    if kind == "system":
        return row.get("subtype") in ("local_command", *SYSTEM_TOPICS)
    inner = row.get("attachment" if kind == "attachment" else "data")
    return type(inner) is dict and inner.get("type") in ("queued_command", "agent_progress")


def _is_foreign(row: Row) -> bool:
    """Whether it is a record, or of a format other than the client's transcripts."""
    if "type" in row:
        return "sessionId" not in row and ("session_id" in row or "role" in row or "kind" in row)
    return is_known(row)


def _rows(path: str) -> Iterator[Row]:
    parser = RowParser(path, Report())
    for data in file_chunks(path, _FIRST_READ):
        parser.begin(data)
        yield from parser.rows(all_lines(data))
    parser.finish()


def _rows_with(path: str, word: bytes) -> Iterator[Row]:
    for data in file_chunks(path):
        for start, end in lines_with(data, exact(word)):
            yield from parse(data[start:end])


class Head:
    """What the rows up to the first piece of conversation say."""

    def __init__(self, path: str) -> None:
        self.first: Row | None = None
        self.cwd = ""
        self.native = True  # Written by the client, not one of the formats that are read as a stream.
        for row in _rows(path):
            if self.first is None and _is_foreign(row):
                self.native = False
                return
            self.cwd = self.cwd or text_of(row.get("cwd"))
            if self.first is None and is_activity(row):
                self.first = row
            if self.first and (self.cwd or "sessionId" not in row or row.get("type") == "assistant"):
                return

    def field(self, name: str) -> str:
        return text_of(self.first.get(name)) if self.first else ""

    @property
    def start(self) -> str:
        return as_timestamp(self.first.get("timestamp")) if self.first else ""

    @property
    def origin(self) -> str:
        """The session this one was forked from, if its first row says so."""
        mark = self.first.get("forkedFrom") if self.first else None
        return text_of(mark.get("sessionId")) if type(mark) is dict else ""

    @property
    def task(self) -> str:
        """In a sub-agent's file, the prompt it was launched with."""
        if self.first is None or self.first.get("type") != "user":
            return ""
        return content_text(self.first["message"].get("content"))


def predecessor(path: str, session: str, keys: tuple[str, ...] = ("requestSessionId",)) -> str:
    """The other session named by the first reply: `--fork-session` and `/clear` leave no earlier mark."""
    for row in _rows_with(path, b'"assistant"'):
        if row.get("type") == "assistant":
            named = (text_of(row.get(key)) for key in keys)
            return next((other for other in named if other and other != session), "")
    return ""


def begins_with_clear(path: str) -> bool:
    return "<command-name>/clear<" in Head(path).task


def last_activity(path: str) -> Iterator[Row]:
    return (row for line in lines_backwards(path) for row in reversed(parse(line)) if is_activity(row))


def end_time(path: str) -> str:
    # Neighbouring rows are often out of order by a little.
    return max((as_timestamp(row.get("timestamp")) for row in islice(last_activity(path), 3)), default="")


def moved_to(path: str, first_cwd: str) -> tuple[str, str]:
    """Where `/cd` last moved the session, if it did, and the last working directory."""
    last_cwd = ""
    for row in (row for line in lines_backwards(path) for row in reversed(parse(line))):
        if row.get("type") == "relocated" or (last_cwd := text_of(row.get("cwd"))):
            break
    if last_cwd == first_cwd:
        return "", last_cwd
    moves = [row for row in _rows_with(path, b'"relocated"') if row.get("type") == "relocated"]
    return text_of(moves[-1].get("relocatedCwd")) if moves else "", last_cwd


def row_title(row: Row) -> tuple[int, str]:
    """The title a row gives, with its rank: the person's own beats a generated one."""
    kind = text_of(row.get("type"))
    title = text_of(row.get(_TITLE_ROWS[kind])).strip() if kind in _TITLE_ROWS else ""
    return (0 if not title else 3 if kind == "custom-title" else 2), title


def prompt_title(text: str) -> str:
    """A prompt's first line, and the next if that says too little. Never part of a line."""
    first, _, rest = text.strip().partition("\n")
    if len(first) < 20 or first.endswith(":"):
        first += " " + rest.strip().partition("\n")[0]
    return " ".join(first.split())


@lru_cache(maxsize=8)
def _summaries(folder: str) -> dict[str, str]:
    """Old clients put a session's summary at the top of whichever file they opened next."""
    found: dict[str, str] = {}
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.endswith(".jsonl") and not entry.name.startswith("agent-") and entry.is_file():
            try:
                data = next(file_chunks(entry.path, _FIRST_READ), b"")
            except OSError:
                continue
            for start, end in lines_with(data, exact(b'"leafUuid"')):
                found |= _summary_of(parse(data[start:end]))
    return found


def _summary_of(rows: list[Row]) -> dict[str, str]:
    summaries = (row for row in rows if row.get("type") == "summary")
    return {text_of(row.get("leafUuid")): text_of(row.get("summary")) for row in summaries}


def _own_summary(path: str, known: dict[str, str], version: str) -> str:
    """The latest summary whose leaf is a row of this file."""
    if tuple(map(int, re.findall(r"\d{1,9}", version))) < _LAST_VERSION_WITH_SUMMARIES:
        known = _summaries(os.path.dirname(path) or ".") | known
    title = ""
    for data in file_chunks(path) if known else ():
        position = 0
        while (position := find(data, b'"uuid"', position) + 1) > 0:
            opening = find(data, b'"', position + 5) + 1
            title = known.get(data[opening : find(data, b'"', opening)].decode(errors="replace"), title)
    return title


def _opening_records(path: str, kind: str) -> Iterator[tuple[Record, bytes]]:
    """At least those of `kind`, each with its line, reading no further than they are taken."""
    needs = Needs([kind])
    conversation = Conversation("", "", needs)
    for data in file_chunks(path, _FIRST_READ):
        for start, end in transcript_lines(data, 0, needs):
            line = data[start:end]
            for row in parse(line):
                with suppress(*ROW_ERRORS):
                    conversation.feed(row)
            yield from ((record, line) for record in conversation.take())


def _first_prompt(path: str) -> str:
    """The first prompt that asks for something, else a command such as /model, else an agent's task."""
    fallback = ""
    for record, line in _opening_records(path, "prompt"):
        if record["kind"] == "prompt":
            # The client's own commands put their name first, and those that run the model do not.
            command = 0 <= line.find(b"command-name") < line.find(b"command-message")
            if not command and not record["text"].startswith("!"):
                return prompt_title(record["text"])
        if record["kind"] == "prompt" or record.get("topic") == "task":
            fallback = fallback or prompt_title(record["text"])
    return fallback


def _first_reply(path: str) -> str:
    replies = (record for record, _ in _opening_records(path, "reply") if record["kind"] == "reply")
    return next((prompt_title(reply["text"]) for reply in replies), "")


def title_of(paths: list[str], version: str) -> str:
    """The person's latest title, else the latest generated one, else a summary, else the first prompt.
    `paths` are the versions of one file, oldest first."""
    best, path = (0, ""), paths[0]
    summaries: dict[str, str] = {}
    for data in chain.from_iterable(map(file_chunks, paths)):
        # The same title is written again and again.
        lines = [data[start:end] for start, end in lines_with(data, exact(b'-title"'))]
        for line in reversed(dict.fromkeys(reversed(lines))):
            for title in map(row_title, parse(line)):
                best = title if title[0] >= best[0] else best
        for start, end in () if best[0] else lines_with(data, exact(b'"summary"')):
            summaries |= _summary_of(parse(data[start:end]))
    return best[1] or _own_summary(path, summaries, version) or _first_prompt(path) or _first_reply(path)
