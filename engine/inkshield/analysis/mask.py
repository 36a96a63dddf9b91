"""The stroke-edge mask of Eq. 3-4."""

from __future__ import annotations

import cv2
import numpy as np

FOREGROUND = 0.08  # the paper's threshold of 0.92, as a share of ink
SOBEL_THRESHOLD = 0.12
PAPER_WORD_HEIGHT = 64  # the size for which the paper's radii are one pixel


def edge_mask(ink: np.ndarray, height: float = PAPER_WORD_HEIGHT) -> np.ndarray:
    """Booleans: one word's ink near a stroke's edge. Takes its 8-bit ink (paper 0) and height in pixels."""
    near = np.ones((2 * max(1, round(height / PAPER_WORD_HEIGHT)) + 1,) * 2, np.uint8)
    foreground = (ink > 255 * FOREGROUND).view(np.uint8)
    grown = cv2.dilate(foreground, near)
    slope = cv2.magnitude(*(cv2.Sobel(ink, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1)))
    edges = (grown - cv2.erode(foreground, near)) | (grown & (slope > SOBEL_THRESHOLD * slope.max()))
    return np.logical_and(foreground, cv2.dilate(edges, near))
