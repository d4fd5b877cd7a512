"""A small made-up history that ends a few minutes ago. The demo and the manual's examples run on it."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.transcripts import Transcript, line_of, usage

_CLIENT = """\
import httpx


def charge(order):
    response = httpx.post(GATEWAY, json=order.payload(), timeout=5)
    response.raise_for_status()
    return response.json()
"""
_ONE_TRY = "    response = httpx.post(GATEWAY, json=order.payload(), timeout=5)\n"
_RETRIES = """\
    for attempt in range(4):
        response = httpx.post(GATEWAY, json=order.payload(), timeout=5)
        if response.status_code != 429:
            break
        time.sleep(float(response.headers.get("Retry-After", 2**attempt)))
"""


def _checkout(session):
    client = f"{session.project}/shop/payments.py"
    session.prompt("Checkout fails under load with a rate limit error. Find out why and fix it.")
    session.wait(2)
    session.reply(
        "I'll start with the failing test, and have the other callers checked.",
        thinking="A 429 from the gateway would explain it. The test should say.",
        stop="tool_use",
        used=usage(1840, 96, write_1h=14_200),
    )
    session.bash("pytest -q tests/test_checkout.py", "Exit code 1\nHTTPStatusError: 429 rate limit", True, 4)
    agent = session.agent("List every caller of the payment gateway.", "Find gateway callers")
    agent.model = "claude-haiku-4-5-20251001"
    agent.result(agent.call("Grep", pattern="GATEWAY", used=usage(2100, 60)), "shop/payments.py")
    agent.reply("Only `charge` in shop/payments.py calls it.", used=usage(240, 31, read=2100))
    session.join(agent, "Only `charge` in shop/payments.py calls it.")
    session.read(client, _CLIENT)
    session.edit(client, _CLIENT, _ONE_TRY, _RETRIES)
    retrying = _CLIENT.replace(_ONE_TRY, _RETRIES)
    session.edit(client, retrying, "import httpx\n", "import time\n\nimport httpx\n")
    session.bash("pytest -q tests/test_checkout.py", "6 passed in 11.82s", seconds=12)
    session.reply(
        "The gateway answers **429** past its rate limit, and `charge` gave up at once. It now waits for "
        "`Retry-After` and tries up to four times. All 6 checkout tests pass.",
        used=usage(310, 412, read=48_600, write=2900),
    )
    session.title("Retry payments on 429", generated=True)
    session.wait(40)
    session.prompt("Commit and push it.")
    session.bash("git commit -am 'Retry charges that the gateway throttles'", "1 file changed")
    session.deny(session.call("Bash", command="git push --force origin fix/checkout"))
    session.reply("Committed. You declined the push, so it is only local.", used=usage(90, 48, read=52_000))


def _export(session):
    session.prompt("The nightly export hits a timeout. Can it stream instead?")
    session.read(f"{session.project}/.env", "EXPORT_TIMEOUT=30\nDB_PASSWORD=sample-only-0451\n")
    rows = "def rows(cursor):\n    while batch := cursor.fetchmany(1000):\n        yield from batch\n"
    session.write(f"{session.project}/shop/export.py", rows)
    session.bash("make export", "exported 182,400 rows", seconds=21)
    session.reply(
        "It now reads 1,000 rows at a time and ends in 21 s, well inside the timeout.",
        used=usage(2600, 780, read=31_000, write=9400),
    )
    session.title("Stream the nightly export")


def _translation(session):
    session.model = "claude-opus-4-5-20251101"
    session.prompt("トップページを日本語に翻訳してください 🌏")
    session.write(f"{session.project}/ja/index.md", "# ようこそ\n\n小さな道具を、パイプでつなぐ。\n")
    session.reply("`ja/index.md` を作成しました。", used=usage(1200, 540, read=18_000, write=5200))


def _audit_log(session):
    """As cc-hook would have logged the session's main line."""
    blocks = [(row, row["message"]["content"][0]) for row in session.rows if "message" in row]
    blocks = [(row, block) for row, block in blocks if isinstance(block, dict)]
    calls = {block["id"]: block for _, block in blocks if block["type"] == "tool_use"}
    for row, result in ((row, block) for row, block in blocks if block["type"] == "tool_result"):
        call, ts = calls[result["tool_use_id"]], row["timestamp"][:19] + "Z"
        status = "denied" if "toolDenialKind" in row else "error" if result["is_error"] else "ok"
        detail = next(iter(call["input"].values()))
        line = {"ts": ts, "session": session.id, "tool": call["name"], "detail": detail}
        (folder := Path(session.config, "session-logs")).mkdir(exist_ok=True)
        with (folder / f"{ts[:10]}.jsonl").open("ab") as log:
            log.write(line_of(line | {"cwd": session.cwd, "status": status, "id": call["id"]}))


def write_sample(config, home):
    """Returns the sessions, newest first. Their projects are folders below `home`."""
    now, sessions = datetime.now(UTC), []
    for story, name, branch, id, minutes in (
        (_checkout, "shop", "fix/checkout", "3f2a9c1e-7b64-4d0a-9c55-1e8f0b6d2a47", 12),
        (_translation, "site", "main", "b81d07e4-2c39-4f6b-8a12-5d90c3e7f164", 26 * 60),
        (_export, "shop", "main", "6c5e41d8-90af-4e27-b3d6-74a2f8190c3b", 75 * 60),
    ):
        project = Path(home, "src", name)
        project.mkdir(parents=True, exist_ok=True)
        sessions.append(Transcript(config, str(project), id, now - timedelta(minutes=minutes), branch))
        story(sessions[-1])
        _audit_log(sessions[-1])
    with Path(config, "history.jsonl").open("w") as log:
        for session in reversed(sessions):
            first = session.rows[0]
            line = {"display": first["message"]["content"], "pastedContents": {}, "project": session.project}
            typed = round(datetime.fromisoformat(first["timestamp"]).timestamp() * 1000)
            print(json.dumps(line | {"timestamp": typed, "sessionId": session.id}), file=log)
    return sessions
