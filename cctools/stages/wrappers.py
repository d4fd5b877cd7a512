"""Finds the programs that others run: behind `sudo` or `ssh`, in `sh -c`, by `find` and by `xargs`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from cctools.stages.shell import UNKNOWN, Command, any_of, names, parse, resolve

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
        ("direnv exec", "", 1),
        (
            "docker exec, podman exec, kubectl exec, docker-compose exec",
            "-u -e -w -n -c --user --env --workdir --namespace --container",
            1,
        ),
    )
    for name in programs.split(", ")
}
_WRAPPING = frozenset(name.split()[0] for name in _WRAPPERS) | SHELLS | {"eval", "find", "git", "su"}
_ELSEWHERE = names("ssh docker podman kubectl docker-compose")
_GIT_OPTIONS_WITH_VALUES = names("-C -c --git-dir --work-tree --namespace")
_FIND_NAMES = ("-name", "-iname", "-path")
# The options of `find` that leave next to nothing out, unless they name files.
_FIND_ALL = names("-type -mindepth -maxdepth -depth -print -print0 -delete -not -o") | {*_FIND_NAMES}
_DEEPEST = 8


def unwrapped(commands: list[Command], project: str, depth: int = 0) -> Iterator[Command]:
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
            for started in unwrapped(_started_by(command, project, depth), project, depth + 1):
                started.remote |= command.remote
                yield started


def _unwrap(command: Command) -> bool:
    name, args = command.name, command.args
    if name.startswith("python3."):
        name = command.name = "python3"
    if name in _ELSEWHERE and name != "ssh" and "exec" in args and args[0] != "run":
        args = args[args.index("exec") :]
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
        elif word == "{":
            pass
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
        command.cwd, command.remote = UNKNOWN, True
    if name == "xargs":
        given, marks = _paths_from(command.feeder), command.values("-I") or ["{}"] * ("-I{}" in args)
        words = [word.replace(marks[0], given) for word in words] if marks else [*words, given]
        command.feeder = None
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


def _paths_from(lister: Command | None) -> str:
    """What `find` or `ls` would list, as a pattern."""
    if lister and lister.name == "ls" and not lister.operands:
        return "*"
    if not lister or lister.name != "find":
        return UNKNOWN
    args = lister.args[: lister.args.index("-exec")] if "-exec" in lister.args else lister.args
    first = next((i for i, arg in enumerate(args) if arg[:1] in "-!("), len(args))
    root = any_of(args[:first] or ["."])
    wanted = [
        name
        for before, option, name in zip(["", *args], args, args[1:], strict=False)
        if option in _FIND_NAMES and before not in ("!", "-not")
    ]
    if "-prune" in args:
        return UNKNOWN
    if wanted:
        return f"{root}/**/{any_of(wanted)}"
    return f"{root}/*" if {arg for arg in args if arg[:1] == "-"} <= _FIND_ALL else UNKNOWN


def _started_by(command: Command, project: str, depth: int) -> list[Command]:
    script = ""
    if command.name == "eval":
        script = " ".join(command.args)
    elif command.name == "su":
        script = "".join(command.values("-c")[:1])
    elif command.name in SHELLS and not command.has("-n"):
        flag = next((i for i, arg in enumerate(command.args) if re.fullmatch(r"-[a-z]*c[a-z]*", arg)), None)
        if flag is not None:
            script = "".join(command.args[flag + 1 : flag + 2])
        elif runs_its_input(command):
            script = text_fed_to(command)
    elif command.name == "find" and ("-exec" in command.args[:-1] or "-delete" in command.args):
        started, found = Command(command.cwd, command.captured), _paths_from(command)
        if "-delete" in command.args:
            started.name, *words = ["rm", "{}"] if "/**/" in found else ["rm", "-r", "{}"]
        else:
            started.name, *words = command.args[command.args.index("-exec") + 1 :]
        started.args = [word.replace("{}", found) for word in takewhile(lambda w: w not in (";", "+"), words)]
        return [started]
    return parse(script, command.cwd, project, depth) if script else []


def runs_its_input(interpreter: Command) -> bool:
    """Whether it was given no program but its standard input."""
    if interpreter.name in SHELLS:
        if interpreter.has("-n", "-s"):
            return not interpreter.has("-n")
        return not interpreter.without(("-o", "-eo", "-euo", "-euxo", "-", "/dev/stdin")) or (
            interpreter.operands[0] == "/dev/stdin"
        )
    for arg in interpreter.args:
        if arg[:1] != "-" or arg == "-" or re.match(r"-[a-z]*[cemr]|--(?:eval|version)", arg):
            return arg in ("-", "/dev/stdin")
    return True


def text_fed_to(command: Command) -> str:
    """Its standard input, as far as the line spells it out."""
    feeder = command.feeder
    if command.stdin or not feeder:
        return command.stdin
    return " ".join(feeder.operands) if feeder.name in ("echo", "printf") else feeder.stdin
