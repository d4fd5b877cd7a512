"""cc-hook as a hook, and cc-cat --audit on what it writes."""

import json
import os
import re
from datetime import UTC, datetime

import pytest

from tests.hooks import call_of, event_of, fire, log_bytes, logged

SECRET = "ghp_" + "Zq7c1LmX9" * 4


@pytest.fixture
def session(box):
    return box.session(start=datetime.now(UTC))


def test_the_line_and_its_file(box, session):
    fire(box, session, "PostToolUse", **call_of("t1", command="cargo test"), env={"TZ": "Pacific/Kiritimati"})
    (path,) = (box.config / "session-logs").iterdir()
    rest = f'"session":"{session.id}","tool":"Bash","detail":"cargo test","cwd":"/srv/shop","status":"ok"'
    ts = re.fullmatch(r'\{"ts":"([\d:T-]{19}Z)",' + rest + r',"id":"t1"\}\n', path.read_text())[1]
    assert session.now.replace(microsecond=0) <= datetime.fromisoformat(ts) <= datetime.now(UTC)
    assert (path.name, path.stat().st_mode & 0o777) == (f"{ts[:10]}.jsonl", 0o600)
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_outcomes_and_details(box, session):
    fire(box, session, "PostToolUse", **call_of("a", "Grep", pattern="KEY", path=".env"), duration_ms=1500)
    fire(box, session, "PostToolUse", **call_of("b", "WebFetch", prompt="Sum up", url="u"), agent_id="a7")
    fire(box, session, "PostToolUseFailure", **call_of("c"), error="Exit code 3\nbad")
    fire(box, session, "PostToolUseFailure", **call_of("d"), error="Stopped", is_interrupt=True)
    fire(box, session, "PostToolUse", **call_of("e", "mcp__fs__find", query="q", path="src"))
    assert logged(box, "detail", "status", "agent", "exit_code") == [
        ("KEY", "ok", None, None),
        ("u", "ok", "a7", None),
        ("make", "error", None, 3),
        ("make", "interrupted", None, None),
        ("q", "ok", None, None),
    ]
    records = box.records("cc-cat --audit")
    calls, results = ([r for r in records if r["kind"] == kind] for kind in ("call", "result"))
    assert [
        (c["detail"], r["status"], c.get("agent")) for c, r in zip(calls, results, strict=True)
    ] == logged(box, "detail", "status", "agent")
    assert (calls[0]["input"], results[0]["ms"]) == ({"pattern": "KEY", "path": ".env"}, 1500)


def test_no_secret_reaches_the_disk(box, session):
    command = f"curl -u {SECRET} -d plainwordtoken"
    env = {"OBSERVER_AUTH_TOKEN": "plainwordtoken"}
    fire(box, session, "SessionStart", source="startup")
    fire(box, session, "PreToolUse", env=env, **call_of("a", command=command))
    fire(box, session, "PostToolUse", env=env, **call_of("b", command=command))
    session.call("Bash", command=command)
    fire(box, session, "UserPromptSubmit", env=env)
    stored = b"".join(path.read_bytes() for path in box.root.glob("xdg/**/*.jsonl"))
    fire(box, session, "SessionEnd", env=env)
    assert (stored.count(b"curl"), log_bytes(box).count(b"curl")) == (2, 3)
    assert not re.search(f"{SECRET}|plainwordtoken".encode(), stored + log_bytes(box))


def test_a_secret_known_by_its_name(box, session):
    fire(box, session, "PostToolUse", **call_of("a", "mcp__db__login", password="tr0ub4dor-and-3"))
    assert logged(box, "detail")[0][0].startswith("[REDACTED")


