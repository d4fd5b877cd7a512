"""The POST client that cc-push and cc-review share."""

import time
from email.utils import formatdate
from itertools import islice

import pytest

from cctools.problems import CctoolsError, UsageError
from cctools.remote.http import Endpoint, Unreachable, backoff, retry_after, secret_header
from tests.observer import DROP, Observer


def test_requests_share_a_connection_and_no_redirect_is_followed(box):
    other = Observer(box)
    server = Observer(box, [(200, {}, b"yes"), (307, {"Location": other.url}, b""), 503])
    endpoint = Endpoint(server.url + "?key=1")
    answers = [endpoint.post(b"{}", {"Authorization": "t"}) for _ in range(3)]
    assert [(a.status, a.ok, a.temporary) for a in answers] == [(200, 1, 0), (307, 0, 0), (503, 0, 1)]
    assert (answers[0].body, str(answers[2])) == (b"yes", "HTTP 503 Service Unavailable")
    assert (len(server.connections), other.requests) == (1, [])
    assert (server.requests[0][0], endpoint.name) == ("/api/events?key=1", server.url)


def test_no_answer_is_unreachable(box):
    server = Observer(box, [DROP, (200, {"Content-Length": 9, "Connection": "close"}, b"cut")])
    endpoint = Endpoint(server.url, timeout=0.5)
    for cause in ("closed connection", "no answer in time"):
        with pytest.raises(Unreachable, match=cause):
            endpoint.post(b"{}", {})
    assert Endpoint(server.url).post(b"{}", {}).ok
    server.stop()
    with pytest.raises(Unreachable, match="Connection refused"):
        endpoint.post(b"{}", {})


@pytest.mark.parametrize(
    ("url", "private"),
    [
        ("http://localhost:3000/", True),
        ("http://[::1]/", True),
        ("http://127.8.0.1/", True),
        ("https://example.com/", True),
        ("http://localhost.example.com/", False),
        ("http://127.0.0.1.example.com/", False),
    ],
)
def test_what_would_cross_a_network_in_the_clear(url, private):
    assert Endpoint(url).is_private is private  # Nothing connects before `post`.


@pytest.mark.parametrize("url", ["", "example.com/x", "ftp://x/", "http://x:port/", "http://me:hunter2@x/"])
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(UsageError, match="the URL must") as caught:
        Endpoint(url)
    assert "hunter2" not in str(caught.value)


def test_a_token_cannot_add_a_header():
    assert secret_header("abc\r\n", "$T") == "abc"
    with pytest.raises(CctoolsError, match=r"^\$T holds a line break"):
        secret_header("abc\r\nX: y", "$T")


def test_waits():
    assert retry_after({"retry-after": "7"}) == 7
    assert retry_after({"retry-after": "7", "retry-after-ms": "250"}) == 0.25
    assert 500 < retry_after({"retry-after": formatdate(time.time() + 600, usegmt=True)}) <= 600
    assert [retry_after({"retry-after": text}) for text in ("", "-1", "nan", "soon")] == [None] * 4
    for wait, most in zip(islice(backoff(1, 5), 5), (1, 2, 4, 5, 5), strict=True):
        assert most * 0.75 <= wait <= most
