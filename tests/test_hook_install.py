"""cc-hook install, uninstall and status."""

import json

import pytest

from tests.hooks import call_of, event_of, logged

THEIRS = {"type": "command", "command": "cc-hook && notify"}
OTHERS = {"env": {"É": "\ud83d", "n": 2**70}, "hooks": {"Stop": [{"hooks": [THEIRS]}], "Later": 1}, "z": []}


def commands(path, event):
    groups = json.loads(path.read_text("utf-8-sig"))["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize(("bom", "indent", "newline"), [("", 2, "\n"), ("\ufeff", "\t", "\r\n")])
def test_install_is_repeatable_and_uninstall_restores_every_byte(box, bom, indent, newline):
    real, link = box.home / "dotfiles.json", box.config / "settings.json"
    text = bom + json.dumps(OTHERS, indent=indent, ensure_ascii=False) + "\n"
    real.write_bytes(original := text.replace("\n", newline).encode(errors="backslashreplace"))
    real.chmod(0o640)
    link.symlink_to(real)
    assert "+" in box.run("cc-hook install --dry-run").out
    assert real.read_bytes() == original
    assert "installed (audit log, backup)" in box.run("cc-hook install --backup").out
    installed = real.read_bytes()
    assert "already installed" in box.run("cc-hook --backup install").out
    assert real.read_bytes() == installed
    assert commands(link, "Stop") == [THEIRS["command"], f"{box.bin}/cc-hook || true"]
    box.run("cc-hook install --push --url 'https://example.com/?a=1&b=2'")
    assert commands(link, "SessionEnd") == [
        f"{box.bin}/cc-hook --push '--url=https://example.com/?a=1&b=2' || true"
    ]
    assert "installed (audit log, push)" in box.run("cc-hook status").out
    box.run("cc-hook uninstall")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (original, 0o640, True)
    assert [path.name for path in box.home.iterdir()] == ["dotfiles.json"]


def test_scopes(box):
    box.run("cc-hook uninstall; cc-hook install --scope project; cc-hook install --scope local")
    assert not (box.config / "settings.json").exists()
    states = [line.rpartition(": ")[2] for line in box.run("cc-hook status").out.splitlines()]
    assert states == ["not installed", "installed (audit log)", "installed (audit log)", "nothing yet"]
    assert (box.work / ".claude/settings.local.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"a": 1,\n// why\n"b": 2}', "line 2 is not valid JSON"),
        ("{}".encode("utf-16"), "it is not UTF-8"),
        (b"[]", "it is not a JSON object"),
        (b'{"a": 1, "a": 2}', 'it has the key "a" twice'),
        (b'{"a": 1e999}', "1e999 is not a JSON number"),
        (b'{"hooks": {"Stop": {}}}', '"hooks.Stop" is not a list'),
    ],
)
def test_a_file_that_does_not_parse_is_left_alone(box, content, cause):
    (path := box.config / "settings.json").write_bytes(content)
    assert box.run("cc-hook install", status=2).err.startswith(f"cc-hook: {path}: {cause}")
    assert path.read_bytes() == content


def test_a_full_disk_leaves_the_old_settings(box):
    (path := box.config / "settings.json").write_text('{"model": "opus"}')
    assert "File too large; left as it is" in box.run("ulimit -f 1; cc-hook install", status=2).err
    assert path.read_text() == '{"model": "opus"}'
    assert sorted(path.name for path in box.config.iterdir()) == ["projects", "settings.json"]


def test_the_installed_command_runs_and_its_removal_blocks_nothing(box):
    (program := box.home / "my bin's/cc-hook").parent.mkdir()
    program.symlink_to(box.bin / "cc-hook")
    box.run("./my*/cc-hook install", cwd=box.home)
    (command,) = commands(box.config / "settings.json", "PostToolUse")
    event = event_of(box.session(), "PostToolUse", **call_of("a"))
    box.run(command, event, env={"PATH": "/nowhere"})
    assert logged(box, "id") == [("a",)]
    program.unlink()
    assert box.run(command, event).out == ""
    assert "is gone" in box.run("cc-hook status").out
    box.run("cc-hook install")
    assert commands(box.config / "settings.json", "PostToolUse") == [f"{box.bin}/cc-hook || true"]


def test_it_says_what_would_keep_it_from_working(box):
    (box.config / "settings.json").write_text('{"disableAllHooks": true}')
    said = box.run("cc-hook install --push").err
    assert "nothing would be pushed: no observer" in said
    assert "disableAllHooks" in said
    assert "the URL must" in box.run("cc-hook install --push --url nonsense", status=2).err
