"""Visits every string in a record, keys too, and knows which ones their key marks as secret."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from cctools.masking.assignments import secret_under
from cctools.masking.names import certainty_of
from cctools.masking.syntax import Span, compiled
from cctools.masking.values import IF_UNUSUAL, SECRET
from cctools.masking.web import cookies_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Takes a string, its dotted path and the secrets that its key gives away. Returns it masked.
Mask = Callable[[str, str, list[Span]], str]

_SHORT = 200
# Most of a record's fields. They seldom hold a clue, so they are looked at in one go.
_CONTEXT = (
    "kind",
    "ts",
    "session",
    "project",
    "branch",
    "cwd",
    "agent",
    "parent",
    "id",
    "model",
    "tool",
    "status",
)
_TIME = r"[\d-]{10}T[\d:.]{12}Z"
_FIELD_NAME = r"[a-z][a-z_]{0,24}(?:1h_tokens)?"
_FRAME = {"kind": _FIELD_NAME} | dict.fromkeys(("ts", "start", "end", "since", "until"), _TIME)


def rebuilt(record: dict[str, Any], mask: Mask, is_suspect: Callable[[str], object]) -> dict[str, Any]:
    """A masked copy. What makes it a record stays: the names of its fields, its kind and its times.

    `is_suspect` is a quick look at a short string, which spares most of them the work.
    """
    copy: dict[str, Any] = {}
    nested: list[tuple[Any, Any, str, str]] = []  # No recursion: input may be nested a thousand deep.
    context = {key: value for key in _CONTEXT if type(value := record.get(key)) is str}
    is_context_clear = not is_suspect("\n".join(context.values()))
    for key, value in record.items():
        if (
            (is_context_clear and key in context)
            or (_is_plain(key) and _is_clear(value, is_suspect))
            or (key in _FRAME and isinstance(value, str) and compiled(_FRAME[key]).fullmatch(value))
        ):
            copy[key] = value
        elif key == "matches" and isinstance(value, list):
            copy[key] = [_match(match, mask) for match in value]
        else:
            name = key if _is_field_name(key) else mask(key, "", [])
            copy[name] = _visit(value, name, key, mask, nested)
    while nested:
        source, target, path, name = nested.pop()
        if isinstance(source, dict):
            for key, value in source.items():
                shown = key if _is_clear(key, is_suspect) else mask(str(key), "", [])
                target[shown] = _visit(value, f"{path}.{shown}", _name_in(source, key, name), mask, nested)
        else:
            for index, value in enumerate(source):
                flag = source[index - 1] if index else ""
                named = isinstance(flag, str) and flag.startswith("--") and "=" not in flag
                named = named and not (isinstance(value, str) and value.startswith("-"))
                target.append(_visit(value, f"{path}.{index}", flag if named else name, mask, nested))
    _mask_detail(record, copy)
    return copy


def _is_clear(value: object, is_suspect: Callable[[str], object]) -> bool:
    return len(value) < _SHORT and not is_suspect(value) if type(value) is str else type(value) is int


@lru_cache(maxsize=1024)
def _is_plain(key: str) -> bool:
    return _is_field_name(key) and not certainty_of(key) and not key.endswith("cookie")


@lru_cache(maxsize=1024)
def _is_field_name(key: str) -> bool:
    return bool(compiled(_FIELD_NAME).fullmatch(key))


def _match(match: Any, mask: Mask) -> Any:
    """One of cc-grep's `matches`, whose path may lead through a key that is a secret."""
    if not isinstance(match, dict):
        return mask(match, "", []) if isinstance(match, str) else None
    top, dot, rest = str(match.get("field", "")).partition(".")
    place = {name: match[name] for name in ("start", "end") if type(match.get(name)) is int}
    return {"field": (top if _is_field_name(top) else mask(top, "", [])) + dot + mask(rest, "", []), **place}


def _name_in(source: dict[Any, Any], key: object, outer: str) -> str:
    """The name that a value really stands under: {"name": "API_KEY", "value": ...} has it beside."""
    if key in ("value", "Value"):
        return next((source[k] for k in ("name", "key", "Name", "Key") if type(source.get(k)) is str), outer)
    if outer.lower() in ("secrets", "credentials", "passwords", "cookies") and not certainty_of(str(key)):
        return "credential"
    return str(key)


def _visit(value: Any, path: str, name: str, mask: Mask, nested: list[tuple[Any, Any, str, str]]) -> Any:
    if isinstance(value, str):
        return mask(value, path, _given_away(name, value))
    if isinstance(value, dict | list | tuple):
        copy: Any = {} if isinstance(value, dict) else []
        nested.append((value, copy, path, name))
        return copy
    if type(value) is int and value > 999 and "pass" in name.lower() and certainty_of(name) == SECRET:
        return mask(str(value), path, _given_away(name, str(value)))
    return value


def _given_away(name: str, value: str) -> list[Span]:
    if certainty := certainty_of(name):
        return secret_under(name, value, certainty)
    spans: list[Span] = []
    if name[-6:].lower() == "cookie" and not cookies_at(value, 0, spans):
        return secret_under(name, value, IF_UNUSUAL)
    return spans


def _mask_detail(record: dict[str, Any], copy: dict[str, Any]) -> None:
    """`detail` is one of the input's values, without the key that gave it away."""
    if "detail" in record and isinstance(tool_input := record.get("input"), dict):
        for value, masked in zip(tool_input.values(), copy["input"].values(), strict=False):
            if value == record["detail"] and value != masked:
                copy["detail"] = masked
