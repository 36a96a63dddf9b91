"""Keeps what each page of a long job needs on the disk, so that memory doesn't grow with their number."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
import weakref
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TypeVar

Kept = TypeVar("Kept")


class Spool:
    """A private file with no name, which goes with this object, or with the process if that is killed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, _close, self._file)

    def put(self, value: Kept) -> Callable[[], Kept]:
        """Returns the function that reads it back, on any thread."""
        data = zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)
        with self._lock:
            place, length = self._file.seek(0, os.SEEK_END), len(data)
            self._file.write(data)
            self._file.flush()

        def read() -> Kept:
            with self._lock:
                self._file.seek(place)
                data = self._file.read(length)
            return pickle.loads(zlib.decompress(data))

        return read


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a write that a full disk refused is tried again here
        file.close()
