"""Replaces secrets with placeholders, in text and in records."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence

from cctools.masking.finding import find_secrets, is_named_secret
from cctools.problems import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Masker:
    """One run's masking. Make it before forking, so that workers give the same placeholders."""

    def __init__(self, patterns: Sequence[str] = (), anonymize: bool = False, key: bytes = b"") -> None:
        """Runs with the same `key` give a secret the same placeholder. It must itself be secret."""
        self.counts: Counter[str] = Counter()
        self._key = key or os.urandom(16)
        people = [r"(?<=/home/)\w+|(?<=/Users/)\w+|\b[\w.+-]{1,64}@[\w-]+\.[\w.-]+"] * anonymize
        try:
            self._patterns = [re.compile(pattern) for pattern in (*patterns, *people)]
        except re.error as error:
            raise UsageError(f"bad pattern: {error}") from None

    def text(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, kind in find_secrets(text):
            pieces += [text[position:start], self._placeholder(text[start:end], kind)]
            position = end
        text = "".join(pieces) + text[position:]
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and self._placeholder(found[0], "match"), text)
        return text

    def record(self, record: dict[str, Any]) -> dict[str, Any]:
        masked: dict[str, Any] = self._value(record, "")
        if masked != record:
            masked.pop("matches", None)
        if masked.get("kind") in ("session", "title"):
            masked["redacted"] = True
        return masked

    def summary(self) -> str:
        kinds = ", ".join(f"{count} {kind}" for kind, count in self.counts.most_common())
        return f"masked {kinds}" if kinds else "found no secrets to mask"

    def _value(self, value: Any, name: str) -> Any:
        if isinstance(value, str):
            named = is_named_secret(name, value)
            return self._placeholder(value, "named secret") if named else self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self._value(item, key) for key, item in value.items()}
        return [self._value(item, name) for item in value] if isinstance(value, list) else value

    def _placeholder(self, secret: str, kind: str) -> str:
        from hashlib import blake2s

        self.counts[kind] += 1
        tag = blake2s(secret.encode(errors="replace"), key=self._key, digest_size=4).hexdigest()
        return f"[REDACTED:{tag}]"
