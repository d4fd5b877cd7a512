"""Each reply counts once, at its highest counts and its own price."""

import json
from pathlib import Path

import pytest

from tests.transcripts import usage

MILLION = 1_000_000


def totals(box, *fields):
    (stat,) = box.records("cc-stats -a --by month")
    assert box.records("cc-cat -a | cc-stats --by month") == [stat]
    return tuple(stat.get(field) for field in fields)


def test_a_reply_of_several_lines_counts_once_at_its_highest(box):
    session = box.session()
    session.reply("a", thinking="t", id="msg_1", used=usage(10, 1))
    session.bash("ls")
    session.reply("b", id="msg_1", used=usage(10, 90))
    assert totals(box, "requests", "input_tokens", "output_tokens") == (2, 20, 95)
    ids = box.values("id", "cc-cat -a --kind usage")
    assert len(set(ids)) == len(ids) == 3


def test_a_higher_count_in_another_session_adds_the_difference(box):
    box.session().reply("a", id="msg_1", used=usage(10, 1))
    box.session(start="2026-03-03T09:00:00Z").reply("a", id="msg_1", used=usage(10, 50))
    assert totals(box, "requests", "input_tokens", "output_tokens") == (1, 10, 50)


def test_a_gateways_constant_id_holds_only_between_two_user_rows(box):
    for _ in range(2):
        box.session().exchange("a", thinking="t", id="chat").exchange("b", id="chat")
    assert totals(box, "requests", "input_tokens") == (4, 40)


def test_advisors_count_under_their_own_model(box):
    steps = [usage(10, 5, type="message"), usage(70, 7, type="advisor_message", model="claude-opus-4-5")]
    box.session().reply("a", used=usage(iterations=steps))
    assert box.values("input_tokens", "cc-stats -a --by model") == [70, 10]


@pytest.mark.parametrize(
    ("model", "used", "dollars"),
    [
        ("claude-opus-4-5-20251101", usage(MILLION, MILLION), 30),
        ("claude-opus-4-5", usage(0, 0, read=MILLION), 0.5),
        ("claude-opus-4-5", usage(0, 0, write=MILLION), 6.25),
        ("claude-opus-4-5", usage(0, 0, write_1h=MILLION), 10),
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", usage(MILLION, 0), 5),
        ("claude-opus-4-5", usage(0, 0, server_tool_use={"web_search_requests": 3}), 0.03),
        ("claude-haiku-5-5", usage(100_000, 0), 0.01),
        ("claude-haiku-5-5", usage(200_000, 0), 0.1),
    ],
)
def test_prices(box, model, used, dollars):
    box.session().reply("a", model=model, used=used)
    assert totals(box, "cost_usd") == (dollars,)


def test_an_unknown_model_is_unpriced_until_the_user_prices_it(box):
    session = box.session()
    session.reply("a", model="local-7b", used=usage(MILLION, 0))
    assert totals(box, "cost_usd", "unpriced") == (None, ["local-7b"])
    assert "$" not in box.run("cc-stats -a --by model | cc-render").out
    session.reply("a", used=usage(100_000, 0))
    assert "$0.30+" in box.run("cc-stats -a --by day | cc-render").out
    prices = Path(box.env["XDG_CONFIG_HOME"], "cctools/prices.json")
    prices.parent.mkdir(parents=True)
    prices.write_text(json.dumps({"models": {"local-7b": {"input": 2, "output": 4}}}))
    assert totals(box, "cost_usd", "unpriced") == (2.3, None)
    prices.write_text("{")
    assert "prices.json: not a price list" in box.run("cc-stats -a --by day", status=2).err


def test_days_are_local(box):
    box.session(start="2026-03-31T18:29:58Z").exchange("a").exchange("b")
    rows = box.records("cc-stats -a --by day,week,month", env={"TZ": "IST-5:30"})
    assert [(row["day"], row["week"], row["month"]) for row in rows] == [
        ("2026-03-31", "2026-W14", "2026-03"),
        ("2026-04-01", "2026-W14", "2026-04"),
    ]


def test_branches_of_different_projects_stay_apart(box):
    for project in ("/a", "/b"):
        box.session(project).exchange("a")
    assert box.values("project", "cc-stats -a --by branch") == ["/a", "/b"]


def test_by_session_and_agent(box):
    session = box.session().exchange("Named")
    (agent := session.agent("Look")).reply("a", used=usage(7, 1))
    rows = box.records("cc-stats -a --by session,agent")
    assert [(row["title"], row.get("agent"), row["input_tokens"]) for row in rows] == [
        ("Named", None, 20),
        ("Named", agent.name, 7),
    ]
