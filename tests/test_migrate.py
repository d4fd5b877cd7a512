import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from cctools.engine.migration import Migration
from cctools.engine.source import Source
from cctools.problems import UsageError
from tests.faults import at_each_step, forking, furnished, keeper, run_forked, story, tree  # noqa: F401
from tests.transcripts import folder_of, line_of, new_id


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def remember(box, project, text="Uses tabs", name="MEMORY.md"):
    path = folder_of(box.config, project) / "memory" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_it_must_be_told_what_to_do(box):
    furnished(box)
    (box.work / "file").touch()
    before, listed = tree(box.config), box.run("cc-ls").bytes
    for arguments, cause in {
        "--to /b": "no sessions named",
        "--to /b -p shop": "no sessions named",
        "@0": "--to DIR is needed",
        "@0 --to ''": "--to needs a directory",
        "--from '' --to /b": "--from needs a directory",
        "@0 --to $'/\\xff'": "not UTF-8",
        "@0 --to file": "not a directory",
        "@0 --to /b --turns 1": "copied whole",
        "--from /srv/sho --to /b": "no sessions in or below /srv/sho",
        "--from /srv --to /srv/": "the same directory",
        "@0 --from /x --to /b": "is not in /x",
    }.items():
        assert cause in box.run(f"cc-migrate {arguments}", status=2).err
    assert "no sessions named" in box.run("cc-migrate --to /b", stdin=listed, status=2).err
    with pytest.raises(UsageError, match="no sessions named"):
        Migration(Source(), "/b", move=True)
    assert box.run("cc-migrate - --to /b --move", stdin="").out == ""
    (record,) = box.records("cc-migrate @0 --to /b --move --dry-run")
    assert (record["status"], record["title"], record["copied"]) == ("planned", "Fix the cart", 4)
    assert tree(box.config) == before and not folder_of(box.config, "/b").exists()


def test_a_copy_is_a_whole_fork_that_counts_once(box):
    session = furnished(box, id="ffffffff-0000-4000-8000-000000000000")
    before, told, totals = tree(box.config), story(box), box.records("cc-stats")
    (copy,) = box.records("cc-migrate ffff --to /b")
    assert before.items() < tree(box.config).items()
    assert box.records("cc-stats") == totals
    assert set(box.values("project", "cc-cat --kind usage")) == {"/srv/shop"}
    assert {row.get("sessionId") for row in rows_of(copy["path"])} == {copy["session"], None}
    assert (box.config / "file-history" / copy["session"] / "abc@v1").read_text() == "# /srv/shop\n"
    (again,) = box.records("cc-migrate ffff --to /b")
    assert again["status"] == "present"
    assert again["session"] == copy["session"] == "7d80975d-7a62-5bd8-91c1-ff397bc2ddfd"  # In every release.
    session.exchange("The original goes on")
    assert box.values("copied", "cc-migrate ffff --to /b") == [1]
    with open(copy["path"], "ab") as file:
        file.write(line_of({"type": "custom-title", "customTitle": "Fix the cart"}))
    assert box.values("status", "cc-migrate ffff --to /b") == ["present"]
    session.exchange("Now both have")
    assert "is there already, and differs" in box.run("cc-migrate ffff --to /b", status=2).err
    shutil.rmtree(session.path.parent)
    assert story(box)[: len(told)] == told


