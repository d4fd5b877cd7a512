"""The observer's token has no shape to know it by, but its value is at hand."""

from __future__ import annotations

import os
import re

from cctools.masking.masker import Masker

TOKEN_VARIABLE = "OBSERVER_AUTH_TOKEN"
_SHORTEST = 8  # A token such as "test" would mask ordinary words.


def token_masker(token: str | None = None, key: bytes = b"") -> Masker:
    """Masks the usual secrets and the token, by default the one in the environment."""
    token = os.environ.get(TOKEN_VARIABLE, "") if token is None else token
    token = token.strip().removeprefix("Bearer ")
    return Masker([re.escape(token)] if len(token) >= _SHORTEST else [], key=key)
