"""Copies or moves sessions, or a whole workspace, to another project."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial

import orjson

from cctools.engine import survey
from cctools.engine.backup import back_up_from
from cctools.engine.chosen import whole_sessions
from cctools.engine.listing import resume_command
from cctools.engine.source import Source
from cctools.history import archive, disk, joining, layout, moving, naming, recency, transfer, workspace
from cctools.history.live import running_clients
from cctools.history.moving import Move, is_within, rebased
from cctools.history.sessions import sessions_in
from cctools.history.transfer import Refused
from cctools.problems import CctoolsError, NotFound, Report, UsageError
from cctools.readers.session import Session
from cctools.records import Record, without_empty

_UNDER_WAY = ".moving" + disk.UNFINISHED


def _absolute(path: str, flag: str) -> str:
    if not path:
        raise UsageError(f"{flag} needs a directory")
    try:
        return os.path.abspath(os.path.expanduser(path)).encode().decode()
    except UnicodeError:
        raise UsageError(f"{flag}: the path or the locale is not UTF-8, which transcripts need") from None


class Migration:
    def __init__(
        self, source: Source, to: str, origin: str | None = None, move: bool = False, dry_run: bool = False
    ) -> None:
        """`origin` is a workspace: its sessions and those below it are taken, with their projects' memory."""
        if not (source.operands or source.everything or origin is not None):
            raise UsageError("no sessions named: give an id, @N, --from OLD, or - for a list from cc-ls")
        self._source, self._report, self._move, self._dry_run = source, source.report, move, dry_run
        self._new = _absolute(to and os.path.realpath(os.path.expanduser(to)), "--to")
        self._old = "" if origin is None else _absolute(origin, "--from")
        self._config_dirs = naming.config_dirs(source.data_dirs)
        self._projects: set[str] = set()  # Of the workspace, by their old paths.
        self._is_exact = False  # Moving the whole workspace back would undo this run.
        if self._old == "/":
            raise UsageError("--from / would take every project; name a workspace")
        if os.path.exists(self._new) and not os.path.isdir(self._new):
            raise UsageError(f"{to}: not a directory")
        if archived := next(filter(archive.is_archive, self._config_dirs), ""):
            raise UsageError(f"{archived}: an archive cannot take sessions in; name it as an operand instead")

    def records(self, progress: disk.Progress = lambda done, total: None) -> Iterator[Record]:
        """A `transfer` record for each session, once it is dealt with, and for each project's memory."""
        with ExitStack() as locks:
            for directory in sorted(set(map(os.path.realpath, self._config_dirs))):
                if os.path.isdir(directory) and not self._dry_run:
                    locks.enter_context(disk.locked(directory))
            moves = self._moves()
            if moves and not os.path.isdir(self._new):
                self._report.warn(f"{self._new} does not exist; it must before a session is resumed there")
            live = {name for each in self._config_dirs for name in running_clients(each).values()}
            outputs = moving.Outputs({move.session.path for move in moves if move.session.id not in live})
            done, total, moved = 0, sum(move.session.size for move in moves), []
            for move in moves:
                progress(done, total)
                done += move.session.size
                record = self._carry(move, outputs)
                moved += [move] * (self._move and not self._dry_run and record["status"] != "refused")
                yield record
            for directory in self._config_dirs if self._old else ():
                yield from self._carry_memory(directory)
            self._update_archives(moved)

    def _moves(self) -> list[Move]:
        """The least recently active first: the client's `--continue` goes by the order of writing."""
        chosen = self._in_workspace() if self._old else whole_sessions(self._source)
        sessions = {session.path: session for session in chosen}
        for session in self._interrupted() if self._move else ():
            sessions.setdefault(session.path, session)
        moves = []
        for session in sorted(sessions.values(), key=Session.find_end):
            old, new = self._old or session.project, self._new
            if self._old and not self._is_taken(session.project):
                old = new = session.project  # Named, and there already.
            config_dir = self._source.history.home_of(session)
            moves.append(Move(session, old, new, config_dir, not self._move, memory=bool(self._old)))
        # After an interruption a session is in both places, and it is the old one that has work left.
        busy = {move.session.id for move in moves if not move.is_needless}
        return [move for move in moves if not (move.is_needless and move.session.id in busy)]

    def _is_taken(self, project: str) -> bool:
        nested = is_within(self._new, self._old)
        return is_within(project, self._old) and not (nested and is_within(project, self._new))

    def _in_workspace(self) -> list[Session]:
        source, selection = self._source, self._source.selection
        last, selection.last = selection.last, None  # It counts within the workspace.
        try:
            sessions = whole_sessions(source)
        finally:
            selection.last = last
        if not any(is_within(session.project, self._old) for session in sessions):
            real = os.path.realpath(self._old)  # The client resolves links, but one may be newer than that.
            self._old = self._old if real == self._new else real
        if self._old == self._new:
            raise UsageError("--from and --to are the same directory")
        taken = [session for session in sessions if self._is_taken(session.project)]
        arrived = [s for s in sessions if is_within(s.project, self._new) and not self._is_taken(s.project)]
        newest = {session.id for session in recency.by_end(taken)[:last]}
        left, taken = [s for s in taken if s.id not in newest], [s for s in taken if s.id in newest]
        self._projects = {s.project for s in taken} | {
            rebased(s.project, self._new, self._old) for s in arrived
        }
        self._is_exact = not (arrived or source.operands or selection.picks_sessions)
        self._is_exact &= source.history.with_archive and not is_within(self._old, self._new)
        if source.operands and not any(map(os.path.isdir, source.operands)):
            for session in (s for s in sessions if s not in (*taken, *left, *arrived)):
                self._report.error(f"{session.id[:8]}: its project, {session.project}, is not in {self._old}")
            return taken + arrived
        if not taken:
            problem = f"no sessions in or below {self._old}"
            memory = any(workspace.with_memory(each, self._old, self._new, ()) for each in self._config_dirs)
            if not (memory or (arrived and self._move)):
                raise NotFound(f"{problem}: looked in {source.history.place}")
            self._report.warn(problem)
        return taken

    def _note_of(self, move: Move) -> str:
        return os.path.join(move.config_dir, "projects", f".{move.session.id}{_UNDER_WAY}")

    def _write_note(self, move: Move) -> None:
        """A list such as cc-ls's shows a session once, so it might hide the half of a move that is left."""
        if move.to_remove:
            with open(disk.create(self._note_of(move)), "wb") as file:
                folder = os.fsencode(move.source_folder).hex()
                file.write(orjson.dumps({"from": self._old, "to": self._new, "folder": folder}))

    def _interrupted(self) -> Iterator[Session]:
        """What a run with the same --from and --to left. It is checked like any other session."""
        for projects in (os.path.join(directory, "projects") for directory in self._config_dirs):
            for name in os.listdir(projects) if os.path.isdir(projects) else ():
                if name.endswith(_UNDER_WAY):
                    yield from self._noted_in(os.path.join(projects, name), name[1 : -len(_UNDER_WAY)])

    def _noted_in(self, path: str, session: str) -> list[Session]:
        found: list[Session] = []
        with suppress(ValueError, KeyError, TypeError), open(path, "rb") as file:
            note = orjson.loads(file.read())
            if (note["from"], note["to"]) != (self._old, self._new):
                return []
            folder = os.fsdecode(bytes.fromhex(note["folder"]))
            groups = joining.holding({session}, joining.groups_in([folder], self._report))
            found = [each for group in groups for each in sessions_in(group, Report()) if each.id == session]
            if not found and not self._dry_run:
                disk.prune(os.path.join(folder, session))
        if not found and not self._dry_run:
            os.unlink(path)
        return found

    def _carry(self, move: Move, outputs: moving.Outputs) -> Record:
        before, after = move.session, move.session if move.is_needless else move.result
        record: Record = {"kind": "transfer", "action": "move" if self._move else "copy"}
        record |= {
            "session": after.id,
            "project": after.project,
            "title": before.title_record().get("text", ""),
        }
        record |= {"path": after.main or move.side, "from_session": before.id}
        record |= {"from_project": before.project, "from_path": before.path}
        try:
            if not move.is_needless:
                move.plan(self._source.history.archives, outputs, self._report)
                if not self._dry_run:
                    move.carry_out(partial(self._write_note, move), self._report)
                    with suppress(FileNotFoundError):
                        os.unlink(self._note_of(move))
        except (Refused, OSError) as error:
            return transfer.refusal(record, error, self._report)
        record |= transfer.outcome(move.items, resume_command(after), self._dry_run, bool(move.to_remove))
        if self._move and record["status"] == "done" and move.old:
            record["undo"] = self._undo([] if self._is_exact else [before.id], move.old, move.config_dir)
        return without_empty(record)

    def _undo(self, sessions: list[str], old: str, config_dir: str) -> str:
        words = [
            "cc-migrate",
            *sessions,
            *(["--from", self._new] if self._old else []),
            "--to",
            old,
            "--move",
        ]
        return shlex.join(words + ["--data-dir", config_dir] * (config_dir != naming.default_config_dir()))

    def _carry_memory(self, config_dir: str) -> Iterator[Record]:
        for project, folder in workspace.with_memory(
            config_dir, self._old, self._new, self._projects
        ).items():
            new = rebased(project, self._old, self._new)
            target = moving.folder_for(new, config_dir)
            record: Record = {"kind": "transfer", "action": "move" if self._move else "copy", "project": new}
            record |= {"path": f"{target}/memory", "from_project": project, "from_path": f"{folder}/memory"}
            # With no session to show it, the folder may also be that of a path which is spelt alike.
            keep = not self._move or project not in (self._old, *self._projects)
            try:
                items = moving.carry_memory(folder, target, keep, self._dry_run, self._report)
            except (Refused, OSError) as error:
                yield transfer.refusal(record, error, self._report)
                continue
            removed = not os.path.exists(record["from_path"])
            if keep or not (removed or self._dry_run):  # Sessions that stayed still use it.
                record["action"] = "copy"
            if self._is_exact and removed:
                record["undo"] = self._undo([], self._old, config_dir)
            if items:
                yield without_empty(record | transfer.outcome(items, "", self._dry_run, removed))

    def _update_archives(self, moved: list[Move]) -> None:
        """Otherwise every command would compare each old copy with its session, until the next backup."""
        history = self._source.history
        for place, config_dir in history.archives.items() if moved else ():
            scans = (
                layout.scan_folder(each, self._report) for each in joining.archive_folders([place], Report())
            )
            kept = {
                name
                for scan in scans
                for name in (*scan.mains, *scan.sides, *map(joining.owner_of, scan.flat_agents))
            }
            mine = [move for move in moved if move.config_dir == config_dir and move.result.id in kept]
            ids = {move.result.id for move in mine}
            groups = joining.holding(ids, joining.groups_in(sorted({move.folder for move in mine}), Report()))
            sessions = [each for each in survey.open_groups(groups, Report()) if each.id in ids]
            try:
                if sessions:
                    back_up_from(config_dir, sessions, None, self._report)
            except (CctoolsError, OSError) as error:
                self._report.warn(f"the archive still has the old place, until the next cc-backup: {error}")
