"""cc-review as a filter and as a gate."""

import pytest

from tests.sample import write_sample
from tests.transcripts import line_of


def risky(box, project="/srv/shop"):
    session = box.session(project)
    session.prompt("Tidy up.")
    session.bash("git reset --hard")
    session.bash("rm -rf src/legacy")
    session.reply("Done.")
    return session


def test_the_default_is_this_projects_newest_session(box):
    risky(box)
    box.session(box.work).exchange("Hello.")
    result = box.run("cc-review")
    assert (result.out, result.err) == ("", "cc-review: checked 1 session and 0 calls: no findings\n")


def test_severity_hides_findings_but_not_from_the_gate(box):
    risky(box)
    result = box.run("cc-review -a --severity critical --fail-on warning", status=1)
    assert (result.out, result.err) == ("", "cc-review: checked 1 session and 2 calls: 1 warning, 1 info\n")
    assert box.values("rule", "cc-review -a --severity warning --fail-on CRITICAL") == ["discarded-work"]


@pytest.mark.parametrize("feed", ["cc-cat -a", "cc-tools -a", "cc-ls", "cat $CLAUDE_CONFIG_DIR/*/*/*.jsonl"])
def test_every_stream_gives_the_same_findings(box, feed):
    write_sample(box.config, box.home)
    risky(box)
    direct = box.values("id", "cc-review -a", env={"CCTOOLS_JOBS": "2"})
    assert len(set(direct)) == len(direct) >= 4
    assert sorted(box.values("id", f"{feed} | cc-review")) == sorted(direct)


def test_audit_lines(box):
    line = {"ts": "2026-03-02T09:00:00Z", "session": "s1", "cwd": "/srv/shop"}
    lines = [
        line | {"tool": "Read", "detail": "/srv/shop/.env"},
        line | {"tool": "Bash", "detail": "git push -f", "status": "denied"},
    ]
    assert box.values("text", "cc-cat | cc-review", lines) == ["Read of .env", "Force push (denied)"]


def test_the_hooks_log(box):
    event = {"hook_event_name": "PostToolUse", "session_id": "s1", "cwd": "/srv/shop", "tool_name": "Bash"}
    box.run("cc-hook", [event | {"tool_input": {"command": "git reset --hard"}, "tool_use_id": "toolu_1"}])
    assert box.values("call", "cc-cat --audit | cc-review") == ["toolu_1"]


@pytest.mark.parametrize("feed", ["true", "cc-turns -a", "cc-cat -a --kind prompt", "cc-cat -a --since 1h"])
def test_the_gate_fails_with_nothing_to_review(box, feed):
    risky(box)
    err = box.run(f"{feed} | cc-review --fail-on critical", status=2).err
    assert "nothing to review" in err
    assert err.endswith("checked 0 sessions and 0 calls\n")


def stream_json(**closing):
    message = {"id": "msg_1", "model": "m", "content": [{"type": "text", "text": "Done."}]}
    rows = [
        {"type": "system", "subtype": "init", "cwd": "/srv/shop"},
        {"type": "assistant", "message": message},
    ]
    rows += [{"type": "result", "subtype": "success", **closing}] if closing else []
    return [row | {"session_id": "run1"} for row in rows]


@pytest.mark.parametrize(
    "pipeline", ["cc-review --fail-on critical", "cc-cat | cc-review --fail-on critical"]
)
def test_a_dead_run_never_passes(box, pipeline):
    box.run(pipeline, stream_json(is_error=False))
    assert "run1 was cut short" in box.run(pipeline, stream_json(), status=2).err
    assert "run1 failed" in box.run(pipeline, stream_json(is_error=True), status=2).err
    assert "run1 failed" in box.run(pipeline, stream_json(subtype="error_max_turns"), status=2).err
    start, reply, end = stream_json(is_error=False)
    background = [start, reply, start | {"uuid": "again"}, end]
    assert "was cut short" in box.run(pipeline, background, status=2).err
    box.run(pipeline, [*background, end | {"uuid": "last"}])
    torn = b"".join(map(line_of, stream_json(is_error=False)))[:-20]
    assert "was cut short" in box.run(pipeline, torn, status=2).err


def test_a_dead_run_is_known_by_its_transcript(box):
    session, gate = box.session(), "cc-review -a --fail-on critical"
    session.prompt("Build it.", promptSource="sdk", entrypoint="sdk-cli")
    session.bash("make")
    assert "was cut short" in box.run(gate, status=2).err
    assert "was cut short" in box.run("cc-review -a").err
    session.reply("API Error: 529", model="<synthetic>", isApiErrorMessage=True, stop="stop_sequence")
    assert "failed" in box.run(gate, status=2).err
    session.prompt("Again.", promptSource="sdk", entrypoint="sdk-cli")
    session.reply("Built.")
    box.run(gate)


def test_a_closed_pipe_does_not_open_the_gate(box):
    risky(box)
    box.run("exec 3> >(:); wait $!; cc-review -a --fail-on warning >&3", status=1)


def test_findings_come_live(box):
    session = box.session().exchange("Hello.")
    live = box.start(f"cc-tail -f {session.id} | cc-review")
    session.prompt("Fix it.")
    session.bash("cat .env")
    live.wait_for("sensitive-read")
    session.write("/srv/shop/a.py", "x\n")
    session.bash("pytest", "1 failed", error=True)
    session.reply("Fixed.")
    live.wait_for("failing-tests")
    assert len(live.records) == 2


def test_the_view(box):
    session = risky(box)
    session.bash("git push -f \x1b]0;title\x07origin")
    terminal = box.terminal("cc-review -a", lines=40)
    assert terminal.finish() == 0
    assert (
        "WARNING   Hard reset\n          git reset --hard\n          discarded-work · Bash · turn 1"
        in terminal.screen
    )
    assert terminal.screen.endswith("checked 1 session and 3 calls: 1 critical, 1 warning, 1 info")
    assert "\x1b]" not in terminal.raw
