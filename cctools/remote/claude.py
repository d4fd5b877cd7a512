"""Asks the user's own `claude -p`, with no tools, hooks, settings, attachments or transcript."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

import orjson

from cctools.records import Record
from cctools.remote.model import Model, ModelError, Reply, counts, member, parse_answer

DEFAULT_MODEL = "claude-haiku-5-5"
# --safe-mode keeps out hooks and CLAUDE.md, and --restricted the sweep that deletes old transcripts.
_ISOLATION = (
    *("--tools", ""),
    "--restricted",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
)
# Without it, `@path` in the text under review would bring in that file's contents.
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
# Left alone, the client retries even a refused key for minutes, which would pass for a timeout.
_FEW_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "2"}
_CAUSES = {
    401: "claude is not logged in, or its key was refused",
    402: "the account has no quota left",
    403: "claude's login may not use this model",
    404: "no such model; choose one with --model",
    429: "the account is at a rate or usage limit",
}


class Claude(Model):
    def __init__(self, program: str, name: str | None, timeout: float) -> None:
        self.name = name or DEFAULT_MODEL
        self.destination = f"{self.name} through {program} -p"
        self._program, self._timeout = program, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False

    def ask(self, instructions: str, text: str, schema: Record) -> Reply:
        arguments = ["--system-prompt", instructions, "--output-format", "json"]
        arguments += ["--model", self.name, "--json-schema", orjson.dumps(schema).decode()]
        result = self._run(arguments, text)
        usage = result.get("usage")
        used = counts(
            input_tokens=member(usage, "input_tokens"),
            output_tokens=member(usage, "output_tokens"),
            cache_read_tokens=member(usage, "cache_read_input_tokens"),
            cache_write_tokens=member(usage, "cache_creation_input_tokens"),
            cache_write_1h_tokens=member(usage, "cache_creation", "ephemeral_1h_input_tokens"),
        )
        models = result.get("modelUsage")  # It may have fallen back to another.
        name = next(reversed(models)) if isinstance(models, dict) and models else self.name
        return Reply(result.get("structured_output") or parse_answer(result.get("result")), name, used)

    def cancel(self) -> None:
        self._cancelled = True
        self._kill()

    def _kill(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _run(self, arguments: list[str], text: str) -> Record:
        # A session of its own keeps it off the terminal, and lets all that it starts be stopped.
        with (
            tempfile.TemporaryDirectory(prefix="cc-review-") as empty,
            subprocess.Popen(
                [self._program, "-p", *_ISOLATION, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=empty,
                env=_FEW_RETRIES | os.environ | _NO_ATTACHMENTS,
                start_new_session=True,
            ) as process,
        ):
            self._process = process
            try:
                if self._cancelled:  # While it was being started.
                    self._kill()
                out, err = process.communicate(text.encode(errors="replace"), self._timeout)
            except subprocess.TimeoutExpired:
                raise ModelError(f"timed out: claude gave no answer in {self._timeout:g} s") from None
            finally:
                self._kill()
                process.wait()
        return _result(out, err, process.returncode)


def _result(out: bytes, err: bytes, status: int) -> Record:
    try:
        result = orjson.loads(out)
    except orjson.JSONDecodeError:
        result = None
    if not isinstance(result, dict):
        said = (err or out).decode(errors="replace").strip()
        if "unknown option" in said:
            raise ModelError(f"this claude is too old to be run in isolation; update it: {said}")
        raise ModelError(
            f"claude failed with exit status {status}: {said}"
            if status
            else f"claude's output is malformed: {said}"
        )
    said, subtype = str(result.get("result") or result.get("errors") or ""), result.get("subtype", "success")
    if result.get("stop_reason") == "refusal":
        raise ModelError(f"the model refused: {said}", final=False)
    if result.get("stop_reason") == "max_tokens":
        raise ModelError("the model's answer was cut off at its length limit", final=False)
    if subtype == "error_max_structured_output_retries":
        raise ModelError("the model's answer is malformed: it did not keep to the schema", final=False)
    if status or result.get("is_error") or subtype != "success":
        code = result.get("api_error_status")
        cause = _CAUSES.get(code if isinstance(code, int) else 0, "claude failed")
        raise ModelError(f"{cause}: {said or subtype}")
    return result
