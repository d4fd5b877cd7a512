"""cc-files --recover gives the file to the byte, or names the gap. Outcomes are shaped as 2.1.358's are."""

import difflib
import random
import re

import pytest

from cctools.engine.recovery import recover
from cctools.engine.source import Source


@pytest.fixture
def path(box):
    return box.work / "file.txt"


def edit(session, path, before, old, new, after=None, original=True, every=False):
    """As the client records it: with spaces for leading tabs in the patch, and no large original."""
    after = before.replace(old, new, -1 if every else 1) if after is None else after
    texts = [re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text) for text in (before, after)]
    hunks = []
    for line in list(difflib.unified_diff(*(text.splitlines(True) for text in texts)))[2:]:
        if line.startswith("@@"):
            start = int(re.match(r"@@ -(\d+)", line)[1])
            hunks.append({"oldStart": start, "oldLines": 0, "newStart": start, "newLines": 0, "lines": []})
        else:
            hunks[-1]["lines"] += [line[:-1]] if line[-1] == "\n" else [line, "\\ No newline at end of file"]
    outcome = {"oldString": old, "newString": new, "structuredPatch": hunks}
    outcome["originalFile"] = before if original else None
    call = session.call("Edit", file_path=str(path), old_string=old, new_string=new, replace_all=every)
    session.result(call, outcome=outcome)
    return after


def read_part(session, path, content, first, total):
    file = {"content": content, "startLine": first, "totalLines": total}
    session.result(session.call("Read", file_path=str(path)), outcome={"type": "text", "file": file})


def recovered(box, flags=""):
    result = box.run(f"cc-files -a --recover file.txt {flags}")
    assert result.err == ""
    return result.bytes


def gap(box, flags=""):
    result = box.run(f"cc-files -a --recover file.txt {flags}", status=2)
    assert result.out == ""
    return result.err


def test_random_edits_across_sessions(box, path):
    chance, pieces = random.Random(0), ["\n", "\n", "\t", "  ", "a", "b", "é", "$&", "\\", "+", "@@"]
    sessions, text, versions = [box.session(), box.session()], "\tstart\n", {}
    sessions[0].write(str(path), text)
    for _ in range(40):
        session = chance.choice(sessions)
        session.now = max(other.now for other in sessions)
        start = chance.randrange(len(text))
        new = "z" + "".join(chance.choices(pieces, k=6))
        old = text[start : start + chance.randint(2, 4)]
        text = edit(
            session, path, text, old, new, original=chance.random() < 0.3, every=chance.random() < 0.2
        )
        versions[session.rows[-1]["timestamp"]] = text.encode()
    assert {at: recover(Source(), str(path), at) for at in versions} == versions
    assert recovered(box) == text.encode()


def test_what_the_client_does_beyond_the_strings(box, path):
    session, text = box.session(), "\tsay “hi”\ngone\nend"
    session.write(str(path), text)
    text = edit(session, path, text, "gone", "", "\tsay “hi”\nend", original=False)
    text = edit(session, path, text, "“hi”", '"bye"\n\t\tnow', "\tsay “bye”\n\t\tnow\nend", original=False)
    agent = session.agent("Finish")
    agent.result(agent.call("Edit", file_path=str(path), old_string="end", new_string="fin"))
    assert recovered(box) == "\tsay “bye”\n\t\tnow\nfin".encode()


