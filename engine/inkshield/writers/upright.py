"""Sets ink upright, whether it was turned a little, written sideways or saved with y pointing up.

Two things are weighed. Cues such as the way that strokes start and curl say which side is up, by weights
fitted on upright ink. The band that the writing runs in gives the exact angle.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkshield.writers.curve import Curve, Spreads
from inkshield.writers.path import even_path

QUARTERS = np.arange(4) * np.pi / 2
OFFSETS = np.radians(np.arange(-45, 45))
ANGLES = (QUARTERS[:, None] + OFFSETS).ravel()
STEP = 0.5  # in the writing's size
STEPS_A_LETTER = 12
LAGS = 2 ** np.arange(2, 9)  # in steps
LONG_JUMP = 40  # steps; ink on either side of a longer lift is not on one line
HARMONICS = np.arange(3)
TRAITS = 12
SIDE_TERMS = len(HARMONICS) * TRAITS * (TRAITS + 1)
BAND_ERROR = np.radians(23)  # of a band's angle, times the root of its elongation, on validation writers
MISLEADING_BAND = 0.1  # the chance that a stubby band is not the baseline
# Before the ink is seen: upright, y pointing up, and each other pose.
UPRIGHT, FLIPPED, OTHER = 0.95, 0.02, 0.005
ASKEW = 0.25  # the chance of a turn that is no right angle
WAVER = np.radians(2.5)  # of samples about the pose of their set
LEAST_SHARE = 0.1  # a less likely pose is not read


class Pose(NamedTuple):
    mirrored: bool
    angle: float  # radians, by which to turn the ink after any mirroring
    share: float  # of the sample's description; 1 unless the pose is in doubt


def _band(path: Curve, letters: float) -> complex:
    """Twice the angle of the band that the writing runs in. Its size is the elongation beyond a letter's."""
    breaks = np.concatenate([[0], np.cumsum((abs(np.diff(path.z)) / LONG_JUMP) ** 4)])
    axis, spread = 0j, 1e-9
    for lag in LAGS[: np.searchsorted(LAGS, len(path.z))]:
        chords, joined = path.z[lag:] - path.z[:-lag], np.exp(breaks[:-lag] - breaks[lag:])
        axis, spread = axis + lag * joined @ chords**2, spread + lag * joined @ abs(chords) ** 2
    elongation = (spread + abs(axis)) / (spread - abs(axis) + 3e-3 * spread)
    return axis / (abs(axis) + 1e-9) * np.clip(letters / 2 - 1.25, 0, 1) * max(0, elongation - 3.5)


def _sides(path: Curve, letters: float) -> np.ndarray:
    """(harmonics, pairs): each pair of traits of a step, times a power of its heading, summed over the path.

    The traits don't change when the ink turns. So a cue turns as its power does, and a mirror conjugates it.
    """
    delta, lifted = np.diff(path.z), np.diff(path.stroke) > 0
    heading, count = delta / (abs(delta) + 0.1), len(delta)
    moving = abs(delta) * ~lifted
    speed = np.log((moving + 0.1) / (np.diff(path.time) + 0.01))
    speed = np.tanh(speed - speed @ moving / (moving.sum() + 1e-9)) * ~lifted
    headings, lifts = np.pad(heading, 4), np.pad(lifted, 1, constant_values=True)
    turns = [headings[4 + lag :][:count] * heading.conj() for lag in (-2, 1, 4)]
    z = np.pad(path.z, 16, "edge")
    chords = [(z[16 + lag :][:count] - path.z[:-1]) * heading.conj() for lag in (-16, 8, 16)]
    traits = np.stack(
        [np.ones(count), speed, 2 * lifted, 2 * lifts[:-2], 2 * lifts[2:], turns[1].conj(), *turns]
        + [chord / (abs(chord) + 3) for chord in chords]
    )
    pairs = np.stack([(traits * heading**power) @ traits.conj().T for power in HARMONICS])
    # More of one hand is not ever more evidence: its habits don't average out.
    return pairs[:, *np.triu_indices(TRAITS)] / (STEPS_A_LETTER * np.sqrt(1 + letters))


def pose_cues(curve: Curve) -> tuple[np.ndarray, complex]:
    """The terms (8, `SIDE_TERMS`) of each quarter turn, plain and then mirrored; and the band."""
    path = even_path(curve, STEP * Spreads.of(curve).size)
    letters = path.length / STEPS_A_LETTER
    sides = _sides(path, letters)
    turned = np.stack([sides, sides.conj()])[:, None] * np.exp(1j * QUARTERS[:, None] * HARMONICS)[..., None]
    return np.ascontiguousarray(turned.reshape(8, -1)).view(float), _band(path, letters)


def _band_evidence(bands: np.ndarray) -> np.ndarray:
    """Log likelihoods (samples, 2, angles) of each turn, plain then mirrored."""
    both = np.stack([bands, bands.conj()], 1)[..., None]
    misleading = MISLEADING_BAND / (1 + (abs(both) / 25) ** 2)
    both = both / (4 * BAND_ERROR**2)
    level = np.exp((both * np.exp(2j * ANGLES)).real - abs(both))
    return np.log(level / level.mean(2, keepdims=True) + misleading)


def _prior() -> np.ndarray:
    poses = np.full((2, 4, 1), OTHER)
    poses[:, 0, 0] = UPRIGHT, FLIPPED
    askew = 1 / (1 + (OFFSETS / np.radians(15)) ** 2)
    return (poses * ((1 - ASKEW) * (OFFSETS == 0) + ASKEW * askew / askew.sum())).reshape(2, -1)


_PRIOR = _prior()
_WAVERING = np.exp(np.maximum(-50, (np.cos(ANGLES[:, None] - ANGLES) - 1) / WAVER**2))


def _chances(logs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    chances = prior * np.exp(np.maximum(-200, logs - logs.max((1, 2), keepdims=True)))
    return chances / chances.sum((1, 2), keepdims=True)


def find_poses(curves: Sequence[Curve], weights: np.ndarray) -> list[list[Pose]]:
    """For samples that were recorded together. Each is helped by the others, and may still differ from them.

    A sample in doubt gets several poses, so that no small change to it can tip it from one to another.
    """
    sides, bands = zip(*((terms @ weights, band) for terms, band in map(pose_cues, curves)), strict=True)
    count = len(curves)
    own = _band_evidence(np.array(bands)) + np.repeat(sides, len(OFFSETS), 1).reshape(count, 2, -1)
    others = (own.sum(0) - own) / max(1, count - 1) ** 0.35
    expected = (_chances(others, _PRIOR) + 1e-2 * _PRIOR).reshape(2 * count, -1) @ _WAVERING
    chances = _chances(own, expected.reshape(own.shape)).reshape(count, 8, -1)
    totals = chances.sum(2)
    angles = np.tile(QUARTERS, 2) + chances @ OFFSETS / totals
    shares = np.maximum(0, totals - LEAST_SHARE)
    shares /= shares.sum(1, keepdims=True)
    return [
        [Pose(bool(pose >= 4), angle[pose], share[pose]) for pose in np.flatnonzero(share)]
        for angle, share in zip(angles, shares, strict=True)
    ]
