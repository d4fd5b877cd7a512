"""Where input comes from, and what the selection flags mean."""

from datetime import UTC, datetime, timedelta

import pytest


def prompts(box, arguments, **options):
    return box.values("text", f"cc-cat --kind prompt {arguments}", **options)


@pytest.fixture
def sessions(box):
    shop = box.session("/srv/shop", id="aa" + "1" * 34, start="2026-03-01T10:00:00Z").exchange("s1")
    shop.wait(86400)
    shop.branch = "fix"
    shop.exchange("s2").exchange("s3")
    old = box.session("/srv/shop-old", id="aa" + "2" * 34, start="2026-03-03T23:30:00Z").exchange("o1")
    blog = box.session("/srv/blog", start="2026-03-05T10:00:00Z").exchange("b1").exchange("b2")
    return shop, old, blog


def test_operands(box, sessions):
    shop, old, blog = sessions
    assert prompts(box, "@0") == prompts(box, blog.id[:8]) == prompts(box, blog.path) == ["b1", "b2"]
    assert prompts(box, "@0 @1 @0") == ["o1", "b1", "b2"]
    assert prompts(box, old.path.parent) == ["o1"]
    assert prompts(box, box.config) == prompts(box, box.config / "projects") == prompts(box, "-a")
    assert prompts(box, f"- < {shop.path}") == ["s1", "s2", "s3"]
    assert prompts(box, f"<(cat {old.path} {blog.path})") == ["o1", "b1", "b2"]


@pytest.mark.parametrize(
    ("operand", "cause"),
    [("aa", "ambiguous"), ("@3", "no such session"), ("zz", "no such session"), ("./x", "No such file")],
)
def test_a_bad_operand_does_not_stop_the_others(box, sessions, operand, cause):
    result = box.run(f"cc-cat {operand} @1 --kind prompt", status=2)
    assert result.err.startswith(f"cc-cat: {operand}: ")
    assert cause in result.err
    assert [record["text"] for record in result.records] == ["o1"]


def test_an_empty_pipe_never_falls_back_to_the_history(box, sessions):
    result = box.run("cc-stats --by day", stdin="")
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert "-a" in result.err
    assert len(prompts(box, "-a", stdin="")) == len(prompts(box, "")) == 6


def test_where_the_history_is(box, sessions):
    assert prompts(box, f"-a --data-dir {box.config}", env={"CLAUDE_CONFIG_DIR": "/nowhere"})
    assert "/nowhere/projects" in box.run("cc-ls", env={"CLAUDE_CONFIG_DIR": "/nowhere"}, status=2).err
    box.run(f"cp -r {box.config} ~/.claude")
    assert len(prompts(box, "-a", env={"CLAUDE_CONFIG_DIR": None})) == 6
    assert len(prompts(box, f"-a --data-dir {box.config} --data-dir ~/.claude")) == 6


def test_an_empty_history_says_where_it_looked(box):
    assert str(box.config) in box.run("cc-ls").err


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-p shop", "s1 s2 s3"),
        ("-p sho", "s1 s2 s3 o1"),
        ("-p /srv/shop", "s1 s2 s3"),
        ("-p /srv", "s1 s2 s3 o1 b1 b2"),
        ("--branch fix", "s2 s3"),
        ("--since 2026-03-02", "s2 s3 o1 b1 b2"),
        ("--until 2026-03-03", "s1 s2 s3 o1"),
        ("--since 'Mar 3 2026 23:00' --until 'Mar 3 2026 23:45'", "o1"),
        ("--since '2026-03-04 01:00 +0200' --until '2026-03-03T23:45Z'", "o1"),
        ("--last 2", "o1 b1 b2"),
        ("--last 1 -p shop", "s1 s2 s3"),
        ("--last 1 --until 2026-03-01", "s1"),
        ("--turns 2", "s2 b2"),
        ("--turns 2-3", "s2 s3 b2"),
        ("--turns last", "s3 o1 b2"),
        ("--turns last:2 -p shop", "s2 s3"),
    ],
)
def test_selection_means_the_same_on_the_history_and_on_a_stream(box, sessions, flags, expected):
    assert prompts(box, f"-a {flags}") == expected.split()
    assert box.records(f"cc-cat -a | cc-cat {flags}") == box.records(f"cc-cat -a {flags}")


def test_days_are_local(box, sessions):
    assert prompts(box, "-a --since 2026-03-04 --until 2026-03-04", env={"TZ": "JST-9"}) == ["o1"]


def test_relative_times(box):
    for name, hours in (("old", 200), ("recent", 3), ("new", 0.5)):
        box.session(start=datetime.now(UTC) - timedelta(hours=hours)).exchange(name)
    assert prompts(box, "-a --since 90m") == ["new"]
    assert prompts(box, "-a --since 7d") == prompts(box, "-a --since yesterday") == ["recent", "new"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--since 03/04/2026", "ambiguous"),
        ("--since soonish", "not a time"),
        ("--since 'Mar 3 10:00 XYZ'", "not a time"),
        ("--since 7", "needs a unit"),
        ("--since 1d --until 2d", "later than"),
        ("--turns 5-3", "ends before"),
        ("--last x", "not a count"),
    ],
)
def test_a_selection_that_makes_no_sense_is_refused(box, flags, cause):
    assert cause in box.run(f"cc-cat -a {flags}", status=2).err


def test_a_dot_is_the_project_that_the_working_directory_is_in(box, sessions):
    (box.work / "src").mkdir()
    box.session(box.work).exchange("here")
    assert prompts(box, "-p .") == prompts(box, "-p .", cwd=box.work / "src") == ["here"]


def test_a_result_goes_with_its_call(box):
    box.session(start="2026-03-02T23:59:50Z").bash("sleep 60", seconds=60)
    assert box.values("kind", "cc-cat -a --until 2026-03-02 --kind call,result") == ["call", "result"]
    assert box.records("cc-cat -a --since 2026-03-03 --kind call,result") == []


def test_session_records_are_opened_with_the_range_they_were_selected_with(box, sessions):
    listed = "cc-ls -p shop --since 2026-03-02 --totals"
    assert box.values("text", f"{listed} | cc-cat --kind prompt") == ["s2", "s3"]
    assert box.values("requests", "cc-ls -n 2 | cc-stats --by month") == [3]


def test_a_stream_that_a_command_can_make_nothing_of_gets_a_message(box):
    result = box.run("cc-turns", [{"kind": "weather"}])
    assert (result.out, "weather" in result.err) == ("", True)
