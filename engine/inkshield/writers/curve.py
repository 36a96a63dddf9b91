"""The pen's true course, from the points that a device kept of it.

One smoothing spline in time refills gaps and takes out noise, whether from a coarse grid or a shaky sensor.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solveh_banded

from inkshield.ink.sample import TIME
from inkshield.writers.clock import moving, reports

NODES_A_TICK = 3
LEAST_STIFFNESS = 0.003
PROBE_STIFFNESS = 0.05  # what a spline this stiff can't follow is noise
USUAL_NOISE = 0.018  # as a share of the step between points; this much is the hand's own
NOISE_STIFFNESS = 500.0
HIDING_NOISE = 0.03  # from here up, a repeated point may be movement that the grid hid
HIDDEN = 16  # how much movement that may be, in the noise beyond it


@dataclass(frozen=True, eq=False)
class Curve:
    z: np.ndarray  # complex, at even times within each stroke
    stroke: np.ndarray  # each point's
    time: np.ndarray  # each point's, in the pen's reports; it stands still between strokes
    noise: float  # in the units of z

    @property
    def length(self) -> float:
        return float(abs(np.diff(self.z)) @ (np.diff(self.stroke) == 0))

    def turned(self, angle: float, mirrored: bool = False) -> Curve:
        """With y flipped first if `mirrored`, then turned by `angle` in radians."""
        return replace(self, z=(self.z.conj() if mirrored else self.z) * np.exp(1j * angle))


@dataclass(frozen=True, eq=False)
class Spreads:
    """Of each stroke: its length, and the mean of |d|² and of d² for its offsets d from its own centre."""

    lengths: np.ndarray
    total: np.ndarray
    axis: np.ndarray

    @classmethod
    def of(cls, curve: Curve) -> Spreads:
        middles, delta, owner = (curve.z[1:] + curve.z[:-1]) / 2, np.diff(curve.z), curve.stroke[1:]
        spans = abs(delta) * (owner == curve.stroke[:-1])
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        lengths = np.add.reduceat(spans, starts) + 1e-300

        def mean(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(spans * values, starts) / lengths

        offsets = middles - mean(middles)[owner]
        return cls(lengths, mean(abs(offsets) ** 2 + spans**2 / 12), mean(offsets**2 + delta**2 / 12))

    @property
    def vertical_size(self) -> float:
        """The spread within strokes is the same for a letter, a line or a page of one hand."""
        down, across = (self.lengths @ (self.total + sign * self.axis.real) / 2 for sign in (-1, 1))
        return float(np.sqrt(max(down, 0.08**2 * across) / self.lengths.sum()))

    @property
    def heights(self) -> np.ndarray:
        """About each stroke's vertical variance, whichever way up it is."""
        narrow, wide = ((self.total + sign * abs(self.axis)) / 2 for sign in (-1, 1))
        return np.clip(2 * narrow, 0.1 * wide, wide)

    @property
    def size(self) -> float:
        """About `vertical_size`, whichever way up the ink is."""
        return float(np.sqrt(self.lengths @ self.heights / self.lengths.sum()))


class _Spline:
    """The banded normal equations of a smoothing spline through points that are `steps` apart in time."""

    def __init__(self, z: np.ndarray, lengths: np.ndarray, steps: np.ndarray) -> None:
        stroke, time = np.repeat(np.arange(len(lengths)), lengths), np.concatenate([[0], steps.cumsum()])
        last = lengths.cumsum() - 1
        start, duration = time[last - lengths + 1], time[last] - time[last - lengths + 1]
        counts = np.maximum(2, np.rint(NODES_A_TICK * duration).astype(int) + 1)
        owner, first = np.repeat(np.arange(len(counts)), counts), counts.cumsum() - counts
        spacing = np.maximum(duration, 1e-9) / (counts - 1)
        place = (time - start[stroke]) / spacing[stroke]
        before = np.minimum(place.astype(int), counts[stroke] - 2)
        node, share = first[stroke] + before, place - before
        inside = stroke[1:] == stroke[:-1]
        # Points that repeat one another share one point's weight.
        halves = np.concatenate([[1], np.where(inside, np.minimum(steps, 1), 1), [1]]) / 2
        weights = halves[1:] + halves[:-1]

        def gathered(on_node: np.ndarray, on_next: np.ndarray | float) -> np.ndarray:
            return np.bincount(node, weights * on_node, len(owner)) + np.bincount(
                node + 1, weights * on_next, len(owner)
            )

        self._fit, self._bending = np.zeros((2, 3, len(owner)))
        self._fit[:2] = gathered((1 - share) ** 2, share**2), gathered(share * (1 - share), 0)
        joined = 1e-6 * (owner[1:] == owner[:-1])  # holds a dot's two nodes together
        self._fit[0] += np.convolve(joined, [1, 1])
        self._fit[1, :-1] -= joined
        bends = np.append((owner[2:] == owner[:-2]) / spacing[owner[2:]] ** 3, [0, 0])
        self._bending[:] = [np.convolve(bends, band)[: len(owner)] for band in ([1, 4, 1], [-2, -2], [1])]
        self._targets = np.stack([gathered((1 - share) * axis, share * axis) for axis in (z.real, z.imag)], 1)
        self._z, self._node, self._weights = z, node, weights
        self.stroke, self.time = owner, start[owner] + (np.arange(len(owner)) - first[owner]) * spacing[owner]
        self.step = abs(np.diff(z)) @ inside / max(time[-1], 1e-9) + 1e-12

    def solve(self, stiffness: float) -> np.ndarray:
        bands = self._fit + stiffness * self._bending
        return solveh_banded(bands, self._targets, lower=True, check_finite=False) @ np.array([1, 1j])

    @cached_property
    def noise(self) -> float:
        """As a share of the mean step. It is measured across the line: along it, it may be uneven timing."""
        probe = self.solve(PROBE_STIFFNESS)
        heading = probe[self._node + 1] - probe[self._node]
        misses = abs(((self._z - probe[self._node]) * heading.conj()).imag) / (abs(heading) + 1e-12)
        # Noise is everywhere and corners are rare, so a geometric mean finds the noise.
        return float(np.exp(np.log(misses / self.step + 0.03) @ self._weights / self._weights.sum()) - 0.03)


def fit_curve(points: np.ndarray, lengths: np.ndarray) -> Curve:
    """From a sample's points, or just their x and y. The curve is scaled to lie within 1 of its start."""
    xy = points[:, :2].astype(float) - points[0, :2]
    z = (xy[:, 0] + 1j * xy[:, 1]) / max(np.hypot(*xy.T).max(), 1e-30)
    inside, spans = np.diff(np.repeat(np.arange(len(lengths)), lengths)) == 0, abs(np.diff(z))
    gaps = np.diff(points[:, TIME]) if points.shape[1] > TIME else np.full(len(spans), np.nan)
    counts = reports(spans, gaps, inside)
    spline = _Spline(z, lengths, counts * moving(spans, counts, 0))
    noise, step = min(spline.noise, 0.2), spline.step
    if noise > HIDING_NOISE:
        spline = _Spline(z, lengths, counts * moving(spans, counts, HIDDEN * (noise - HIDING_NOISE) * step))
    smooth = spline.solve(LEAST_STIFFNESS + NOISE_STIFFNESS * max(0, noise - USUAL_NOISE) ** 2)
    return Curve(smooth, spline.stroke, spline.time, noise * step)
