"""The files that a shell command reads and changes, as far as its words tell."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.stages.shell import Command, names

PRINTERS = names("cat head tail less more bat nl tac od xxd hexdump strings base64 sort uniq cut diff column")
GREPS = names("grep egrep fgrep rg ag")
_GREP_OPTIONS = names(
    """-e -f -A -B -C -m -g -t -T -j -M --regexp --glob --type --include --exclude --exclude-dir --context
    --max-count --max-depth --after-context --before-context"""
)
# Their first operand is a pattern or a program. Each with its options that take a value.
SEARCHERS = dict.fromkeys(GREPS, _GREP_OPTIONS) | {
    "sed": names("-e -f"),
    "awk": names("-F -v -f"),
    "jq": names("--indent -f"),
    "yq": names("-o -p -I"),
}
_COPIERS = {
    **dict.fromkeys(("cp", "mv", "ln"), names("-t")),
    "install": names("-t -m -o -g"),
    "rsync": names("-e --exclude --exclude-from --filter"),
    "scp": names("-i -o -P -F -J"),
}
_REMOVERS = names("rm rimraf unlink shred trash")
_IN_PLACE = r"-[a-hj-z]*i|-Ei|--in-?place"
_OPENED = (
    r"""(?:\bopen|readFileSync|readFile|File\.read|Path)\( ?["']([^"'\n]{1,200})["']"""
    r"""(?:(, ?["'][wa]|\)\.write_)|(?!\)\.(?:exists|is_file|stat)))"""
)


def searched_files(command: Command) -> list[str]:
    files = [arg for arg in command.without(SEARCHERS[command.name]) if arg]
    if command.name == "jq":  # --arg takes two values.
        return files[1 + 2 * sum(arg in ("--arg", "--argjson") for arg in command.args) :]
    if command.name == "yq":
        return files[1 + (files[:1] in (["e"], ["eval"])) :]
    return files if {"-e", "-f", "--regexp"} & {*command.args} else files[1:]


def _copied(command: Command) -> Iterator[tuple[str, str]]:
    folders = command.values("-t") if "-t" in _COPIERS[command.name] else []
    if len(operands := command.without(_COPIERS[command.name]) + folders) < 2:
        return
    *sources, target = operands
    remote = ":" in target
    for path in sources:
        yield "sent" if remote else "moved" if command.name == "mv" else "copied", path
        if not remote:
            into = folders or len(sources) > 1 or target in (".", "..") or target.endswith("/")
            yield "written", f"{target}/{path.rpartition('/')[2]}" if into else target


def _transferred(command: Command) -> Iterator[tuple[str, str]]:
    yield from (("sent", path) for path in command.values("-T", "--upload-file", "--post-file"))
    for arg in command.args:
        if found := re.match(r"(?:[\w-]*=)?@(.+)", arg):
            yield "sent", found[1]
    options = ("-o", "--output") if command.name == "curl" else ("-O",)
    yield from (("written", path) for path in command.values(*options) if path != "-")


def files_of(command: Command) -> Iterator[tuple[str, str]]:
    """What is done, and to which path. "shown" is what it prints, wherever that then goes."""
    name = command.name
    for path in command.writes:
        yield "written", path
    for path in command.reads:
        prints = name in PRINTERS or name in SEARCHERS or (not name and command.captured)
        yield "sent" if name in ("curl", "nc") else "shown" if prints else "loaded", path
    how, paths = "shown", list[str]()
    if name in PRINTERS or name in ("git diff", "git blame"):
        paths = command.operands
    elif name in SEARCHERS:
        paths = searched_files(command)
        if name in GREPS and "--files" not in command.args:
            paths += (glob for glob in command.values("--include", "-g", "--glob") if glob[:1] != "!")
        elif name in ("sed", "yq") and any(re.match(_IN_PLACE, arg) for arg in command.args):
            how = "written"
    elif name in ("git show", "git cat-file") or (name == "git log" and command.has("-p")):
        paths = [arg.rpartition(":")[2] for arg in command.operands]
    elif name in _COPIERS:
        yield from _copied(command)
    elif name in ("curl", "wget"):
        yield from _transferred(command)
    elif name in _REMOVERS or (name == "git rm" and not command.has("--cached", "-n", "--dry-run")):
        how, paths = "deleted", command.operands
    elif name in ("tee", "touch", "truncate"):
        how, paths = "written", command.without(("-r", "-s", "-d", "-t"))
    elif name == "git clone" or (name == "mkdir" and not command.has("-p")):
        how, paths = "made", command.operands[-1:]
    elif name in ("source", "."):
        how, paths = "loaded", command.operands[:1]
    elif name in ("tar", "zip", "git add"):
        how, paths = "copied", [] if command.has("--exclude", "-x") else command.operands
    elif name in ("aws", "gsutil", "gh") and {"cp", "gist"} & {*command.args[:2]}:
        how, paths = "sent", command.operands if name == "gh" else command.operands[:-1]
    elif name == "dd":
        how, paths = "written", [arg[3:] for arg in command.args if arg.startswith("of=")]
    elif name == "perl" and any(re.match(_IN_PLACE, arg) for arg in command.args):
        how, paths = "written", command.operands[1:]
    elif name.startswith(("python", "node", "ruby", "perl")):
        for path, writing in re.findall(_OPENED, f"{command} {command.stdin}"):
            yield "written" if writing else "opened", path
    for path in paths:
        yield how, path
