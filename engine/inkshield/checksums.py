"""Tells whether the installed weight files are the ones that were shipped."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from inkshield.errors import InkShieldError
from inkshield.files import digest_of, resource

CHECKSUMS = "weights/checksums.txt"  # as sha256sum prints them


def _damaged(path: Path) -> InkShieldError:
    return InkShieldError(
        f"{path} is missing or damaged. Reinstall InkShield; your own files stay as they are."
    )


@cache
def shipped_hashes() -> dict[str, str]:
    try:
        lines = resource(CHECKSUMS).read_text(encoding="ascii").splitlines()
        return {name: digest for digest, name in map(str.split, lines)}
    except (OSError, ValueError) as error:
        raise _damaged(resource(CHECKSUMS)) from error


def is_whole(name: str) -> bool:
    path = resource("weights") / name
    return path.is_file() and digest_of(path) == shipped_hashes().get(name)


def verified(path: Path) -> Path:
    """A flipped bit would load without an error and give wrong results. Others' files pass unchecked."""
    if path.parent == resource("weights") and not is_whole(path.name):
        raise _damaged(path)
    return path
