"""Where a value begins and ends: a quoted string, at any depth of escaping, or a word."""

from __future__ import annotations

from cctools.masking.syntax import CURLY_CLOSE, CURLY_OPEN, compiled
from cctools.masking.values import LOOKED_AT, is_random, is_secret

Place = tuple[int, int]

SCHEME = r"(?i:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|oauth|ssws|dpop|digest|aws4-[\w-]{1,14}) +"
# A character of a value without quotes. A backslash may begin an escaped line end or quote.
_BARE = r"""(?:[^\s"'`\\%s]|\\(?![nrt"'\\\s])|["'`](?=[A-Za-z0-9]))"""
WHOLE_WORD, IN_LINE = _BARE % "", _BARE % r",;&)<>\]}"
# If the word goes on after them, the quotes are part of it.
_CURLED = (
    rf"{CURLY_OPEN}([^\n]{{1,{LOOKED_AT}}}?){CURLY_CLOSE}"
    r"""(?=[,;.)\]}]{0,8}(?:[\s\\"'`“‘\x1b]|\Z))"""
)
_BETWEEN_STRINGS = r" |[,+](?: |\Z|[\w.()]*[,+(]\Z)|\)(?:[\s;,.)+]|\Z)"


def curled_at(text: str, at: int) -> Place | None:
    """The inside of a string in curly quotes."""
    found = compiled(_CURLED).match(text, at) if text.startswith(("“", "‘", "\\"), at) else None
    return found.span(1) if found else None


def value_at(text: str, at: int, certainty: int, bare: str = WHOLE_WORD) -> Place | None:
    """The place of the quoted string or the word at `at`, if it is a secret."""
    if curled := curled_at(text, at):
        return curled if is_secret(text[curled[0] : curled[1]], certainty) else None
    if opening := compiled(r"""[brf@$]{0,2}(\\{0,7})(\"\"\"|'''|["'`])""").match(text, at):
        escapes, quote, at = opening[1].replace("\\", r"\\"), opening[2], opening.end()
        # A quote inside the string has twice the backslashes of those around it, and one more.
        inner = rf"{escapes * 2}\\[^\n]|" if escapes else r"\\[^\n]|"
        body = rf"(?:{inner}(?!{escapes}{quote})[^\r\n])++"
        seen = compiled(body).match(text, at, at + LOOKED_AT)
        # A quote that closes one string is no start of another: "token=" + token + "&".
        if not seen or (compiled(_BETWEEN_STRINGS).match(seen[0]) and not is_random(seen[0])):
            return None
        if seen.end() < at + LOOKED_AT - 8 and not text.startswith(opening[1] + quote, seen.end()):
            body = f"{IN_LINE}++"
    else:
        body = f"{bare}++"
    if scheme := compiled(SCHEME).match(text, at, at + 24):
        at = scheme.end()
    if not (seen := compiled(body).match(text, at, at + LOOKED_AT)):
        return None
    if not opening and seen[0].endswith("..."):
        return None
    trailing = "" if opening else ",;.)\"'`"
    if not is_secret(seen[0].rstrip(trailing), certainty):
        return None
    whole = compiled(body).match(text, at) or seen
    return at, at + len(whole[0].rstrip(trailing))
