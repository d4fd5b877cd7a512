"""Secrets in URLs and HTTP headers."""

from __future__ import annotations

from cctools.masking.syntax import Rule, Span, compiled, starts_word
from cctools.masking.values import IF_RANDOM, IF_UNUSUAL, SECRET, is_random, is_secret

_IN_URL = r"""[^\s/"<>`\\]"""
# A password may hold an at sign; the last one before the host ends it.
_USER = r"""(?P<user>[^\s:/"'<>`\\\[]{0,256})"""
_LOGIN = rf"{_USER}(?::(?P<password>{_IN_URL}+|[A-Za-z0-9+/]{{8,128}}=*))?@(?=[\w\[${{/])"
_HOST = r"@(?:(?!sha\d|v\d)[A-Za-z]|\d{1,3}(?:\.\d{1,3}){3})"
_PROXY = r"""(?i:proxy)(?:\\?["'])?(?: ?[=:] ?| )(?:\\?["'])?[\w.-]++:\Z"""
_MIXED_WORD = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[^/\\(<\[{]{8,}"
_WEBHOOK = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"
    r"|(?:\w{1,8}\.)?discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/\d{1,24}/([\w-]{20,})"
    r"|[\w-]{1,64}\.(?:webhook\.)?office\.com/webhook\w{0,4}/([\w@/-]{40,})"
    r"|hooks\.zapier\.com/hooks/catch/(\d{1,12}/\w{4,})"
)
_COOKIE_VALUE = r"""[^\s;,"'`\\]"""
_COOKIE = rf"""([\w.%~-]{{1,128}}+)=(?:\\?"(?=\w))?({_COOKIE_VALUE}*+)(?:\\?"(?=;))?(?:; ?)?"""
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
_STAND_IN_PASSWORDS = ("password", "pass", "passwd", "pwd", "token", "PASSWORD", "PASS", "TOKEN")


def is_password(value: str) -> bool:
    """Of what follows `user:`."""
    return value not in _STAND_IN_PASSWORDS and is_secret(value, SECRET)


def _url(text: str, at: int, spans: list[Span]) -> int:
    start = text.index("/", text.index("/", at) + 1) + 1
    if text.find("@", start, start + 2048) >= 0 and (login := compiled(_LOGIN).match(text, start)):
        port = login["password"] and compiled(r"\d{1,5}[/?#,]").match(login["password"])
        if (
            login["password"]
            and (not port or is_random(login["password"]))
            and is_password(login["password"])
        ):
            spans.append((*login.span("password"), "URL password"))
        if is_secret(login["user"], IF_RANDOM) or compiled(r"[0-9a-f]{32,64}").fullmatch(login["user"]):
            spans.append((*login.span("user"), "URL password"))
    if text.find("hook", start, start + 100) >= 0 and (hook := compiled(_WEBHOOK).match(text, start)):
        if is_secret(hook[hook.lastindex or 0], SECRET) or hook[0].endswith("XXXX"):
            spans.append((*hook.span(hook.lastindex or 0), "webhook"))
        return hook.end()
    return at


def _bare_login(text: str, at: int, spans: list[Span]) -> int:
    """user:password@host with no scheme, as in a proxy's setting or Go's user:password@tcp(host)/name."""
    start = max(at - 128, 0)
    if text.find(":", start, at) < 0 or not compiled(_HOST).match(text, at):
        return at
    login = compiled(r"""\w:([^\s:"'`]++)\Z""").search(text, start, at)
    if not login or not is_password(login[1]):
        return at
    # Otherwise it may be a label and an address, such as mailto:name@host, or a package and its version.
    is_sure = text.startswith("@tcp(", at) or compiled(_PROXY).search(text, start, login.start(1))
    if is_sure or compiled(_MIXED_WORD).fullmatch(login[1]):
        spans.append((*login.span(1), "URL password"))
    return at


def _signature(text: str, at: int, spans: list[Span]) -> int:
    """Of a signed URL or request."""
    if not (found := compiled(r'\w+=(?:\\{0,7}")?([\w%+/=-]{24,})').match(text, at)):
        return at
    if text.endswith(("?", "&", ";", "-", "_", ", ", "\\u0026"), 0, at) and is_secret(found[1], IF_UNUSUAL):
        spans.append((*found.span(1), "signature"))
    return found.end()


def _bearer(text: str, at: int, spans: list[Span]) -> int:
    if not starts_word(text, at) or not (found := compiled(r"\w+ +([\w.~+/|:-]{16,}=*)").match(text, at)):
        return at
    if is_secret(token := found[1].rstrip(".:"), IF_UNUSUAL):
        spans.append((found.start(1), found.start(1) + len(token), "Authorization header"))
    return found.end()


def cookies_at(text: str, at: int, spans: list[Span]) -> int:
    """The values in `a=b; c=d`. Short ones are settings."""
    while pair := compiled(_COOKIE).match(text, at):
        if pair[1].lower() not in _COOKIE_ATTRIBUTES and len(pair[2]) >= 6 and is_secret(pair[2], SECRET):
            spans.append((*pair.span(2), "cookie"))
        at = pair.end()
    return at


def _cookie(text: str, at: int, spans: list[Span]) -> int:
    link = compiled(r"""(?i:cookies?)(?:\\{0,7}["']\]?)?(?: ?[:=,] ?| )\[?(?:\\{0,7}["'])?""").match(text, at)
    if not link or (link[0][6:].strip("s") in (" ", ", ") and not text.endswith("--", 0, at)):
        return at
    return cookies_at(text, link.end(), spans)


RULES: dict[str, Rule] = {
    "://": _url,
    ":\\/\\/": _url,
    "@": _bare_login,
    "sig=": _signature,
    "signature=": _signature,
    ", response=": lambda text, at, spans: _signature(text, at + 2, spans),
    "bearer ": _bearer,
    "cookie": _cookie,
}
