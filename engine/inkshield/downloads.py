"""Fetches a published model's file into the cache, in a way that can be watched and cancelled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import huggingface_hub

from inkshield.errors import InkShieldError
from inkshield.files import atomic_write, digest_of, user_folder

OnDownload = Callable[[float], None]  # is given the share done, and may raise to stop


@cache
def _digest(path: Path, _changed: int) -> str:
    return digest_of(path)


@dataclass(frozen=True)
class Download:
    repository: str
    name: str
    size: int  # only this much of the file is taken
    sha256: str
    kept_as: str
    otherwise: str  # what a user without a connection can do

    def fetch(self, progress: OnDownload) -> Path:
        """The cached file, downloaded if it is missing or damaged."""
        path = user_folder("cache") / self.kept_as
        if path.exists() and _digest(path, path.stat().st_mtime_ns) == self.sha256:
            return path
        progress(0)
        try:
            self._save(path, progress)
        except OSError as error:
            raise InkShieldError(f"Can't keep a download in {path.parent} ({error.strerror}).") from error
        return path

    def _save(self, path: Path, progress: OnDownload) -> None:
        with atomic_write(path) as file:
            for chunk in self._chunks():
                file.write(chunk[: self.size - file.tell()])
                progress(file.tell() / self.size)
                if file.tell() == self.size:
                    break
            file.flush()
            if digest_of(Path(file.name)) != self.sha256:
                raise self._failure(f"The download of {self.repository} is not the expected file")

    def _failure(self, cause: str) -> InkShieldError:
        return InkShieldError(f"{cause}. Check your connection and try again, or {self.otherwise}.")

    def _chunks(self) -> Iterator[bytes]:
        url = huggingface_hub.hf_hub_url(self.repository, self.name)
        try:
            with huggingface_hub.get_session().stream("GET", url, follow_redirects=True, timeout=20) as reply:
                reply.raise_for_status()
                yield from reply.iter_bytes(1 << 19)
        except Exception as error:  # each HTTP client under the hub's has exceptions of its own
            raise self._failure(f"Can't download {self.repository} from huggingface.co ({error})") from error
