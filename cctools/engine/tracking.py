"""Keeps up with which files make up which session while they appear, grow and move."""

from __future__ import annotations

import os
from contextlib import suppress

from cctools.engine.watcher import Stamp, Watcher
from cctools.history import layout
from cctools.problems import BadInput, Report
from cctools.readers.probes import Head


class Tracked:
    def __init__(self, name: str) -> None:
        self.name = name  # Of the main file, which is the session's id.
        self.main = self.side = ""
        self.agents: dict[str, str] = {}  # Paths by file name, which a move does not change.
        self.baseline: dict[str, Stamp] = {}  # The files as they were when following began.
        self.changed: set[str] = set()

    def last_written(self) -> int:
        return max((stamp[1] for stamp in self.baseline.values()), default=0)


class Tracker:
    def __init__(self, report: Report) -> None:
        self.watcher = Watcher()
        self.sessions: dict[str, Tracked] = {}
        self.started = False  # Files found from now on are new.
        self._report = report
        self._roots: set[str] = set()
        self._folders: set[str] = set()
        self._owners: dict[str, Tracked] = {}
        self._ownerless: set[str] = set()
        self._touched: dict[str, Tracked] = {}

    def add_root(self, projects: str) -> None:
        """Every project folder in `projects`, present and future."""
        self._roots.add(projects)
        self.watcher.watch_folder(projects)
        self.watcher.heat(projects)
        for folder in layout.project_folders(projects, self._report):
            if folder not in self._folders:
                self.add_folder(folder)

    def add_folder(self, folder: str) -> None:
        self._folders.add(folder)
        self.watcher.watch_folder(folder)
        found = layout.scan_folder(folder, self._report)
        for name, path in found.mains.items():
            tracked = self._tracked(name)
            if tracked.main != path and not os.path.exists(tracked.main):
                tracked.main = path
                self._add_file(tracked, path)
        for name, sides in found.sides.items():
            if (tracked := self._tracked(name)).side != sides[0] and not os.path.exists(tracked.side):
                tracked.side = sides[0]
                self._scan_side(tracked)
        for path in found.flat_agents:
            if path not in self.watcher:
                self._add_flat_agent(path)

    def heat(self, tracked: Tracked) -> None:
        for path in (
            os.path.dirname(tracked.main),
            tracked.side and f"{tracked.side}/subagents",
            tracked.main,
        ):
            if path in self.watcher:
                self.watcher.heat(path)

    def wait(self) -> tuple[list[Tracked], set[str]]:
        """The sessions that changed, and the other watched paths that did."""
        others = set()
        for path in sorted(self.watcher.wait()):
            if path in self._roots:
                self.add_root(path)
            elif path in self._folders:
                self.add_folder(path)
            elif path in self._ownerless:
                self._add_flat_agent(path)
            elif (tracked := self._owners.get(path)) is None:
                others.add(path)
            elif path == tracked.main and not os.path.exists(path):
                self._find_moved(tracked)
            elif path == tracked.main or path.endswith(".jsonl"):
                self._touch(tracked, path)
            else:
                self._scan_side(tracked)
        touched, self._touched = list(self._touched.values()), {}
        return touched, others

    def _tracked(self, name: str) -> Tracked:
        if name not in self.sessions:
            self.sessions[name] = Tracked(name)
        return self.sessions[name]

    def _touch(self, tracked: Tracked, path: str) -> None:
        tracked.changed.add(path)
        self._touched[tracked.name] = tracked

    def _add_file(self, tracked: Tracked, path: str) -> None:
        self._owners[path] = tracked
        stamp = self.watcher.watch(path)
        if self.started:
            self.watcher.heat(path)
            self._touch(tracked, path)
        elif stamp:
            tracked.baseline[os.path.basename(path)] = stamp

    def _add_agent(self, tracked: Tracked, path: str) -> None:
        if tracked.agents.get(os.path.basename(path)) != path:
            tracked.agents[os.path.basename(path)] = path
            self._add_file(tracked, path)

    def _add_flat_agent(self, path: str) -> None:
        self.watcher.watch(path)
        self._ownerless.add(path)  # Until it has a first row.
        with suppress(OSError, BadInput):
            if name := Head(path).field("sessionId"):
                self._ownerless.remove(path)
                self._add_agent(self._tracked(name), path)

    def _scan_side(self, tracked: Tracked) -> None:
        watched: set[str] = set()
        files: list[str] = []
        folders = [tracked.side]
        # Listed again after each new folder is watched, so that no file falls between the two.
        while new := [folder for folder in folders if folder not in watched]:
            for folder in new:
                self._owners[folder] = tracked
                self.watcher.watch_folder(folder)
            watched.update(new)
            files, folders = layout.agent_tree(tracked.side, self._report)
            folders = list(filter(os.path.isdir, folders))
        for path in files:
            self._add_agent(tracked, path)

    def _find_moved(self, tracked: Tracked) -> None:
        """`/cd` renames a session into another project's folder."""
        projects = os.path.dirname(os.path.dirname(tracked.main))
        for folder in layout.project_folders(projects, Report()):
            if os.path.exists(os.path.join(folder, os.path.basename(tracked.main))):
                self.add_folder(folder)
