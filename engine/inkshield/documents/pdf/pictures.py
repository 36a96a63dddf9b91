"""Pictures inside a PDF: how one was stored, what it holds, and new ones stored likewise."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name, Stream
from PIL import Image, TiffImagePlugin

from inkshield.documents import compression
from inkshield.documents.encoding import Encoding
from inkshield.documents.page import Page, Storage, shrunk, to_grey
from inkshield.documents.pdf.rendering import drawn_without_text

SCAN_GROWTH = 1.8  # leaves room for the rest of the file within twice its size
SMALL_PICTURE = 8_000  # bytes; not worth any loss
LARGEST_LOOK = 4_000  # pixels a side
STROKE_CONTRAST = 40


def header(picture: Any) -> Any:
    """The dictionary of a stream, or of an inline image."""
    return picture.obj if isinstance(picture, pikepdf.PdfInlineImage) else picture


def planes(picture: Any) -> list[Any]:
    """The picture, then its mask if that is a picture too."""
    masks = (header(picture).get(key) for key in ("/SMask", "/Mask"))
    return [picture, *(mask for mask in masks if isinstance(mask, Stream))]


def size_of(picture: Any) -> tuple[int, int]:
    """In pixels, of the finest plane."""
    return max((int(header(plane).Width), int(header(plane).Height)) for plane in planes(picture))


def is_masked(picture: Any) -> bool:
    return any(
        header(picture).get(key) not in (None, False, 0)
        for key in ("/SMask", "/Mask", "/ImageMask", "/SMaskInData")
    )


def is_stencil(picture: Any) -> bool:
    """Whether a one-bit mask cuts it out, as in a layered scan."""
    return is_masked(picture) and int(header(planes(picture)[-1]).get("/BitsPerComponent", 1)) == 1


def storage_of(pictures: list[Any]) -> Storage:
    """Of pictures that become one. The first sets the kind."""
    parts = [plane for picture in pictures for plane in planes(picture)]
    size = sum(len(part.read_raw_bytes() if isinstance(part, Stream) else part.unparse()) for part in parts)
    filters = header(pictures[0]).get("/Filter")
    filters = list(filters) if isinstance(filters, Array) else [filters]
    if filters == [Name.DCTDecode] and isinstance(pictures[0], Stream):
        with Image.open(io.BytesIO(pictures[0].read_raw_bytes()), formats=["JPEG"]) as image:
            return compression.jpeg_storage(image, size)
    lossy = Name.DCTDecode in filters or Name.JPXDecode in filters
    return Storage(size, lossy=lossy, few_colours=not lossy)


def unmasked(picture: Any) -> Iterator[Page]:
    """All that a picture holds: its pixels with nothing hidden, then its mask's."""
    for plane in planes(picture):
        size = np.array([int(header(plane).Width), int(header(plane).Height)])
        width, height = np.maximum(1, size // max(1, size.max() / LARGEST_LOOK)).astype(int).tolist()
        with pikepdf.new() as pdf:
            page = pdf.add_blank_page(page_size=(100, 100))
            if isinstance(plane, Stream):
                page.Resources, paint = Dictionary(XObject=Dictionary(X=pdf.copy_foreign(plane))), b"/X Do"
                for key in {"/SMask", "/Mask", "/OC", "/SMaskInData"} & page.Resources.XObject.X.keys():
                    del page.Resources.XObject.X[key]
            else:
                paint = plane.unparse()
            page.Contents = pdf.make_stream(b"100 0 0 100 0 0 cm " + paint)
            yield Page(drawn_without_text(pdf_bytes(pdf), (width, height)))


def pdf_bytes(pdf: pikepdf.Pdf, **options: Any) -> bytes:
    pdf.save(buffer := io.BytesIO(), deterministic_id=True, fix_metadata_version=False, **options)
    return buffer.getvalue()


def new_picture(pdf: pikepdf.Pdf, page: Page, encoding: Encoding, fit: bool = True) -> Stream:
    """Compressed like `page.storage`. With `fit`, lossily too if it would otherwise outgrow its source."""
    storage = page.storage
    most = max(SCAN_GROWTH * storage.size, SMALL_PICTURE)
    plain = replace(page, pixels=page.look, alpha=None, dpi=None, profile=None)
    if encoding.jpeg_quality and not (
        storage.few_colours and compression.palette_of(plain.pixels) is not None
    ):
        picture = _jpeg_picture(pdf, plain, compression.jpeg(plain, encoding.jpeg_quality))
    elif storage.lossy and not encoding.lossless:
        picture = _jpeg_picture(
            pdf, plain, compression.jpeg_within(plain, most if fit else 1.5 * storage.size)
        )
    else:
        picture = lossless_picture(pdf, plain.pixels)
        size = len(picture.read_raw_bytes())
        if fit and storage.size and size > most and not encoding.lossless:
            data = compression.jpeg_within(plain, most)
            picture = _jpeg_picture(pdf, plain, data) if len(data) < size else picture
    if page.profile and picture.ColorSpace in (Name.DeviceRGB, Name.DeviceGray):
        channels = 3 if picture.ColorSpace == Name.DeviceRGB else 1
        if channels == np.atleast_3d(plain.pixels).shape[2]:
            picture.ColorSpace = Array([Name.ICCBased, pdf.make_stream(page.profile, N=channels)])
    return picture


def _picture(pdf: pikepdf.Pdf, data: bytes, size: tuple[int, int], **entries: Any) -> Stream:
    return pdf.make_stream(
        data, Type=Name.XObject, Subtype=Name.Image, Width=size[0], Height=size[1], **entries
    )


def _jpeg_picture(pdf: pikepdf.Pdf, page: Page, data: bytes) -> Stream:
    colours = Name.DeviceGray if page.pixels.ndim == 2 else Name.DeviceRGB
    return _picture(pdf, data, page.size, BitsPerComponent=8, ColorSpace=colours, Filter=Name.DCTDecode)


def lossless_picture(pdf: pikepdf.Pdf, pixels: np.ndarray) -> Stream:
    """PDF reads a PNG's compressed data and a fax's as they are, so Pillow does the work."""
    image = compression.smallest_image(page := Page(pixels))
    data, bits = _png_data(compression.encoded(image, "PNG", page))
    colours: Any = Name.DeviceRGB if image.mode == "RGB" else Name.DeviceGray
    if image.mode == "P":
        palette = bytes(image.getpalette() or ())
        colours = Array([Name.Indexed, Name.DeviceRGB, len(palette) // 3 - 1, palette])
    how = Dictionary(Predictor=15, Colors=len(image.getbands()), BitsPerComponent=bits, Columns=image.width)
    decoder = Name.FlateDecode
    if image.mode == "1" and len(fax := _fax_data(image)) < len(data):
        how = Dictionary(K=-1, Columns=image.width, Rows=image.height, BlackIs1=True)
        data, decoder = fax, Name.CCITTFaxDecode
    return _picture(
        pdf, data, image.size, BitsPerComponent=bits, ColorSpace=colours, Filter=decoder, DecodeParms=how
    )


def _png_data(png: bytes) -> tuple[bytes, int]:
    """The compressed pixels, and their bits a sample."""
    place, parts = 8, []
    while place < len(png):
        length, name = struct.unpack_from(">I4s", png, place)
        parts += [png[place + 8 : place + 8 + length]] * (name == b"IDAT")
        place += length + 12
    return b"".join(parts), png[24]


def _fax_data(image: Image.Image) -> bytes:
    image.save(buffer := io.BytesIO(), "TIFF", compression="group4", strip_size=2**30)
    tags = TiffImagePlugin.TiffImageFile(io.BytesIO(buffer.getvalue())).tag_v2
    (start,), (length,) = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
    return buffer.getvalue()[start : start + length]


def layered_picture(pdf: pikepdf.Pdf, page: Page) -> Stream:
    """As office scanners store a page: coarse paper, and coarse ink cut out by a sharp one-bit mask."""
    pixels, grey = page.look, to_grey(page.look)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8))
    darkness = cv2.subtract(paper, grey)
    strokes = (darkness > STROKE_CONTRAST) & (darkness > cv2.dilate(darkness, np.ones((7, 7), np.uint8)) // 2)
    near = cv2.dilate(strokes.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    layers = Page(_spread(pixels, ~near, 2)), Page(_spread(pixels, strokes, 6))
    ground, ink = (_jpeg_picture(pdf, layer, compression.jpeg(layer, 50)) for layer in layers)
    ink.Mask = lossless_picture(pdf, np.where(strokes, 0, 255).astype(np.uint8))
    if ink.Mask.BitsPerComponent == 1:
        ink.Mask.ImageMask = True
        del ink.Mask.ColorSpace
    resources = Dictionary(XObject=Dictionary(Ground=ground, Ink=ink))
    paint = b"/Ground Do /Ink Do" if "/ImageMask" in ink.Mask else b"/Ground Do"
    return pdf.make_stream(
        paint, Type=Name.XObject, Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources
    )


def _spread(pixels: np.ndarray, known: np.ndarray, factor: int) -> np.ndarray:
    """That many times smaller, with the known pixels' colours spread smoothly over the rest."""
    weights = np.atleast_3d(shrunk(known.view(np.uint8) * np.uint8(255), factor)).astype(np.float32) / 255
    sums = np.atleast_3d(shrunk(cv2.bitwise_and(pixels, pixels, mask=known.view(np.uint8)), factor)).astype(
        np.float32
    )
    mean = sums.sum((0, 1)) / max(float(weights.sum()), 1e-6)
    wide_sums, wide_weights = (np.atleast_3d(cv2.blur(own, (15, 15))) for own in (sums, weights))
    around = (wide_sums + 0.01 * mean) / (wide_weights + 0.01)
    colours = ((sums + 0.05 * around) / (weights + 0.05)).clip(0, 255).round().astype(np.uint8)
    return colours if pixels.ndim == 3 else colours[..., 0]
