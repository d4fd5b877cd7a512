import json
import os
import shutil
from pathlib import Path

import pytest

from tests.faults import at_each_step, forking, furnished, keeper, run_forked, story, tree  # noqa: F401
from tests.transcripts import folder_of, line_of

MARKER = "cctools-archive.json"


def back_up(box, arguments=""):
    return Path(box.values("path", f"cc-backup {arguments}")[0])


def archived(folder):
    return {name: data for name, data in tree(folder).items() if name != MARKER}


def clean_up(session):
    session.path.unlink()
    shutil.rmtree(session.side, ignore_errors=True)
    shutil.rmtree(session.config / "file-history" / session.id, ignore_errors=True)


def test_the_archive_is_a_private_copy_without_credentials(box):
    session = furnished(box)
    for name in (
        "history.jsonl",
        "paste-cache/a.txt",
        f"projects/{session.path.parent.name}/memory/MEMORY.md",
    ):
        (box.config / name).parent.mkdir(exist_ok=True)
        (box.config / name).write_text("{}\n")
    wanted = tree(box.config)
    for name in (".credentials.json", "settings.json", ".claude.json"):
        (box.config / name).write_text("secret")
    (session.side / "link").symlink_to(box.config / ".credentials.json")
    result = box.run("umask 0; cc-backup")
    archive = Path(result.records[0]["path"])
    assert archived(archive) == wanted
    assert "link: a link or a special file; left out" in result.err
    assert archive.is_relative_to(box.root / "xdg/data/cctools")
    assert {path.stat().st_mode & 0o777 for path in (archive, *archive.rglob("*"))} == {0o600, 0o700}
    assert json.loads((archive / MARKER).read_text()) == {"format": 1, "sources": [str(box.config)]}


def test_only_what_is_new_is_copied(box):
    session = furnished(box)
    archive = back_up(box)
    assert box.values("copied", "cc-backup") == [0]
    half = line_of(session.make("user", message={"role": "user", "content": "Still typing"}))
    for part in (half[:30], half[30:]):
        session.append(part)
        (record,) = box.records("cc-backup")
        assert (record["copied"], record["bytes"], record["versions"]) == (1, len(part), 0)
    assert archived(archive) == tree(box.config)


def test_a_selection_by_id_path_flag_or_list(box):
    shop, site = furnished(box), box.session("/srv/site").exchange("Other")
    (box.config / "history.jsonl").write_text("{}\n")
    wanted = {name: data for name, data in tree(box.config).items() if shop.id in name}
    agent = next(shop.side.rglob("*.jsonl"))
    for n, command in enumerate([shop.id[:8], shop.path, agent, "-p shop", "- < <(cc-ls -p shop --totals)"]):
        assert archived(back_up(box, f"--to a{n} {command}")) == wanted
    assert archived(back_up(box, site.path)).keys() == {
        "history.jsonl",
        str(site.path.relative_to(box.config)),
    }
    assert "not a list of sessions" in box.run("cc-cat | cc-backup -", status=2).err
    assert box.run("cc-backup - --to none", stdin="").out == ""


def test_every_command_reaches_what_only_the_archive_has(box):
    old, new = furnished(box), box.session(start="2026-04-01T09:00:00Z").exchange("New")
    flat = box.session("/srv/old", start="2026-01-01T09:00:00Z")
    flat.prompt("From version 2.0")
    agent = flat.agent("Look", flat=True)
    before, totals = story(box), box.records("cc-stats")
    back_up(box)
    assert story(box) == before
    clean_up(old)
    agent.path.unlink()
    assert story(box) == story(box, "cc-ls | cc-cat") == before
    assert box.records("cc-stats") == totals
    listed = [(record["session"], record.get("archived")) for record in box.records("cc-ls")]
    assert listed == [(new.id, None), (old.id, True), (flat.id, None)]
    assert box.values("archived", "cc-grep 'very end'") == [True]
    assert story(box, "cc-cat @1") == story(box, f"cc-cat {old.id[:8]}") != []
    assert box.values("session", "cc-ls --no-archive") == [new.id, flat.id]
    assert "@1 ○" in (text := box.run("cc-ls | cc-render").out) and "○ archived" in text
    shutil.rmtree(box.config)
    assert story(box) == before


