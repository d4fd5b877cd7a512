"""Passwords that a program takes by a short flag or by position. Long flags are names like any other."""

from __future__ import annotations

from cctools.masking.literals import value_at
from cctools.masking.syntax import Rule, Span, compiled
from cctools.masking.values import SECRET, is_random
from cctools.masking.web import cookies_at, is_password

_KIND = "command-line password"
# The rest of one command, over continued lines and quoted strings.
_COMMAND = r"""(?:[^\n|;&'"\\]++|\\\r?\n|\\{3,6}n|\\[^n]|'[^']*+'|"[^"]*+"|['"]|&(?![& ]))*+"""
_FLAGS = {
    "mysql": r"\s-p(?=\S)",
    "mariadb": r"\s-p(?=\S)",
    "sshpass": r"(?<=sshpass) +-p ?",
    "ssh-keygen ": r"\s-[NP] +",
    "mongo": r"\s-p +",
    " login ": r"\s-p +",
    "redis-cli": r"\s-a +",
    "sqlcmd": r"\s-P ?",
    "zip ": r"\s-P +",
    "gh secret ": r"\s(?:-b|--body)[ =]+",
    "ldap": r"\s-w +",
    "openssl ": r"\spass:|\s-k +",
    "htpasswd": r"\s-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} +\S{1,200} +\S{1,200} +",
}
_CURL_FLAG = (
    r"""\s(?:(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(\\?["']|)[^\s:"']{0,200}:|-b +\\?["']?)"""
)
_HERE_STRING = r"[^\n|;&<]{1,200}+<<< ?()"


def _command_end(text: str, at: int) -> int:
    command = compiled(_COMMAND).match(text, at)
    return command.end() if command else at


def _by_flag(flag: str) -> Rule:
    def rule(text: str, at: int, spans: list[Span]) -> int:
        end = _command_end(text, at)
        while text.find(" ", at, end) >= 0 and (found := compiled(flag).search(text, at, end)):
            at = found.end()
            if (place := value_at(text, at, SECRET)) and not _is_option(text[place[0] : place[1]]):
                spans.append((*place, _KIND))
                at = place[1]
        return max(at, end)

    return rule


def _is_option(word: str) -> bool:
    """Another flag, or the ports or the project that `docker -p` takes."""
    return (word[0] == "-" and not is_random(word)) or bool(
        compiled(r"[\d.]*\d:[\d:]+(?:/\w+)?|\d{4,5}").fullmatch(word[:40])
    )


def _curl(text: str, at: int, spans: list[Span]) -> int:
    end = _command_end(text, at)
    while flag := compiled(_CURL_FLAG).search(text, at, end):
        at = flag.end()
        if flag[1] is None:
            at = cookies_at(text, at, spans)
        elif flag[1] and (quoted := compiled(rf"[^{flag[1][-1]}\n]*[^{flag[1][-1]}\n\\]").match(text, at)):
            spans += [(*quoted.span(), _KIND)] * is_password(quoted[0])
            at = quoted.end()
        elif (place := value_at(text, at, SECRET)) and is_password(text[place[0] : place[1]]):
            spans.append((*place, _KIND))
            at = place[1]
    return max(at, end)


def _piped(text: str, at: int, spans: list[Span]) -> int:
    """`echo password | sudo -S`, `sudo -S <<< password`, and the like."""
    echo = r"(?:echo|printf)(?: -n| '?%s'?)? ([^|\n]{3,200}+)\|[^|\n]*+\Z"
    if text.startswith("sudo -s", at):
        return at
    for found in (compiled(echo).search(text, max(at - 400, 0), at), compiled(_HERE_STRING).match(text, at)):
        if found and (place := value_at(text, found.start(1), SECRET)):
            spans.append((*place, _KIND))
    return at


def _sql(text: str, at: int, spans: list[Span]) -> int:
    found = compiled(r"""(?i:identified (?:with \w{1,40} )?by) (?=\\?["'])""").match(text, at)
    in_sql = found and (
        found[0].isupper() or compiled(r"(?i:\buser |\bgrant |@)").search(text, max(at - 80, 0), at)
    )
    if found and in_sql and (place := value_at(text, found.end(), SECRET)):
        spans.append((*place, _KIND))
        return place[1]
    return at


RULES: dict[str, Rule] = {program: _by_flag(flag) for program, flag in _FLAGS.items()} | {
    "curl ": _curl,
    "sudo -s": _piped,
    "--password-stdin": _piped,
    "--with-token": _piped,
    "identified ": _sql,
}
