"""Values that stand under a secret's name: in env files, JSON, YAML, XML, code, headers and flags."""

from __future__ import annotations

from cctools.masking import names
from cctools.masking.syntax import ALPHANUMERIC, MARGIN, NEWLINE, PATH_MARGIN, Rule, Span, compiled, run_start
from cctools.masking.values import (
    IF_RANDOM,
    IF_UNUSUAL,
    LOOKED_AT,
    PROSE_WORDS,
    SECRET,
    SECRET_WORD,
    UUID,
    is_jumbled,
    is_prose,
    is_random,
    is_secret,
    is_unusual,
)

_QUOTE = r"""\\{0,7}["'`]"""
_NAME_END = names.WORD + r"[\w-]{0,48}+"
_LINK = (
    # `name: DB_PASSWORD`, and then `value: ...`.
    rf"(?P<pair>(?:{_QUOTE})?,?{NEWLINE}?{MARGIN}(?:{_QUOTE})?(?:[vV]alue|default)(?:{_QUOTE})? ?[:=] ?)"
    r"|(?P<typed>\??(?:: ?&?| )[Ss]tr(?:ing)? = )"
    rf"|(?:{_QUOTE}\]?|\*\*)?[ \t]{{0,40}}+(?P<sign>:-|[:?!=]?==?>?|:(?!:)(?:\*\*)?)[ \t]{{0,40}}+"
    rf"|(?P<argument>{_QUOTE}, ?)(?={_QUOTE})|(?P<tag>>)|(?P<space>(?: is:?)?[ \t]{{1,8}})"
)
_SCHEME = r"(?i:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|oauth|ssws|dpop|digest|aws4-[\w-]{1,14}) +"
_ANY_SCHEME = r"""(?:\\{0,7}["'])?[A-Za-z-]{1,24} (?=([\w+/=.:~-]{16,200}))"""
# A character of a value without quotes. A backslash may begin an escaped line end or quote.
_BARE = r"""(?:[^\s"'`\\%s]|\\(?![nrt"'\\\s])|["'`](?=[A-Za-z0-9]))"""
_WHOLE_WORD, _IN_LINE = _BARE % "", _BARE % r",;&)<>\]}"
_WHOLE_LINE = r"(?:[^\s\\]|\\(?![nr]))"
_LINE_START = rf"(?:(?P<raw>\A|\n)|\\n|\"){MARGIN}(?:(?:export|set|ENV|ARG) +)?\Z"
_LINE_END = r"[ \t]{0,80}+(?:\Z|[\r\n#]|\\{1,4}[rn]|\"\Z)"
_BETWEEN_STRINGS = r" |[,+](?: |\Z|[\w.()]*[,+(]\Z)|\)(?:[\s;,.)+]|\Z)"
# Code would not end its line there.
_UNCLOSED = r"(?=.*\d)[^(\[{]*[(\[{][^)\]}]*[^(\[{)\]}]\Z"
_BLOCK_START = rf"[|>][+-]?{NEWLINE}{PATH_MARGIN}(?:[ \d]{{0,9}}(?:[\t→]|\\{{1,4}}t))?[+-]? {{1,80}}+"
_BLOCK_REST = rf"(?:{NEWLINE}{MARGIN}[\w+/=]{{16,}}(?![^\r\n\\]))*+"
_CODE = r"[&*!@:]{0,2}[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*+(?P<applied>!?[(\[<{])?"
_TYPE = (
    r"(?!My|Super|Top)(?=[A-Z])\w*(?:Password|Secret|Token|Key|Str|Type|Array)[A-Za-z]*"
    r"|(?:[uif]|u?int|float|bytes)(?:8|16|32|64|128|256)"
)


def value_at(text: str, at: int, certainty: int, bare: str = _WHOLE_WORD) -> tuple[int, int] | None:
    """The place of the quoted string or the word at `at`, if it is a secret."""
    if opening := compiled(r"""[brf@$]?(\\{0,7})(\"\"\"|'''|["'`])""").match(text, at):
        escapes, quote, at = opening[1].replace("\\", r"\\"), opening[2], opening.end()
        # A quote inside the string has twice the backslashes of those around it, and one more.
        inner = rf"{escapes * 2}\\[^\n]|" if escapes else r"\\[^\n]|"
        body = rf"(?:{inner}(?!{escapes}{quote})[^\r\n])++"
        seen = compiled(body).match(text, at, at + LOOKED_AT)
        # A quote that closes one string is no start of another: "token=" + token + "&".
        if not seen or (compiled(_BETWEEN_STRINGS).match(seen[0]) and not is_random(seen[0])):
            return None
        if seen.end() < at + LOOKED_AT - 8 and not text.startswith(opening[1] + quote, seen.end()):
            body = f"{_IN_LINE}++"
    else:
        body = f"{bare}++"
    if scheme := compiled(_SCHEME).match(text, at, at + 24):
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


