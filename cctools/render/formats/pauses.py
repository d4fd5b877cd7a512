"""Tells live input from a pipe that is only slow, for formats that would rather see all of a session."""

from __future__ import annotations

import time

from cctools.records import Record, epoch

JUST_NOW_SECONDS = 3  # Input that pauses after so new a record has caught up: no more is on its way.


def age_of(record: Record) -> float:
    return abs(time.time() - epoch(record["ts"])) if "ts" in record else float("inf")
