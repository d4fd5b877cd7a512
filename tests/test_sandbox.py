import os
import shutil


def test_no_test_can_reach_a_real_history_client_or_key(box):
    seen = dict(line.split("=", 1) for line in box.run("env").out.splitlines())
    for environment in (seen, os.environ):
        for name in ("HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PATH"):
            assert environment[name].startswith(str(box.root))
        assert not [name for name in environment if "KEY" in name or "TOKEN" in name]
    assert shutil.which("claude") is None
    box.run("command -v claude", status=1)
