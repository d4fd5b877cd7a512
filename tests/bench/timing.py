"""Times pipelines side by side."""

import statistics
import subprocess
import time
from typing import NamedTuple

_LEAST_RUNS, _MOST_RUNS, _SECONDS_EACH = 5, 41, 3

# A child's peak memory starts at its parent's, so a small parent is put in between.
_PEAK = """import os, sys
if not (pid := os.fork()): os.execv(sys.argv[1], sys.argv[1:])
os.write(3, b'%d' % (os.wait4(pid, 0)[2].ru_maxrss >> (20 if sys.platform == 'darwin' else 10)))"""


class Timed(NamedTuple):
    pipeline: str
    before: str = ""  # Run ahead of each run, and not timed.


def seconds(box, timed, env):
    if timed.before:
        subprocess.run(**box.arguments(timed.before), check=True, stdout=subprocess.DEVNULL)
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    start = time.perf_counter()
    status = subprocess.run(**box.arguments(timed.pipeline, env), **silent).returncode
    if status not in (0, 1):
        raise RuntimeError(f"{timed.pipeline}: exit status {status}")
    return time.perf_counter() - start


def side_by_side(box, *pipelines, env=None):
    """The median of each, taking turns after one run to warm up."""
    timed = [each if isinstance(each, Timed) else Timed(each) for each in pipelines]
    slowest = max(seconds(box, each, env) for each in timed)
    runs = min(max(int(_SECONDS_EACH / slowest), _LEAST_RUNS), _MOST_RUNS)
    rounds = [[seconds(box, each, env) for each in timed] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def once(box, pipeline):
    """Seconds, and the megabytes of the largest process."""
    arguments = box.arguments(pipeline)
    wrapper = [box.bin / "bash", "-c", 'exec python -S -c "$0" "$@" 3>&1 >/dev/null 2>&1', _PEAK]
    start = time.perf_counter()
    done = subprocess.run(
        **arguments | {"args": wrapper + arguments["args"]}, stdin=subprocess.DEVNULL, capture_output=True
    )
    return time.perf_counter() - start, int(done.stdout)
