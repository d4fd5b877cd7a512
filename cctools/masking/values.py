"""Tells a value that may be a secret from a reference to one, a stand-in, code or prose."""

from __future__ import annotations

from cctools.masking.syntax import PLACEHOLDER_START, compiled

# How much a name or a place says about its value.
NOT_SECRET, IF_RANDOM, IF_UNUSUAL, SECRET = range(4)

_KEYWORDS = """true false null nil none undefined yes no on off empty unset required optional default auto
    string str text int integer number bool boolean bytes any object unknown void never enabled disabled
    missing invalid hidden masked redacted todo tbd n/a include omit same-origin inherit read write bearer
    basic await async new function lambda not ok set found present"""
_PROSE = """a an the of to for is are was be been in on or and if it its as at by with from that this when not
    must should can cannot will your you use used uses via into only has have no than please enter"""
KEYWORDS, PROSE_WORDS = frozenset(_KEYWORDS.split()), frozenset(_PROSE.split())

SECRET_WORD = r"(?i:passw|secret|token|key|credential)"
_REFERENCE = (
    r"\\*\$[{(]|\\*\$(?:[A-Z_][A-Z_0-9]*|[a-z_]+(?:[A-Z][a-z]+)*\d?|\d|env:\w+)(?:\Z|[/:])"
    r"|[#%]?\{[^}]*\}+\Z|\{[{%]|<[^>]*>\Z|<%|\[[^\]]*\]\Z|\([^)]*\)\Z|%(?:\w+%|\(\w+\)s|[a-z])\Z"
    r"|[a-z][a-z+]+://|arn:|-----|(?:process\.env|os\.environ|env)[.(:\[]"
    r"|(?:~|\.\.?)/|(?:/[a-z._][a-z_.-]*\d?){2}|/(?:Users|home)/|[A-Z]:\\|[\w./-]+\.(?:json|pem|key|txt|ya?ml|env)\Z"
)
_STAND_IN = (
    r"(?i:(?:\A|[_ -])your[_ -]|[_ -]here\Z|\A(?:placeholder|redacted)\Z)|\*\*\*|•••|\[REDACTED"
    r"|\A[\w-]{0,16}(?:\.\.\.|…)\w{0,4}\Z|\$\{|\{\{|\{[a-z_][a-z_.]*\}"
)
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_UUID_OR_HASH = UUID + r"|[0-9a-f]{40}|[0-9a-f]{64}"
_NUMBER_OR_PATTERN = r"0x[0-9a-fA-F]{1,16}\b|\^?\[(?:\^?\\|[^\]]*(?:a-z|A-Z|0-9))|(?:%[sd]\W?)+\Z"
# Unlike a passphrase, a label or a message begins with a capital, or asks for something.
_MESSAGE = r"\A[^a-z]|\b(?:your|enter|must|should|not|cannot|required|invalid|missing|used?|for)\b"
_DOTTED_NAME = r"(?=.*\d)[a-z]+\d?(?:[._][a-z][A-Za-z]*\d?){2,}"
_SPELLED_OUT = r"[A-Za-z]*[a-z]{16}[A-Za-z]*|[a-z_-]*secret[_-][a-z_-]+|[a-z-]+-token(?:-[a-z-]+)?"
LOOKED_AT = 200  # A value is judged by this many characters.


def is_filler(value: str) -> bool:
    """Such as `ghp_xxxx` or `sk-ant-your-key-here`."""
    return value.endswith(("xxxxxxxx", "XXXXXXXX", "-here", "_here", "_HERE")) or (
        value.endswith(("xxx", "XXX")) and value.rstrip("xX").endswith(("_", "-"))
    )


def is_random(value: str) -> bool:
    """Whether it holds a stretch that no one would type as a name: digits and cases keep alternating."""
    for run in compiled(r"[A-Za-z0-9+/]{12,}").findall(value, 0, LOOKED_AT):
        pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(run)
        if len(pieces) >= 5 and len(run) < 3.6 * len(pieces):
            return True
    return False


def is_jumbled(value: str) -> bool:
    """Whether it looks like a generated password with symbols, which may resemble anything else by chance."""
    value = value[:LOOKED_AT]
    if len(value) < 8 or " " in value or not compiled(r"[!@#%^&*~|?;+=]").search(value, 0, len(value) - 1):
        return False
    kinds = sum(bool(compiled(kind).search(value)) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    kinds += len(set(value) & set("!@#%^&*~|?;+=")) > 2
    return kinds > 1 and len(value) < 2.2 * len(compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+|.").findall(value))


def is_unusual(value: str) -> bool:
    """Whether it is unlikely to be a word, a number or a name in code."""
    if len(value) < 6 or " " in value:
        return False
    mixed = compiled(r"\d").search(value, 0, LOOKED_AT) and compiled(r"[A-Za-z]").search(value, 0, LOOKED_AT)
    return bool(mixed) or is_random(value) or is_jumbled(value)


def is_prose(value: str) -> bool:
    words = value.lower().split()
    return (
        len(words) > 1
        and not compiled(r"[a-z]\d|\d[a-z]").search(value)
        and (
            not PROSE_WORDS.isdisjoint(words)
            or (
                value[0].isupper()
                and not compiled(r"\d").search(value)
                and bool(compiled(SECRET_WORD).search(value))
            )
        )
    )


def is_secret(value: str, certainty: int) -> bool:
    """Of a literal value, where its name or place gives this `certainty`."""
    value = value[:LOOKED_AT]
    if not certainty or len(value) < 3 or value.lower() in KEYWORDS or value.startswith(PLACEHOLDER_START):
        return False
    if certainty == IF_RANDOM and (
        len(value) < 20
        or not compiled(r"[\w+/=.~-]+").fullmatch(value)
        or not is_random(value)
        or len(compiled(r"[-_.][a-z]{3,}(?=[-_.])").findall(value)) > 1  # A cache's key, or a file's name.
        or compiled(_UUID_OR_HASH).fullmatch(value)
    ):
        return False
    if certainty == IF_UNUSUAL and (
        len(value) < 8 or not (is_unusual(value) or compiled(_SPELLED_OUT).fullmatch(value))
    ):
        return False
    if certainty == IF_UNUSUAL and compiled(_DOTTED_NAME).fullmatch(value) and not is_random(value):
        return False
    if compiled(_NUMBER_OR_PATTERN).match(value):
        return False
    if len(value) >= 24 and compiled(r"[A-Za-z0-9+/]+=*").fullmatch(value) and is_random(value):
        return True
    return is_jumbled(value) or not (
        not any(map(str.isalnum, value))
        or not value.strip("xX-_")
        or is_filler(value)
        or (is_prose(value) and compiled(_MESSAGE).search(value))
        or compiled(_REFERENCE).match(value)
        or compiled(_STAND_IN).search(value)
        # The name of a variable that holds one.
        or compiled(r"(?!MY_|SUPER_)(?:[A-Z]+_)+(?:PASSWORD|SECRET|TOKEN|KEY|KEY_ID|CREDENTIALS?)").fullmatch(
            value
        )
    )
