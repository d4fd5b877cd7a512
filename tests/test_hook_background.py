"""The uploader and the backup that cc-hook starts."""

import os
import signal
from contextlib import suppress
from unittest import mock

import pytest

from cctools.engine import push
from cctools.problems import Report
from cctools.remote.http import Unreachable
from cctools.remote.observer import Observer as Target
from tests.hooks import fire
from tests.observer import Observer
from tests.sandbox import SCRIPTS, wait_for


class Scene:
    """cc-push is wrapped, to note each process that the hook starts and what it is given."""

    def __init__(self, box):
        self.box, self.server, self.notes = box, Observer(box), box.root / "uploaders"
        self.notes.mkdir()
        (box.bin / "cc-push").unlink()
        note = f'cd {self.notes}; {{ env; echo "$@"; }} > $$'
        box.script("cc-push", f'{note}; "{SCRIPTS}/cc-push" "$@"; mv $$ $$.done')
        box.env |= {"OBSERVER_API_URL": self.server.url, "OBSERVER_AUTH_TOKEN": "plainwordtoken"}
        box.env["ANTHROPIC_API_KEY"] = "the-clients-own"
        box.started.append(self)
        self.fired = 0

    def client(self):
        client = self.box.start("exec sleep 600")
        self.box.env["CLAUDE_PID"] = str(client.process.pid)
        return client

    def fire(self, session, name):
        fire(self.box, session, name, "--push")  # It would hang here if the uploader kept the hook's pipes.
        self.fired += 1

    def running(self):
        return [int(path.name) for path in self.notes.iterdir() if path.name.isdigit()]

    def settles_at(self, count):
        wait_for(
            lambda: (
                len(list(self.notes.glob("*.done"))) == self.fired - count == self.fired - len(self.running())
            )
        )

    def stop(self):
        for pid in self.running():
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            (self.notes / str(pid)).replace(self.notes / f"{pid}.done")


@pytest.fixture
def scene(box):
    return Scene(box)


@pytest.mark.parametrize("client_says_its_pid", [True, False])
def test_one_uploader_from_start_to_end(box, scene, client_says_its_pid):
    session = box.session()
    if client_says_its_pid:
        scene.client()
    scene.fire(session, "SessionStart")
    session.exchange("a", "b")
    wait_for(lambda: scene.server.texts == ["a", "b"])
    (first,) = scene.running()
    scene.fire(session, "SessionStart")  # After compaction.
    scene.settles_at(1)
    assert scene.running() == [first]
    given = (scene.notes / str(first)).read_text()
    assert ("the-clients-own" in given, "plainwordtoken" in given.splitlines()[-1]) == (False, False)
    session.exchange("c", "d")
    scene.fire(session, "SessionEnd")
    scene.settles_at(0)
    assert (scene.server.texts, len(scene.server.requests)) == (list("abcd"), 4)


def test_a_quick_resume_and_a_client_that_dies(box, scene):
    session = box.session().exchange("a", "b")
    scene.client()
    scene.fire(session, "SessionStart")
    scene.fire(session, "SessionEnd")
    client = scene.client()
    scene.fire(session, "SessionStart")
    scene.settles_at(1)
    session.prompt("c")
    client.stop()
    scene.settles_at(0)
    assert scene.server.texts == list("abc")


def test_the_next_session_sends_what_a_killed_uploader_owed(box, scene):
    client = scene.client()
    scene.server.stop()
    scene.fire(box.session().exchange("a", "b"), "SessionStart")
    wait_for(lambda: "trying again" in box.run("cc-hook status").out)
    scene.stop()
    client.stop()
    scene.server.start()
    with mock.patch.dict(box.env, OBSERVER_AUTH_TOKEN="another-account"):
        scene.fire(box.session(), "SessionEnd")
    scene.settles_at(0)
    assert scene.server.texts == []
    scene.fire(box.session().exchange("c", "d"), "SessionEnd")
    scene.settles_at(0)
    assert scene.server.texts == list("abcd")
    assert list(box.root.glob("xdg/**/*.owed")) == []


def test_an_uploader_does_not_outstay_an_outage(box, monkeypatch):
    monkeypatch.setattr(push, "_PATIENCE_AFTER_END", 0.1)
    session, server = box.session().exchange("a"), Observer(box, [503] * 99)
    with pytest.raises(Unreachable, match="gave up"):
        push.Pusher(Target(server.url), Report()).send_until_end(str(session.path), session.id)
    assert len(list(box.root.glob("xdg/**/*.owed"))) == 1


def test_a_backup_at_the_end(box):
    session, other = box.session().exchange("Keep this"), box.session().exchange("Not this")
    fire(box, other, "SessionStart", "--backup")
    fire(box, session, "SessionEnd", "--backup")
    (copy,) = wait_for(lambda: list(box.root.glob(f"xdg/data/**/{session.path.name}")))
    wait_for(lambda: copy.read_bytes() == session.path.read_bytes())
    assert list(box.root.glob(f"xdg/data/**/{other.path.name}")) == []
