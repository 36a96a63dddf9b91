"""Where InkShield keeps things, and the one way that it writes a file."""

from __future__ import annotations

import hashlib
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
def partial_file(folder: Path) -> Iterator[Path]:
    """A new hidden file, which is deleted afterwards unless it was given another name."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".inkshield-{secrets.token_hex(6)}.part"
    partial.open("xb").close()
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def claim(name: Path) -> bool:
    """Makes an empty file unless the name is taken. Of several programs that try at once, one succeeds."""
    try:
        name.open("xb").close()
    except OSError:
        if os.path.lexists(name):
            return False
        raise
    return True


@contextmanager
def atomic_write(target: Path) -> Iterator[BinaryIO]:
    """Opens a file that takes the name `target` only once it is whole and on the disk."""
    with partial_file(target.parent) as partial:
        with partial.open("r+b") as file:
            yield file
        flush_to_disk(partial)
        partial.replace(target)


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Turns the system's refusal into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise DocumentError(target, f"can't be written ({error.strerror or error})") from error


def digest_of(path: Path) -> str:
    """The file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
