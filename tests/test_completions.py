import pytest

SHELLS = {
    "bash": ("bash --norc -i", "source script"),
    "zsh": ("zsh -f -i", "autoload compinit; compinit -uD; source ./script"),
    "fish": ("fish --no-config -i", "source script"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_flags_values_and_files(box, shell):
    if not box.lend(shell):
        pytest.skip(f"{shell} is not installed")
    start, load = SHELLS[shell]
    (box.work / "saved.jsonl").touch()
    box.run(f"cc-completions {shell} > script")
    terminal = box.terminal(start)
    terminal.type(f"{load}; echo load''ed\n")
    terminal.wait_for("loaded")
    for typed, completed in (
        ("cc-grep --whole", "--whole-turn"),
        ("--show fu", "full"),
        ("sav", "saved.jsonl"),
    ):
        terminal.type(typed + "\t")
        terminal.wait_for(completed)
