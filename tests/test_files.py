"""cc-files: what was done to each file, the largest on disk, and one file's log."""

AUDIT = [
    {
        "ts": f"2026-03-02T09:00:0{second}Z",
        "session": "s",
        "cwd": "/p",
        "tool": tool,
        "detail": detail,
        **more,
    }
    for second, (tool, detail, more) in enumerate(
        [
            ("Read", "/p/a", {}),
            ("Edit", "/p/a", {}),
            ("Edit", "/p/a", {"status": "error"}),
            ("Bash", "ls", {"status": "denied"}),
        ]
    )
]


def names(box, pipeline, **options):
    return [path.rpartition("/")[2] for path in box.values("path", pipeline, **options)]


def test_lines_add_up_across_sessions_and_sub_agents(box):
    first, second = box.session(), box.session(start="2026-03-03T09:00:00Z")
    first.write("/srv/shop/a", "1\n2\n3\n")
    first.read("/srv/shop/a", "1\n2\n3\n")
    first.result(first.call("Edit", file_path="/srv/shop/a", old_string="1", new_string="x"), error=True)
    first.deny(first.call("Write", file_path="/srv/shop/refused", content="x"))
    first.call("Write", file_path="/srv/shop/pending", content="x")
    agent = second.agent("Change it")
    agent.edit("/srv/shop/a", "1\n2\n3\n", "2\n", "two\n2b\n")
    edits = [{"old_string": "1", "new_string": "one"}, {"old_string": "3\n", "new_string": ""}]
    agent.result(agent.call("MultiEdit", file_path="./a", edits=edits))
    (file,) = box.records("cc-files -a")
    figures = [file[name] for name in ("reads", "edits", "added", "removed", "last_edit_lines", "sessions")]
    assert figures == [1, 3, 6, 3, 3, 2]
    assert (file["path"], file["session_ids"]) == ("/srv/shop/a", [first.id, second.id])
    assert box.records("cc-tools -a | cc-files | cc-files") == [file]


def test_notebooks_and_a_write_that_changes_nothing(box):
    session = box.session()
    for mode, old, new in (("replace", "a\nb", "a\nc\nd"), ("insert", None, "e"), ("delete", "e", "unused")):
        call = session.call("NotebookEdit", notebook_path="/n.ipynb", new_source=new, edit_mode=mode)
        session.result(call, outcome={"old_source": old, "edit_mode": mode})
    outcome = {"type": "update", "content": "same\n", "structuredPatch": []}
    session.result(session.call("Write", file_path="/same", content="same\n"), outcome=outcome)
    changes = [(file["edits"], file.get("added"), file.get("removed")) for file in box.records("cc-files -a")]
    assert changes == [(3, 3, 2), (1, None, None)]


def test_order_count_and_the_flag_for_large_edits(box):
    session = box.session()
    session.write("/srv/shop/limit", "x\n" * 500)
    session.write("/srv/shop/over", "x\n" * 501)
    session.read("/srv/shop/read", "x\n")
    assert [file.get("large_edit") for file in box.records("cc-files -a")] == [True, None, None]
    assert names(box, "cc-files -a --changed --sort path") == ["limit", "over"]
    assert names(box, "cc-files -a --sort time -n 2") == ["read", "over"]
    rows = box.run("cc-files -a | cc-render").out.splitlines()[1:4]
    assert [("█" in row, row.endswith("!")) for row in rows] == [(True, True), (True, False), (False, False)]
    assert "needs --largest" in box.run("cc-files -a --sort bytes", status=2).err


def test_audit_lines_tell_counts_and_no_lines(box):
    (file,) = box.records("cc-files", AUDIT)
    assert (file["reads"], file["edits"], "added" in file) == (1, 1, False)


def test_a_file_is_archived_if_all_its_sessions_are(box):
    old, new = box.session(), box.session()
    for session, name in ((old, "both"), (old, "old"), (new, "both")):
        session.write(f"/srv/shop/{name}", "x\n")
    box.run("cc-backup")
    old.path.unlink()
    assert [file.get("archived") for file in box.records("cc-files -a | cc-files --sort path")] == [
        None,
        True,
    ]


def test_largest(box):
    contents = {"long": "x\n" * 30 + "end", "wide": "x" * 200, "binary": "\0" * 300, "ignored": "x" * 400}
    for name, content in (contents | {"dist/built": "x" * 500}).items():
        (box.work / name).parent.mkdir(exist_ok=True)
        (box.work / name).write_text(content)
    (box.work / "link").symlink_to("ignored")
    assert names(box, "cc-files --largest") == ["ignored", "binary", "wide", "long"]
    box.session(box.work).write(f"{box.work}/long", "x\n")
    box.session(box.home).bash("ls")
    (box.home / "other").write_text("x" * 600)
    box.run("git init -q . && echo ignored > .git/info/exclude")
    files = box.records("cc-files --largest")
    assert [(file["bytes"], file.get("lines"), file["edits"]) for file in files] == [
        (500, 1, 0),
        (300, None, 0),
        (200, 1, 0),
        (63, 31, 1),
    ]
    assert names(box, "cc-files --largest --sort lines -n 1") == ["long"]
    assert names(box, "cc-files --largest --changed") == ["long"]
    assert names(box, "cc-files -a --largest -n 2") == ["other", "built"]


def test_the_log_is_in_time_order_with_each_prompt(box):
    early, late = box.session(), box.session(start="2026-03-02T10:00:00Z")
    early.prompt("Create it")
    early.write("/srv/shop/src/a.py", "one\n")
    late.prompt("Delegate it")
    late.agent("Rename").edit("/srv/shop/src/a.py", "one\n", "one", "two")
    late.write("/srv/shop/lib/a.py", "other\n")
    early.wait(7200)
    early.prompt("Once more")
    early.deny(early.call("Write", file_path="/srv/shop/src/a.py", content="no"))
    early.edit("/srv/shop/src/a.py", "two\n", "two", "three")
    log = box.records("cc-files -a --log src/a.py")
    assert [(change["session"], change["prompt"], change["diff"].split("\n")[-1]) for change in log] == [
        (early.id, "Create it", "+one"),
        (late.id, "Delegate it", "+two"),
        (early.id, "Once more", "+three"),
    ]
    assert box.records("cc-cat -a | cc-files --log /srv/shop/src/a.py") == log
    text = box.run("cc-files -a --log src/a.py -n 1 | cc-render").out
    assert f"11:00:07 · {early.id[:8]} · turn 2 · Edit · +1 −1\n» Once more\n" in text
    assert "ambiguous, 2 files" in box.run("cc-files -a --log a.py", status=2).err
    assert "no changes to ./a.py" in box.run("cc-files -a --log ./a.py").err
