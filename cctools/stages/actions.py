"""What a tool call did, whichever tool it used: the commands it ran, and the files it read and changed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from cctools.readers.tool_blocks import EDIT_TOOLS
from cctools.records import Record
from cctools.stages.shell import UNKNOWN, Command, parse, resolve


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELLS = names("sh bash zsh dash ksh fish")
# Programs that run another, each with its options that take a value and the words to skip after them.
_WRAPPERS = {
    name: (names(options), skipped)
    for programs, options, skipped in (
        ("sudo, doas", "-u -g -h -p -C -D", 0),
        ("env", "-u -C", 0),
        ("time, nohup, exec, builtin, command, stdbuf, setsid, caffeinate, npx, bunx, uvx", "", 0),
        ("nice, ionice", "-n -c", 0),
        ("timeout, gtimeout", "-s -k", 1),
        ("xargs", "-I -n -P -L -d -E -s -a", 0),
        (
            "uv run, poetry run, pipenv run, pdm run, hatch run",
            "--with --python -p --extra --group --project",
            0,
        ),
        ("bundle exec, npm exec, pnpm exec, pnpm dlx, mise exec, mise x, python -m, python3 -m", "", 0),
        ("ssh", "-i -p -l -o -F -J -L -R", 1),
        ("docker exec, podman exec, kubectl exec", "-u -e -w -n -c --user --env --workdir", 1),
        ("docker-compose exec", "-u -e -w --user --env --workdir", 1),
    )
    for name in programs.split(", ")
}
_WRAPPING = frozenset(name.split()[0] for name in _WRAPPERS) | SHELLS | {"eval", "find", "git"}
_ELSEWHERE = names("ssh docker podman kubectl docker-compose")
_GIT_OPTIONS_WITH_VALUES = names("-C -c --git-dir --work-tree --namespace")
_DEEPEST = 8

_PRINTERS = names(
    "cat head tail less more bat nl tac od xxd hexdump strings base64 sort uniq cut diff column"
)
_SEARCHERS = names("grep egrep fgrep rg ag sed awk jq yq")  # The first operand is a pattern or a program.
_SEARCH_OPTIONS_WITH_VALUES = names(
    "-e -f -A -B -C -m -g -t -T --regexp --glob --type --include --exclude --exclude-dir"
)
_COPIERS = names("cp mv install rsync scp ln")
_ARCHIVERS = names("tar zip")
_REMOVERS = names("rm unlink shred trash")


class Touch:
    """A file and what was done with it: shown, sent, opened, copied, loaded, written or deleted."""

    __slots__ = ("how", "path", "source")

    def __init__(self, how: str, path: str, source: Command | None = None) -> None:
        self.how, self.path, self.source = how, path, source

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Action:
    def __init__(self, tool: Record, earlier: Sequence[Action] = ()) -> None:
        self.record = tool
        self.earlier = earlier  # The session's latest calls before this one, oldest first.
        self.tool: str = tool.get("tool", "")
        self.status: str = tool.get("status", "pending")
        self.detail: str = tool.get("detail", "")
        self.output: str = tool.get("text", "")
        self.input: Record = tool.get("input", {})
        self.project = _portable(tool.get("project", ""))
        self.commands: list[Command] = []
        self.touches: list[Touch] = []
        # A file tool that failed did nothing, but a command may have done its work before it failed.
        self.failed_to_start = self.status == "error" and (
            self.tool != "Bash" or self.output.startswith("<tool_use_error>")
        )
        cwd = _portable(tool.get("cwd", "")) or self.project
        if self.tool in ("Bash", "Monitor"):
            self.commands = list(_unwrapped(parse(self.detail, cwd), 0))
            for command in self.commands:
                self.touches += (
                    Touch(how, resolve(path, command.cwd), command)
                    for how, path in _files_of(command)
                    if path
                )
        elif self.detail and (self.tool == "Read" or self.tool in EDIT_TOOLS):
            how = "shown" if self.tool == "Read" else "written"
            self.touches.append(Touch(how, resolve(_portable(self.detail), cwd)))
        elif self.tool == "Grep" and self.input.get("output_mode") == "content":
            for path in (self.input.get("path"), self.input.get("glob")):
                if isinstance(path, str) and path:
                    self.touches.append(Touch("shown", resolve(_portable(path), cwd)))

    @property
    def ran(self) -> bool:
        return self.status != "denied" and not self.failed_to_start

    @cached_property
    def consumers(self) -> dict[Command | None, list[Command]]:
        """For each command, those that take in its output."""
        consumers: dict[Command | None, list[Command]] = {}
        for command in self.commands:
            for source in command.upstream():
                consumers.setdefault(source, []).append(command)
        return consumers

    def edits(self) -> list[tuple[str, str]]:
        """The text before and after, for each change that an editing tool was asked to make."""
        edits = self.input.get("edits")
        pairs = [
            (
                edit.get("old_string", ""),
                edit.get("new_string") or edit.get("content") or edit.get("new_source"),
            )
            for edit in (edits if isinstance(edits, list) else [self.input])
            if isinstance(edit, dict) and self.tool in EDIT_TOOLS
        ]
        return [(str(old or ""), str(new or "")) for old, new in pairs]


def _portable(path: str) -> str:
    """`C:\\src` as Git Bash writes it."""
    return f"/{path[0].lower()}{path[2:]}".replace("\\", "/") if path[1:3] in (":\\", ":/") else path


def _unwrapped(commands: list[Command], depth: int) -> Iterator[Command]:
    """With `sudo` and the like taken off, and followed by whatever `sh -c` and the like were given to run."""
    for command in commands:
        if command.name.partition(".")[0] not in _WRAPPING:
            yield command
            continue
        for _ in range(_DEEPEST):
            if not _unwrap(command):
                break
        if command.name == "git":
            _name_git_command(command)
        yield command
        if depth < _DEEPEST:
            yield from _unwrapped(_started_by(command, depth), depth + 1)


def _unwrap(command: Command) -> bool:
    name, args = command.name, command.args
    if name.startswith("python3."):
        name = command.name = "python3"
    if name == "docker" and args[:1] == ["compose"]:
        name, args = "docker-compose", args[1:]
    if args and f"{name} {args[0]}" in _WRAPPERS:
        (options, skipped), args = _WRAPPERS[f"{name} {args[0]}"], args[1:]
    elif name in _WRAPPERS and not (name == "command" and args[:1] in (["-v"], ["-V"])):
        options, skipped = _WRAPPERS[name]
    else:
        return False
    start = 0
    while start < len(args):
        word = args[start]
        if word[:1] == "-":
            start += word in options
        elif re.match(r"\w+=", word):
            variable, _, command.env[variable] = word.partition("=")
        elif skipped:
            skipped -= 1
        else:
            break
        start += 1
    if start >= len(args) and name != "ssh":
        return False
    words = args[start:]
    if name in _ELSEWHERE:
        command.cwd = UNKNOWN
    if name == "ssh":
        words = ["sh", "-c", " ".join(words)] if words else ["sh"]
    command.name, command.args = words[0].rpartition("/")[2], words[1:]
    return True


def _name_git_command(command: Command) -> None:
    """`git -C dir push -f` becomes the command `git push`, run in dir. Its `-c` settings join `env`."""
    args, start = command.args, 0
    while start < len(args) - 1 and args[start][:1] == "-":
        if args[start] == "-C":
            command.cwd = resolve(args[start + 1], command.cwd)
        elif args[start] == "-c":
            setting, _, value = args[start + 1].partition("=")
            command.env[setting.lower()] = value
        start += 1 + (args[start] in _GIT_OPTIONS_WITH_VALUES)
    if start < len(args):
        command.name, command.args = f"git {args[start]}", args[start + 1 :]


def _started_by(command: Command, depth: int) -> list[Command]:
    script = ""
    if command.name == "eval":
        script = " ".join(command.args)
    elif command.name in SHELLS and not command.has("-n"):
        flag = next((i for i, arg in enumerate(command.args) if re.fullmatch(r"-[a-z]*c[a-z]*", arg)), None)
        if flag is not None:
            script = "".join(command.args[flag + 1 : flag + 2])
        elif runs_its_input(command):
            script = text_fed_to(command)
    elif command.name == "find" and "-exec" in command.args[:-1]:
        started = Command(command.cwd, command.captured)
        started.name, *words = command.args[command.args.index("-exec") + 1 :]
        started.args = [UNKNOWN if "{}" in word else word for word in words if word not in (";", "+")]
        return [started]
    return parse(script, command.cwd, depth) if script else []


def runs_its_input(interpreter: Command) -> bool:
    """Whether it was given no program but its standard input."""
    if interpreter.name in SHELLS and interpreter.has("-s"):
        return True
    first = next((arg for arg in interpreter.args if arg[:1] != "-" or arg == "-"), "-")
    return first in ("-", "/dev/stdin")


def text_fed_to(command: Command) -> str:
    """Its standard input, as far as the line spells it out."""
    feeder = command.feeder
    if command.stdin or not feeder:
        return command.stdin
    return " ".join(feeder.operands) if feeder.name in ("echo", "printf") else feeder.stdin


def _searched_files(command: Command) -> list[str]:
    args = command.args
    options = _SEARCH_OPTIONS_WITH_VALUES if command.name not in ("jq", "yq") else ()
    files = [
        arg
        for before, arg in zip(["", *args], args, strict=False)
        if arg and arg[0] != "-" and before not in options
    ]
    return files if options and {"-e", "-f", "--regexp"} & {*args} else files[1:]


def _files_of(command: Command) -> Iterator[tuple[str, str]]:
    name = command.name
    for path in command.writes:
        yield "written", path
    shown = (
        "loaded" if command.captured else "copied" if command.writes and _is_redirected(command) else "shown"
    )
    for path in command.reads:
        yield (
            "sent" if name in ("curl", "nc") else shown if name in _PRINTERS | _SEARCHERS else "loaded",
            path,
        )
    if name in _PRINTERS:
        yield from ((shown, path) for path in command.operands)
    elif name in _SEARCHERS:
        if name in ("sed", "yq") and any(re.match(r"-[a-zA-Z]*i|--in-?place", arg) for arg in command.args):
            shown = "written"
        elif name not in ("sed", "awk", "jq", "yq") and command.has("-q", "-l", "-L", "-c", "--quiet"):
            shown = "loaded"
        yield from ((shown, path) for path in _searched_files(command))
    elif name in _COPIERS and len(operands := command.operands) > 1:
        remote = ":" in operands[-1]
        keys = [
            arg
            for before, arg in zip(command.args, command.args[1:], strict=False)
            if before == "-i" and remote
        ]
        yield from (("sent" if remote else "copied", path) for path in operands[:-1] if path not in keys)
        yield "written", "" if remote else operands[-1]
    elif name in _REMOVERS or (name == "git rm" and not command.has("--cached", "-n", "--dry-run")):
        yield from (("deleted", path) for path in command.operands)
    elif name in ("tee", "touch"):
        yield from (("written", path) for path in command.operands)
    elif name in ("source", "."):
        yield from (("loaded", path) for path in command.operands[:1])
    elif name in _ARCHIVERS or name == "git add":
        excluded = command.has("--exclude", "-x")
        yield from (("copied", path) for path in command.operands if not excluded)
    elif name in ("git show", "git cat-file"):
        yield from ((shown, arg.partition(":")[2]) for arg in command.operands)
    elif name in ("curl", "wget"):
        for before, arg in zip(["", *command.args], command.args, strict=False):
            if before in ("-T", "--upload-file"):
                yield "sent", arg
            elif found := re.match(r"(?:[\w-]*=)?@(.+)|--post-file=(.+)", arg):
                yield "sent", found[1] or found[2]
            elif before in (("-o", "--output") if name == "curl" else ("-O",)) and arg != "-":
                yield "written", arg
    elif name == "dd":
        yield from (("written", arg[3:]) for arg in command.args if arg.startswith("of="))
    elif name.startswith(("python", "node", "ruby", "perl")):
        opened = (
            r"""(?:\bopen|readFileSync|readFile|File\.read|Path)\( ?["']([^"'\n]{1,200})["'](, ?["'][wa])?"""
        )
        for path, writing in re.findall(opened, f"{command} {command.stdin}"):
            yield "written" if writing else "opened", path


def _is_redirected(command: Command) -> bool:
    return any(not path.startswith("/dev/") for path in command.writes)
