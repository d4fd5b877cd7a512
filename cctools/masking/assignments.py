"""Values that stand under a secret's name: in env files, JSON, YAML, XML, code, headers and flags."""

from __future__ import annotations

import re

from cctools.masking import names
from cctools.masking.literals import IN_LINE, SCHEME, Place, curled_at, value_at
from cctools.masking.syntax import (
    ALPHANUMERIC,
    CURLY_CLOSE,
    MARGIN,
    NEWLINE,
    PATH_MARGIN,
    Rule,
    Span,
    compiled,
    run_start,
)
from cctools.masking.values import IF_RANDOM, IF_UNUSUAL, SECRET, UUID, is_random, is_secret

_EVERYDAY_WORDS = ("key", "keys", "token", "auth", "pass", "secret", "secrets", "credential", "credentials")
_LINKING_WORDS = ("is", "or", "str", "string", "value", "default")
_QUOTE = r"""\\{0,7}["'`]"""
_NAME_END = names.WORD + r"""[\w-]{0,48}+(?=[\s"'`”’\\,:=>?!*(%])"""  # Only these begin a link.
_LINK = (
    # `name: DB_PASSWORD`, and then `value: ...`.
    rf"(?P<pair>(?:{_QUOTE})?,?{NEWLINE}?{MARGIN}(?:{_QUOTE})?(?:[vV]alue|default)(?:{_QUOTE})? ?[:=] ?)"
    r"|(?P<typed>\??(?:: ?(?:&|Optional\[|Final\[|Secret)?| )[Ss]tr(?:ing)?(?:[\]?]| \| None)? = )"
    rf"|(?P<fallback>(?:{_QUOTE}[\])])? (?:\|\||\?\?|or) )(?={_QUOTE})"
    rf"|(?P<login>(?: ?= ?)?\({_QUOTE}[\w.@-]{{1,64}}+{_QUOTE}, ?)(?={_QUOTE})|(?P<encoded>%3[Dd])"
    rf"|(?:{_QUOTE}\]?|{CURLY_CLOSE}|\*\*| \[None\])?[ \t]{{0,40}}+"
    r"(?P<sign>:-|[:?!=]?==?>?|:(?!:)(?:\*\*)?)[ \t]{0,40}+"
    rf"|(?P<argument>{_QUOTE}, ?)(?={_QUOTE})|(?P<tag>>)|(?P<space>(?: is:?)?[ \t]{{1,8}})"
)
_SETTER = rf"(?i:env|environ\.get|set|header|define|put|add)\w*\({_QUOTE}\Z"
_ANY_SCHEME = r"""(?:\\{0,7}["'])?[A-Za-z-]{1,24} (?=([\w+/=.:~-]{16,200}))"""
_INDENTED = rf"{NEWLINE}{PATH_MARGIN}(?:[ \d]{{0,9}}(?:[\t→]|\\{{1,4}}t))?[+-]? {{1,80}}+"
_BLOCK_START = rf"[|>][+-]?{_INDENTED}"
# A value alone on the next line, where a formatter puts a long one. A key would go on with its sign.
_BELOW = (
    rf"""{_INDENTED}(?:- )?(?={_QUOTE}[^\s"'`]{{8,4000}}+["'`](?! ?:)"""
    r"""|[\w+/-]{20,4000}+={0,2}(?![^\r\n\\"]))"""
)
# What may stand between the sign and the value: YAML's anchors and tags, or a conversion.
_WRAPPER = (
    r"(?:&(?!mut )|!!)\w{1,32} +(?=[^\s=])"
    rf"|(?:SecretStr|\[\]byte|String::from|Buffer\.from|Some)\((?={_QUOTE})"
)
_NEXT_ITEM = rf"(?:\[|{_QUOTE},)(?:{_INDENTED}| )?(?={_QUOTE})"
_BLOCK_REST = rf"(?:{NEWLINE}{MARGIN}[\w+/=]{{16,}}(?![^\r\n\\]))*+"


def _named(text: str, at: int, spans: list[Span]) -> int:
    if not (tail := compiled(_NAME_END).match(text, at)):
        return at
    start, end = run_start(text, at, ALPHANUMERIC + "_.-"), tail.end()
    name = text[start:end]
    if name in _EVERYDAY_WORDS and _sentence_goes_on(text, end):
        return at
    if name.lower() in ("key", "token") and text.endswith(" ", 0, start):  # As in "API key: ...".
        sort = text[run_start(text, start - 1, ALPHANUMERIC, 8) : start]
        name = sort + name if sort.lower() in ("api ", "access ", "secret ", "auth ") else name
    if not (certainty := names.certainty_of(name)) or not (link := compiled(_LINK).match(text, end)):
        return at
    if (name == "PASS" and link["sign"] != "=") or text.startswith(":secret:", start - 1):
        return at  # A test's outcome, or an ARN.
    if name[0] == "-" != name[1] and text[start - 1 : start] in ("\n", ""):  # A diff's sign.
        start, name = start + 1, name[1:]
    if link["sign"] and text.startswith("[", link.end()) and (past := _items(text, link.end(), name, spans)):
        return past
    place = _value_after(link, start, name, certainty)
    if not place or _is_label(name, text[place[0] : place[1]]):
        return at
    spans.append((*place, kind_under(name)))
    return place[1]


