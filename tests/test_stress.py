"""What goes wrong around a run: files, disks, readers, workers and signals."""

import os
import re
import signal
import sys

import pytest

from tests.sandbox import wait_for

WORKERS = {"CCTOOLS_JOBS": "2"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


@pytest.fixture
def sessions(box):
    """More output than any pipe holds, so that a command waits for its reader."""
    days = (f"2026-03-{day:02}T09:00:00Z" for day in range(1, 29))
    return [box.session(start=day).exchange("Say a lot", "word " * 100_000) for day in days]


def children_of(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        return [int(child) for child in file.read().split()]


def is_gone(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture
def stalled(box, sessions):
    """cc-cat with its workers, held up by a reader that has yet to read. Yields it and that reader."""
    os.mkfifo(box.work / "fifo")
    running = box.start("exec cc-cat -a --kind reply > fifo", env=WORKERS)
    with (box.work / "fifo").open("rb") as reader:
        reader.peek(1)
        yield running, reader


def test_a_slow_reader_gets_everything(stalled, sessions):
    running, reader = stalled
    assert (reader.read().count(b"\n"), running.finish(), running.err) == (len(sessions), 0, "")


def test_a_file_that_vanishes_mid_scan_is_a_warning(stalled, sessions):
    running, reader = stalled
    sessions[-1].path.unlink()
    assert (reader.read().count(b"\n"), running.finish()) == (len(sessions) - 1, 0)
    assert running.err == f"cc-cat: {sessions[-1].path}: No such file or directory\n"


@linux_only
def test_a_killed_worker_is_an_error(stalled):
    running, reader = stalled
    os.kill(children_of(running.process.pid)[0], signal.SIGKILL)
    reader.read()
    assert running.finish() == 2
    assert "a worker process died" in running.err


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_orphans_and_no_message(stalled, number):
    running, _ = stalled
    workers = children_of(running.process.pid)
    assert len(workers) == 2
    running.process.send_signal(number)
    assert (running.finish(), running.err) == (-number, "")
    wait_for(lambda: all(map(is_gone, workers)))


def test_unreadable_files_and_loops_do_not_stop_the_others(box):
    session = box.session().exchange("Fine")
    folder = session.path.parent
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder / "folder.jsonl").mkdir()
    os.mkfifo(folder / "pipe.jsonl")
    (folder.parent / "loop").symlink_to("loop")
    (session.side / "subagents").mkdir(parents=True)
    (session.side / "subagents/up").symlink_to("..")
    for command in ("cc-cat -a --kind prompt", "cc-ls", "cc-grep -a Fine", "cc-stats -a --by day"):
        result = box.run(command, status=2)
        assert len(result.records) == 1
        assert "loop.jsonl: Too many levels of symbolic links" in result.err


@linux_only
def test_memory_does_not_grow_with_a_file(box):
    session = box.session().exchange("Start")
    for _ in range(2000):
        session.write("/srv/shop/a.txt", "x" * 30_000)
    for command in ("cc-cat", "cc-ls", "cc-turns", "cc-tail", "cc-grep Start", "cc-stats --by day"):
        capped = f"(ulimit -d 70000; {command} {session.id}) | (ulimit -d 70000; cc-render) | wc -l"
        assert int(box.run(capped).out) > 1


def test_a_huge_session_is_exported_in_parts_with_nothing_left_out(box):
    session = box.session()
    for number in range(40):
        session.prompt(f"Question {number}")
        session.bash(f"make {number}", f"output {number} " + "x" * 1_000_000)
        session.reply(f"Answer {number}")
    page = box.run(f"cc-render {session.id} --format markdown --no-redact | cut -c -100").out
    parts = ("## Turn", "Question", "make", "output", "Answer")
    expected = [f"{part} {number + (part == '## Turn')}" for number in range(40) for part in parts]
    assert re.findall(rf"(?:{'|'.join(parts)}) \d+", page.partition("\n")[2]) == expected
    assert "40 turns" not in page  # The table of turns would need the whole session.
    assert page.count("## Tokens") == 1


@linux_only
def test_a_line_that_does_not_fit_in_memory_is_an_error_and_no_crash(box):
    box.session().exchange("Start", "x" * 40_000_000)
    assert "out of memory" in box.run("ulimit -d 60000; cc-cat -a", status=2).err
