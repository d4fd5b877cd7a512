"""Code in colour, for HTML."""

from __future__ import annotations

import re
from functools import cache
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

# Pygments' name for a language, then the other names and file endings that mean it. Some of its several
# hundred lexers take seconds on odd input, and asking for one that it lacks searches every package.
_LANGUAGES = """bash sh shell zsh, c h, cpp cc cxx hpp c++, csharp cs c#, css, dart, diff patch,
    docker dockerfile, elixir ex exs, go golang, haskell hs, html htm, ini cfg, java,
    javascript js mjs cjs jsx, json jsonl jsonc, kotlin kt, lua, make makefile mk, php, powershell ps1,
    python py pyi, ruby rb, rust rs, scala, scss, sql, swift, terraform tf hcl, toml, typescript ts tsx,
    xml svg, yaml yml, zig"""
_LEXER_NAMES = {name: names.split()[0] for names in _LANGUAGES.split(",") for name in names.split()}
_CLASSES = {
    "Comment": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal.Number": "m",
    "Name.Builtin": "m",
    "Name.Function": "f",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Tag": "t",
    "Name.Attribute": "m",
    "Generic.Inserted": "good",
    "Generic.Deleted": "bad",
}
_LINE_NUMBER = re.compile(r"^ {0,8}(\d{1,9})(?:→|\t|$)", re.MULTILINE)
# Lexers are slow, and some are quadratic.
_MOST_OF_A_BLOCK = 20_000
_MOST_OF_A_LINE = _MOST_LINES = 1000
_MOST_OF_A_SESSION = 500_000


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@cache
def _lexer(name: str) -> Lexer:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, stripnl=False, ensurenl=False, startinline=True)


@cache
def _class_of(token: _TokenType | None) -> str:
    return _CLASSES.get(".".join(token)) or _class_of(token.parent) if token else ""


class Highlighter:
    def __init__(self) -> None:
        self.refill()

    def refill(self) -> None:
        self._allowance = _MOST_OF_A_SESSION

    def numbered(self, text: str, language: str) -> str:
        """As `html`, but a file's lines may have numbers in front, which a lexer would trip over."""
        pieces = _LINE_NUMBER.split(text) if _LINE_NUMBER.match(text) else []
        if not pieces:
            return self.html(text, language)
        numbers, bodies = pieces[1::2], pieces[2::2]
        html = self.html("".join(bodies), language)
        # An element for every line of every file would make a long session slow to open.
        lines, form = iter(html.split("\n")), "<i>{:>{}}  </i>" if "<" in html else "{:>{}}  "
        width, parts = max(map(len, numbers)), []
        for number, body in zip(numbers, bodies, strict=True):
            own = islice(lines, body.removesuffix("\n").count("\n") + 1)
            parts.append(form.format(number, width) + "\n".join(own))
        return "\n".join(parts) + "".join(lines)

    def html(self, code: str, language: str) -> str:
        name = _LEXER_NAMES.get(language.lower())
        if not name or len(code) > min(_MOST_OF_A_BLOCK, self._allowance):
            return escape(code)
        lines = code.split("\n")
        if len(lines) > _MOST_LINES or max(map(len, lines)) > _MOST_OF_A_LINE:
            return escape(code)
        self._allowance -= len(code)
        parts, current = [], ""
        for token, text in _lexer(name).get_tokens(code):
            if (kind := _class_of(token)) != current and not text.isspace():
                parts.append("</span>" * bool(current) + (kind and f'<span class="{kind}">'))
                current = kind
            parts.append(escape(text))
        return "".join(parts) + "</span>" * bool(current)
