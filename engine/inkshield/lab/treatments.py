"""What may happen to a word between the saved file and the forger's generator."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from inkshield.mimicry.crops import binarised, dark_pixels, in_one_grey, levelled, resized, to_height
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.protection.pen import stroke_width
from inkshield.protection.sharing import halved, recompressed

FINER = 4
REDRAWN_WIDTH = 4.5  # pixels


def denoised(grey: np.ndarray) -> np.ndarray:
    """Noise to drown the change, then a filter to take the noise out."""
    noisy = grey + np.random.default_rng(0).normal(0, 12, grey.shape)
    return cv2.fastNlMeansDenoising(noisy.clip(0, 255).astype(np.uint8), None, 14, 5, 11)


def redrawn(word: np.ndarray) -> np.ndarray:
    """Binarised, with the strokes brought to one width: what a forger who knew of the other pen would do."""
    ink, small = dark_pixels(to_height(word, FINER * WORD_HEIGHT)), to_height(word)
    inside, outside = (cv2.distanceTransform(own, cv2.DIST_L2, 5) for own in (ink, 1 - ink))
    kept = inside - outside > FINER * (stroke_width(word) - REDRAWN_WIDTH) / 2
    return in_one_grey(resized(kept.astype(np.float32), *small.shape[::-1]))


TREATMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as saved": lambda grey: grey,
    "JPEG 75": recompressed,
    "halved": halved,
    "blurred": lambda grey: cv2.GaussianBlur(grey, (0, 0), 1),
    "denoised": denoised,
    "levelled": levelled,
    "binarised": binarised,
    "redrawn": redrawn,
}
# These discard the ink's tone, so the galleries get them too.
PEN_BLIND = ("levelled", "binarised", "redrawn")
