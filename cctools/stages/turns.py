"""Folds each prompt and all that follows from it into a `turn` record."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from cctools.records import CONVERSATION_KINDS, IDLE, QUIET_SECONDS, Record, ms_between, without_empty
from cctools.stages.tally import Tally

_ENDINGS = ("turn_end", "interrupt", "command")
_MOST_OPEN_TURNS = 50


class _Turn:
    def __init__(self, first: Record, continued: bool) -> None:
        self.first, self.continued = first, continued
        self.replies: list[str] = []
        self.tools: Counter[str] = Counter()
        self.models: dict[str, None] = {}
        self.tally = Tally()
        self.status = self.answered = ""
        self.end = first.get("ts", "")
        self.over = False

    def add(self, record: Record) -> None:
        kind, ts, own = record["kind"], record.get("ts", ""), "agent" not in record
        if kind == "prompt":
            self.first = record
        elif kind == "usage":
            self.tally.add(record)
            self.models[record.get("model", "unknown")] = None
        elif kind == "call":
            self.tools[record.get("tool", "unknown")] += 1
        elif kind == "reply" and own:
            self.replies.append(record.get("text", ""))
        if kind == "note":
            if own and record.get("topic") in ("interrupt", "error"):
                self.status = "interrupted" if record["topic"] == "interrupt" else "error"
            elif record.get("topic") not in _ENDINGS:
                return  # A recap written minutes later is not part of the turn's time.
            self.over |= own and record["topic"] in _ENDINGS
        elif own and kind in ("reply", "thinking", "call"):
            self.answered, self.over, self.status = self.answered or ts, False, ""
        self.end = max(self.end, ts)

    def is_empty(self) -> bool:
        return not (self.first["kind"] == "prompt" or self.replies or self.tools or self.tally)

    def record(self, title: str | None) -> Record:
        first, start = self.first, self.first.get("ts", "")
        prompted = first["kind"] == "prompt"
        return without_empty(
            {
                "kind": "turn",
                **{
                    name: first.get(name)
                    for name in ("ts", "session", "project", "branch", "cwd", "turn", "archived", "id")
                },
                "title": title,
                "continued": self.continued or None,
                "prompt": first.get("text") if prompted else None,
                "reply": "\n\n".join(self.replies),
                "status": self.status,
                "calls": self.tools.total(),
                "tools": dict(self.tools.most_common()),
                "models": list(self.models),
                **self.tally.fields(),
                "end": self.end,
                "latency_ms": ms_between(start, self.answered)
                if prompted and start and self.answered
                else None,
                "ms": ms_between(start, self.end) if start else None,
            }
        )


def turns(records: Iterable[Record]) -> Iterator[Record]:
    """Work can follow a turn's end, when a background job reports back. So a turn is held until its
    session is done, or until it is over and live input has paused; what follows then is `continued`."""
    opened: dict[tuple[str, int], _Turn] = {}
    current: dict[str, int] = {}
    written: set[tuple[str, int]] = set()
    titles: dict[str, str] = {}
    live = False

    def close(keys: list[tuple[str, int]]) -> Iterator[Record]:
        for key in keys:
            if not (turn := opened.pop(key)).is_empty():
                written.add(key)
                yield turn.record(titles.get(key[0]))

    for record in records:
        kind, session = record["kind"], record.get("session", "")
        if kind in CONVERSATION_KINDS:
            # Without numbers, turns are told apart by their prompts, and counted below zero.
            number = record.get("turn") or current.get(session, -1) - (kind == "prompt")
            if kind == "prompt" or session not in current:
                current[session] = number
            if (turn := opened.get(key := (session, number))) is None:
                turn = opened[key] = _Turn(record, continued=key in written)
                if len(opened) > _MOST_OPEN_TURNS and not live:
                    yield from close([next(iter(opened))])
            turn.add(record)
        elif kind == IDLE:
            if record["waited"] >= QUIET_SECONDS:
                live = True
                done = [key for key, turn in opened.items() if turn.over or key[1] != current[key[0]]]
                yield from close(done)
            yield record
        elif kind == "title":
            titles[session] = record.get("text", "")
            yield from close([] if live else [key for key in opened if key[0] != session])
        elif kind == "turn":
            yield record
    yield from close(list(opened))


def latest_turns(records: Iterable[Record], count: int | None, reverse: bool) -> list[Record]:
    """The last `count` by time, in the order they came or else newest first."""
    timed = (
        (turn.get("ts", ""), position, turn) for position, turn in enumerate(records) if turn["kind"] != IDLE
    )
    newest = sorted(timed, reverse=True) if count is None else heapq.nlargest(count, timed)
    return [turn for _, _, turn in (newest if reverse else sorted(newest, key=lambda entry: entry[1]))]
