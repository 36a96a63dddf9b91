"""Levels the paper: how much darker each pixel is than the paper around it, whatever the light."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.documents.page import to_grey

DIMMEST_PAPER = 70  # dividing by less turns sensor noise into ink


def shrunk(image: np.ndarray, factor: float, how: int = cv2.INTER_AREA) -> np.ndarray:
    if factor <= 1:
        return image
    size = (max(1, round(image.shape[1] / factor)), max(1, round(image.shape[0] / factor)))
    return cv2.resize(image, size, interpolation=how)


def enlarged(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (like.shape[1], like.shape[0]), interpolation=cv2.INTER_LINEAR)


def disc(radius: int) -> np.ndarray:
    """Radius 1 is the paper's 3 x 3 square."""
    return cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE if radius > 1 else cv2.MORPH_RECT, (2 * radius + 1,) * 2
    )


def square(side: float) -> np.ndarray:
    return np.ones((round(side) | 1,) * 2, np.uint8)


def dark_grounds(look: np.ndarray) -> np.ndarray | None:
    """A coarse map of where writing is light on dark, as on a blackboard; None if it is nowhere.

    Strokes are the thin things that stand out from the local median, and each dark area has its own vote.
    """
    grey = to_grey(shrunk(look, max(look.shape[:2]) / 1200))
    around = cv2.medianBlur(grey, 41)
    count, labels = cv2.connectedComponents((around < 128).view(np.uint8))
    lighter, darker = (
        np.bincount(labels[cv2.subtract(*pair) > 40], minlength=count)
        for pair in ((grey, around), (around, grey))
    )
    chosen = (lighter > 3 * darker) & (lighter > 100)
    chosen[0] = False
    return chosen[labels.astype(int)] if chosen.any() else None


def dark_on_light(pixels: np.ndarray, grounds: np.ndarray | None) -> np.ndarray:
    """Inverts the dark grounds. Doing it twice gives the page back."""
    if grounds is None:
        return pixels
    where = cv2.resize(grounds.view(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.bitwise_not(pixels, pixels.copy(), where)


def paper_colour(look: np.ndarray, height: float) -> np.ndarray:
    """The page with its strokes filled in. A closing keeps the edges of shadows and of the sheet sharp."""
    widest_stroke = max(9, min(0.6 * height, 60 + 0.15 * height))
    factor = max(1.0, widest_stroke / 13)
    small = shrunk(look, factor)
    if factor < 2:
        small = cv2.GaussianBlur(small, (0, 0), 0.7)  # or the closing would follow the noise's peaks
    side = round(widest_stroke / factor) | 1
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    # Enlarging smears an edge, so lean to its dark side, or that side would pass for a stroke.
    return enlarged(cv2.erode(closed, disc(1)), look)


def darkness(look: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """0 on paper, 255 on black. A pale colour counts by the channel that it darkens most."""
    drop = cv2.subtract(paper, look)
    if drop.ndim == 3:
        red, green, blue = cv2.split(drop)
        drop = cv2.max(to_grey(drop), cv2.convertScaleAbs(cv2.max(cv2.max(red, green), blue), alpha=0.6))
    return cv2.divide(drop, np.maximum(to_grey(paper), DIMMEST_PAPER), scale=255)
