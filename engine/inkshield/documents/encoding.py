"""What kind of file a copy is, and how hard it is compressed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from inkshield.documents.compression import DEFAULT_JPEG_QUALITY
from inkshield.documents.reading import Document
from inkshield.errors import DocumentError, InkShieldError

KINDS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF", ".pdf": "PDF"}
FORMATS = {"same": "", "png": ".png", "jpeg": ".jpg"}
# JPEG quality, and how many times smaller the sides get. Quality goes first, since size is what reads.
SQUEEZES = (
    (90, 1),
    (82, 1),
    (72, 1),
    (60, 1),
    (60, 1.2),
    (60, 1.45),
    (60, 1.75),
    (55, 2.2),
    (50, 3),
    (50, 4),
)


@dataclass(frozen=True)
class Encoding:
    kind: str  # one of KINDS' values
    jpeg_quality: int | None = None  # None: as the source was compressed
    lossless: bool = False
    shrink: float = 1  # how many times shorter a picture's sides get

    def squeezed(self) -> Iterator[Encoding]:
        """This one, then ever smaller ones of the same kind."""
        yield self
        for quality, shrink in SQUEEZES:
            if self.kind != "PNG" and not self.lossless:
                if shrink > 1 or quality < (self.jpeg_quality or 101):
                    yield replace(self, jpeg_quality=min(quality, self.jpeg_quality or 100), shrink=shrink)
            elif shrink > 1:
                yield replace(self, shrink=shrink)


@dataclass(frozen=True)
class Output:
    """What the user chose."""

    format: str = "same"  # one of FORMATS
    jpeg_quality: int | None = None
    max_bytes: int | None = None

    def __post_init__(self) -> None:
        if self.max_bytes is not None and self.max_bytes <= 0:
            raise InkShieldError("The size to fit in must be more than 0.")

    def suffix(self, document: Document) -> str:
        if document.is_pdf:
            return ".pdf"
        if len(document) > 1:
            return document.usual_suffix
        if self.format != "same":
            return FORMATS[self.format]
        too_large = self.max_bytes and document.path.stat().st_size > self.max_bytes
        return ".jpg" if self.jpeg_quality or too_large else document.usual_suffix

    def encoding(self, target: Path, page_count: int) -> Encoding:
        """The target's ending picks the kind."""
        kind, quality = KINDS.get(target.suffix.lower()), self.jpeg_quality
        if kind is None:
            raise DocumentError(target, "the name must end in .png, .jpg, .tif or .pdf")
        if kind in ("PNG", "JPEG") and page_count > 1:
            raise DocumentError(target, f"a {kind} file can't hold {page_count} pages; use .pdf or .tif")
        if quality is not None and not 1 <= quality <= 100:
            raise DocumentError(target, "JPEG quality runs from 1 to 100")
        if kind == "PNG" and quality:
            raise DocumentError(target, "a PNG file can't hold JPEG data; use .jpg")
        if self.format == "jpeg" and kind != "JPEG":
            quality = quality or DEFAULT_JPEG_QUALITY
        return Encoding(kind, quality, lossless=self.format == "png")


def file_size(size: int) -> str:
    """In the decimal units that mail services count in."""
    return f"{size / 1e6:.1f} MB" if size >= 999_500 else f"{max(1, round(size / 1e3))} kB"
