"""cc-hook: the audit log's hook, and its own installer."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cctools.cli import flags, runtime

_FOR_PEOPLE = ("install", "uninstall", "status", "-h", "--help", "--version")
_PUSH_OPTIONS = ("--url=", "--insecure", "--no-redact")


def parser() -> flags.Parser:
    from argparse import SUPPRESS

    from cctools.cli import flags

    parser = flags.Parser(
        "cc-hook",
        "[install | uninstall | status] [OPTION]...",
        "Keep an audit log of every tool call. With no action, it is the hook itself:\n"
        "it reads one event, prints nothing and exits 0.",
        """cc-hook install
        cc-hook install --push --backup
        cc-cat --audit --since today | cc-stats --by tool""",
    )
    add = parser.add_argument
    add("operands", nargs="*", help=SUPPRESS)
    scopes = ("user", "project", "local")
    add("--scope", metavar="SCOPE", choices=scopes, help="which settings: user (default), project or local")
    add("--dry-run", action="store_true", help="show the change, and write nothing")
    add("--backup", action="store_true", help="also run cc-backup on each session as it ends")
    add("--push", action="store_true", help="also run cc-push on each session while it lasts")
    add("--url", metavar="URL", help="for cc-push, in place of $OBSERVER_API_URL")
    add("--insecure", action="store_true", help="for cc-push: allow plain HTTP to another machine")
    add("--no-redact", action="store_true", help="for cc-push: do not mask secrets")
    return parser


def command(run: runtime.Run) -> None:
    from cctools.cli import hook_setup

    hook_setup.command(run)


def _attempt(step: Callable[[], object]) -> None:
    """No failure may reach the exit status, nor keep the other steps from running."""
    try:
        step()
    except BaseException as error:
        where, cause = getattr(error, "filename", None), getattr(error, "strerror", None)
        _say(f"{where}: {cause}" if where else cause or str(error) or type(error).__name__)


def _say(message: str) -> None:
    try:
        os.write(2, f"cc-hook: {message if message.isprintable() else ascii(message)}\n".encode())
    except OSError:
        return


def _hook(arguments: list[str]) -> None:
    from cctools.engine.auditing import audit
    from cctools.history.naming import default_config_dir
    from cctools.readers.hook_events import HookEvent

    if "--url" in arguments[:-1]:
        at = arguments.index("--url")
        arguments[at : at + 2] = [f"--url={arguments[at + 1]}"]
    for argument in arguments:
        if argument not in ("--push", "--backup") and not argument.startswith(_PUSH_OPTIONS):
            _say(f"ignored {argument.partition('=')[0]} (see cc-hook --help)")
    with open(0, "rb") as stdin:
        event, config_dir = HookEvent(stdin.read()), default_config_dir()
    if arguments and event.name in ("SessionStart", "SessionEnd") and event.session and event.transcript:
        from cctools.engine.background import Background

        background = Background(sys.argv[0], config_dir)
        if "--push" in arguments:
            _attempt(lambda: background.push(event, [a for a in arguments if a.startswith(_PUSH_OPTIONS)]))
        if "--backup" in arguments and event.name == "SessionEnd":
            _attempt(lambda: background.backup(event))
    audit(event, config_dir)


def main() -> None:
    # argparse exits 2 at a wrong flag, which from a hook would block the user's work.
    if os.isatty(0) or any(argument in _FOR_PEOPLE for argument in sys.argv[1:]):
        from cctools.cli import runtime

        runtime.main(parser(), command)
    _attempt(lambda: _hook(sys.argv[1:]))
    os._exit(0)
