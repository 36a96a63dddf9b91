"""Opens any supported file by its content, whatever its name says."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from PIL import Image, UnidentifiedImageError

from inkshield.documents.images import ImagePages
from inkshield.documents.page import MAX_PAGES, MAX_PIXELS, Page, Unreadable
from inkshield.documents.pdfs import PdfPages
from inkshield.errors import DocumentError

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".pdf")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise DocumentError(path, str(error)) from error
    except UnidentifiedImageError as error:
        cause = "the file is damaged, or is not a PNG, JPEG, TIFF, BMP, WebP, HEIC or PDF"
        raise DocumentError(path, cause) from error
    except Image.DecompressionBombError as error:
        raise DocumentError(path, f"a page is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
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
        self.is_pdf = isinstance(pages, PdfPages)
        self.maker = pages.maker  # the program that says it wrote the file
        self._pages = pages

    def __len__(self) -> int:
        return len(self._pages)

    def page(self, index: int) -> Page:
        with _explained(self.path):
            return self._pages.page(index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pages.close()


def open_document(path: Path) -> Document:
    with _explained(path):
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a file")
        with path.open("rb") as file:
            head = file.read(1024)
        if not head:
            raise Unreadable("the file is empty")
        pages = PdfPages(path) if b"%PDF-" in head else ImagePages(path)
        if not 0 < len(pages) <= MAX_PAGES:
            pages.close()
            raise Unreadable(f"it must have between 1 and {MAX_PAGES:,} pages")
        return Document(path, pages)
