"""The POST client that cc-push and cc-review share."""

import ssl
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


def test_a_connection_that_the_server_has_closed_is_opened_again(box):
    server = Observer(box, [(200, {"Connection": "close"}, b"")])
    endpoint = Endpoint(server.url + "/é x")
    for _ in range(2):
        assert endpoint.post(b"{}", {}).ok
    server.stop()
    server.start()
    assert endpoint.post(b"{}", {}).ok
    assert [path for path, _, _ in server.requests] == ["/api/events/%C3%A9%20x"] * 3


def test_https_needs_a_trusted_certificate(box, monkeypatch):
    if not box.lend("openssl"):
        pytest.skip("openssl is not installed")
    box.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(box.work / "cert", box.work / "key")
    server = Observer(box, tls=context)
    url = server.url.replace("http", "https")
    with pytest.raises(CctoolsError, match="not trusted") as caught:
        Endpoint(url).post(b"{}", {})
    assert not isinstance(caught.value, Unreachable)
    monkeypatch.setenv("SSL_CERT_FILE", str(box.work / "cert"))
    endpoint = Endpoint(url)
    assert [endpoint.post(b"{}", {}).status for _ in range(3)] == [200] * 3
    assert len(server.connections) == 1


def test_a_proxy_is_asked_only_for_a_tunnel_and_its_refusal_is_final(box):
    proxy = Observer(box)
    box.session().exchange("Hello")
    env = {"HTTPS_PROXY": f"http://me:p%40ss@127.0.0.1:{proxy.port}", "OBSERVER_AUTH_TOKEN": "t"}
    assert "407" in box.run("cc-push -a --url https://observer.invalid/", env=env, status=2).err
    ((target, headers, _),) = proxy.requests
    assert (target, headers["Proxy-Authorization"]) == ("observer.invalid:443", "Basic bWU6cEBzcw==")
    assert "Authorization" not in headers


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
