"""Chooses the lines worth parsing. It must never change an answer.

Lines are found by searching the buffer for a quoted word, which re-spacing cannot alter and which
cannot occur inside a JSON string. How a line starts proves nothing, since rows can be glued together.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator

from stringzilla import count, find, rfind

from cctools.readers.needles import Finder, Needle, exact
from cctools.readers.rows import Span

_IN_ASSISTANT_ROWS = frozenset(("reply", "thinking", "call", "usage"))
_SPOKEN = ("prompt", "reply", "thinking", "call", "result", "note")
# One of these is in every row that the normalizer has a use for. The first is the quickest to find.
_ROW_WORDS = [
    b'"%s"' % word for word in b"role assistant user subtype queued_command relocated continued-in".split()
]
_PLACING = [exact(b'"prompt"'), exact(b"command-name")]  # Queued prompts, launches, local commands.
_LINKING = [exact(b'"agentId"'), exact(b'"Workflow"')]
_USER, _ASSISTANT, _CALL = exact(b'"user"'), exact(b'"assistant"'), exact(b'"tool_use"')
_PERSISTED = exact(b"persisted-output")


class Needs:
    """What a command will look at. A reader may leave out the rest, but does not have to."""

    def __init__(
        self,
        kinds: Iterable[str] | None = None,
        needle: Needle | None = None,
        placed: bool = True,
        session_needle: Needle | None = None,
        contents: bool = False,
    ) -> None:
        self.unfiltered = os.environ.get("CCTOOLS_PREFILTER") == "0"
        if self.unfiltered:
            kinds, needle, placed, session_needle = None, None, True, None
        self.kinds = None if kinds is None else frozenset(kinds)
        self.needle = needle  # Only records that hold it.
        self.session_needle = session_needle  # Only sessions that hold it.
        self.placed = placed  # `turn`, `agent` and `parent` must be right.
        self.contents = contents  # Results carry the files' contents that the client recorded.
        self.usage_only = not placed and self.kinds is not None and self.kinds.isdisjoint(_SPOKEN)
        self.every_row = needle is None and (self.wants("result") or self.wants("note"))

    def wants(self, kind: str) -> bool:
        return self.kinds is None or kind in self.kinds

    def with_prompts(self) -> Needs:
        return Needs(self.kinds and self.kinds | {"prompt"}, self.needle, contents=self.contents)


def lines_with(data: bytes, finder: Finder, start: int = 0) -> Iterator[Span]:
    while (found := finder(data, start)) >= 0:
        start = find(data, b"\n", found) + 1 or len(data)
        yield rfind(data, b"\n", 0, found) + 1, start


def _lines_with_any(data: bytes, finders: Iterable[Finder], start: int = 0) -> set[Span]:
    return {span for finder in finders for span in lines_with(data, finder, start)}


def _user_lines(data: bytes, start: int) -> Iterator[Span]:
    """Lines with a user row that is not a tool's result."""
    for begin, end in lines_with(data, _USER, start):
        # One row says "user" twice at most: as its type and as its role.
        if find(data, b'"tool_result"', begin, end) < 0 or count(data, b'"user"', begin, end) > 2:
            yield begin, end


def _call_lines(data: bytes, results: Iterable[Span]) -> Iterator[Span]:
    """The calls that the results in these lines answer."""
    result_id = re.compile(rb'"tool_use_id"\s*:\s*("[^"]*")')
    for begin, end in results:
        position = begin
        while (position := find(data, b'"tool_use_id"', position, end) + 1) > 0:
            if not (found := result_id.match(data, position - 1)):
                continue
            before = begin
            while (before := rfind(data, found[1], 0, before)) >= 0:
                line = rfind(data, b"\n", 0, before) + 1, find(data, b"\n", before) + 1
                if find(data, b'"tool_use"', *line) >= 0:
                    yield line
                    break
            else:
                yield from lines_with(data, exact(found[1]), end)


def usage_lines(data: bytes, start: int, held: Callable[[], tuple[bytes, bytes]]) -> Iterator[Span]:
    """Half of these only repeat the id and usage of the line before, which `held` gives as bytes."""
    reply_id, usage = held()
    while (found := find(data, b'"usage"', start)) >= 0:
        begin, start = rfind(data, b"\n", 0, found) + 1, found + 8
        if not (
            data.startswith(usage, start) and data.startswith(reply_id, rfind(data, b'"msg_', begin, found))
        ):
            start = find(data, b"\n", found) + 1 or len(data)
            yield begin, start
            reply_id, usage = held()


def conversation_lines(data: bytes, contents: bool = False) -> Iterator[Span]:
    """All but the lines that look whole and are surely bookkeeping, which can be nine tenths of a file."""
    start, size = 0, len(data)
    words = (*_ROW_WORDS, b'"filename"') if contents else _ROW_WORDS
    while start < size:
        end = find(data, b"\n", start) + 1 or size
        for word in words:
            if find(data, word, start, end) >= 0:
                yield start, end
                break
        else:
            if not (data.startswith(b'{"', start) and data.endswith(b"}\n", start, end)):
                yield start, end
        start = end


def transcript_lines(
    data: bytes, start: int, needs: Needs, whole: bool = False, linking: bool = False, alone: bool = False
) -> Iterable[Span]:
    """Lines of a transcript from `start`. `whole`: the file has no other chunk. `linking`: it launches
    agents that have files. `alone`: the session has no other file."""
    spans: set[Span] = set()
    if needs.needle:
        spans = _lines_with_any(data, [*needs.needle.finders, _PERSISTED], start)
        spans |= set(_call_lines(data, spans) if whole else lines_with(data, _CALL, start))
        if whole and alone:  # Nothing that follows the last hit can change where it stands.
            data = data[: max(spans, default=(0, 0))[1]]
    elif needs.kinds is None or needs.kinds & _IN_ASSISTANT_ROWS:
        spans.update(lines_with(data, _ASSISTANT, start))
    spans.update(_user_lines(data, start))
    spans |= _lines_with_any(data, _PLACING + _LINKING * linking, start)
    return sorted(span for span in spans if span[0] >= start)


def record_lines(data: bytes, needs: Needs) -> list[Span] | None:
    """Lines of a chunk of our own records; None if it holds anything else, or all are needed."""
    if needs.needle:
        finders = [*needs.needle.finders, exact(b'"kind":"session"'), exact(b'"kind":"title"')]
    elif needs.kinds is not None and len(needs.kinds) <= 4:
        finders = [exact(b'"kind":"%s"' % kind.encode()) for kind in needs.kinds | {"session"}]
    else:
        return None
    if not data.startswith(b'{"kind":"') or count(data, b'\n{"kind":"') != count(data, b"\n") - 1:
        return None
    return sorted(_lines_with_any(data, finders))
