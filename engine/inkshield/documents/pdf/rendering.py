"""Draws a PDF's pages as pictures: a scan on its own pixels, anything else at 300 dpi."""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from inkshield.documents.page import Page, Unreadable, check_size
from inkshield.documents.pdf.geometry import OWN_SIZE_WITHIN, matrix_of, pixel_for_pixel

VECTOR_DPI = 300
VECTOR_PIXELS = 36_000_000  # posters get fewer dots an inch
SHARP_DPI = 149  # a scan this fine also does for what is drawn over it
SCAN_SHARE, LARGE_SHARE = 0.4, 0.1  # of the page's area
TYPED_NOTES = {
    getattr(raw, f"FPDF_ANNOT_{name}")
    for name in ("LINK", "TEXT", "POPUP", "FREETEXT", "HIGHLIGHT", "UNDERLINE", "SQUIGGLY", "STRIKEOUT")
} | {raw.FPDF_ANNOT_FILEATTACHMENT}
TYPED_FIELDS = {raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}

Size = tuple[int, int]
_LOCK = threading.RLock()  # PDFium allows one thread at a time, even across documents


class PdfPages:
    usual_suffix = ".pdf"

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 65_536))
            if b"%%EOF" not in file.read():  # PDFium would show the pages that are left without a word
                raise Unreadable("the file is truncated")
        with _LOCK:
            try:
                self._pdf = _opened(path.absolute())  # or a leading ~ is taken for someone's home
            except pdfium.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise Unreadable("the PDF is encrypted; save a copy without its password") from error
                raise
            self._count = len(self._pdf)
            self.maker: str = self._pdf.get_metadata_value("Producer")
            self.is_signed: bool = any(
                raw.FPDFSignatureObj_GetContents(raw.FPDF_GetSignatureObject(self._pdf, index), None, 0)
                for index in range(raw.FPDF_GetSignatureCount(self._pdf))
            )
        self._objects: pikepdf.Pdf | None = None  # for what PDFium doesn't tell
        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            self._objects = pikepdf.open(path)

    def __len__(self) -> int:
        return self._count

    def page(self, index: int, size: Size | None = None, text: bool = True, notes: bool = True) -> Page:
        """`text` is what is set in fonts, and `notes` are typed comments and form fields."""
        unit, masks = self._unit_and_masks(index)
        with _LOCK, closing(self._pdf[index]) as page:
            inches = np.array(page.get_size()) * unit / 72
            across, down = inches * _dpi(page, unit, masks)
            size = size or (max(1, round(across)), max(1, round(down)))
            pixels = _drawn(page, size, text, notes, masks)
        return Page(pixels, dpi=(float(size[0] / inches[0]), float(size[1] / inches[1])))

    def glimpse(self, index: int, side: int) -> Page:
        with _LOCK:
            points = self._pdf.get_page_size(index)
        width, height = (max(1, round(side * own / max(points))) for own in points)
        return self.page(index, (width, height))

    def _unit_and_masks(self, index: int) -> tuple[float, dict[Size, Size]]:
        """The points to one of the page's units, and the size of each picture's mask by the picture's."""
        unit, masks = 1.0, {}
        with suppress(pikepdf.PdfError, IndexError, TypeError, ValueError, AttributeError):
            page = self._objects.pages[index]  # type: ignore[union-attr]
            unit = min(75_000, max(1e-3, float(page.get("/UserUnit", 1))))
            for picture in page.get_images().values():
                if isinstance(mask := picture.get("/SMask", picture.get("/Mask")), pikepdf.Stream):
                    masks[int(picture.Width), int(picture.Height)] = int(mask.Width), int(mask.Height)
        return unit, masks

    def close(self) -> None:
        if self._objects:
            self._objects.close()
        with _LOCK:
            self._pdf.close()


def drawn_without_text(data: bytes, size: Size) -> np.ndarray:
    """The first page of a PDF in memory."""
    with _LOCK, closing(_opened(data)) as pdf, closing(pdf[0]) as page:
        return _drawn(page, size, text=False, notes=False, masks={})


def _opened(source: Path | bytes) -> pdfium.PdfDocument:
    pdf = pdfium.PdfDocument(source)
    pdf.init_forms()  # or filled-in fields come out blank
    if pdf.formenv:
        raw.FPDF_RemoveFormFieldHighlight(pdf.formenv)
    return pdf


