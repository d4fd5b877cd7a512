"""The commands, found where they are defined."""

from importlib import import_module

from tests.sandbox import ROOT

COMMANDS = sorted(
    path.name for path in (ROOT / "bin").glob("cc-*") if (ROOT / f"cctools/cli/{path.name[3:]}.py").exists()
)


def flags_of(command):
    """Each flag, with the parser's definition of it."""
    parser = import_module(f"cctools.cli.{command[3:]}").parser()
    return {flag: action for action in parser._actions for flag in action.option_strings}