def test_a_move_and_its_undoing(box):
    session = furnished(box)
    session.rewind.chmod(0o755)
    other = box.session("/b c").exchange("Was here first")
    before, told = tree(box.config), story(box, f"cc-cat {session.id}")
    for path in box.config.rglob("*"):
        os.utime(path, (1e9, 1e9))
    result = box.run(f"cc-migrate {session.id} --to '/b c' --move")
    assert not session.path.parent.exists() and other.path.exists()
    assert story(box, f"cc-cat {session.id}") == told
    assert box.values("project", "cc-ls") == ["/b c", "/b c"]
    assert min(path.stat().st_mtime for path in box.config.rglob("*") if session.id in str(path)) > 1.1e9
    moved = tree(folder_of(box.config, "/b c"))
    assert not any(b"srv" in data for data in moved.values())
    assert f"{other.path.parent}/{session.id}/tool-results/big.txt" in moved[session.path.name].decode()
    assert box.values("status", f"cc-migrate {session.id} --to '/b c' --move") == ["present"]
    box.run(result.err.partition("to undo: ")[2])
    assert tree(box.config) == before and session.rewind.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    "target, name",
    [
        ("/tmp/demo/my shop.v2_x", "-tmp-demo-my-shop-v2-x"),
        ("/x/日本語🌏", "-x------"),
        ("/" + "a" * 199, "-" + "a" * 199),
        ("/" + "a" * 200, "-" + "a" * 199 + "-b6ymvl"),
    ],
    ids=["spaces", "cjk", "200", "201"],
)
def test_the_folder_is_named_as_the_client_names_it(box, target, name):
    box.session().exchange("One")
    (record,) = box.records(f"cc-migrate @0 --to '{target}' --move")
    assert Path(record["path"]).parent == box.config / "projects" / name
    assert box.values("project", "cc-ls") == [target]


def test_a_link_is_resolved_and_the_clients_own_name_is_kept(box):
    box.session().exchange("One")
    (box.work / "link").symlink_to(box.home)
    (record,) = box.records("cc-migrate @0 --to link", env={"CLAUDE_CODE_PROJECT_DIR_NAME": "mine"})
    assert (record["project"], Path(record["path"]).parent.name) == (str(box.home), "mine")


@pytest.mark.parametrize("link", [None, "folder", "file"])
def test_a_target_that_is_the_source(box, link):
    session, new = furnished(box, "/x/日本"), "/y" if link else "/x/中国"
    told = story(box)
    if link == "folder":
        folder_of(box.config, new).symlink_to(session.path.parent)
    elif link:
        folder_of(box.config, new).mkdir()
        (folder_of(box.config, new) / session.path.name).symlink_to(session.path)
    box.run(f"cc-migrate {session.path} --to {new} --move")
    assert (box.values("project", "cc-ls"), story(box, "cc-cat --last 1")) == ([new], told)


def test_only_whole_paths_are_rewritten_and_never_contents(box):
    session = box.session("/a/app")
    session.prompt("See /a/app/x")
    session.reply("In /a/app", thinking="/a/app/x is it")
    same = ["ls /a/app2 /a/app.bak /a/app-old/x /z/a/app $HOME/a/app", r'ls "/a/app 2" /a/app\ 2 /a/appé']
    changed = ["cd /a/app&&ls /a/app/x", "X=/a/app:/a/app/b '/a/app' \"/a/app/c d\"\n(/a/app) file:///a/app"]
    for command in same + changed:
        session.bash(command, "/a/app/x")
    session.write("/a/app/x", "/a/app/x\n")
    session.edit("/a/app/x", "/a/app/x\n", "/a/app/x", "/a/app/y")
    session.read("/a/app2/x", '{"cwd":"/a/app"}\n')
    session.call("Glob", pattern="/a/app/**", path="/a/app")
    session.call("Grep", pattern="/a/app", path="/a/app 2")
    (record,) = box.records("cc-migrate @0 --to /n --move")
    inputs = box.values("input", "cc-cat")
    assert [each["command"] for each in inputs[:4]] == same + [c.replace("/a/app", "/n") for c in changed]
    assert inputs[4:] == [
        {"file_path": "/n/x", "content": "/a/app/x\n"},
        {"file_path": "/n/x", "old_string": "/a/app/x", "new_string": "/a/app/y"},
        {"file_path": "/a/app2/x"},
        {"pattern": "/n/**", "path": "/n"},
        {"pattern": "/a/app", "path": "/a/app 2"},
    ]
    for old, new in zip(session.rows, rows_of(record["path"]), strict=True):
        if "filePath" in old.get("toolUseResult", {}):
            old["toolUseResult"]["filePath"] = "/n/x"
        assert new == old | {"cwd": "/n"} or new["message"]["content"][0]["type"] == "tool_use"


