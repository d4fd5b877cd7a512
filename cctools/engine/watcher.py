"""Tells which files and folders have changed: at once through inotify, and everywhere by polling."""

from __future__ import annotations

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

_POLL_SECONDS = 0.025
_BACKSTOP_SECONDS = 0.1  # inotify hears nothing from another machine on a network file system.
_HOT_PATHS = 12  # The most recently changed, looked at every time.
_COLD_PATHS_PER_POLL = 8
_CLOCK_TICK_NS = 20_000_000

Stamp = tuple[int, int, int]


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


class Watcher:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}
        self._hot: dict[str, None] = {}
        self._cold: Iterator[str] = iter(())
        self._unsettled: set[str] = set()
        self._folders: dict[int, str] = {}
        self._inotify = None
        self._polling = True
        if sys.platform == "linux" and not os.environ.get("CCTOOLS_POLL"):
            from inotify_simple import INotify, flags

            with suppress(OSError):  # The user's quota of instances may be used up.
                self._inotify, self._polling = INotify(), False
            self._entry_events = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
            self._events = self._entry_events | flags.MODIFY

    def __contains__(self, path: str) -> bool:
        return path in self._stamps

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()

    def watch(self, path: str) -> Stamp | None:
        self._stamps[path] = stamp = stamp_of(path)
        return stamp

    def watch_folder(self, folder: str) -> None:
        """Call it before listing the folder, so that nothing falls between the two. It need not exist."""
        if self._inotify:
            try:
                self._folders[self._inotify.add_watch(folder, self._events)] = folder
            except (FileNotFoundError, NotADirectoryError):
                self.heat(folder)
            except OSError:
                self._polling = True
        self.watch(folder)

    def heat(self, path: str) -> None:
        self._hot.pop(path, None)
        self._hot[path] = None
        if len(self._hot) > _HOT_PATHS:
            del self._hot[next(iter(self._hot))]

    def wait(self) -> set[str]:
        """Sleep for a moment, or until there is news. Returns the paths that changed."""
        changed, self._unsettled = self._unsettled, set()
        seconds = _POLL_SECONDS if self._polling else _BACKSTOP_SECONDS
        if not self._inotify:
            time.sleep(seconds)
        elif select.select([self._inotify], [], [], seconds)[0]:
            for event in self._inotify.read(timeout=0):
                if event.wd < 0:  # The queue overflowed.
                    changed.update(self._stamps)
                elif folder := self._folders.get(event.wd):
                    changed.add(os.path.join(folder, event.name))
                    if event.mask & self._entry_events:
                        changed.add(folder)
        changed &= self._stamps.keys()
        cold = list(islice(self._cold, _COLD_PATHS_PER_POLL))
        if len(cold) < _COLD_PATHS_PER_POLL:
            self._cold = iter(list(self._stamps))
        for path in {*changed, *self._hot, *cold}:
            if (stamp := stamp_of(path)) != self._stamps.get(path):
                self._stamps[path] = stamp
                changed.add(path)
                self.heat(path)
                # A second change within the file system's clock tick would leave the same stamp.
                if stamp and self._polling and abs(time.time_ns() - stamp[1]) < _CLOCK_TICK_NS:
                    self._unsettled.add(path)
        return changed
