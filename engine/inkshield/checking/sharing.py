"""What posting a page commonly does to it."""

from __future__ import annotations

import cv2
import numpy as np


def recompressed(pixels: np.ndarray, quality: int = 75) -> np.ndarray:
    """8-bit grey or RGB, after JPEG."""
    flipped = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    encoded = cv2.imencode(".jpg", flipped, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(
        cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB if pixels.ndim == 3 else cv2.IMREAD_GRAYSCALE)
    )


def shrunk_by_a_chat_app(pixels: np.ndarray) -> np.ndarray:
    """Halved and recompressed, then back at full size so that boxes still fit."""
    height, width = pixels.shape[:2]
    half = cv2.resize(pixels, (-(-width // 2), -(-height // 2)), interpolation=cv2.INTER_AREA)
    return cv2.resize(recompressed(half), (width, height), interpolation=cv2.INTER_LINEAR)
