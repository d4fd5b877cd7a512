"""cc-tools: calls joined to their results, and the ways they are shown."""

import pytest
from wcwidth import wcswidth

from tests.histories import with_wrong_types, write_history
from tests.sample import write_sample
from tests.transcripts import usage


def outcomes(box, pipeline, **options):
    return [(tool.get("detail"), tool["status"]) for tool in box.records(pipeline, **options)]


def commit(box, folder, subject, when):
    env = {"GIT_COMMITTER_DATE": when, "GIT_AUTHOR_DATE": "2001-01-01T00:00:00Z"}
    git = "git -c user.name=tester -c user.email=tester@example.invalid"
    box.run(f"git init -q . && {git} commit -q --allow-empty -m '{subject}'", cwd=folder, env=env)


def test_parallel_and_out_of_order_results_pair_with_their_calls(box):
    session = box.session()
    first, second, _ = (session.call("Bash", command=name) for name in ("first", "second", "lost"))
    session.result(second, "two", error=True)
    session.result(first, "one")
    session.deny(session.call("Bash", command="refused"))
    tools = box.records("cc-tools -a")
    assert [(tool["detail"], tool["status"], tool.get("ms")) for tool in tools] == [
        ("second", "error", 2000),
        ("first", "ok", 4000),
        ("refused", "denied", 1000),
        ("lost", "pending", None),
    ]
    assert (tools[1]["text"], tools[1]["input"]) == ("one", {"command": "first"})
    assert tools[1]["ts"] == "2026-03-02T09:00:00.000Z"
    assert box.records("cc-cat -a | cc-tools | cc-tools") == tools
    backwards = outcomes(box, "cc-tools", stdin=box.records("cc-cat -a")[::-1])
    assert sorted(backwards) == sorted(outcomes(box, "cc-tools -a"))
    assert len(box.records("cc-cat -a --kind result | cc-tools")) == 3


def test_filters(box):
    session = box.session()
    session.bash("slow", seconds=11)
    session.bash("broken", error=True, seconds=10)
    session.deny(session.call("mcp__github__create_issue", title="refused"))
    session.call("Read", file_path="/lost")
    for flags, details in {
        "--tool bash,Read": ["slow", "broken", "/lost"],
        "--tool 'mcp__*'": ["refused"],
        "--tool 'github:*'": ["refused"],
        "--status denied,pending": ["refused", "/lost"],
        "--errors": ["broken"],
        "--slower-than 10s": ["slow"],
    }.items():
        assert box.values("detail", f"cc-tools -a {flags}") == details
    assert "no such tool calls" in box.run("cc-tools -a --tool Grep").err
    assert "no such status: 'bad'" in box.run("cc-tools -a --status bad", status=2).err
    assert "not a duration" in box.run("cc-tools -a --slower-than 10", status=2).err


def test_live_a_call_appears_when_it_ends(box):
    session = box.session()
    running = session.call("Bash", command="sleep 9")
    session.bash("quick")
    records, text = box.start("cc-tail -f -a | cc-tools"), box.start("cc-tail -f -a | cc-tools | cc-render")
    records.wait_for("quick")
    assert "sleep 9" not in records.out
    session.result(running, "awake")
    records.wait_for("awake")
    text.wait_for("sleep 9")
    assert [tool["status"] for tool in records.records] == ["ok", "ok"]
    assert text.out.count("DETAIL") == 1


def test_the_history_of_commands_is_whole_and_runs(box):
    session, long = box.session(), "echo " + "x" * 300
    session.bash("cat <<E\n\tindented\nE")
    session.bash(long, "Exit code 1\n$(echo injected)\necho injected", error=True)
    text = box.run("cc-tools -a --tool Bash | cc-render", env={"COLUMNS": "60"}).out
    assert "# 2 · 09:00:02 · 1.0s · ✗ Exit code 1" in text
    assert box.run("bash", stdin=text).out == f"\tindented\n{long[5:]}\n"
    session.bash("ls \x1b]0;hidden\x07\rok")
    assert r"ls \x1b]0;hidden\x07\rok" in box.run("cc-tools -a --tool Bash | cc-render").out


