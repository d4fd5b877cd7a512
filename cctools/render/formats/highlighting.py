"""Code in colour, for HTML."""

from __future__ import annotations

from functools import cache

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
# Lexers are slow, and some are quadratic.
_MOST_OF_A_BLOCK = 20_000
_MOST_OF_A_LINE = 1000
_MOST_OF_A_SESSION = 500_000


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@cache
def _lexer(name: str) -> Lexer:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, stripnl=False, startinline=True)


@cache
def _class_of(token: _TokenType | None) -> str:
    return _CLASSES.get(".".join(token)) or _class_of(token.parent) if token else ""


class Highlighter:
    def __init__(self) -> None:
        self.refill()

    def refill(self) -> None:
        self._allowance = _MOST_OF_A_SESSION

    def html(self, code: str, language: str) -> str:
        name = _LEXER_NAMES.get(language.lower())
        if not name or len(code) > min(_MOST_OF_A_BLOCK, self._allowance):
            return escape(code)
        if max(map(len, code.split("\n"))) > _MOST_OF_A_LINE:
            return escape(code)
        self._allowance -= len(code)
        parts, current = [], ""
        for token, text in _lexer(name).get_tokens(code):
            if (kind := _class_of(token)) != current and not text.isspace():
                parts.append("</span>" * bool(current) + (kind and f'<span class="{kind}">'))
                current = kind
            parts.append(escape(text))
        return "".join(parts) + "</span>" * bool(current)
