"""What the name of a variable, field or flag says about its value."""

from __future__ import annotations

from functools import lru_cache

from cctools.masking.syntax import compiled
from cctools.masking.values import IF_RANDOM, IF_UNUSUAL, NOT_SECRET, SECRET

CLUES = ("pass", "pwd", "_pw", "secret", "token", "key", "cred", "auth", "_pat", "mnemonic", "_salt")
# At a clue: the word, unless it is only the start of another, such as `passed` or `author`.
WORD = (
    r"(?i:pass(?:words?|wd|phrase|code)?|pwd|_pw|secrets?|token|keys?|cred(?:s|entials?)"
    r"|auth(?:orization)?|_pat|mnemonic|_salt)(?![a-z])"
)

_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "secret")
_SECRET_KEYS = "api access secret private signing encryption master auth license account app admin client"
_SECRET_TOKENS = "api access auth oauth refresh bearer session secret private personal bot id security"
_PLAIN_SORTS = """public publishable pub primary foreign sort partition cache idempotency page next
    continuation cancellation cursor sync eos bos pad unk max min num has is use no show hide reset
    forgot lock request change update starting input output"""
# After the word, these leave it the name of the secret itself.
_QUALIFIERS = """value data base base64 b64 hex raw plain plaintext str string old new prod production live
    staging dev test"""
# After the word, these make it the name of something about the secret.
_ABOUT = """id ids name names type file path dir url uri endpoint host header prefix suffix length len count
    limit size usage field label env var arn ref stdin policy pattern regex format version at time expiry
    method provider mode helper hint error fingerprint algorithm"""


def _among(word: str, words: str) -> bool:
    return word in words.split()


def _of_word(word: str, before: str, shouted: bool) -> int:
    if _among(before, _PLAIN_SORTS):
        return NOT_SECRET
    if word.endswith(_PASSWORDS) or word == "authorization":
        return SECRET
    if word in ("pass", "pwd", "pw"):
        return SECRET if (before and shouted) or _among(before, "db user admin smtp") else IF_UNUSUAL
    if _among(word, "dbpass sshpass pgpass storepass keypass requirepass masterauth"):
        return SECRET
    if word in ("pat", "mnemonic"):  # Otherwise a pattern, or an instruction's name.
        return NOT_SECRET if not shouted else IF_RANDOM if word == "pat" else SECRET
    if word == "salt":  # A hash's own salt is public, and an application's is not.
        return IF_UNUSUAL if shouted else NOT_SECRET
    if word.endswith("token"):
        return SECRET if shouted or _among(word[:-5] or before, _SECRET_TOKENS) else IF_UNUSUAL
    if word.endswith(("key", "keys")):
        if _among(word.rpartition("key")[0] or before, _SECRET_KEYS):
            return SECRET if word.endswith("key") else IF_UNUSUAL
        return NOT_SECRET if word != "key" else IF_UNUSUAL if shouted and before else IF_RANDOM
    return IF_UNUSUAL if _among(word, "auth credential credentials creds secrets") else NOT_SECRET


@lru_cache(maxsize=4096)
def certainty_of(name: str) -> int:
    name = name[-80:]
    if not any(clue in name.lower() for clue in CLUES):
        return NOT_SECRET
    words = [word.lower() for word in compiled(r"[A-Z]?[a-z]+(?:64)?|[A-Z]+(?![a-z])(?:64)?").findall(name)]
    while len(words) > 1 and _among(words[-1], _QUALIFIERS):
        words.pop()
    if not words or _among(words[-1], _ABOUT):
        return NOT_SECRET
    shouted = name.isupper() or name == "--token"
    *others, last = (_of_word(*pair, shouted) for pair in zip(words, ["", *words], strict=False))
    # In API_KEY_STAGING the last word may be anything, so the value has to speak for itself.
    inner = max(others, default=NOT_SECRET)
    return last or (IF_UNUSUAL if inner == SECRET and shouted else IF_RANDOM if inner > IF_RANDOM else last)
