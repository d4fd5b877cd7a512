"""Seeded histories with every awkward thing that the readers know of, for property tests."""

import json
import random

from tests.transcripts import line_of, usage

WORDS = [
    "alpha",
    "Beta",
    "straße",
    "İstanbul",
    "日本語",
    "a/b",
    'q"x',
    "back\\slash",
    "<tag>",
    "user",
    "🙂",
    "\n",
]
PATTERNS = [
    "alpha",
    "-i beta",
    "-i STRASSE",
    "-i istanbul",
    "日本",
    "a/b",
    "'q\"x'",
    "-w user",
    "'/go alpha'",
]
PATTERNS += ["'alpha|日本語'", r"'\w+\\'", "-C 1 Beta", "--whole-turn 🙂", "-l straße", "--tool Bash alpha"]


def _step(session, chance, depth):
    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 3))) + "."

    def used():
        return usage(*(chance.randint(0, 9999) for _ in range(5)))

    choice = chance.randrange(12 if depth else 14)
    if choice < 2:
        session.reply(text(), thinking=text(), used=used(), stop=chance.choice(["end_turn", "tool_use"]))
    elif choice < 4:
        calls = [session.call(tool, used(), command=text()) for tool in chance.choices(["Bash", "Read"], k=3)]
        for call in chance.sample(calls, chance.randint(2, 3)):
            session.result(call, text(), error=chance.random() < 0.3)
    elif choice == 4:
        session.edit(f"{session.project}/{chance.choice('ab')}.py", "one\ntwo\n", "two", text())
    elif choice == 5:
        reply = session.reply(text(), used=usage(5, 1))["message"]["id"]
        session.reply(text(), id=reply, used=usage(5, chance.randint(1, 99)))
    elif choice == 6:
        session.reply(text(), id=chance.choice(["gateway", None]), model="local", used=used())
    elif choice == 7:
        session.append({"type": "api-request-blob", "sessionId": session.id, "message": {"content": text()}})
    elif choice == 8:
        session.wait(chance.choice([1, 600, 40_000]))
    elif choice == 9:
        session.prompt(f"<command-name>/go</command-name><command-args>{text()}</command-args>")
    elif choice == 10:
        session.row("attachment", attachment={"type": "queued_command", "prompt": text()})
    elif choice == 11:
        session.prompt(text())
    elif choice == 12:
        session.title(text(), generated=chance.random() < 0.5)
    else:
        agent = session.agent(text(), flat=chance.random() < 0.3)
        for _ in range(3):
            _step(agent, chance, depth + 1)
        session.join(agent, text())


def _damage(path, chance):
    lines = []
    for line in path.read_bytes().splitlines(keepends=True):
        forms = [json.dumps(json.loads(line)).encode() + b"\n", line[:-1], line[:40] + line, line * 2]
        lines.append(chance.choice(forms) if chance.random() < 0.15 else line)
    path.write_bytes(b"".join(lines))


def write_history(box, seed, sessions=6, damaged=True):
    chance, written = random.Random(seed), []
    for number in range(sessions):
        if written and chance.random() < 0.3:
            session = chance.choice(written).fork()
        else:
            session = box.session(
                f"/srv/{chance.choice('ab')}", start=f"2026-03-{number % 28 + 1:02}T09:00:00Z"
            )
        session.prompt("Start.")
        for _ in range(chance.randint(3, 25)):
            _step(session, chance, 0)
        written.append(session)
    for path in sorted(box.config.rglob("*.jsonl")) if damaged else ():
        _damage(path, chance)
    return written


def _mutated(value, chance):
    if chance.random() < 0.04:
        return chance.choice([None, True, -1, 1e308, 2**63, "", "x", [], [None], [[]], {}, {"type": {}}])
    if isinstance(value, dict):
        return {name: _mutated(item, chance) for name, item in value.items()}
    return [_mutated(item, chance) for item in value] if isinstance(value, list) else value


def with_wrong_types(data, seed):
    """The same rows or records, with one value in 25 replaced by one of any type."""
    chance = random.Random(seed)
    return b"".join(line_of(_mutated(json.loads(line), chance)) for line in data.split(b"\n") if line)
