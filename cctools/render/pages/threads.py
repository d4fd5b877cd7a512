"""A conversation as a tree: each call with its result, and each sub-agent under the call that launched it."""

from __future__ import annotations

from collections.abc import Iterable

from cctools.records import Record

_DEEPEST = 6


class Step:
    def __init__(self, record: Record, depth: int = 0) -> None:
        self.record, self.depth = record, depth
        self.result: Record = record if record["kind"] in ("result", "tool") else {}
        self.below: list[Step] = []


def threaded(records: Iterable[Record]) -> list[Step]:
    """The main thread. A sub-agent whose call is missing gets a step of the kind `agent`."""
    main: list[Step] = []
    calls: dict[object, Step] = {}
    launches: dict[str, Step] = {}
    for record in records:
        kind, call = record["kind"], calls.get(record.get("id"))
        if kind == "result" and call and not call.result:
            call.result = record
            continue
        if agent := record.get("agent"):
            if agent not in launches:
                launch = calls.get(record.get("parent", ""))
                if launch is None or launch.depth >= _DEEPEST:
                    main.append(launch := Step(record | {"kind": "agent"}))
                launches[agent] = launch
            launches[agent].below.append(step := Step(record, launches[agent].depth + 1))
        else:
            main.append(step := Step(record))
        if kind == "call":
            calls[record.get("id")] = step
    return main


def by_turn(steps: Iterable[Step], current: int) -> list[tuple[int, list[Step]]]:
    """Each turn's number and steps. Those that go on with the turn `current` come first, and may be none."""
    turns: list[tuple[int, list[Step]]] = [(current, [])]
    for step in steps:
        record = step.record
        is_prompt = record["kind"] == "prompt"
        number = record.get("turn") or current + is_prompt
        if number > current or (is_prompt and number != current):
            turns.append((current := number, []))
        turns[-1][1].append(step)
    return turns
