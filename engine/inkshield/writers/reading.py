"""From recorded points to what the encoder reads: steadied, set upright, and in its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from inkshield.writers.cmae import CmaeConfig
from inkshield.writers.curve import Curve
from inkshield.writers.features import (
    SHAPE_CHANNELS,
    STEPS_A_LETTER,
    paper_features,
    reading_step,
    shape_features,
)
from inkshield.writers.path import even_path, writing_curve
from inkshield.writers.upright import find_poses

# One step more in a stroke shifts every patch after it. The mean over all shifts hardly notices.
SHIFTS = range(4)
RULED = 0.002  # about a line's width over its length
MOST_TOGETHER = 200  # samples that are set upright at once, which bounds the memory


class Strokes(Protocol):
    @property
    def points(self) -> np.ndarray: ...  # x, y, and perhaps time and more

    @property
    def lengths(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Reading:
    """One sample in one pose."""

    sample: int  # its place among those given
    share: float  # of that sample; 1 unless its pose is in doubt
    views: Sequence[np.ndarray]  # its features, cut into steps and patches in different ways
    letters: float
    noise: float  # in steps of the path


def _view(curve: Curve, step: float, shift: int) -> tuple[Curve, np.ndarray]:
    path = even_path(curve, step, rounding=(shift + 0.5) / len(SHIFTS))
    return path, np.vstack([np.zeros((shift, SHAPE_CHANNELS), np.float32), shape_features(path)])


def _by_hand(path: Curve) -> float:
    """From 0 to 1. A line as straight as a ruler's holds nothing of a hand, however long it is."""
    offsets = path.z - path.z.mean()
    total, axis = np.mean(abs(offsets) ** 2), abs(np.mean(offsets**2))
    return float(np.clip((total - axis) / (RULED**2 * total + 1e-300), 0, 1))


def read_upright(
    inks: Sequence[Strokes], config: CmaeConfig, pose_weights: np.ndarray, shifts: Sequence[int] = SHIFTS
) -> list[Reading]:
    """For samples that were recorded together."""
    readings = []
    for part in np.array_split(np.arange(len(inks)), -(-len(inks) // MOST_TOGETHER)):
        curves = [writing_curve(inks[index].points, inks[index].lengths) for index in part]
        for index, curve, poses in zip(part, curves, find_poses(curves, pose_weights), strict=True):
            for pose in poses:
                upright = curve.turned(pose.angle, pose.mirrored)
                step = reading_step(upright)
                paths, views = zip(*(_view(upright, step, shift) for shift in shifts), strict=True)
                if config.raw_points:
                    z = (
                        inks[index].points[:, :2]
                        @ [1, -1j if pose.mirrored else 1j]
                        * np.exp(1j * pose.angle)
                    )
                    views = (paper_features(np.column_stack([z.real, z.imag]), inks[index].lengths),)
                letters = (
                    sum(path.length for path in paths) / len(paths) / STEPS_A_LETTER * _by_hand(paths[0])
                )
                readings.append(Reading(index, pose.share, views, letters, paths[0].noise))
    return readings
