"""Every command and format, by every interface, on each shape of history."""

import re

from tests.bench.targets import FLOOR
from tests.bench.timing import once

_FILTERS = [
    "cc-cat",
    "cc-tail",
    "cc-turns",
    "cc-tools",
    "cc-files",
    "cc-stats",
    "cc-stats --by day",
    "cc-review",
    "cc-redact",
    *(
        f"cc-grep {pattern}"
        for pattern in ("socket", "-i socket", "-w socket", "'socket|丁七'", r"'\d{5}\s\w'")
    ),
    *(f"cc-render --format {form}" for form in ("text", "markdown", "html", "json", "csv")),
]
_CALLS = ["sessions()", "read()", "turns()", "tools()", "stats(by='day')", "search('socket')"]


def survey(box, chosen):
    """Yields each job's name, seconds, multiple of the floor, and peak megabytes."""
    once(box, "cc-cat -a > stream")
    floor = once(box, FLOOR)[0]
    jobs = {"the floor": FLOOR} | {job: job for job in ("cc-ls", "cc-ls -n 20", "cc-cat -a | head -1")}
    for command in _FILTERS:
        jobs |= {f"{command} -a": f"{command} -a", f"| {command}": f"cat stream | {command}"}
    for call in _CALLS:
        jobs[f"api.{call}"] = f'python -c "from cctools import api\nfor _ in api.{call}: pass"'
    for name, pipeline in jobs.items():
        if re.search(chosen, name):
            seconds, megabytes = once(box, pipeline)
            yield name, seconds, seconds / floor, megabytes
