"""`make installs`: builds the package, installs it in a path with a space, and runs the main job there."""

import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from tests.demo import PIPELINES
from tests.sample import write_sample
from tests.sandbox import ROOT, Sandbox


def run(*command, **env):
    """With the caller's environment, which says where packages come from."""
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


def install(installer, package, place, tools):
    """Commands go to place/bin. Returns what the README says to add to MANPATH, if anything."""
    if installer == "pip":
        run(sys.executable, "-m", "venv", place)
        run(place / "bin/python", "-m", "pip", "install", package)
    elif installer == "pipx":
        folders = {"PIPX_HOME": "pipx", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "share/man"}
        run(tools / "pipx", "install", package, **{name: str(place / to) for name, to in folders.items()})
    else:
        folders = {"UV_TOOL_DIR": str(place / "uv"), "UV_TOOL_BIN_DIR": str(place / "bin")}
        run(tools / "uv", "tool", "install", "--python", sys.executable, package, **folders)
        return f"{place}/uv/cctools/share/man:"
    return None


def check(place, manpath):
    box = Sandbox(place / "box")
    write_sample(box.config, box.home)
    for script in box.bin.glob("cc-*"):
        script.unlink()
    env = {"PATH": f"{place / 'bin'}:{box.bin}", "MANPATH": manpath}
    for pipeline in (*PIPELINES, "cc-render @0 --format html", "cc-completions bash", "cc-hook install"):
        assert box.run(pipeline, env=env).out, pipeline
    for script in (ROOT / "bin").glob("cc-*"):
        if script.is_symlink():
            box.run(f"{script.name} --version", env=env)
    if box.lend("man"):
        assert box.run("man -w cc-cat cctools cc-records", env=env).out.count(str(place)) == 3


def main():
    every = "--all" in sys.argv
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch).resolve()
        tools = scratch / "tools/bin"
        run(sys.executable, "-m", "venv", tools.parent)
        run(tools / "pip", "install", "build", *["pipx", "uv"] * every)
        run(tools / "python", "-m", "build", "--outdir", scratch, ROOT)
        packages = {"wheel": next(scratch.glob("*.whl"))}
        if every:
            packages |= {"sdist": next(scratch.glob("*.tar.gz")), "git URL": f"git+{ROOT.as_uri()}"}
        for installer, form in product(["pip", "pipx", "uv"] if every else ["pip"], packages):
            place = scratch / f"{form} by {installer}"
            check(place, install(installer, packages[form], place, tools))
            print(f"{place.name}: works")


if __name__ == "__main__":
    main()
