"""Asks a server that speaks OpenAI's Chat Completions: OpenAI itself, Ollama or llama.cpp."""

from __future__ import annotations

import os
import time
from itertools import islice

import orjson

from cctools.problems import UsageError
from cctools.records import Record, encode
from cctools.remote.http import Answer, Endpoint, Unreachable, backoff, retry_after, secret_header
from cctools.remote.model import Model, ModelError, Reply, counts, member, parse_answer

DEFAULT_MODEL = "gpt-6-luna"
_DEFAULT_URL = "https://api.openai.com/v1"
_ANSWER_TOKENS = 8000  # Reasoning counts against it too.
_RETRIES = 2
_LONGEST_WAIT = 120
_NO_QUOTA = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)


def _json(answer: Answer) -> object:
    try:
        return orjson.loads(answer.body)
    except orjson.JSONDecodeError:
        return None


def _is_out_of_quota(answer: Answer) -> bool:
    error = member(_json(answer), "error")
    return answer.status == 402 or member(error, "type") in _NO_QUOTA or member(error, "code") in _NO_QUOTA


def _is_worth_retrying(answer: Answer) -> bool:
    advice = answer.headers.get("x-should-retry")
    if answer.ok or _is_out_of_quota(answer) or advice == "false":
        return False
    return advice == "true" or answer.temporary or answer.status == 409


class OpenAI(Model):
    def __init__(self, name: str | None, timeout: float) -> None:
        base = os.environ.get("OPENAI_BASE_URL", "").strip()
        self._key = secret_header(os.environ.get("OPENAI_API_KEY", ""), "OPENAI_API_KEY")
        if not base and not self._key:
            raise UsageError("set OPENAI_API_KEY, or for a local server, OPENAI_BASE_URL")
        address, mark, query = (base or _DEFAULT_URL).partition("?")
        try:
            self._endpoint = Endpoint(f"{address.rstrip('/')}/chat/completions{mark}{query}", timeout)
        except UsageError as error:
            raise UsageError(f"OPENAI_BASE_URL: {error}") from None
        if self._key and not self._endpoint.is_private:
            raise UsageError(
                "OPENAI_BASE_URL would carry the key unencrypted: use https, or unset OPENAI_API_KEY"
            )
        self.name, self._timeout = name or DEFAULT_MODEL, timeout
        self.destination = f"{self.name} at {self._endpoint.name}" + ", unencrypted" * (
            not self._endpoint.is_private
        )

    def ask(self, instructions: str, text: str, schema: Record) -> Reply:
        request: Record = {
            "model": self.name,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": text}],
            "max_completion_tokens": _ANSWER_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "review", "strict": True, "schema": schema},
            },
            "store": False,
        }
        if self.name == DEFAULT_MODEL:  # A model that does not reason refuses the parameter.
            request["reasoning_effort"] = "low"
        answer = self._post(encode(request))
        if not answer.ok:
            raise self._failure(answer)
        return self._reply(_json(answer))

    def _post(self, body: bytes) -> Answer:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        waits = islice(backoff(), _RETRIES)
        while True:
            wait, began = next(waits, None), time.monotonic()
            try:
                answer = self._endpoint.post(body, headers)
            except Unreachable as error:
                if time.monotonic() - began >= self._timeout:  # The model may be at work on it, and charging.
                    raise ModelError(
                        f"timed out: {self._endpoint.name} gave no answer in {self._timeout:g} s"
                    ) from None
                if wait is None:
                    raise ModelError(f"cannot reach {error}") from None
            else:
                asked = retry_after(answer.headers) or 0
                if wait is None or asked > _LONGEST_WAIT or not _is_worth_retrying(answer):
                    return answer
                wait = asked or wait
            time.sleep(wait)

    def _failure(self, answer: Answer) -> ModelError:
        error = member(_json(answer), "error")
        said = str(member(error, "message") or error or "")
        said = said.replace(self._key, "[the key]") if len(self._key) >= 8 else said
        if _is_out_of_quota(answer):
            cause = "the account has no quota left; check its billing"
        elif answer.status == 401:
            cause = "the key was refused; check OPENAI_API_KEY"
        elif answer.status == 429:
            asked = retry_after(answer.headers)
            cause = "rate limit reached; try again " + (
                f"in {asked:,.0f} s" if asked and asked >= 1 else "later"
            )
        elif answer.status == 404:
            cause = f"no such model or address; check --model ({self.name}) and OPENAI_BASE_URL"
        elif answer.status == 413 or member(error, "code") == "context_length_exceeded":
            cause = "the text is too long for this model; lower --budget"
        elif 300 <= answer.status < 400:
            cause = "the server redirects, which is not followed; check OPENAI_BASE_URL"
        else:
            cause = "the server failed" if answer.status >= 500 else "the server turned the request down"
        return ModelError(f"{cause} ({answer}){said and ': '}{said}")

    def _reply(self, body: object) -> Reply:
        choice, usage = member(body, "choices", 0), member(body, "usage")
        ending = member(choice, "finish_reason")
        if not isinstance(member(choice, "message"), dict):
            raise ModelError(f"the answer from {self._endpoint.name} is malformed: it is no chat completion")
        if (refusal := member(choice, "message", "refusal")) or ending == "content_filter":
            raise ModelError(f"the model refused: {refusal or 'its content filter stopped it'}", final=False)
        if ending == "length":
            raise ModelError("the model's answer was cut off at its length limit", final=False)
        used = counts(
            input_tokens=member(usage, "prompt_tokens"),
            output_tokens=member(usage, "completion_tokens"),
            cache_read_tokens=member(usage, "prompt_tokens_details", "cached_tokens"),
        )
        if "input_tokens" in used:  # Ours leaves out what came from the cache.
            used["input_tokens"] = max(used["input_tokens"] - used.get("cache_read_tokens", 0), 0)
        name = member(body, "model")
        value = parse_answer(member(choice, "message", "content"))
        return Reply(value, name if isinstance(name, str) and name else self.name, used)
