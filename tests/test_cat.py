"""What a transcript's rows become."""

import json

import pytest

from tests.transcripts import MODEL, line_of, new_id, usage


def spoken(box, arguments="-a"):
    return [(r["kind"], r["text"]) for r in box.records(f"cc-cat {arguments} --kind prompt,reply")]


def test_each_record_stands_alone(box):
    session = box.session()
    prompt = session.prompt("List the files")
    session.cwd = "/srv/shop/src"
    call = session.bash("ls", "a.py", seconds=3)
    title, first, *rest = box.records("cc-cat -a")
    place = {"session": session.id, "project": "/srv/shop", "branch": "main", "turn": 1}
    assert (title["kind"], title["text"], title["path"]) == ("title", "List the files", str(session.path))
    assert first == {
        "kind": "prompt",
        "ts": "2026-03-02T09:00:00.000Z",
        **place,
        "id": prompt["uuid"],
        "text": "List the files",
    }
    by_kind = {record["kind"]: record for record in rest}
    place |= {"cwd": "/srv/shop/src", "id": call, "tool": "Bash"}
    assert by_kind["call"].items() >= (place | {"detail": "ls", "input": {"command": "ls"}}).items()
    assert by_kind["result"].items() >= (place | {"status": "ok", "text": "a.py", "ms": 3000}).items()
    assert all(line.startswith('{"kind":"') for line in box.run("cc-cat -a").out.splitlines())


def test_only_what_a_person_typed_is_a_prompt(box):
    session = box.session()
    session.prompt("<ide_opened_file>a.py</ide_opened_file>Why does <system-reminder> show?")
    session.prompt(
        "<command-message>go</command-message><command-name>/go</command-name><command-args>far</command-args>"
    )
    session.prompt("The expanded command", isMeta=True)
    session.prompt("<bash-input>ls</bash-input>")
    session.prompt("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>")
    session.prompt("<task-notification>done</task-notification>")
    session.prompt("[Request interrupted by user]")
    session.prompt("So far we", isCompactSummary=True)
    session.row("attachment", attachment={"type": "queued_command", "prompt": "and this"})
    session.prompt([{"type": "image", "source": {"data": "QUJD"}}, {"type": "text", "text": "See?"}])
    prompts = box.records("cc-cat -a --kind prompt")
    assert [(r["turn"], r["text"]) for r in prompts] == list(
        enumerate(["Why does <system-reminder> show?", "/go far", "!ls", "and this", "[image]\nSee?"], 1)
    )
    assert box.values("topic", "cc-cat -a") == ["injected", "shell", "notification", "interrupt", "summary"]
    assert "QUJD" not in box.run("cc-cat -a").out


def test_results_pair_by_id_and_tell_how_a_call_ended(box):
    session = box.session()
    session.prompt("Go")
    calls = [session.call(tool, command="x") for tool in ("Bash", "Read", "Edit", "Grep")]
    session.result(calls[3], "stopped", error=True, toolCallEnded="stopped_during_run")
    session.deny(calls[2])
    session.result(calls[1], "No such file", error=True)
    session.result(calls[0], "fine")
    results = box.records("cc-cat -a --kind result")
    assert [(r["tool"], r["status"], r["ms"]) for r in results] == [
        ("Grep", "interrupted", 1000),
        ("Edit", "denied", 3000),
        ("Read", "error", 5000),
        ("Bash", "ok", 7000),
    ]


def test_an_edit_has_its_diff_and_line_counts(box):
    session = box.session()
    session.edit("/srv/shop/a.py", "a\nb\nc\n", "b\n", "x\n++y\n")
    session.write("/srv/shop/b.py", "1\n2\n3\n")
    edit, write = box.records("cc-cat -a --kind result")
    assert (edit["added"], edit["removed"], edit["diff"]) == (2, 1, "@@ -1,3 +1,4 @@\n a\n-b\n+x\n+++y\n c")
    assert (write["added"], write["removed"]) == (3, 0)


def test_a_moved_output_is_read_whole_but_never_from_the_path_it_names(box):
    session = box.session()
    (session.side / "tool-results").mkdir(parents=True)
    (session.side / "tool-results/big.txt").write_text("start\nneedle at the end")
    outside = box.work / "x/tool-results/private.txt"
    outside.parent.mkdir(parents=True)
    outside.write_text("private")
    session.bash("cat", f"<persisted-output>\nSaved to: /gone/{session.id}/tool-results/big.txt\nstart")
    session.bash("cat", preview := f"<persisted-output>\nSaved to: {outside}\n")
    assert box.values("text", "cc-cat -a --kind result") == ["start\nneedle at the end", preview]
    assert box.values("tool", "cc-grep -a 'needle at'") == ["Bash"]


@pytest.mark.parametrize("layout", ["folder", "flat", "inline", "progress"])
def test_sub_agents_stand_under_the_call_that_launched_them(box, layout):
    session = box.session()
    session.exchange("One").prompt("Two")
    agent = session.agent("Look for it", flat=layout == "flat")
    agent.reply("It is here")
    if layout in ("inline", "progress"):
        agent.path.unlink()
        for row in agent.rows:
            if layout == "inline":
                session.append({name: value for name, value in row.items() if name != "agentId"})
            else:
                data = {"type": "agent_progress", "agentId": agent.name, "message": row}
                session.row("progress", data=data, parentToolUseID=agent.launch)
    session.join(agent)
    session.exchange("Three")
    records = [r for r in box.records("cc-cat -a --turns 2") if r["kind"] not in ("usage", "title")]
    assert [(r["kind"], r.get("parent")) for r in records] == [
        ("prompt", None),
        ("call", None),
        ("note", agent.launch),
        ("reply", agent.launch),
        ("result", None),
    ]
    assert {r["session"] for r in records} == {session.id}
    assert not box.values("agent", "cc-cat -a --no-agents")


