"""Measures a questioned signature against known ones, and against how much those vary among themselves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from inkshield.ink.sample import Sample
from inkshield.writers.signatures.movement import Movement, movement
from inkshield.writers.signatures.outline import align, detail, fit, outline, unit

CHANNELS = ("shape", "direction", "bend", "jerk", "lifts", "rhythm", "tremor", "pressure")
ALIGNED_BY = np.array([1, 1, 1, 1, 0.7])  # the weights of the first channels in the time warping
WARP_PENALTY = 0.5
# What the ratio rests on, with timestamps and without.
WEIGHED = {
    True: ("shape", "jerk", "lifts", "rhythm", "tremor"),
    False: ("shape", "direction", "bend", "lifts"),
}
SHAPE, PRESSURE = CHANNELS.index("shape"), CHANNELS.index("pressure")
LEAST_PRESSURE_SPREAD = 0.08  # in ranks; a few references can agree more closely by luck


def _softened(vectors: np.ndarray) -> np.ndarray:
    """The square root of each length, so that a few fast strokes don't drown the rest."""
    return unit(vectors / np.sqrt(abs(vectors) + 0.1 * abs(vectors).mean() + 1e-12))


def _channels(moved: Movement, z: np.ndarray) -> np.ndarray:
    """(steps, CHANNELS), complex. `z` is the movement's path, turned to lie on the references."""
    velocity = np.gradient(z)
    acceleration = np.gradient(velocity)
    jerk = np.gradient(acceleration)
    speed = abs(velocity) + 1e-12
    columns = (
        unit(detail(z, 15)),
        _softened(velocity),
        _softened(acceleration),
        _softened(jerk),
        moved.lifted,
        unit(speed - speed.mean()),
        np.log(gaussian_filter1d(abs(jerk), 3) / speed.mean() + 0.01),
        np.zeros(len(z)) if moved.pressure is None else moved.pressure,
    )
    return np.stack(columns, 1)


def _totals(moved: Movement, timed: bool) -> np.ndarray:
    """Logarithms of the jerkiness, by two measures, the path's length, and the times writing and lifted."""
    velocity = np.gradient(moved.z)
    acceleration = np.gradient(velocity)
    length, bends, jerks = (
        abs(each).sum() + 1e-9 for each in (velocity, acceleration, np.gradient(acceleration))
    )
    totals = jerks / length, jerks / bends, length, moved.writing_ms, len(moved.z), moved.lifted.sum() + 20
    return np.log(totals if timed else totals[:3])


@dataclass(frozen=True, eq=False)
class _Warped:
    """One signature's channels, matched to the steps of a reference."""

    steps: np.ndarray  # of the reference, for each matched pair
    own_steps: np.ndarray
    values: np.ndarray

    @classmethod
    def onto(cls, reference: np.ndarray, channels: np.ndarray) -> _Warped:
        count = len(ALIGNED_BY)
        i, j = align(reference[:, :count] * ALIGNED_BY, channels[:, :count] * ALIGNED_BY, WARP_PENALTY)
        return cls(i, j, channels[j])

    def by_step(self) -> np.ndarray:
        firsts = np.flatnonzero(np.diff(self.steps, prepend=-1))
        return np.add.reduceat(self.values, firsts) / np.bincount(self.steps)[:, None]


class _Template:
    """The mean of several signatures on one of their clocks. Where they agree, a difference counts more."""

    def __init__(self, aligned: np.ndarray) -> None:
        self._mean = aligned.mean(0)
        spread = gaussian_filter1d(abs(aligned - self._mean).mean(0), 3, axis=0)
        self._leeway = 0.5 + (spread + 1e-3) / (spread.mean(0) + 1e-3)

    def differences(self, warped: _Warped) -> np.ndarray:
        """(matched pairs, CHANNELS)"""
        return abs(self._mean[warped.steps] - warped.values) / self._leeway[warped.steps] + 0.01


@dataclass(frozen=True, eq=False)
class Measurement:
    terms: np.ndarray  # what the calibration weighs
    pressure: float | None  # its difference over the references' own; None unless all recorded it
    differences: np.ndarray  # at each point of the questioned sample, in the references' own difference
    closest: int  # the reference


class References:
    def __init__(self, samples: Sequence[Sample], timed: bool) -> None:
        self.timed, self.count = timed, len(samples)
        self._outline = outline(samples[0])
        moves, self._channels = zip(*map(self._read, samples), strict=True)
        self._totals = np.median([_totals(moved, timed) for moved in moves], axis=0)
        self._pressed = all(moved.pressure is not None for moved in moves)
        self._templates, left_out = [], []
        for index, anchor in enumerate(self._channels):
            warped = [_Warped.onto(anchor, channels) for channels in self._channels]
            aligned = np.array([each.by_step() for each in warped])
            self._templates.append(_Template(aligned))
            left_out += [
                _Template(np.delete(aligned, other, 0)).differences(each).mean(0)
                for other, each in enumerate(warped)
                if other != index
            ]
        self._spread = np.mean(left_out, axis=0) if left_out else np.ones(len(CHANNELS))

    def _read(self, sample: Sample) -> tuple[Movement, np.ndarray]:
        moved = movement(sample, self.timed)
        return moved, _channels(moved, fit(self._outline, outline(sample)).apply(moved.z))

    def measure(self, sample: Sample) -> Measurement:
        moved, channels = self._read(sample)
        warped = [_Warped.onto(anchor, channels) for anchor in self._channels]
        found = [template.differences(each) for template, each in zip(self._templates, warped, strict=True)]
        means = np.array([each.mean(0) for each in found])
        least, weighed = means.min(0), [CHANNELS.index(name) for name in WEIGHED[self.timed]]
        totals = _totals(moved, self.timed) - self._totals
        pressure = None
        if self._pressed and moved.pressure is not None and self.count > 1:
            pressure = float(least[PRESSURE] / max(self._spread[PRESSURE], LEAST_PRESSURE_SPREAD))
        closest = int(means[:, SHAPE].argmin())
        steps, relative = warped[closest].own_steps, (found[closest] / self._spread)[:, weighed].mean(1)
        along = gaussian_filter1d(np.bincount(steps, relative) / np.bincount(steps), 4)
        return Measurement(
            np.concatenate(
                [np.log(least[weighed]), np.log(self._spread[weighed]), totals, abs(totals), self._totals[:1]]
            ),
            pressure,
            np.interp(np.arange(len(sample.points)), moved.places, along),
            closest,
        )
