"""Where each point of a word goes: reshaped, then warped, then fitted back into the word's own place."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkshield.analysis import Box
from inkshield.analysis.word import small_letters
from inkshield.mimicry.tracing import trace
from inkshield.protection.disguise.proportions import Proportions, reshape

CELL = 0.23  # word heights between the warp's knots; a finer grid looks like tremor
PINNED = 0.5  # word heights: how far from a join with another word the strokes take to move freely


@dataclass(frozen=True, eq=False)
class Outline:
    """An upright word's geometry, in the pixels of its patch."""

    trace: np.ndarray  # (segments, 2 ends, x and y)
    small_top: float
    baseline: float
    size: float  # the word height that the warp is measured in
    room: Box  # which its centre lines may not leave
    joins: np.ndarray  # (points, x and y) that must stay where they are

    @classmethod
    def of(cls, ink: np.ndarray, box: Box, room: Box, usual_height: float, joins: np.ndarray) -> Outline:
        """`ink` is 8-bit (paper 0), and `box` is the word's place in it."""
        top, baseline = small_letters(ink[box.window])
        size = float(np.clip(usual_height, 0.7 * box.height, 1.5 * box.height))
        return cls(trace(ink[box.window]) + box[:2], box.y + top, box.y + baseline, max(size, 4), room, joins)

    @cached_property
    def corner(self) -> np.ndarray:
        return self.trace.min((0, 1))

    @property
    def knots(self) -> tuple[int, int]:
        """The columns and rows of the warp's grid."""
        columns, rows = np.ptp(self.trace, axis=(0, 1)) / (CELL * self.size)
        return int(columns) + 4, int(rows) + 4

    def spline(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points (n, 2), the knots (n, 9) of a quadratic B-spline that move each, and their weights."""
        places = np.clip((points - self.corner) / (CELL * self.size) + 1, 0.51, np.subtract(self.knots, 1.51))
        nearest = np.rint(places).astype(int)
        off = (places - nearest).T
        across, down = np.stack([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2], 2)
        columns, rows = nearest.T[..., None] + (-1, 0, 1)
        knots = rows[:, :, None] * self.knots[0] + columns[:, None]
        weights = down[:, :, None] * across[:, None] * self.freedom(points)[:, None, None]
        return knots.reshape(-1, 9), weights.reshape(-1, 9)

    def freedom(self, points: np.ndarray) -> np.ndarray:
        """(n,): 0 at a join, so that a stroke that two words share doesn't break, and 1 away from all."""
        if not len(self.joins):
            return np.ones(len(points))
        joins = self.joins[:: 1 + len(self.joins) // 30]
        distance = np.sqrt(np.square(points[:, None] - joins).sum(2).min(1)) / (PINNED * self.size)
        return np.sin(np.pi / 2 * distance.clip(0, 1))


@dataclass(frozen=True, eq=False)
class Movement:
    outline: Outline
    step: Proportions
    warp: np.ndarray | None = None  # (knots, x and y), in word heights

    def _loose(self, points: np.ndarray) -> np.ndarray:
        own = self.outline
        middle = (own.corner[0] + own.trace[..., 0].max()) / 2
        moved = reshape(points, self.step, own.small_top, own.baseline, middle)
        if self.warp is not None:
            knots, weights = own.spline(points)
            moved += own.size * np.einsum("nk,nkd->nd", weights, self.warp[knots])
        return moved

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """The scale and the shift that bring the word inside its room. Its baseline stays."""
        room, baseline = self.outline.room, self.outline.baseline
        moved = self._loose(self.outline.trace[:, 0])
        (left, top), (right, bottom) = moved.min(0), moved.max(0)
        across = min(1, room.width / max(right - left, 1e-3))
        below = max(room.y + room.height - baseline, 0.1 * room.height)
        down = min(
            1, max(baseline - room.y, 1) / max(baseline - top, 1), below / max(bottom - baseline, 1e-3)
        )
        down = max(down, 0.8)  # a descender may rather be a little long than the whole word much lower
        half = across * (right - left) / 2
        middle = np.clip((left + right) / 2, room.x + half, room.x + room.width - half)
        return np.array([across, down]), np.array(
            [middle - across * (left + right) / 2, baseline * (1 - down)]
        )

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Where points (..., x and y) of the patch go."""
        flat, (scale, shift) = points.reshape(-1, 2), self._fit
        moved = flat + (self._loose(flat) * scale + shift - flat) * self.outline.freedom(flat)[:, None]
        return moved.reshape(points.shape).astype(np.float32)

    @cached_property
    def trace(self) -> np.ndarray:
        return self(self.outline.trace)
