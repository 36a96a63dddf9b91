"""Where InkShield keeps things, and the one way that it writes a file."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import BinaryIO, Literal

import platformdirs

from inkshield.errors import DocumentError


def resource(name: str) -> Path:
    """A file that ships with InkShield, such as `weights/decoys.safetensors`."""
    return Path(str(files("inkshield_resources") / name))


def user_folder(kind: Literal["cache", "config", "data"]) -> Path:
    if home := os.environ.get("INKSHIELD_HOME"):
        return Path(home) / kind
    return Path(getattr(platformdirs.PlatformDirs("InkShield", appauthor=False), f"user_{kind}_dir"))


@contextmanager
def atomic_write(target: Path) -> Iterator[BinaryIO]:
    """Opens a file that takes the name `target` only once it is whole and on the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".inkshield-{secrets.token_hex(6)}.part")
    try:
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Turns the system's refusal into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise DocumentError(target, f"can't be written ({error.strerror or error})") from error
