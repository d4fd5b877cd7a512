"""What says who someone is: the name of a home directory, and e-mail addresses."""

from __future__ import annotations

from cctools.masking.syntax import ALPHANUMERIC, Rule, Span, compiled, run_start, starts_word

HOME, ADDRESS = "home directory", "e-mail address"
_SEPARATOR = r"(?:\\{0,3}/|\\{1,8}|%2[Ff]|%5[Cc])"
_LETTER = r"[^\x00-\x2f:-@\[-^`{-\xbf\u2000-\u2bff\u3000-\u303f]"
_WORD = rf"{_LETTER}++(?:[.@-]{_LETTER}++)*+"
# A space is part of the name only if the path goes on after it, as in C:\Users\Jo Doe\src.
_IN_PATH = rf"(?:home|[Uu]sers){_SEPARATOR}({_WORD}(?:(?: |%20)[A-Z]{_LETTER}*+(?={_SEPARATOR}))?)"
_MOUNTS = ("/var", "/usr", "/export", "/mnt", "/nfs", "/Data", " a", " b", "-I", "-L", "Ubuntu")
_NOBODYS = ("Shared", "Public", "Default", "linuxbrew")
_FILE_ENDINGS = "png jpg jpeg svg webp gif js ts json css html rb txt yml yaml service patch"
_MOST_NAMES = 64


def encoded(name: str) -> str:
    """As the client writes it in a project's folder name."""
    return compiled(r"[^A-Za-z0-9]").sub("-", name.replace("%20", " "))


class People:
    """Keeps the names met in paths: in `-home-jo-doe-src` nothing else shows where the name ends."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}
        self.rules: dict[str, Rule] = {
            "home": self._home,
            "users": self._home,
            "@": _address,
            "%40": _address,
        }

    def _home(self, text: str, at: int, spans: list[Span]) -> int:
        if text.endswith("-", 0, at):
            return self._in_folder_name(text, at, spans)
        if not text.endswith(("/", "\\", "%2F", "%2f", "%5C", "%5c"), 0, at):
            return at
        if not (found := compiled(_IN_PATH).match(text, at)) or found[1] in _NOBODYS:
            return at
        name = encoded(found[1][:64])
        root = run_start(text, at, "/\\", 8) if text[at - 1] in "/\\" else at - 3
        if text[at] == "u":  # Only Windows takes it in lower case; elsewhere it is a route.
            is_home = text.endswith((":", "/mnt/c"), 0, root)
        else:
            is_home = text[at] == "U" or text.endswith(_MOUNTS, 0, root) or starts_word(text, root)
            is_home = is_home and not text.endswith((".", "@"), 0, root)
        if is_home and name not in self._names:
            self._names = dict.fromkeys([name, *self._names][:_MOST_NAMES])
        if name in self._names:
            spans.append((*found.span(1), HOME))
        return found.end()

    def _in_folder_name(self, text: str, at: int, spans: list[Span]) -> int:
        if not (found := compiled(r"(?:home|Users)-(?=([A-Za-z0-9]{0,64}))").match(text, at)):
            return at
        start = found.end()
        known = [
            len(name)
            for name in self._names
            if text.startswith(name, start) and not text[start + len(name) : start + len(name) + 1].isalnum()
        ]
        is_root = text[at] == "U" or (starts_word(text, at - 1) and not text.endswith("--", 0, at))
        if length := max(known, default=len(found[1]) * (is_root and found[1] not in _NOBODYS)):
            spans.append((start, start + length, HOME))
        return at


def _address(text: str, at: int, spans: list[Span]) -> int:
    domain = compiled(r"(?:@|%40)(?:[A-Za-z0-9-]{1,63}+\.){1,8}([A-Za-z]{2,24})\b").match(text, at)
    if not domain or domain[1] in _FILE_ENDINGS.split():
        return at
    start = run_start(text, at, ALPHANUMERIC + "._+-")
    while start and at - start < 64 and text[start - 1].isalpha() and "\xbf" < text[start - 1] < "\u0530":
        start = run_start(text, start - 1, ALPHANUMERIC + "._+-")
    name = text[start:at].lstrip("+-.")
    in_url = compiled(r"://[^\s/]*:\Z").search(text, max(start - 80, 0), start)
    if name and name != "git" and not in_url:
        spans.append((at - len(name), domain.end(), ADDRESS))
    return at