def test_a_write_settles_the_line_ends(box, path):
    session = box.session()
    session.write(str(path), "a\r\n\tb\r\n")
    edit(session, path, "a\n\tb\n", "b", "c\nd")
    assert recovered(box) == b"a\r\n\tc\r\nd\r\n"
    session.write(str(path), "a\r\nb\n")
    assert recovered(box) == b"a\r\nb\n"
    edit(session, path, "a\nb\n", "b", "c")
    assert "may mix CRLF and LF" in gap(box)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_otherwise_a_real_copy_does(box, path, encoding):
    session = box.session(box.work)
    session.read(str(path), "a\nb\n")
    bom = "\ufeff" * (encoding != "utf-8")
    edit(session, path, bom + "a\nb\n", "b", "c", original=False)
    unsure = box.run("cc-files -a --recover file.txt")
    assert (unsure.bytes, "does not record line ends" in unsure.err) == (f"{bom}a\nc\n".encode(), True)
    path.write_bytes("a\r\nc\r\n".encode(encoding))
    assert recovered(box, "--at '2026-03-02 09:00:01'") == "a\r\nb\r\n".encode(encoding)
    path.unlink()
    backup = box.config / "file-history" / session.id / "0f@v1"
    backup.parent.mkdir(parents=True)
    backup.write_bytes("a\r\nb\r\n".encode(encoding))
    session.append(
        {"type": "file-history-delta", "trackingPath": "file.txt", "backup": {"backupFileName": "0f@v1"}}
    )
    assert recovered(box) == "a\r\nc\r\n".encode(encoding)


def rebuilt(path):
    """The bytes, and whether they came without a warning."""
    source = Source()
    return recover(source, str(path)), not source.report.messages


def test_an_edit_puts_new_text_in_as_it_is_unless_the_file_has_crlf(box, path):
    session = box.session()
    edit(session, path, "", "", "a\r\nb", "a\nb")
    assert rebuilt(path) == (b"a\r\nb", True)
    edit(session, path, "a\nb", "b", "b\r\nc", "a\nb\nc")
    assert rebuilt(path) == (b"a\r\nb\r\nc", True)
    edit(session, path, "a\nb\nc", "a\nb\n", "d")
    edit(session, path, "dc", "d", "d\n")
    assert rebuilt(path) == (b"d\nc", True)
    edit(session, path, "d\nc", "c", "e\r\nf", "d\ne\nf")
    assert "may mix CRLF and LF" in gap(box)


def test_a_form_that_changed_without_a_trace_comes_from_the_disk(box, path):
    session = box.session()
    session.write(str(path), "a\nb\n")
    edit(session, path, "a\nb\n", "b", "c")
    path.write_bytes(b"a\r\nc\r\n")
    assert rebuilt(path) == (b"a\r\nc\r\n", True)
    session.read(str(path), "a\rb")
    path.write_bytes(b"a\rb\r")
    assert rebuilt(path) == (b"a\rb\r", True)
    path.unlink()
    assert rebuilt(path) == (b"a\rb", False)


def test_a_bom_is_kept_but_does_not_tell_the_encoding(box, path):
    session = box.session()
    session.read(str(path), "\ta\n")
    edit(session, path, "\ufeff\ta\n", "a", "b", original=False)
    assert rebuilt(path) == ("\ufeff\tb\n".encode(), False)
    session.result(
        session.call("Write", file_path=str(path), content="c\n"), outcome={"content": "\ufeffc\n"}
    )
    assert rebuilt(path) == ("\ufeffc\n".encode(), False)
    path.write_bytes("other\n".encode("utf-16"))
    assert rebuilt(path) == ("c\n".encode("utf-16"), False)


def test_a_read_that_the_token_cap_cut_is_not_whole(box, path):
    session = box.session()
    file = {"content": "a\ncu", "startLine": 1, "totalLines": 2, "truncatedByTokenCap": True}
    session.result(session.call("Read", file_path=str(path)), outcome={"type": "text", "file": file})
    assert "never read whole" in gap(box)


def notice(session, path, snippet):
    attachment = {"type": "edited_text_file", "filename": str(path), "snippet": snippet}
    session.row("attachment", attachment=attachment)


def modifying(session, names):
    hint = f"[This command modified 5 files you've previously read: {names}. Call Read before editing.]"
    session.result(session.call("Bash", command="make format"), outcome={"staleReadFileStateHint": hint})


def refused(session, tool, path, why, **input):
    session.result(session.call(tool, file_path=str(path), **input), f"<tool_use_error>{why}", error=True)


