"""`make demo`: the main job on a made-up history, in a scratch home."""

import os
import subprocess
import tempfile

from tests.sample import write_sample
from tests.sandbox import Sandbox

PIPELINES = (
    "cc-ls -p shop --since 7d | cc-render",
    "cc-cat @0 | cc-render",
    "cc-grep -i 'rate limit' | cc-render",
    "cc-turns -p shop --last 1 -n 1 | cc-render",
    "cc-tools @0 | cc-render --flow",
    "cc-review -a | cc-render",
    "cc-stats -a --by day | cc-render",
)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(scratch)
        write_sample(box.config, box.home)
        env = {"PAGER": "cat", **{name: os.environ.get(name) for name in ("TZ", "NO_COLOR", "TERM")}}
        for pipeline in PIPELINES:
            print(f"\n$ {pipeline}", flush=True)
            subprocess.run(**box.arguments(pipeline, env), stdin=subprocess.DEVNULL, check=True)
    print("\nThat was a made-up history. For your own, put bin/ on your PATH and run cc-ls.")


if __name__ == "__main__":
    main()
