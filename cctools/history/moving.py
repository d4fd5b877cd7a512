"""Copies or moves one session, or one project's memory, to another project."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache

from cctools.history import archive, disk, layout, naming, transfer
from cctools.history.live import running_clients
from cctools.history.sessions import sessions_in
from cctools.history.transfer import Item, Refused
from cctools.problems import Report
from cctools.readers.rewriting import Rewrite
from cctools.readers.session import Session
from cctools.readers.versions import joined

# Copies' ids are made from this, so it must never change: a repeated copy would no longer find the first.
_COPIES = uuid.UUID("5b0c6f0e-3d57-4a3b-9d0c-8f6e2a41c7d9")


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def rebased(path: str, old: str, new: str) -> str:
    return os.path.normpath(new.rstrip("/") + "/" + path[len(old) :].lstrip("/"))


def folder_for(project: str, config_dir: str) -> str:
    """Where the client looks for a project's sessions."""
    name = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    if not name or config_dir != naming.default_config_dir() or "/" in name or name.startswith("."):
        name = naming.folder_name(project)
    return os.path.join(config_dir, "projects", name)


def _settle(item: Item, grows: bool = False) -> bool:
    """Decide what to do about a file that is already there. False for a clash."""
    if item.is_new or (item.is_source and not item.in_place):
        return True
    found = disk.compare(item.content(), item.target)
    # A transcript that an earlier run put there may have been resumed since, or its source may have.
    item.to_write = found != "same" if item.in_place else grows and found == "shorter"
    return item.to_write or found == "same" or (grows and found == "longer")


def _remove(items: list[Item]) -> None:
    for item in items:
        item.check_source()
    for item in items:
        item.check_source()
        os.unlink(item.source)


class Outputs:
    """A fork refers to the large outputs of the session it came from, and has no copy of them."""

    def __init__(self, leaving: Collection[str]) -> None:
        self._leaving = leaving
        self.needed_in = cache(self._needed_in)

    def _needed_in(self, folder: str) -> set[tuple[str, str]]:
        """Those that the sessions which stay in `folder` refer to."""
        needed: set[tuple[str, str]] = set()
        for session in sessions_in(layout.scan_folder(folder, Report()), Report()):
            if session.path not in self._leaving:
                needed.update(transfer.borrowed_outputs(session))
        return needed


