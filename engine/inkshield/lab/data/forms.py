"""Filled-in forms, where print and handwriting share a line: blanks, boxes for letters, and ticks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from inkshield.analysis import Box
from inkshield.lab.data.lettering import Handwriting, Typefaces, log_uniform, stamp

# Each mark's strokes, in a box from 0 to 1.
TICKS = (
    [[(0.1, 0.5), (0.35, 0.95), (0.6, 0.35), (1.1, -0.2)]],
    [[(0.15, 0.45), (0.4, 0.9), (0.95, 0.05)]],
    [[(0.1, 0.1), (0.5, 0.5), (0.9, 0.9)], [(0.9, 0.1), (0.5, 0.5), (0.1, 0.9)]],
)
FIELDS = {"label": 0.38, "sign": 0.16, "digits": 0.2, "words": 0.1, "boxed": 0.05, "tick": 0.11}


@dataclass
class Form:
    """`printed` is 8-bit ink (side, side). `written` has each handwritten word's ink and place."""

    printed: np.ndarray
    written: list[tuple[np.ndarray, Box]] = field(default_factory=list)


def tick(rng: np.random.Generator, side: int, thickness: int) -> np.ndarray:
    """A tick or a cross for a box of this side, as 8-bit ink."""
    shape = np.eye(2) + rng.normal(size=(2, 2)) * 0.13
    strokes = [
        (own + rng.normal(size=np.shape(own)) * 0.06) @ shape * 2 * side * rng.uniform(0.85, 1.3)
        for own in TICKS[rng.integers(len(TICKS))]
    ]
    points = np.vstack(strokes)
    picture = np.zeros((np.ptp(points, axis=0)[::-1] + 4 * thickness + 2).astype(int), np.uint8)
    lines = [((own - points.min(0) + 2 * thickness) * 16).astype(np.int32) for own in strokes]
    cv2.polylines(picture, lines, False, (255,), 2 * thickness - 1, cv2.LINE_AA, 4)
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


class _Clerk:
    """Lays out one form and fills it in. Each field is set at x on a baseline, and returns its width."""

    def __init__(
        self, rng: np.random.Generator, side: int, height: float, hands: Handwriting, faces: Typefaces
    ) -> None:
        self.rng, self.height, self.form = rng, height, Form(np.zeros((side, side), np.uint8))
        self.size = max(10, height * log_uniform(rng, 0.6, 1.2))  # of the print
        self.face = faces.face(rng, self.size)
        self.signs = faces.face(rng, self.size, signs=True)
        self.hand, self.numbers, self.letters = (
            hands.hand(rng, height),
            hands.hand(rng, height, digits=True),
            hands.hand(rng, height, digits=rng.random() < 0.6, single=True),
        )
        self.rule = 1 + int(rng.random() < height / 60)
        self.underlined, self.underlined_print = rng.random(2) < (0.7, 0.35)

    def _print(self, ink: np.ndarray, x: int, y: int) -> int:
        stamp(self.form.printed, ink, Box(x, y - round(0.8 * len(ink)), *ink.shape[::-1]))
        return ink.shape[1]

    def _write(self, ink: np.ndarray, x: int, bottom: float) -> None:
        self.form.written.append((ink, Box(x, round(bottom) - len(ink), *ink.shape[::-1])))

    def _blank(self, ink: np.ndarray, x: int, y: int) -> int:
        before, after = (self.height * self.rng.random(2) ** 3 * 1.5).astype(int).tolist()
        width, line = before + ink.shape[1] + after, y + round(0.12 * self.size)
        if self.underlined:
            cv2.line(self.form.printed, (x, line), (x + width, line), (255,), self.rule)
        if self.rng.random() < 0.9:
            self._write(ink, x + before, line + self.height * self.rng.uniform(-0.25, 0.08))
        return width

    def label(self, x: int, y: int) -> int:
        width, line = self._print(self.face(), x, y), y + round(0.1 * self.size)
        if self.underlined_print:  # so that a line beneath is no sign of handwriting
            cv2.line(
                self.form.printed, (x, line), (x + width + round(self.size / 3), line), (255,), self.rule
            )
        return width

    def sign(self, x: int, y: int) -> int:
        gap = round(self.size * self.rng.choice([0, 0.7]))
        return self._print(self.signs(), x + gap, y) + 2 * gap

    def digits(self, x: int, y: int) -> int:
        return self._blank(self.numbers(), x, y)

    def words(self, x: int, y: int) -> int:
        return self._blank(self.hand(), x, y)

    def boxed(self, x: int, y: int) -> int:
        cell, count = round(self.height * self.rng.uniform(0.95, 1.25)), int(self.rng.integers(2, 6))
        for left in range(x, x + count * cell, cell):
            cv2.rectangle(self.form.printed, (left, y - cell, cell + 1, cell), (255,), self.rule)
            ink = self.letters()
            self._write(ink, left + (cell - ink.shape[1]) // 2, y - (cell - len(ink)) / 2)
        return count * cell

    def tick(self, x: int, y: int) -> int:
        side, rng = round(self.size * self.rng.uniform(0.6, 1)), self.rng
        if rng.random() < 0.8:
            cv2.rectangle(self.form.printed, (x, y - side, side, side), (255,), self.rule)
        else:
            centre = x + side // 2, y - side // 2
            cv2.circle(self.form.printed, centre, side // 2, (255,), self.rule, cv2.LINE_AA)
        if rng.random() < 0.6:
            ink = tick(rng, side, max(1, round(self.height * log_uniform(rng, 0.03, 0.09))))
            self._write(ink, x + round(side * rng.normal(0, 0.1)), y + side * rng.normal(0, 0.1))
        return round(1.2 * side)


def filled_form(
    rng: np.random.Generator, side: int, height: float, hands: Handwriting, faces: Typefaces
) -> Form:
    """`height` is that of the handwriting, in pixels."""
    clerk, pitch = _Clerk(rng, side, height, hands, faces), height * log_uniform(rng, 1.25, 2.6)
    for y in np.arange(rng.uniform(0.3, 1) * pitch, side + height / 2, pitch):
        x = -int(rng.uniform(0, 2 * height))
        while x < side:
            place: Callable[[int, int], int] = getattr(clerk, rng.choice(list(FIELDS), p=[*FIELDS.values()]))
            x += place(x, round(y)) + round(height * rng.uniform(0.04, 0.35))
    return clerk.form
