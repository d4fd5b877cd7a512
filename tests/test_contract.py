"""The rules that every command keeps."""

import pytest

from cctools import __version__
from tests.commands import COMMANDS, flags_of
from tests.sample import write_sample
from tests.sandbox import ROOT

# These act on files, servers or a terminal instead of writing what they read.
FILTERS = [
    command + " e" * (command == "cc-grep")
    for command in COMMANDS
    if command not in ("cc-backup", "cc-completions", "cc-hook", "cc-migrate", "cc-push", "cc-watch")
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_version(box, command):
    lines = box.run(f"{command} --help").out.splitlines()
    assert lines[0].startswith(f"usage: {command}")
    assert command in "".join(lines[lines.index("examples:") :])
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 36
    assert box.run(f"{command} --version").out == f"{command} (cctools) {__version__}\n"


def test_a_shared_flag_means_one_thing():
    shared = flags_of("cc-cat").keys() & flags_of("cc-ls").keys()
    meanings = {
        (flag, action.dest, action.type, action.nargs, action.metavar)
        for command in COMMANDS
        for flag, action in flags_of(command).items()
        if flag in shared
    }
    assert sorted(meaning[0] for meaning in meanings) == sorted(shared)


@pytest.mark.parametrize("command", FILTERS)
def test_errors_name_the_command_and_the_cause(box, command):
    name = command.split()[0]
    assert box.run(f"{command} --nonsense", status=2).err.startswith(f"{name}: unknown option --nonsense")
    assert box.run(f"{command} ./gone", status=2).err.startswith(f"{name}: ./gone: No such file")


@pytest.mark.parametrize("command", FILTERS)
def test_empty_input_gives_empty_output(box, command):
    write_sample(box.config, box.home)
    assert box.run(f"{command} -", stdin="", status=None).out == ""


@pytest.mark.parametrize("command", FILTERS)
def test_a_closed_pipe_is_silent_and_a_full_disk_is_an_error(box, command):
    write_sample(box.config, box.home)
    closed = box.run(f"exec 3> >(:); wait $!; {command} -a >&3").err
    assert closed in ("", box.run(f"{command} -a").err)
    if box.run("test -c /dev/full", status=None).status == 0:
        assert "No space left" in box.run(f"{command} -a > /dev/full", status=2).err


@pytest.mark.parametrize("command", FILTERS)
def test_the_locale_changes_nothing(box, command):
    write_sample(box.config, box.home)
    pipeline = f"{command} -a" + " | cc-render" * (command != "cc-render")
    plain = {"LANG": "C", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert box.run(pipeline, env=plain).out == box.run(pipeline).out != ""


def test_the_checkouts_launchers(box):
    if not (ROOT / ".venv").exists():
        pytest.skip("not set up by make")
    assert box.run(f"'{ROOT}/bin/cc-ls' --version").out.startswith("cc-ls")
