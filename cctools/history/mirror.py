"""Brings an archive up to date. A file in it is only ever added, appended to or renamed."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import orjson

from cctools.history import archive, disk, joining, layout
from cctools.history.archive import EARLIER, REPLACED
from cctools.problems import CctoolsError, Report, UsageError
from cctools.readers.versions import has_lost_rows

PROMPT_LOG = "history.jsonl"
FOLDERS = ("projects", "file-history", "paste-cache")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


def _check_place(directory: str, config_dir: str) -> None:
    real = os.path.realpath(directory)
    if os.path.exists(real) and not os.path.isdir(real):
        raise UsageError(f"{directory}: not a directory")
    copied = (os.path.realpath(os.path.join(config_dir, name)) + os.sep for name in FOLDERS)
    if real == os.path.realpath(config_dir) or (real + os.sep).startswith(tuple(copied)):
        raise UsageError(f"{directory}: the archive cannot lie in the history that it copies")


@contextmanager
def opened(directory: str, config_dir: str, report: Report) -> Iterator[Mirror]:
    """The archive in `directory`, made if need be, and held against other runs."""
    _check_place(directory, config_dir)
    disk.make_private(directory)
    with disk.locked(directory):
        mirror = Mirror(directory, report)
        try:
            mirror.mark(config_dir)
            yield mirror
        finally:
            with suppress(OSError):
                os.unlink(mirror.unfinished)


class Mirror:
    def __init__(self, directory: str, report: Report) -> None:
        self.directory, self._report = directory, report
        self.unfinished = os.path.join(directory, disk.UNFINISHED)
        self.files = self.bytes = self.versions = 0  # What this run has written, and set aside.
        self._pending: dict[str, tuple[str, int]] = {}

    def mark(self, config_dir: str) -> None:
        sources = []
        if archive.is_archive(self.directory):
            sources = archive.sources_of(self.directory)
        elif taken := {*FOLDERS, PROMPT_LOG}.intersection(names := os.listdir(self.directory)):
            raise UsageError(f"{self.directory}: not an archive, and it already holds {min(taken)}")
        elif not names:
            with suppress(OSError):  # Not every file system has modes.
                os.chmod(self.directory, 0o700)
        if (source := archive.source_name(config_dir)) not in sources:
            with open(disk.create(self.unfinished), "wb") as file:
                file.write(orjson.dumps({"format": archive.FORMAT, "sources": [*sources, source]}) + b"\n")
            disk.sync(self.unfinished)
            os.replace(self.unfinished, os.path.join(self.directory, archive.MARKER))

    def add(self, source: str, name: str) -> None:
        """Note a file for `write`, unless the archive has it as it is. `name` is its path in there."""
        target = f"{self.directory}/{name}"
        try:
            now = os.stat(source)
        except FileNotFoundError:
            return  # The client's clean-up has just taken it.
        except OSError as error:
            self._report.unreadable(source, error)
            return
        try:
            kept = os.stat(target)
            # An editor can put the mtime back, but not the ctime.
            same = (now.st_size, now.st_mtime_ns) == (kept.st_size, kept.st_mtime_ns)
            if same and now.st_ctime_ns <= kept.st_ctime_ns:
                return
        except OSError:
            pass
        if stat.S_ISREG(now.st_mode):
            self._pending[target] = (source, now.st_size)

    def add_folder(self, folder: str, name: str, project: bool = False) -> None:
        for entry in disk.files_below(folder, self._report, project):
            self.add(entry.path, name + entry.path[len(folder) :])

    def write(self, progress: disk.Progress) -> None:
        pending, self._pending = self._pending, {}
        done, total = 0, sum(size for _, size in pending.values())
        for target, (source, size) in pending.items():
            progress(done, total)
            done += size
            try:
                self._update(source, target)
            except OSError as error:
                if error.errno in _NO_ROOM:
                    cause = f"{error.strerror}; the backup is incomplete"
                    raise CctoolsError(f"{self.directory}: {cause}") from None
                if error.filename == source and not error.filename2:
                    self._report.unreadable(source, error)
                else:
                    self._report.error(f"{target}: {error.strerror}")

    def _update(self, source: str, target: str) -> None:
        before = os.stat(source)  # Whatever is written after this makes the next run look again.
        if not os.path.lexists(target):
            self._replace(source, target, before)
        elif not self._extend(source, target):
            if target == os.path.join(self.directory, PROMPT_LOG):
                self._add_prompts(source, target)
            else:
                self._replace(source, target, before, keep=True)
                self._retire_covered(target)
        os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))

    def _copy(self, source: str, mode: int) -> None:
        disk.copy(source, self.unfinished, mode & 0o700 | 0o600)

    def _replace(self, source: str, target: str, found: os.stat_result, keep: bool = False) -> None:
        if keep:
            self._keep(target)
        self._copy(source, found.st_mode)
        if keep:
            disk.sync(self.unfinished)
        else:
            disk.make_private(os.path.dirname(target))
        os.replace(self.unfinished, target)
        self.files += 1
        self.bytes += found.st_size

    def _extend(self, source: str, target: str) -> bool:
        """Append what the source has gained. False if it no longer begins with the archived copy."""
        with open(source, "rb") as file:
            if any(file.read(len(block)) != block for block in disk.blocks(target)):
                return False
            self._append(target, iter(lambda: file.read(disk.BLOCK_BYTES), b""))
        return True

    def _add_prompts(self, source: str, target: str) -> None:
        """The log's lines stand alone, so one file can hold every version of it."""
        with open(target, "rb") as kept, open(source, "rb") as file:
            old = kept.read()
            known = set(old.split(b"\n"))
            new = b"".join(line for line in file if line.endswith(b"\n") and line[:-1] not in known)
        self._append(target, [b"\n" * (not old.endswith(b"\n")) + new] if new else [])

    def _append(self, target: str, blocks: Iterable[bytes]) -> None:
        size = os.stat(target).st_size
        try:
            with open(target, "ab") as file:
                added = sum(map(file.write, blocks))
        except OSError:
            with suppress(OSError):
                os.truncate(target, size)  # Leave no half line.
            raise
        self.files += bool(added)
        self.bytes += added

    def _keep(self, target: str) -> None:
        """Give the file a second name, so that it is never without one."""
        mark = _mark_for(target)
        for kept in _versions(target)[-1 if mark == EARLIER else 0 :]:
            if archive.version_of(kept)[1] == mark and disk.compare(disk.blocks(target), kept) == "same":
                return  # An interrupted run got this far, or two config dirs take turns with this name.
        name = _next_version(target, mark)
        try:
            os.link(target, name)
        except OSError:  # Not every file system has hard links.
            self._copy(target, os.stat(target).st_mode)
            disk.sync(self.unfinished)
            os.rename(self.unfinished, name)
        disk.sync(os.path.dirname(target))
        self.versions += 1

    def _retire_covered(self, target: str) -> None:
        """Spare every later command the reading of versions that add nothing."""
        for path in _versions(target) if os.path.exists(target) else ():
            _, mark, number = archive.version_of(path)
            if mark == EARLIER and not has_lost_rows(target, path):
                os.rename(path, f"{target}{REPLACED}{number}")

    def follow_moves(self, folders: Iterable[str]) -> None:
        """Move each archived session to the project folder that it now has. `folders` are all of these."""
        live = {os.path.basename(folder): layout.scan_folder(folder, Report()) for folder in folders}
        mains = {session: name for name, scan in live.items() for session in scan.mains}
        homes = {session: name for name, scan in live.items() for session in scan.sides} | mains
        flat, nothing = joining.flat_agents_by_name(live.values()), layout.Group({}, {}, [])
        projects = os.path.join(self.directory, "projects")
        for folder in layout.folders_in(projects, self._report):
            kept, here = layout.scan_folder(folder, self._report), live.get(os.path.basename(folder), nothing)
            gone = {name for name in kept.mains if name in mains and name not in here.mains}
            stayed = set(map(os.path.basename, here.flat_agents))
            moves = {}
            for path in (path for path in kept.flat_agents if os.path.basename(path) not in stayed):
                if gone and (name := joining.owner_of(path)) in gone:
                    moves[path] = mains[name]
                for _, now in joining.moved_agent(path, flat):
                    moves[path] = os.path.basename(os.path.dirname(now))
            for name, (side, *_) in kept.sides.items():
                if name in homes and name not in here.sides and name not in here.mains:
                    entries = disk.files_below(side, self._report)
                    moves |= {e.path: homes[name] for e in entries if not archive.version_of(e.name)[1]}
            moves |= {kept.mains[name]: mains[name] for name in gone}
            for path, name in moves.items():
                self._move(path, os.path.join(projects, name) + path[len(folder) :])
            if moves:
                disk.prune(folder)

    def _move(self, path: str, target: str) -> None:
        disk.make_private(os.path.dirname(target))
        for version in _versions(path):
            os.rename(version, _next_version(target, archive.version_of(version)[1]))
        if os.path.lexists(target):
            os.rename(path, _next_version(target, _mark_for(target)))
            self._retire_covered(target)
        else:
            os.rename(path, target)


def _mark_for(path: str) -> str:
    return EARLIER if path.endswith(".jsonl") else REPLACED


def _versions(path: str) -> list[str]:
    """Those kept of a file, oldest first."""
    folder, name = os.path.split(path)
    found = [(archive.version_of(other), other) for other in os.listdir(folder) if other.startswith(name)]
    numbered = sorted((number, other) for (of, mark, number), other in found if mark and of == name)
    return [os.path.join(folder, other) for _, other in numbered]


def _next_version(path: str, mark: str) -> str:
    versions = _versions(path)
    return f"{path}{mark}{archive.version_of(versions[-1])[2] + 1 if versions else 1}"
