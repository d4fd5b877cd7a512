"""Sends messages to an observer: in order, one at a time, and at least once."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from cctools.engine.messages import ROLES, event_of, key_of, messages, outgoing
from cctools.engine.replay import Replay
from cctools.history import attendance, layout
from cctools.masking.token import token_masker
from cctools.problems import BadInput, CctoolsError, NotFound, Report
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, encode
from cctools.remote.observer import Observer
from cctools.remote.progress import Ledger, Progress, digest, masking_key

_FLUSH_SECONDS = 0.5  # The client's last rows may land after its last hook.
_CHECK_SECONDS = 0.2
_PATIENCE_AFTER_END = 20


def transcript_messages(
    replay: Replay, session: str, goes_on: Callable[[], bool], agents: bool = True
) -> Iterator[Record]:
    """`goes_on` is asked whenever the file has no more."""
    records = takewhile(lambda record: record["kind"] != IDLE or goes_on(), replay.records())
    here = os.getcwd()
    for message in messages(records, []):
        if agents or "agent" not in message:
            yield (
                {"project": here}
                | message
                | {"session": session or message.get("session", ""), "path": replay.path}
            )


class Pusher:
    def __init__(
        self,
        observer: Observer,
        report: Report,
        redact: bool = True,
        give_up: float = math.inf,
        agents: bool = True,
    ) -> None:
        """`give_up`: the seconds that one event may take. `agents` applies to a transcript."""
        self.sent = 0
        self._observer, self._report, self._ledger = observer, report, Ledger(observer.url)
        self._redact, self._give_up, self._agents = redact, give_up, agents
        self._is_patient: Callable[[float], bool] = lambda waited: waited < give_up
        try:
            key = masking_key()
        except OSError:
            key = b""  # A stream needs nothing else from the disk.
        self._masker = token_masker(observer.token, key)
        self._account = digest(key.hex(), observer.token)

    def send(self, stream: Iterable[Record], progress: Progress | None = None) -> None:
        """`stream` comes from `messages`. The next is not read before the last has had its answer."""
        for message in stream:
            key = key_of(message)
            if progress and key in progress:
                continue
            message = outgoing(message, self._masker if self._redact else None)
            body = encode(event_of(message))[:-1]
            if refusal := self._observer.deliver(body, key, self._report, self._is_patient):
                self._ledger.keep_refused(message | {"detail": refusal})
                what = f"the {message['kind']} {message['id']}"
                self._report.error(f"{what} was refused ({refusal}); kept in {self._ledger.refused_path}")
            else:
                self.sent += 1
            if progress:
                progress.add(key)

    def send_transcript(self, path: str, session: str = "", follow: bool = True) -> None:
        """What this observer has not had yet, and with `follow` whatever is added, for ever."""
        replay = self._replay(path)
        if not replay.exists():
            if not follow:
                raise NotFound(f"{path}: No such file or directory")
            self._report.warn(f"{path}: no such file yet; waiting")
        with self._progress(path, session) as progress:
            if not progress.claim():
                raise CctoolsError(f"{path}: another cc-push is sending this to {self._observer.name}")
            self._send_on(replay, session, progress, lambda: follow)

    def send_until_end(self, path: str, session: str) -> None:
        """As a session's one uploader: while a client has it open, and then what remains."""
        replay, end = self._replay(path), _End(session)
        self._is_patient = lambda waited: (
            waited < self._give_up and min(waited, end.age()) < _PATIENCE_AFTER_END
        )
        while True:
            with self._progress(path, session) as progress:
                if not progress.claim():
                    return
                progress.owe(replay.path, self._account)
                self._send_owed()
                self._send_on(replay, session, progress, lambda: end.age() < _FLUSH_SECONDS)
                # Read afresh, so that nothing hangs on whether a watcher has noticed the last write.
                self._send_on(replay, session, progress, lambda: False)
                progress.finish()
            # The uploader for a quick resume found the session taken, and left.
            if not attendance.is_attended(session):
                return

    def _send_owed(self) -> None:
        """Finish for uploaders that gave up or were killed. What options they had is not known."""
        redact, self._redact = self._redact, True
        for path, session in self._ledger.owed(self._account):
            with self._progress(path, session) as progress:
                try:
                    if not attendance.is_attended(session) and progress.claim():
                        self._send_on(self._replay(path), session, progress, lambda: False)
                        if not attendance.is_attended(session):  # It may have been resumed meanwhile.
                            progress.finish()
                except (BadInput, PermissionError) as error:
                    self._report.warn(str(error))
        self._redact = redact

    def _replay(self, path: str) -> Replay:
        return Replay(path, Needs(ROLES), self._report)

    def _progress(self, path: str, session: str) -> Progress:
        path = os.path.abspath(path)
        name = session or os.path.basename(path).removesuffix(".jsonl")
        return Progress(self._ledger, name, "" if layout.config_dir_of(path) else os.path.realpath(path))

    def _send_on(self, replay: Replay, session: str, progress: Progress, goes_on: Callable[[], bool]) -> None:
        self.send(transcript_messages(replay, session, goes_on, self._agents), progress)


class _End:
    def __init__(self, session: str) -> None:
        self._session = session
        self._checked, self._noticed = -math.inf, math.inf

    def age(self) -> float:
        """Seconds since the session was found to have ended; below zero while it lasts."""
        now = time.monotonic()
        if now - self._checked >= _CHECK_SECONDS:
            self._checked = now
            self._noticed = math.inf if attendance.is_attended(self._session) else min(self._noticed, now)
        return now - self._noticed
