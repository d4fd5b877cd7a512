"""Plays the client's part: hook events for a transcript, given to cc-hook."""

import json

from tests.sandbox import parse_records


def event_of(session, name, **fields):
    place = {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.cwd}
    return json.dumps({**place, "prompt_id": "p1", "hook_event_name": name, **fields})


def call_of(id, tool="Bash", **input):
    return {"tool_name": tool, "tool_input": input or {"command": "make"}, "tool_use_id": id}


def fire(box, session, name, options="", env=None, **fields):
    done = box.run(f"cc-hook {options}", event_of(session, name, **fields), env=env)
    assert (done.out, done.err) == ("", "")


def log_bytes(box):
    return b"".join(path.read_bytes() for path in sorted(box.config.glob("session-logs/*")))


def logged(box, *fields):
    return [tuple(map(line.get, fields)) for line in parse_records(log_bytes(box))]
