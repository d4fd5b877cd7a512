"""An ordered parallel map over forked workers. `multiprocessing` takes longer to import than most runs."""

from __future__ import annotations

import marshal
import os
import select
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from cctools.problems import CctoolsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

_MOST_WORKERS = 16
_TASKS_AHEAD = 3  # Per worker. Bounds the memory that finished results take while they wait their turn.
_PIPE_BYTES = 1 << 20


def worker_count(worthwhile: bool) -> int:
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        return 1  # A child forked from a threaded program can inherit a held lock.
    if (asked := os.environ.get("CCTOOLS_JOBS", "")).isdigit():
        return max(1, int(asked))
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS) if worthwhile else 1


def _serve(function: Callable[[Any], Any], items: Sequence[object], tasks: int, results: int) -> NoReturn:
    try:
        with open(results, "wb") as out:
            while task := os.read(tasks, 4):
                index = int.from_bytes(task)
                try:
                    reply = marshal.dumps((index, function(items[index])))
                except Exception:
                    reply = marshal.dumps((~index, None))  # The parent runs it again, to raise in its place.
                out.write(len(reply).to_bytes(8))
                out.write(reply)
                out.flush()
    finally:
        os._exit(0)


def _receive(descriptor: int, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := os.readv(descriptor, [rest])):
            raise CctoolsError("a worker process died; the output is incomplete")
        rest = rest[count:]
    return data


def _wide_pipe() -> tuple[int, int]:
    reader, writer = os.pipe()
    widen(writer)
    return reader, writer


def widen(pipe: int) -> None:
    """Let a pipe hold more, so that the processes at its ends wait for each other less often."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # Not a pipe, or over the user's quota.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def in_order(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    on_wait: Callable[[], object] = lambda: None,
) -> Iterator[Result]:
    """`map(function, items)`. Results must be made of the types that `marshal` takes."""
    if min(workers, len(items)) < 2:
        yield from map(function, items)
        return
    task_reader, task_writer = os.pipe()
    children: dict[int, int] = {}
    try:
        for _ in range(min(workers, len(items))):
            reader, writer = _wide_pipe()
            if not (pid := os.fork()):
                for descriptor in (task_writer, reader, *children):
                    os.close(descriptor)
                _serve(function, items, task_reader, writer)
            children[reader] = pid
            os.close(writer)
        poller = select.poll()
        for reader in children:
            poller.register(reader, select.POLLIN)
        done: dict[int, Result] = {}
        sent = 0
        for index in range(len(items)):
            while sent < min(len(items), index + _TASKS_AHEAD * len(children)):
                os.write(task_writer, sent.to_bytes(4))
                sent += 1
            while index not in done and ~index not in done:
                on_wait()
                for reader, _ in poller.poll():
                    finished, result = marshal.loads(_receive(reader, int.from_bytes(_receive(reader, 8))))
                    done[finished] = result
            yield done.pop(index) if index in done else function(items[index])
    finally:
        for descriptor in (task_reader, task_writer, *children):
            os.close(descriptor)
        for pid in children.values():
            with suppress(ProcessLookupError, ChildProcessError):  # A host program may reap its children.
                os.kill(pid, 9)
                os.waitpid(pid, 0)


def batched(items: Sequence[Item], weight: Callable[[Item], int], limit: int) -> list[list[Item]]:
    batches: list[list[Item]] = []
    load = limit
    for item in items:
        if load >= limit:
            batches.append([])
            load = 0
        batches[-1].append(item)
        load += weight(item)
    return batches
