import os
import shlex

import pytest

from tests.transcripts import folder_of, usage


def test_a_session_record(box):
    session = box.session("/srv/it's a.shop")
    session.prompt("Fix it")
    session.bash("make")
    session.reply("Fixed", used=usage(100, 20))
    (record,) = box.records("cc-ls")
    assert shlex.split(record.pop("resume")) == [
        "cd",
        session.project,
        "&&",
        "claude",
        "--resume",
        session.id,
    ]
    assert record == {
        "kind": "session",
        "ts": "2026-03-02T09:00:03.000Z",
        "session": session.id,
        "project": "/srv/it's a.shop",
        "branch": "main",
        "path": str(session.path),
        "title": "Fix it",
        "start": "2026-03-02T09:00:00.000Z",
        "end": "2026-03-02T09:00:03.000Z",
        "prompts": 1,
        "messages": 2,
        "calls": 1,
        "requests": 2,
        "input_tokens": 110,
        "output_tokens": 25,
        "cache_read_tokens": 0,
        "cache_write_tokens": 0,
        "cache_write_1h_tokens": 0,
        "cost_usd": 0.000705,
        "index": 0,
        "live": False,
    }


def test_order_is_by_last_activity_and_indexes_survive_filters(box):
    for day, project in enumerate(["/a", "/b", "/a", "/b"], 1):
        session = box.session(project, start=f"2026-03-0{day}T09:00:00Z").exchange(f"day {day}")
        os.utime(session.path, (2e9 - day, 2e9 - day))
    assert box.values("title", "cc-ls") == ["day 4", "day 3", "day 2", "day 1"]
    assert box.values("index", "cc-ls -p a") == [1, 3]
    assert box.values("index", "cc-ls -n 2 --offset 1") == [1, 2]
    assert box.values("index", "cc-ls -n 2 -r") == [1, 0]
    assert box.values("index", "cc-ls --until 2026-03-02") == [2, 3]


def test_the_best_title_wins(box):
    session = box.session()
    session.reply("Nobody asked")
    assert box.values("title", "cc-ls") == ["Nobody asked"]
    session.prompt("<command-name>/model</command-name><command-message>model</command-message>")
    session.prompt("The first real prompt")
    assert box.values("title", "cc-ls") == ["The first real prompt"]
    session.append({"type": "summary", "summary": "Summarised", "leafUuid": session.rows[-1]["uuid"]})
    session.append({"type": "summary", "summary": "Of another session", "leafUuid": "elsewhere"})
    assert box.values("title", "cc-ls") == ["Summarised"]
    for text, generated in (("Mine", False), ("Renamed", False), ("Generated", True)):
        session.title(text, generated)
    assert box.values("title", "cc-ls") == ["Renamed"]


def test_bookkeeping_and_the_index_are_not_believed(box):
    session = box.session().exchange("Real")
    box.session().title("Only a title")
    (session.path.parent / "empty.jsonl").touch()
    (session.path.parent / "sessions-index.json").write_text('{"entries":[{"sessionId":"gone"}]}')
    result = box.run("cc-ls")
    assert ([record["title"] for record in result.records], result.err) == (["Real"], "")


def test_the_project_is_where_the_session_was_moved_to(box):
    session = box.session("/a").exchange("One")
    session.append({"type": "relocated", "sessionId": session.id, "relocatedCwd": "/b"})
    folder_of(box.config, "/b").mkdir()
    session.path.rename(folder_of(box.config, "/b") / session.path.name)
    assert box.values("project", "cc-ls") == ["/b"]


def test_live_needs_a_running_client(box):
    box.session().exchange("Running").go_live()
    box.session(start="2026-03-01T09:00:00Z").exchange("Killed").go_live(pid=2**22 + 1)
    assert box.values("live", "cc-ls") == [True, False]


def test_totals_count_what_forks_share_once(box):
    box.session().exchange("Shared").fork().exchange("Own")
    assert box.values("input_tokens", "cc-ls --totals") == [20, 10, 20]
    assert "Total: 2 sessions · Tokens: 20 in / 10 out" in box.run("cc-ls --totals | cc-render").out


@pytest.mark.parametrize("times", ["true", "reset"])
def test_file_times_that_spare_a_large_history_from_being_opened_hide_nothing(box, times):
    def dated(transcript):
        when = transcript.now.timestamp() if times == "true" else 1e9
        os.utime(transcript.path, (when, when))

    for number in range(210):
        dated(box.session(f"/srv/p{number % 7}", start="2026-01-01T09:00:00Z").exchange("Old"))
    dated(box.session("/srv/p0", start="2026-03-02T09:00:00Z").exchange("New"))
    parent = box.session("/srv/flat", start="2026-02-01T09:00:00Z").exchange("Its agent went on")
    agent = parent.agent("Look", flat=True)
    agent.wait(30 * 86400)
    agent.reply("Late")
    for transcript in (parent, agent):
        dated(transcript)
    parent.path.with_name("empty.jsonl").touch()
    parent.path.with_name("stub.jsonl").write_text('{"type":"summary","summary":"x","leafUuid":"y"}\n')
    assert box.values("title", "cc-ls -n 3") == ["Its agent went on", "New", "Old"]
    assert box.values("title", "cc-ls --since 2026-03-01") == ["Its agent went on", "New"]
    assert box.values("text", "cc-cat -a --since 2026-03-03 --kind reply") == ["Late"]
