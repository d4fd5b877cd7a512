"""Made-up histories of any size: an ordinary one, and the extremes that nothing was tuned to."""

import os
import random
import re
import sysconfig
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.transcripts import Transcript, folder_of, usage

_IDS = re.compile(rb'("(?:msg_|toolu_)?)([0-9a-f]{8})(?=-[0-9a-f]{4}-5|[0-9a-f]{16}")')
_DAY = datetime(2026, 1, 1, 9, tzinfo=UTC)


def _source_code():
    library = Path(sysconfig.get_path("stdlib"))
    return "".join(path.read_text(errors="replace") for path in sorted(library.glob("[a-s]*.py")))


def _template(config, corpus, turns, size, bookkeeping=0):
    """One session's rows. `size` is the usual length of a tool's output."""
    chance, session = random.Random(turns), Transcript(config, "/srv/shop", start=_DAY)

    def text(length):
        start = chance.randrange(len(corpus))
        whole = corpus * (length // len(corpus) + 2) if length > 100_000 else corpus
        return whole[start : start + length]

    for _ in range(turns):
        session.prompt("Look at " + text(120))
        for _ in range(bookkeeping):
            session.append({"type": "api-request-shape", "sessionId": session.id, "tools": [text(400)] * 90})
        for _ in range(chance.randint(1, 6) if size else 0):
            path, content = (
                f"/srv/shop/src/m{chance.randrange(40)}.py",
                text(chance.randint(size // 4, size * 2)),
            )
            session.reply(text(150), thinking=text(900), stop="tool_use", used=usage(9, 300, 40_000, 900))
            session.bash(f"pytest -q {path} | tail -{chance.randrange(99)}", content, chance.random() < 0.1)
            if size < 100_000:
                session.read(path, content)
                session.edit(path, content, content[:80], text(160))
        session.reply(text(600), used=usage(5, 200, 50_000, 400))
    data = session.path.read_bytes()
    session.path.unlink()
    return session.id, _IDS.split(data)


def _fresh(pieces, number, day):
    """The same rows with other ids, on another day."""
    pieces = list(pieces)
    pieces[2::3] = (b"%08x" % (int(start, 16) ^ number) for start in pieces[2::3])
    return b"".join(pieces).replace(b"2026-01-01T", f"{day:%Y-%m-%d}T".encode())


def _write_copies(config, templates, megabytes=None, sessions=None):
    written = number = 0
    while number < sessions if sessions else written < megabytes << 20:
        session_id, pieces = templates[number % len(templates)]
        number += 1
        day, project = _DAY + timedelta(days=number % 300), f"/srv/p{number % 40}"
        path = folder_of(config, project) / f"{int(session_id[:8], 16) ^ number:08x}{session_id[8:]}.jsonl"
        path.parent.mkdir(exist_ok=True)
        written += path.write_bytes(_fresh(pieces, number, day).replace(b"/srv/shop", project.encode()))
        os.utime(path, (day.timestamp() + 3600,) * 2)


def ordinary(config, megabytes):
    corpus = _source_code()
    _write_copies(config, [_template(config, corpus, turns, 2500) for turns in (1, 2, 3, 5, 12)], megabytes)


def one_file(config, megabytes):
    session_id, pieces = _template(config, _source_code(), 12, 2500)
    with (folder_of(config, "/srv/shop") / f"{session_id}.jsonl").open("wb") as file:
        for number in range((2 * megabytes << 20) // sum(map(len, pieces)) + 1):
            file.write(_fresh(pieces, number, _DAY + timedelta(days=number)))


def tiny_sessions(config, megabytes):
    _write_copies(config, [_template(config, _source_code(), 1, 0)], sessions=50 * megabytes)


def long_lines(config, megabytes):
    _write_copies(config, [_template(config, _source_code(), 1, 15 << 20)], megabytes)


def bookkeeping(config, megabytes):
    _write_copies(config, [_template(config, _source_code(), 3, 500, bookkeeping=8)], megabytes)


def cjk(config, megabytes):
    chance = random.Random(0)
    corpus = "".join(chance.choice(["\n", "、", *map(chr, range(0x4E00, 0x4E40))]) for _ in range(300_000))
    _write_copies(config, [_template(config, corpus, turns, 900) for turns in (2, 5)], megabytes)


SHAPES = [ordinary, one_file, tiny_sessions, long_lines, bookkeeping, cjk]
