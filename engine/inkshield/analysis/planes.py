"""Any kind of page as floats that can be mixed: 0 to 255, with colours multiplied by their alpha."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from inkshield.analysis.box import Box
from inkshield.documents.page import Page

BACKDROPS = np.array([(255, 255, 255), (0, 0, 0), (150, 150, 150), (90, 140, 200)])


def read_planes(page: Page, box: Box) -> np.ndarray:
    """(height, width, channels): grey or RGB, then alpha if the page has any."""
    planes = np.atleast_3d(page.pixels[box.window]) * np.float32(255 / np.iinfo(page.pixels.dtype).max)
    if page.alpha is None:
        return planes
    alpha = page.alpha[box.window][..., None].astype(np.float32)
    return np.concatenate([planes * (alpha / 255), alpha], 2)


def write_planes(page: Page, box: Box, where: np.ndarray, values: np.ndarray) -> None:
    """Sets the box's pixels that `where` marks to `values` (pixels, channels), in place."""
    values = values.clip(0, 255).astype(np.float32)
    if page.alpha is not None:
        alpha = page.alpha[box.window][where] = np.rint(values[:, -1])
        values = (values[:, :-1] * (255 / np.maximum(values[:, -1:], 1))).clip(0, 255) * (alpha[:, None] > 0)
    np.atleast_3d(page.pixels[box.window])[where] = np.rint(values * (np.iinfo(page.pixels.dtype).max / 255))


def writable(page: Page) -> Page:
    return replace(page, pixels=page.pixels.copy(), alpha=None if page.alpha is None else page.alpha.copy())


def backdrop_of(page: Page) -> np.ndarray | None:
    """For a page that is mostly clear, the RGB backdrop that hides the least of what it holds."""
    if page.alpha is None or (page.alpha > 127).mean() > 0.5 or not (page.alpha > 32).any():
        return None
    colours = np.atleast_3d(page.pixels)[page.alpha > 32]
    colours = colours[:: 1 + len(colours) // 20_000]
    return BACKDROPS[np.argmin([np.mean(abs(colours - own).max(1) < 70) for own in BACKDROPS])]


def shown_on(page: Page, backdrop: np.ndarray | None) -> np.ndarray:
    """The page in 8 bits, grey or RGB. With no backdrop, it is what a viewer shows."""
    if backdrop is None or page.alpha is None:
        return page.look
    pixels = page.pixels if page.pixels.ndim == 3 else cv2.cvtColor(page.pixels, cv2.COLOR_GRAY2RGB)
    cover = page.alpha / np.float32(255)
    return cv2.blendLinear(pixels, np.full_like(pixels, backdrop), cover, 1 - cover)
