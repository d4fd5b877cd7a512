"""After a secret's name, a word without quotes is as likely to be code or prose as a value."""

from __future__ import annotations

from cctools.masking.literals import IN_LINE, WHOLE_WORD, Place, curled_at, value_at
from cctools.masking.syntax import MARGIN, compiled
from cctools.masking.values import (
    IF_RANDOM,
    IF_UNUSUAL,
    LOOKED_AT,
    PROSE_WORDS,
    SECRET,
    SECRET_WORD,
    is_jumbled,
    is_prose,
    is_random,
    is_unusual,
)

_ABOUT_FLAGS = ("flag", "option", "argument", "value", "parameter")
_WHOLE_LINE = r"(?:[^\s\\]|\\(?![nr]))"
_LINE_START = rf"(?:(?P<raw>\A|\n)|\\n|\"){MARGIN}(?:(?:export|set|ENV|ARG) +)?\Z"
_LINE_END = r"[ \t]{0,80}+(?:\Z|[\r\n#]|\\{1,4}[rn]|\"\Z)"
# Code would not end its line there.
_UNCLOSED = r"(?=.*\d)[^(\[{]*[(\[{][^)\]}]*[^(\[{)\]}]\Z"
_CODE = r"[&*!@:]{0,2}[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*+(?P<applied>!?[(\[<{])?"
_TYPE = (
    r"(?!My|Super|Top)(?=[A-Z])\w*(?:Password|Secret|Token|Key|Str|Type|Array)[A-Za-z]*"
    r"|(?:[uif]|u?int|float|bytes)(?:8|16|32|64|128|256)"
)


def after_sign(text: str, start: int, name: str, sign: str, at: int, certainty: int) -> Place | None:
    """`name: value` or `name=value`, with the name at `start` and the value at `at`."""
    in_json = '"' in text[start:at]
    margin = None if in_json else compiled(_LINE_START).search(text[max(start - 160, 0) : start])
    tight = sign == "=" and text[at - 1] == "="
    in_list = tight and text.endswith(("?", "&", ";", "/:"), 0, start)  # A query, or a connection string.
    in_shell = name.startswith("-") or (tight and name.isupper() and not in_list)
    if margin and margin["raw"] is not None:
        bare = _WHOLE_LINE
    else:
        bare = WHOLE_WORD if margin or in_shell else IN_LINE
    place = value_at(text, at, certainty, bare)
    if not place or place[1] - place[0] > LOOKED_AT:  # What has been read so far must not be read again.
        return place
    value, end = text[place[0] : place[1]], place[1]
    unclosed = compiled(_LINE_END).match(text, end) and compiled(_UNCLOSED).match(value)
    if _is_code(value, spaced=not (in_shell or in_list)) and not unclosed:
        return None
    if in_shell or in_list:
        phrase_end = _end_of_words(text, end) if margin and value.isalpha() else None
        return (at, phrase_end) if phrase_end and text.count(" ", end, phrase_end) > 2 else place
    if sign == ":" and compiled(_TYPE).fullmatch(value) and not is_random(value):
        return None
    if is_unusual(value) or (len(value) > 3 and compiled(r"\A\d+\Z|\w[!^&*]+\w|\w[@#$%]").search(value)):
        return place
    if place[0] > at or (sign == ":" and name.lower().startswith(("x-", "proxy-"))):  # A header.
        return place if len(value) >= 8 and not value.startswith(("username=", "SignedHeaders=")) else None
    if value.lower() in PROSE_WORDS or (sign != ":" and _is_variable_for(name, value)):
        return None
    if margin:
        is_statement = sign != ":" and not tight and margin[0].endswith("  ")
        return None if is_statement else _rest_of_line(text, name, place)
    is_argument = text.startswith((",", ")", "]", "}"), end)
    return place if tight and certainty == SECRET and not is_argument else None


def _is_variable_for(name: str, value: str) -> bool:
    """As in `password=new_password`."""
    name, value = name.lower(), value.lower()
    return value in name or (value.endswith(f"_{name}") and not value.startswith(("my", "super")))


def _end_of_words(text: str, at: int) -> int | None:
    """Where the line ends, if only plain words follow."""
    words = compiled(rf"(?: [a-z0-9]+){{0,23}}+(?={_LINE_END})").match(text, at)
    return words.end() if words else None


def _rest_of_line(text: str, name: str, place: Place) -> Place | None:
    """Plain words are a value in a line of YAML or INI, unless they describe one, as in a docstring."""
    if name.startswith(("self.", "this.")) or name.lower().endswith("authorization"):
        return None
    if (end := _end_of_words(text, place[1])) is None or (phrase := text[place[0] : end]) in name.title():
        return None
    describes = is_prose(phrase) or not phrase.islower() or compiled(SECRET_WORD).search(phrase)
    return None if end > place[1] and describes else (place[0], end)


def _is_code(value: str, spaced: bool) -> bool:
    """Of a value without quotes: a call, an index, an attribute or a variable that is named for a secret.

    Unless `spaced`, it stands where a shell or an env file would have it, so it takes more to be code.
    """
    if is_jumbled(value) and not compiled(r"[a-z_]{2,}\.[a-z_]{3,}\(").match(value):
        return False
    if not (code := compiled(_CODE).match(value, 0, LOOKED_AT)):
        is_operand = (value[0] == "-" and not is_unusual(value)) or (value[0] == "/" and not is_random(value))
        is_lone_bracket = not spaced and value[1:].isalnum() and is_random(value)
        return (value[0] in "([{<|>=" and not is_lone_bracket) or (spaced and is_operand)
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


def after_space(text: str, start: int, name: str, at: int, certainty: int) -> Place | None:
    """A flag, a Dockerfile's ENV, SQL, .netrc or a sentence."""
    before = text[max(start - 40, 0) : start]
    flag = name.startswith("-") and len(name) > 3 and not before.endswith("\n")
    declared = flag or before.endswith(("ENV ", "setenv ", "setx ", "configure set "))
    if not declared and certainty != SECRET and name.lower() != "token":
        return None
    if cell := compiled(r"\| {1,40}+(?=[^\s|]{1,200}+ {1,40}+\|)").match(text, at):  # In a table.
        return value_at(text, cell.end(), IF_UNUSUAL) if before.endswith("| ") else None
    quoted = text.startswith(("'", '"', '\\"'), at) or bool(curled_at(text, at))
    sure = declared or (name == "PASSWORD" and quoted) or name in ("requirepass", "masterauth")
    sure = sure or (name == "password" and bool(compiled(r"\blogin \S+\s+\Z").search(before)))
    said = name.lower().endswith(("password", "passphrase")) or text.endswith(("is ", "is: "), 0, at)
    place = value_at(text, at, certainty if sure else IF_UNUSUAL if said else IF_RANDOM)
    if not place or quoted:
        return place
    value = text[place[0] : place[1]]
    if (value[0] in "-|" and not is_random(value)) or _is_code(value, spaced=False):
        return None
    about = value.lower() in PROSE_WORDS or value.removesuffix("s") in _ABOUT_FLAGS
    return None if about or (value.isupper() and not is_unusual(value)) else place
