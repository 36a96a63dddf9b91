"""The bare shape of a sample: is it the same thing as another, or even a copy of it?

An outline ignores time, place and size, and comparisons ignore turns and a flipped axis.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw_cc
from scipy.ndimage import gaussian_filter1d

from inkshield.ink.sample import TIME, Sample

POINTS = 128
STRAY_DISTANCE = 0.5  # of the ink's size
STRAY_MS = 2000
REPEATED = 0.38  # the `Fit.distance` within which one writer wrote one thing twice
ALIKE = 0.45  # and within which it is the same thing, whoever wrote it
COPIED = 0.016  # the `copy_gap` within which one is a copy: people don't repeat themselves so closely


def without_stray_taps(sample: Sample) -> tuple[Sample, int]:
    """Drops a first or last dot far from the rest in place or time, and counts the points cut in front."""
    if len(sample.lengths) < 2:
        return sample, 0
    points, lengths, skipped = sample.points, sample.lengths, 0
    for first in (True, False):
        cut = lengths[0] if first else len(points) - lengths[-1]
        tap, rest = (points[:cut], points[cut:])[:: 1 if first else -1]
        if len(lengths) < 2 or np.ptp(tap[:, :2], axis=0).max() > 0.02 * (
            size := np.ptp(rest[:, :2], axis=0).max()
        ):
            continue
        outside = np.maximum(rest[:, :2].min(0) - tap[0, :2], tap[0, :2] - rest[:, :2].max(0)).max()
        if outside > STRAY_DISTANCE * size or points[cut, TIME] - points[cut - 1, TIME] > STRAY_MS:
            points, lengths, skipped = (rest, lengths[1:], cut) if first else (rest, lengths[:-1], skipped)
    return Sample(points, lengths) if points is not sample.points else sample, int(skipped)


def outline(sample: Sample, points: int = POINTS, lifts: bool = True) -> np.ndarray:
    """Complex points at even steps of the path, centred, with a mean square of 1.

    Without `lifts`, each stroke starts where the last one ended.
    """
    sample = without_stray_taps(sample)[0]
    moves = np.diff(sample.points[:, 0] + 1j * sample.points[:, 1])
    moves[sample.lengths.cumsum()[:-1] - 1] *= lifts
    z, along = (np.concatenate([[0], np.cumsum(each)]) for each in (moves, abs(moves)))
    fine = np.interp(np.linspace(0, along[-1], 4 * points), along, z)
    # Noise lengthens a path where the pen is slow, so the steps are measured again on a smoothed one.
    along = np.concatenate([[0], np.cumsum(abs(np.diff(gaussian_filter1d(fine, 2, mode="nearest"))))])
    even = np.interp(np.linspace(0, along[-1], points), along, fine)
    return unit(even - even.mean())


def unit(values: np.ndarray) -> np.ndarray:
    """Scaled to a mean square of 1 along the last axis."""
    return values / (np.sqrt(np.mean(abs(values) ** 2, -1, keepdims=True)) + 1e-30)


def detail(z: np.ndarray, width: float) -> np.ndarray:
    """What is left of a path without its broad course: the loops and corners of about `width` points."""
    return z - gaussian_filter1d(z, width, mode="nearest")


def align(first: np.ndarray, second: np.ndarray, penalty: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Dynamic time warping of two complex arrays (points, channels): the indices of matched points."""
    first, second = (np.ascontiguousarray(each, complex).view(float) for each in (first, second))
    path = dtw_cc.warping_path_ndim(first, second, first.shape[1], penalty=penalty, inner_dist=1)
    i, j = np.array(path).T
    return i, j


def turn_onto(fixed: np.ndarray, moving: np.ndarray) -> complex:
    """The rotation, as a factor, that brings matched points closest."""
    return complex(np.exp(1j * np.angle(np.vdot(moving, fixed))))


@dataclass(frozen=True)
class Fit:
    """How one outline lies on another."""

    distance: float  # 0 for the same shape, and about 1 for unrelated ones
    mirrored: bool
    turn: complex  # applied after any mirroring

    def apply(self, z: np.ndarray) -> np.ndarray:
        return (z.conj() if self.mirrored else z) * self.turn


def _channels(z: np.ndarray) -> np.ndarray:
    return np.stack([z, unit(detail(z, 8)), unit(np.gradient(z))], 1)


def fit(fixed: np.ndarray, moving: np.ndarray) -> Fit:
    """Lays the outline `moving` on `fixed`."""
    target, own, fits = _channels(fixed), _channels(moving), []
    for mirrored, channels in ((False, own), (True, own.conj())):
        i, j = align(target, channels * turn_onto(fixed, channels[:, 0]), penalty=0.5)
        turn = turn_onto(target[i], channels[j])
        fits.append(Fit(float(abs(target[i] - channels[j] * turn)[:, 1:].mean()), mirrored, turn))
    return min(fits, key=lambda each: each.distance)


def closeness(outlines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 to 1, for every pair of rows: a quick stand-in for `fit`, to choose which pairs get one."""
    first, second = unit(detail(outlines, 12)), unit(detail(others, 12))
    return np.maximum(abs(first @ second.conj().T), abs(first @ second.T)) / POINTS


def copy_gap(original: Sample, suspect: Sample) -> float:
    """How far the suspect's path strays from the original's at the best stretch, in the original's size."""
    fixed, moving = outline(original, 4 * POINTS), outline(suspect, 4 * POINTS)
    terms = np.stack([moving, moving.conj(), np.ones(len(moving))], 1)  # any turn, stretch or flip
    i = j = np.arange(len(fixed))
    for _ in range(3):
        laid = terms @ np.linalg.lstsq(terms[j], fixed[i])[0]
        i, j = align(fixed[:, None], laid[:, None])
    across = ((laid[j] - fixed[i]) * np.exp(-1j * np.angle(np.gradient(fixed)))[i]).imag
    return float(np.sqrt(np.mean(across**2)))
