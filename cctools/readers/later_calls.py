"""The calls and results in one transcript file, from a given line on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from cctools.problems import Report
from cctools.readers.agents import agent_id
from cctools.readers.chunks import Cursor
from cctools.readers.conversation import ROW_ERRORS, Conversation
from cctools.readers.picking import Needs, conversation_lines
from cctools.readers.rows import is_whole, parse
from cctools.records import Record

_KINDS = ("call", "result")


def later_calls(path: str, offset: int, is_agent: bool) -> Iterator[tuple[list[Record], int]]:
    """Records, with the number of bytes they came from. A result may belong to a call before `offset`."""
    conversation = Conversation("", "", Needs(_KINDS))
    thread = conversation.agent_thread(agent_id(path)) if is_agent else None
    for data in Cursor(path, Report(), offset).chunks(is_finished=is_whole):
        for start, end in conversation_lines(data):
            for row in parse(data[start:end]):
                with suppress(*ROW_ERRORS):
                    conversation.feed(row, thread)
        conversation.settle()
        yield [record for record in conversation.take() if record["kind"] in _KINDS], len(data)
