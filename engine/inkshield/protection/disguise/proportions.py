"""A hand's slant, width and zone heights, and the reshaping that takes one hand's toward another's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

STEEP = 0.9  # a stroke counts as a downstroke within this tangent of the slant


class Proportions(NamedTuple):
    """Of a hand, or the step from one hand to another."""

    slant: float = 0.0  # a tangent; positive leans to the right
    width: float = 0.0  # the log of how far the pen moves across against up and down, once set upright
    zones: float = 0.0  # the log of the small letters' share of a word's height


def measure(traces: Sequence[np.ndarray]) -> Proportions:
    """The proportions that these traced words share. Long words count for more."""
    steps = np.concatenate([(own[:, 1] - own[:, 0]) / _height(own) for own in traces])
    across, down = (steps * np.where(steps[:, 1:] < 0, -1, 1)).T
    slant = 0.0
    for _ in range(6):
        steep = abs(across + slant * down) < STEEP * down
        slant = -across[steep].sum() / (down[steep].sum() + 1e-6)
    width = np.log((abs(across + slant * down).sum() + 1e-3) / (down.sum() + 1e-3))
    middles = [np.ptp(np.percentile(own[:, 0, 1], (20, 80))) / _height(own) for own in traces]
    zones = np.log(np.average(middles, weights=[len(own) for own in traces]) + 1e-2)
    return Proportions(float(slant), float(width), float(zones))


def _height(trace: np.ndarray) -> float:
    return max(float(np.ptp(trace[..., 1])), float(np.ptp(trace[..., 0])) / 12, 1e-3)


def step_toward(own: Proportions, other: Proportions, most: Proportions) -> Proportions:
    return Proportions(*np.clip(np.subtract(other, own), np.negative(most), most).tolist())


def reshape(
    points: np.ndarray, step: Proportions, small_top: float, baseline: float, middle: float
) -> np.ndarray:
    """Moves an upright word's points (..., x and y), and keeps its baseline and its middle where they are.

    `small_top` is the row of its small letters' tops. A word gets wider by getting lower, to keep its place.
    """
    x, rise = points[..., 0] - middle, baseline - points[..., 1]
    small = rise.clip(0, baseline - small_top)
    # Small letters gain against tall ones. Whichever shrinks, the other hardly grows.
    gain = np.exp(step.zones * (1.1 if step.zones < 0 else 0.6))
    rise_after = gain * small + np.exp(-step.zones * (0.5 if step.zones < 0 else 1.2)) * (rise - small)
    rise_after *= np.exp(-max(step.width, 0))
    x = x * np.exp(min(step.width, 0)) + step.slant * (rise_after - (baseline - small_top) / 2)
    return np.stack([middle + x, baseline - rise_after], -1)
