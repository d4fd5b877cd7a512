"""POST to one URL over one kept connection. Whether to try again is the caller's decision."""

from __future__ import annotations

import ipaddress
import random
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import unquote

import urllib3
from urllib3 import exceptions

from cctools import __version__
from cctools.problems import CctoolsError, UsageError

_CONNECT_SECONDS = 10
_LARGEST_ANSWER = 16 * 2**20


class Unreachable(CctoolsError):
    """No answer came. The request may or may not have arrived, and a later one may succeed."""


class Answer:
    def __init__(self, status: int, reason: str, headers: Mapping[str, str], body: bytes) -> None:
        self.status, self.reason, self.headers, self.body = status, reason, headers, body

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def temporary(self) -> bool:
        return self.status in (408, 429) or self.status >= 500

    def __str__(self) -> str:
        return f"HTTP {self.status} {self.reason}".rstrip()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def secret_header(value: str, source: str) -> str:
    """A token, fit for a header. The message names where it came from, never the token."""
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{source} holds a line break, a control character or a letter outside ASCII")
    return value


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, as `retry-after-ms`, a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        text = headers.get(name, "").strip()
        if text.isascii() and text.replace(".", "", 1).isdigit():
            return float(text) * unit
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def backoff(first: float = 0.5, longest: float = 8) -> Iterator[float]:
    """Waits that double. Each is up to a quarter shorter, so that clients do not return all at once."""
    while True:
        yield first * random.uniform(0.75, 1)
        first = min(first * 2, longest)


class Endpoint:
    """Redirects are answers like any other: none is followed, so a header goes to this URL alone."""

    def __init__(self, url: str, timeout: float = 30) -> None:
        try:
            parts = urllib3.util.parse_url(url.strip())
        except exceptions.LocationParseError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise UsageError("the URL must have the form https://HOST[:PORT]/PATH")
        if parts.auth:
            raise UsageError("the URL must not hold a user name or a password")
        self.url = parts._replace(fragment=None).url
        self.name = parts._replace(query=None, fragment=None).url  # For messages: a query may hold a key.
        self.is_loopback = is_loopback(parts.host)
        self.is_private = self.is_loopback or parts.scheme == "https"
        """False if what is sent would cross a network unencrypted."""
        self._target = parts.request_uri
        self._timeout = urllib3.Timeout(connect=min(timeout, _CONNECT_SECONDS), read=timeout)
        self._pool = self._manager(parts.scheme, parts.netloc or "").connection_from_url(self.url)

    def _manager(self, scheme: str, netloc: str) -> urllib3.PoolManager:
        # Only a tunnel is asked of a proxy, so that it cannot read what is sent.
        if scheme == "https" and not self.is_loopback:
            from urllib.request import getproxies, proxy_bypass

            if (proxy := getproxies().get("https")) and not proxy_bypass(netloc):
                try:
                    parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
                    login = urllib3.make_headers(proxy_basic_auth=parts.auth and unquote(parts.auth))
                    return urllib3.ProxyManager(parts._replace(auth=None).url, proxy_headers=login)
                except (exceptions.HTTPError, UnicodeError):
                    raise UsageError("HTTPS_PROXY is not an http:// or https:// URL") from None
        return urllib3.PoolManager()

    def post(self, body: bytes, headers: Mapping[str, str]) -> Answer:
        """Send JSON. Raises Unreachable without an answer, and CctoolsError where waiting will not help."""
        try:
            response = self._pool.urlopen(
                "POST",
                self._target,
                body,
                {"Content-Type": "application/json", "User-Agent": f"cctools/{__version__}", **headers},
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=self._timeout,
                preload_content=False,
            )
            data = response.read(_LARGEST_ANSWER)
            if len(data) < _LARGEST_ANSWER:
                data += response.read(1)  # This one fails if the body was cut short.
            else:
                response.close()
            response.release_conn()
        except exceptions.HTTPError as error:
            cause = _root_cause(error)
            if getattr(cause, "verify_message", None) or getattr(cause, "reason", "") in _NOT_TLS:
                raise CctoolsError(f"{self.name}: {_describe(cause)}") from None
            raise Unreachable(f"{self.name}: {_describe(cause)}") from None
        return Answer(response.status, response.reason or "", response.headers, data)

    def close(self) -> None:
        self._pool.close()


_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")


def _root_cause(error: BaseException) -> BaseException:
    while inner := error.__cause__ or next((a for a in error.args if isinstance(a, BaseException)), None):
        error = inner
    return error


def _describe(cause: BaseException) -> str:
    if message := getattr(cause, "verify_message", None):
        return f"its certificate is not trusted: {message}"
    if getattr(cause, "reason", "") in _NOT_TLS:
        return "it does not speak HTTPS"
    if isinstance(cause, TimeoutError | exceptions.ReadTimeoutError):
        return "no answer in time"
    if isinstance(cause, OSError):
        return cause.strerror or str(cause)
    return "the answer was cut short or is not HTTP"
