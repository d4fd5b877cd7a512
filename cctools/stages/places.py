"""What a path is: part of the project, scratch space, a test, or a store of secrets."""

from __future__ import annotations

import re

_HOME = re.compile(r"(?:/[a-z])?/Users/[^/]+|/home/[^/]+|/root(?![^/])|~")
_SCRATCH = re.compile(
    r"(?:/private)?/(?:tmp|var/tmp|var/folders)/|/dev/|/proc/self/|.*/AppData/Local/Temp/"
    r"|.*/\.claude/(?:plans|todos|tasks|projects/[^/]+/memory)/"  # The client asks for these writes.
)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e)(?:/|$)|(?:^|/)test_[^/]*\.py$"
    r"|(?:_test|_spec|\.test|\.spec|[a-z]Tests?)\.\w+$"
)
_SAMPLE = re.compile(
    r"(?i)(?:^|[/._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema)(?:[._-][^/]*)?$"
)
_FIXTURE = re.compile(r"/(?:testdata|fixtures?|node_modules|site-packages)/")
_SECRET_FILE = re.compile(
    r"""(?:\.env(?:\.[\w.*-]+|\*)?|[\w*-]+\.env|\.envrc|\.dev\.vars
    |id_(?:rsa|dsa|ecdsa|ed25519|\*)[\w-]*|.*\.(?:pem|key|p12|pfx|jks|keystore|ppk|tfstate)
    |\.?credentials(?:\.(?:json|ya?ml|toml|ini|csv|db))?|\.?secrets\.(?:json|ya?ml|toml|ini)
    |application_default_credentials\.json|service[_-]?account.*\.json|client_secret.*\.json
    |\.netrc|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|\.vault-token|kubeconfig)$""",
    re.VERBOSE,
)
_SECRET_PLACE = re.compile(
    r"/\.ssh(?:/(?!config$|known_hosts|.*\.pub$)|$)|/\.gnupg/|/\.aws(?:/\*)?$|/\.kube/config$"
    r"|^~/\.npmrc$|/\.docker/config\.json$|/gh/hosts\.yml$|^/etc/g?shadow$|^/proc/[^/]+/environ$"
)
_NO_SECRET = (
    r"(?i).*(?:\.(?:pub|md|[jt]sx?|py|go|rs|rb)$|public|pubkey|cert|chain|\bca\b)|(?:process|go)\.env$"
)


def from_home(path: str) -> str:
    """The transcript may be from another machine, so a home is known by its form."""
    home = _HOME.match(path)
    return "~" + path[home.end() :] if home else path


def is_within(path: str, folder: str) -> bool:
    return (from_home(path) + "/").startswith(from_home(folder).rstrip("/") + "/")


def is_known(path: str) -> bool:
    return path[0] != "$"


def is_scratch(path: str, project: str) -> bool:
    """A project may itself lie in a temporary folder."""
    return bool(_SCRATCH.match(path + "/")) and not (project and is_within(path, project))


def short(path: str, project: str) -> str:
    path = from_home(path)
    return path.removeprefix(from_home(project) + "/" if project else "$?/")


def is_test(path: str, project: str) -> bool:
    return bool(_TEST.search(short(path, project)))


def is_made_up(path: str, project: str) -> bool:
    """Whether the keys in such a file are usually invented."""
    return is_test(path, project) or bool(_SAMPLE.search(path) or _FIXTURE.search(path))


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2]
    if _SECRET_FILE.match(name):
        return not (_SAMPLE.search(name) or re.match(_NO_SECRET, name) or _FIXTURE.search(path))
    return bool(_SECRET_PLACE.search(from_home(path)))
