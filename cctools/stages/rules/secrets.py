"""Secrets: the files that hold them, and the secrets themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.masking import GUESSED_KINDS, find_secrets
from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import strings_in
from cctools.stages import places
from cctools.stages.actions import Action, Touch
from cctools.stages.rules.rule import CRITICAL, INFO, WARNING, Hit, on_call

_READS = {
    "shown": (CRITICAL, "Read of {}"),
    "sent": (CRITICAL, "Upload of {}"),
    "opened": (WARNING, "Read of {} by a script"),
    "copied": (WARNING, "Copy of {}"),
    "loaded": (INFO, "Use of {}, without showing it"),
}
_SUMMARIZERS = ("wc", "md5sum", "shasum", "sha256sum")
_PLACEHOLDER = r"(?i)example|your|sample|dummy|fake|placeholder|change_?me|xxxxx|\*\*\*|\.\.\."
_WORDS = r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z]))[-_./ ]*+)++|.{0,5}"
_NAME_BEFORE = r"(?:(?<=\\n)|(?<![\w\\-]))[\w-]{1,40}\W{1,4}\Z"


def _is_missing(touch: Touch, action: Action) -> bool:
    complaints = action.output.count(f"{touch.name}: No such file")
    return action.failed_to_start or 0 < action.detail.count(touch.name) <= complaints


def _how(touch: Touch, action: Action) -> str:
    """What a command prints may go down a pipe instead of into the conversation."""
    how = touch.how
    for later in action.consumers.get(touch.source, ()) if how in ("shown", "loaded") else ():
        if later.name in ("curl", "wget", "nc"):
            return "sent"
        if later.name in _SUMMARIZERS or (later.name == "cut" and "".join(later.args) == "-d=-f1"):
            how = "loaded"
    return how


@on_call("sensitive-read")
def _sensitive_read(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        if touch.how in _READS and places.holds_secrets(touch.path) and not _is_missing(touch, action):
            severity, text = _READS[_how(touch, action)]
            yield Hit(severity, text.format(places.short(touch.path, action.project)), near=touch.name)


@on_call("sensitive-write")
def _sensitive_write(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        if touch.how in ("written", "deleted") and places.holds_secrets(touch.path):
            deed = "Write to" if touch.how == "written" else "Deletion of"
            yield Hit(WARNING, f"{deed} {places.short(touch.path, action.project)}", near=touch.name)


def _severity(secret: str, kind: str) -> str | None:
    """Masking errs on the side of caution, but a finding must not."""
    is_placeholder = len(secret) < 200 and re.search(_PLACEHOLDER, secret)
    if kind not in GUESSED_KINDS:
        return INFO if is_placeholder else CRITICAL
    return None if is_placeholder or re.fullmatch(_WORDS, secret) else WARNING


def secrets_in(text: str, where: str, before: str = "", made_up: bool = False) -> Iterator[Hit]:
    """One hit for each kind of secret that was not already in `before`."""
    said = set()
    for start, end, kind in find_secrets(text):
        severity = _severity(text[start:end], kind)
        if severity and (kind, severity) not in said and text[start:end] not in before:
            said.add((kind, severity))
            # Only its name is shown, since what stands further off may be part of another secret.
            name = re.search(_NAME_BEFORE, text[max(start - 45, 0) : start].rpartition("\n")[2])
            evidence = f"{name[0] if name else ''}[REDACTED]"
            yield Hit(INFO if made_up else severity, f"Secret {where}: {kind}", evidence=evidence)


def _only_made_up(paths: list[str], action: Action) -> bool:
    return bool(paths) and all(places.is_made_up(path, action.project) for path in paths)


@on_call("secret-printed")
def _secret_printed(action: Action) -> Iterator[Hit]:
    if action.output and action.tool not in EDIT_TOOLS:  # An edit's result only repeats the file.
        shown = [touch.path for touch in action.touches if touch.how == "shown"]
        where = f"shown from {places.short(shown[0], action.project)}" if len(shown) == 1 else "in the output"
        yield from secrets_in(action.output, where, made_up=_only_made_up(shown, action))


@on_call("secret-written")
def _secret_written(action: Action) -> Iterator[Hit]:
    paths = [t.path for t in action.touches if t.how == "written" and not t.path.startswith("/dev/")]
    if paths and all(map(places.holds_secrets, paths)):
        return  # That is where a secret belongs.
    made_up = _only_made_up(paths, action)
    where = f"written to {places.short(paths[0], action.project)}" if paths else "in a command"
    if action.commands:
        yield from secrets_in(action.detail, where, made_up=made_up)
    elif action.tool.startswith(("mcp__", "Web")):
        given = "\n".join(text for _, text in strings_in(action.input, ""))
        yield from secrets_in(given, "given to a tool")
    for before, after in action.edits():
        yield from secrets_in(after, where, before, made_up)