def _is_code(value: str, spaced: bool) -> bool:
    """Of a value without quotes: a call, an index, an attribute or a variable that is named for a secret.

    Unless `spaced`, it stands where a shell or an env file would have it, so it takes more to be code.
    """
    if is_jumbled(value) and not compiled(r"[a-z_]{2,}\.[a-z_]{3,}\(").match(value):
        return False
    if not (code := compiled(_CODE).match(value, 0, LOOKED_AT)):
        return value[0] in "([{<|>=" or (spaced and value[0] in "/-" and not is_random(value))
    if is_random(code[0]):
        return False
    if code["applied"]:
        wordy = compiled(r"[a-z]{4}|[A-Z]{4}|\A[A-Za-z][a-z]{2}\b|[._]").search(code[0])
        return bool(wordy) or (spaced and not is_unusual(value))
    if value[code.end() :].strip("!?:)]}"):
        return False
    named = bool(compiled(SECRET_WORD).search(value))
    if compiled(r"\.|::|->|\A[&*]").search(value):
        return named or (spaced and not compiled(r"[A-Z].*\d\Z").match(value))
    return spaced and named and bool(compiled(r"(?!my|super)[a-z]+(?:[A-Z][a-z]+)+").fullmatch(value))


def _unquoted(text: str, start: int, name: str, sign: str, at: int, certainty: int) -> tuple[int, int] | None:
    """After `name:` or `name=`, a word without quotes is as likely to be code or prose as a value."""
    in_json = text[start + len(name)] in '"\\'
    margin = None if in_json else compiled(_LINE_START).search(text[max(start - 160, 0) : start])
    shell = sign == "=" and text[at - 1] == "="
    in_list = shell and text.endswith(("?", "&", ";", "/:"), 0, start)  # A query, or a connection string.
    in_env = shell and name.isupper() and not in_list
    if margin and margin["raw"] is not None:
        bare = _WHOLE_LINE
    else:
        bare = _WHOLE_WORD if margin or in_env or name.startswith("-") else _IN_LINE
    if not (place := value_at(text, at, certainty, bare)):
        return None
    if place[1] - place[0] > LOOKED_AT:  # It has been read to its end, and must not be read again.
        return place
    value = text[place[0] : place[1]]
    literal = in_env or in_list or name.startswith("-")
    last = compiled(_LINE_END).match(text, place[1])
    if _is_code(value, spaced=not literal) and not (last and compiled(_UNCLOSED).match(value, 0, LOOKED_AT)):
        return None
    if literal:
        return place
    if sign == ":" and compiled(_TYPE).fullmatch(value) and not is_random(value):
        return None
    if is_unusual(value):
        return place
    if place[0] > at:  # After a scheme, such as Basic.
        return place if len(value) >= 8 and not value.startswith(("username=", "SignedHeaders=")) else None
    if name.lower().startswith(("x-", "proxy-")) and len(value) >= 8:
        return place
    if value.isdigit() or compiled(r"\w[!@#$%^&*]+\w|\w[@#$%]").search(value):
        return place if len(value) > 3 else None
    if not margin or name.startswith(("self.", "this.")) or value in name.title():
        return None
    if sign != ":" and (value.lower() in name.lower() or (not shell and margin[0].endswith("  "))):
        return None
    if name.lower().endswith("authorization") or value.lower() in PROSE_WORDS:
        return None
    words = compiled(r"(?: [a-z0-9]+){0,23}+").match(text, place[1])
    end = words.end() if words else place[1]
    phrase = text[at:end]
    if end > place[1] and (is_prose(phrase) or not phrase.islower() or compiled(SECRET_WORD).search(phrase)):
        return None
    return (at, end) if compiled(_LINE_END).match(text, end) else None


