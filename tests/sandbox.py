"""A scratch home with an environment built from nothing, so that no run can reach a real history."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

from tests.transcripts import Transcript

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))
PATIENCE = 60  # Seconds before a test gives up. No test asserts how long anything takes.

_SYSTEM_TOOLS = """awk basename bash cat cmp cp cut dirname env git grep head ls make mkdir mv readlink rm
    date sed sh sleep sort tail tee touch tr uniq wc xargs"""


def wait_for(condition, what="the condition"):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.01)
    return value


def parse_records(data):
    return [json.loads(line) for line in data.split(b"\n") if line]


class Result:
    def __init__(self, done):
        self.status, self.bytes = done.returncode, done.stdout
        self.out, self.err = (data.decode(errors="replace") for data in (done.stdout, done.stderr))

    @property
    def records(self):
        return parse_records(self.bytes)


class Running:
    """A pipeline in the background, with its output in files."""

    def __init__(self, process, out, err):
        self.process, self._out, self._err = process, out, err

    @property
    def out(self):
        return self._out.read_bytes().decode(errors="replace")

    @property
    def err(self):
        return self._err.read_text()

    @property
    def records(self):
        return parse_records(self._out.read_bytes().rpartition(b"\n")[0])

    def wait_for(self, text):
        wait_for(lambda: text in self.out + self.err, lambda: f"{text!r} in {self.out + self.err}")

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def finish(self):
        """Close its input, and return its exit status."""
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    def stop(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait()


class Sandbox:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home, self.bin, self.work = self.root / "home", self.root / "bin", self.root / "work"
        self.config = self.root / "config"
        for folder in (self.home, self.bin, self.work, self.config / "projects", self.root / "tmp"):
            folder.mkdir(parents=True)
        for script in SCRIPTS.glob("cc-*"):
            (self.bin / script.name).symlink_to(script)
        self.lend(*_SYSTEM_TOOLS.split())
        self.script("python", f'exec "{sys.executable}" "$@"')
        self.env = {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.config),
            **{
                f"XDG_{name.upper()}_HOME": str(self.root / "xdg" / name)
                for name in ("config", "data", "state", "cache")
            },
            "TMPDIR": str(self.root / "tmp"),
            "PATH": str(self.bin),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "TERM": "xterm-256color",
        }
        self.started = []  # Each has a `stop`.

    def lend(self, *tools):
        """Put system programs on the sandbox's PATH. False if one is not installed."""
        found = {tool: shutil.which(tool, path="/usr/bin:/bin:/opt/homebrew/bin") for tool in tools}
        for tool, path in found.items():
            if path and not (self.bin / tool).exists():
                (self.bin / tool).symlink_to(path)
        return all(found.values())

    def script(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def session(self, project="/srv/shop", **options):
        return Transcript(self.config, str(project), **options)

    def arguments(self, pipeline, env=None, cwd=None):
        return {
            "args": [self.bin / "bash", "--norc", "-o", "pipefail", "-c", pipeline],
            "env": {name: value for name, value in (self.env | (env or {})).items() if value is not None},
            "cwd": cwd or self.work,
        }

    def run(self, pipeline, stdin=None, status=0, **options):
        """`stdin` is bytes, text or a list of rows. With `status=None`, any exit status will do."""
        if isinstance(stdin, list):
            stdin = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in stdin)
        data = stdin.encode() if isinstance(stdin, str) else stdin
        feed = {"stdin": subprocess.DEVNULL} if data is None else {"input": data}
        arguments = self.arguments(pipeline, **options)
        result = Result(subprocess.run(**arguments, **feed, capture_output=True, timeout=PATIENCE))
        assert "Traceback" not in result.err, result.err.partition("Traceback")[2][:2000]
        assert status in (None, result.status), f"{pipeline}: exit status {result.status}: {result.err}"
        return result

    def records(self, pipeline, stdin=None, **options):
        return self.run(pipeline, stdin, **options).records

    def values(self, field, pipeline, stdin=None, **options):
        """One field of the records that have it."""
        return [record[field] for record in self.records(pipeline, stdin, **options) if field in record]

    def start(self, pipeline, piped=False, **options):
        """With `piped`, it reads what `send` gives it."""
        out, err = (self.root / f"{name}-{len(self.started)}" for name in ("out", "err"))
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                **self.arguments(pipeline if piped else f"exec </dev/null; {pipeline}", **options),
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.started.append(Running(process, out, err))
        return self.started[-1]

    def terminal(self, pipeline, columns=80, lines=24, **options):
        from tests.terminal import Terminal

        self.started.append(Terminal(self.arguments(pipeline, **options), columns, lines))
        return self.started[-1]

    def close(self):
        for started in self.started:
            started.stop()
