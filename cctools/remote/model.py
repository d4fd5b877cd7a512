"""A model that answers one question in JSON, and how a back end is chosen."""

from __future__ import annotations

import os
import re

import orjson

from cctools.problems import CctoolsError, UsageError
from cctools.records import Record

BACKENDS = ("claude", "openai")


class ModelError(CctoolsError):
    """The model gave no usable answer. With `final`, asking about something else would fail too."""

    def __init__(self, message: str, final: bool = True) -> None:
        super().__init__(message)
        self.final = final


class Reply:
    def __init__(self, value: object, model: str, used: Record) -> None:
        """`used` holds token fields."""
        self.value, self.model, self.used = value, model, used


class Model:
    name = ""
    destination = ""  # Where the text goes, as the user is told.

    def ask(self, instructions: str, text: str, schema: Record) -> Reply:
        raise NotImplementedError

    def cancel(self) -> None:
        """Stop what another thread is asking, because the program is about to end."""


def member(value: object, *path: str | int) -> object:
    """What lies at `path` in JSON of any shape, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def counts(**found: object) -> Record:
    return {name: count for name, count in found.items() if type(count) is int and count >= 0}


def parse_answer(text: object) -> object:
    """Models that cannot be held to a schema tend to put a code fence around their JSON."""
    if not isinstance(text, str) or not text.strip():
        raise ModelError("the model's answer is empty", final=False)
    try:
        return orjson.loads(re.sub(r"\A```\w*|```\Z", "", text.strip()))
    except orjson.JSONDecodeError:
        raise ModelError(f"the model's answer is malformed, not JSON: {text}", final=False) from None


def choose(backend: str | None, name: str | None, timeout: float) -> Model:
    from shutil import which

    backend = backend or os.environ.get("CCTOOLS_BACKEND")
    name = name or os.environ.get("CCTOOLS_MODEL")
    if backend and backend not in BACKENDS:
        raise UsageError(f"no such back end: {backend!r}; CCTOOLS_BACKEND takes claude or openai")
    if backend != "openai" and (program := which("claude")):
        from cctools.remote.claude import Claude

        return Claude(os.path.abspath(program), name, timeout)
    if backend == "claude":
        raise UsageError("claude is not on PATH: install Claude Code, or use --backend openai")
    if backend or os.environ.get("OPENAI_API_KEY"):
        from cctools.remote.openai import OpenAI

        return OpenAI(name, timeout)
    raise UsageError(
        "no model to ask: install Claude Code, or set OPENAI_API_KEY, "
        "or for a local server set OPENAI_BASE_URL and use --backend openai"
    )
