"""A piece of pen writing."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from inkshield.errors import InkShieldError

# The columns of `Sample.points`: y grows downward, time is in ms, pressure runs from 0 to 1, and tilt is
# in degrees. NaN is unknown.
X, Y, TIME, PRESSURE, TILT_X, TILT_Y = range(6)
CHANNELS = 6
MAX_POINTS = 2_000_000  # near three hours of writing at 200 points a second

Tool = Literal["stylus", "mouse", "touch"]
TOOLS: tuple[Tool, ...] = get_args(Tool)


def _joined(runs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The runs' points with all six channels, and each run's length."""
    lengths = np.array([len(run) for run in runs], np.int64)
    points = np.full((lengths.sum(), CHANNELS), np.nan)
    for run, end in zip(runs, lengths.cumsum(), strict=True):
        if len(run):
            points[end - len(run) : end, : np.shape(run)[1]] = run
    return points, lengths


@dataclass(frozen=True, eq=False)
class Sample:
    points: np.ndarray  # (n, 6), pen-down points only
    lengths: np.ndarray  # of the strokes, in points
    tool: Tool = "stylus"
    device: str = ""
    text: str = ""
    written: str = ""  # when, in ISO 8601; empty unless the pad or the file itself says
    source: str = ""  # the file that it came from
    air: np.ndarray = field(default_factory=lambda: np.zeros((0, CHANNELS)))  # (m, 6), with the pen lifted
    # How many of `air` come before each stroke, and after the last. Empty where none were recorded.
    air_lengths: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        if self.points.ndim != 2 or self.points.shape[1] != CHANNELS or not len(self.points):
            raise InkShieldError("a sample needs at least one point, with six channels")
        if len(self.points) + len(self.air) > MAX_POINTS:
            raise InkShieldError(f"a sample may have at most {MAX_POINTS:,} points")
        if self.lengths.sum() != len(self.points) or self.lengths.min() < 1:
            raise InkShieldError("the strokes' lengths don't add up to the points")
        if not (abs(self.points[:, :2]) < 1e15).all() or any(
            (abs(own) > 1e18).any() for own in (self.points, self.air)
        ):
            raise InkShieldError("a coordinate is missing or out of range")
        if (
            self.air.shape != (self.air_lengths.sum(), CHANNELS)
            or len(self.air_lengths) not in (0, len(self.lengths) + 1)
            or (self.air_lengths < 0).any()
        ):
            raise InkShieldError("the movement in the air doesn't fit between the strokes")
        if self.tool not in TOOLS:
            raise InkShieldError(f"the tool must be one of {', '.join(TOOLS)}")

    @classmethod
    def of(
        cls,
        strokes: Sequence[np.ndarray],
        tool: Tool = "stylus",
        air: Sequence[np.ndarray] = (),
        **facts: Any,
    ) -> Sample:
        """From strokes of two to six columns, in the order of the channels.

        `air` is the lifted pen's movement before each stroke and after the last; any of it may be empty.
        """
        if any(len(run) for run in air):
            facts["air"], facts["air_lengths"] = _joined(air)
        return cls(*_joined([stroke for stroke in strokes if len(stroke)]), tool, **facts)

    @property
    def strokes(self) -> list[np.ndarray]:
        return np.split(self.points, self.lengths.cumsum()[:-1])

    @property
    def air_moves(self) -> list[np.ndarray]:
        """The lifted pen's points before each stroke, and after the last: one more array than `strokes`."""
        lengths = self.air_lengths if len(self.air_lengths) else np.zeros(len(self.lengths) + 1, int)
        return np.split(self.air, lengths.cumsum()[:-1])

    def has(self, channel: int) -> bool:
        """Whether every point has the channel, and it varies."""
        values = self.points[:, channel]
        return bool(np.isfinite(values).all() and np.ptp(values) > 0)

    @property
    def sha256(self) -> str:
        """Of the stroke lengths as 64-bit integers, then x and y as 64-bit floats, all little-endian."""
        path = np.ascontiguousarray(self.points[:, :2] + 0.0, "<f8")  # adding 0 turns -0 into 0
        return hashlib.sha256(self.lengths.astype("<i8").tobytes() + path.tobytes()).hexdigest()
