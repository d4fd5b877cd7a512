"""Moves the paths in a shell command, so that it still means what it did."""

from __future__ import annotations

import re

# What may stand on either side of a whole path.
_BEFORE = r"""(?:(?<![^\s"'`=:,;(<>|&\[{@])|(?<=file://))"""
_AFTER = r"""(?=$|[/\s"'`:,;)<>|&\]}]|\\[^ ])"""
_QUOTED = re.compile(r"""\\.|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*\"""", re.DOTALL)
# The text that `cat` or `tee` is given is a file's content, or a commit's message.
_DOCUMENT = re.compile(
    r"""\b(?:cat|tee)\b[^\n|;&]{0,999}?(?<!<)<<-?[ \t]*\\?["']?(\w[\w.-]*)[^\n]*(.*?)(?:\n\t*\1$|\Z)""",
    re.DOTALL | re.MULTILINE,
)


def _spelt(path: str, quote: str) -> str:
    if quote == "'":
        return path.replace("'", r"'\''")
    return re.sub(r'["$`\\]' if quote else r"""[ "$`\\'&;|<>()]""", r"\\\g<0>", path)


class ShellPaths:
    def __init__(self, places: dict[str, str]) -> None:
        """`places` maps old folders to new ones, and the longest that fits is used."""
        self._places = places
        olds = [old for old in places if old != "/"]
        self._old_of = {_spelt(old, quote): old for old in olds for quote in ("", "'", '"')}
        self._old_of |= {old: old for old in olds}

    def moved(self, command: str) -> str:
        # Only those that occur, so that a workspace's sessions can share one compiled pattern.
        if not (spellings := [spelling for spelling in self._old_of if spelling in command]):
            return command
        words = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        # A quoted path goes on past a space.
        paths = re.compile(rf"""{_BEFORE}(?!(?<=["'])(?:{words}) )(?:{words}){_AFTER}""")
        parts, start = [], 0
        for document in _DOCUMENT.finditer(command) if "<<" in command else ():
            parts += [self._replaced(paths, command[start : document.start(2)]), document[2]]
            start = document.end(2)
        return "".join(parts) + self._replaced(paths, command[start:])

    def _replaced(self, paths: re.Pattern[str], text: str) -> str:
        quotations = _QUOTED.finditer(text)
        quoted = next(quotations, None)

        def new(found: re.Match[str]) -> str:
            nonlocal quoted
            while quoted and quoted.end() <= found.start():
                quoted = next(quotations, None)
            quote = quoted[0][0].strip("\\") if quoted and quoted.start() < found.start() else ""
            old = self._old_of[found[0]]
            # One that is not spelt as the shell needs stands in some other language, or in a comment.
            return _spelt(self._places[old], quote) if found[0] == _spelt(old, quote) else self._places[old]

        return paths.sub(new, text)
