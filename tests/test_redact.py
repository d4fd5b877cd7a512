"""cc-redact, from transcripts to its output."""

import json
import re

import pytest

from tests.planted import KEY_LINES, TOKENS, noise, private_key
from tests.transcripts import line_of

TOKEN = dict(TOKENS)["GitHub token"]
PLACEHOLDER = r"\[REDACTED:[0-9a-f]{8}\]"


def plant(box, text):
    """A session with `text` in each place where a transcript holds any."""
    session = box.session()
    session.title(text)
    session.prompt(text)
    session.reply(text, thinking=text, stop="tool_use")
    session.bash(text, text, error=True)
    session.read("/srv/shop/.env", text)
    session.write("/srv/shop/a.txt", text)
    session.edit("/srv/shop/b.txt", f"{text}\nold\n", "old", text)
    session.result(session.call("mcp__x__y", first=text, deep={"list": [{text: [text]}]}), json.dumps(text))
    moved = session.side / "tool-results" / "big.txt"
    moved.parent.mkdir(parents=True)
    moved.write_text(f"{text}\nfrom the file")
    session.bash("cat big", f"<persisted-output>\nFull output saved to: {moved}\n</persisted-output>")
    agent = session.agent(text, text)
    agent.bash(text, text)
    agent.reply(text)
    session.join(agent, text)
    session.row("system", subtype="informational", content=text)
    session.row("attachment", attachment={"type": "queued_command", "prompt": text})
    session.prompt(text, isCompactSummary=True)
    session.prompt(f"<bash-input>{text}</bash-input>")
    session.prompt(f"<bash-stdout>{text}</bash-stdout>")
    session.reply(text)
    return session


@pytest.mark.parametrize("source", ["cc-cat -a", "cc-ls", "cc-turns -a", "cc-grep -a -C 1 ."])
def test_no_planted_secret_comes_out(box, source):
    templates = ["DB_PASSWORD={}", '{{"api_key": "{}"}}', "  secret: {}", "Authorization: Basic {}"]
    templates += ["postgres://jo:{}@db/shop", "mysql -p{}", "Cookie: sid={}"]
    plain = [(template, noise(14, seed=template)) for template in templates]
    for text in (
        " ".join(token for _, token in TOKENS),
        private_key(),
        *(template.format(secret) for template, secret in plain),
    ):
        plant(box, text)
    secrets = [*(token for _, token in TOKENS), KEY_LINES[0], *(secret for _, secret in plain)]
    before, after = box.run(source), box.run(f"{source} | cc-redact")
    assert [secret for secret in secrets if secret not in before.out] == []
    assert [secret for secret in secrets + KEY_LINES if secret[-12:] in after.out] == []
    assert [record.keys() - {"redacted"} for record in after.records] == [r.keys() for r in before.records]
    again = box.run("cc-redact", after.bytes)
    assert (again.out, again.err) == (after.out, "cc-redact: found nothing to mask\n")


def test_it_reads_the_history_itself_and_counts_once(box):
    for _ in range(4):
        box.session().exchange("Log in.", f"Using {TOKEN} and DB_PASSWORD=swordfish").fork()
    result = box.run("cc-redact -a", env={"CCTOOLS_JOBS": "2"})
    assert result.err == "cc-redact: masked 8: 4 GitHub tokens, 4 named secrets\n"
    assert len(set(re.findall(PLACEHOLDER, result.out))) == 2


