"""Opens any supported file by its content, whatever its name says."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from PIL import UnidentifiedImageError

from inkshield.documents.images import ImagePages
from inkshield.documents.page import MAX_PAGES, Page, Unreadable
from inkshield.errors import DocumentError

if TYPE_CHECKING:
    from inkshield.documents.pdf.rendering import PdfPages

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".heic", ".heif", ".hif", ".avif", ".jp2", ".j2k", ".jpf", ".jpx", ".pdf"),
)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise DocumentError(path, str(error)) from error
    except UnidentifiedImageError as error:
        cause = (
            "the file is damaged, or is not a PNG, JPEG, TIFF, BMP, GIF, WebP, HEIC, AVIF, JPEG 2000 or PDF"
        )
        raise DocumentError(path, cause) from error
    except MemoryError as error:
        raise DocumentError(path, "there is not enough memory to read it") from error
    except Exception as error:  # decoders report damage with almost any exception
        from_system = isinstance(error, OSError) and error.strerror
        cause = (
            f"can't be read ({from_system})" if from_system else f"the file is truncated or damaged ({error})"
        )
        raise DocumentError(path, cause) from error


class Document:
    """An open file. Pages are decoded one at a time, on request."""

    def __init__(self, path: Path, pages: ImagePages | PdfPages) -> None:
        self.path = path
        self.is_pdf = not isinstance(pages, ImagePages)
        self.is_signed = not isinstance(pages, ImagePages) and pages.is_signed
        self.maker = pages.maker  # the program that says it wrote the file
        self.usual_suffix = pages.usual_suffix
        self._pages = pages

    def __len__(self) -> int:
        return len(self._pages)

    def page(
        self, index: int, size: tuple[int, int] | None = None, text: bool = True, notes: bool = True
    ) -> Page:
        """A PDF's page can be drawn at a given size, without its fonts' text, or without typed notes."""
        with _explained(self.path):
            if isinstance(self._pages, ImagePages):
                return self._pages.page(index)
            return self._pages.page(index, size, text, notes)

    def glimpse(self, index: int, side: int) -> Page:
        """The page quickly, with at least about this many pixels a side. Read nothing else afterwards."""
        with _explained(self.path):
            return self._pages.glimpse(index, side)

    def page_without_text(self, index: int, size: tuple[int, int] | None = None) -> Page:
        """What is searched for handwriting: a PDF's typed text is print for certain."""
        return self.page(index, size, text=False, notes=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pages.close()


def _pdf_pages(path: Path) -> PdfPages:
    from inkshield.documents.pdf.rendering import PdfPages  # its libraries would slow the start

    return PdfPages(path)


def open_document(path: Path) -> Document:
    with _explained(path):
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a file")
        with path.open("rb") as file:
            head = file.read(1024)
        if not head:
            raise Unreadable("the file is empty")
        pages = _pdf_pages(path) if b"%PDF-" in head else ImagePages(path)
        if not 0 < len(pages) <= MAX_PAGES:
            pages.close()
            raise Unreadable(f"it must have between 1 and {MAX_PAGES:,} pages")
        return Document(path, pages)