def test_side_files_that_were_cleaned_up_come_from_the_archive(box):
    session = furnished(box)
    before = story(box)
    back_up(box)
    session.output.unlink()
    next(session.side.rglob("agent-*.jsonl")).unlink()
    assert story(box) == story(box, "cc-ls | cc-cat") == before != story(box, "cc-cat --no-archive")
    assert box.values("path", "cc-grep -l 'very end'") == [str(session.path)]
    assert box.values("archived", "cc-ls") == []


@pytest.mark.parametrize("kept", [slice(0, 2), slice(4, None), slice(0, 0)], ids=["head", "tail", "none"])
def test_a_file_that_shrank_shows_whole_and_is_restored_whole(box, kept):
    session = box.session().exchange("One").exchange("Two").exchange("Three")
    original, archive = session.path.read_bytes(), back_up(box)
    before = story(box)
    session.path.write_bytes(b"".join(original.splitlines(True)[kept]))
    assert story(box) == before
    session.exchange("Four" + "!" * 3000)  # Now it is longer than its copy.
    whole = story(box)
    assert [text[:4] for kind, _, text, _ in whole if kind == "prompt"] == ["One", "Two", "Thre", "Four"]
    assert box.values("versions", "cc-backup") == [1]
    assert set(archived(archive).values()) == {original, session.path.read_bytes()}
    assert story(box) == story(box, f"cc-cat {archive}") == story(box, "cc-tail -n 99 @0") == whole
    assert box.values("input_tokens", "cc-ls") == [40]
    assert box.values("turn", "cc-grep Three") == [3]
    session.path.unlink()
    assert story(box) == whole
    box.run(f"cc-backup --restore {session.id}")
    assert story(box, "cc-cat --no-archive") == whole


def test_a_sub_agents_file_that_shrank(box):
    agent = next(furnished(box).side.rglob("agent-*.jsonl"))
    before = story(box)
    back_up(box)
    agent.write_bytes(agent.read_bytes().splitlines(True)[0])
    assert story(box) == before
    back_up(box)
    assert story(box) == before


def test_an_edited_file_is_read_as_it_is_now_and_kept_as_it_was(box):
    session = box.session().exchange("The key is hunter2")
    original, archive, times = session.path.read_bytes(), back_up(box), session.path.stat()
    session.path.write_bytes(original.replace(b"hunter2", b"*******"))
    os.utime(session.path, ns=(times.st_atime_ns, times.st_mtime_ns))
    for _ in range(2):
        box.run("cc-grep hunter2", status=1)
        back_up(box)
    assert next(archive.rglob("*.jsonl.replaced-1")).read_bytes() == original


def test_the_prompt_log_keeps_every_line(box):
    log = box.config / "history.jsonl"
    for text in ("a\nb\n", "b\nc\nhal", "b\nc\nhalf\n"):
        log.write_text(text)
        archive = back_up(box)
    assert archived(archive) == {"history.jsonl": b"a\nb\nc\nhalf\n"}


def test_a_session_shows_once_at_its_latest_place(box):
    session = furnished(box)
    before, archive = story(box), back_up(box)
    session.output.unlink()
    session.append({"type": "relocated", "sessionId": session.id, "relocatedCwd": "/b"})
    session.path.parent.rename(folder_of(box.config, "/b"))
    for step in (lambda: None, lambda: back_up(box), lambda: shutil.rmtree(folder_of(box.config, "/b"))):
        step()
        assert box.values("project", "cc-ls") == ["/b"]
        assert story(box) == before
    # Two archives merged by hand have it in both places.
    stale = shutil.copytree(archive / "projects/-b", archive / "projects/-srv-shop") / session.path.name
    stale.write_bytes(b"".join(map(line_of, session.rows[:-1])))
    os.utime(stale, (1, 1))
    assert (box.values("project", "cc-ls"), story(box)) == (["/b"], before)


