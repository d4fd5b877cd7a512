"""Raw rows from a stream, where sessions may alternate and nothing can be looked up ahead."""

from __future__ import annotations

import os

from cctools.readers.conversation import Conversation, text_of
from cctools.readers.dialects import Dialects
from cctools.readers.picking import Needs
from cctools.readers.probes import prompt_title, row_title
from cctools.readers.rows import Row
from cctools.records import Record, without_empty


class MixedRows:
    def __init__(self, name: str) -> None:
        self.dialects = Dialects(name)
        self._name = os.path.basename(name).removesuffix(".jsonl") if os.path.isfile(name) else ""
        self._conversations: dict[tuple[str, str], Conversation] = {}
        self._current: Conversation | None = None
        self._titles: dict[str, tuple[int, str]] = {}
        self._announced: dict[str, str] = {}

    def feed(self, raw: Row) -> list[Record]:
        records = []
        for row in self.dialects.translate(raw):
            conversation = self._conversation_of(row, by_folder="display" in raw)
            if self._current and conversation is not self._current:
                records += self.settle()
            self._current = conversation
            conversation.project = conversation.project or text_of(row.get("cwd"))
            conversation.feed(row)
            records += self._titled(conversation, row)
        return records

    def settle(self) -> list[Record]:
        if self._current is None:
            return []
        self._current.settle()
        return self._current.take()

    def _conversation_of(self, row: Row, by_folder: bool) -> Conversation:
        session = text_of(row.get("sessionId"))
        if self._current and not session and not by_folder:
            return self._current
        # Old lines of history.jsonl name a project and no session.
        key = (session, "") if session or not by_folder else ("", text_of(row.get("cwd")))
        if key not in self._conversations:
            self._conversations[key] = Conversation(session or ("" if by_folder else self._name), "", Needs())
            self._conversations[key].follows_moves = True
        return self._conversations[key]

    def _titled(self, conversation: Conversation, row: Row) -> list[Record]:
        """The row's records, behind a title if the session has just got one."""
        session, records = conversation.session, conversation.take()
        title = row_title(row)
        if session not in self._titles and (prompts := [r for r in records if r["kind"] == "prompt"]):
            title = (1, prompt_title(prompts[0]["text"]))
        if title[0] >= self._titles.get(session, (1, ""))[0]:
            self._titles[session] = title
        text = self._titles.get(session, (0, ""))[1]
        if records and session and text != self._announced.get(session, ""):
            self._announced[session] = text
            place = {"ts": records[0].get("ts"), "session": session, "project": conversation.project}
            records.insert(0, without_empty({"kind": "title", **place, "text": text}))
        return records
