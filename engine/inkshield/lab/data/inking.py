"""Words from the pen data sets, drawn as scans. They double the writers that the image models learn from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from inkshield.lab.data.pens import Ink, read_groups
from inkshield.lab.data.traced import rounded
from inkshield.lab.data.words import Word
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.mimicry.lettering import can_write

WORD_SETS = ("unipen", "ibm-ub-1")
DRAWN_HEIGHT = 2 * WORD_HEIGHT
USUAL_SCAN_HEIGHT = 75
WIDEST = 8  # word heights
SUBPIXEL = 4  # bits
GRAIN = cv2.GaussianBlur(
    np.random.default_rng(0).standard_normal((2 * DRAWN_HEIGHT, 2 * WIDEST * DRAWN_HEIGHT), np.float32),
    (0, 0),
    1.5,
)


@dataclass(frozen=True)
class Pen:
    width: float  # as a share of the writer's usual word height
    darkness: float
    grain: float
    taper: float  # how much paler a fast stroke is

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> Pen:
        return cls(
            0.048 * rng.lognormal(0, 0.25), rng.uniform(0.5, 0.95), rng.uniform(0.1, 0.9), rng.uniform(0, 0.3)
        )

    def scan(self, ink: Ink, size: float, rng: np.random.Generator) -> np.ndarray:
        """`size` is the word's height, in the writer's usual ones."""
        thickness = int(np.clip(round(DRAWN_HEIGHT * self.width / size), 3, 16))
        xy = ink.xy - ink.xy.min(0)
        xy = xy * (DRAWN_HEIGHT - thickness - 2) / xy[:, 1].max() + thickness / 2 + 1
        page = np.zeros((DRAWN_HEIGHT, int(xy[:, 0].max() + thickness / 2 + 2)), np.uint8)
        strokes = [rounded(stroke) for stroke in np.split(xy, ink.lengths.cumsum()[:-1])]
        pieces = [stroke[n : n + 5] for stroke in strokes for n in range(0, len(stroke) - 1, 4)]
        speeds = np.array([np.hypot(*(piece[-1] - piece[0])) for piece in pieces])
        tones = 255 * (1 - self.taper * np.minimum(speeds / (speeds.mean() + 1e-6), 2) / 2)
        for n in tones.argsort():
            points = (pieces[n] * 2**SUBPIXEL).astype(np.int32)
            cv2.polylines(page, [points], False, (int(tones[n]),), thickness, cv2.LINE_8, SUBPIXEL)
        top, left = rng.integers((DRAWN_HEIGHT, DRAWN_HEIGHT))
        grain = GRAIN[top : top + page.shape[0], left : left + page.shape[1]]
        dark = cv2.GaussianBlur(page * self.darkness * (1 + self.grain * grain), (0, 0), 1.2)
        return to_height((255 - dark.clip(0, 255)).astype(np.uint8))


def _is_one_word(ink: Ink) -> bool:
    """Passes over several lines, stray strokes and markup in labels."""
    width, height = np.ptp(ink.xy, axis=0)
    letters = len(ink.text)
    plain = letters > 1 and can_write(ink.text) and " " not in ink.text
    return plain and 0.15 * letters * height < width < min(1.6 * letters, WIDEST) * height


def inked_words(data: Path) -> list[Word]:
    """Of the training writers, each with a pen of their own."""
    rng, words = np.random.default_rng(0), []
    for group in read_groups(data, "train", WORD_SETS):
        for writer, inks in group.writers.items() if group.kind == "word" else ():
            inks, pen = list(filter(_is_one_word, inks)), Pen.drawn(rng)
            heights = np.array([np.ptp(ink.xy[:, 1]) for ink in inks])
            for ink, size in zip(inks, heights / np.median(heights) if inks else (), strict=True):
                image = pen.scan(ink, size, rng)
                words.append(Word(writer, "train", "", ink.text, round(USUAL_SCAN_HEIGHT * size), image))
    return words
