"""A model's review that runs in a thread, so that a live view can go on meanwhile."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from queue import SimpleQueue

from cctools.engine.review import Excerpts, Review
from cctools.problems import Report, UsageError
from cctools.records import Record
from cctools.remote.model import Model

_CLEAN_UP_SECONDS = 0.3


class Consultation:
    def __init__(
        self, task: str, model: Model, records: Iterable[Record], turns: str | None, budget: int
    ) -> None:
        """`turns` is what `records` were selected by, if anything."""
        self.task, self._model, self._review = task, model, Review()
        self._review.prepare(excerpts := Excerpts(turns), records)
        self._questions = list(self._review.questions(excerpts, [task], budget))
        if not self._questions:
            raise UsageError("there is nothing to review yet")
        self._news: SimpleQueue[str | list[Record]] = SimpleQueue()
        self._thread = threading.Thread(target=self._ask, daemon=True)
        self._thread.start()

    def news(self) -> Iterator[str | list[Record]]:
        """The messages so far, and at the end the answer, which is empty after a failure. It never waits."""
        while not self._news.empty():
            yield self._news.get()

    def cancel(self) -> None:
        self._model.cancel()
        self._thread.join(_CLEAN_UP_SECONDS)

    def _ask(self) -> None:
        tell, answer = self._news.put, list[Record]()
        try:
            report = Report(lambda message, _: tell(message))
            answer += self._review.answers(self._questions, self._model, report, tell)
        except OSError as error:
            tell(f"the {self.task} review failed: {error.strerror}")
        finally:
            tell(answer)
