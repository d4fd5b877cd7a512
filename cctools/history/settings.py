"""The client's settings.json: read strictly, and written back in its own style, all at once."""

from __future__ import annotations

import json
import math
import os
import re
import stat
from contextlib import suppress
from typing import Any

from cctools.history.drafts import Draft
from cctools.history.naming import default_config_dir
from cctools.problems import BadInput, CctoolsError

SCOPES = ("user", "project", "local")
_BOM = "\ufeff"


def settings_path(scope: str) -> str:
    if scope == "user":
        return os.path.join(default_config_dir(), "settings.json")
    return os.path.abspath(".claude/settings.json" if scope == "project" else ".claude/settings.local.json")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen:
            raise ValueError(f"it has the key {json.dumps(key)} twice, and one would be lost")
        seen[key] = value
    return seen


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


class Settings:
    def __init__(self, path: str) -> None:
        self.path = path
        self._original = self._read()
        try:
            self.text = (self._original or b"").decode()
            body = self.text.removeprefix(_BOM).strip() and self.text.removeprefix(_BOM)
            self.values: dict[str, Any] = json.loads(
                body or "{}", object_pairs_hook=_object, parse_float=_number, parse_constant=_number
            )
        except UnicodeError:
            raise self.refusal("it is not UTF-8 text") from None
        except json.JSONDecodeError as error:
            raise self.refusal(f"line {error.lineno} is not valid JSON ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from None
        if type(self.values) is not dict:
            raise self.refusal("it is not a JSON object")

    def refusal(self, cause: str) -> BadInput:
        return BadInput(f"{self.path}: {cause}; left as it is")

    def _read(self) -> bytes | None:
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(os.stat(self.path).st_mode):
                raise self.refusal("it is not a regular file")
            with open(self.path, "rb") as file:
                return file.read()
        return None

    def new_text(self) -> str:
        indented = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        text = json.dumps(self.values, ensure_ascii=False, indent=indented[1] if indented else 2) + "\n"
        text = text.encode(errors="backslashreplace").decode()  # Half an emoji can only be an escape.
        return _BOM * self.text.startswith(_BOM) + text.replace("\n", "\r\n" if "\r\n" in self.text else "\n")

    def save(self, new_mode: int) -> None:
        """`new_mode` is for a file that is new."""
        folder = os.path.dirname(os.path.realpath(self.path))
        os.makedirs(folder, 0o700 | new_mode | (new_mode & 0o044) >> 2, exist_ok=True)
        with Draft(self.path, new_mode) as draft:
            draft.write(self.new_text().encode())
            draft.sync()
            if self._read() != self._original:
                raise CctoolsError(f"{self.path}: another program has just changed it; try again")
            draft.publish()