def test_the_flow_has_branches_failures_and_the_whole_sessions_tokens(box):
    session = box.session()
    session.prompt("Go")
    agent = session.agent("Look")
    agent.bash("inner", "Exit code 2\nno luck", error=True)
    session.join(agent)
    session.bash("outer")
    session.reply("Done.", used=usage(900, 0))
    for pipeline in ("cc-tools -a | cc-render --flow", "cc-cat -a | cc-render --flow"):
        text = box.run(pipeline).out
        assert "Started 2026-03-02 09:00 · 945 tokens · <$0.01 · 3 calls · 1 error" in text
        assert [line[:20].rstrip() for line in text.splitlines()[-4:]] == [
            "├─ ✓ Agent Explore:",
            "│  └─ ✗ Bash  inner",
            "│       Exit code 2:",
            "└─ ✓ Bash  outer",
        ]
    terminal = box.terminal("cc-tools --flow --errors")
    assert terminal.finish() == 0
    assert f"└─ Agent {agent.name}\n   └─ ✗ Bash  inner" in terminal.screen


def test_commits_of_the_sessions_time(box):
    for subject, clock in (("before", "08:59:59"), ("during", "09:00:30"), ("after", "09:10:00")):
        commit(box, box.work, subject, f"2026-03-02T{clock}Z")
    for start in ("2026-03-02T09:00:00Z", "2026-03-02T09:00:10Z"):
        session = box.session(box.work, start=start)
        session.bash("make", seconds=60)
    box.session(box.home).bash("in no repository")
    result = box.run("cc-tools -a --commits", env={"GIT_DIR": "/elsewhere"})
    commits = [record for record in result.records if record["kind"] == "commit"]
    assert [(c["text"], c["session"], c["ts"]) for c in commits] == [
        ("during", session.id, "2026-03-02T09:00:30.000Z")
    ]
    assert (result.err, len(result.records)) == ("", 4)
    assert box.records("cc-cat -a | cc-tools --commits") == result.records
    assert f"● {commits[0]['id'][:7]} during" in box.run("cc-tools -a --commits | cc-render --flow").out
    (box.bin / "git").unlink()
    result = box.run("cc-tools -a --commits")
    assert (result.err, len(result.records)) == ("", 3)


def test_a_commit_between_sessions_goes_to_the_one_before_unless_another_was_under_way(box):
    for subject, clock in (("between", "09:30:00"), ("below", "10:00:30")):
        commit(box, box.work, subject, f"2026-03-02T{clock}Z")
    (box.work / "sub").mkdir()
    sessions = []
    for folder, clock, seconds in (
        ("", "09:00", 600),
        ("", "09:01", 1),
        ("sub", "10:00", 60),
        ("", "11:00", 1),
    ):
        sessions.append(box.session(box.work / folder, start=f"2026-03-02T{clock}:00Z"))
        sessions[-1].bash("make", seconds=seconds)
    commits = [(each["text"], each["session"]) for each in box.records("cc-tools -a --commits")[4:]]
    assert commits == [("between", sessions[0].id), ("below", sessions[2].id)]


def test_pending_calls_come_last_however_they_are_read_and_are_shown_with_their_session(box):
    for day, name in enumerate(("one", "two"), 1):
        session = box.session(start=f"2026-03-0{day}T09:00:00Z")
        session.call("Bash", command=f"lost {name}")
        session.bash(name)
        session.write("/srv/shop/a", "1\n2\n")
    tools = box.records("cc-tools -a --tool Bash")
    assert [tool["detail"] for tool in tools] == ["one", "two", "lost one", "lost two"]
    assert box.records("cc-cat -a | cc-tools --tool Bash") == tools
    history = box.run("cc-render | grep '^[a-z]'", stdin=tools).out
    assert history.splitlines() == ["one", "lost one", "two", "lost two"]
    table = box.run("cc-tools -a | cc-render").out
    assert table.count("45 tokens · <$0.01") == 2
    assert table.endswith("6 calls · 0 errors · 2 pending · +4 −0\n")


