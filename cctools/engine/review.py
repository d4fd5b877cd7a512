"""Reviews a source, by the rules and with a model, and keeps count of what was checked and found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from cctools.engine.source import Source
from cctools.masking import Masker
from cctools.problems import Report, UsageError
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record
from cctools.stages.review import CHECKED, findings
from cctools.stages.select import last_turns
from cctools.stages.severity import is_at_least

TYPE_CHECKING = False
if TYPE_CHECKING:  # A review by the rules alone loads nothing that could reach a network.
    from cctools.remote.model import Model
    from cctools.remote.questions import Question

MODEL_TURNS = 10
DEFAULT_BUDGET = 60_000  # Characters in one request.
MOST_MODEL_SESSIONS = 20
_NEEDS = ("prompt", "reply", "call", "result", "note", "tool", "finding")
_SHOWN_TO_A_MODEL = ("prompt", "reply", "call", "result", "note", "tool", "turn")


class Review:
    """Its counts are final once the records that it gives have been read."""

    def __init__(self, severity: str = "info") -> None:
        """Findings below `severity` are counted, but not given."""
        self.masker = Masker()
        self.sessions: set[str] = set()  # Those with a call or a reply.
        self.calls = self.questions_made = 0
        self.found: Counter[str] = Counter()
        self.dead_runs: dict[str, str] = {}  # Each `claude -p` session that did not end well, and how.
        self._severity = severity
        self._flagged: set[str] = set()

    def reached(self, severity: str) -> bool:
        return any(is_at_least({"severity": found}, severity) for found in self.found)

    def of_source(self, source: Source) -> Iterator[Record]:
        return self._counted(source.records(lambda records: findings(records, self.masker), Needs(_NEEDS)))

    def of_records(self, records: Iterable[Record]) -> Iterator[Record]:
        return self._counted(findings(records, self.masker))

    def prepare(self, excerpts: Excerpts, records: Iterable[Record]) -> list[Record]:
        """Fill `excerpts`, and return the rules' findings, whose calls a model will be sure to see."""
        return [found for found in self.of_records(excerpts.gather(records)) if found["kind"] != IDLE]

    def questions(self, excerpts: Excerpts, tasks: Sequence[str], budget: int) -> Iterator[Question]:
        from cctools.remote.questions import Question

        for records, earlier_turns in excerpts:
            for task in tasks:
                question = Question(task, records, self.masker, budget, earlier_turns, self._flagged)
                if question.digest.sources:
                    self.questions_made += 1
                    yield question

    def answers(
        self, questions: Iterable[Question], model: Model, report: Report, say: Callable[[str], object]
    ) -> Iterator[Record]:
        """`say` is told where each text goes, before it does. A failure is an error in `report`."""
        from cctools.remote.model import ModelError

        for question in questions:
            say(f"sending {question.describe(model.destination)}")
            try:
                yield from self._counted(question.ask(model))
            except ModelError as error:
                report.error(str(error))
                if error.final:
                    return

    def _counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record["kind"] == CHECKED:
                session = record["session"]
                self.calls += record["calls"]
                if record["calls"] or record["messages"]:
                    self.sessions.add(session)
                self.dead_runs.pop(session, None)
                if record["status"]:
                    self.dead_runs[session] = record["status"]
            elif record["kind"] == IDLE or "topic" in record:  # The parts of a report are no faults.
                yield record
            else:
                self.found[record.get("severity", "")] += 1
                self._flagged.add(record.get("call", ""))
                if is_at_least(record, self._severity):
                    yield record


class Excerpts:
    """Each session's part for a model: the last ten turns, unless `turns` have already been selected."""

    def __init__(self, turns: str | None = None) -> None:
        self._turns = None if turns else MODEL_TURNS
        self._held: dict[str, list[Record]] = {}
        self._numbers: dict[str, set[int]] = {}

    def gather(self, records: Iterable[Record]) -> Iterator[Record]:
        """Pass the records on."""
        for record in records:
            if record["kind"] in _SHOWN_TO_A_MODEL:
                self._add(record.get("session", ""), record)
            yield record

    def _add(self, session: str, record: Record) -> None:
        if session not in self._held and len(self._held) == MOST_MODEL_SESSIONS:
            raise UsageError(
                f"a model reviews at most {MOST_MODEL_SESSIONS} sessions at a time, so nothing was sent; "
                "choose some with --last, --since or -p"
            )
        held, numbers = self._held.setdefault(session, []), self._numbers.setdefault(session, set())
        held.append(record)
        if record.get("turn", 0) not in numbers:
            numbers.add(record.get("turn", 0))
            held[:] = self._last(held)

    def _last(self, records: list[Record]) -> list[Record]:
        return list(last_turns(records, self._turns)) if self._turns else records

    def __iter__(self) -> Iterator[tuple[list[Record], int]]:
        """The records, and how many turns before them were left out."""
        for session, held in self._held.items():
            records = self._last(held)
            yield records, len(self._numbers[session] - {record.get("turn", 0) for record in records})