def test_each_config_dir_has_its_own_archive(box):
    session, other = box.session().exchange("Work"), box.root / "other"
    (other / "projects").mkdir(parents=True)
    assert back_up(box) != back_up(box, f"--data-dir {other}")
    named = {"CCTOOLS_ARCHIVE": str(box.root / "named")}
    assert box.values("path", "cc-backup", env=named) == [named["CCTOOLS_ARCHIVE"]]
    session.path.unlink()
    for env in ({}, named):
        assert box.values("archived", "cc-ls", env=env) == [True]
        assert box.records(f"cc-ls --data-dir {other}", env=env) == []
    (resume,) = box.values("resume", f"cc-ls --data-dir {box.config}", env={"CLAUDE_CONFIG_DIR": str(other)})
    box.run(resume.split(" && ")[0], env={"CLAUDE_CONFIG_DIR": str(other)})
    assert session.path.exists()


def test_places_that_cannot_be_an_archive(box):
    box.session().exchange("One")
    (box.work / "file").touch()
    (box.work / "config/projects").mkdir(parents=True)
    causes = {box.config: "cannot lie in", box.config / "projects/x": "cannot lie in", "''": "empty"}
    for place, cause in (causes | {"file": "not a directory", "config": "not an archive"}).items():
        assert cause in box.run(f"cc-backup --to {place}", status=2).err
    (back_up(box) / MARKER).write_text('{"format": 2}')
    for command in ("cc-backup", "cc-ls"):
        assert "format 2 and needs a newer cctools" in box.run(command, status=2).err


def test_restore(box):
    session = furnished(box)
    before = tree(box.config)
    for path in box.config.rglob("*"):
        os.utime(path, (1e9, 1e9))
    back_up(box)
    back_up(box, "--to usb")
    clean_up(session)
    box.run(box.values("resume", "cc-ls")[0].split(" && ")[0])
    assert tree(box.config) == before
    assert min(path.stat().st_mtime for path in box.config.rglob("*") if session.id in str(path)) > 1.1e9
    session.exchange("Resumed")
    assert box.values("status", "cc-backup --restore @0") == ["present"]
    session.output.unlink()
    assert box.values("copied", "cc-ls | cc-backup --restore -") == [1]
    session.path.write_bytes(other := line_of(session.rows[-1]))
    assert "is a different file" in box.run(f"cc-backup --restore {session.id}", status=2).err
    assert session.path.read_bytes() == other
    elsewhere = {"CLAUDE_CONFIG_DIR": str(box.root / "new")}
    box.run(f"cc-backup --restore {session.id} --from usb", env=elsewhere)
    assert tree(box.root / "new") == before
    assert "name the sessions" in box.run("cc-backup --restore", status=2).err
    assert (
        "not in the archive" in box.run(f"cc-backup --restore {box.session().exchange('x').id}", status=2).err
    )


def test_runs_at_once_on_a_growing_session(box):
    session = furnished(box)
    runs = box.start("for n in 1 2 3 4; do (cc-backup --to a || echo failed >&2) & done; wait")
    while runs.process.poll() is None and len(session.rows) < 5000:
        session.exchange("More")
    assert (runs.finish(), runs.err) == (0, "")
    assert archived(back_up(box, "--to a")) == tree(box.config)