class Move:
    """A session on its way from the folder `old` to `new`, which are its project or lie above it."""

    def __init__(
        self, session: Session, old: str, new: str, config_dir: str, keep: bool, memory: bool
    ) -> None:
        """With `keep`, the source stays and the result is a fork. `memory`: project memory goes along."""
        self.session, self.config_dir, self.keep = session, config_dir, keep
        self.old, self.new, self._memory = old, new, memory
        project = rebased(session.project, old, new)
        name = f"{session.id}\0{project}".encode(errors="surrogatepass").hex()
        new_id = str(uuid.uuid5(_COPIES, name)) if keep else session.id
        self.source_folder, self.folder = (
            naming.project_folder_of(session.path),
            folder_for(project, config_dir),
        )
        self.side = os.path.join(self.folder, new_id)
        self.result = Session(new_id, session.main and self.side + ".jsonl")
        self.result.project = project
        self.items: list[Item] = []
        self.to_remove: list[Item] = []

    @property
    def is_needless(self) -> bool:
        return self.session.project == self.result.project and transfer.is_same_place(
            os.path.join(self.source_folder, "."), os.path.join(self.folder, ".")
        )

    def check_idle(self) -> None:
        roots = {self.config_dir, naming.config_dir_of(self.session.path)}
        writes = any(item.to_write for item in self.items)
        for pid, name in (client for root in roots for client in running_clients(root).items()):
            if name == self.session.id or (name == self.result.id and writes):
                which = "it" if name == self.session.id else "its copy"
                raise Refused(f"{which} is live: quit its client (process {pid}) first")

    def plan(self, archives: Collection[str], outputs: Outputs, report: Report) -> None:
        """Find every file and every clash. Nothing is written."""
        session, root = self.session, naming.config_dir_of(self.session.path)
        roots = {root, *archives, *map(naming.config_dir_of, session.sides)}
        in_archive = tuple(os.path.join(each, "") for each in roots if archive.is_archive(each))
        sides, history = transfer.files_of(session, [root, self.config_dir, *archives], report)
        borrowed = transfer.borrowed_outputs(session, [self.side])
        rewrite = Rewrite(self._places(), (session.id, self.result.id), self.side, borrowed)

        rewinds = os.path.join(self.config_dir, "file-history", self.result.id)
        plain = [Item(path, os.path.join(rewinds, name)) for name, path in history.items()]
        transcripts, shared = [], []
        for name, paths in sides.items():
            target = os.path.join(self.side, name)
            # An interrupted run may have put a copy at the target. The original is the better source.
            others = (p for p in paths if not (p.startswith(in_archive) or transfer.is_same_place(p, target)))
            path, (folder, _, file) = next(others, paths[0]), name.partition("/")
            if folder == "subagents" and name.endswith(".jsonl"):
                transcripts.append(self._transcript(path, target, rewrite))
                continue
            plain.append(Item(path, target))
            removable = folder == "tool-results" and not self.keep
            if removable and (session.id, file) in outputs.needed_in(self.source_folder):
                shared.append(plain[-1])
        lent = {f"tool-results/{name}": path for (_, name), path in borrowed.items()}
        self.items = [Item(lent[name], os.path.join(self.side, name)) for name in lent.keys() - sides.keys()]
        # Beside the session, a copy's sub-agents could meet the original's, which have the same names.
        flat = os.path.join(self.side, "subagents") if self.keep else self.folder
        for path in transfer.flat_agents(session):
            transcripts.append(self._transcript(path, os.path.join(flat, os.path.basename(path)), rewrite))
        if session.main:
            transcripts.append(self._transcript(session.main, self.result.main, rewrite))
        self.items += plain + transcripts

        clashes = [item for item in self.items if not _settle(item, grows=item in transcripts)]
        self.check_idle()
        if clashes:
            raise Refused(f"{clashes[-1].target} is there already, and differs")
        for item in () if self.keep else plain + transcripts:
            if not (item.in_place or item in shared or item.source.startswith(in_archive)):
                self.to_remove.append(item)

    def _transcript(self, path: str, target: str, rewrite: Rewrite) -> Item:
        # Where the client still has the file, that is what it would resume.
        versions = self.session.versions(path) if self.session.archived else [path]
        marked = self.keep and self.session.main in (path, "")
        return Item(path, target, lambda: rewrite.lines(joined(versions), marked))

    def carry_out(self, before_publishing: Callable[[], object], report: Report) -> None:
        def last_check() -> None:
            self.check_idle()
            before_publishing()

        transfer.put(self.items, last_check)
        transfer.keep_fresh(os.path.join(self.config_dir, "file-history", self.result.id), report)
        if self.to_remove:
            self.check_idle()
            _remove(self.to_remove)  # The transcript goes last, so that a second run finds what is left.
            for side in self.session.sides:
                if not archive.is_archive(naming.config_dir_of(side)):
                    disk.prune(side)
            if naming.config_dir_of(self.session.path):
                with suppress(OSError):
                    os.rmdir(self.source_folder)

    def _places(self) -> dict[str, str]:
        folder = os.path.join(self.config_dir, "projects", os.path.basename(self.source_folder))
        places = {self.old: self.new} if self.old else {}
        # A session begun in the home directory may have worked in both, and neither moves with it.
        places |= {
            inner: inner for inner in (self.config_dir, self.new) if places and is_within(inner, self.old)
        }
        if self._memory:
            places[os.path.join(folder, "memory")] = os.path.join(self.folder, "memory")
        return places | dict.fromkeys([*self.session.sides, os.path.join(folder, self.session.id)], self.side)


def carry_memory(source: str, target: str, keep: bool, dry_run: bool, report: Report) -> list[Item]:
    """Merge one project folder's `memory` into another's. Files that clash stay where they are."""
    memory = os.path.join(source, "memory")
    paths = sorted(entry.path for entry in disk.files_below(memory, report))
    items = [Item(path, target + path[len(source) :]) for path in paths]
    items = [item for item in items if not item.in_place]
    clashes = [item for item in items if not _settle(item)]
    if not dry_run:
        transfer.put([item for item in items if item not in clashes])
    if clashes:
        more = f", and so do {len(clashes) - 1} more" if len(clashes) > 1 else ""
        raise Refused(f"{clashes[0].target} differs from {clashes[0].source}{more}; merge them by hand")
    if items and not (keep or dry_run or sessions_in(layout.scan_folder(source, report), report)):
        _remove(items)
        disk.prune(source)
    return items
