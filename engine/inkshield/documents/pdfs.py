"""Reads a PDF as pictures of its pages, so that no layer, image or vector ink survives under them."""

from __future__ import annotations

import math
import threading
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from inkshield.documents.page import Page, Unreadable, check_size

VECTOR_DPI = 300
VECTOR_PIXELS = 36_000_000  # posters get fewer dots an inch

_LOCK = threading.RLock()  # PDFium allows one thread at a time, even across documents


class PdfPages:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 65_536))
            if b"%%EOF" not in file.read():  # PDFium would show the pages that are left without a word
                raise Unreadable("the file is truncated")
        with _LOCK:
            try:
                self._pdf = pdfium.PdfDocument(path)
            except pdfium.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise Unreadable("the PDF is encrypted; save a copy without its password") from error
                raise
            self._pdf.init_forms()  # or filled-in fields come out blank
            self._count = len(self._pdf)
            self.maker: str = self._pdf.get_metadata_value("Producer")

    def __len__(self) -> int:
        return self._count

    def page(self, index: int) -> Page:
        with _LOCK:
            page = self._pdf[index]
            try:
                points = page.get_size()
                width, height = (max(1, round(side * _pixels_per_point(page))) for side in points)
                check_size(width, height)
                # The renderer rounds sizes up, so aim just under the scan's own.
                scale = min((width - 0.01) / points[0], (height - 0.01) / points[1])
                bitmap = page.render(scale, rev_byteorder=True, force_bitmap_format=raw.FPDFBitmap_BGR)
                pixels = bitmap.to_numpy().copy()
                bitmap.close()
            finally:
                page.close()
        if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)):
            pixels = pixels[..., 0].copy()
        return Page(pixels, dpi=(pixels.shape[1] * 72 / points[0], pixels.shape[0] * 72 / points[1]))

    def close(self) -> None:
        with _LOCK:
            self._pdf.close()


def _pixels_per_point(page: pdfium.PdfPage) -> float:
    """A scan's own resolution, raised if anything visible is drawn over it."""
    area = math.prod(page.get_size())
    scan, drawn = 0.0, raw.FPDFPage_GetAnnotCount(page) > 0
    for part in page.get_objects():
        if part.type == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = part.get_px_size()
            check_size(width, height)
            covered, holder = 1.0, part
            while holder is not None:
                a, b, c, d, _, _ = holder.get_matrix().get()
                covered, holder = covered * abs(a * d - b * c), holder.container
            if covered > 0.4 * area:
                # A layered scan keeps its strokes in a mask that is finer than any of its pictures.
                drawn |= bool(scan or raw.FPDFPageObj_HasTransparency(part))
                scan = max(scan, math.sqrt(width * height / covered))
            else:
                drawn = True
        elif part.type == raw.FPDF_PAGEOBJ_TEXT:
            drawn |= raw.FPDFTextObj_GetTextRenderMode(part) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        else:
            drawn |= part.type != raw.FPDF_PAGEOBJ_FORM
    if scan and not drawn:
        return scan
    return max(scan, min(VECTOR_DPI / 72, math.sqrt(VECTOR_PIXELS / area)))