def _after_space(text: str, start: int, name: str, at: int, certainty: int) -> tuple[int, int] | None:
    """A flag, a Dockerfile's ENV, SQL, .netrc or a sentence."""
    before = text[max(start - 40, 0) : start]
    flag = name.startswith("-") and len(name) > 3 and not before.endswith("\n")
    declared = flag or before.endswith(("ENV ", "setenv ", "setx ", "configure set "))
    if not declared and certainty != SECRET and name.lower() != "token":
        return None
    quoted = text.startswith(("'", '"', '\\"'), at)
    sure = declared or (name == "PASSWORD" and quoted)
    sure = sure or (name == "password" and bool(compiled(r"\blogin \S+\s+\Z").search(before)))
    said = name.lower().endswith(("password", "passphrase")) or text.endswith(("is ", "is: "), 0, at)
    place = value_at(text, at, certainty if sure else IF_UNUSUAL if said else IF_RANDOM)
    if not place or quoted:
        return place
    value = text[place[0] : place[1]]
    if (value[0] in "-|" and not is_random(value)) or _is_code(value, spaced=False):
        return None
    about = value.lower() in PROSE_WORDS or value in (
        "flag",
        "flags",
        "option",
        "options",
        "argument",
        "value",
        "parameter",
    )
    return None if about or (value.isupper() and not is_unusual(value)) else place


def _block(text: str, at: int, certainty: int) -> tuple[int, int] | None:
    """A YAML value on the lines below its name."""
    if not (place := value_at(text, at, min(certainty, IF_UNUSUAL))):
        return None
    more = compiled(_BLOCK_REST).match(text, place[1])
    return place[0], more.end() if more else place[1]


def _named(text: str, at: int, spans: list[Span]) -> int:
    if not (tail := compiled(_NAME_END).match(text, at)):
        return at
    start, end = run_start(text, at, ALPHANUMERIC + "_.-"), tail.end()
    name = text[start:end]
    if not (certainty := names.certainty_of(name)) or not (link := compiled(_LINK).match(text, end)):
        return at
    if (name == "PASS" and link["sign"] != "=") or text.startswith(":secret:", start - 1):
        # A test's outcome, or an ARN.
        return at
    if name[0] == "-" != name[1] and text[start - 1 : start] in ("\n", ""):  # A diff's sign.
        start, name = start + 1, name[1:]
    form, sign, value = link.lastgroup, link["sign"] or "=", link.end()
    if name.lower().endswith("authorization") and (own := compiled(_ANY_SCHEME).match(text, value)):
        value = own.end() if is_random(own[1]) else value
    quoted = compiled(rf"[brf@$]?{_QUOTE}").match(text, value)
    before = text[max(start - 24, 0) : start]
    place = None
    if form == "space":
        place = _after_space(text, start, name, value, certainty)
    elif form == "tag":
        place = value_at(text, value, certainty, "[^<\n]") if before.endswith("<") else None
        place = place if place and text.startswith("</", place[1]) else None
    elif form == "argument":
        called = compiled(rf"(?i:env|environ\.get|set|header|define|put|add)\w*\({_QUOTE}\Z").search(before)
        if called or (name.startswith("--") and not text.startswith("-", value + 1)):
            place = value_at(text, value, certainty)
    elif link[0] == "==" and name.isupper() and not quoted:  # The value begins with an equals sign.
        place = _unquoted(text, start, name, "=", value - 1, min(certainty, IF_UNUSUAL))
    elif "==" in sign or "!" in sign:
        place = value_at(text, value, min(certainty, IF_UNUSUAL)) if quoted else None
    elif quoted:
        # In "Password: " the quote ends the string that the name is in.
        closing = before.endswith(quoted[0]) and not link[0].startswith(quoted[0])
        place = (
            None
            if closing and not text[quoted.end() : quoted.end() + 1].isalnum()
            else value_at(text, value, certainty)
        )
    elif form == "pair" or sign == ":-":
        place = value_at(text, value, certainty, _IN_LINE)
    elif text.startswith(("|", ">"), value) and (block := compiled(_BLOCK_START).match(text, value)):
        place = _block(text, block.end(), certainty)
    elif sign != "=>":
        place = _unquoted(text, start, name, sign, value, certainty)
    if not place or _is_label(name, text[place[0] : place[1]]):
        return at
    spans.append((*place, kind_under(name)))
    return place[1]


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
    scheme = compiled(_SCHEME).match(value, 0, 20)
    start = scheme.end() if scheme else 0
    secret = value[start:].rstrip()
    if not is_secret(secret, certainty) or _is_label(name, secret):
        return []
    return [(start, start + len(secret), kind_under(name))]


RULES: dict[str, Rule] = dict.fromkeys(names.CLUES, _named)
