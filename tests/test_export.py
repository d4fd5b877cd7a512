"""cc-render's exports: what they mask, where they go, and the formats for programs."""

import csv
import io
import json
import os
import re
from datetime import UTC, datetime

import pytest

from cctools.render.formats import FORMATS
from tests.planted import KEY_LINES, LONG_SETTINGS, SETTINGS, TOKENS, noise, private_key
from tests.sample import write_sample
from tests.sandbox import wait_for

KEY, TOKEN, PASSWORD = TOKENS[0][1], dict(TOKENS)["Groq key"], noise(14)
BOLD = "ghp" + "_" + noise(36, seed="bold")
NAMED = {noise(40, seed=setting): setting for setting in (*SETTINGS, *LONG_SETTINGS)}
ALL = "\n".join(
    [
        *(token for _, token in TOKENS),
        private_key(),
        *(setting.replace("§", secret) for secret, setting in NAMED.items()),
    ]
)
# Any format would leave these stretches as they are.
SECRETS = [*(token for _, token in TOKENS), *KEY_LINES[:-1], *NAMED, PASSWORD, BOLD]
TRACES = {max(re.findall(r"[A-Za-z0-9]+", secret), key=len)[:12] for secret in SECRETS}
CONTROLS = "a\x1b]0;title\x07b\x1b[2Jc\x9b31md\x07e\x08f\rg\u202eh\x7fi"


def planted(box):
    session = box.session(f"/srv/{KEY}", branch=TOKEN)
    session.prompt("x " * 40 + ALL)
    session.reply(f"```\n{ALL}\n```\n{ALL}", thinking=ALL, stop="tool_use")
    session.bash("x" * 180 + " " + ALL, ALL, error=True)
    session.bash("grep key", "y" * 7980 + " " + ALL)
    session.bash("grep --color gsk", TOKEN.replace("_", "_\x1b[m\x1b[K"))
    session.bash("show", f"label\x1b[1m{BOLD}")
    session.read("/srv/.env", ALL)
    session.write("/srv/new.py", ALL)
    session.edit("/srv/old.py", "a = 1\n", "a = 1\n", ALL + "\n")
    session.result(session.call("mcp__x__y", deep={"list": [ALL], TOKEN: 1}, todos=[{"content": ALL}]))
    agent = session.agent(ALL, description=KEY)
    agent.bash(ALL, ALL)
    agent.reply(ALL)
    session.join(agent, ALL)
    session.title(f"Rotate {KEY}")
    return session


def leaks_in(text):
    return [trace for trace in TRACES if trace in text]


