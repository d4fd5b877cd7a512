"""For the commands that write: a session with every kind of file, and runs that are killed or fail."""

import errno
import os
import re
import shlex
import shutil
import signal
import sys
import traceback
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path
from pkgutil import iter_modules
from subprocess import CompletedProcess

import pytest

from tests.sandbox import ROOT, Result, Sandbox

_WRITES = ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir", "os.utime", "os.chmod", "os.fsync")


def tree(folder):
    """Each file's content, by its path."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@cache
def _import_all():
    """Once, and not in every child."""
    for layer in ("engine", "stages", "history", "readers"):
        for module in iter_modules([ROOT / "cctools" / layer]):
            import_module(f"cctools.{layer}.{module.name}")
    import_module("cctools.render.transfers")


@pytest.fixture(autouse=True)
def forking(box, monkeypatch):
    """Makes `box.run` fork a command that needs no shell. Pipelines still start the real programs."""

    def run(pipeline, stdin=None, status=0, **options):
        if stdin is not None or options or not re.fullmatch(r"cc-[\w @/.:'-]+", pipeline):
            return Sandbox.run(box, pipeline, stdin, status, **options)
        found = run_forked(box, shlex.split(pipeline))
        outputs = ((box.root / name).read_bytes() for name in ("forked.out", "forked"))
        result = Result(CompletedProcess(pipeline, found, *outputs))
        assert status in (None, found), f"{pipeline}: exit status {found}: {result.err}"
        return result

    monkeypatch.setattr(box, "run", run)


def run_forked(box, words, on_write=lambda event, arguments: None):
    """The command's own `main` in a child, which is far quicker than starting it. Returns its status."""
    main, err = import_module(f"cctools.cli.{words[0][3:]}").main, box.root / "forked"
    _import_all()
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert "Traceback" not in err.read_text(), err.read_text()
        return status
    try:
        os.chdir(box.work)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(box.root / "forked.out", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
        os.dup2(os.open(err, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        sys.argv = list(map(str, words))
        os.fsync = lambda descriptor: sys.audit("os.fsync", descriptor)  # A step, without the wait.

        def hook(event, arguments):
            if event in _WRITES or (event == "open" and arguments[2] & os.O_WRONLY):
                on_write(event, arguments)

        sys.dont_write_bytecode = True
        sys.addaudithook(hook)
        main()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def at_each_step(box, words, fault, prepare):
    """Yields after each run, with `fault` ("kill" or "full") one step later than in the run before.
    A run that leaves the same files as an earlier one is passed over."""
    reached, states = box.root / "reached", []
    for step in count():
        prepare()
        reached.unlink(missing_ok=True)

        def strike(event, arguments, steps=count(), step=step):  # noqa: B008
            if event == "os.remove" and not os.path.lexists(arguments[0]):
                return
            if fault == "kill" and event in ("os.fsync", "os.chmod", "os.utime"):
                return  # It would leave the same files as a kill at the next step.
            if next(steps) == step:
                os.symlink("yes", reached)
                if fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        status = run_forked(box, words, strike)
        if not reached.is_symlink():
            assert status == 0 and step > 5
            return
        state = [(tree(folder), set(folder.rglob("*"))) for folder in (box.config, box.root / "xdg")]
        if state not in states:
            states.append(state)
            yield step


def keeper(*folders):
    """A function that puts the folders back as they are now."""
    saved = [(folder, folder.with_name(folder.name + ".saved")) for folder in folders]
    for folder, copy in saved:
        shutil.copytree(folder, copy)

    def put_back():
        for folder, copy in saved:
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)

    return put_back


def furnished(box, project="/srv/shop", **options):
    """A session with a sub-agent, a large output and a file to rewind to."""
    session = box.session(project, **options)
    session.prompt("Fix the cart")
    agent = session.agent("Look around")
    agent.read(f"{project}/cart.py", "total = 0\n")
    session.join(agent)
    session.output = session.side / "tool-results/big.txt"
    session.output.parent.mkdir()
    session.output.write_text("start ... the very end")
    preview = (
        f"<persisted-output>\nOutput too large. Full output saved to: {session.output}\n\nPreview:\nstart"
    )
    session.result(session.call("Bash", command=f"cd {project} && make"), preview)
    backups = {f"{project}/cart.py": {"backupFileName": "abc@v1", "realParentDir": str(project)}}
    session.append(
        {"type": "file-history-snapshot", "messageId": "m", "snapshot": {"trackedFileBackups": backups}}
    )
    session.rewind = box.config / "file-history" / session.id / "abc@v1"
    session.rewind.parent.mkdir(parents=True)
    session.rewind.write_text(f"# {project}\n")
    session.reply("Fixed")
    return session


def story(box, pipeline="cc-cat"):
    """What was said, whichever files it is read from."""
    return [(r["kind"], r.get("turn"), r.get("text"), r.get("input_tokens")) for r in box.records(pipeline)]
