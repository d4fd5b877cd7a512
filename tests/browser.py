"""Headless Chromium, driven over its debugging pipe. It opens only the files that it is given."""

import contextlib
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess

from tests.sandbox import PATIENCE

_SYSTEM_PATH = "/usr/bin:/bin:/opt/homebrew/bin"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"""


class Browser:
    def __init__(self, home):
        (commands, self._commands), (self._replies, replies) = os.pipe(), os.pipe()

        def connect():  # Chromium expects them as 3 and 4.
            moved = [fcntl.fcntl(end, fcntl.F_DUPFD, 100) for end in (commands, replies)]
            for number, end in enumerate(moved, 3):
                os.dup2(end, number)

        self._process = subprocess.Popen(
            [
                CHROMIUM,
                *_FLAGS.split(),
                *["--no-sandbox"] * (os.geteuid() == 0),
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={home}/browser",
            ],
            env={"HOME": str(home), "PATH": _SYSTEM_PATH},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=connect,
            close_fds=False,
            start_new_session=True,
        )
        os.close(commands)
        os.close(replies)
        self._unread, self._serial, self._session, self.events = b"", 0, {}, []

    def attach(self):
        target = self.ask("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.ask("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.ask(f"{domain}.enable")
        return self

    def _next(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], PATIENCE)[0], "Chromium does not answer"
            data = os.read(self._replies, 1 << 20)
            assert data, "Chromium has ended"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        self._serial += 1
        message = {"id": self._serial, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        while (reply := self._next()).get("id") != self._serial:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1200, height=800, dark=False):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.ask("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.ask("Emulation.setEmulatedMedia", features=[scheme])
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._next()

    def value(self, expression):
        reply = self.ask("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def stop(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._commands)
        os.close(self._replies)
