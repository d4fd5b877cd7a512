"""What only shows while a command runs: the delay of a followed line, idle CPU, and delivery."""

import os
import select
import statistics
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.sandbox import PATIENCE

_IDLE_SECONDS = 10


def _read_until(stream, text):
    data = b""
    while text.encode() not in data:
        assert select.select([stream], [], [], PATIENCE)[0], f"{text} was never shown"
        data += os.read(stream.fileno(), 1 << 16)


def _cpu_seconds(group):
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += int(fields[11]) + int(fields[12]) if int(fields[2]) == group else 0
    return ticks / os.sysconf("SC_CLK_TCK")


def following(box, flags="", sessions=1):
    """The 95th percentile of the delay in milliseconds, and idle CPU in per cent (on Linux)."""
    for number in range(sessions - 1):
        box.session(f"/srv/p{number % 50}", start="2026-01-01T09:00:00Z").exchange("Earlier")
    session, delays = box.session(box.work).exchange("Start", "ready"), []
    arguments = box.arguments(f"cc-tail -f {flags} | cc-render")
    with subprocess.Popen(
        **arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            _read_until(process.stdout, "ready")
            for number in range(100):
                time.sleep(0.02 + number % 7 * 0.011)
                start = time.perf_counter()
                session.reply(f"line-{number}.")
                _read_until(process.stdout, f"line-{number}.")
                delays.append(time.perf_counter() - start)
            time.sleep(1)
            before = _cpu_seconds(process.pid)
            time.sleep(_IDLE_SECONDS)
            idle = (_cpu_seconds(process.pid) - before) / _IDLE_SECONDS
        finally:
            os.killpg(process.pid, 9)
    return statistics.quantiles(delays, n=20)[-1] * 1000, idle * 100


class _Observer(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.events += 1
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")


def pushing(box, events=5000):
    """Events a second, start-up included, to a server on loopback."""
    session = box.session()
    for number in range(events // 2):
        session.exchange(f"Question {number}", "An answer of some length. " * 20)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Observer) as server:
        server.events = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start = time.perf_counter()
        box.run(f"cc-cat {session.id} | cc-push --url http://127.0.0.1:{server.server_port}/")
        elapsed = time.perf_counter() - start
        server.shutdown()
    assert server.events == events
    return events / elapsed