def test_a_repositorys_settings_run_nothing(box):
    commit(box, box.work, "plain", "2026-03-02T09:00:00Z")
    box.script("marker", f"touch '{box.root}/ran'")
    signed = r"git cat-file commit HEAD | sed 's/^committer.*/&\ngpgsig -----BEGIN PGP SIGNATURE-----/'"
    box.run(
        f"touch file; git add file; git update-ref HEAD $({signed} | git hash-object -t commit -w --stdin)"
    )
    for setting in ("core.fsmonitor", "gpg.program", "core.pager", "diff.external"):
        box.run(f"git config {setting} {box.bin}/marker")
    box.run("git config log.showSignature true")
    box.session(box.work).bash("ls")
    assert box.values("text", "cc-tools -a --commits") == ["plain"]
    assert box.values("path", "cc-files --largest") == [f"{box.work}/file"]
    assert not (box.root / "ran").exists()
    box.run("git log", status=None)
    assert (box.root / "ran").exists()


@pytest.mark.parametrize("columns", [40, 60, 80, 160])
def test_the_views_fit_and_hold_no_control_characters(box, columns):
    session = write_sample(box.config, box.home)[0]
    session.write(f"{session.project}/日本語\x1b[31m/0m.md", "\x1b]0;title\x07\n" * 600)
    session.result(session.call("mcp__a\x1b[2J__" + "b" * 60, query="\x1b[2J"), "\x1b[2Jx" * 99, error=True)
    views = ["cc-tools -a", "cc-files -a", "cc-stats -a", "cc-stats -a --by tool", "cc-files -a --log 0m.md"]
    pipelines = [f"{view} | cc-render" for view in views] + ["cc-cat -a | cc-render --flow"]
    text = box.run("; ".join(pipelines), env={"COLUMNS": str(columns)}).out
    assert "\x1b" not in text
    assert [line for line in text.splitlines() if wcswidth(line) > columns] == []


COMMANDS = ["cc-tools", "cc-files", "cc-stats", "cc-stats --by day,tool", "cc-stats --by block,model"]


def test_every_way_of_reading_gives_the_same(box):
    write_history(box, 3)
    box.run("cc-cat -a > records")

    def output(source, **env):
        commands = [*COMMANDS, "cc-stats --by turn"]
        return box.run(";".join(f"{command} {source} | sort" for command in commands), env=env).out

    plain = output("-a", CCTOOLS_PREFILTER="0", CCTOOLS_JOBS="1")
    assert output("-a", CCTOOLS_JOBS="3") == plain == output("< records")


def test_wrong_types_never_crash(box):
    write_sample(box.config, box.home)
    made = [f"{command} -a" for command in (*COMMANDS, "cc-tools --tool Bash", "cc-files --log payments.py")]
    records = box.run(";".join(made)).bytes
    (box.work / "derived").write_bytes(b"".join(with_wrong_types(records, seed) for seed in range(20)))
    for path in box.config.rglob("projects/**/*.jsonl"):
        path.write_bytes(with_wrong_types(path.read_bytes(), 0))
    pipelines = [f"{command} {source} | cc-render" for command in COMMANDS for source in ("-a", "derived")]
    pipelines += ["cc-render derived", "cc-render --flow derived", "cc-files -a --recover payments.py"]
    assert "pytest" in box.run("; ".join(pipelines), status=None).out


def test_refusals_of_clients_that_do_not_mark_them_are_told_by_their_words(box):
    statuses = {
        "The user doesn't want to take this action right now.": "denied",
        "Claude requested permissions to write to /srv/shop/a, but you haven't granted it yet.": "denied",
        "Permission to use Bash with command rm a\nrm b has been denied.": "denied",
        "This command requires approval": "denied",
        "<tool_use_error>File is in a directory that is denied by your permission settings.": "denied",
        "PreToolUse:Bash hook error: not on Fridays": "denied",
        "cat: a: Permission denied": "error",
        "Exit code 1\nThis command requires approval": "error",
    }
    session = box.session()
    session.prompt("Go")
    for text in statuses:
        session.result(session.call("Bash", command="x"), text, error=True)
    assert box.values("status", "cc-tools -a") == list(statuses.values())
