"""The manual names every flag, and its examples run. An example is a line that starts with `$ `."""

import re

import pytest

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
    for example in examples(page):
        if re.search(REMOTE, example) and "--dry-run" not in example:
            named = [flag for name in re.findall(r"cc-\w+", example) for flag in flags_of(name)]
            assert set(re.findall(r"(?<= )--?[a-z][\w-]*", example)) <= set(named), example
            continue
        terminal = box.terminal(example, columns=200, lines=1000, cwd=project)
        if re.search(ENDLESS, example):
            wait_for(lambda terminal=terminal: "━" in terminal.raw, example)
        else:
            assert terminal.finish() in ((0, 1) if "--fail-on" in example else (0,)), example + terminal.raw
            assert not re.search(r"Traceback|cc-\w+: (no|nothing) ", terminal.raw), example + terminal.raw
