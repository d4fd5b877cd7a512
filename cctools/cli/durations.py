"""A flag's value that is a length of time."""

from __future__ import annotations

import argparse


def seconds(text: str) -> float:
    from cctools.history.times import seconds_in

    if (found := seconds_in(text.strip().lower())) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration: try 500ms, 10s or 2m")
    return found
