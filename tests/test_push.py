"""cc-push against a real server on loopback."""

import json
import threading
from pathlib import Path

import pytest

from cctools.problems import UsageError
from cctools.remote.observer import Observer as Target
from tests.observer import DROP, Observer
from tests.sandbox import PATIENCE, wait_for
from tests.transcripts import folder_of

TOKEN = "plainwordtoken"
SECRET = "ghp_" + "Zq7c1LmX9" * 4


@pytest.fixture
def server(box):
    server = Observer(box)
    box.env |= {"OBSERVER_API_URL": server.url, "OBSERVER_AUTH_TOKEN": TOKEN}
    return server


def keys(server):
    return [headers["Idempotency-Key"] for _, headers, _ in server.requests]


def arrives(server, *texts):
    wait_for(lambda: server.texts == list(texts), lambda: f"{texts}, not {server.texts}")


def test_the_event(box, server):
    session = box.session().exchange("Hi 🌏", "Hello")
    session.bash("ls")
    done = box.run("cc-cat -a | cc-push")
    assert (done.out, done.err, len(server.connections)) == ("", "", 1)
    first = {
        "session_id": session.id,
        "hook_event_name": "TranscriptMessage",
        "cwd": "/srv/shop",
        "transcript_path": str(session.path),
        "timestamp": 1772442000000,
        "message_role": "user",
        "message_content": "Hi 🌏",
    }
    second = first | {"timestamp": 1772442001000, "message_role": "assistant", "message_content": "Hello"}
    assert server.events == [first, second] == box.records("cc-push --dry-run @0")
    assert server.requests[0][1]["Authorization"] == TOKEN
    box.run(f"cc-cat -a --kind prompt,reply | cc-push; cc-push --once --transcript-path {session.path}")
    assert (server.events, keys(server), len(set(keys(server)))) == (
        [first, second] * 3,
        keys(server)[:2] * 3,
        2,
    )


def test_secrets_are_masked_alike_in_every_run(box, server):
    box.session().prompt(f"Use {SECRET} and {TOKEN}")
    box.run("cc-push -a; cc-push -a; cc-push -a --no-redact")
    masked, again, plain = server.texts
    assert (masked, masked.count("[REDACTED"), plain) == (again, 2, f"Use {SECRET} and {TOKEN}")


def test_where_it_sends(box, monkeypatch):
    assert "no observer" in box.run("cc-push", stdin="", status=2).err
    monkeypatch.setenv("OBSERVER_AUTH_TOKEN", TOKEN)  # Nothing below connects.
    assert Target.from_environment().url == "http://localhost:3000/api/events"
    with pytest.raises(UsageError, match="unencrypted; use https, or --insecure"):
        Target.from_environment("http://example.com/")
    assert Target.from_environment("http://example.com/", insecure=True).token == TOKEN


def test_a_stream_with_nothing_to_send(box, server):
    assert box.run("cc-push", stdin="").err == ""
    assert "holds turn records" in box.run("cc-push", stdin=[{"kind": "turn"}]).err
    assert "no input" in box.run("cc-push", status=2).err
    box.run("cc-push", stdin=[{"kind": "prompt", "text": "yes"}] * 2)
    assert (server.texts, len(set(keys(server)))) == (["yes", "yes"], 2)


def test_passing_trouble_is_retried_in_order(box, server):
    box.session().exchange("a", "b").exchange("c", "d")
    server.script = [DROP, 200, 408, 200, 429, 200, 503]
    assert "HTTP 503; trying again" in box.run("cc-push -a").err
    assert (server.texts, keys(server)[::2]) == (list("abcd"), keys(server)[1::2])


def test_retry_after_is_obeyed(box, server):
    box.session().prompt("a")
    server.script = [(429, {"Retry-After": 600}, b"")]
    assert "HTTP 429; gave up" in box.run("cc-push -a --give-up 1s", status=2).err
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_wrong_token_or_url_stops_it_and_loses_nothing(box, server, status):
    push = f"cc-push --once --transcript-path {box.session().exchange('a', 'b').path}"
    server.script = [200, (status, {}, f"who is {TOKEN}?\x1b[2J".encode())]
    said = box.run(push, status=2).err
    assert f"HTTP {status}" in said
    assert ("; check" in said, TOKEN in said, "\x1b" in said) == (True, False, False)
    box.run(push)
    assert server.texts == ["a", "b"]


def test_a_redirect_is_followed_only_on_the_same_server(box, server):
    box.session().exchange("a", "b")
    other = Observer(box)
    server.script = [(307, {"Location": "/api/events/"}, b""), 200, (307, {"Location": other.url}, b"")]
    assert "was not followed" in box.run("cc-push -a", status=2).err
    assert (server.texts, server.requests[1][0], other.requests) == (["a"], "/api/events/", [])


