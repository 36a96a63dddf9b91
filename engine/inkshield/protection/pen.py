"""The change that a whole page shares, as if it had been written with another pen.

A change that differs from word to word averages out for a forger who takes several; this one doesn't.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inkshield.mimicry.crops import dark_pixels, to_height

# A stroke's width, in pixels of a word 64 px high, and its darkness.
USUAL = (4.1, 0.6)  # a page moves toward this and past it, where the most other writers are
FAINT = (2.8, 0.45)  # a word under this never gets finer or paler, whatever the rest of its page does
STRAY = (0.2, 0.35)  # over this darkness, darkening sets in: fainter marks are show-through or grain


def stroke_width(word: np.ndarray) -> float:
    """Twice the ink's area over its outline."""
    ink = dark_pixels(to_height(word))
    padded = np.pad(ink.astype(np.float32), 1)
    return float(2 * ink.sum() / (np.hypot(*np.gradient(padded)).sum() + 1e-6))


def other_pens(words: Sequence[np.ndarray]) -> np.ndarray:
    """(words, 2): how far each gets bolder, and darker, from -1 to 1. Takes 8-bit grey words on white."""
    measures = np.array([(stroke_width(word), 1 - np.percentile(word, 3) / 255) for word in words])
    sizes = [word.size for word in words]  # so that dots and stray marks hardly count
    page = np.quantile(measures, 0.5, axis=0, weights=sizes, method="inverted_cdf")
    pens = np.where((page < USUAL) | (measures < FAINT), 1, -1).astype(np.float32)
    if page[1] > STRAY[1]:  # or all of the page is faint pencil
        pens[:, 1] *= np.interp(measures[:, 1], STRAY, (0, 1))
    return pens
