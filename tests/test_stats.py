"""cc-stats: the overview, the keys beyond tokens by day, and running reports."""

from datetime import UTC, datetime, timedelta

from tests.sandbox import wait_for
from tests.test_files import AUDIT
from tests.transcripts import usage


def sections(records):
    found = {}
    for record in records:
        assert all(key in record for key in filter(None, record.get("by", "").split(",")))
        found.setdefault(record["section"], []).append(record)
    return found


def picked(rows, *fields):
    return [tuple(row.get(field) for field in fields) for row in rows]


def test_the_overview(box):
    session = box.session()
    session.prompt("Fix the checkout, please")
    session.bash("pytest", error=True, seconds=3)
    agent = session.agent("Look")
    agent.deny(agent.call("Bash", command="rm"))
    session.join(agent)
    session.wait(3600)
    session.prompt("Checkout again: /srv/x 42")
    session.wait(8)
    session.reply("Done.", used=usage(70, 5, read=300))
    box.session("/srv/blog", start="2026-03-04T09:00:00Z").exchange("Publish")
    found = sections(box.records("cc-stats -a"))
    counts = ("sessions", "agents", "prompts", "replies", "calls", "errors", "denied", "input_tokens")
    assert picked(found["summary"], *counts) == [(2, 1, 3, 2, 3, 1, 1, 110)]
    assert picked(found["summary"], "cache_hit_rate", "messages_per_minute") == [(0.7317, 15.79)]
    latencies = [f"latency_{name}_ms" for name in ("min", "mean", "p50", "p95", "max")]
    assert picked(found["timing"], "wall_ms", "active_ms") == [(3_620_000, 19_000)]
    assert picked(found["timing"], *latencies) == [(1000, 3667, 1000, 9000, 9000)]
    assert picked(found["tools"], "tool", "calls", "error_rate", "ms") == [
        ("Bash", 2, 0.5, 4000),
        ("Agent", 1, 0, 4000),
    ]
    assert picked(found["projects"], "project", "prompts") == [("/srv/shop", 2), ("/srv/blog", 1)]
    assert picked(found["days"], "day", "requests") == [("2026-03-02", 4), ("2026-03-04", 1)]
    assert picked(found["keywords"], "keyword", "prompts") == [("checkout", 2), ("fix", 1), ("publish", 1)]
    from_turns = sections(box.records("cc-turns -a | cc-stats"))
    assert picked(from_turns["timing"], *latencies) == picked(found["timing"], *latencies)
    assert picked(from_turns["summary"], "prompts", "calls", "input_tokens") == [(3, 3, 110)]
    text = box.run("cc-stats -a | cc-render").out
    assert "Latency   min 1.0s · mean 3.7s · p50 1.0s · p95 9.0s · max 9.0s" in text
    assert "█" in next(line for line in text.splitlines() if line.startswith("2026-03-04"))
    assert "cannot be summed again" in box.run("cc-stats -a | cc-stats --by day", status=2).err


def test_audit_lines_and_the_prompt_log_show_only_what_they_can_tell(box):
    assert picked(box.records("cc-stats --by tool", AUDIT), "tool", "calls", "errors", "denied", "ms") == [
        ("Edit", 2, 1, None, None),
        ("Bash", 1, 0, 1, None),
        ("Read", 1, 0, None, None),
    ]
    assert picked(box.records("cc-stats --by day", AUDIT), "calls", "requests") == [(4, None)]
    typed = [{"display": "hello", "timestamp": 1772442000000 + i, "project": "/p"} for i in range(2)]
    assert picked(box.records("cc-stats --by month", typed), "month", "prompts") == [("2026-03", 2)]
    for rows, absent in ((AUDIT, "prompt"), (typed, "call")):
        text = box.run("cc-stats | cc-render", rows).out.lower()
        assert "2026-03-02" in text
        assert [word for word in ("token", "cost", "latency", "$", absent) if word in text] == []
    assert "no token usage" in box.run("cc-stats --by model", AUDIT).err


def test_a_block_holds_five_hours_from_the_hour_of_its_first_reply(box):
    for clock in ("09:59:00", "14:00:00", "14:00:00.001", "18:59:00", "23:30:00"):
        box.session(start=f"2026-03-02T{clock}Z").reply("a")
    rows = box.records("cc-stats -a --by block", env={"TZ": "IST-5:30"})
    assert [(row["block"][11:16], row["requests"], "live" in row) for row in rows] == [
        ("09:00", 2, False),
        ("14:00", 2, False),
        ("23:00", 1, False),
    ]
    assert box.records("cc-stats -a --by block,model | cc-stats --by block") == rows


def test_the_current_block_has_its_pace_and_time_left(box):
    session = box.session(start=datetime.now(UTC) - timedelta(minutes=30))
    session.reply("a", used=usage(100_000, 0))
    session.wait(599)
    session.reply("b", used=usage(100_000, 0))
    (row,) = box.records("cc-stats -a --by block")
    assert (row["live"], row["tokens_per_minute"], row["cost_per_hour_usd"]) == (True, 20_000, 3.6)
    assert 3 < row["left_ms"] / 3_600_000 <= 4.5
    assert "left · 20.0k tokens/min · $3.60/h" in box.run("cc-stats -a --by block | cc-render").out


def test_hours_turns_order_and_count(box):
    session = box.session()
    for tokens in (20, 30, 10):
        session.exchange("a", used=usage(tokens, 0))
        session.wait(1800)
    hours = box.records("cc-stats -a --by hour", env={"TZ": "IST-5:30"})
    assert picked(hours, "hour", "requests") == [("2026-03-02 14:00", 1), ("2026-03-02 15:00", 2)]
    assert box.values("turn", "cc-stats -a --by turn -n 2") == [2, 3]
    assert box.values("turn", "cc-stats -a --by turn --sort cost -n 2") == [2, 1]
    box.session().exchange("b", used=usage(25, 0))
    assert box.values("input_tokens", "cc-stats -a --by turn -n 2") == [30, 25]
    for flags, cause in (("-n 1", "need --by"), ("--by day --sort x", "order"), ("--by tool,model", "split")):
        assert cause in box.run(f"cc-stats -a {flags}", status=2).err


def test_every_reports_as_it_goes(box):
    session = box.session().exchange("a")
    records = box.start("cc-tail -f -a | cc-stats --by model --every 100ms")
    text = box.start("cc-tail -f -a | cc-stats --every 100ms | cc-render")
    records.wait_for('"requests":1')
    text.wait_for("1 prompt")
    session.exchange("b")
    wait_for(lambda: len(records.records) == 2)
    text.wait_for("2 prompts")
    assert [(row["requests"], "as_of" in row) for row in records.records] == [(1, True), (2, True)]