def test_a_long_stream_is_masked_beside_its_reader_with_the_same_result(box):
    password = noise(14)
    filler = [{"kind": "reply", "session": "a", "text": f"{n} " + "word " * 2000} for n in range(300)]
    said = [f"DB_PASSWORD={password}", f"again {password} and {TOKEN}", f"last {password}"]
    first, later, last = ({"kind": "reply", "session": "a", "text": text} for text in said)
    records = [first, *filler, later, *filler, {"kind": "title"}]
    alone = box.run("cc-redact", [*records, last], env={"CCTOOLS_JOBS": "1"})
    running = box.start("CCTOOLS_JOBS=2 cc-redact", piped=True)
    running.send(b"".join(map(line_of, records)))
    running.wait_for('"title"')
    running.send(line_of(last))
    running.wait_for("last [REDACTED")
    assert running.finish() == 0
    assert re.sub(PLACEHOLDER, "§", running.out) == re.sub(PLACEHOLDER, "§", alone.out)
    assert (
        running.err
        == alone.err
        == "cc-redact: masked 4: 2 repeated secrets, 1 GitHub token, 1 named secret\n"
    )
    assert len(set(re.findall(PLACEHOLDER, running.out))) == 2


def test_all_else_passes_through(box):
    box.session().exchange("Look at 9fceb02d0ae598e95dc970b74767f19372d61af8.")
    stream = box.run("cc-cat -a --kind prompt,reply,usage").bytes + line_of(
        {"kind": "mine", "n": [1.5, None]}
    )
    assert box.run("cc-redact", stream).bytes == stream
    empty = box.run("cc-redact", "")
    assert (empty.out, empty.err) == ("", "")
    assert "no input" in box.run("cc-redact", status=2).err


def test_a_redacted_session_cannot_be_opened(box):
    box.session().exchange(f"Use {TOKEN}.")
    assert box.values("kind", "cc-ls | cc-redact") == ["session"]
    assert box.values("redacted", "cc-cat -a | cc-redact") == [True]
    refused = box.run("cc-ls | cc-redact | cc-cat", status=2)
    assert "was redacted and cannot be opened" in refused.err
    assert refused.out == ""


def test_matches_follow_their_text(box):
    box.session().exchange("Go.", f"one {TOKEN} two {TOKEN} three")
    [hit] = box.records("cc-grep -a -e one -e two -e three -e _pat_ | cc-redact")
    found = [re.sub(PLACEHOLDER, "§", hit["text"][m["start"] : m["end"]]) for m in hit["matches"]]
    assert found == ["one", "§", "two", "§", "three"]


def test_own_patterns_leave_a_record_a_record(box):
    box.session().exchange("Ticket ACME-123, in text.")
    [prompt] = box.records(r"cc-cat -a --kind prompt | cc-redact -e 'ACME-\d+' -e 'text|prompt|2026' -e 'z*'")
    assert re.sub(PLACEHOLDER, "§", prompt["text"]) == "Ticket §, in §."
    assert (prompt["kind"], prompt["ts"]) == ("prompt", "2026-03-02T09:00:00.000Z")
    for pattern in ("(", "[[:digit:]]"):
        assert "cc-redact: bad pattern" in box.run(f"cc-redact -a -e '{pattern}'", status=2).err


def test_anonymize(box):
    session = box.session("/home/jo.doe/src/shop")
    session.exchange("Mail jo.doe@example.org.").bash("ls /home/jo.doe", "C:\\Users\\jo.doe\\src")
    for source in ("cc-cat -a", "cc-ls"):
        assert "doe" in box.run(f"{source} | cc-redact").out
        assert "doe" not in box.run(f"{source} | cc-redact --anonymize").out


def test_live(box):
    session = box.session().exchange("First.")
    running = box.start(f"cc-tail -f {session.id} | cc-redact | cc-render")
    running.wait_for("First.")
    session.exchange(f"Use {TOKEN} now.", "Second reply.")
    running.wait_for("Second reply.")
    assert re.search(f"Use {PLACEHOLDER} now", running.out)


def test_a_terminal_gets_masked_text(box):
    box.session().exchange(f"Use {TOKEN} now.")
    terminal = box.terminal("cc-redact -a")
    assert terminal.finish() == 0
    assert re.search(f"Use {PLACEHOLDER} now", terminal.raw)
    assert TOKEN not in terminal.raw
