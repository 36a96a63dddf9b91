"""A new PDF with one picture on each page."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pikepdf
from pikepdf import Dictionary

from inkshield.documents.encoding import Encoding
from inkshield.documents.page import Page
from inkshield.documents.pdf.pictures import new_picture, pdf_bytes

A4_LENGTH, LONGEST_SHEET = 842, 1250  # points; A3 and tabloid are shorter than the second
CAMERA_DPI = 100  # cameras claim 72 or 96, which says nothing about the sheet


def pdf_of_pictures(pages: Iterable[Page], encoding: Encoding) -> bytes:
    with pikepdf.new() as pdf:
        for page in pages:
            points = np.divide(page.size, page.dpi or (72, 72)) * 72
            if points.max() > LONGEST_SHEET and max(page.dpi or [72]) * encoding.shrink < CAMERA_DPI:
                points *= A4_LENGTH / points.max()
            width, height = points.round(4).tolist()
            sheet = pdf.add_blank_page()
            sheet.MediaBox = pikepdf.Array([0, 0, width, height])
            sheet.Resources = Dictionary(XObject=Dictionary(Page=new_picture(pdf, page, encoding, fit=False)))
            sheet.Contents = pdf.make_stream(f"q {width:f} 0 0 {height:f} 0 0 cm /Page Do Q".encode())
        return pdf_bytes(pdf)
