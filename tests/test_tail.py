import os
import random

import pytest

from tests.sandbox import wait_for
from tests.transcripts import Transcript, folder_of, line_of

SPOKEN = "--kind prompt,reply"


def texts(running):
    return [record["text"] for record in running.records]


def expect(running, *expected):
    wait_for(lambda: expected[-1] in texts(running), lambda: (texts(running), running.err))
    assert texts(running) == list(expected)


@pytest.fixture
def session(box):
    return box.session(box.work).exchange("p1", "r1")


@pytest.fixture(params=["inotify", "polling"])
def follow(box, request):
    def start(arguments="", ready="r1"):
        env = {"CCTOOLS_POLL": "1" if request.param == "polling" else None}
        running = box.start(f"cc-tail -f {SPOKEN} {arguments}", env=env)
        running.wait_for(ready)
        return running

    return start


def test_the_default_is_this_projects_newest_session(box, session):
    box.session(box.work, start="2026-03-01T09:00:00Z").exchange("older")
    box.session("/other", start="2026-03-09T09:00:00Z").exchange("elsewhere", "far")
    assert box.values("text", f"cc-tail {SPOKEN}") == ["p1", "r1"]
    assert box.values("text", f"cc-tail {SPOKEN} -a -n 3") == ["r1", "elsewhere", "far"]
    assert "no session for" in box.run("cc-tail", cwd=box.home, status=2).err


def test_the_tail_of_many_sessions(box):
    for day in range(1, 29):
        box.session(start=f"2026-03-{day:02}T09:00:00Z").exchange(f"p{day}")
    assert box.values("text", "cc-tail -a -n 23 --kind prompt") == [f"p{day}" for day in range(6, 29)]


def test_minutes_are_measured_back_from_the_last_record(box, session):
    session.wait(600)
    session.exchange("p2", "r2")
    assert box.values("text", f"cc-tail {SPOKEN} --minutes 5") == ["p2", "r2"]
    assert box.values("text", f"cc-cat -a | cc-tail {SPOKEN} --minutes 11") == ["p1", "r1", "p2", "r2"]


def test_the_tail_of_a_large_file_is_the_end_of_the_whole(box, session):
    for number in range(60):
        session.prompt(f"p{number}")
        session.bash("cat", "x" * 100_000)
    assert box.records("cc-tail -n 10") == box.records("cc-cat -a")[-10:]
    assert box.values("turn", "cc-tail -n 61 --kind prompt") == list(range(1, 62))


def test_follows_a_half_written_line_and_new_sub_agents(session, follow):
    running = follow()
    line = line_of(session.make("user", message={"role": "user", "content": "p2"}))
    session.append(line[:50])
    agent = Transcript(
        session.config, session.project, session.id, path=session.side / "subagents/agent-x.jsonl"
    )
    agent.marks = {"isSidechain": True, "agentId": "x"}
    agent.reply("from the agent")
    expect(running, "p1", "r1", "from the agent")
    session.append(line[50:])
    expect(running, "p1", "r1", "from the agent", "p2")
    assert (running.records[2]["agent"], running.err) == ("x", "")


@pytest.mark.parametrize("replace", [False, True])
def test_follows_truncation_and_replacement(session, follow, replace):
    running = follow()
    kept = line_of(session.rows[0]) + line_of(session.make("user", message={"content": "p2"}))
    if replace:
        session.path.with_suffix(".new").write_bytes(kept)
        os.replace(session.path.with_suffix(".new"), session.path)
    else:
        session.path.write_bytes(kept)
    session.reply("r2")
    expect(running, "p1", "r1", "p2", "r2")


def test_follows_across_clear_but_not_into_a_neighbour(box, session, follow):
    session.go_live()
    running = follow()
    box.session(box.work, start=session.now).exchange("neighbour", "no")
    cleared = box.session(box.work, start=session.now)
    cleared.go_live()
    cleared.exchange("p2", "r2")
    expect(running, "p1", "r1", "p2", "r2")


def test_follows_across_branch_without_repeating_the_copy(session, follow):
    running = follow()
    session.fork().exchange("p2", "r2")
    expect(running, "p1", "r1", "p2", "r2")
    assert running.records[-1]["turn"] == 2


def test_follows_across_cd(box, session, follow):
    running = follow()
    session.prompt("p2")
    folder_of(box.config, "/b").mkdir()
    session.path = session.path.rename(folder_of(box.config, "/b") / session.path.name)
    session.append({"type": "relocated", "sessionId": session.id, "relocatedCwd": "/b"})
    session.cwd = "/b"
    session.reply("r2")
    expect(running, "p1", "r1", "p2", "r2")
    assert running.records[-1]["project"] == "/b"


def test_follows_every_session_of_a_project_new_ones_included(box, session, follow):
    older = box.session(box.work, start="2026-03-01T09:00:00Z").exchange("long ago")
    running = follow("-p . -n 1")
    box.session("/other").exchange("elsewhere")
    box.session(box.work).prompt("new")
    expect(running, "r1", "new")
    older.prompt("resumed")
    expect(running, "r1", "new", "resumed")
    assert running.records[-1]["turn"] == 2


def test_follows_everything_into_new_projects(box, session, follow):
    running = follow("-a")
    box.session("/other").exchange("p2", "r2")
    expect(running, "p1", "r1", "p2", "r2")


@pytest.mark.parametrize("named", ["nothing", "id", "path", "flat file"])
def test_waits_for_what_does_not_exist_yet(box, follow, named):
    session = box.session(box.work)
    operand = {"nothing": "", "id": session.id, "path": session.path, "flat file": "./later.jsonl"}[named]
    running = follow(str(operand), ready="waiting")
    if named == "flat file":
        rows = [{"role": "user", "content": "p1"}, {"role": "assistant", "content": "r1"}]
        (box.work / "later.jsonl").write_bytes(b"".join(map(line_of, rows)))
    else:
        session.exchange("p1", "r1")
    expect(running, "p1", "r1")


@pytest.mark.parametrize("seed", range(3))
def test_following_a_file_written_in_any_pieces_equals_reading_it_whole(box, session, seed):
    running = box.start("cc-tail -f -n 99")
    running.wait_for("r1")
    draft = Transcript(box.config, session.project, session.id, session.now, path=box.work / "draft")
    for number in range(10):
        draft.prompt(f"日本語 {number}")
        draft.bash("ls", "🙂" * 50)
        draft.reply(f"end {number}", thinking="hm")
    chance, data = random.Random(seed), draft.path.read_bytes()
    while data:
        size = chance.randint(1, 900)
        session.append(data[:size])
        data = data[size:]
        os.sched_yield()
    whole = sorted(box.run("cc-cat -a").out.splitlines())
    wait_for(lambda: len(running.records) >= len(whole), lambda: running.out)
    assert (sorted(running.out.splitlines()), running.err) == (whole, "")


def test_a_quiet_follower_ends_when_its_reader_has_gone(box, session):
    assert len(box.records("cc-tail -f | head -1")) == 1


def test_the_live_view_shows_a_call_before_its_result(box, session):
    terminal = box.terminal("cc-tail -f | cc-render")
    terminal.wait_for("r1")
    call = session.call("Bash", command="make slow")
    terminal.wait_for("… Bash  make slow")
    session.result(call, "ok")
    terminal.wait_for("✓ Bash  make slow")
    terminal.type("\x03")
    assert terminal.finish() != 0
    assert "Traceback" not in terminal.raw