def test_a_command_keeps_its_meaning(box):
    session = box.session("/a")
    new = "/it's my $5 (x)"
    session.bash("""echo /a/b '/a' "/a/c d" x=/a""", "")
    session.bash("cat > /a/x <<'EOF' && ls /a\nroot = /a\nit's\nEOF\nls /a", "")
    before = tree(box.config)
    (undo,) = box.values("undo", f"cc-migrate @0 --to {shlex.quote(new)} --move")
    echo, cat = (each["command"] for each in box.values("input", "cc-cat"))
    assert box.run(echo).out == f"{new}/b {new} {new}/c d x={new}\n"
    bare = r"/it\'s\ my\ \$5\ \(x\)"
    assert cat == f"cat > {bare}/x <<'EOF' && ls {bare}\nroot = /a\nit's\nEOF\nls {bare}"
    box.run(undo)
    assert tree(box.config) == before


def test_all_other_bytes_stay(box):
    session = box.session("/a/é").exchange("One")
    signed = r'{"type":"thinking","thinking":"\/a\/\u00e9 \ud83d","signature":"c2ln\u003d"}'
    lines = [
        '\ufeff{ "type" : "x", "n": 123456789012345678901234567890, "f": 1.50, "cwd" : HERE }\r\n',
        '{"type":"x","n":123456789012345678901234567890,"cwd":HERE}\n',
        '{"type":"assistant","cwd":HERE,"message":{"content":[' + signed + "]}}\n",
        '{"type":"user","cwd":"/a/é","mess{"type":"x","cwd":"/a/é"}\n\0\0\n\n[1]\n',
        '{"type":"x","cwd":"/a/é","cwd":"/a/é"}\n{"type": "mode",  "t": "\\u0041\u2028"}\n',
        '{"cwd":HERE,"torn":"no"}\n{"cwd":"/a/é","torn":"ye',
    ]
    session.append(b'{"cwd":"/a/\xc3\xa9","bad":"\xff"}\n')
    start = session.path.read_bytes().replace("/a/é".encode(), b"/n", 2)
    session.append("".join(lines).replace("HERE", r'"\/a/\u00e9"').encode())
    (path,) = box.values("path", "cc-migrate @0 --to /n --move")
    assert Path(path).read_bytes() == start + "".join(lines).replace("HERE", '"/n"').encode()


def test_a_workspace_with_its_projects_and_memory(box):
    old, new = f"{box.home}/app", f"{box.home}/new"
    Path(new, "docs").mkdir(parents=True)
    furnished(box, old).read(f"{old}/web/x", "x")
    flat = box.session(f"{old}/web/ui").exchange("Below")
    flat.agent("Look", flat=True)
    box.session(f"{old}-web").exchange("A sibling")
    for project in (old, f"{old}/docs", f"{old}-web"):
        remember(box, project)
    before, told = tree(box.config), story(box)
    assert len(box.records(f"cc-migrate --from {old} --to {new} --move --dry-run")) == 4
    assert tree(box.config) == before
    records = box.records(f"cc-migrate --from {old} --to {new} --move")
    assert set(box.values("project", "cc-ls")) == {new, f"{new}/web/ui", f"{old}-web"}
    assert story(box) == told
    assert {path.parent for path in box.config.glob("projects/*/memory")} == {
        folder_of(box.config, project) for project in (new, f"{new}/docs", f"{old}/docs", f"{old}-web")
    }
    (undo,) = {record["undo"] for record in records if record["action"] == "move"}
    box.run(undo)
    shutil.rmtree(folder_of(box.config, f"{new}/docs"))
    assert tree(box.config) == before
    box.run(f"cc-migrate --from {old} --to {new}")
    assert before.items() < tree(box.config).items()
    assert box.values("calls", f"cc-ls -p {new}/web/ui") == [1]


def test_last_counts_within_the_workspace(box):
    for day, project in enumerate(["/a/x", "/a/y", "/other"], 1):
        box.session(project, start=f"2026-03-0{day}T09:00:00Z").exchange("One")
    assert box.values("project", "cc-migrate --from /a --to /n --last 1") == ["/n/y"]


def test_an_id_that_is_a_path_is_refused(box):
    box.session(path=box.work / "sent.jsonl", id="../../../out").exchange("One")
    for command in ("cc-backup sent.jsonl --to usb", "cc-migrate sent.jsonl --to /n --move"):
        assert "cannot name a file" in box.run(command, status=2).err
    assert not tree(box.config) and list(tree(box.work)) == ["sent.jsonl"]


