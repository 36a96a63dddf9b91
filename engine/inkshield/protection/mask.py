"""The stroke-edge mask of Eq. 3-4."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.protection.levelling import disc

SOBEL_THRESHOLD = 0.12
PAPER_WORD_HEIGHT = 64  # the size for which the paper's radii are one pixel


def edge_mask(dark: np.ndarray, ink: np.ndarray, height: float) -> np.ndarray:
    """Ink near a stroke's edge. `ink` is the foreground F, and `height` a typical word's in pixels."""
    near = disc(max(1, round(height / PAPER_WORD_HEIGHT)))
    foreground = ink.view(np.uint8)
    grown = cv2.dilate(foreground, near)
    edges = grown - cv2.erode(foreground, near)
    beside = grown.view(bool)
    if beside.any():
        slope = np.hypot(*(cv2.Sobel(dark, cv2.CV_16S, dx, 1 - dx)[beside] for dx in (0, 1)))
        edges[beside] |= slope > SOBEL_THRESHOLD * slope.max()
    return ink & cv2.dilate(edges, near).view(bool)
