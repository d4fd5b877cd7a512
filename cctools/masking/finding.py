"""Where the secrets in a text are."""

from __future__ import annotations

import re
from collections.abc import Iterator

Span = tuple[int, int, str]

_NAME = r"(?i:password|passwd|secret|token|api_?key|secret_key|access_key)"
_RULES = (
    ("Anthropic key", ("sk-ant-",), r"(sk-ant-[\w-]{20,})"),
    ("OpenAI key", ("sk-",), r"\b(sk-(?:proj-[\w-]{20,}|[A-Za-z0-9]{32,}))"),
    ("GitHub token", ("ghp_", "gho_", "ghs_", "github_pat_"), r"((?:gh[pos]|github_pat)_\w{30,})"),
    ("AWS key", ("akia", "asia"), r"\b(A[KS]IA[A-Z0-9]{16})\b"),
    ("Google key", ("aiza",), r"(AIza[\w-]{35})"),
    ("Slack token", ("xox",), r"(xox[a-z]-[\w-]{20,})"),
    ("Stripe key", ("k_live_",), r"([sr]k_live_\w{16,})"),
    ("JWT", ("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    ("private key", ("private key",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s*([\w+/=\s]{20,}[\w=])"),
    ("authorization", ("bearer ", "basic "), r"(?i:authorization: *(?:bearer|basic)) ([\w.~+/=-]{8,})"),
    ("URL password", ("://",), r"://[^\s:/@]*:([^\s/@\[$]+)@"),
    (
        "named secret",
        ("passw", "secret", "token", "key"),
        _NAME + r"""["']? ?[=:] ?["']?([\w+/!@#%^&*-]{8,})""",
    ),
)


def find_secrets(text: str) -> Iterator[Span]:
    """The start, end and kind of each secret, in order and without overlaps."""
    folded, position = text.lower(), 0
    spans = [
        (*found.span(1), kind)
        for kind, clues, pattern in _RULES
        if any(clue in folded for clue in clues)
        for found in re.finditer(pattern, text)
    ]
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if span[0] >= position:
            yield span
            position = span[1]


def is_named_secret(name: str, value: str) -> bool:
    return len(value) >= 8 and not value.startswith("[") and bool(re.search(_NAME + "$", name))