def test_a_session_of_which_only_a_sub_agent_is_left_exists(box):
    session = box.session()
    for _ in range(5):
        session.agent("Warmup", flat=True)
    session.agent("Count the tests", flat=True).reply("Twelve")
    session.path.unlink()
    assert [(r["session"], r["title"]) for r in box.records("cc-ls")] == [(session.id, "Count the tests")]
    assert spoken(box) == [("reply", "Twelve")]


@pytest.mark.parametrize("marked", [True, False])
def test_copied_history_appears_once_but_a_fork_alone_is_whole(box, marked):
    original = box.session(id="1" + new_id()[1:]).exchange("Shared", "Yes")
    fork = original.fork(marked)
    if not marked:  # With nothing else to go by, the smaller id is the original.
        fork.path = fork.path.rename(fork.path.with_name(f"f{fork.id[1:]}.jsonl"))
    fork.exchange("Own", "Sure")
    owners = [(r["text"], r["session"], r["turn"]) for r in box.records("cc-cat -a --kind prompt")]
    assert owners == [("Shared", original.id, 1), ("Own", fork.path.stem, 2)]
    assert box.values("text", f"cc-cat {fork.path.stem} --kind prompt") == ["Shared", "Own"]
    assert box.values("requests", "cc-stats -a --by day") == [2]


def test_repeated_rows_go_and_repeated_text_stays(box):
    session = box.session().exchange("again").exchange("again")
    session.append(session.path.read_bytes())
    assert spoken(box) == [("prompt", "again"), ("reply", "Done.")] * 2


def test_an_api_error_is_a_note_and_no_reply(box):
    session = box.session()
    session.exchange("Hi", "API Error: 529", model="<synthetic>", isApiErrorMessage=True, used=usage(0, 0))
    kinds = [(r["kind"], r.get("topic")) for r in box.records("cc-cat -a")]
    assert kinds[2] == ("note", "error")
    assert not {"reply", "usage"} & dict(kinds).keys()


def test_stream_json_takes_its_totals_from_the_closing_row(box):
    message = {
        "id": "msg_1",
        "model": MODEL,
        "content": [{"type": "text", "text": "Hi"}],
        "usage": usage(7, 1),
    }
    rows = [
        {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/srv/shop", "uuid": new_id()},
        {"type": "assistant", "session_id": "s", "message": message, "uuid": new_id()},
        {"type": "result", "session_id": "s", "modelUsage": {MODEL: {"inputTokens": 7, "outputTokens": 90}}},
    ]
    (reply,) = box.records("cc-cat --kind reply", rows)
    assert (reply["session"], reply["project"], reply["turn"], reply["text"]) == ("s", "/srv/shop", 1, "Hi")
    (stat,) = box.records("cc-stats --by model", rows)
    assert (stat["requests"], stat["input_tokens"], stat["output_tokens"]) == (1, 7, 90)


def test_a_resumed_run_counts_only_its_own_tokens(box):
    own, with_earlier = ({MODEL: {"inputTokens": count, "outputTokens": count}} for count in (7, 900))
    closing = {"type": "result", "session_id": "s", "modelUsage": with_earlier}
    rows = [closing | {"uuid": new_id(), "model_usage_since_last_result": step} for step in (own, {}, own)]
    assert box.values("output_tokens", "cc-stats --by model", rows + rows) == [14]


def test_flat_messages(box):
    rows = [{"role": role, "content": "ok", "timestamp": 1772442000} for role in ("user", "assistant") * 2]
    records = box.records("cc-cat --kind prompt,reply", rows)
    assert [(r["kind"], r["turn"]) for r in records] == [
        ("prompt", 1),
        ("reply", 1),
        ("prompt", 2),
        ("reply", 2),
    ]
    assert records[0]["ts"] == "2026-03-02T09:00:00.000Z"


def test_audit_lines(box):
    line = {"ts": "2026-03-07T22:15:01Z", "session": "abc", "tool": "Bash", "detail": "make", "cwd": "/p"}
    (box.work / "log.jsonl").write_text(f"{json.dumps(line)}\n{json.dumps(line | {'exit_code': 2})}\n")
    assert box.values("detail", "cc-cat log.jsonl") == ["make", "make"]
    assert box.values("status", "cc-cat log.jsonl") == ["ok", "error"]


def test_the_prompt_log_with_its_pastes(box):
    (box.config / "paste-cache").mkdir()
    (box.config / "paste-cache/ab12.txt").write_text("a long paste")
    line = {"display": "See [Pasted text #1 +9 lines]", "timestamp": 1772442000000, "project": "/srv/shop"}
    pastes = {"pastedContents": {"1": {"contentHash": "ab12"}}, "sessionId": "s"}
    (box.config / "history.jsonl").write_bytes(line_of(line | pastes) + line_of(line | {"project": "/b"}))
    prompts = box.records("cc-cat --prompt-log --kind prompt")
    assert [(r["text"], r["project"]) for r in prompts] == [
        ("See a long paste", "/srv/shop"),
        ("See [Pasted text #1 +9 lines]", "/b"),
    ]


def test_unknown_kinds_and_fields_pass_through(box):
    rows = [{"kind": "weather", "sky": "blue"}, {"kind": "prompt", "text": "hi", "mood": [1]}]
    assert box.records("cc-cat", rows) == rows


def test_a_mistyped_kind_is_refused(box):
    assert "try prompt" in box.run("cc-cat -a --kind promt", status=2).err
