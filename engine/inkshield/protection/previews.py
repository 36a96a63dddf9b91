"""Pictures for the window, as 8-bit arrays."""

from __future__ import annotations

import io

import cv2
import numpy as np
from PIL import Image, ImageCms

from inkshield.documents.page import Page, shrunk, to_grey
from inkshield.documents.reading import Document

AMPLIFICATION = 4


def on_screen(page: Page) -> np.ndarray:
    """The page in sRGB."""
    if not page.profile:
        return page.look
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(page.profile))
        shown = ImageCms.profileToProfile(
            Image.fromarray(page.look), profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (OSError, ImageCms.PyCMSError):  # viewers, too, ignore a broken profile
        return page.look
    return np.asarray(shown)


def _rgb(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def fill_bgra(target: np.ndarray, pixels: np.ndarray) -> None:
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_RGB2BGRA, target)


def masked(pixels: np.ndarray, mask: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    """The page paled, with the mask in colour over it."""
    shown = _rgb(cv2.convertScaleAbs(pixels, alpha=0.65, beta=89))
    shown[mask] = colour
    return shown


def amplified(clean: Page, protected: Page) -> np.ndarray:
    """White where nothing changed, blue where the page is darker, and orange where it is lighter."""
    change = cv2.addWeighted(
        to_grey(protected.look), AMPLIFICATION / 2, to_grey(clean.look), -AMPLIFICATION / 2, 128
    )
    stops = np.array([(20, 70, 190), (255, 255, 255), (225, 95, 0)])
    colours = np.stack([np.interp(np.arange(256), (0, 128, 255), channel) for channel in stops.T], 1)
    return cv2.LUT(_rgb(change), colours[:, None].astype(np.uint8))


def thumbnail(document: Document, index: int, side: int) -> np.ndarray:
    page = document.glimpse(index, 2 * side)
    return on_screen(Page(shrunk(page.look, max(page.size) / side), profile=page.profile))


def at_size(page: Page, size: tuple[int, int]) -> Page:
    """A copy that was shrunk to fit, enlarged to lie over its original."""
    if page.size == size:
        return page
    return Page(cv2.resize(page.look, size, interpolation=cv2.INTER_CUBIC), profile=page.profile)


def pyramid(pixels: np.ndarray) -> list[np.ndarray]:
    """Full size, half size and so on, so that drawing a page small is quick and keeps thin strokes."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) > 500:
        levels.append(shrunk(levels[-1], 2))
    return levels
