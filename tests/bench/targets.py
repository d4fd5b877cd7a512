"""The speed targets. Each checks first that both sides give the same answer, where they give one."""

import json
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

from tests.bench.timing import Timed
from tests.sandbox import ROOT

FLOOR = f'python {shlex.quote(str(ROOT / "tests/bench/floor.py"))} "$CLAUDE_CONFIG_DIR"'
CCUSAGE = "ccusage claude daily -O -j"
_FILES = '"$CLAUDE_CONFIG_DIR/projects"'
_ABSENT = "zqxjabsent"
_RG = f"rg -uuc {_ABSENT} {_FILES}"
_CAT = "cc-cat -a"
_BARE = f"{shlex.quote(sys.executable)} -c 'import orjson, argparse'"
_BLOCKS = """fromjson? | select(.type == "user" or .type == "assistant") | .message.content
    | if type == "string" then {type: "text", text: .} else .[]? end
    | select([.text, .thinking, .content, .input | .. | strings] | any(contains("timeout")))"""
_RG_JQ = f"rg -uuI -g '*.jsonl' timeout {_FILES} | jq -Rc '{_BLOCKS}'"


class Target(NamedTuple):
    ours: str | Timed
    beside: str | Timed
    most: float
    peers: str = ""
    agree: Callable | None = None
    name: str = ""


def _same_days(ours, theirs):
    """ccusage drops damaged lines that we recover, so a thousandth may differ."""
    names = {"input_tokens": "inputTokens", "output_tokens": "outputTokens"}
    names |= {"cache_read_tokens": "cacheReadTokens", "cache_write_tokens": "cacheCreationTokens"}
    days = json.loads(theirs.out)["daily"]
    sums = [(sum(r[a] for r in ours.records), sum(day[b] for day in days)) for a, b in names.items()]
    return all(abs(a - b) <= a / 1000 for a, b in sums)


def _same_calls(ours, theirs):
    found = {record["id"] for record in ours.records if record["kind"] == "call"}
    return found >= {block["id"] for block in theirs.records if block["type"] == "tool_use"} != set()


def _both_empty(ours, theirs):
    return ours.out == theirs.out == ""


def _same_records(ours, theirs):
    return ours.records == theirs.records


def _export(form, ending, most):
    theirs = f"claude-code-log session.jsonl --no-cache -o theirs.{ending}"
    return Target(
        f"cc-render session.jsonl -o ours.{ending}",
        Timed(theirs, before=f"rm -f theirs.{ending}"),
        most,
        "claude-code-log",
        name=f"a 1 MB session to {form}",
    )


TARGETS = [
    Target("cc-stats -a --by day", CCUSAGE, 0.5, "ccusage", _same_days),
    Target(_CAT, FLOOR, 2.5),
    Target(f"cc-grep -a {_ABSENT}", _RG, 1.5, "rg", _both_empty),
    Target(f"cc-grep -a -i {_ABSENT}", _RG + " -i", 1.5, "rg", _both_empty),
    Target(rf"cc-grep -a '{_ABSENT}\d+'", rf"rg -uuc '{_ABSENT}\d+' {_FILES}", 3, "rg", _both_empty),
    Target("cc-grep -a timeout", _RG_JQ, 0.5, "rg jq", _same_calls),
    Target(
        "cc-grep --kind call '' < stream",
        """jq -c 'select(.kind=="call")' stream""",
        0.2,
        "jq",
        _same_records,
    ),
    Target("cc-ls -n 20", _RG, 2, "rg"),
    Target('cc-stats -a --by day --since "$LAST_DAY"', _RG, 2, "rg", name="cc-stats --since one day"),
    *(
        Target(f"{command} - </dev/null", _BARE, 1.3, name=f"start-up of {command.split()[0]}")
        for command in (
            *("cc-cat", "cc-grep x", "cc-turns", "cc-tools", "cc-files", "cc-stats --by day"),
            *("cc-redact", "cc-render"),
        )
    ),
    Target("cc-hook < event", _BARE, 1.3),
    *(Target(f"{command} -a", _CAT, 1.2) for command in ("cc-tools", "cc-files", "cc-stats")),
    _export("Markdown", "md", 0.25),
    _export("HTML", "html", 0.5),
    Target(f"{_CAT} | cc-redact", _CAT, 3),
    Target("cc-review -a", _CAT, 3),
    Target(
        Timed("cc-backup -a --to archive", before="rm -rf archive"),
        Timed('cp -a "$CLAUDE_CONFIG_DIR" copy', before="rm -rf copy"),
        1.5,
        name="a first backup",
    ),
    Target("cc-backup -a --to archive", _RG, 3, "rg", name="a backup with nothing new"),
]
