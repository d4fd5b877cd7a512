"""Times and durations as people type them, in the local zone."""

from __future__ import annotations

import re
import time
from datetime import datetime, timedelta

from cctools.problems import UsageError
from cctools.records import timestamp

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AMOUNT = (
    r"(\d+(?:\.\d+)?) ?(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?) ?"
)
_DAYS_BACK = {"today": 0, "yesterday": 1}
_EXAMPLES = "try 2026-10-25, 'Oct 25 14:00', yesterday, 90m or 7d"


def seconds_in(text: str) -> float | None:
    """`90m`, `1h30m`, `2 days`; None for anything else."""
    if not re.fullmatch(f"(?:{_AMOUNT})+", text):
        return None
    amounts = re.findall(_AMOUNT, text)
    return sum(float(number) * _UNITS[unit if unit == "ms" else unit[0]] for number, unit in amounts)


def _zone(name: str | None, offset: int | None) -> int | None:
    """None is the local zone. Left to itself, dateutil takes a name that it does not know for that too."""
    if offset is None and name and name not in time.tzname:
        raise ValueError(name)
    return offset


def _calendar_time(text: str, today: datetime) -> tuple[datetime, datetime]:
    """The first moment that a date or time stands for, and the first after it."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        day = datetime.fromisoformat(text)
        return day, day + timedelta(days=1)
    numbers = re.match(r"(\d\d?)([/.-])(\d\d?)(?:\2\d{2,4})?(?:$|\s)", text)
    if numbers and int(numbers[1]) != int(numbers[3]) and max(int(numbers[1]), int(numbers[3])) <= 12:
        raise UsageError(f"{text!r} is ambiguous: day or month first? Write it as YYYY-MM-DD")
    if re.fullmatch(r"\d{1,3}|\d{5,7}", text):
        raise UsageError(f"{text!r} needs a unit: {_EXAMPLES}")

    from dateutil import parser
    from dateutil.relativedelta import relativedelta

    def parse(default: datetime) -> datetime:
        return parser.parse(text, default=default, tzinfos=_zone)

    # What differs between two defaults was not typed.
    low, high = parse(datetime(2000, 1, 1, 0)), parse(datetime(2004, 12, 28, 23))
    typed = {name: getattr(low, name) == getattr(high, name) for name in ("year", "month", "day", "hour")}
    moment = parse(today.replace(month=1, day=1) if typed["year"] or typed["month"] else today)
    if moment.replace(tzinfo=None) >= today + timedelta(days=1) and not typed["year"]:
        # History lies in the past: in January, "Oct 25" is last year's, and "monday" has been.
        moment -= relativedelta(years=1) if typed["month"] else relativedelta(weeks=1)
    if typed["hour"]:
        return moment, moment
    if typed["day"] or not (typed["year"] or typed["month"]):
        return moment, moment + timedelta(days=1)
    return moment, moment + (relativedelta(months=1) if typed["month"] else relativedelta(years=1))


def parse_time(text: str, end: bool = False) -> str:
    """As a `ts`. With `end`, a whole day or month stands for its last moment."""
    words = " ".join(text.lower().split()).removesuffix(" ago")
    now = datetime.now().astimezone()
    today = datetime(now.year, now.month, now.day)
    try:
        if (seconds := 0 if words == "now" else seconds_in(words)) is not None:
            return timestamp(now - timedelta(seconds=seconds))
        day, _, clock = words.partition(" ")
        if day in _DAYS_BACK:
            text = f"{today - timedelta(days=_DAYS_BACK[day]):%Y-%m-%d} {clock}"
        first, after = _calendar_time(text.strip(), today)
        return timestamp(after.astimezone() - timedelta(milliseconds=1) if end and after != first else first)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time: {_EXAMPLES}") from None
