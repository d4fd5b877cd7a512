"""Replaces secrets with placeholders, in text and in records."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import orjson

from cctools.masking import private_keys
from cctools.masking.fields import rebuilt
from cctools.masking.finding import RULES, Clued, apply, clued, find_with
from cctools.masking.syntax import UNSEEN, Span, compiled
from cctools.masking.values import is_unusual
from cctools.problems import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Record = dict[str, Any]
    Result = TypeVar("Result")

Passes = list[list[Span]]  # What each pass over a text replaced.

_OWN_PATTERN, _REPEAT = "pattern match", "repeated secret"
_NOT_REMEMBERED = (_OWN_PATTERN, private_keys.KIND, "home directory", "e-mail address")
_MOST_REMEMBERED = 100  # In each session. Every text is searched for each of them.
_MOST_PASSES = 4
_LONGEST_FOLDER_NAME = 200
_PLACEHOLDER_LENGTH = 19


def _compile(pattern: str) -> re.Pattern[str]:
    import warnings

    try:
        with warnings.catch_warnings(action="error"):  # Such as for [[:digit:]], which would match nothing.
            return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError, Warning) as error:
        raise UsageError(f"bad pattern {pattern!r}: {error}") from None


def _essence(secret: str, kind: str) -> str:
    """What is the same in every form of a secret: coloured, escaped, in a URL or in a folder's name."""
    if "[" in secret:
        secret = compiled(UNSEEN).sub("", secret)
    if kind == private_keys.KIND:
        return private_keys.essence(secret)
    if "%" in secret:
        from urllib.parse import unquote

        secret = unquote(secret)
    if kind == "home directory":
        from cctools.masking.people import encoded

        return encoded(secret)
    return secret.replace("\\", "")


def _moved(offset: int, spans: list[Span], is_end: bool) -> int:
    """Where an offset lies once `spans` are placeholders. One inside a secret goes to its edge."""
    from bisect import bisect_left, bisect_right

    count = (bisect_left if is_end else bisect_right)([span[not is_end] for span in spans], offset)
    if is_end and count:
        offset = max(offset, spans[count - 1][1])
    elif not is_end and count < len(spans):
        offset = min(offset, spans[count][0])
    return offset + sum(_PLACEHOLDER_LENGTH - (end - start) for start, end, _ in spans[:count])