def test_a_refused_event_is_kept_and_can_be_sent_again(box, server):
    push = f"cc-push --once --transcript-path {box.session().exchange(f'a {SECRET}', 'b').path}"
    server.script = [(413, {}, b"too long")]
    said = box.run(push, status=2).err
    kept = Path(said.partition("kept in ")[2].strip())
    assert ("too long" in said, SECRET in kept.read_text(), kept.stat().st_mode & 0o777) == (
        True,
        False,
        0o600,
    )
    box.run(push)
    assert server.texts == ["b"]
    box.run(f"cc-push {kept}")
    assert (server.events[1], keys(server)[2]) == (server.requests[0][2], keys(server)[0])


def test_from_a_live_pipe(box, server):
    session = box.session().exchange("a", "b")
    box.start(f"cc-tail -f {session.id} | cc-push")
    arrives(server, "a", "b")
    session.prompt("c")
    arrives(server, "a", "b", "c")


def test_following_through_agents_an_outage_and_a_move(box, server):
    session = box.session()
    pushing = box.start(f"cc-push --transcript-path {session.path} --session-id given")
    pushing.wait_for("waiting")
    session.prompt("a")
    arrives(server, "a")
    assert (
        "another cc-push"
        in box.run(f"cc-push --transcript-path {session.path} --session-id given", status=2).err
    )
    session.agent("A task").reply("b")
    arrives(server, *"ab")
    server.stop()
    session.exchange("c", "d")
    pushing.wait_for("Connection refused; trying again")
    server.start()
    arrives(server, *"abcd")
    folder_of(box.config, "/new").mkdir()
    session.path = session.path.rename(folder_of(box.config, "/new") / session.path.name)
    session.prompt("e")
    arrives(server, *"abcde")
    assert server.events[-1]["transcript_path"] == str(session.path)
    assert {event["session_id"] for event in server.events} == {"given"}


def test_kill_9_repeats_only_the_unanswered_request(box, server):
    session, texts = box.session(), [str(n) for n in range(30)]
    for text in texts:
        session.prompt(text)
    push, killed = f"cc-push --transcript-path {session.path} --session-id s", threading.Semaphore(0)
    server.answer = lambda _: (
        DROP if len(server.requests) in (1, 12) and killed.acquire(timeout=PATIENCE) else 200
    )
    for count in (1, 12):
        pushing = box.start(f"exec {push}")
        wait_for(lambda count=count: len(server.requests) == count)
        pushing.stop()
        killed.release()
    box.run(f"{push} --once; {push} --once")
    assert (server.texts, len(server.requests), len(set(keys(server)))) == (texts, 32, 30)
    other = Observer(box)
    box.run(f"{push} --once --url {other.url}")
    assert other.texts == texts


def test_flat_lines_as_they_are_written_and_replaced(box, server):
    path = box.work / "chat.jsonl"
    yes = b'{"role":"user","content":"yes"}\r\n'
    path.write_bytes(b"\xef\xbb\xbf" + yes * 2 + b'{"role":"assistant","timestamp":1772442000,"con')
    pushing = box.start("exec cc-push --transcript-path chat.jsonl --session-id 42")
    arrives(server, "yes", "yes")
    with path.open("ab") as file:
        file.write(b'tent":"ok"}\n')
    arrives(server, "yes", "yes", "ok")
    assert (server.events[2]["timestamp"], server.events[2]["cwd"]) == (1772442000000, str(box.work))
    path.write_bytes(b'{"role":"user","content":"anew"}\n')
    arrives(server, "yes", "yes", "ok", "anew")
    assert pushing.err == ""


def test_a_flat_line_is_known_however_its_keys_are_ordered(box, server):
    for line in ('{"role":"user","content":"é"}', '{"content": "\\u00e9", "role": "user"}'):
        (box.work / "chat.jsonl").write_text(line + "\n")
        box.run("cc-push --once --transcript-path chat.jsonl")
    assert [headers["Idempotency-Key"] for _, headers, _ in server.requests] == [
        "d75dc136d73f57fe8672164189998623"
    ]


def test_the_stored_progress_is_what_the_manual_says(box, server):
    """These bytes are on users' disks, and the key is known to their servers."""
    row = {"type": "user", "sessionId": "s", "uuid": "u" * 36, "message": {"content": "a"}}
    (box.work / "s.jsonl").write_text(json.dumps(row) + "\n")
    push = "cc-push --once --transcript-path s.jsonl"
    box.run(push)
    (path,) = box.root.glob("xdg/state/cctools/push/*/*.sent")
    assert path.read_text() == '{"version":1,"session":"s"}\n6a72d99d1421bd09939890025beb0774\n'
    path.write_text('{"version":2}\n')
    assert "from a later release" in box.run(push, status=2).err


def test_what_cannot_be_followed(box, server):
    (box.work / "old.jsonl").write_text('{"role":"user","content":"a"}\n', "utf-16")
    for path, cause in (
        ("old.jsonl", "UTF-16"),
        (".", "not a regular file"),
        ("gone --once", "No such file"),
    ):
        assert cause in box.run(f"cc-push --transcript-path {path}", status=2).err
