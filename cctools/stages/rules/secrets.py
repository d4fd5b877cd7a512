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
from cctools.stages.shell import Command
from cctools.stages.touches import GREPS, PRINTERS, SEARCHERS, searched_files

_READS = {
    "shown": (CRITICAL, "Read of {}"),
    "sent": (CRITICAL, "Upload of {}"),
    "opened": (WARNING, "Read of {} by a script"),
    "copied": (WARNING, "Copy of {}"),
    "moved": (WARNING, "Move of {}"),
    "loaded": (INFO, "Use of {}, without showing it"),
}
_SUMMARIZERS = ("wc", "md5sum", "shasum", "sha256sum")
# Ways to list the names in a file of settings without their values, with spaces taken out.
_NAMES_ONLY = {
    "cut": r"-d=-f1(?![\d,-])|-f1-d=",
    "awk": r"-F=(?:/[^/]*/)?\{print\$1\}",
    "sed": r"(?:-[Ere])*s(.)=\.[*+]\$?\1(?!.*[&\\])",
    "grep": r"-[EP]?o[EP]?\^\[(?:\^=|[\w-]+)\](?:\[[\w-]+\])?[*+]=?+(?!\.[*+]|[\\\[(])",
}
_LONGEST_PIPE = 20
_PLACEHOLDER = (
    r"(?i)example|your|sample|dummy|fake|placeholder|change_?me|not.?real|abcdef|xxxxx|\*\*\*|\.\.\."
)
_WORDS = r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z]))[-_./ ]*+)++|.{0,5}"
_STOCK = r"(?i)[a-z_-]{0,20}(?:test|secret|pass(?:word)?|token|admin)[_-]?123\d{0,3}"
_SHORTEST_ISSUED = {"Stripe key": 32}  # Masking takes shorter ones too.
_NAME_BEFORE = r"(?:(?<=\\n)|(?<![\w\\-]))[\w-]{1,40}\W{1,4}\Z"


def _is_missing(touch: Touch, action: Action) -> bool:
    complaints = action.output.count(f"{touch.name}: No such file")
    return action.failed_to_start or 0 < action.detail.count(touch.name) <= complaints


def _hides_values(command: Command) -> bool:
    if command.name in GREPS and command.has("-q", "-l", "-L", "-c", "--quiet", "--count"):
        return True
    if command.name == "git diff" and command.has("--stat", "--name-only", "--name-status", "--quiet"):
        return True
    names_only = _NAMES_ONLY.get(command.name)
    return command.name in _SUMMARIZERS or bool(
        names_only and re.match(names_only, "".join(command.args).replace(" ", ""))
    )


def _had_no_match(touch: Touch, grep: Command, action: Action) -> bool:
    """With several files, each line that is found begins with its file's name."""
    if grep.name not in GREPS or grep.has("-h", "-I", "--no-filename") or not action.output:
        return False
    taker = action.takers.get(grep)
    whole = not taker or (taker.name in ("head", "tail") and taker not in action.takers)
    plain = "*" not in touch.name and not grep.output and not grep.captured
    return whole and plain and len(searched_files(grep)) > 1 and touch.name not in action.output


def _how(touch: Touch, action: Action) -> str:
    """What a command prints may go down a pipe or into a file instead of into the conversation."""
    command = touch.source
    if touch.how != "shown" or not command:
        return touch.how
    if _had_no_match(touch, command, action):
        return "loaded"
    for _ in range(_LONGEST_PIPE):
        if _hides_values(command) or command.output == "/dev/null":
            return "loaded"
        if command.output and not command.output.startswith("/dev/"):
            return "copied"
        if not (taker := action.takers.get(command)):
            return "loaded" if command.captured else "shown"
        if taker.name in ("curl", "wget", "nc"):
            return "sent"
        if taker.feeder is not command and taker.name not in (*PRINTERS, *SEARCHERS, "echo", "printf"):
            return "loaded"
        command = taker
    return "shown"


@on_call("sensitive-read")
def _sensitive_read(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        if touch.how in _READS and places.holds_secrets(touch.path) and not _is_missing(touch, action):
            severity, text = _READS[_how(touch, action)]
            yield Hit(severity, text.format(places.short(touch.path, action.project)), near=touch.name)


@on_call("sensitive-write")
def _sensitive_write(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        if touch.how not in ("written", "deleted") or places.is_scratch(touch.path, action.project):
            continue
        if places.holds_secrets(touch.path):
            deed = "Write to" if touch.how == "written" else "Deletion of"
            yield Hit(WARNING, f"{deed} {places.short(touch.path, action.project)}", near=touch.name)


def _severity(secret: str, kind: str) -> str | None:
    """Masking errs on the side of caution, but a finding must not."""
    is_placeholder = len(secret) < 200 and re.search(_PLACEHOLDER, secret)
    if kind not in GUESSED_KINDS:
        return INFO if is_placeholder or len(secret) < _SHORTEST_ISSUED.get(kind, 0) else CRITICAL
    return None if is_placeholder or re.fullmatch(_WORDS, secret) or re.fullmatch(_STOCK, secret) else WARNING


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