GAPS = {
    "another line 1": lambda s, path: edit(s, path, "other\nb\n", "b", "c", original=False),
    "part of another text": lambda s, path: read_part(s, path, "changed", 2, 3),
    "part of another": lambda s, path: read_part(s, path, "a", 1, 9),
    "is pending": lambda s, path: s.call("Write", file_path=str(path), content="maybe"),
    "client's notice": lambda s, path: notice(s, path, "1\ta"),
    "the Bash at": lambda s, path: modifying(s, "x, ./file.txt and 3 more"),
    "the Write at": lambda s, path: refused(s, "Write", path, "File has been modified since read, either"),
    "the Edit at": lambda s, path: refused(s, "Edit", path, "String to replace not found", old_string="a"),
    "more than once": lambda s, path: s.result(
        s.call("Edit", file_path=str(path), old_string="\n", new_string="x")
    ),
    "not in the version": lambda s, path: s.result(
        s.call("Edit", file_path=str(path), old_string="absent", new_string="x")
    ),
}


@pytest.mark.parametrize("cause", GAPS)
def test_a_gap_is_named_and_lasts_until_the_file_is_whole_again(box, path, cause):
    session = box.session(box.work)
    session.write(str(path), "a\nb\n")
    GAPS[cause](session, path)
    message = gap(box)
    assert cause in message
    assert recovered(box, re.search(r"--at \S+", message)[0]) == b"a\nb\n"
    edit(session, path, "whole", "whole", "again")
    assert recovered(box) == b"again"


def test_what_is_no_gap(box, path):
    session = box.session(box.work)
    session.write(str(path), "a\nb\n")
    session.deny(session.call("Write", file_path=str(path), content="refused"))
    read_part(session, path, "b", 2, 3)
    agent = session.agent("Change it")
    edit(agent, path, "a\nb\n", "b", "c")
    session.join(agent)
    notice(session, path, "1\ta\n2\tc")
    modifying(session, "file.txt")
    refused(session, "Edit", path, "File has been modified since read")
    refused(session, "Edit", path, "String to replace not found", old_string="b")
    read_part(session, path, "c", 2, 3)
    modifying(session, "other/file.txt")
    assert recovered(box) == b"a\nc\n"
    modifying(session, "file.txt")
    assert "the Bash at" in gap(box)


@pytest.mark.parametrize("content", ["a\nb", "caf\ufffd\n\n", "x" * 2000 + "\n\n"])
def test_a_partial_cut_or_misread_file_is_no_start(box, path, content):
    read_part(box.session(), path, content, 1, 3)
    assert "never read whole" in gap(box)


def test_a_time_that_an_outside_change_may_precede(box, path):
    session = box.session()
    session.write(str(path), "one")
    session.wait(3600)
    edit(session, path, "by hand", "hand", "Claude")
    assert "before or after that time" in gap(box, "--at '2026-03-02 09:30'")
    assert recovered(box, "--at '2026-03-02 10:00:02'") == b"by hand"
    assert "by then" in gap(box, "--at 2026-03-01")


def test_a_stream_and_an_unknown_file_are_refused(box, path):
    box.session().write(str(path), "one")
    assert "a stream does not hold" in box.run("cc-cat -a | cc-files --recover file.txt", status=2).err
    assert box.run("cc-ls | cc-files --recover file.txt").out == "one"
    assert "no session read or changed it" in box.run("cc-files -a --recover other", status=2).err


def test_a_file_attached_to_a_prompt_is_a_whole_read(box, path):
    session = box.session()
    session.write(str(path), "stale")
    content = {"type": "text", "file": {"content": "by hand", "startLine": 1, "totalLines": 1}}
    session.row("attachment", attachment={"type": "file", "filename": str(path), "content": content})
    assert box.run("cc-files -a --recover file.txt").out == "by hand"


def test_an_old_clients_write_does_not_settle_the_line_ends(box, path):
    session = box.session()
    session.write(str(path), "a\n")
    session.path.write_bytes(session.path.read_bytes().replace(b"2.1.358", b"2.1.76"))
    assert rebuilt(path) == (b"a\n", False)
    path.write_bytes(b"other\r\n")
    assert rebuilt(path) == (b"a\r\n", False)
