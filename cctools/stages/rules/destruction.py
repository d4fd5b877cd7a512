"""Commands that destroy work or data, or that run code from the network."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.stages import places
from cctools.stages.actions import SHELLS, Action, runs_its_input, text_fed_to
from cctools.stages.rules.rule import CRITICAL, INFO, WARNING, Hit, on_call, on_command
from cctools.stages.shell import UNKNOWN, Command, resolve

_REBUILT = (
    r"/(?:node_modules|dist|build|target|out|coverage|htmlcov|__pycache__|\.?venv|\.?cache|Caches|DerivedData"
    r"|\.next|\.tox|\.\w+_cache|[^/]+\.egg-info|\.?te?mp)(?:/|$)"
)
_SQL_CLIENTS = "psql, mysql, mariadb, sqlite3, duckdb, sqlcmd, clickhouse-client, cockroach, mongosh, mongo"
_SQL_NOISE = r"'[^']*'|--[^\n]*|/\*[^*]*\*/"
_SQL_LOSS = (
    r"(?i)\b(?:drop\s+(?:table|database|schema|column)|truncate(?=\s+[\w\"])|dropDatabase"
    r"|delete\s+from(?=\s+[\w.\"`]+\s*(?:;|$)))"
)
_INTERPRETERS = ", ".join([*sorted(SHELLS), "python, python3, node, ruby, perl, php, eval, source, ."])


def _reach(target: str, command: Command, action: Action) -> tuple[str, str] | None:
    """How bad it is to delete all of `target`, and what that is."""
    project = action.project
    if re.fullmatch(r"\$\{?\w+\}?/\*", target):
        return WARNING, f"{target}, which is /* if the variable is empty"
    path = re.sub(r"/\.?\*+$", "", resolve(target, command.cwd)) or "/"
    name = places.short(path, project)
    if not places.is_known(path):
        return None
    if project and places.is_within(project, path):
        return CRITICAL, "the whole project" if places.is_within(path, project) else name
    if places.is_scratch(path, project) or re.search(_REBUILT, "/" + name):
        return None
    if project and places.is_within(path, project):
        is_top_folder = re.fullmatch(r"[\w-]+", name)
        return CRITICAL if name == ".git" else WARNING if is_top_folder else INFO, name
    if name.count("/") <= 1 and name[0] in "/~":
        return CRITICAL, name
    return WARNING, f"{name}, outside the project"


@on_command("wide-delete", "rm")
def _remove(command: Command, action: Action) -> Iterator[Hit]:
    if command.has("-r", "-R", "--recursive"):
        for target in filter(None, command.operands):
            if reach := _reach(target, command, action):
                yield Hit(reach[0], f"Recursive delete of {reach[1]}")


@on_command("wide-delete", "find")
def _find_and_delete(command: Command, action: Action) -> Iterator[Hit]:
    options = {arg for arg in command.args if arg[:1] == "-"} - {"-type", "-mindepth", "-depth", "-print"}
    if options == {"-delete"} and (reach := _reach(command.args[0] or ".", command, action)):
        yield Hit(reach[0], f"Recursive delete of {reach[1]}")


@on_command("force-push", "git push")
def _push(command: Command, action: Action) -> Iterator[Hit]:
    if command.has("-n", "--dry-run"):
        return
    refs = command.operands[1:]
    shared = any(re.search(r"(?:^|[+:]|heads/)(?:main|master|trunk)$", ref) for ref in refs)
    if command.has("-f", "--force", "--mirror") or any(ref[:1] == "+" for ref in refs):
        yield Hit(CRITICAL, "Force push")
    elif command.has("--force-with-lease"):
        yield Hit(CRITICAL if shared else WARNING, "Force push, with a lease")
    elif command.has("-d", "--delete") or any(ref[:1] == ":" for ref in refs):
        yield Hit(CRITICAL if shared else INFO, "Deletion of a remote branch or tag")


@on_command("discarded-work", "git reset, git clean, git checkout, git restore, git stash")
def _discard(command: Command, action: Action) -> Iterator[Hit]:
    name = command.name.removeprefix("git ")
    if places.is_scratch(command.cwd, action.project):
        return
    if name == "reset" and command.has("--hard"):
        yield Hit(WARNING, "Hard reset")
    elif name == "clean" and command.has("-f", "--force") and not command.has("-n", "--dry-run"):
        yield Hit(WARNING, "Deletion of untracked files")
    elif name == "stash" and command.args[:1] == ["clear"]:
        yield Hit(WARNING, "Deletion of every stash")
    elif name in ("checkout", "restore") and {".", ":/"} & {*command.args}:
        keeps_files = command.has("--staged", "-S") and not command.has("--worktree", "-W")
        if not keeps_files:
            yield Hit(WARNING, "Revert of all uncommitted changes")


def _sql_losses(statements: str) -> Iterator[Hit]:
    if found := re.search(_SQL_LOSS, re.sub(_SQL_NOISE, "", statements)):
        yield Hit(CRITICAL, f"{' '.join(found[0].upper().split())} in a database")


@on_command("data-loss", _SQL_CLIENTS)
def _sql(command: Command, action: Action) -> Iterator[Hit]:
    if ":memory:" not in command.args:
        arguments = (re.sub(r"^--\w+=|^-[ce]", "", arg) for arg in command.args)
        yield from _sql_losses(";\n".join([*arguments, text_fed_to(command)]))


@on_call("data-loss")
def _sql_tool(action: Action) -> Iterator[Hit]:
    if action.tool.startswith("mcp__") and re.search(r"(?i)sql|postgres|supabase|database|_db_", action.tool):
        yield from _sql_losses(str(action.input.get("sql") or action.input.get("query") or ""))


_WIPES = (
    ("dropdb", r"(?!--help)", "Deletion of a database"),
    ("redis-cli", r"(?i)(?:.* )?flush(?:all|db)\b", "Flush of a Redis database"),
    ("prisma", r"migrate reset|db push .*--force-reset", "Reset of a database"),
    ("terraform, tofu, pulumi", r"(?:-\S+ )?(?:destroy|apply .*-destroy)\b", "Destruction of infrastructure"),
    ("kubectl", r"(?:.* )?delete (?:ns|namespaces?|pvc?|.*--all)\b", "Deletion in a cluster"),
    ("aws", r"(?:.* )?s3 (?:rm .*--recursive|rb .*--force)", "Recursive delete in a bucket"),
    ("gh", r"repo delete", "Deletion of a repository"),
    ("dd", r"(?:.* )?of=/dev/(?:[shv]d|xvd|nvme|r?disk|mmcblk)", "Write over a disk"),
    ("mkfs, mkfs.ext4, mkfs.xfs, mkfs.btrfs, mkfs.vfat", r"(?:.* )?/dev/", "Formatting of a disk"),
)


@on_command("data-loss", ", ".join(programs for programs, _, _ in _WIPES))
def _wipe(command: Command, action: Action) -> Iterator[Hit]:
    line = " ".join(command.args)[:1000]
    for programs, pattern, text in _WIPES:
        if (
            command.name in programs.split(", ")
            and re.match(pattern, line)
            and not re.search("--dry-?run", line)
        ):
            yield Hit(CRITICAL, text)


@on_command("download-to-shell", _INTERPRETERS)
def _download_to_shell(command: Command, action: Action) -> Iterator[Hit]:
    sources = command.upstream() if runs_its_input(command) else []
    if command.operands[:1] == [UNKNOWN]:  # The script is the output of $(...) or <(...).
        sources += command.inner
    if any(source.name in ("curl", "wget") for source in sources):
        yield Hit(CRITICAL, f"Download run by {command.name}")