def _items(text: str, at: int, name: str, spans: list[Span]) -> int:
    """A list of strings. Returns where its last secret ends, if it has any."""
    past, certainty = 0, min(names.certainty_of(name), IF_UNUSUAL)
    while item := compiled(_NEXT_ITEM).match(text, past or at):
        if not (place := value_at(text, item.end(), certainty)):
            break
        spans.append((*place, kind_under(name)))
        past = place[1]
    return past


def _sentence_goes_on(text: str, at: int) -> bool:
    """As in "fix the token refresh". Seeing this early spares a hook all the patterns that follow."""
    word = text[at + 1 : at + 14].partition(" ")[0].rstrip("\"'.,")
    is_plain = len(word) < 12 and word.isalpha() and word.islower()
    return text.startswith(" ", at) and is_plain and word not in _LINKING_WORDS


def _value_after(link: re.Match[str], start: int, name: str, certainty: int) -> Place | None:
    """`link` is what joins the name at `start` to its value."""
    from cctools.masking import unquoted

    text, at, form, sign = link.string, link.end(), link.lastgroup, link["sign"] or "="
    if form == "space":
        return unquoted.after_space(text, start, name, at, certainty)
    before = text[max(start - 24, 0) : start]
    if form == "tag":
        place = value_at(text, at, certainty, "[^<\n]") if before.endswith("<") else None
        return place if place and text.startswith("</", place[1]) else None
    if form == "argument":
        is_flag = name.startswith("--") and not text.startswith("-", at + 1)
        return value_at(text, at, certainty) if is_flag or compiled(_SETTER).search(before) else None
    if form == "login":
        return value_at(text, at, SECRET) if name.lower().endswith("auth") else None
    if form in ("fallback", "encoded"):
        return value_at(text, at, min(certainty, IF_UNUSUAL), rf"(?:(?!%26){IN_LINE})")
    if below := compiled(_BELOW).match(text, at):
        is_quoted = text[below.end()] in "\\\"'`"
        return value_at(text, below.end(), min(certainty, IF_UNUSUAL if is_quoted else IF_RANDOM))
    if wrapper := compiled(_WRAPPER).match(text, at):
        at = wrapper.end()
    scheme = compiled(_ANY_SCHEME).match(text, at) if name.lower().endswith("authorization") else None
    at = scheme.end() if scheme and is_random(scheme[1]) else at
    quote = compiled(rf"[brf@$]{{0,2}}{_QUOTE}").match(text, at)
    if link[0] == "==" and name.isupper() and not quote:  # The value begins with an equals sign.
        return unquoted.after_sign(text, start, name, "=", at - 1, min(certainty, IF_UNUSUAL))
    if "==" in sign or "!" in sign:
        return value_at(text, at, min(certainty, IF_UNUSUAL)) if quote else None
    if quote:
        # In "Password: " the quote ends the string that the name is in.
        closes = before.endswith(quote[0]) and not link[0].startswith(quote[0])
        return (
            None
            if closes and not text[quote.end() : quote.end() + 1].isalnum()
            else value_at(text, at, certainty)
        )
    if form == "pair" or sign == ":-" or curled_at(text, at):
        return value_at(text, at, certainty, IN_LINE)
    if text.startswith(("|", ">"), at) and (block := compiled(_BLOCK_START).match(text, at)):
        return _block(text, block.end(), certainty)
    return None if sign == "=>" else unquoted.after_sign(text, start, name, sign, at, certainty)


def _block(text: str, at: int, certainty: int) -> Place | None:
    """A YAML value on the lines below its name."""
    if not (place := value_at(text, at, min(certainty, IF_UNUSUAL))):
        return None
    more = compiled(_BLOCK_REST).match(text, place[1])
    return place[0], more.end() if more else place[1]


def _is_label(name: str, value: str) -> bool:
    """A constant that spells its name, as ACCESS_TOKEN = "accessToken" does, a short word or an id."""
    if len(value) > 80:
        return False
    if name.lower().endswith(("token", "key")) and compiled(r"[a-z]{1,6}_?").fullmatch(value):
        return True
    if compiled(UUID).fullmatch(value) and names.certainty_of(name) < SECRET:
        return not name.isupper() and name.lower() != "token"
    plain_name, plain_value = (compiled(r"[\W_]").sub("", word).lower() for word in (name, value))
    return plain_name.endswith(plain_value) and value not in ("password", "secret", "pass")


def kind_under(name: str) -> str:
    return "Authorization header" if name.lower().endswith("authorization") else "named secret"


def secret_under(name: str, value: str, certainty: int) -> list[Span]:
    """For a value that is a string of its own, as in a tool's input."""
    scheme = compiled(SCHEME).match(value, 0, 20)
    start = scheme.end() if scheme else 0
    secret = value[start:].rstrip()
    if not is_secret(secret, certainty) or _is_label(name, secret):
        return []
    return [(start, start + len(secret), kind_under(name))]


RULES: dict[str, Rule] = dict.fromkeys(names.CLUES, _named)
