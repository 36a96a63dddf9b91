"""Writes a copy. Of a picture, only pixels, resolution and colours go in, so nothing rides along."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin, TiffImagePlugin

from inkshield.documents import compression
from inkshield.documents.encoding import Encoding
from inkshield.documents.page import Page

PHOTO_GROWTH = 1.5  # a photo's copy may be this many times its size
TIFF_JPEG_QUALITY = 85
ZLIB_LEVEL = 4  # half the time of the default for a few percent in size


def write_pages(path: Path, pages: Iterable[Page], encoding: Encoding) -> None:
    """Takes the pages one at a time, so only their compressed bytes add up."""
    pages = (page.shrunk(encoding.shrink) for page in pages)
    if encoding.kind == "PDF":
        from inkshield.documents.pdf.album import pdf_of_pictures  # pikepdf would slow the start

        path.write_bytes(pdf_of_pictures(pages, encoding))
    elif encoding.kind == "TIFF":
        with path.open("w+b") as file, TiffImagePlugin.AppendingTiffWriter(file) as tiff:
            for page in pages:
                tiff.write(_tiff(page, encoding))
                tiff.newFrame()
    else:
        (page,) = pages
        path.write_bytes((_jpeg if encoding.kind == "JPEG" else _png)(page, encoding))


def _jpeg(page: Page, encoding: Encoding) -> bytes:
    if page.storage.lossy and not encoding.jpeg_quality:
        return compression.jpeg_within(page, PHOTO_GROWTH * page.storage.size)
    return compression.jpeg(page, encoding.jpeg_quality or compression.DEFAULT_JPEG_QUALITY)


def _lossless_image(page: Page, encoding: Encoding) -> Image.Image:
    few = page.storage.few_colours and not encoding.lossless
    return compression.smallest_image(page) if few else compression.full_image(page)


def _png(page: Page, encoding: Encoding) -> bytes:
    chunks = PngImagePlugin.PngInfo()
    for name, data in page.colour_chunks.items():
        chunks.add(name, data)
    image = _lossless_image(page, encoding)
    return compression.encoded(image, "PNG", page, pnginfo=chunks, compress_level=ZLIB_LEVEL)


def _tiff(page: Page, encoding: Encoding) -> bytes:
    quality = encoding.jpeg_quality or TIFF_JPEG_QUALITY * (page.storage.lossy and not encoding.lossless)
    if quality:
        image = Image.fromarray(page.look)
        image = image.convert("YCbCr") if image.mode == "RGB" else image
        return compression.encoded(image, "TIFF", page, compression="jpeg", quality=quality)
    image = _lossless_image(page, encoding)
    options: dict[str, Any] = {"compression": "group4" if image.mode == "1" else "tiff_adobe_deflate"}
    if image.mode in ("L", "RGB"):
        options["tiffinfo"] = {TiffImagePlugin.PREDICTOR: 2}
    return compression.encoded(image, "TIFF", page, **options)
