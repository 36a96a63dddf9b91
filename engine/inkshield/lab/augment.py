"""Training views of a word: what cropping, scanning and sharing do to it."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.mimicry.crops import repeated_to, resized, to_height
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.protection.sharing import recompressed

VIEW_WIDTH = 128

# (slant, stretch, ink gamma). Each turns every writer into one more, for a few hundred are too few to
# learn what generally tells hands apart.
HANDS = ((0.0, 1.0, 1.0), (0.3, 1.18, 1.45), (-0.3, 0.85, 0.7))


def softened(word: np.ndarray, height: int) -> np.ndarray:
    """The word as a scan of lower resolution gives it."""
    return resized(to_height(word, height), word.shape[1], word.shape[0])


def training_view(word: np.ndarray, hand: int, rng: np.random.Generator) -> np.ndarray:
    """A random 64 x 128 view, from 0 to 1, of an 8-bit word that is 64 px high."""
    slant, stretch, gamma = HANDS[hand]
    zoom = rng.uniform(0.85, 1.08)
    across = zoom * stretch * rng.uniform(0.96, 1.04)
    width = max(16, round(word.shape[1] * across + abs(slant) * 24))
    linear = np.array([[across, -slant + rng.normal(0, 0.02)], [rng.normal(0, 0.015), zoom]])
    centre = np.array([width / 2, WORD_HEIGHT / 2 + rng.uniform(-3, 3)])
    matrix = np.c_[linear, centre - linear @ (word.shape[1] / 2, WORD_HEIGHT / 2)]
    view = cv2.warpAffine(word, matrix, (width, WORD_HEIGHT), flags=cv2.INTER_CUBIC, borderValue=(255,))
    spare = width - VIEW_WIDTH
    view = repeated_to(view, VIEW_WIDTH, int(rng.integers(spare + 1 if spare >= 0 else width)))
    if rng.random() < 0.65:
        view = softened(view, int(rng.integers(24, 58)))
    if rng.random() < 0.1:
        view = recompressed(view, int(rng.integers(50, 95)))
    white = rng.uniform(235, 255) if rng.random() < 0.2 else 255  # as when the paper is levelled
    tones = np.minimum(np.arange(256) / white, 1) ** (gamma * rng.lognormal(0, 0.04))
    grey = cv2.LUT(view, tones.astype(np.float32))
    if rng.random() < 0.2:
        noise = rng.standard_normal(grey.shape, np.float32) * rng.uniform(0, 0.04)
        grey = np.clip(grey + noise * (grey < 0.92), 0, 1)
    return grey
