"""Which files to read, and what to call their copies so that nothing is overwritten."""

from __future__ import annotations

import itertools
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from inkshield.documents.ledger import origin_of
from inkshield.documents.reading import SUFFIXES
from inkshield.errors import DocumentError
from inkshield.files import claim, flush_to_disk, partial_file, writing_to

MAX_STEM_BYTES = 220  # leaves room for the ending within a file system's 255
COPY_NAME = re.compile(r"\.protected( \d+| ?\(\d+\))?$")  # of a stem; dialogs and browsers add numbers
EARLIER_COPY = "a protected copy"


def find_documents(
    paths: Iterable[Path], on_skip: Callable[[Path, str], None] = lambda *_: None
) -> list[Path]:
    """The files named, and those in the folders named, each once. `on_skip` gets the rest, and why."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in _in_folder(path, on_skip) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _in_folder(folder: Path, on_skip: Callable[[Path, str], None]) -> Iterator[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: on_skip(Path(error.filename), f"can't be read ({error.strerror})")
    ):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
        files += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
    for file in sorted(files):
        if file.is_dir():
            on_skip(file, "a link to another folder")
        elif file.suffix.lower() not in SUFFIXES:
            on_skip(file, "not a kind of picture or PDF that InkShield reads")
        elif origin_of(file):
            on_skip(file, EARLIER_COPY)
        elif COPY_NAME.search(file.stem):
            on_skip(file, "named like a protected copy; open it by itself if it is an original")
        else:
            yield file


def refuse_own_copy(path: Path) -> None:
    """A second run would push away from the changed style, which can lead back to the writer's own."""
    if origin_of(path):
        raise DocumentError(
            path, "InkShield made this copy, and a second run could undo the first; use the original"
        )


def copy_names(source: Path, folder: Path, suffix: str) -> Iterator[Path]:
    """`<stem>.protected<suffix>`, then `<stem>-2.protected<suffix>` and so on."""
    stem = source.stem.encode(errors="surrogateescape")[:MAX_STEM_BYTES].decode(errors="ignore")
    return (folder / f"{stem}{f'-{n}' if n > 1 else ''}.protected{suffix}" for n in itertools.count(1))


def is_copy_of(path: Path, digest: str) -> bool:
    origin = origin_of(path)
    return bool(origin and digest.startswith(origin.source))


def give_free_name(partial: Path, names: Iterable[Path], digest: str, taken: Collection[Path] = ()) -> Path:
    """Moves a finished copy to the first name that is free, or holds an earlier copy of the same source."""
    target = next(name for name in names if name not in taken and (claim(name) or is_copy_of(name, digest)))
    return partial.replace(target)


class Target:
    """A name that the user chose. It may hold an empty file or a protected copy, and nothing else."""

    def __init__(self, path: Path, sources: Sequence[Path]) -> None:
        self.path, self._seen = path, self._version(path)
        if not self._seen:
            return
        if any(source.exists() and path.exists() and path.samefile(source) for source in sources):
            raise DocumentError(path, "this is the original, which is never overwritten; choose another name")
        if not (path.is_file() and (path.stat().st_size == 0 or origin_of(path))):
            raise DocumentError(path, "this exists and is not a protected copy; choose another name")

    @staticmethod
    def _version(path: Path) -> tuple[int, ...]:
        status = path.lstat() if os.path.lexists(path) else None
        return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()

    def take(self, partial: Path) -> Path:
        if not claim(self.path) and self._version(self.path) != self._seen:
            raise DocumentError(self.path, "another file took this name meanwhile; choose another name")
        return partial.replace(self.path)


def save_copy(sources: Sequence[Path], copy: Path, target: Path) -> Path:
    """Gives a finished copy a lasting name, byte for byte."""
    with writing_to(target):
        return _duplicate(copy, target.parent, Target(target, sources).take)


def save_copy_in(folder: Path, source: Path, digest: str, copy: Path, taken: Collection[Path] = ()) -> Path:
    """Likewise, under the usual name. `digest` is the source's."""
    names = copy_names(source, folder, copy.suffix)
    with writing_to(folder):
        return _duplicate(copy, folder, lambda partial: give_free_name(partial, names, digest, taken))


def _duplicate(copy: Path, folder: Path, name: Callable[[Path], Path]) -> Path:
    with partial_file(folder) as partial:
        shutil.copyfile(copy, partial)
        flush_to_disk(partial)
        return name(partial)
