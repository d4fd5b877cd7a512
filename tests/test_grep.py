import pytest


@pytest.fixture(autouse=True)
def history(box):
    old = box.session("/srv/blog", start="2026-03-01T09:00:00Z").exchange("Rate limit?", "No limits here")
    new = box.session()
    new.prompt("Run it")
    new.bash("curl a.b", "one\ntwo\nHTTP 429: rate limit\nfour\nfive")
    agent = new.agent("Look")
    agent.reply("found in agent", thinking="pondering")
    new.join(agent, "ok")
    new.reply("It hit the rate limit")
    new.exchange("<command-name>/fix</command-name><command-args>now please</command-args>", "Fixed")
    return old, new


@pytest.mark.parametrize(
    ("arguments", "kinds"),
    [
        ("'rate limit'", "result reply"),
        ("-i 'rate limit'", "prompt result reply"),
        ("-w limit", "prompt result reply"),
        ("-E 'ponder|curl'", "call thinking"),
        ("-e ponder -e curl", "call thinking"),
        ("-F a.b", "call"),
        ("'^four$'", "result"),
        (r"'\d{3}'", "result"),
        ("'/fix now'", "prompt"),
        ("limit --kind reply", "reply reply"),
        ("'' --tool bash", "call result"),
        ("'' --tool 'ba*' --tool absent", "call result"),
        ("-v i --kind prompt,reply", ""),
        ("-v limit --kind prompt", "prompt prompt"),
        ("-m 2 limit", "prompt reply"),
        ("-r -m 2 limit", "reply result"),
        ("-B 1 429", "call result"),
        ("-A 1 curl", "call result"),
        ("-C 1 'No limits'", "prompt reply"),
        ("--whole-turn Fixed", "prompt reply usage note"),
    ],
)
def test_greps_habits(box, arguments, kinds):
    direct = box.run(f"cc-grep -a {arguments}", status=0 if kinds else 1)
    assert [record["kind"] for record in direct.records] == kinds.split()
    assert box.records(f"cc-cat -a | cc-grep {arguments}", status=direct.status) == direct.records


@pytest.mark.parametrize("pattern", ["sessionId", "assistant", "command", "c2ln", "claude-sonnet", '"'])
def test_syntax_and_bookkeeping_are_not_searched(box, pattern):
    assert box.run(f"cc-grep -a '{pattern}'", status=1).out == ""


def test_counting_and_keeping_quiet(box):
    assert box.run("cc-grep -a -c limit").out == "4\n"
    assert box.run("cc-grep -a -c absent", status=1).out == "0\n"
    assert box.run("cc-grep -a -q limit").out == ""


def test_sessions_come_newest_first_and_can_be_opened(box, history):
    old, new = history
    assert box.values("session", "cc-grep -a -l limit") == [new.id, old.id]
    assert box.values("index", "cc-grep -a -l 'No limits'") == [1]
    assert box.values("project", "cc-grep -a -l 'No limits' | cc-stats --by project") == ["/srv/blog"]


def test_a_hit_carries_its_spans(box):
    assert box.values("matches", "cc-grep -a 'curl|429'") == [
        [{"field": "input.command", "start": 0, "end": 4}],
        [{"field": "text", "start": 13, "end": 16}],
    ]


def test_bad_patterns_and_the_hint(box):
    assert "bad pattern" in box.run("cc-grep -a '('", status=2).err
    assert "| means or" in box.run(r"cc-grep -a 'one\|two'", status=1).err


def test_a_hit_is_rendered_as_its_matching_lines(box, history):
    assert box.run("cc-grep -a 429 | cc-render --lines 1").out.splitlines() == [
        f"2026-03-02 09:00  shop  {history[1].id[:8]}  turn 1  Bash output",
        "  two",
        "  HTTP 429: rate limit",
        "  four",
        "",
        "1 match in 1 session",
    ]
    assert "\x1b[31m429\x1b[0m" in box.run("cc-grep -a 429 | cc-render --color always").out


def test_turns_can_be_searched(box):
    assert box.values("prompt", "cc-turns -a | cc-grep Fixed") == ["/fix now please"]
