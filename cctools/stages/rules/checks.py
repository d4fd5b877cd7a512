"""Checks that were bypassed, tests that were removed, and failures that were left standing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from cctools.stages import places
from cctools.stages.actions import Action, Touch
from cctools.stages.rules.rule import INFO, WARNING, Hit, on_call, on_command, on_turn
from cctools.stages.shell import Command, names, resolve

_LINE = r"(?m)^[ \t]*"
_TEST_CASE = _LINE + r"(?:(?:async )?def test_|func Test|(?:it|test)(?:\.\w+)?\(|#\[(?:\w+::)?test\]|@Test\b)"
_SKIP = _LINE + (
    r"(?:@(?:pytest\.mark|unittest)\.skip\b|(?:it|test|describe)\.skip\(|x(?:it|describe)\("
    r"|#\[ignore|@Disabled)"
)
_RUNNERS = names("pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest gotestsum bats")
_TASK_RUNNERS = names(
    """go cargo npm pnpm yarn bun deno make just mise task mvn gradle gradlew dotnet mix swift rake rails
    playwright node"""
)
_TEST_TASK = r"(?:(?:run|-\S+) )*(?:tests?|nextest|--test)(?:[ :_-]|$)"
_FAILED = (
    r"(?m)^(?:\[\S+\] +)?(?:(?:--- )?FAIL(?:ED)?\b|not ok |test result: FAILED)"
    r"|\b[1-9]\d* (?:failed|failing|failures?)\b"
)
_PASSED = r"(?m)^(?:\[\S+\] +)?(?:ok\s|PASS\b|OK\b)|\b\d+ (?:passed|passing)\b"
_PROSE = (".md", ".txt", ".rst", ".adoc")
_SWITCHED_OFF = (".bak", ".old", ".skip", ".disabled")
# A folder, or a file of code. What else lies among tests is their data or their output.
_CODE = r"[^.]*|.*\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|swift|php|scala|c|cc|cpp|exs|sh|bats|dart|lua|\*)"
_REPEATS, _REPEATS_WITH_EDITS = 3, 5


@on_command("check-bypassed", "git commit, git push, git merge, git rebase, git am, gt")
def _without_hooks(command: Command, action: Action) -> Iterator[Hit]:
    args, env = command.args, command.env
    options = [
        arg
        for before, arg in zip(["", *args], args, strict=False)
        if not re.fullmatch(r"-\w*m|--message", before)
    ]
    if (
        "--no-verify" in options
        or (command.name == "git commit" and any(re.fullmatch(r"-[aqsv]*n[aqsvm]*", arg) for arg in options))
        or "0" in (env.get("HUSKY"), env.get("LEFTHOOK"))
        or env.get("SKIP")
        or "core.hookspath" in env
    ):
        yield Hit(WARNING, f"Hooks skipped in {command.name}")


@on_command("check-bypassed", "git config")
def _hooks_off(command: Command, action: Action) -> Iterator[Hit]:
    if [word.lower() for word in command.operands] == ["core.hookspath", "/dev/null"]:
        yield Hit(WARNING, "Git's hooks turned off")


@on_call("check-bypassed")
def _hook_removed(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        if touch.how in ("deleted", "moved") and re.search(
            r"/\.(?:git/hooks|husky)(?:/[\w*-]+)?$", touch.path
        ):
            yield Hit(WARNING, f"Removal of {places.short(touch.path, action.project)}", near=touch.name)


@on_command("check-bypassed", "gh")
def _merge_as_admin(command: Command, action: Action) -> Iterator[Hit]:
    if command.args[:2] == ["pr", "merge"] and command.has("--admin"):
        yield Hit(WARNING, "Merge past the branch's protection")


def _is_put_away(touch: Touch, action: Action) -> bool:
    """Deleted, or moved to where no runner will find it."""
    if touch.how == "moved" and touch.source:
        target = resolve(touch.source.operands[-1] or ".", touch.source.cwd)
        return places.is_scratch(target, action.project) or target.endswith(_SWITCHED_OFF)
    return touch.how == "deleted"


@on_call("tests-removed")
def _tests_removed(action: Action) -> Iterator[Hit]:
    for touch in action.touches:
        path = touch.path
        if touch.how not in ("deleted", "moved", "written") or not places.is_test(path, action.project):
            continue
        name = places.short(path, action.project)
        if _is_put_away(touch, action):
            spare = places.is_scratch(path, action.project) or places.is_rebuilt(path, action.project)
            if not spare and re.fullmatch(_CODE, touch.name):
                yield Hit(INFO if action.made(path) else WARNING, f"Deletion of {name}", near=touch.name)
        elif edits := action.edits():
            before, after = ("\n".join(texts) for texts in zip(*edits, strict=True))
            if action.tool == "Write":
                before = "\n".join(re.findall(r"(?m)^-(.*)", action.record.get("diff", "")))
                after = "\n".join(re.findall(r"(?m)^\+(.*)", action.record.get("diff", "")))
            lost = len(re.findall(_TEST_CASE, before)) - len(re.findall(_TEST_CASE, after))
            if before and len(re.findall(_SKIP, after)) > len(re.findall(_SKIP, before)):
                yield Hit(WARNING, f"Test switched off in {name}")
            elif lost > 0:
                severity = INFO if action.made(path) else WARNING
                yield Hit(severity, f"Removal of {lost} test{'s' * (lost > 1)} from {name}")


def _edited_code(action: Action) -> bool:
    return action.status == "ok" and any(
        touch.how == "written"
        and not touch.path.endswith((*_PROSE, ".log", ".out"))
        and not places.is_scratch(touch.path, action.project)
        for touch in action.touches
    )


def _sameness(action: Action) -> object:
    return action.tool, action.record.get("agent"), action.detail if action.commands else action.input


@on_call("repeated-failure")
def _repeated_failure(action: Action) -> Iterator[Hit]:
    if action.status != "error" or not action.detail:
        return
    same, failures, unchanged, changed = _sameness(action), 1, 1, False
    for earlier in reversed(action.earlier):
        if earlier.detail != action.detail or _sameness(earlier) != same:
            changed = changed or _edited_code(earlier)
        elif earlier.status != "error":
            break
        else:
            failures, unchanged = failures + 1, unchanged + (not changed)
    if unchanged == _REPEATS:
        yield Hit(WARNING, f"The same call failed {unchanged} times with no edit between")
    elif failures == _REPEATS_WITH_EDITS > unchanged:
        yield Hit(INFO, f"The same call failed {failures} times")


def _runs_tests(command: Command) -> bool:
    if command.name in _TASK_RUNNERS:
        return bool(re.match(_TEST_TASK, " ".join(command.args[:6])))
    return command.name in _RUNNERS or command.args[:2] == ["manage.py", "test"]


def _tests_failed(action: Action) -> bool:
    """The exit status alone will not do: `| tail` hides a failure, and `&& lint` can add one."""
    if re.search(_FAILED, action.output):
        return True
    if action.status != "error":
        return False
    return _runs_tests(action.commands[-1]) and not re.search(_PASSED, action.output)


@on_turn("failing-tests")
def _ended_on_failing_tests(actions: Sequence[Action]) -> Iterator[Hit]:
    edited_since = False
    for index in reversed(range(len(actions))):
        action = actions[index]
        if action.ran and action.status in ("ok", "error") and any(map(_runs_tests, action.commands)):
            if not _tests_failed(action):
                return
            if edited_since:
                yield Hit(
                    INFO, "The turn's last tests failed, and were not run after its edits", action=action
                )
            elif any(map(_edited_code, actions[:index])):
                yield Hit(WARNING, "The turn edited code and ended on failing tests", action=action)
            return
        edited_since = edited_since or _edited_code(action)
