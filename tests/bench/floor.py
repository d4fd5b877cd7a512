"""The least that reading a history takes: `orjson.loads` on every line, on all cores."""

import gc
import glob
import os
import sys

import orjson

gc.disable()
paths = sorted(glob.glob(glob.escape(sys.argv[1]) + "/projects/**/*.jsonl", recursive=True))
cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
for core in range(cores):
    if not os.fork():
        for path in paths[core::cores]:
            with open(path, "rb", buffering=1 << 18) as file:
                for line in file:
                    try:  # noqa: SIM105
                        orjson.loads(line)
                    except ValueError:
                        pass
        os._exit(0)
for _ in range(cores):
    os.wait()
