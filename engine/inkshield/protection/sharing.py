"""What posting a page commonly does to it."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.protection.levelling import enlarged, shrunk


def recompressed(grey: np.ndarray, quality: int = 75) -> np.ndarray:
    encoded = cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))


def halved(grey: np.ndarray) -> np.ndarray:
    """At half the resolution, then back at full size so that boxes still fit."""
    return enlarged(shrunk(grey, 2), grey)