def test_any_text_stays_one_harmless_line(box, session):
    fire(box, session, "PostToolUse", **call_of("a", command="日本\n\x1b[2J\x9b\u2028\ud83d" + "x" * 70_000))
    assert logged(box, "detail") == [("日本\n\x1b[2J\x9b\u2028\ufffd" + "x" * 70_000,)]
    assert log_bytes(box).decode()[:-1].replace("\ufffd", "").isprintable()


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff\0", b"[]", b"[" * 99_999, b'{"hook_event_name":7}', b'{"tool_name":[],"tool_input":3}'],
    ids=lambda data: repr(data[:12]),
)
def test_no_input_blocks_the_client(box, stdin):
    assert box.run("cc-hook", stdin).out == ""


def test_no_argument_and_no_disk_blocks_the_client(box, session):
    event = event_of(session, "PostToolUse", **call_of("a"))
    assert box.run("cc-hook --nonsense --scope", "\ufeff" + event + "\r\n").out == ""
    box.run("cc-hook >&- 2>&-; cc-hook <&- 2>&-", event)
    assert logged(box, "id") == [("a",), ("a",)]
    (box.work / "file").touch()
    nowhere = dict.fromkeys(("CLAUDE_CONFIG_DIR", "XDG_STATE_HOME"), str(box.work / "file"))
    for name in ("PreToolUse", "PostToolUse", "SessionStart"):
        done = box.run("cc-hook --push", event_of(session, name, **call_of("a")), env=nowhere)
        assert (done.out, "Not a directory" in done.err) == ("", True)


def test_a_full_disk_costs_only_its_own_line(box, session):
    long = event_of(session, "PostToolUse", **call_of("long", command="x " * 900))
    assert "File too large" in box.run("ulimit -f 1; cc-hook", long).err
    next(box.config.glob("session-logs/*")).chmod(0o644)
    fire(box, session, "PostToolUse", **call_of("next"))
    assert box.values("id", "cc-cat --audit --kind call") == ["next"]
    assert next(box.config.glob("session-logs/*")).stat().st_mode & 0o777 == 0o600


def test_fifty_at_once(box, session):
    for n in range(50):
        name = "PostToolUse" if n % 5 else "PreToolUse"
        (box.work / f"{n}.json").write_text(
            event_of(session, name, **call_of(str(n), command=f"{n} " * 5000))
        )
    assert box.run("for event in *.json; do cc-hook < $event & done; wait").err == ""
    fire(box, session, "SessionEnd")
    assert sorted(logged(box, "id", "detail")) == sorted((str(n), f"{n} " * 5000) for n in range(50))


def test_calls_without_an_after_event_are_added_once(box, session):
    fire(box, session, "SessionStart", source="startup")
    session.prompt("Go")
    done, denied, stopped, killed = (session.call("Bash", command=name) for name in "abcd")
    for id in (done, denied, stopped, killed):
        fire(box, session, "PreToolUse", **call_of(id))
    fire(box, session, "PostToolUse", **call_of(done))
    session.result(done)
    session.deny(denied)
    invalid = session.result(session.call("Edit", file_path="/x"), "<tool_use_error>Not read", error=True)
    agent = session.agent("Look")
    agents = agent.deny(agent.call("Read", file_path="/etc/shadow"))
    fire(box, session, "UserPromptSubmit")  # Typed while two calls are still running.
    assert {id for (id,) in logged(box, "id")} == {done, denied, invalid, agents}
    session.result(stopped, "No", True, toolDenialKind="user-rejected", toolCallEnded="stopped_during_run")
    session.result(killed, "Unknown", True, toolDenialKind="interrupted", toolCallEnded="end_unknown")
    for name in ("Stop", "Stop", "SessionEnd", "SessionEnd"):
        fire(box, session, name)
    assert sorted(logged(box, "id", "status", "agent")) == sorted(
        [
            (done, "ok", None),
            (denied, "denied", None),
            (stopped, "interrupted", None),
            (killed, "interrupted", None),
            (invalid, "error", None),
            (agent.launch, "interrupted", None),
            (agents, "denied", agent.name),
        ]
    )
    assert list(box.root.glob("xdg/**/*.jsonl")) == []