def test_a_write_that_fails_half_way(box):
    session = box.session().exchange("One")
    archive = back_up(box)
    before = archived(archive)
    session.exchange("x" * 9000)
    box.session().exchange("y" * 9000)
    assert "File too large" in box.run("ulimit -f 4; cc-backup", status=2).err
    assert archived(archive) == before
    assert archived(back_up(box)) == tree(box.config)


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_backup_that_stops_at_any_step_loses_nothing(box, fault):
    moved, shrunk, grown = (
        furnished(box),
        box.session("/b").exchange("One"),
        box.session("/b").exchange("Two"),
    )
    archive = back_up(box)
    moved.path.parent.rename(folder_of(box.config, "/c"))
    shrunk.path.unlink()
    shrunk.exchange("After compaction")
    grown.exchange("More")
    box.session("/b").exchange("New")
    before, totals = set(archived(archive).values()), box.run("cc-stats --by model").bytes
    for _ in at_each_step(box, ["cc-backup"], fault, keeper(archive)):
        assert all(any(now.startswith(data) for now in archived(archive).values()) for data in before)
        run_forked(box, ["cc-stats", "-a", "--by", "model"])
        assert (box.root / "forked.out").read_bytes() == totals
        assert run_forked(box, ["cc-backup"]) == 0
        assert tree(box.config).items() <= archived(archive).items()
        assert len(archived(archive)) == len(tree(box.config)) + 1


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_restore_that_stops_at_any_step_is_finished_by_the_next(box, fault):
    session = furnished(box)
    before, words = tree(box.config), ["cc-backup", "--restore", session.id]
    back_up(box)
    clean_up(session)
    for _ in at_each_step(box, words, fault, keeper(box.config)):
        assert not session.path.exists() or tree(box.config) == before
        assert run_forked(box, words) == 0
        assert tree(box.config) == before


def test_on_a_terminal(box):
    furnished(box)
    slow = "import os, time; utime = os.utime; os.utime = lambda *a, **k: time.sleep(0.2) or utime(*a, **k)"
    terminal = box.terminal(f"python -c '{slow}; from cctools.cli.backup import main; main()' --to ~/a")
    assert terminal.finish() == 0
    assert "% of " in terminal.raw
    assert terminal.screen.startswith("Copied 5 files, ") and terminal.screen.endswith(" kB\nArchive: ~/a")


def test_a_fork_keeps_the_outputs_that_it_borrows(box):
    session = furnished(box)
    fork, other = session.fork(), furnished(box)
    fork.bash("ls", str(other.output))  # Only a mention.
    handed_on = archived(back_up(box, f"{fork.id} --to usb"))
    assert [name for name in handed_on if name.endswith(".txt")] == [
        str(session.output.relative_to(box.config))
    ]
    back_up(box)
    session.output.unlink()
    assert box.records(f"cc-grep 'very end' {fork.id}")
    clean_up(fork)
    box.run(f"cc-backup --restore {fork.id}")
    assert session.output.exists()
    session.output.unlink()
    (moved,) = box.values("path", f"cc-migrate {fork.id} --to /n --move")
    assert Path(moved[:-6], "tool-results/big.txt").exists()


@pytest.mark.parametrize("flags", ["", "-p shop", "-l"])
def test_a_search_finds_an_output_that_only_a_fork_still_shows(box, flags):
    session = furnished(box)
    fork = session.fork()
    session.path.unlink()
    shutil.rmtree(session.side / "subagents")
    assert box.values("session", f"cc-grep -a {flags} 'very end'") == [fork.id]


def test_following_a_session_that_is_restored(box):
    old, new = box.session().exchange("Old"), box.session().exchange("New")
    back_up(box)
    clean_up(old)
    tail = box.start(f"cc-tail -f --kind prompt {old.id} {new.id}")
    tail.wait_for("New")
    new.prompt("Still live")
    tail.wait_for("Still live")
    box.run(f"cc-backup --restore {old.id}")
    old.prompt("Resumed")
    tail.wait_for("Resumed")
    shown = [(record["text"], record.get("archived")) for record in tail.records if "turn" in record]
    assert sorted(shown) == [("New", None), ("Old", True), ("Resumed", None), ("Still live", None)]


def test_config_dirs_that_share_an_archive_do_not_fill_it(box):
    for name in "ab":
        (memory := box.work / name / "projects/-x/memory").mkdir(parents=True)
        (memory / "MEMORY.md").write_text(name)
    archive = back_up(box, "--data-dir a --data-dir b --to usb")
    for _ in range(2):
        back_up(box, "--data-dir a --data-dir b --to usb")
    assert sorted(archived(archive).values()) == [b"a", b"b", b"b"]
