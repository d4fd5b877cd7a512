"""What each observer has been sent. cc-push(1) specifies these files, which later releases must read."""

from __future__ import annotations

import os
from contextlib import suppress
from hashlib import blake2b

from cctools.history.state import SharedFile, names_in, state_path
from cctools.problems import BadInput
from cctools.readers.rows import parse
from cctools.records import Record, encode

_VERSION = 1


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()


def masking_key() -> bytes:
    """The same in every run, so that an event that is sent again has the same body."""
    with SharedFile(state_path("push", "masking-key")) as file:
        if not (key := file.read().strip()):
            file.append((key := os.urandom(16).hex().encode()) + b"\n")
        return key[:32]


class Ledger:
    """One URL's folder."""

    def __init__(self, url: str) -> None:
        self.folder = state_path("push", digest(url))
        self.refused_path = os.path.join(self.folder, "refused.jsonl")

    def keep_refused(self, record: Record) -> None:
        with SharedFile(self.refused_path) as file:
            file.append(encode(record))
            os.fsync(file.descriptor)

    def owed(self, account: str) -> list[tuple[str, str]]:
        """The path and id of each session whose uploader has not finished. A URL may serve many accounts."""
        found = []
        for name in names_in(self.folder):
            if name.endswith(".owed"):
                with suppress(FileNotFoundError), open(os.path.join(self.folder, name), "rb") as file:
                    notes = [note for note in parse(file.read()) if note.get("version") == _VERSION]
                    found += [(note["path"], note["session"]) for note in notes if note["account"] == account]
        return found


class Progress:
    """The keys of a session's events that have had their answer. Keys, unlike an offset, stay true when the
    file is moved or rewritten. Whoever holds it is the session's one uploader."""

    def __init__(self, ledger: Ledger, session: str, place: str) -> None:
        """`place` tells apart files that are no client's, whose session ids may be anything."""
        stem = os.path.join(ledger.folder, digest(session, place))
        self._file, self._owed_path, self._session = SharedFile(f"{stem}.sent"), f"{stem}.owed", session
        self._keys: set[bytes] = set()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def claim(self) -> bool:
        """False if another process is sending this session to this URL."""
        if not self._file.try_lock():
            return False
        first, *keys = self._file.read().split(b"\n")
        if not keys:  # New, or torn before anything was sent.
            self._file.replace(encode({"version": _VERSION, "session": self._session}))
        elif [header.get("version") for header in parse(first)] != [_VERSION]:
            raise BadInput(
                f"{self._file.path}: damaged, or from a later release; remove it to send all again"
            )
        self._keys.update(keys)
        return True

    def __contains__(self, key: str) -> bool:
        return key.encode() in self._keys

    def add(self, key: str) -> None:
        self._file.append(f"{key}\n".encode())
        self._keys.add(key.encode())

    def owe(self, path: str, account: str) -> None:
        with SharedFile(self._owed_path) as file:
            file.replace(
                encode({"version": _VERSION, "session": self._session, "path": path, "account": account})
            )

    def finish(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._owed_path)
