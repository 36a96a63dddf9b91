"""How many of the pen's reports passed between two points, given that some were lost and stamps are rough."""

from __future__ import annotations

import numpy as np

LONGEST_GAP = 8  # reports; any more is a pause
PERIODS = np.array([0.55, 0.65, 0.75, 0.85, 1.0, 1.15])  # to try, as shares of the middle gap in time
STILL = 0.1  # of the usual step: the pen that moves less is resting, and its time doesn't count
CHANCE_OF_LOSS = 0.02


def reports(spans: np.ndarray, gaps: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The reports in each step, from its length, its ms (NaN if unknown) and whether it is inside a stroke.

    Most pens report evenly, and their stamps are noisier than that. So each way to read the stamps counts
    by how smoothly it makes the pen move. Nothing is decided outright: a small change has a small effect.
    """
    spans = spans * inside
    counts = np.ones(len(spans))
    timed = gaps[inside]
    if spans.any() and np.isfinite(timed).all() and (timed > 0).any():
        gaps = np.nan_to_num(gaps).clip(0) / np.median(timed[timed > 0])
        whole = np.rint(gaps / PERIODS[:, None]).clip(1)
        whole /= whole[:, inside].min(1, keepdims=True)
        readings = np.vstack([counts, gaps, whole]).clip(0.2, LONGEST_GAP)
        speeds = np.log(spans / readings + 0.3 * spans.sum() / (readings @ inside)[:, None])
        pairs = inside[1:] & inside[:-1]
        jerks = abs(np.diff(speeds)) @ pairs
        fits = -pairs.sum() * np.log(jerks + 1e-3)
        fits[1:] += np.log(CHANCE_OF_LOSS / (len(readings) - 1))
        chances = np.exp(fits - fits.max())
        counts = chances @ readings / chances.sum()
    return counts * inside


def moving(spans: np.ndarray, counts: np.ndarray, blur: float) -> np.ndarray:
    """From 0 to 1 for each step: whether the pen moved, given that it may move by `blur` unseen."""
    speeds = spans / np.maximum(counts, 0.2) * (counts > 0)
    usual = speeds @ spans / (spans @ (counts > 0) + 1e-300)
    return np.minimum(1, np.hypot(speeds, blur) / (STILL * usual + 1e-300)) ** 2
