"""cc-watch on a real pseudo-terminal, while the transcript grows."""

import os
import signal
import termios
from datetime import UTC, datetime, timedelta

import pytest

from cctools import __version__
from tests.models import ARCHER, SECURITY, ChatServer, completion, failure, install_stuck_claude
from tests.sandbox import wait_for


@pytest.fixture
def session(box):
    session = box.session(box.work, start=datetime.now(UTC) - timedelta(minutes=20))
    session.prompt("Get ready.")
    session.bash("echo long ago")
    session.reply("Ready.")
    session.title("Shop work")
    session.now = datetime.now(UTC) + timedelta(minutes=1)
    return session


def watch(box, flags=""):
    terminal = box.terminal(f"exec cc-watch {flags}", lines=200)
    terminal.wait_for("q quit")
    return terminal


def press(terminal, key, awaited):
    """Returns what the key brought."""
    before = len(terminal.raw)
    terminal.type(key)
    wait_for(lambda: awaited in terminal.raw[before:], lambda: f"{awaited!r} in {terminal.raw[before:]}")
    return terminal.raw[before:]


def is_cooked(terminal):
    wanted = termios.ICANON | termios.ECHO
    return termios.tcgetattr(terminal.slave)[3] & wanted == wanted


def test_it_opens_with_the_sessions_figures_and_shows_only_what_is_new(box, session):
    terminal = watch(box, "@0 --turns 1")
    for fact in (f"cc-watch {__version__}", "Shop work", "1 prompt", "1 call"):
        assert fact in terminal.screen
    session.exchange("Carry on.", "Carrying on.")
    terminal.wait_for("Carrying on.")
    assert "long ago" not in terminal.screen
    assert "largest on disk" in press(terminal, "h", "q  quit")
    terminal.type("q")
    assert terminal.finish() == 0
    assert is_cooked(terminal)


def test_reports(box, session):
    (box.work / "huge.bin").write_text("x\n" * 5000)
    box.run("git init -q")
    running = session.now
    session.now -= timedelta(minutes=5)
    begun = session.call("Bash", command="make slow")
    session.now = running
    terminal = watch(box)
    press(terminal, "b", "Nothing yet")
    session.result(begun)
    session.prompt("Work.")
    session.bash("make check", seconds=7)
    session.write(f"{box.work}/long.py", "x\n" * 30)
    session.write(f"{box.work}/short.py", "x\n")
    when = {f"GIT_{who}_DATE": session.now.isoformat() for who in ("AUTHOR", "COMMITTER")}
    box.run("git -c user.name=A -c user.email=a@b.invalid commit -q --allow-empty -m 'Add both'", env=when)
    session.wait(2)
    session.reply("All done.")
    terminal.wait_for("All done.")
    history = press(terminal, "b", "make check")
    assert ("make slow" in history, "long ago" in history, "long.py" in history) == (True, False, False)
    assert "long.py" in press(terminal, "d", "Add both")
    changed = press(terminal, "f", "long.py")
    assert changed.index("Changed files") < changed.index("short.py") < changed.index("long.py")
    top = press(terminal, "f", "short.py")
    assert top.index("Top ten") < top.index("long.py") < top.index("short.py")
    assert "Largest" in press(terminal, "f", "huge.bin")
    press(terminal, "f", "Changed files")
    assert "Latency" in press(terminal, "t", "Write")


@pytest.mark.parametrize(("minutes", "awaited"), [(10, "Nothing yet"), (30, "long ago")])
def test_minutes_widen_the_reports(box, session, minutes, awaited):
    terminal = watch(box, f"--minutes {minutes}")
    assert "long ago" not in terminal.screen
    press(terminal, "b", awaited)


def test_messages_keep_arriving_while_a_model_thinks(box, session):
    server = ChatServer(box, completion(ARCHER), failure(401), completion(SECURITY))
    server.may_answer.clear()
    terminal = watch(box, "--model small --turns last:1")
    session.exchange("Second.", "Noted.")
    terminal.wait_for("Noted.")
    press(terminal, "a", "sending")
    session.prompt("Third.")
    session.bash("cat .env")
    session.reply("Meanwhile.")
    terminal.wait_for("Meanwhile.")
    press(terminal, "a", "still at work")
    server.may_answer.set()
    terminal.wait_for("Mostly as asked.")
    assert (server.requests[0]["model"], "Second." in server.sent, "Ready." in server.sent) == (
        "small",
        True,
        False,
    )
    press(terminal, "a", "the key was refused")
    assert "Read of .env" in press(terminal, "s", "Work was lost.")
    terminal.type("q")
    assert terminal.finish() == 0


def test_without_a_model_the_rules_still_answer_and_a_paste_does_nothing(box, session):
    terminal = watch(box)
    for pasted, command in (("a pasted query\x1b[A", "make"), ("bash", "git push -f")):
        terminal.type(pasted)
        session.bash(command)
        terminal.wait_for(command)
    assert "▶" not in terminal.raw
    assert "Force push" in press(terminal, "s", "no model to ask")


def test_quitting_stops_the_model(box, session):
    pid, terminal = install_stuck_claude(box), watch(box)
    terminal.type("a")
    wait_for(pid.exists)
    terminal.type("q")
    assert terminal.finish() == 0
    wait_for(lambda: box.run(f"kill -0 {pid.read_text()}", status=None).status)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal(box, session, ending):
    terminal = box.terminal("ulimit -c 0; exec cc-watch")
    terminal.wait_for("q quit")
    assert not is_cooked(terminal)
    terminal.type("\x03") if ending == signal.SIGINT else os.kill(terminal.process.pid, ending)
    assert terminal.finish() == -ending
    assert is_cooked(terminal)
    assert "Traceback" not in terminal.raw


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(box, session):
    # Unlike bash, this parent does not repair the terminal itself.
    (box.work / "jobs.py").write_text("""
import os, signal, subprocess
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
job = subprocess.Popen(["cc-watch"], process_group=0)
os.tcsetpgrp(0, job.pid)
os.waitpid(job.pid, os.WUNTRACED)
os.tcsetpgrp(0, os.getpgrp())
input("stopped")
os.tcsetpgrp(0, job.pid)
job.send_signal(signal.SIGCONT)
raise SystemExit(job.wait())
""")
    terminal = box.terminal("exec python jobs.py")
    terminal.wait_for("q quit")
    press(terminal, "\x1a", "stopped")
    assert is_cooked(terminal)
    session.reply("While away.")
    press(terminal, "\n", "While away.")
    wait_for(lambda: not is_cooked(terminal))
    terminal.type("q")
    assert terminal.finish() == 0
    assert is_cooked(terminal)


def test_it_waits_for_a_first_session(box):
    terminal = watch(box)
    box.session(box.work).exchange("Hello.", "Here at last.")
    terminal.wait_for("Here at last.")


def test_without_a_terminal_it_names_cc_tail(box, session):
    assert "cc-tail -f" in box.run("cc-watch", status=2).err