class Masker:
    """One run's masking. Make it before forking, so that workers give the same placeholders.

    A secret that its name or place gave away is masked from then on wherever its session repeats it.
    """

    def __init__(self, patterns: Sequence[str] = (), anonymize: bool = False, key: bytes = b"") -> None:
        """Runs with the same `key` give a secret the same placeholder. It must itself be secret."""
        self.counts: Counter[str] = Counter()
        self._key = key or os.urandom(16)
        self._patterns = list(map(_compile, patterns))
        self._rules = RULES
        if anonymize:
            from cctools.masking.people import People

            self._rules = [*RULES, *clued(People().rules)]
        self._by_session: dict[str, dict[str, bytes]] = {}
        self._known: dict[str, bytes] = {}  # The current session's secrets, each with its form in JSON.
        self._learned = False
        self._projects: dict[str, tuple[str, Passes]] = {}  # Every record has one.
        self._originals: dict[str, str] = {}  # Of the secrets in the names of projects' folders.

    def text(self, text: str) -> str:
        text, passes = self._masked(text, self._rules, [])
        self._count(passes)
        return text

    def record(self, record: Record) -> Record:
        """The record itself if nothing in it changes, else a copy."""
        return self.records([record])[0]

    def records(self, records: Sequence[Record]) -> list[Record]:
        """Much faster than one by one."""
        kept = list(map(marked, records))
        try:
            lines = list(map(orjson.dumps, kept))
        except TypeError:
            return [self._every_field(record, self._rules) for record in kept]
        ends, sessions = list(accumulate(map(len, lines))), [str(record.get("session")) for record in kept]
        for index, masked in self.changes(b"".join(lines), ends, sessions, kept.__getitem__):
            kept[index] = masked
        if sessions:  # Texts that follow belong to the same session.
            self._known = self._by_session.get(sessions[-1]) or {}
        return kept

    def changes(
        self, lines: bytes, ends: list[int], sessions: list[str], record_at: Callable[[int], Record]
    ) -> Iterator[tuple[int, Record]]:
        """Of records as JSON, with each one's end and session: those that change, by their numbers."""
        from cctools.masking.screening import rules_for

        needed, by_session = rules_for(lines, ends, self._rules), self._by_session
        for index, session in enumerate(sessions):
            if index not in needed and not self._patterns:
                if session not in by_session:
                    continue
                line = lines[index and ends[index - 1] : ends[index]]
                if not any(map(line.__contains__, by_session[session].values())):
                    continue
            record = record_at(index)
            if (masked := self._every_field(record, needed.get(index, ()))) is not record:
                yield index, masked

    def apart(self, work: Callable[[], Result]) -> tuple[Result, dict[str, int]]:
        """With what it masked, which is left uncounted here: a worker has to hand that back."""
        outer, self.counts = self.counts, Counter()
        try:
            return work(), dict(self.counts)
        finally:
            self.counts = outer

    def summary(self) -> str:
        if not (total := self.counts.total()):
            return "found nothing to mask"
        ranked = sorted(self.counts.items(), key=lambda pair: (-pair[1], pair[0]))
        return f"masked {total:,}: " + ", ".join(
            f"{count:,} {_plural(kind, count)}" for kind, count in ranked
        )

    def _every_field(self, record: Record, rules: Clued) -> Record:
        session = str(record.get("session"))
        self._known = self._by_session.get(session) or {}
        edits: list[tuple[str, Passes]] = []
        clues = [clue.decode() for clue, _ in rules]

        def is_suspect(text: str) -> bool:
            if self._patterns or "\\" in text or "\x1b" in text:
                return True
            return any(map(text.lower().__contains__, clues)) or any(map(text.__contains__, self._known))

        def mask(text: str, path: str, given: list[Span]) -> str:
            if path != "project":
                masked, passes = self._masked(text, rules, given)
            elif not (masked_before := self._projects.get(text)):
                masked, passes = self._projects[text] = self._masked(text, rules, given)
            else:
                masked, passes = masked_before
            if passes:
                if path in ("project", "from_project", "cwd"):
                    self._remember_folder(text, passes[0])
                edits.append((path, passes))
            return masked

        self._learned = False
        masked = rebuilt(record, mask, is_suspect)
        if self._learned:  # An earlier field may hold what a later one gave away.
            self._by_session[session] = self._known
            edits.clear()
            masked = rebuilt(record, mask, is_suspect)
        if not edits:
            return record
        for _, passes in edits:
            self._count(passes)
        if type(masked.get("matches")) is list:
            by_path = dict(edits)
            masked["matches"] = [_moved_match(match, by_path) for match in masked["matches"]]
        return masked

    def _count(self, passes: Passes) -> None:
        for spans in passes:
            for _, _, kind in spans:
                self.counts[kind] += 1

    def _masked(self, text: str, rules: Clued, given: list[Span]) -> tuple[str, Passes]:
        """The masked text, and what each pass replaced. A placeholder can bare the start of a token."""
        passes: Passes = []
        while len(passes) < _MOST_PASSES:
            if not (spans := find_with(text, lambda plain: self._find(plain, rules), given)):
                break
            pieces: list[str] = []
            position = 0
            for start, end, kind in spans:
                pieces += (text[position:start], self._placeholder(text[start:end], kind))
                position = end
            text, given = "".join(pieces) + text[position:], []
            passes.append(spans)
        return text, passes

    def _find(self, text: str, rules: Clued) -> list[Span]:
        spans = apply(rules, text)
        for pattern in self._patterns:
            spans += [(*found.span(), _OWN_PATTERN) for found in pattern.finditer(text) if found[0]]
        for secret in self._known:
            at = text.find(secret)
            while at >= 0:
                spans.append((at, at + len(secret), _REPEAT))
                at = text.find(secret, at + len(secret))
        return spans

    def _placeholder(self, secret: str, kind: str) -> str:
        from stringzilla import hmac_sha256

        essence = _essence(self._originals.get(secret, secret), kind)
        if kind not in _NOT_REMEMBERED and secret not in self._originals:
            self._remember(secret)
            self._remember(essence)
        return f"[REDACTED:{hmac_sha256(self._key, essence.encode(errors='replace')).hex()[:8]}]"

    def _remember_folder(self, project: str, spans: list[Span]) -> None:
        """The client names a folder after the project, with dashes for punctuation, and cuts a long name."""
        folder = compiled(r"[^A-Za-z0-9]").sub("-", project)
        for start, end, kind in spans:
            for form in (folder[start:end], folder[start : min(end, _LONGEST_FOLDER_NAME)]):
                if kind != "home directory" and form != project[start:end] and len(form.strip("-")) >= 4:
                    self._originals[form] = project[start:end]
                    self._learn(form)

    def _remember(self, secret: str) -> None:
        if 8 <= len(secret) <= 512 and is_unusual(secret) and secret.isprintable():
            self._learn(secret)

    def _learn(self, secret: str) -> None:
        if secret not in self._known:
            if len(self._known) == _MOST_REMEMBERED:
                del self._known[next(iter(self._known))]
            self._known[secret] = orjson.dumps(secret)[1:-1]
            self._learned = True
            self._projects.clear()


def marked(record: Record) -> Record:
    """So that no later command opens the files that it names."""
    return record | {"redacted": True} if record.get("kind") in ("session", "title") else record


def _moved_match(match: Any, edits: dict[str, Passes]) -> Any:
    if not isinstance(match, dict) or not type(match.get("start")) is type(match.get("end")) is int:
        return match
    for spans in edits.get(str(match.get("field")), ()):
        match = match | {
            "start": _moved(match["start"], spans, False),
            "end": _moved(match["end"], spans, True),
        }
    return match


def _plural(kind: str, count: int) -> str:
    if count == 1:
        return kind
    return (
        kind[:-1] + "ies" if kind.endswith("ory") else kind + ("es" if kind.endswith(("ss", "ch")) else "s")
    )
