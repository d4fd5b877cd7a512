"""Where a config dir's archive is, and the file that marks one. cc-backup(1) specifies the format."""

from __future__ import annotations

import os
import re
from binascii import crc32

import orjson

from cctools.problems import BadInput

FORMAT = 1
MARKER = "cctools-archive.json"
# A file's former contents lie beside it as NAME.earlier-N if they hold rows that it lacks, and are then
# read with it. All others are NAME.replaced-N.
EARLIER, REPLACED = ".earlier-", ".replaced-"


def default_archive(config_dir: str) -> str:
    if named := os.environ.get("CCTOOLS_ARCHIVE"):
        return os.path.abspath(os.path.expanduser(named))
    data = os.environ.get("XDG_DATA_HOME", "")
    data = data if os.path.isabs(data) else os.path.expanduser("~/.local/share")
    real = os.fsencode(os.path.realpath(config_dir))
    readable = "-".join(re.findall("[A-Za-z0-9]+", real[-80:].decode("latin-1")))
    return os.path.join(os.path.normpath(data), "cctools", "archive", f"{readable}-{crc32(real):08x}")


def is_archive(directory: str) -> bool:
    return bool(directory) and os.access(os.path.join(directory, MARKER), os.F_OK)


def sources_of(archive: str) -> list[str]:
    """The config dirs that were backed up into it. Refuses a format that this release does not know."""
    path = os.path.join(archive, MARKER)
    with open(path, "rb") as file:
        data = file.read()
    try:
        marker = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
        version, sources = int(marker["format"]), list(map(str, marker.get("sources", ())))
    except (ValueError, TypeError, KeyError):
        raise BadInput(f'{path}: damaged; it should hold {{"format": {FORMAT}}}') from None
    if version > FORMAT:
        raise BadInput(f"{archive}: this archive has format {version} and needs a newer cctools")
    return sources


def source_name(config_dir: str) -> str:
    return os.fsencode(os.path.realpath(config_dir)).decode(errors="replace")


def version_of(name: str) -> tuple[str, str, int]:
    """A kept version's file, mark and number; for any other name, itself, nothing and 0."""
    found = re.fullmatch(r"(.+)(\.earlier-|\.replaced-)([0-9]+)", name, re.DOTALL)
    return (found[1], found[2], int(found[3])) if found else (name, "", 0)
