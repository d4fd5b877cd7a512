"""What a model is shown of a session: masked, numbered, and cut down to a budget."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator

from cctools.masking import Masker
from cctools.records import Record, encode, without_empty
from cctools.stages.actions import WITHHELD, Action
from cctools.stages.places import holds_secrets
from cctools.stages.tools import joined

_NOTES = ("interrupt", "feedback", "error", "task", "compaction")
# How the room is shared: what the person asked for matters most, and a tool's output least.
_SHARES = {"user": 16, "text": 6, "input": 4, "output": 1}
_LEAST_SHARE = 60


def _size(entry: Record) -> int:
    return len(encode(entry).decode())


def _cut(text: str, limit: int) -> str:
    """Both ends stay, since a command's verdict is at its end."""
    if len(text) <= limit + 30:
        return text
    return f"{text[: limit * 2 // 3]}[… {len(text) - limit} cut …]{text[-(limit // 3) :]}"


def _spoken(records: Iterable[Record]) -> Iterator[Record]:
    for record in joined(records):
        kind = record["kind"]
        if kind in ("prompt", "reply", "tool") or (kind == "note" and record.get("topic") in _NOTES):
            yield record
        elif kind == "turn":
            yield from (record | {"kind": k, "text": record[k]} for k in ("prompt", "reply") if k in record)


def _tool_fields(tool: Record) -> Record:
    action = Action(tool)
    given, output = action.input, action.output
    secret = any(holds_secrets(touch.path) for touch in action.touches)
    if secret:  # No masker knows every secret, and here all of it is one.
        output = output and WITHHELD
    text = action.quotable if action.commands or secret or not given else encode(given).decode().rstrip()
    return {"tool": action.tool, "input": text, "status": action.status, "output": output}


class Digest:
    """`text` is JSON lines, so that nothing in the transcript can pass for anything but a string."""

    def __init__(
        self, records: Iterable[Record], masker: Masker, budget: int, flagged: Container[str] = ()
    ) -> None:
        """If entries have to go, prompts and the calls whose ids are `flagged` go last."""
        self.sources = list(_spoken(records))  # Entry n is made from sources[n - 1].
        # Twice, so that a secret that a later record gives away is known in the earlier ones too.
        masked = masker.records(masker.records(self.sources))
        entries = [self._entry(number, record) for number, record in enumerate(masked, 1)]
        kept = self._keep(entries, budget, flagged)
        shares = range(_LEAST_SHARE + 1, budget)
        share = _LEAST_SHARE + bisect_left(
            shares, True, key=lambda share: sum(_size(self._shortened(e, share)) for e in kept) > budget
        )
        shown = [self._shortened(entry, share) for entry in kept]
        self.omitted = len(entries) - len(kept)
        self.shortened = sum(entry != whole for entry, whole in zip(shown, kept, strict=True))
        self.text = b"".join(map(encode, shown)).decode()

    def _keep(self, entries: list[Record], budget: int, flagged: Container[str]) -> list[Record]:
        def worth(entry: Record) -> tuple[bool, int]:
            return "user" in entry or self.sources[entry["n"] - 1].get("id", "") in flagged, entry["n"]

        kept = []
        for entry in sorted(entries, key=worth, reverse=True):
            if (budget := budget - _size(self._shortened(entry, _LEAST_SHARE))) < 0:
                break
            kept.append(entry)
        return sorted(kept, key=lambda entry: entry["n"])

    @staticmethod
    def _entry(number: int, record: Record) -> Record:
        entry = {"n": number, "turn": record.get("turn"), "sub_agent": "agent" in record or None}
        if record["kind"] == "tool":
            return without_empty(entry | _tool_fields(record))
        text = record.get("text", "")
        if record["kind"] == "prompt":
            return without_empty(entry | {"user": text})
        return without_empty(entry | {"from": record.get("topic", "assistant"), "text": text})

    @staticmethod
    def _shortened(entry: Record, share: int) -> Record:
        return entry | {name: _cut(entry[name], share * n) for name, n in _SHARES.items() if name in entry}