def test_without_a_transcript_the_events_tell(box, session):
    fire(box, session, "PreToolUse", **call_of("escaped"), prompt_id="p0")
    fire(box, session, "PreToolUse", **call_of("refused"))
    fire(box, session, "PreToolUse", **call_of("background"), agent_id="a1")
    fire(box, session, "Stop")
    fire(box, session, "PostToolUse", **call_of("background"), agent_id="a1")
    fire(box, session, "PreToolUse", **call_of("last"))
    fire(box, session, "SessionEnd")
    assert logged(box, "id", "status") == [
        ("escaped", "interrupted"),
        ("refused", "denied"),
        ("background", "ok"),
        ("last", "interrupted"),
    ]


def test_a_fork_does_not_log_its_copies(box):
    original = box.session()
    original.deny(original.call("Bash", command="old"))
    fork = original.fork()
    fire(box, fork, "SessionStart", source="fork")
    fork.now = datetime.now(UTC)
    fork.deny(fork.call("Bash", command="new"))
    fire(box, fork, "Stop")
    assert logged(box, "detail", "session") == [("new", fork.id)]


def test_the_next_session_closes_a_killed_one(box):
    killed, waiting = box.session(), box.session()
    waiting.go_live()
    for session in (killed, waiting):
        fire(box, session, "PreToolUse", **call_of(session.id))
    for path in box.root.glob("xdg/**/*.jsonl"):
        os.utime(path, (0, 0))
    fire(box, box.session(), "SessionStart")
    assert logged(box, "session", "status") == [(killed.id, "interrupted")]


def test_session_logs_own_lines_and_selection(box):
    assert "no audit log" in box.run("cc-cat --audit", status=2).err
    (box.config / "session-logs").mkdir()
    for day, name, tool, detail in (
        ("07", "old", "Grep", "key in use in src"),
        ("08", "old", "WebFetch", "url=https://example.com/?a=b"),
        ("09", "new", "Bash", "a=b make"),
    ):
        line = {
            "ts": f"2026-03-{day}T22:15:01Z",
            "session": name,
            "tool": tool,
            "detail": detail,
            "cwd": "/p",
        }
        (box.config / f"session-logs/2026-03-{day}.jsonl").write_text(json.dumps(line) + "\n")
    assert box.values("input", "cc-cat --audit", stdin="") == [
        {"pattern": "key in use", "path": "src"},
        {"url": "https://example.com/?a=b"},
        {"command": "a=b make"},
    ]
    assert box.values("tool", "cc-cat --audit --kind call --since 2026-03-08 ol") == ["WebFetch"]
    assert box.values("tool", f"cc-cat --audit --kind call --last 1 {box.config}") == ["Bash"]
    assert "no such calls of zz" in box.run("cc-cat --audit zz").err


def test_calls_that_share_a_gateways_id_and_a_second_are_all_read(box):
    line = {"ts": "2026-03-07T22:15:01Z", "session": "s", "tool": "Bash", "id": "call_0"}
    lines = [line | {"detail": command} for command in ("ls", "cat .env", "ls")]
    assert box.values("detail", "cc-cat | cc-tools", lines) == ["ls", "cat .env", "ls"]


def test_the_filters_answer_from_the_log(box, session):
    fire(box, session, "PostToolUse", **call_of("a", "Read", file_path="/srv/shop/.env"))
    fire(box, session, "PostToolUse", **call_of("b", "Edit", file_path="/srv/shop/a.py", old_string="x"))
    fire(box, session, "PostToolUseFailure", **call_of("c", "Edit", file_path="/srv/shop/a.py"))
    counts = box.records("cc-cat --audit | cc-stats --by tool")
    assert {row["tool"]: row["calls"] for row in counts if "tool" in row} == {"Read": 1, "Edit": 2}
    assert set(box.values("path", "cc-cat --audit | cc-files")) == {"/srv/shop/.env", "/srv/shop/a.py"}
    assert box.values("rule", "cc-cat --audit | cc-review") == ["sensitive-read"]
