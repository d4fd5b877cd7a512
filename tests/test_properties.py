"""However a result is reached, it is the same. CCTOOLS_TEST_SEEDS=N tries more histories."""

import os

import pytest

from tests.histories import PATTERNS, with_wrong_types, write_history

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("CCTOOLS_TEST_SEEDS", 2))))

FILTERS = [
    "cc-cat",
    "cc-cat --kind prompt",
    "cc-cat --kind call,usage --since 2026-03-03",
    "cc-turns",
    "cc-tools --status ok,error",
    "cc-files",
    "cc-review",
    "cc-stats",
    "cc-stats --by tool,turn",
    "cc-stats --by day,model",
    "cc-stats --by session,agent",
    *(f"cc-grep {pattern}" for pattern in PATTERNS),
]


def outputs(box, commands, **env):
    """One shell runs them all, which is much quicker than one each."""
    text = box.run("".join(f"{command}; echo ==$?;" for command in commands), env=env).out
    return dict(zip(commands, text.split("\n=="), strict=False))


def test_prefiltered_equals_unfiltered_and_parallel_equals_serial(box, seed):
    write_history(box, seed)
    commands = ["cc-ls --totals", *(f"{command} -a" for command in FILTERS)]
    plain = outputs(box, commands, CCTOOLS_PREFILTER="0", CCTOOLS_JOBS="1")
    assert outputs(box, commands, CCTOOLS_JOBS="3") == plain


def test_direct_equals_piped(box, seed):
    write_history(box, seed)
    box.run("cc-cat -a > records")
    commands = [command for command in FILTERS if " -l " not in command]
    piped = outputs(box, [f"{command} < records" for command in commands])
    direct = outputs(box, [f"{command} -a" for command in commands])
    assert dict(zip(commands, piped.values(), strict=True)) == dict(
        zip(commands, direct.values(), strict=True)
    )


def test_wrong_types_in_known_fields_never_crash(box, seed):
    write_history(box, seed, damaged=False)
    derived = (
        "cc-turns; cc-tools; cc-files; cc-review -a; cc-grep alpha; cc-stats; cc-stats --by block; cc-ls"
    )
    records = box.run(f"cc-cat; {derived}").bytes
    (box.work / "records").write_bytes(with_wrong_types(records, seed))
    for path in box.config.rglob("*.jsonl"):
        path.write_bytes(with_wrong_types(path.read_bytes(), seed))
    commands = "cc-cat,cc-tail,cc-turns,cc-tools,cc-files,cc-review,cc-grep -C 1 a,cc-stats,cc-redact,cc-ls"
    pipelines = [
        f"{each} {source} | cc-render" for each in commands.split(",") for source in ("-a", "records")
    ]
    pipelines += [f"cc-render records --format {form}" for form in ("markdown", "html", "csv")]
    pipelines += [f"cc-render records {flag}" for flag in ("--flow", "--show full")]
    assert "Start." in box.run("; ".join(pipelines), status=None).out