def test_undoing_leaves_the_targets_own_sessions(box):
    for project in ("/a", "/a/x", "/a/v2"):
        box.session(project).exchange("One")
    before = tree(box.config)
    undo = box.run("cc-migrate --from /a --to /a/v2 --move").err.partition("to undo: ")[2]
    box.run("cc-migrate --from /a --to /a/v2 --move")
    assert sorted(box.values("project", "cc-ls")) == ["/a/v2", "/a/v2", "/a/v2/x"]
    box.run(undo)
    assert tree(box.config) == before


def test_a_live_session_and_a_clash_are_refused_and_the_rest_is_done(box):
    live, clashing, fine = (box.session("/a").exchange(name) for name in ("Live", "Clashing", "Fine"))
    live.go_live()
    there = box.session("/b", id=clashing.id).exchange("Another")
    memory = [remember(box, "/a"), remember(box, "/b", "Uses spaces"), remember(box, "/a", name="more.md")]
    before = {path: path.read_bytes() for path in (live.path, clashing.path, there.path, *memory)}
    result = box.run("cc-migrate --from /a --to /b --move", status=2)
    statuses = {record.get("title"): record["status"] for record in result.records}
    assert statuses == {"Live": "refused", "Clashing": "refused", "Fine": "done", None: "refused"}
    assert '"Live": it is live' in result.err and "merge them by hand" in result.err
    assert before == {path: path.read_bytes() for path in before} and not fine.path.exists()
    assert (folder_of(box.config, "/b") / "memory/more.md").exists()
    box.run(f"cc-migrate {live.id} --to /c", status=2)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_fork_keeps_the_outputs_that_it_shares(box, order):
    session = furnished(box)
    sessions = [session, session.fork()]
    for index in order:
        box.run(f"cc-migrate {sessions[index].id} --to /n{index} --move")
        for each in sessions:
            assert box.records(f"cc-grep 'very end' {each.id}")
    assert f"-n1/{sessions[1].id}/tool-results/big.txt" in next(box.config.glob("*/-n1/*.jsonl")).read_text()


def test_a_fork_that_is_refused_keeps_them_too(box):
    fork = furnished(box).fork()
    fork.go_live()
    box.run("cc-migrate --from /srv --to /n --move", status=2)
    assert box.records(f"cc-grep 'very end' {fork.id}")


@pytest.mark.parametrize("deleted", ["nothing", "output", "session"])
def test_a_moved_session_shows_once_with_an_archive(box, deleted):
    session = furnished(box)
    told, archive = story(box), Path(box.values("path", "cc-backup")[0])
    kept = set(tree(archive).values())
    if deleted == "output":
        session.output.unlink()
    elif deleted == "session":
        shutil.rmtree(session.path.parent)
        shutil.rmtree(session.rewind.parent)
    box.run("cc-migrate --from /srv --to /n --move")
    assert story(box, "cc-cat --no-archive") == told and session.rewind.exists()
    assert kept < set(tree(archive).values())
    for _ in range(2):
        assert (box.values("project", "cc-ls"), story(box)) == (["/n/shop"], told)
        assert box.values("cwd", "cc-cat") == []
        shutil.rmtree(box.config / "projects", ignore_errors=True)


@pytest.mark.parametrize("flags", ["", "--no-archive"])
def test_what_is_left_of_an_old_session_moves_once_with_an_archive(box, flags):
    session = box.session("/a")
    session.agent("Warm up", flat=True)
    session.path.write_bytes(b"")
    memory = remember(box, "/a")
    archive = Path(box.values("path", "cc-backup")[0])
    box.run(f"cc-migrate --from /a --to /n --move {flags}")
    assert not memory.exists()
    for _ in range(2):
        assert box.values("project", "cc-cat --kind title") == ["/n"]
        box.run("cc-backup")
    assert [path.parent.name for path in archive.rglob("agent-*.jsonl")] == ["-n"]


