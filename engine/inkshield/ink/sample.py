"""A piece of pen writing."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from inkshield.errors import InkShieldError

# The columns of `Sample.points`: y grows downward, time is in ms, pressure runs from 0 to 1, and tilt is
# in degrees. NaN is unknown.
X, Y, TIME, PRESSURE, TILT_X, TILT_Y = range(6)
CHANNELS = 6
MAX_POINTS = 2_000_000  # near three hours of writing at 200 points a second

Tool = Literal["stylus", "mouse", "touch"]
TOOLS: tuple[Tool, ...] = get_args(Tool)


@dataclass(frozen=True, eq=False)
class Sample:
    points: np.ndarray  # (n, 6), pen-down points only
    lengths: np.ndarray  # of the strokes, in points
    tool: Tool = "stylus"
    device: str = ""
    text: str = ""
    written: str = ""  # when, in ISO 8601
    source: str = ""  # the file that it came from

    def __post_init__(self) -> None:
        if self.points.ndim != 2 or self.points.shape[1] != CHANNELS or not len(self.points):
            raise InkShieldError("a sample needs at least one point, with six channels")
        if len(self.points) > MAX_POINTS:
            raise InkShieldError(f"a sample may have at most {MAX_POINTS:,} points")
        if self.lengths.sum() != len(self.points) or self.lengths.min() < 1:
            raise InkShieldError("the strokes' lengths don't add up to the points")
        if not (abs(self.points[:, :2]) < 1e15).all() or (abs(self.points) > 1e18).any():
            raise InkShieldError("a coordinate is missing or out of range")
        if self.tool not in TOOLS:
            raise InkShieldError(f"the tool must be one of {', '.join(TOOLS)}")

    @classmethod
    def of(cls, strokes: Sequence[np.ndarray], tool: Tool = "stylus", **facts: str) -> Sample:
        """From strokes of two to six columns, in the order of the channels."""
        arrays = [np.asarray(stroke, float) for stroke in strokes if len(stroke)]
        lengths = np.array([len(stroke) for stroke in arrays], np.int64)
        points = np.full((lengths.sum(), CHANNELS), np.nan)
        for stroke, end in zip(arrays, lengths.cumsum(), strict=True):
            points[end - len(stroke) : end, : stroke.shape[1]] = stroke
        return cls(points, lengths, tool, **facts)

    @property
    def strokes(self) -> list[np.ndarray]:
        return np.split(self.points, self.lengths.cumsum()[:-1])

    def has(self, channel: int) -> bool:
        """Whether every point has the channel, and it varies."""
        values = self.points[:, channel]
        return bool(np.isfinite(values).all() and np.ptp(values) > 0)

    @property
    def sha256(self) -> str:
        """Of the stroke lengths as 64-bit integers, then x and y as 64-bit floats, all little-endian."""
        path = np.ascontiguousarray(self.points[:, :2] + 0.0, "<f8")  # adding 0 turns -0 into 0
        return hashlib.sha256(self.lengths.astype("<i8").tobytes() + path.tobytes()).hexdigest()
