"""A page's pixels, upright, and the little else that a copy keeps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import cv2
import numpy as np

MAX_PIXELS = 200_000_000
MAX_SIDE = 32_000
MAX_PAGES = 2_000


class Unreadable(Exception):
    """A reader's reason for refusing a file; `open_document` adds the file's name."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise Unreadable(
            f"a page is {width:,} x {height:,} pixels; "
            f"the limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        )


def eight_bit(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def turned(image: np.ndarray, turns: int) -> np.ndarray:
    """By quarter turns anticlockwise."""
    if turns % 4 == 0:
        return image
    how = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[turns % 4 - 1]
    return cv2.rotate(image.view(np.uint8) if image.dtype == bool else image, how).view(image.dtype)


def shrunk(image: np.ndarray, factor: float) -> np.ndarray:
    """With sides that many times shorter."""
    if factor <= 1:
        return image
    size = (max(1, round(image.shape[1] / factor)), max(1, round(image.shape[0] / factor)))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def changed_pixels(before: Page, after: Page) -> np.ndarray:
    """Booleans (height, width)."""
    difference = cv2.absdiff(before.pixels, after.pixels)
    changed = (reduce(cv2.max, cv2.split(difference)) if difference.ndim == 3 else difference) > 0
    return changed if before.alpha is None else changed | (before.alpha != after.alpha)


def on_pages(indices: Sequence[int]) -> str:
    """Such as "on pages 1, 3", from indices that start at 0."""
    return f"on page{'s' * (len(indices) > 1)} {', '.join(str(index + 1) for index in indices)}"


@dataclass(frozen=True)
class Storage:
    """How a page was compressed in its file."""

    size: int = 0  # bytes
    lossy: bool = False
    few_colours: bool = False  # it may be black and white, or have a palette
    tables: tuple[tuple[int, ...], ...] = ()  # a JPEG's quantisation
    subsampling: int = -1  # likewise, as Pillow numbers it


@dataclass(frozen=True, eq=False)
class Page:
    pixels: np.ndarray  # (height, width) grey of 8 or 16 bits, or (height, width, 3) RGB of 8
    alpha: np.ndarray | None = None
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None  # ICC
    colour_chunks: dict[bytes, bytes] = field(default_factory=dict)  # a PNG's gamma and primaries
    storage: Storage = field(default_factory=Storage)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def turned(self, turns: int) -> Page:
        if turns % 4 == 0:
            return self
        alpha = None if self.alpha is None else turned(self.alpha, turns)
        dpi = (self.dpi[1], self.dpi[0]) if self.dpi and turns % 2 else self.dpi
        return replace(self, pixels=turned(self.pixels, turns), alpha=alpha, dpi=dpi)

    def with_pixels_of(self, other: Page, where: np.ndarray) -> Page:
        """For opaque pages of one size. If either is in colour, so is the result."""
        pixels = np.where(where[..., None], np.atleast_3d(other.pixels), np.atleast_3d(self.pixels))
        return replace(self, pixels=pixels if pixels.shape[2] == 3 else pixels[..., 0])

    def shrunk(self, factor: float) -> Page:
        """With sides that many times fewer pixels, and as many inches."""
        if factor <= 1:
            return self
        alpha = None if self.alpha is None else shrunk(self.alpha, factor)
        dpi = self.dpi and (self.dpi[0] / factor, self.dpi[1] / factor)
        return replace(self, pixels=shrunk(self.pixels, factor), alpha=alpha, dpi=dpi)

    @cached_property
    def backdrop(self) -> int:
        """The grey behind transparent parts: white, unless all that there is to see is white too."""
        if self.alpha is None:
            return 255
        shown = to_grey(self.pixels)[self.alpha > 127]
        return (
            0 if shown.size and np.percentile(shown, 0.1) > 200 and shown.size < self.alpha.size / 2 else 255
        )

    @cached_property
    def look(self) -> np.ndarray:
        """What a viewer shows, in 8 bits: grey or RGB."""
        if self.alpha is None:
            return eight_bit(self.pixels)
        cover = self.alpha.astype(np.float32) / 255
        return cv2.blendLinear(self.pixels, np.full_like(self.pixels, self.backdrop), cover, 1 - cover)