def everything_in(folder):
    return "".join(f"{path}\n{path.read_text()}" for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", FORMATS)
def test_no_planted_secret_is_in_a_file_its_name_or_the_index(box, name):
    planted(box)
    stream = [{"kind": "prompt", "session": TOKEN, "text": "key"}]
    done = box.run(
        f"""{{ cc-cat -a; cc-ls; cc-turns -a; cc-grep -a 'BEGIN|sk-ant|PASS'
        cc-stats -a --by session,branch; }} | cc-render --format {name} -o kinds
        cc-render -a --format {name} --show full -o full/
        cc-render - --format {name} -o named/""",
        stream,
    )
    written = everything_in(box.work)
    assert leaks_in(written + done.err) == []
    assert written.count("[REDACTED:") > 50
    assert len(re.findall("^cc-render: masked ", done.err, re.MULTILINE)) == 3


def test_masking_is_for_exports_and_can_be_turned_off(box):
    planted(box)
    assert leaks_in(box.run("cc-render -a --template '{text:.130} {input} {project}'").out) == []
    assert leaks_in(box.run("cc-render -a --format markdown").out) == []
    for flags in ("", "--format text", "--format html --no-redact"):
        done = box.run(f"cc-render -a {flags}")
        assert (bool(leaks_in(done.out)), done.err) == (True, "")


def test_a_secret_named_late_is_masked_where_it_stood_earlier(box):
    session = box.session().exchange(f"Log in with {PASSWORD}")
    session.read("/srv/.env", f"DB_PASSWORD={PASSWORD}")
    done = box.run("cc-render -a -o out/")
    assert leaks_in(everything_in(box.work)) == []
    assert "masked 3:" in done.err


def test_more_masking_on_request(box):
    box.session("/home/kim/shop").exchange("Ask kim@shop.io about SHOP-17")
    box.run("cc-render -a --anonymize -e 'SHOP-[0-9]+' -o out/")
    assert not re.search("kim|SHOP-17", everything_in(box.work) + box.run("cc-render -a -e 'kim|17'").out)
    assert "does not go" in box.run("cc-render -a --anonymize --no-redact", status=2).err


def test_workers_mask_alike_and_their_counts_add_up(box):
    for _ in range(4):
        box.session().exchange(TOKEN)
    done = box.run("cc-render -a -o out/ --format json", env={"CCTOOLS_JOBS": "2"})
    assert len(set(re.findall(r"\[REDACTED:\w+", everything_in(box.work)))) == 1
    assert done.err.splitlines()[-1] == box.run("cc-render -a --format json").err.strip()


def test_json_is_the_records(box):
    write_sample(box.config, box.home)
    assert json.loads(box.run("cc-render -a --format json --no-redact").out) == box.records("cc-cat -a")
    prompts = json.loads(box.run("cc-render -a --format json --show prompts").out)
    assert prompts == box.records("cc-cat -a --kind prompt")
    assert json.loads(box.run("cc-render --format json", "").out) == []
    odd = {"kind": "reply", "text": CONTROLS}
    assert json.loads(box.run("cc-render --format json", [odd]).out) == [odd]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_csv_loses_no_field(box):
    write_sample(box.config, box.home)
    for command in ("cc-cat -a", "cc-ls --totals", "cc-turns -a", "cc-stats -a --by day"):
        records = box.records(command)
        rows = rows_of(box.run("cc-render --format csv --no-redact", records).out)
        for record, row in zip(records, rows, strict=True):
            other = json.loads(row.pop("other", "") or "{}")
            cells = {name: cell for name, cell in row.items() if cell}
            assert (
                other
                | {
                    name: cell.removeprefix("'") if isinstance(record[name], str) else json.loads(cell)
                    for name, cell in cells.items()
                }
                == record
            )


def test_a_field_first_seen_after_the_header_is_kept(box):
    records = [{"kind": "x", "a": 1}] * 5000 + [{"kind": "x", "b": 2, "other": 3}]
    rows = rows_of(box.run("cc-render --format csv", records).out)
    assert rows[-1] == {"kind": "x", "a": "", "other": '{"b":2,"other":3}'}


def test_a_cell_is_never_a_formula(box):
    texts = [
        "=1+1",
        "+1",
        "-2+3",
        "@SUM(A1)",
        "\t=1",
        "\r=1",
        "  =1",
        "\x1b[0m=1",
        "＝1",
        '"=1"',
        "a\tb\\n\n=c",
    ]
    records = [{"kind": "x", "=head": text, "n": -1} for text in texts]
    rows = rows_of(box.run("cc-render --format csv", records).out)
    assert [row["'=head"][0] for row in rows] == ["'"] * 9 + ['"', "a"]
    assert {row["n"] for row in rows} == {"-1"}
    lines = [line.split("\t") for line in box.run("cc-render --format tsv", records).out.splitlines()]
    assert [cell[0] for _, cell, _ in lines] == ["'"] * 11 + ["a"]
    assert lines[-1][1] == "a\\tb\\\\n\\n=c"


def test_templates(box):
    records = [
        {
            "kind": "call",
            "session": "abcdef",
            "input": {"command": "a  b\nc", "all": [True]},
            "cost_usd": 1.5,
        },
        {"kind": "usage"},
        {"kind": "call", "session": "z"},
    ]

    def lines(template):
        done = box.run(f"cc-render --template '{template}'", records)
        return done.out + done.err

    assert lines(r"{session:.3}\t{input.command}") == "abc\ta  b c\nz\t\n"
    assert lines("{{{cost_usd:6.2f}}} {session} {input.all.0}") == "{  1.50} abcdef true\n{      } z \n"
    assert lines(r"{session}\0") == "abcdef\0z\0"
    assert lines("{session.__class__}") == ""
    assert lines("{sesion}").startswith("cc-render: no record has sesion; they have cost_usd, input, kind")
    for wrong in ("{", "{}", "{a[0]}", "{a!r}", "{a:99999999}", "{session:.2f}"):
        assert box.run(f"cc-render --template '{wrong}'", records, status=2).err.startswith("cc-render: --t")


@pytest.mark.parametrize("flags", [*(f"--format {name}" for name in FORMATS), "--template '{text}{input}'"])
def test_no_control_sequence_reaches_a_terminal(box, flags):
    session = box.session(branch=CONTROLS).exchange(CONTROLS, f"`{CONTROLS}` &#27;[2J &#x9b; &#x202e; &#13;")
    session.result(session.call(CONTROLS, **{CONTROLS: [CONTROLS]}), CONTROLS)
    session.title(CONTROLS)
    terminal = box.terminal(f"cc-render -a --color never --show full {flags}")
    assert terminal.finish() == 0
    assert "abc" in terminal.raw or "json" in flags
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", re.sub("\r+\n", "", terminal.raw))


def test_the_ending_gives_the_format(box):
    box.session().exchange("Hello")
    box.run("for name in a.MD a.htm a.json a.csv a.tsv a.txt; do cc-render -a -o $name; done")
    starts = {path.suffix: path.read_text()[:5] for path in box.work.iterdir()}
    assert starts == {
        ".MD": "# Hel",
        ".htm": "<!doc",
        ".json": '[\n{"k',
        ".csv": "kind,",
        ".tsv": "kind\t",
        ".txt": "━━ He",
    }
    assert "names no format" in box.run("cc-render -a -o a.pdf", status=2).err
    assert "no such format" in box.run("cc-render -a --format pdf", status=2).err
    assert "no/a.md: No such file" in box.run("cc-render -a -o no/a.md", status=2).err


def test_a_file_is_replaced_whole_or_not_at_all(box):
    session, old = box.session().exchange("Hello"), box.work / "old.md"
    old.write_text("old")
    old.chmod(0o640)
    (box.work / "link.md").symlink_to(old)
    box.run("cc-render ./gone -o link.md", status=2)
    assert "too large" in box.run("ulimit -f 1; cc-render -a --format html -o link.md", status=2).err
    assert "also the input" in box.run("cc-render -o link.md < old.md", status=2).err
    assert "transcript" in box.run(f"cc-render -a --format json -o '{session.path}'", status=2).err
    assert (old.read_text(), len(os.listdir(box.work))) == ("old", 2)
    running = box.start("cc-render -o link.md", piped=True)
    running.send(box.run("cc-cat -a").bytes)
    wait_for(lambda: len(os.listdir(box.work)) == 3)
    assert old.read_text() == "old"
    assert running.finish() == 0
    assert (old.read_text()[:7], old.stat().st_mode & 0o777) == ("# Hello", 0o640)
    assert sorted(os.listdir(box.work)) == ["link.md", "old.md"]


def test_a_run_that_is_ended_leaves_no_draft(box):
    script = """sleep 60 | cc-render -o a.md &
        until [ -n "$(ls -A)" ]; do sleep 0.02; done; kill $!; while [ -n "$(ls -A)" ]; do sleep 0.02; done
        echo gone"""
    box.start(script).wait_for("gone")


def test_a_list_is_drawn_in_a_file_and_opened_for_a_directory(box):
    first = box.session().exchange("First question", "First answer")
    fork = first.fork().exchange("Second question")
    assert "First answer" not in box.run("cc-ls | cc-render --format html").out
    assert "wrote 2 sessions and out/index.html" in box.run("cc-ls --totals | cc-render -o out/").err
    links = re.findall('href="(.*?)"', (box.work / "out/index.html").read_text())
    assert links == [f"{fork.id}.html", f"{first.id}.html"]
    assert all("First answer" in (box.work / "out" / link).read_text() for link in links)
    box.run("cc-ls -n 1 | cc-render -o out")
    assert first.id not in (box.work / "out/index.html").read_text()


def test_an_index_of_turns_agrees_with_the_list(box):
    write_sample(box.config, box.home)
    box.run("cc-turns -a | cc-render --format json -o out/")
    entries = json.loads((box.work / "out/index.json").read_text())
    for name in ("session", "title", "end", "prompts", "calls", "output_tokens"):
        assert [entry[name] for entry in entries] == box.values(name, "cc-ls")
    assert "not a directory" in box.run("cc-render -a -o out/index.json/", status=2).err


@pytest.mark.parametrize("name", FORMATS)
def test_only_our_own_index_is_replaced(box, name):
    box.session().exchange("Hello")
    box.run(f"cc-render -a --format {name} -o out/ && cc-render -a --format {name} -o out/")
    (index := next((box.work / "out").glob("index.*"))).write_text("My notes")
    assert "left alone" in box.run(f"cc-render -a --format {name} -o out/", status=2).err
    assert index.read_text() == "My notes"


def test_interleaved_sessions_with_awkward_ids_get_a_file_each(box):
    ids = ["../../up", "index", "A", "a", "../../up", "A"]
    records = [{"kind": "prompt", "session": id, "text": str(n)} for n, id in enumerate(ids)]
    box.run("cc-render --format json -o out/", records)
    files = {path.stem: json.loads(path.read_text()) for path in (box.work / "out").iterdir()}
    assert [entry["prompts"] for entry in files.pop("index")] == [2, 1, 2, 1]
    texts = {name: "".join(record["text"] for record in own) for name, own in files.items()}
    assert texts == {"up": "04", "index-2": "1", "A": "25", "a-2": "3"}
    assert "belong to no session" in box.run("cc-render -o x/", [{"kind": "stat"}], status=2).err


@pytest.mark.parametrize("flags", ["--format md", "--format csv", "--format json", "--template '{text}'"])
def test_live_input_is_written_as_it_comes(box, flags):
    session = box.session(start=datetime.now(UTC))
    session.prompt("Hello")
    call = session.call("Bash", command="make")
    running = box.start(f"cc-tail -f {session.id} | cc-render {flags}")
    running.wait_for("Hello")
    session.result(call, "all built")
    running.wait_for("all built")
    assert "pending" not in running.out