def _drawn(page: pdfium.PdfPage, size: Size, text: bool, notes: bool, masks: dict[Size, Size]) -> np.ndarray:
    check_size(*size)
    _align_scans(page, size, masks)
    if not text:
        for part in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT]):
            if _is_typeface(raw.FPDFTextObj_GetFont(part)):
                raw.FPDFTextObj_SetTextRenderMode(part, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    with closing(pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR, rev_byteorder=True)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        arguments = bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        with _typed_notes(page, shown=notes):
            raw.FPDF_RenderPageBitmap(*arguments)
            if page.formenv:
                raw.FPDF_FFLDraw(page.formenv, *arguments)
        pixels: np.ndarray = bitmap.to_numpy()
        is_grey = all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
        return (pixels[..., 0] if is_grey else pixels).copy()


def _align_scans(page: pdfium.PdfPage, size: Size, masks: dict[Size, Size]) -> None:
    scale = np.divide(size, page.get_size())[:: -1 if page.get_rotation() in (90, 270) else 1]
    for part in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        own, drawn = np.array(_finest_size(part, masks)), np.linalg.norm(_sides(part) * scale, axis=1)
        if (abs(drawn - own) < OWN_SIZE_WITHIN).all() and own.min() > 2:
            aligned = pixel_for_pixel(drawn, own) @ matrix_of(part.get_matrix().get())
            part.set_matrix(pdfium.PdfMatrix(*aligned[:, :2].ravel().tolist()))


def _finest_size(picture: pdfium.PdfImage, masks: dict[Size, Size]) -> Size:
    """A layered scan keeps its strokes in a mask that is finer than the picture."""
    size: Size = picture.get_px_size()
    return max(size, masks.get(size, size))


def _is_typeface(font: object) -> bool:
    """A Type 3 font has no font file. Its glyphs are drawings, and so may be anything."""
    length = ctypes.c_size_t()
    return bool(raw.FPDFFont_GetFontData(font, None, 0, length) and length.value)


@contextmanager
def _typed_notes(page: pdfium.PdfPage, shown: bool) -> Iterator[None]:
    notes = [] if shown else [raw.FPDFPage_GetAnnot(page, n) for n in range(raw.FPDFPage_GetAnnotCount(page))]
    flags = [raw.FPDFAnnot_GetFlags(note) for note in notes]
    for note in notes:
        field = raw.FPDFAnnot_GetFormFieldType(page.formenv, note) if page.formenv else None
        if raw.FPDFAnnot_GetSubtype(note) in TYPED_NOTES or field in TYPED_FIELDS:
            raw.FPDFAnnot_SetFlags(note, raw.FPDF_ANNOT_FLAG_HIDDEN)
    try:
        yield
    finally:
        for note, own in zip(notes, flags, strict=True):
            raw.FPDFAnnot_SetFlags(note, own)
            raw.FPDFPage_CloseAnnot(note)


def _dpi(page: pdfium.PdfPage, unit: float, masks: dict[Size, Size]) -> np.ndarray:
    """Across and down. A scan's own resolution, raised if it is coarse and anything is drawn over it."""
    area = math.prod(page.get_size())
    scan, finest, drawn = np.zeros(2), 0.0, raw.FPDFPage_GetAnnotCount(page) > 0
    for part in page.get_objects():
        if part.type == raw.FPDF_PAGEOBJ_IMAGE:
            size = _finest_size(part, masks)
            check_size(*size)
            sides = _sides(part)
            share = abs(np.linalg.det(sides)) / area
            if share > LARGE_SHARE:
                dpi = size / np.linalg.norm(sides, axis=1) * 72 / unit
                sideways = (abs(sides[0, 1]) > abs(sides[0, 0])) != (page.get_rotation() in (90, 270))
                finest = max(finest, dpi.min())
                if share > SCAN_SHARE and dpi.max() < 4 * dpi.min() and dpi.prod() > scan.prod():
                    scan = dpi[::-1] if sideways else dpi
            drawn |= share <= SCAN_SHARE
        elif part.type == raw.FPDF_PAGEOBJ_TEXT:
            drawn |= raw.FPDFTextObj_GetTextRenderMode(part) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        else:
            drawn |= part.type != raw.FPDF_PAGEOBJ_FORM
    if scan.any() and (scan.max() >= SHARP_DPI or not drawn):
        return scan
    return np.maximum(scan, min(max(VECTOR_DPI, finest), 72 / unit * math.sqrt(VECTOR_PIXELS / area)))


def _sides(picture: pdfium.PdfObject) -> np.ndarray:
    """The vectors along its width and its height, as rows, in the page's units."""
    sides, holder = np.eye(2), picture
    while holder is not None:
        sides, holder = sides @ np.reshape(holder.get_matrix().get()[:4], (2, 2)), holder.container
    return sides
