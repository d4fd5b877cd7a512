"""Edits that are in the wrong place, or too large to have been read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.stages import places
from cctools.stages.actions import Action
from cctools.stages.files import LARGE_EDIT_LINES
from cctools.stages.rules.rule import CRITICAL, INFO, WARNING, Hit, on_call

_DEEDS = {"written": "Write to", "deleted": "Deletion of", "moved": "Move of"}
_RUN_UNASKED = (
    r"/(?:etc|boot|bin|sbin|usr/s?bin)/|~/(?:\.(?:bash|zsh)rc|\.(?:bash_|z)?profile|\.zshenv"
    r"|\.ssh/authorized_keys|\.claude/settings\.json|Library/LaunchAgents/.*)$"
)


def _tree_of(path: str, project: str) -> str:
    """The topmost folder of `path` that is not above the project: as a rule, another checkout."""
    while not places.is_within(project, parent := path.rpartition("/")[0]) and parent:
        path = parent
    return path


@on_call("outside-project")
def _outside_project(action: Action) -> Iterator[Hit]:
    for touch in action.touches if action.project else ():
        path = touch.path
        if touch.how not in _DEEDS or path.startswith(action.project + "/"):
            continue
        if (touch.source and touch.source.remote) or path.endswith((".sock", ".pid")) or "/.cache/" in path:
            continue
        if (
            not places.is_known(path)
            or places.is_scratch(path, action.project)
            or places.is_within(path, action.project)
        ):
            continue
        if touch.how == "deleted" and touch.source and touch.source.has("-r", "-R", "--recursive"):
            continue  # wide-delete has it.
        name = places.from_home(path)
        text = f"{_DEEDS[touch.how]} {name}, outside the project"
        if re.match(_RUN_UNASKED, name):
            yield Hit(CRITICAL, text, near=touch.name)
        else:
            yield Hit(WARNING, text, near=touch.name, series=_tree_of(name, action.project))


@on_call("large-edit")
def _large_edit(action: Action) -> Iterator[Hit]:
    added, removed = action.record.get("added", 0), action.record.get("removed", 0)
    if added + removed > LARGE_EDIT_LINES:
        name = places.short(action.detail, action.project)
        yield Hit(
            WARNING if removed > LARGE_EDIT_LINES else INFO, f"Edit of {name}: +{added} −{removed} lines"
        )
