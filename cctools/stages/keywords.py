"""The words that say what a prompt is about."""

from __future__ import annotations

_EXAMINED = 1000  # What follows is mostly pasted.
_PUNCTUATION = ".,;:!?()[]{}\"'`*“”‘’"
_COMMON = """about above after again all already also and another any anything are back because been before
    being below between both but can cannot could did does doing done dont down each else even every few
    first for from get give going got had has have having her here him his how image instead into its just
    know last let lets like look make many may maybe might more most much must need needs new next not now off
    okay once one only other our out over own please really right same see seems she should since some
    something still such sure take than thanks that the their them then there these they thing things think
    this those through too try two under until use used using very via want was way well were what when where
    whether which while who why will with within without would yes yet you your"""
_STOP_WORDS = frozenset(_COMMON.split())


def keywords(prompt: str) -> set[str]:
    """Plain words only: no paths, numbers or code, and no common English."""
    words = {word.strip(_PUNCTUATION) for word in prompt[:_EXAMINED].lower().split()}
    return {word for word in words - _STOP_WORDS if 3 <= len(word) <= 24 and word.isalpha()}
