"""Splits a shell line into its simple commands, so that data is not mistaken for something that ran.

It never fails: a line that is cut short or broken gives the commands that can be made out.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container

UNKNOWN = "$?"  # Stands for text that only running the line would tell.

_TOKEN = re.compile(
    r"""(?P<plain>[^\n;&|<>()'"`$\\\#]+)
    | '(?P<single>[^']*)'? | "(?P<simple>[^"`$\\]*)"
    | (?P<substitution>[<>]\() | (?P<redirect>&>>?|<<<|<<-?|[<>]&|>[>|]?|<>?)
    | (?P<end>\|[|&]?|&&?|[;\n()]) | \\(?P<escaped>.?) | (?P<special>.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'["`$\\]')
_PARAMETER = re.compile(
    r"\$(?:(\w+)|\{(\w+)(?::?\?[^}]*|:?-([^}]+))?\}|\{[^}]*\}?|\(\((?:[^()]|\([^()]*\))*\)\))"
)
_BRACES = re.compile(r"(?<!\$)\{([^{},]*,[^{}]*)\}")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'?", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_DECLARATIONS = ("export", "local", "readonly")
_KEYWORDS = frozenset(("{", "}", "!", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"))
_MOST_ALTERNATIVES = 64
_DEEPEST = 20
_LONGEST_VALUE = 4096  # `A=$A$A`, over and over, would fill the memory.


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Command:
    """One program with its arguments, unquoted, and with the variables that the line itself set filled in."""

    def __init__(self, cwd: str, captured: bool = False, feeder: Command | None = None) -> None:
        self.name = ""
        self.args: list[str] = []
        self.env: dict[str, str] = {}
        self.cwd = cwd
        self.captured = captured  # It is inside $(...), so that its output is not shown.
        self.feeder = feeder  # The command that is piped into it.
        self.inner: list[Command] = []  # Those in its $(...) and <(...).
        self.reads: list[str] = []  # Redirections.
        self.writes: list[str] = []
        self.output = ""  # The one of `writes` that takes its standard output.
        self.stdin = ""  # A here-document or here-string.
        self.remote = False  # It runs on another machine, or in a container.

    @property
    def operands(self) -> list[str]:
        return [arg for arg in self.args if arg[:1] != "-"]

    def without(self, options: Container[str]) -> list[str]:
        """The operands, given the options that take a value."""
        pairs = zip(["", *self.args], self.args, strict=False)
        return [arg for before, arg in pairs if arg[:1] != "-" and before not in options]

    def values(self, *options: str) -> list[str]:
        """What was given to these options, as `-o x` or `--output=x`."""
        pairs = zip(["", *self.args], self.args, strict=False)
        return [
            arg if before in options else arg.partition("=")[2]
            for before, arg in pairs
            if before in options or ("=" in arg and arg.partition("=")[0] in options)
        ]

    def has(self, *options: str) -> bool:
        """Whether one of these was given. `-f` is found in `-rf` too."""
        for arg in self.args:
            if arg == "--":
                break
            if arg.partition("=")[0] in options or (
                arg[:1] == "-" and arg[1:].isalpha() and any(f"-{letter}" in options for letter in arg[1:])
            ):
                return True
        return False

    def __str__(self) -> str:
        return " ".join([self.name, *self.args])


def resolve(path: str, cwd: str) -> str:
    """Absolute, or starting with `~`; or with `$`, if the place cannot be known."""
    if path[:1] not in ("/", "~", "$"):
        path = f"{cwd or UNKNOWN}/{path}"
    return path if path[0] == "$" else posixpath.normpath(path)


def alternatives(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`. The variable of a `for` loop holds its values in this form too."""
    words, index = [word], 0
    while "{" in word and index < len(words) < _MOST_ALTERNATIVES and len(word) < _LONGEST_VALUE:
        if found := _BRACES.search(one := words[index]):
            words[index : index + 1] = [
                one[: found.start()] + p + one[found.end() :] for p in found[1].split(",")
            ]
        else:
            index += 1
    return words


def any_of(words: list[str]) -> str:
    word = f"{{{','.join(words)}}}" if len(words) > 1 else "".join(words)
    return word if 0 < len(word) < _LONGEST_VALUE else UNKNOWN


def parse(text: str, cwd: str, project: str = "", depth: int = 0) -> list[Command]:
    """In the order that they would run."""
    variables = {"HOME": "~", "TMPDIR": "/tmp", "CLAUDE_PROJECT_DIR": project or UNKNOWN}
    parser = _Parser(text, cwd, variables, depth)
    parser.sequence(captured=False)
    return parser.commands


class _Parser:
    def __init__(self, text: str, cwd: str, variables: dict[str, str], depth: int) -> None:
        self.commands: list[Command] = []
        self._text, self._at, self._cwd, self._variables, self._depth = text, 0, cwd, variables, depth
        self._exported: dict[str, str] = {}
        self._documents: list[tuple[Command, str, bool]] = []  # Here-documents that begin on the next line.

    def sequence(self, captured: bool) -> None:
        """Commands up to the end, or with `captured`, up to the closing parenthesis."""
        subshells: list[str] = []
        feeder = None
        while self._at < len(self._text):
            command = Command(self._cwd, captured, feeder)
            end = self._read(command)
            if command.name or command.writes or command.reads or command.inner:
                self.commands.append(command)
                feeder = command if end in ("|", "|&") else None
            elif end in ("|", "|&") and self.commands:
                feeder = self.commands[-1]  # The end of a group or a loop.
            if end == "\n" and self._documents:
                self._read_documents()
            elif end == "(":
                subshells.append(self._cwd)
            elif end == ")" and subshells:
                self._cwd = subshells.pop()
            elif end == ")" and captured:
                return

    def _read(self, command: Command) -> str:
        """Fill in one command, and return the operator that ends it."""
        text, words, end = self._text, command.args, ""
        joined = False  # The next piece is part of the last word.
        redirects: list[tuple[str, int]] = []
        literal: set[int] = set()  # The words that have quotes in them.
        while token := _TOKEN.match(text, self._at):
            kind, self._at = token.lastgroup, token.end()
            piece = token[kind or 0]
            if kind == "plain":
                parts = piece.split()
                if joined and not piece[0].isspace():
                    words[-1] += parts.pop(0)
                words += parts
                joined = not piece[-1].isspace()
                continue
            if piece == "(" and kind == "end" and joined and words[-1].endswith("="):  # An array.
                self._depth += 1
                while self._depth < _DEEPEST and self._read(Command(self._cwd)) == "\n":
                    pass
                self._depth -= 1
                words[-1] += UNKNOWN
                continue
            if kind == "end":
                end = piece
                break
            if kind == "redirect":
                if joined and words[-1].isdigit() and not (redirects and redirects[-1][1] == len(words) - 1):
                    piece = words.pop().removeprefix("1") + piece
                redirects.append((piece, len(words)))
                joined = False
                continue
            if piece == "\n" and kind == "escaped":
                continue
            if piece == "#" and kind == "special" and not joined:
                self._at = self._find("\n")
                continue
            quoted = kind != "special" or piece == '"'
            if kind == "special" or kind == "substitution":
                piece = self._expansion(piece, command)
            if joined:
                words[-1] += piece
            else:
                words.append(piece)
            if quoted and redirects:
                literal.add(len(words) - 1)
            joined = True
        if redirects:
            self._redirect(command, redirects, literal)
        self._name(command)
        return end

    def _find(self, mark: str) -> int:
        found = self._text.find(mark, self._at)
        return len(self._text) if found < 0 else found

    def _redirect(self, command: Command, redirects: list[tuple[str, int]], literal: set[int]) -> None:
        words = command.args
        for operator, index in redirects:
            target = words[index] if index < len(words) else ""
            is_output, operator = not operator[0].isdigit(), operator.lstrip("0123456789")
            if operator == "<<<":
                command.stdin = target
            elif operator.startswith("<<"):
                self._documents.append((command, target, index not in literal))
            elif target and not (operator[-1] == "&" and (target.isdigit() or target == "-")):
                (command.reads if operator == "<" else command.writes).append(target)
                if is_output and operator != "<":
                    command.output = target
        targets = {index for _, index in redirects}
        command.args = [word for index, word in enumerate(words) if index not in targets]

    def _name(self, command: Command) -> None:
        """Tell the program from what stands before it, and follow `cd` and assignments."""
        words, start = command.args, 0
        if words[:1] == ["function"]:
            del words[:2]
        for word in words:
            if "=" in word and _ASSIGNMENT.match(word):
                name, _, value = word.partition("=")
                command.env[name] = value if len(value) < _LONGEST_VALUE else UNKNOWN
            elif word not in _KEYWORDS and word not in _DECLARATIONS:
                command.name = word.rpartition("/")[2] or word
                break
            start += 1
        command.args = words[start + 1 :]
        if self._exported and command.name:
            command.env = self._exported | command.env
        if not command.name:
            self._variables.update(command.env)
            if "export" in words and len(self._exported) < _MOST_ALTERNATIVES:
                self._exported.update(command.env)
        elif command.name == "[[":  # Here `>` compares.
            command.reads, command.writes = [], []
        elif command.name in ("cd", "pushd"):
            known = len(self._cwd) < _LONGEST_VALUE and "-" not in command.args
            self._cwd = resolve(next(iter(command.operands), "~"), self._cwd) if known else UNKNOWN
        elif command.name == "popd":
            self._cwd = UNKNOWN
        elif command.name == "for" and command.args:
            self._variables[command.args[0]] = any_of(command.args[2:])
        elif command.name == "read":
            for name in command.operands:
                self._variables.pop(name, None)

    def _expansion(self, opening: str, command: Command) -> str:
        """The value of what begins with a quote, a dollar or a backquote that has just been read."""
        text, start = self._text, self._at - 1
        if opening == '"':
            return self._quoted(command, '"')
        if opening == "`":
            end = self._find("`")
            inside = _Parser(text[self._at : end], self._cwd, self._variables, self._depth + 1)
            inside.sequence(captured=True)
            self._at = end + 1
            self.commands += inside.commands
            return self._output_of(inside.commands, command)
        if opening == "#":
            return opening
        if opening == "$":
            if found := _PARAMETER.match(text, start):
                self._at, name = found.end(), found[1] or found[2]
                if name == "PWD":
                    return self._cwd or UNKNOWN
                return self._variables.get(name, found[3] or found[0])
            if not text.startswith("(", self._at):
                if found := _ANSI_QUOTED.match(text, start):
                    self._at = found.end()
                return found[1] if found else opening
            self._at += 1
        if self._depth >= _DEEPEST:
            return UNKNOWN
        first, cwd = len(self.commands), self._cwd
        self._depth += 1
        self.sequence(captured=True)
        self._depth, self._cwd = self._depth - 1, cwd
        return self._output_of(self.commands[first:], command)

    def _output_of(self, inner: list[Command], command: Command) -> str:
        command.inner += inner
        if len(inner) != 1:
            return UNKNOWN
        if inner[0].name == "cat" and not inner[0].args:
            return inner[0].stdin or UNKNOWN
        if inner[0].args == ["rev-parse", "--show-toplevel"]:
            project = self._variables.get("CLAUDE_PROJECT_DIR", UNKNOWN)
            return project if f"{self._cwd}/".startswith(f"{project}/") else UNKNOWN
        return {"pwd": self._cwd, "mktemp": "/tmp/tmp.XXXXXX"}.get(inner[0].name) or UNKNOWN

    def _quoted(self, command: Command, closing: str) -> str:
        text, pieces = self._text, []
        while found := _IN_QUOTES.search(text, self._at):
            pieces.append(text[self._at : found.start()])
            mark, self._at = found[0], found.end()
            following = text[self._at : self._at + 1]
            if mark == closing:
                return "".join(pieces)
            if mark == "\\":
                self._at += 1
                pieces.append(
                    "" if following == "\n" else following if following in '"`$\\' else mark + following
                )
            else:
                is_text = mark == '"' or (mark == "$" and following == "'")
                pieces.append(mark if is_text else self._expansion(mark, command))
        pieces.append(text[self._at :])
        self._at = len(text)
        return "".join(pieces)

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for command, mark, expands in documents:
            end = re.compile(rf"^\t*{re.escape(mark)}(?=\)|\r?$)", re.MULTILINE).search(self._text, self._at)
            command.stdin = self._text[self._at : end.start() if end else None]
            self._at = end.end() if end else len(self._text)
            if expands and self._depth < _DEEPEST:  # With a bare mark, $(...) in the body does run.
                body = _Parser(command.stdin, self._cwd, self._variables, self._depth + 1)
                command.stdin = body._quoted(command, "")
                self.commands += body.commands
