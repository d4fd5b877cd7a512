import re

import pytest
from wcwidth import wcswidth

from tests.sample import write_sample

HOSTILE = "a\x1b[2Jb\x1b]0;title\x07c\x9b31md\x08e\rf\u202eg\x1bPq\x1b\\h"
VIEWS = "cc-ls; cc-cat -a; cc-turns -a; cc-grep -a a; cc-stats -a --by project,branch,model,session"


@pytest.mark.parametrize(
    ("level", "shown"),
    [
        ("prompts", "asked"),
        ("replies", "answered"),
        ("chat", "asked answered"),
        ("tools", "asked ran answered"),
        ("full", "asked ran printed pondered answered"),
    ],
)
def test_the_dial(box, level, shown):
    session = box.session()
    session.prompt("asked")
    session.bash("ran", "printed")
    session.reply("answered", thinking="pondered")
    session.title("Title")
    text = box.run(f"cc-cat -a | cc-render --show {level}").out
    assert [
        word for word in ("asked", "ran", "printed", "pondered", "answered") if f" {word}" in text
    ] == shown.split()


def test_a_conversation(box):
    session = box.session(id="0123abcd" + "0" * 28)
    session.prompt("Fix it")
    session.bash("make", "Exit code 2\nno rule", error=True, seconds=75)
    agent = session.agent("Find the rule", "Search")
    agent.reply("In a.mk")
    session.join(agent)
    session.edit("/srv/shop/a.mk", "all:\n", "all:", "all: build")
    session.reply("Fixed.")
    assert box.run("cc-cat -a | cc-render", env={"COLUMNS": "44", "TZ": "JST-9"}).out.splitlines() == [
        "━━ Fix it ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━",
        "/srv/shop · main · 0123abcd · Mon 2026-03-02",
        "",
        "[18:00:00] User",
        "  Fix it",
        "",
        "[18:00:01] Assistant",
        "  ✗ Bash  make                         1m15s",
        "      Exit code 2",
        "      no rule",
        "",
        "  ┌ Explore: Search",
        "  │ » Find the rule",
        "  │ In a.mk",
        "  └ ✓ Agent Search                      3.0s",
        "",
        "  ✓ Edit  a.mk                  +1 −1   1.0s",
        "      @@ -1,1 +1,1 @@",
        "      -all:",
        "      +all: build",
        "",
        "  Fixed.",
        "",
        "1 prompt · 3 tool calls · 1m23s",
        "Tokens: 50 in / 25 out · <$0.01",
    ]


@pytest.mark.parametrize("show", ["tools", "full"])
def test_control_sequences_never_reach_the_terminal(box, show):
    session = box.session("/srv/" + HOSTILE, branch=HOSTILE)
    session.model = HOSTILE
    session.exchange(HOSTILE, HOSTILE, thinking=HOSTILE)
    session.result(session.call(HOSTILE, **{HOSTILE: HOSTILE}), HOSTILE, error=True)
    session.edit(HOSTILE, "a\n", "a", HOSTILE)
    session.join(session.agent(HOSTILE, HOSTILE))
    text = box.run(f"({VIEWS}) | cc-render --show {show} --color always").out
    assert "abcd␈e" in text
    assert not re.search("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", re.sub("\x1b\\[(0|1|2|3\\d)m", "", text))


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_nothing_but_a_command_to_copy_is_wider_than_the_terminal(box, columns):
    write_sample(box.config, box.home)
    views = VIEWS.replace("project,branch,model,session", "model")
    lines = box.run(f"({views}) | cc-render", env={"COLUMNS": str(columns)}).out.splitlines()
    assert [line for line in lines if wcswidth(line) > columns and not line.startswith("Resume")] == []


def test_tables_line_up_with_wide_characters(box):
    for project in ("/日本語", "/👩‍💻 lab", "/plain"):
        box.session(project).exchange("a")
    lines = box.run("cc-stats -a --by project | cc-render").out.splitlines()
    assert (len(lines), len(set(map(wcswidth, lines)))) == (6, 1)


def shown_on_terminal(box, pipeline, **env):
    terminal = box.terminal(pipeline, env=env)
    assert terminal.finish() == 0
    return terminal.raw


def test_a_terminal_gets_what_the_pipe_to_render_shows(box):
    box.session().exchange("Hello")
    for command in ("cc-cat -a", "cc-ls", "cc-grep -a Hello", "cc-turns -a", "cc-stats -a --by day"):
        assert shown_on_terminal(box, command) == shown_on_terminal(box, f"{command} | cc-render")
    assert shown_on_terminal(box, "cc-ls --json").startswith('{"kind":"session"')


def test_colour(box):
    box.session().exchange("Hello")
    assert "\x1b[" in shown_on_terminal(box, "cc-cat -a")
    assert "\x1b[" not in shown_on_terminal(box, "cc-cat -a", NO_COLOR="1")
    assert "\x1b[" not in shown_on_terminal(box, "cc-cat -a --color never")
    assert "\x1b[" not in box.run("cc-render -a").out
    assert "\x1b[" in box.run("cc-render -a --color always", env={"NO_COLOR": "1"}).out


def test_only_long_output_that_is_not_live_is_paged(box):
    session, pager = box.session().exchange("Hello"), "sed s/^/paged:/"
    assert "paged:" not in shown_on_terminal(box, "cc-cat -a", PAGER=pager)
    session.exchange("line\n" * 50, "The end")
    assert "paged:" in shown_on_terminal(box, "cc-cat -a", PAGER=pager)
    assert "paged:" in shown_on_terminal(box, "cc-cat -a > records; cc-render < records", PAGER=pager)
    assert "paged:" not in shown_on_terminal(box, "cc-cat -a --no-pager", PAGER=pager)
    assert "The end" in shown_on_terminal(box, "cc-cat -a", PAGER="no-such-pager")
    live = box.terminal("cc-tail -f -a | cc-render", env={"PAGER": pager})
    live.wait_for("The end")
    assert "paged:" not in live.raw


def test_no_input(box):
    empty = box.run("cc-render", stdin="")
    assert empty.out + empty.err == ""
    assert "no input" in box.run("cc-render", status=2).err
