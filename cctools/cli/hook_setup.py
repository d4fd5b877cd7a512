"""cc-hook install, uninstall and status."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from difflib import unified_diff

from cctools.cli.runtime import Run
from cctools.engine.auditing import EVENTS
from cctools.engine.background import log_path
from cctools.engine.installing import Installation
from cctools.history import audit
from cctools.history.layout import default_config_dir
from cctools.history.settings import SCOPES, Settings, settings_path
from cctools.problems import CctoolsError, UsageError
from cctools.readers.chunks import lines_backwards
from cctools.render.cells import one_line


def command(run: Run) -> None:
    args = run.args
    if args.operands not in (["install"], ["uninstall"], ["status"]):
        raise UsageError("name one action: install, uninstall or status (see cc-hook --help)")
    if (args.url or args.insecure or args.no_redact) and not args.push:
        raise UsageError("--url, --insecure and --no-redact go with --push")
    if args.operands == ["status"]:
        _status(run)
    else:
        _change(run, installing=args.operands == ["install"])


def _print(run: Run, line: str) -> None:
    run.output.write(f"{line if line.isprintable() else one_line(line)}\n".encode(errors="replace"))


def _push_options(run: Run) -> list[str]:
    args = run.args
    if not args.push:
        return []
    from cctools.remote.observer import Observer

    try:
        Observer.from_environment(args.url, args.insecure)
    except UsageError as error:
        if args.url:
            raise
        # The environment that counts is the client's, which may differ from this one.
        run.report.warn(f"with this environment, nothing would be pushed: {error}")
    chosen = {f"--url={args.url}": args.url, "--insecure": args.insecure, "--no-redact": args.no_redact}
    return ["--push", *filter(chosen.get, chosen)]


def _change(run: Run, installing: bool) -> None:
    args, scope = run.args, run.args.scope or "user"
    installation = Installation(settings := Settings(settings_path(scope)))
    if installing:
        changed = installation.install(os.path.abspath(sys.argv[0]), _push_options(run), args.backup)
    elif args.push or args.backup:
        raise UsageError("uninstall removes all; to drop one option, run install again without it")
    else:
        changed = installation.uninstall()
    if changed and args.dry_run:
        old, new = (text.splitlines() for text in (settings.text, settings.new_text()))
        for line in unified_diff(old, new, settings.path, settings.path, n=1, lineterm=""):
            _print(run, line.expandtabs())
    else:
        if changed:
            settings.save(0o644 if scope == "project" else 0o600)
        state = _state(installation) if installing or not changed else "uninstalled"
        _print(run, f"{settings.path}: {'already ' * (installing and not changed)}{state}")
    _warn(run, installation)


def _state(installation: Installation) -> str:
    if not (commands := installation.commands()):
        return "not installed"
    options = {word for words in commands.values() for word in words}
    state = ", ".join(["audit log", *(name for name in ("push", "backup") if f"--{name}" in options)])
    if gone := [
        words[0] for words in commands.values() if "/" in words[0] and not os.access(words[0], os.X_OK)
    ]:
        return f"installed, but {gone[0]} is gone; run cc-hook install again"
    if missing := [event for event in EVENTS if event not in commands]:
        return f"installed, but not for {', '.join(missing)}; run cc-hook install again"
    return f"installed ({state})"


def _warn(run: Run, installation: Installation) -> None:
    settings = installation.settings
    if settings.values.get("disableAllHooks") is True:
        run.report.warn(f"{settings.path}: disableAllHooks is set, so no hook runs")
    if installation.has_session_log() and installation.commands():
        run.report.warn(f"{settings.path}: session-log's hook is there too, so calls will be logged twice")


def _status(run: Run) -> None:
    for scope in [run.args.scope] if run.args.scope else SCOPES:
        try:
            installation = Installation(Settings(path := settings_path(scope)))
        except CctoolsError as error:
            run.report.error(str(error))
            continue
        _print(run, f"{scope:8} {path}: {_state(installation)}")
        _warn(run, installation)
    logs = audit.log_files(folder := audit.log_folder(default_config_dir()))
    days = (
        f"{len(logs)} day{'s' * (len(logs) > 1)}, the last {os.path.basename(logs[-1])[:10]}" if logs else ""
    )
    _print(run, f"{'log':8} {folder}: {days or 'nothing yet'}")
    with suppress(OSError, StopIteration):
        last = next(lines_backwards(log_path())).decode(errors="replace")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(os.path.getmtime(log_path())))
        _print(run, f"messages {log_path()}: the last at {when}: {last}")
