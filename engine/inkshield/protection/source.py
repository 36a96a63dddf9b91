"""A file to protect, as the user has framed and marked its pages. Each page is analysed once."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from inkshield.analysis import Edit, PageAnalysis, analyse
from inkshield.cancelling import CancelCheck
from inkshield.documents import Document, Page, open_document
from inkshield.documents.framing import Framing
from inkshield.errors import DocumentError
from inkshield.protection.spool import Spool

Version = tuple[int, int]  # a file's time and size


def version_of(path: Path) -> Version:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


class Analyses:
    """Shared by the preview, the run and the check, on any thread."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._known: dict[object, Callable[[], PageAnalysis]] = {}
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)

    def of(self, key: object, page: Callable[[], Page], check_cancelled: CancelCheck) -> PageAnalysis:
        lock = self._locks[key]
        while not lock.acquire(timeout=0.05):  # another thread is analysing this very page
            check_cancelled()
        try:
            if key in self._known:
                return self._known[key]()
            analysis = analyse(page(), check_cancelled)
            self._known[key] = self._spool.put(analysis)
            return analysis
        finally:
            lock.release()


@dataclass(frozen=True)
class Source:
    path: Path
    edits: Mapping[int, Sequence[Edit]] = field(default_factory=dict)  # by page, in the framed page's pixels
    framings: Mapping[int, Framing] = field(default_factory=dict)  # by page
    analyses: Analyses = field(default_factory=Analyses, compare=False)
    version: Version | None = None  # if given, the file must still be as it was then

    @contextmanager
    def open(self) -> Iterator[Pages]:
        with open_document(self.path) as document:
            pages = Pages(self, document)
            if self.version not in (None, pages.version):
                raise DocumentError(self.path, "the file has changed since; open it again")
            yield pages


class Pages:
    """An open source."""

    def __init__(self, source: Source, document: Document) -> None:
        self.document, self.version, self._source = document, version_of(source.path), source
        self._last: tuple[int, Page] | None = None

    def __len__(self) -> int:
        return len(self.document)

    def framing(self, index: int) -> Framing:
        return self._source.framings.get(index, Framing())

    def page(self, index: int) -> Page:
        """What gets protected: framed, and without a PDF's typed text."""
        if not self._last or self._last[0] != index:
            self._last = index, self.framing(index).applied(self.document.page_without_text(index))
        return self._last[1]

    def as_seen(self, index: int) -> Page:
        return (
            self.framing(index).applied(self.document.page(index))
            if self.document.is_pdf
            else self.page(index)
        )

    def unedited_analysis(self, index: int, check_cancelled: CancelCheck) -> PageAnalysis:
        key = self._source.path, self.version, index, self.framing(index)
        return self._source.analyses.of(key, lambda: self.page(index), check_cancelled)

    def analysis(self, index: int, check_cancelled: CancelCheck) -> PageAnalysis:
        edited = self.unedited_analysis(index, check_cancelled).edited(self._source.edits.get(index, ()))
        return edited.completed(lambda: self.page(index), check_cancelled)
