"""A map that runs in one forked process, while this one makes the next items."""

from __future__ import annotations

import marshal
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NoReturn, TypeVar

from cctools.engine.workers import widen
from cctools.problems import CctoolsError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD = 8


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    reader, writer = os.pipe()
    widen(writer)
    return open(reader, "rb"), open(writer, "wb")


def _send(value: Any, pipe: BinaryIO) -> None:
    data = marshal.dumps(value)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: BinaryIO) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


def _serve(function: Callable[[Any], Any], tasks: BinaryIO, results: BinaryIO) -> NoReturn:
    """A thread sends the results, or both processes could wait for the other to read."""
    done: SimpleQueue[object] = SimpleQueue()

    def send() -> None:
        try:
            while True:
                _send(done.get(), results)
        finally:
            os._exit(0)

    try:
        Thread(target=send).start()
        while True:
            done.put(function(_receive(tasks)))
    finally:
        os._exit(0)


def relayed(
    function: Callable[[Item], Result], items: Iterable[Item], is_urgent: Callable[[Item], bool]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, both fit for `marshal`. After an urgent item, none is left waiting."""
    (task_reader, tasks), (results, result_writer) = _pipe(), _pipe()
    if not (pid := os.fork()):
        tasks.close()
        results.close()
        _serve(function, task_reader, result_writer)
    task_reader.close()
    result_writer.close()
    sent: deque[Item] = deque()

    def exchange(item: Item | None, most_waiting: int) -> Iterator[tuple[Item, Result]]:
        try:
            if item is not None:
                _send(item, tasks)
                sent.append(item)
            while len(sent) > most_waiting:
                yield sent.popleft(), _receive(results)
        except (BrokenPipeError, EOFError):
            raise CctoolsError("a worker process died; the output is incomplete") from None

    try:
        for item in items:
            yield from exchange(item, 0 if is_urgent(item) else _ITEMS_AHEAD)
        yield from exchange(None, 0)
    finally:
        os.kill(pid, 9)
        os.waitpid(pid, 0)
        results.close()
        with suppress(BrokenPipeError):
            tasks.close()
