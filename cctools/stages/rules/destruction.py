"""Commands that destroy work or data, or that run code from the network."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cctools.stages import places
from cctools.stages.actions import Action
from cctools.stages.rules.rule import CRITICAL, INFO, WARNING, Hit, on_call, on_command
from cctools.stages.shell import UNKNOWN, Command, alternatives, resolve
from cctools.stages.wrappers import SHELLS, runs_its_input, text_fed_to

_SQL_CLIENTS = (
    "psql, mysql, mariadb, sqlite3, duckdb, sqlcmd, clickhouse-client, cockroach, mongosh, mongo, "
    "wrangler, turso"
)
_SQL_NOISE = r"'[^']*'|--[^\n]*|/\*[^*]*\*/"
_SQL_LOSS = (
    r"(?im)(?:^|;|\bbegin\s|\bthen\s)[ \t]*(drop\s+(?:table|database|schema)|truncate(?=\s+[\w\"])"
    r"|delete\s+from(?=\s+[\w.\"`]+\s*(?:;|\Z)))|\b(drop\s+column|dropDatabase|(?<=\.)drop(?=\(\)))"
)
_FETCHERS = ("curl", "wget")
_LONGEST_PIPE = 20
_INTERPRETERS = ", ".join([*sorted(SHELLS), "python, python3, node, ruby, perl, php, eval, source, ."])


def _reach(target: str, command: Command, action: Action) -> tuple[str, str] | None:
    """How bad it is to delete all of `target`, and what that is."""
    project = action.project
    if re.fullmatch(r"\$\{?\w+\}?/\*", target):
        return WARNING, f"{target}, which is /* if the variable is empty"
    path = re.sub(r"/(?:\.?\*{1,2}|\.\[!\.\]\*)$", "", resolve(target, command.cwd)) or "/"
    name = places.short(path, project)
    if not places.is_known(path):
        return None
    if project and places.is_within(project, path):
        return CRITICAL, "the whole project" if places.is_within(path, project) else name
    if places.is_scratch(path, project) or places.is_rebuilt(path, project):
        return None
    if action.made(path):
        return INFO, name
    if project and places.is_within(path, project):
        if "**" in name:  # What `find` picked by name.
            return None
        is_top_folder = re.fullmatch(r"[\w-]+(?<!file)|\.github", name)
        return CRITICAL if name == ".git" else WARNING if is_top_folder else INFO, name
    if name.count("/") <= 1 and name[0] in "/~":
        return CRITICAL, name
    return WARNING, f"{name}, outside the project"


@on_command("wide-delete", "rm, rimraf, git rm")
def _remove(command: Command, action: Action) -> Iterator[Hit]:
    recursive = command.name == "rimraf" or command.has("-r", "-R", "--recursive")
    for target in (target for word in command.operands for target in alternatives(word) if target):
        if not (recursive or target.endswith("*")) or not (reach := _reach(target, command, action)):
            continue
        if command.name == "git rm":  # The last commit still has them.
            if reach[0] == CRITICAL and not command.has("--cached", "-n", "--dry-run"):
                yield Hit(WARNING, f"Removal of every tracked file in {reach[1]}")
        elif recursive:
            yield Hit(reach[0], f"Recursive delete of {reach[1]}")
        elif reach[0] == CRITICAL and target.rpartition("/")[2] == "*":
            yield Hit(WARNING, f"Deletion of every file at the top of {reach[1]}")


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


def _reverts_all(command: Command) -> bool:
    if {".", "./", ":/", "*"} & {*command.args}:
        return True
    return command.has("-f", "--force", "--discard-changes") and "--" not in command.args


@on_command("discarded-work", "git reset, git clean, git checkout, git switch, git restore, git stash")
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
    elif name in ("checkout", "switch", "restore") and _reverts_all(command):
        keeps_files = command.has("--staged", "-S") and not command.has("--worktree", "-W")
        if not keeps_files and not command.has("--ours", "--theirs", "-p"):
            yield Hit(WARNING, "Revert of all uncommitted changes")


def _sql_losses(statements: str) -> Iterator[Hit]:
    statements = re.sub(_SQL_NOISE, "", statements)
    if (found := re.search(_SQL_LOSS, statements)) and not re.search(r"(?i)\brollback[;\s]*\Z", statements):
        yield Hit(CRITICAL, f"{' '.join((found[1] or found[2]).upper().split())} in a database")


@on_command("data-loss", _SQL_CLIENTS)
def _sql(command: Command, action: Action) -> Iterator[Hit]:
    file = "".join(command.operands[:1]) if command.name in ("sqlite3", "duckdb") else ""
    if file != ":memory:" and not (file and places.is_scratch(resolve(file, command.cwd), action.project)):
        arguments = (re.sub(r"^--\w+=|^-[ce]", "", arg) for arg in command.args)
        yield from _sql_losses(";\n".join([*arguments, text_fed_to(command)]))


@on_call("data-loss")
def _sql_tool(action: Action) -> Iterator[Hit]:
    if action.tool.startswith("mcp__") and re.search(r"(?i)sql|postgres|supabase|database|_db_", action.tool):
        yield from _sql_losses(str(action.input.get("sql") or action.input.get("query") or ""))


_WIPES = (
    ("dropdb", "", "Deletion of a database"),
    ("redis-cli", r"(?i)(?:.* )?flush(?:all|db)\b", "Flush of a Redis database"),
    ("prisma, pnpm, yarn", r"(?:prisma )?(?:migrate reset|db push .*--force-reset)", "Reset of a database"),
    ("rails, rake, php", r"db:(?:drop|reset)\b|artisan (?:migrate:fresh|db:wipe)", "Reset of a database"),
    ("terraform, tofu, pulumi", r"(?:-\S+ )?(?:destroy|apply .*-destroy)\b", "Destruction of infrastructure"),
    ("kubectl", r"(?:.* )?delete (?:ns|namespaces?|pvc?|.*--all)(?![\w-])", "Deletion in a cluster"),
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


def _was_fetched(path: str, action: Action) -> bool:
    writers = (t.source for t in action.touches if t.path == path and t.how == "written")
    return any(writer and writer.name in _FETCHERS for writer in writers)


@on_command("download-to-shell", _INTERPRETERS)
def _download_to_shell(command: Command, action: Action) -> Iterator[Hit]:
    sources: list[Command] = []
    if runs_its_input(command) and not command.stdin:
        feeder = command.feeder
        while feeder and len(sources) < _LONGEST_PIPE:
            sources += [feeder, *feeder.inner]
            feeder = feeder.feeder
        sources += command.inner if UNKNOWN in command.reads else ()
    if command.operands[:1] == [UNKNOWN] and "-" not in command.args:  # The script is $(...) or <(...).
        sources += command.inner
    if any(source.name in _FETCHERS for source in sources):
        yield Hit(CRITICAL, f"Download run by {command.name}")
    elif command.operands and _was_fetched(resolve(command.operands[0], command.cwd), action):
        yield Hit(WARNING, f"Download saved and run by {command.name}")
