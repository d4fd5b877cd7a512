"""The observer: a server that takes one JSON event for each prompt and reply."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from urllib.parse import urljoin, urlsplit

from cctools.masking.token import TOKEN_VARIABLE, token_masker
from cctools.problems import CctoolsError, Report, UsageError
from cctools.remote.http import Answer, Endpoint, Unreachable, backoff, retry_after, secret_header

URL_VARIABLE = "OBSERVER_API_URL"
DEFAULT_URL = "http://localhost:3000/api/events"
_LONGEST_WAIT_SECONDS = 3600
_MOST_REDIRECTS = 3
_CHECK_TOKEN, _CHECK_URL = f"check ${TOKEN_VARIABLE}", "check the URL"
# These would be the answer to every event, so none is set aside for them.
_FINAL = {401: _CHECK_TOKEN, 403: _CHECK_TOKEN, 407: "check the proxy"} | dict.fromkeys(
    (404, 405, 410), _CHECK_URL
)


class Observer:
    def __init__(self, url: str, token: str = "", insecure: bool = False) -> None:
        self._endpoint = endpoint = Endpoint(url)
        self.url, self.name = endpoint.url, endpoint.name
        self.token = secret_header(token, f"${TOKEN_VARIABLE}")
        if self.token and not endpoint.is_private and not insecure:
            raise UsageError(
                f"{self.name}: the token would cross a network unencrypted; use https, or --insecure"
            )
        self._redirects = 0

    @classmethod
    def from_environment(cls, url: str | None = None, insecure: bool = False) -> Observer:
        token = os.environ.get(TOKEN_VARIABLE, "")
        url = url or os.environ.get(URL_VARIABLE) or (token.strip() and DEFAULT_URL)
        if not url:
            raise UsageError(f"no observer: set ${URL_VARIABLE} or ${TOKEN_VARIABLE}, or use --url")
        return cls(url, token, insecure)

    def deliver(self, body: bytes, key: str, report: Report, is_patient: Callable[[float], bool]) -> str:
        """Try until the event is accepted, or refused for good: then the reason is returned.

        `is_patient` is asked again and again whether to go on, given how long this one has taken."""
        headers = {"Idempotency-Key": key} | ({"Authorization": self.token} if self.token else {})
        began, waits = time.monotonic(), backoff(0.25, 8)
        while True:
            try:
                answer = self._endpoint.post(body, headers)
            except Unreachable as error:
                problem, asked = self._without_token(str(error)), None
            else:
                if answer.ok:
                    return ""
                if 300 <= answer.status < 400:
                    self._follow(answer)
                    continue
                if answer.status in _FINAL:
                    raise CctoolsError(f"{self.name}: {self._reason(answer)}; {_FINAL[answer.status]}")
                if not answer.temporary:
                    return self._reason(answer)
                problem, asked = f"{self.name}: HTTP {answer.status}", retry_after(answer.headers)
            report.warn(f"{problem}; trying again")
            until = time.monotonic() + max(next(waits), min(asked or 0, _LONGEST_WAIT_SECONDS))
            while (now := time.monotonic()) < until:
                if not is_patient(now - began):
                    raise Unreachable(f"{problem}; gave up")
                time.sleep(min(until - now, 0.25))

    def _follow(self, answer: Answer) -> None:
        """Only to another path of the same server, such as the same one with a slash at its end."""
        here = self._endpoint.url
        try:
            there = urljoin(here, answer.headers.get("location", ""))
            same_server = urlsplit(there)[:2] == urlsplit(here)[:2]
        except ValueError:
            there, same_server = "", False
        self._redirects += 1
        if not same_server or answer.status not in (307, 308) or self._redirects > _MOST_REDIRECTS:
            where = self._without_token(there.partition("?")[0])
            raise CctoolsError(f"{self.name}: HTTP {answer.status}, a redirect to {where}, was not followed")
        self._endpoint.close()
        self._endpoint = Endpoint(there)

    def _reason(self, answer: Answer) -> str:
        said = "" if answer.body.lstrip().startswith(b"<") else answer.body[:65536].decode(errors="replace")
        return " ".join(self._without_token(f"{answer}: {said}").split())[:200].removesuffix(":")

    def _without_token(self, text: str) -> str:
        """A server may quote the request that it refuses."""
        return token_masker(self.token).text(text.replace(self.token, "[token]") if self.token else text)