def test_a_session_begun_above_its_work_and_its_config_dir(box):
    session, work = box.session(box.root), f"{box.root}/shop"
    paths = [f"{work}/cart.py", f"{box.config}/plans/a.md"]
    for path in paths:
        session.read(path, "x")
    box.run(f"cc-migrate @0 --to {work} --move")
    assert (box.values("detail", "cc-cat"), box.values("project", "cc-ls")) == (paths, [work])


def test_a_file_from_elsewhere_is_taken_in(box):
    session = box.session(path=box.work / "sent.jsonl", id=new_id()).exchange("From a colleague")
    box.run("cc-migrate sent.jsonl --to /n")
    assert box.values("project", "cc-ls") == ["/n"] and session.path.exists()


@pytest.mark.parametrize("event", ["os.fsync", "os.rename"])
def test_a_source_that_changes_meanwhile_is_not_removed(box, event):
    session = furnished(box)
    words = ["cc-migrate", session.id, "--to", "/n", "--move"]
    line, pending = line_of(session.make("user", message={"content": "Just in time"})), [event]

    def write(name, _):
        if name in pending:
            pending.clear()
            session.append(line)

    assert run_forked(box, words, write) == 2
    assert session.path.exists() and session.output.exists()
    assert run_forked(box, words) == 0
    assert box.values("project", "cc-grep 'in time'") == ["/n"] and not session.path.exists()


def test_what_does_not_read_back_is_not_trusted(box):
    session = box.session().exchange("One")
    before = tree(box.config)

    def damage(event, arguments):
        if event == "os.chmod":
            os.truncate(arguments[0], 10)

    assert run_forked(box, ["cc-migrate", session.id, "--to", "/n", "--move"], damage) == 2
    assert tree(box.config) == before


def test_a_write_that_fails_half_way(box):
    furnished(box).exchange("x" * 9000)
    before = tree(box.config)
    assert "File too large" in box.run("ulimit -f 4; cc-migrate @0 --to /n --move", status=2).err
    assert tree(box.config) == before and not folder_of(box.config, "/n").exists()


@pytest.mark.parametrize(
    "arguments, fault",
    [("ID --to /n", "kill"), ("ID --to /n --move", "full"), ("--from /a --to /n --move", "kill")],
)
def test_a_run_that_stops_at_any_step_is_finished_by_the_next(box, arguments, fault):
    session = furnished(box, "/a")
    remember(box, "/a")
    if "--from" in arguments:
        box.run("cc-backup")
    (box.root / "xdg").mkdir(exist_ok=True)
    words = ["cc-migrate", *arguments.replace("ID", session.id).split()]
    put_back, before = keeper(box.config, box.root / "xdg"), tree(box.config)
    totals = box.run("cc-stats --by model").bytes
    box.run(shlex.join(words))
    after = tree(box.config)
    for _ in at_each_step(box, words, fault, put_back):
        now = tree(box.config).items()
        for part in (session.id, "memory"):
            wholes = ({item for item in files.items() if part in item[0]} for files in (before, after))
            assert any(whole and whole <= now for whole in wholes)
        run_forked(box, ["cc-stats", "-a", "--by", "model"])
        assert (box.root / "forked.out").read_bytes() == totals
        assert run_forked(box, words) == 0
        assert tree(box.config) == after


def test_a_list_that_no_longer_shows_a_half_moved_session(box):
    session = furnished(box, "/a")

    def kill(event, arguments):
        if event == "os.remove" and arguments[0] == str(session.path):
            os._exit(9)

    assert run_forked(box, ["cc-migrate", session.id, "--to", "/longer", "--move"], kill) == 9
    box.run("cc-migrate - --to /longer --move", stdin="")
    assert not session.path.parent.exists()


def test_on_a_terminal(box):
    ids = [box.session("/a").exchange(title).id for title in ("First \x1b[2J", "Second")]
    terminal = box.terminal(f"cc-migrate {' '.join(ids)} --to ~ --move", columns=140)
    assert terminal.finish() == 0
    assert f"Moved  {ids[1][:8]}  Second\n  /a → ~ · 1 file" in terminal.screen
    assert f"Undo: cc-migrate {' '.join(sorted(ids))} --to /a --move" in terminal.screen
    assert "\x1b[2J" not in terminal.raw
