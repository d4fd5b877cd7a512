"""POST to one URL over one kept connection. Whether to try again is the caller's decision."""

from __future__ import annotations

import ipaddress
import os
import random
import select
import socket
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from urllib.parse import SplitResult, quote, unquote, urlsplit

from cctools import __version__
from cctools.problems import CctoolsError, UsageError

_CONNECT_SECONDS = 10
_LARGEST_ANSWER = 16 * 2**20
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")


class Unreachable(CctoolsError):
    """No answer came. The request may or may not have arrived, and a later one may succeed."""


class Answer:
    def __init__(self, status: int, reason: str, headers: Mapping[str, str], body: bytes) -> None:
        """The names of the headers are in lower case."""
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
        return ipaddress.ip_address(host).is_loopback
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


def _split(url: str) -> tuple[SplitResult, str, int] | None:
    """With its host in ASCII, and its port. None unless it is an HTTP or HTTPS URL."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna").decode()
        if parts.scheme in ("http", "https") and host and host.isprintable() and " " not in host:
            return parts, host, parts.port or (443 if parts.scheme == "https" else 80)
    return None


def _https_connection(host: str, port: int) -> HTTPSConnection:
    """Only a tunnel is asked of a proxy, so that it cannot read what is sent."""
    from urllib.request import getproxies, proxy_bypass

    proxy = None if is_loopback(host) else getproxies().get("https")
    if not proxy or proxy_bypass(f"{host}:{port}"):
        return HTTPSConnection(host, port)
    found = _split(proxy if "://" in proxy else f"http://{proxy}")
    if not found or found[0].scheme != "http":
        raise UsageError("HTTPS_PROXY must have the form http://HOST[:PORT]")
    login = b64encode(unquote(found[0].netloc.rpartition("@")[0]).encode(errors="replace")).decode()
    connection = HTTPSConnection(*found[1:])
    connection.set_tunnel(host, port, {"Proxy-Authorization": f"Basic {login}"} if login else {})
    return connection


class Endpoint:
    """Redirects are answers like any other: none is followed, so a header goes to this URL alone."""

    def __init__(self, url: str, timeout: float = 30) -> None:
        if not (found := _split(url)):
            raise UsageError("the URL must have the form https://HOST[:PORT]/PATH")
        parts, host, port = found
        if "@" in parts.netloc:
            raise UsageError("the URL must not hold a user name or a password")
        netloc = (f"[{host}]" if ":" in host else host) + (f":{port}" if parts.port else "")
        path, query = (quote(os.fsencode(part), "%/?:@!$&'()*+,;=") for part in (parts.path, parts.query))
        self.name = f"{parts.scheme}://{netloc}{path}"  # For messages: a query may hold a key.
        query = query and f"?{query}"
        self.url = self.name + query
        self.is_private = is_loopback(host) or parts.scheme == "https"
        """False if what is sent would cross a network unencrypted."""
        self._head = (
            f"POST {path or '/'}{query} HTTP/1.1\r\nHost: {netloc}\r\nUser-Agent: cctools/{__version__}\r\n"
            "Accept-Encoding: identity\r\nContent-Type: application/json\r\n"
        )
        self._timeout = timeout
        self._connection = (_https_connection if parts.scheme == "https" else HTTPConnection)(host, port)
        self._connection.timeout = min(timeout, _CONNECT_SECONDS)

    def post(self, body: bytes, headers: Mapping[str, str]) -> Answer:
        """Send JSON. Raises Unreachable without an answer, and CctoolsError where waiting will not help."""
        fields = "".join(f"{name}: {secret_header(value, name)}\r\n" for name, value in headers.items())
        try:
            return self._exchange(f"{self._head}{fields}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        except (OSError, HTTPException, ValueError) as error:
            self.close()
            final = getattr(error, "verify_message", None) or getattr(error, "reason", "") in _NOT_TLS
            final = final or str(error).startswith("Tunnel connection failed: 407")
            raise (CctoolsError if final else Unreachable)(f"{self.name}: {_describe(error)}") from None

    def _exchange(self, request: bytes) -> Answer:
        """One write, where `HTTPConnection.request` makes two and wakes the server twice."""
        channel, sent = self._socket(), False
        with suppress(ConnectionError):  # A server may refuse before it has read all.
            channel.sendall(request)
            sent = True
        with HTTPResponse(channel, method="POST") as response:
            response.begin()
            body = response.read(_LARGEST_ANSWER)
            if response.length and len(body) < _LARGEST_ANSWER:
                raise IncompleteRead(body)
            if response.will_close or not sent or not response.isclosed():
                self.close()
        headers = {name.lower(): value for name, value in response.getheaders()}
        return Answer(response.status, response.reason, headers, body)

    def _socket(self) -> socket.socket:
        connection = self._connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            self.close()  # The server has hung up meanwhile.
        if not connection.sock:
            connection.connect()
            connection.sock.settimeout(self._timeout)
        channel: socket.socket = connection.sock
        return channel

    def close(self) -> None:
        self._connection.close()


def _describe(cause: BaseException) -> str:
    if message := getattr(cause, "verify_message", None):
        return f"its certificate is not trusted: {message}"
    if getattr(cause, "reason", "") in _NOT_TLS:
        return "it does not speak HTTPS"
    if isinstance(cause, TimeoutError):
        return "no answer in time"
    if isinstance(cause, OSError):
        return cause.strerror or str(cause)
    return "the answer was cut short or is not HTTP"
