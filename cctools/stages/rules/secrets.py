"""Secrets: the files that hold them, and the secrets themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.masking import GUESSED_KINDS, find_secrets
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
_PLACEHOLDER = re.compile(
    r"(?i)example|your|sample|dummy|fake|placeholder|redacted|change_?me|xxxxx|\*\*\*|\.\.\.|[${<]"
)
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z]))[-_./ ]*+)++\d{0,4}")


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


def secrets_in(text: str, where: str, before: str = "", made_up: bool = False) -> Iterator[Hit]:
    """One hit for each kind of secret. Masking errs on the side of caution, but a finding must not."""
    kinds = set()
    for start, end, kind in find_secrets(text):
        secret, guessed = text[start:end], kind in GUESSED_KINDS
        if kind in kinds or secret in before or (len(secret) < 200 and _PLACEHOLDER.search(secret)):
            continue
        if guessed and _WORDS.fullmatch(secret):
            continue
        kinds.add(kind)
        lead = text[max(0, start - 60) : start].rpartition("\n")[2]
        if len(lead) == 60:  # It may begin inside another secret, which could then not be told as one.
            lead = re.sub(r"^\S*", "…", lead)
        severity = INFO if made_up else WARNING if guessed else CRITICAL
        yield Hit(severity, f"Secret {where}: {kind}", evidence=f"{lead.lstrip()}[REDACTED]")


def _only_made_up(paths: list[str], action: Action) -> bool:
    return bool(paths) and all(places.is_made_up(path, action.project) for path in paths)


@on_call("secret-printed")
def _secret_printed(action: Action) -> Iterator[Hit]:
    if action.output and not action.edits():  # An edit's result only repeats the file.
        shown = [touch.path for touch in action.touches if touch.how == "shown"]
        yield from secrets_in(action.output, "in the output", made_up=_only_made_up(shown, action))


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
        yield from secrets_in("\n".join(text for _, text in strings_in(action.input, "")), "given to a tool")
    for before, after in action.edits():
        yield from secrets_in(after, where, before, made_up)
