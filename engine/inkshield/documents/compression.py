"""Compresses a changed page the way that its source was compressed, so that the copy has about its size."""

from __future__ import annotations

import io
from bisect import bisect_right
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

from inkshield.documents.page import Page, Storage, changed_pixels

DEFAULT_JPEG_QUALITY = 92
QUALITIES = range(30, 96, 5)  # below these, writing gets hard to read
FULL_COLOUR_FROM = 90  # at lower qualities, colour is stored at half size
SURVIVING_SHARE = 0.005  # of the changed pixels


def jpeg_storage(image: Image.Image, size: int) -> Storage:
    tables = image.quantization if isinstance(image, JpegImagePlugin.JpegImageFile) else {}
    sampling = JpegImagePlugin.get_sampling(image)
    return Storage(size, lossy=True, tables=tuple(map(tuple, tables.values())), subsampling=sampling)


def encoded(image: Image.Image, kind: str, page: Page, **options: Any) -> bytes:
    """In memory, because Pillow's encoders miss a short write to a file, as on a full disk."""
    buffer, kept = io.BytesIO(), {"dpi": page.dpi, "icc_profile": page.profile}
    image.save(buffer, kind, **{key: value for key, value in kept.items() if value}, **options)
    return buffer.getvalue()


def jpeg(page: Page, quality: int) -> bytes:
    return _jpeg(page, quality=quality, subsampling=0 if quality >= FULL_COLOUR_FROM else 2)


def _jpeg(page: Page, **options: Any) -> bytes:
    image = Image.fromarray(page.look)
    try:
        return encoded(image, "JPEG", page, optimize=True, **options)
    except OSError:  # Pillow's buffer for optimising is too small for a very noisy picture
        return encoded(image, "JPEG", page, **options)


def jpeg_within(page: Page, most_bytes: float) -> bytes:
    """At the source's own quality if that fits, else at the best that does, or the lowest."""
    storage = page.storage
    if storage.tables:
        data = _jpeg(page, qtables=list(map(list, storage.tables)), subsampling=storage.subsampling)
        if len(data) <= most_bytes:
            return data
    at = cache(lambda quality: jpeg(page, quality))
    return at(QUALITIES[max(0, bisect_right(QUALITIES, most_bytes, key=lambda q: len(at(q))) - 1)])


def palette_of(pixels: np.ndarray) -> np.ndarray | None:
    """The colours (count, 3) in rising order, if they are few: 256, or 32 greys."""
    if pixels.dtype != np.uint8:
        return None
    counted = Image.fromarray(pixels).getcolors(256 if pixels.ndim == 3 else 32)
    if counted is None:
        return None
    colours = np.array(sorted(colour for _, colour in counted), np.uint8).reshape(len(counted), -1)
    return np.broadcast_to(colours, (len(counted), 3))


def in_own_colours(after: Page, before: Page) -> Page:
    """Keeps a black-and-white or palette scan to its colours, unless that would undo the change."""
    palette = palette_of(before.pixels) if before.alpha is None else None
    changed = changed_pixels(before, after)
    if palette is None or not changed.any():
        return after
    model = Image.new("P", (1, 1))
    model.putpalette(palette.tobytes())
    nearest = Image.fromarray(after.pixels[changed][None]).convert("RGB")
    nearest = nearest.quantize(palette=model, dither=Image.Dither.NONE)
    colours = np.asarray(nearest.convert("RGB" if before.pixels.ndim == 3 else "L"))[0]
    if (colours != before.pixels[changed]).mean() < SURVIVING_SHARE:
        return after
    pixels = before.pixels.copy()
    pixels[changed] = colours
    return replace(after, pixels=pixels)


def full_image(page: Page) -> Image.Image:
    image = Image.fromarray(page.pixels)
    if page.alpha is None:
        return image
    return Image.merge(image.mode + "A", [*image.split(), Image.fromarray(page.alpha)])


def smallest_image(page: Page) -> Image.Image:
    """The page exactly, in the mode that takes the fewest bits."""
    image = full_image(page)
    if page.alpha is not None or page.profile or (palette := palette_of(page.pixels)) is None:
        return image
    if {tuple(colour) for colour in palette.tolist()} == {(0, 0, 0), (255, 255, 255)}:
        return image.convert("1", dither=Image.Dither.NONE)
    if page.pixels.ndim == 2:
        return image
    weights = np.array([1 << 16, 1 << 8, 1], np.int32)
    indexed = Image.fromarray(np.searchsorted(palette @ weights, page.pixels @ weights).astype(np.uint8))
    indexed.putpalette(palette.tobytes())
    return indexed
