"""Installs the peers from their registries into build/peers, once."""

import shutil
import subprocess
import sys

from tests.sandbox import ROOT

PEERS = ROOT / "build/peers"
_CONDA = ["micromamba", "create", "-yq", "-c", "conda-forge", "-p"]
_RECIPES = {
    "rg": ("rg/bin/rg", [[*_CONDA, PEERS / "rg", "ripgrep=15"]]),
    "jq": ("jq/bin/jq", [[*_CONDA, PEERS / "jq", "jq=1.8"]]),
    "ccusage": (
        "ccusage/node_modules/@ccusage/*/bin/ccusage",
        [["npm", "install", "--prefix", PEERS / "ccusage", "--ignore-scripts", "ccusage@20.0.24"]],
    ),
    "claude-code-log": (
        "log/bin/claude-code-log",
        [
            [sys.executable, "-m", "venv", PEERS / "log"],
            [PEERS / "log/bin/pip", "install", "claude-code-log"],
        ],
    ),
}


def lend_peers(box):
    """Put those that can be had on the sandbox's PATH, and return their names."""
    PEERS.mkdir(parents=True, exist_ok=True)
    lent = set()
    for name, (pattern, steps) in _RECIPES.items():
        for step in () if any(PEERS.glob(pattern)) else steps:
            if shutil.which(step[0]):
                subprocess.run(step, capture_output=True)
        if program := next(PEERS.glob(pattern), None):
            program.chmod(0o755)
        if program := program or (name in ("rg", "jq") and shutil.which(name)):
            (box.bin / name).symlink_to(program)
            lent.add(name)
    return lent
