"""The file operations that backing up, restoring and moving share."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from cctools.problems import Report

BLOCK_BYTES = 1 << 20
UNFINISHED = ".cctools-tmp"

Progress = Callable[[int, int], object]  # Bytes done, and in all.


@contextmanager
def locked(directory: str) -> Iterator[None]:
    """One writer at a time. The lock ends with its process, so none is ever left behind."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def make_private(folder: str) -> list[str]:
    """Make a folder and those above it, for their owner alone. Returns the new ones, outermost first."""
    if os.path.isdir(folder):
        return []
    made = make_private(os.path.dirname(folder))
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise
    return [*made, folder]


def prune(folder: str) -> None:
    """Remove a folder and those below it, as far as they are empty."""
    for path, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(path)


def files_below(folder: str, report: Report, project: bool = False) -> Iterator[os.DirEntry[str]]:
    """A link could lead anywhere, even to credentials. So it is followed only to a transcript, or in a
    `project` folder to a session's side folder."""
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        report.unreadable(folder, error)
        return
    for entry in entries:
        if entry.is_file(follow_symlinks=False):
            if not entry.name.endswith(UNFINISHED):
                yield entry
        elif entry.is_dir(follow_symlinks=False) or (project and os.path.isfile(entry.path + ".jsonl")):
            yield from files_below(entry.path, report)
        elif entry.name.endswith(".jsonl") and os.path.isfile(entry.path):
            yield entry
        else:
            report.warn(f"{entry.path}: a link or a special file; left out")


def blocks(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def compare(content: Iterable[bytes], path: str) -> str:
    """Whether the file is the "same" as `content`, "longer" or "shorter" but else alike, or "different"."""
    with open(path, "rb") as file:
        for block in content:
            if (found := file.read(len(block))) != block:
                return "shorter" if block.startswith(found) else "different"
        return "longer" if file.read(1) else "same"


def sync(path: str) -> None:
    """A file's content, or a folder's names, to the disk itself."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        with suppress(AttributeError, OSError):  # On macOS, fsync stops at the drive's cache.
            fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009
    finally:
        os.close(descriptor)


def create(path: str, mode: int = 0o600) -> int:
    """A descriptor for a new file, in place of whatever an interrupted run left under that name."""
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except FileExistsError:
        os.unlink(path)
        return create(path, mode)


def copy(source: str, target: str, mode: int) -> None:
    """Not `shutil.copyfile`, which would open the private new file again and truncate it. On ext4, closing
    a truncated file starts its write-back, and that doubles the time of a backup."""
    with open(source, "rb", buffering=0) as old, open(create(target, mode), "wb") as new:
        # Linux shares the blocks where it can. The loop below copies whatever is left, or says why not.
        with suppress(AttributeError, OSError):
            while getattr(os, "copy_file_range")(old.fileno(), new.fileno(), 1 << 30):  # noqa: B009
                pass
        while block := old.read(BLOCK_BYTES):
            new.write(block)
