import argparse
import os
import re
import shutil
import tempfile
from pathlib import Path

from tests.bench import live, shapes, wide
from tests.bench.peers import lend_peers
from tests.bench.targets import CCUSAGE, TARGETS
from tests.bench.timing import once, side_by_side
from tests.sandbox import Sandbox
from tests.transcripts import line_of


def sandbox(scratch, history=None):
    box = Sandbox(tempfile.mkdtemp(dir=scratch))
    box.env["CLAUDE_CONFIG_DIR"] = str(history or box.config)
    return box


def prepare(box):
    """The inputs that some targets read."""
    history = Path(box.env["CLAUDE_CONFIG_DIR"])
    box.run("cc-cat -a > stream")
    box.env["LAST_DAY"] = box.values("end", "cc-ls -n 1")[0][:10]
    sessions = sorted(history.glob("projects/*/*.jsonl"))
    shutil.copy(min(sessions, key=lambda path: abs(path.stat().st_size - 1e6)), box.work / "session.jsonl")
    event = {"session_id": "s", "cwd": "/srv/shop", "hook_event_name": "PostToolUse", "tool_name": "Bash"}
    (box.work / "event").write_bytes(line_of(event | {"tool_input": {"command": "make"}, "tool_use_id": "t"}))


def row(name, figure, bound, met, detail=""):
    print(f"{name:36} {figure:>9} {bound:>9}  {'met ' if met else 'MISS'}  {detail}", flush=True)


def measure_targets(box, only):
    peers = lend_peers(box)
    prepare(box)
    for target in TARGETS:
        ours, theirs = (getattr(side, "pipeline", side) for side in (target.ours, target.beside))
        name = target.name or ours
        if not re.search(only, name):
            continue
        if missing := set(target.peers.split()) - peers:
            print(f"{name:36} skipped: no {', '.join(sorted(missing))}")
        elif target.agree and not target.agree(*(box.run(side, status=None) for side in (ours, theirs))):
            print(f"{name:36} NOT TIMED: the answers differ")
        else:
            # The hook writes into the config dir, and a history that was given is only read.
            env = {"CLAUDE_CONFIG_DIR": str(box.config)} if "cc-hook" in name else {}
            a, b = side_by_side(box, target.ours, target.beside, env=env)
            peer = "the floor" if "floor.py" in theirs else " ".join(theirs.split()[:2])
            row(
                name,
                f"{a / b:.2f}x",
                f"≤ {target.most}x",
                a / b <= target.most,
                f"{a:.3f} s; {peer} {b:.3f} s",
            )
    if "ccusage" in peers and re.search(only, "memory"):
        theirs = once(box, CCUSAGE)[1]
        for command in ("cc-stats -a --by day", "cc-cat -a", "cc-grep -a timeout", "cc-ls"):
            ours = once(box, command)[1]
            detail = f"{ours} MB; ccusage {theirs} MB"
            row(f"memory of {command}", f"{ours / theirs:.2f}x", "≤ 0.5x", ours <= theirs / 2, detail)


def measure_live(scratch):
    for name, flags, sessions in (("cc-tail -f", "", 1), ("-f -a, 5,000 sessions", "-a", 5000)):
        delay, idle = live.following(sandbox(scratch), flags, sessions)
        row(f"{name}: p95 delay", f"{delay:.1f} ms", "≤ 50 ms", delay <= 50)
        row(f"{name}: idle CPU", f"{idle:.1f}%", "< 1%", idle < 1)
    rate = live.pushing(sandbox(scratch))
    row("cc-push, events a second", f"{rate:,.0f}", "≥ 1,000", rate >= 1000)


def measure_wide(scratch, history, megabytes, only, jobs):
    for shape in [None] if history else [shape for shape in shapes.SHAPES if re.search(only, shape.__name__)]:
        box = sandbox(scratch, history)
        if shape:
            shape(box.config, megabytes)
        print(f"\n{shape.__name__ if shape else history}")
        for name, seconds, floors, peak in wide.survey(box, jobs):
            print(f"  {name:36} {seconds:7.2f} s {floors:6.1f}x {peak:6} MB", flush=True)
        shutil.rmtree(box.root)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench")
    parser.add_argument("history", nargs="?", type=os.path.abspath, help="a config dir; else one is made")
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of a history that is made")
    parser.add_argument("--wide", action="store_true", help="every command on every shape, not the targets")
    parser.add_argument("--only", default="", metavar="REGEX", help="the targets or shapes that match")
    parser.add_argument("--jobs", default="", metavar="REGEX", help="with --wide, the jobs that match")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.wide:
            measure_wide(scratch, args.history, args.megabytes, args.only, args.jobs)
            return
        box = sandbox(scratch, args.history)
        if not args.history:
            shapes.ordinary(box.config, args.megabytes)
        measure_targets(box, args.only)
        if re.search(args.only, "live"):
            measure_live(scratch)


main()
