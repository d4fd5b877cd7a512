import pytest

from tests.transcripts import usage


@pytest.fixture
def session(box):
    session = box.session()
    session.prompt("First")
    session.wait(1)
    session.reply("Looking.", thinking="private", stop="tool_use", used=usage(1204, 552))
    session.bash("ls", "tool output")
    agent = session.agent("Look")
    agent.bash("pwd")
    session.join(agent)
    return session


def test_a_turn(box, session):
    session.reply("Done.", used=usage(0, 0))
    session.exchange("Second")
    first, second = box.records("cc-turns -a")
    assert (first["prompt"], first["reply"], first["tools"]) == (
        "First",
        "Looking.\n\nDone.",
        {"Bash": 2, "Agent": 1},
    )
    assert (first["input_tokens"], first["output_tokens"], first["cost_usd"]) == (1234, 567, 0.012207)
    assert (first["latency_ms"], first["ms"], second["turn"]) == (2000, 11000, 2)
    assert box.records("cc-cat -a | cc-turns") == [first, second]
    assert box.records("cc-turns -a -n 1") == [second]
    assert box.records("cc-turns -a -r") == [second, first]


def test_rendered(box, session):
    text = box.run("cc-turns -a | cc-render").out
    for part in ("/srv/shop", "[09:00:00] User", "[09:00:02] Assistant", "Tools: Bash(2), Agent(1)"):
        assert part in text
    assert "Total: 1 turn · Tokens: 1,234 in / 567 out" in text


def test_live_a_turn_comes_out_when_it_ends(box, session):
    following = box.start("cc-tail -f -a -n 100 | cc-turns")
    session.reply("Done.")
    following.wait_for("Done.")
    assert [turn["reply"] for turn in following.records] == ["Looking.\n\nDone."]
