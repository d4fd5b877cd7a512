"""Files as crashes and editors leave them."""

import gzip
import json
import re

import pytest

from tests.transcripts import line_of


def respaced(data, **options):
    return "".join(json.dumps(json.loads(line), **options) + "\n" for line in data.splitlines()).encode()


HARMLESS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "no last newline": lambda data: data[:-1],
    "spaced and escaped": respaced,
    "sorted keys": lambda data: respaced(data, sort_keys=True, separators=(" , ", " : ")),
    "escaped slashes": lambda data: data.replace(b"/", b"\\/"),
    "glued": lambda data: data.replace(b"\n", b"", 4),
    "nul padded": lambda data: data.replace(b"\n", b"\n" + b"\0" * 100),
    "unknown rows": lambda data: data.replace(b"\n", b'\n{"type":"new-thing","message":{"0":"x"}}\n'),
}
PIPELINES = (
    "cc-cat -a; cc-ls; cc-stats -a --by model; cc-grep -a 'café/naïve'; cc-grep -ai 'CAFÉ'; cc-tail -a -n 4"
)


@pytest.fixture
def session(box):
    session = box.session()
    session.prompt("Order at the café/naïve 🙂")
    session.bash("cat menu", "café/naïve\u2028tea")
    session.reply("One café", thinking="hm")
    session.title("Coffee")
    return session


@pytest.mark.parametrize("change", HARMLESS)
def test_reads_like_the_clean_file(box, session, change):
    clean, piped = box.run(PIPELINES), f"cc-cat --kind prompt,reply,call,result,usage < {session.path}"
    clean_piped = box.records(piped)
    session.path.write_bytes(HARMLESS[change](session.path.read_bytes()))
    changed = box.run(PIPELINES)
    assert (changed.records, changed.err) == (clean.records, "")
    assert box.records(piped) == clean_piped


def test_counts_written_as_text_still_count(box, session):
    clean = box.records("cc-stats -a --by day")
    session.path.write_bytes(re.sub(rb'(?<=_tokens":)\d+', rb'"\g<0>"', session.path.read_bytes()))
    assert box.records("cc-stats -a --by day") == clean


def test_a_torn_row_costs_only_itself(box, session):
    torn = line_of(session.make("user", message={"role": "user", "content": "lost"}))[:-20]
    session.append(torn)
    session.prompt("kept")
    session.append(torn)
    result = box.run("cc-cat -a")
    assert [r["text"] for r in result.records if r["kind"] == "prompt"][1:] == ["kept"]
    assert result.err.splitlines() == [
        f"cc-cat: {session.path}:7: damaged line; recovered 1 whole record",
        f"cc-cat: {session.path}:8: unfinished last line; skipped",
    ]


def test_lone_surrogates_and_invalid_bytes_become_replacement_characters(box, session):
    row = line_of(session.make("user", message={"role": "user", "content": "a-b-c"}))
    session.append(row.replace(b"a-b-c", b"a\\ud83db\xffc\\ud83d\\ude42"))
    assert box.values("text", "cc-cat -a --kind prompt")[-1] == "a\ufffdb\ufffdc🙂"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: respaced(data, indent=2), "pretty-printed"),
        (lambda data: b"[" + b",".join(data.splitlines()) + b"]", "JSON array"),
        (lambda data: data.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress, "compressed"),
        (lambda _: b"name,age\nx,1\n", "no line is a JSON row"),
        (lambda _: b'{"name":"x"}\n', "no line is a JSON row"),
    ],
)
def test_what_is_no_transcript_is_refused_with_the_cause(box, session, change, cause):
    (box.work / "odd.jsonl").write_bytes(change(session.path.read_bytes()))
    result = box.run(f"cc-cat odd.jsonl {session.id} --kind reply", status=2)
    assert result.err.startswith("cc-cat: odd.jsonl: not a transcript: ")
    assert cause in result.err
    assert [record["text"] for record in result.records] == ["One café"]
    assert cause in box.run("cc-grep x < odd.jsonl", status=2).err


def test_a_line_over_the_limit_is_skipped_with_a_message(box, session):
    with session.path.open("ab") as file:
        file.truncate(257 << 20)  # Sparse, so it takes no space.
    session.append(b"\n")
    session.prompt("after")
    result = box.run("cc-cat -a --kind prompt")
    assert result.records[-1]["text"] == "after"
    assert "skipped a line longer than 256 MB" in result.err


def test_deep_nesting_is_survived(box, session):
    call = line_of(session.make("assistant", message={"content": [{"type": "tool_use", "input": "@"}]}))
    for depth in (400, 100_000):
        session.append(call.replace(b'"@"', b'{"a":' * depth + b'"deep"' + b"}" * depth))
    session.prompt("after")
    assert "after" in box.run("cc-cat -a | cc-grep -e deep -e after | cc-render").out
    assert "after" in box.run("cc-cat -a | cc-render --show full").out
