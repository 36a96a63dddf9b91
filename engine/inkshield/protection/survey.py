"""A rough first look at a smaller copy of a page: how large the writing is, and which way it runs."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.protection.ink import find_ink
from inkshield.protection.levelling import darkness, paper_colour, shrunk, square

SMALLEST_WRITING = 12  # pixels
FEWEST_WORDS_TO_TURN = 3


def survey(look: np.ndarray) -> tuple[float, bool]:
    """The height of a typical word in pixels, and whether the lines run up or down the picture."""
    factor = max(1.0, max(look.shape[:2]) / 1600)
    small = shrunk(look, factor)
    guess = max(max(small.shape[:2]) / 40, min(*small.shape[:2], 40))
    height, sideways = _measure(small, guess)
    if height > 1.5 * guess:  # large letters were taken for rules and shadows
        height, sideways = _measure(small, height)
    return max(SMALLEST_WRITING, height * factor), sideways


def _measure(look: np.ndarray, guess: float) -> tuple[float, bool]:
    paper = paper_colour(look, guess)
    dark = darkness(look, paper)
    ink = find_ink(dark, paper, guess)
    if not ink.any():
        return guess, False
    cores = ink & (dark > 0.5 * np.median(dark[ink]))  # faint fringes join lines together
    # Ink votes by its darkness and by the whiteness of its ground, so what lies around the sheet hardly does.
    whiteness = paper[cores].reshape(np.count_nonzero(cores), -1).min(1) / 255
    votes = dark[cores] ** 2.0 * whiteness**4

    def marks(gap: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(cores.view(np.uint8), square(gap)))
        weights = np.bincount(labels[cores], votes, len(stats))[1:] + 1e-9
        if len(weights) > 8:  # nor does one blot outvote the writing
            weights = np.minimum(weights, np.sort(weights)[-3])
        return stats[1:, 2], stats[1:, 3], weights

    widths, heights, weights = marks(guess / 14)
    size = np.quantile(np.minimum(widths, heights), 0.5, weights=weights, method="inverted_cdf")
    across, down, shares = marks(0.4 * size)  # whole words, which are long in the direction of the lines
    lean = np.average(np.log(across / down).clip(-0.7, 0.7), weights=shares)
    sideways = bool(lean < -0.15 and len(shares) >= FEWEST_WORDS_TO_TURN)
    if sideways:
        widths, heights = heights, widths
    sizes = np.minimum(heights, 2.5 * widths)  # so that an edge or a margin line doesn't count as tall
    # Joined or not, a word is as high as its taller pieces and a little more.
    return float(1.1 * np.quantile(sizes, 0.6, weights=weights, method="inverted_cdf")), sideways
