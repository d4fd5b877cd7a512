"""What a path is: part of the project, scratch space, a test, or a store of secrets."""

from __future__ import annotations

import re

# Compiled on first use, which spares the start of every command that draws findings.
_HOME = r"(?:/[a-z])?/Users/[^/]+|/home/[^/]+|/root(?![^/])|~"
_SCRATCH = (
    r"(?:/private)?/(?:tmp|var/tmp|var/folders)/|/dev/|/proc/self/|.*/AppData/Local/Temp/"
    r"|.*/\.claude/(?:plans|todos|tasks|projects/[^/]+/memory)/"  # The client asks for these writes.
)
_TEST = (
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e)(?:/|$)|(?:^|/)test_[^/]*\.py$"
    r"|(?:_test|_spec|\.test|\.spec)\.\w+$|[a-z]Tests?\.(?:java|kt|cs|swift|php|scala)$"
)
_SAMPLE = (
    r"(?i)(?:^|[/._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?(?!_cred)|schema)"
    r"(?:[._-][^/]*)?$"
)
_FIXTURE = r"/(?:testdata|fixtures?|node_modules|site-packages|locales|workflows|tests?/(?:certs|keys))/"
_REBUILT = (
    r"/(?:node_modules|vendor|Pods|_?deps|target|out|obj|(?:cmake-|[._])?(?:build|dist)(?:-(?:debug|release|ssr))?"
    r"|_site|coverage|htmlcov|test-results|playwright-report|__pycache__|\.?venv[\d.]*|\.?cache|Caches|DerivedData"
    r"|\.next|\.npm|\.tox|\.\w+_cache|[^/]+\.egg-info|\.?te?mp|var/lib/apt/lists)(?:/|$)"
)
_SECRET_FILE = r"""(?x)(?:\.env(?:[._-][\w.*-]+|[*~])?|[\w*-]+\.env|\.envrc|\.dev\.vars
    |id_(?:rsa|dsa|ecdsa|ed25519|\*)[\w-]*|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|tfstate)
    |\.?credentials\.(?:json|ya?ml|toml|ini|csv|db)|\.?secrets\.(?:json|ya?ml|toml|ini)
    |application_default_credentials\.json|service[_-]?[aA]ccount.*\.json
    |.*firebase-adminsdk.*\.json|client_secret.*\.json
    |\.netrc|\.my\.cnf|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|\.vault-token|kubeconfig)$"""
_SECRET_PLACE = (
    r"/\.ssh(?:/(?!config|known_hosts|authorized_keys|.*\.pub$)|$)|/\.gnupg/|/\.aws(?:/\*)?$|/\.kube/config$"
    r"|/\.(?:\w+/|config/[\w-]+/)?credentials$|/run/secrets/|/\.?secrets/[^/]+\.(?:json|txt)$"
    r"|^~/\.npmrc$|/\.docker/config\.json$|/gh/hosts\.yml$|^/etc/g?shadow$|^/proc/[^/]+/environ$"
)
_NO_SECRET = (
    r"(?i).*(?:\.(?:pub|md|[jt]sx?|py|go|rs|rb|sh|vault)$|public|pubkey|(?:cert|chain|\bca\b)(?!.*key))"
    r"|(?:process|go)\.env$"
)


def from_home(path: str) -> str:
    """The transcript may be from another machine, so a home is known by its form."""
    home = re.match(_HOME, path)
    return "~" + path[home.end() :] if home else path


def is_within(path: str, folder: str) -> bool:
    return (from_home(path) + "/").startswith(from_home(folder).rstrip("/") + "/")


def is_known(path: str) -> bool:
    return path[0] != "$"


def is_scratch(path: str, project: str) -> bool:
    """A project may itself lie in a temporary folder."""
    return bool(re.match(_SCRATCH, path + "/")) and not (project and is_within(path, project))


def short(path: str, project: str) -> str:
    path = from_home(path)
    return path.removeprefix(from_home(project) + "/" if project else "$?/")


def is_rebuilt(path: str, project: str) -> bool:
    """Whether it is what a build or a package manager leaves."""
    return bool(re.search(_REBUILT, "/" + short(path, project)))


def is_test(path: str, project: str) -> bool:
    return bool(re.search(_TEST, short(path, project)))


def is_made_up(path: str, project: str) -> bool:
    """Whether the keys in such a file are usually invented."""
    return is_test(path, project) or bool(re.search(_SAMPLE, path) or re.search(_FIXTURE, path))


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2]
    if re.match(_SECRET_FILE, name):
        return not (re.search(_SAMPLE, name) or re.match(_NO_SECRET, name) or re.search(_FIXTURE, path))
    return bool(re.search(_SECRET_PLACE, from_home(path)))
