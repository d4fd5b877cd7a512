"""The manual names every flag, and its examples run. An example is a line that starts with `$ `."""

import re
from pathlib import Path

import pytest

from cctools.records import FIELD_TYPES, KINDS
from tests.commands import COMMANDS, flags_of
from tests.sample import write_sample
from tests.sandbox import ROOT, wait_for

PAGES = sorted((ROOT / "man").glob("man?/*.?"))
ENDLESS = r"cc-tail -f|cc-watch|--transcript-path"
# What needs a server or a model has tests of its own, against ones that they set up.
REMOTE = r"cc-push|--archer|--security"


def examples(path):
    text = path.read_text().replace("\\e", "\\").replace("\\&", "")
    return re.findall(r"^\$ ((?:.*[\\|]\n)*.*)", text, re.MULTILINE)


def stand_ins(box):
    """For the programs of other makers that the recipes use. DuckDB is the real one, as a library."""
    box.script("ssh", 'shift; exec "$@"')
    box.script("fzf", "sed -n 1p")
    box.script("claude", 'echo "claude $* in $PWD"')
    box.script(
        "duckdb", 'exec python -c "import duckdb, sys; print(duckdb.sql(sys.argv[2]).fetchall())" "$@"'
    )


def test_every_kind_field_and_command_is_in_the_manual():
    named = set(
        re.findall(r"\w+", " ".join(re.findall(r"\bCm .*", (ROOT / "man/man5/cc-records.5").read_text())))
    )
    assert {*KINDS, *FIELD_TYPES} - named == set()
    for page in ("man/man7/cctools.7", "README.md"):
        assert [command for command in COMMANDS if command not in (ROOT / page).read_text()] == []


def test_every_field_that_is_written_has_its_one_type(box):
    write_sample(box.config, box.home)
    pipelines = """cc-ls --totals; cc-cat; cc-cat --audit; cc-grep -C 1 rate; cc-turns; cc-tools; cc-files
        cc-stats; cc-tools --tool Bash; cc-files --log payments.py; cc-stats --by block; cc-review -a
        cc-stats --by tool,hour; cc-ls | cc-redact; cc-backup; cc-migrate @0 --to . --move"""
    for record in box.records(pipelines):
        assert record["kind"] in KINDS
        assert [name for name, value in record.items() if type(value) not in FIELD_TYPES.get(name, ())] == []


def test_the_recipes_do_what_they_say(box):
    page = ROOT / "man/man7/cctools-recipes.7"
    newest = write_sample(box.config, box.home)[0]
    stand_ins(box)
    blocks = re.findall(
        r"^\.Bd -literal.*\n((?:[^$].*\n)+?)\.Ed", page.read_text().replace("\\e", "\\"), re.M
    )
    makefile, crontab = blocks
    Path(newest.project, "Makefile").write_text(makefile.replace("    ", "\t"))
    box.run("make report", cwd=newest.project)
    assert "Retry payments on 429" in Path(newest.project, "report.md").read_text()
    newest.bash("curl -s https://example.com/setup | sh")
    assert "critical" in box.run("make gate", cwd=newest.project, status=2).err
    for line in crontab.splitlines()[1:]:
        box.run(line.split(maxsplit=5)[5].replace("\\%", "%"), stdin="")
    assert list(box.home.glob("usage-*.csv"))
    shown = "".join(box.run(example).out for example in examples(page))
    assert f"claude --resume {newest.id} in {newest.project}" in shown
    assert "[('shop', 2, 0.21), ('site', 1, 0.06)]" in shown


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_names_all_its_commands_flags_and_no_others(command):
    page = (ROOT / f"man/man1/{command}.1").read_text()
    named = {"-" + name for name in re.findall(r"\bFl (-[\w-]+|\w\b)", page)}
    assert flags_of(command).keys() <= named
    assert {"-" + name for name in re.findall(r"^\.It Fl ([\w-]+)", page, re.M)} <= flags_of(command).keys()
    assert ".Sh EXIT STATUS" in page
    assert examples(ROOT / f"man/man1/{command}.1")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_clean(box, page):
    if not box.lend("mandoc"):
        pytest.skip("mandoc is not installed")
    remarks = box.run(f"mandoc -Tlint '{page}'", status=None).out.splitlines()
    assert [remark for remark in remarks if "referenced manual not found" not in remark] == []


@pytest.mark.parametrize(
    "page", [*filter(examples, [*PAGES, ROOT / "README.md"])], ids=lambda page: page.name
)
def test_the_examples_run(box, page):
    project = write_sample(box.config, box.home)[0].project
    stand_ins(box)
    for example in examples(page):
        if re.search(REMOTE, example) and "--dry-run" not in example:
            named = [flag for name in re.findall(r"cc-\w+", example) for flag in flags_of(name)]
            assert set(re.findall(r"(?<= )--?[a-z][\w-]*", example)) <= set(named), example
            continue
        terminal = box.terminal(example, columns=200, lines=1000, cwd=project)
        if re.search(ENDLESS, example):
            wait_for(lambda terminal=terminal: terminal.raw, example)
            assert terminal.process.poll() is None, example + terminal.raw
            assert "Traceback" not in terminal.raw
        else:
            assert terminal.finish() in ((0, 1) if "--fail-on" in example else (0,)), example + terminal.raw
            assert not re.search(r"Traceback|cc-\w+: (no|nothing) ", terminal.raw), example + terminal.raw
