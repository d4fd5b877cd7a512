"""What a reply cost: prices.json beside this file, extended by the user's own."""

from __future__ import annotations

import os
import re
from functools import cache

import orjson

from cctools.problems import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Cache prices that a user's entry leaves out follow from its input price.
_CACHE_FACTORS = {"cache_write_5m": 1.25, "cache_write_1h": 2, "cache_read": 0.1}


class Rates:
    """One model's prices, in dollars per million tokens."""

    __slots__ = ("above", "fast", "input", "long", "output", "read", "us", "write_1h", "write_5m")

    def __init__(self, entry: dict[str, Any]) -> None:
        self.input, self.output = float(entry["input"]), float(entry["output"])
        self.write_5m, self.write_1h, self.read = (
            float(entry.get(name, self.input * factor)) for name, factor in _CACHE_FACTORS.items()
        )
        self.fast = float(entry["fast"]) if "fast" in entry else None
        self.us = float(entry.get("us", 1))
        self.above = int(entry.get("above", 0))
        self.long = Rates(entry["long"]) if "long" in entry else None


class PriceList:
    def __init__(self) -> None:
        self.models: dict[str, Rates] = {}
        self.web_search = 0.0
        self.batch = 1.0

    def load(self, path: str) -> None:
        try:
            with open(path, encoding="utf-8-sig") as file:
                table = orjson.loads(file.read())
            self.models |= {name: Rates(entry) for name, entry in table["models"].items()}
            self.web_search = float(table.get("web_search", self.web_search))
            self.batch = float(table.get("batch", self.batch))
        except KeyError as error:
            raise UsageError(f"{path}: the price list lacks {error}") from None
        except (ValueError, TypeError, AttributeError, OSError) as error:
            raise UsageError(f"{path}: not a price list: {error}") from None


def user_price_file() -> str:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(config, "cctools", "prices.json")


@cache
def price_list() -> PriceList:
    prices = PriceList()
    prices.load(os.path.join(os.path.dirname(__file__), "prices.json"))
    if os.path.exists(user_price_file()):
        prices.load(user_price_file())
    return prices


@cache
def rates_for(model: str) -> Rates | None:
    """Find a model under its own name, or without what clouds and dates add to it."""
    models = price_list().models
    plain = re.sub(r"^.*(?=claude-)|([-@]\d{8}|-v\d+(:\d+)?|-latest|\[1m\])+$", "", model)
    return models.get(model) or models.get(plain.replace(".", "-").removesuffix("-0"))


def cost_of(usage: dict[str, Any], one_request: bool = True) -> float | None:
    """Dollars for a `usage` record, or None if the price is unknown."""
    base = rates = rates_for(usage.get("model", ""))
    if base is None or rates is None:
        return None
    fresh, read, written = usage["input_tokens"], usage["cache_read_tokens"], usage["cache_write_tokens"]
    if base.long and one_request and fresh + read + written > base.long.above:
        rates = base.long
    written_1h = usage["cache_write_1h_tokens"]
    micro: float = (
        fresh * rates.input
        + usage["output_tokens"] * rates.output
        + read * rates.read
        + (written - written_1h) * rates.write_5m
        + written_1h * rates.write_1h
    )
    if "speed" in usage:
        if base.fast is None:
            return None
        micro *= base.fast
    if "region" in usage:
        micro *= base.us
    if "service_tier" in usage:
        micro *= price_list().batch
    if "web_searches" in usage:
        micro += usage["web_searches"] * price_list().web_search * 1e6
    # Whole multiples of 1e-8 give the same rounded sum in any order.
    return int(micro * 100 + 0.5) / 1e8
