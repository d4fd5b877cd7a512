"""Errors that stop a run, and the report of those that do not."""

from __future__ import annotations

from collections.abc import Callable, Sequence


class CctoolsError(Exception):
    """Something the user can act on. The message names the cause."""


class UsageError(CctoolsError):
    """A value that makes no sense, such as an ambiguous date or a broken pattern."""


class NotFound(CctoolsError):
    """No such session, file or history."""


class BadInput(CctoolsError):
    """Input that is not a transcript or a stream of records."""


class Incomplete(CctoolsError):
    """Some of the work failed, and the rest was done."""

    def __init__(self, problems: list[str], records: Sequence[dict[str, object]] = ()) -> None:
        super().__init__(problems, records)
        self.problems, self.records = problems, records

    def __str__(self) -> str:
        return "; ".join(self.problems)


class Report:
    """Takes the problems that a run survives. An error also marks the run as failed."""

    def __init__(self, show: Callable[[str, bool], object] | None = None) -> None:
        self.failed = False
        self._show = show
        self._said: set[str] = set()
        self.messages: list[tuple[str, bool]] = []

    def warn(self, message: str) -> None:
        self.add(message, fatal=False)

    def error(self, message: str) -> None:
        self.add(message, fatal=True)

    def unreadable(self, path: str, error: OSError) -> None:
        # The client's clean-up deletes files at any moment, also in the middle of a scan.
        self.add(f"{path}: {error.strerror or error}", fatal=not isinstance(error, FileNotFoundError))

    def add(self, message: str, fatal: bool) -> None:
        self.failed |= fatal
        if message not in self._said:
            self._said.add(message)
            self.messages.append((message, fatal))
            if self._show:
                self._show(message, fatal)

    def extend(self, messages: list[tuple[str, bool]]) -> None:
        for message, fatal in messages:
            self.add(message, fatal)
