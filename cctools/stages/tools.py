"""Joins each call to its result, as a `tool` record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from cctools.problems import UsageError
from cctools.records import IDLE, QUIET_SECONDS, Record
from cctools.stages.spans import SPAN
from cctools.stages.tally import Tally
from cctools.stages.tool_names import ToolNames

STATUSES = ("ok", "error", "denied", "interrupted", "pending")
_MOST_EARLY_RESULTS = 256


def _join(call: Record, result: Record) -> Record:
    tool = {**call, **result, "kind": "tool"}
    for name in ("ts", "branch", "cwd"):  # When and where it began.
        if name in call:
            tool[name] = call[name]
        elif call and name != "ts":
            tool.pop(name, None)
    if "matches" in call and "matches" in result:
        tool["matches"] = call["matches"] + result["matches"]
    return tool


def joined(records: Iterable[Record]) -> Iterator[Record]:
    """The same stream, with a `tool` in place of each result and no calls.

    Only the end of the input shows that a call has no result, so `pending` ones come last."""
    calls: dict[tuple[object, object], Record] = {}
    early: dict[tuple[object, object], Record] = {}
    unanswered = []
    for record in records:
        kind = record["kind"]
        if kind == "call":
            key = record.get("session"), record.get("id")
            if key in early:
                yield _join(record, early.pop(key))
                continue
            if key in calls:  # A gateway has used the id again.
                unanswered.append(calls.pop(key))
            calls[key] = record
        elif kind == "result":
            key = record.get("session"), record.get("id")
            if key in calls:
                yield _join(calls.pop(key), record)
                continue
            if key in early or len(early) == _MOST_EARLY_RESULTS:
                yield _join({}, early.pop(key if key in early else next(iter(early))))
            early[key] = record
        else:
            if early and kind == IDLE and record["waited"] >= QUIET_SECONDS:
                yield from (_join({}, result) for result in early.values())
                early.clear()
            yield record
    yield from (_join({}, result) for result in early.values())
    for call in (*unanswered, *calls.values()):
        yield {**call, "kind": "tool", "status": "pending"}


def tools(records: Iterable[Record]) -> Iterator[Record]:
    """A `tool` per call, as soon as it has ended. `tool` and `idle` records pass through."""
    return (record for record in joined(records) if record["kind"] in ("tool", IDLE))


class ToolFilter:
    """Which calls are wanted. Each condition that is given must hold."""

    def __init__(
        self, names: Sequence[str] = (), statuses: Sequence[str] = (), slower_than: float | None = None
    ) -> None:
        """`names` are those of `ToolNames`. `slower_than` is in seconds."""
        if unknown := [status for status in statuses if status not in STATUSES]:
            raise UsageError(f"no such status: {unknown[0]!r}; there are {', '.join(STATUSES)}")
        self._names = ToolNames(names)
        self._statuses, self._slower_than = statuses, slower_than
        self.narrows = bool(names or statuses or slower_than is not None)
        self.only_bash = self._names.globs == {"bash"}

    def admits(self, tool: Record) -> bool:
        if self._statuses and tool.get("status") not in self._statuses:
            return False
        if self._slower_than is not None and tool.get("ms", 0) <= 1000 * self._slower_than:
            return False
        return not self._names.globs or tool.get("tool", "") in self._names


def _spent(tool: Record, tally: Tally | None) -> Record:
    if tally:
        tool["session_tokens"] = tally.fresh + tally.output + tally.read + tally.written
        if tally.cost is not None and not tally.unpriced:
            tool["session_cost_usd"] = round(tally.cost, 8)
    return tool


def wanted_tools(records: Iterable[Record], wanted: ToolFilter | None = None) -> Iterator[Record]:
    """What cc-tools writes: each `tool` with its session's running totals, and Bash alone with numbers.

    The latest waits for the next, so that a session's last one has its whole sum. Live, none waits."""
    wanted = wanted or ToolFilter()
    tallies: dict[object, Tally] = {}
    numbers: dict[object, int] = {}
    held: Record | None = None
    live = False
    for record in joined(records):
        kind, session = record["kind"], record.get("session")
        if kind == "usage":
            if (tally := tallies.get(session)) is None:
                tally = tallies[session] = Tally()
            tally.add(record)
        elif kind == "tool" and (not wanted.narrows or wanted.admits(record)):
            if held:
                yield _spent(held, tallies.get(held.get("session")))
            if wanted.only_bash:
                record["number"] = numbers[session] = numbers.get(session, 0) + 1
            held = record
        elif kind == IDLE:
            live |= record["waited"] >= QUIET_SECONDS
        if live and held:
            yield _spent(held, tallies.get(held.get("session")))
            held = None
        if kind in (IDLE, SPAN, "commit"):
            yield record
    if held:
        yield _spent(held, tallies.get(held.get("session")))
