"""Decides which sessions a follower wants, also of those that did not exist when it began."""

from __future__ import annotations

import os
from contextlib import suppress

from cctools.engine.tracking import Tracked, Tracker
from cctools.engine.watcher import stamp_of
from cctools.history import live
from cctools.history.selection import ProjectPattern
from cctools.problems import BadInput
from cctools.readers import probes
from cctools.readers.session import Session


def origin_of(session: Session) -> str:
    """The session that `/branch`, `--fork-session` or `/clear` came from, if the rows say."""
    with suppress(OSError):
        return session.origin or probes.predecessor(
            session.main, session.id, ("requestSessionId", "session_id")
        )
    return ""


class Interest:
    def __init__(self, tracker: Tracker, project: ProjectPattern | None) -> None:
        self.adopted: set[str] = set()  # Followed by name, and on into their successors.
        self.awaited: set[str] = set()  # Beginnings of ids.
        self.places: list[str] = []  # All that is or comes to be below these is followed.
        self.first_only = False  # Adopt the first session that shows up in `places`, and no other.
        self.project = project
        self.best_rank = 2**62
        self.config_dirs: set[str] = set()
        self._tracker = tracker
        self._clients: dict[int, str] = {}

    def wants(self, tracked: Tracked, session: Session) -> bool:
        if tracked.name in self.adopted:
            return True
        if any(session.path.startswith(place + os.sep) for place in self.places):
            rank = self.project.rank(session.project) if self.project else 0
            if rank is None or rank > self.best_rank:
                return False
            self.best_rank = rank
            if not self.first_only:
                return True
            self.places = []
        elif prefixes := {prefix for prefix in self.awaited if tracked.name.startswith(prefix)}:
            self.awaited -= prefixes
        elif tracked.baseline or not self._is_successor(session):
            return False
        self.adopted.add(tracked.name)
        return True

    def check_clients(self) -> list[Tracked]:
        """A client's file names the session it is in. Returns those that followed clients have moved to."""
        tracker, moved = self._tracker, []
        for directory in filter(None, self.config_dirs):
            tracker.watcher.watch_folder(os.path.join(directory, "sessions"))
            for path in live.client_files(directory):
                tracker.watcher.watch(path)
            for pid, name in live.running_clients(directory).items():
                tracked = tracker.sessions.get(name)
                if self._clients.get(pid) in self.adopted and name not in self.adopted:
                    self.adopted.add(name)
                    moved += [tracked] if tracked else []
                if tracked and (self.places or name in self.adopted):
                    tracker.heat(tracked)
                self._clients[pid] = name
        return moved

    def _is_successor(self, session: Session) -> bool:
        self.check_clients()
        if session.id in self.adopted:
            return True
        if origin := origin_of(session):
            return origin in self.adopted
        try:
            if session.id in self._clients.values() or not probes.begins_with_clear(session.path):
                return False
        except (OSError, BadInput):
            return False
        # An old client leaves no link. Its /clear is taken to come from the session that wrote last.
        written = [
            (stamp[1], other.name)
            for other in self._tracker.sessions.values()
            if other.name != session.id
            and os.path.dirname(other.main) == os.path.dirname(session.main)
            and (stamp := stamp_of(other.main))
        ]
        latest = max(written, default=(0, ""))[1]
        return latest in self.adopted and latest not in self._clients.values()
