"""A curve as a path at even steps of its length, in units of the writing's own size."""

from __future__ import annotations

import numpy as np

from inkshield.writers.curve import NODES_A_TICK, Curve, Spreads, fit_curve

MOST_STEPS_A_TICK = 12  # bounds the work on a path of a few far-apart points
FEWEST_TO_COMPARE = 5  # strokes, before one can be called out of scale with the rest
MOST_IN_A_CHARACTER = 30  # strokes


def _is_one_character(curve: Curve) -> bool:
    """A Chinese one is roughly square, and its long straight strokes are its own."""
    offsets = curve.z - curve.z.mean()
    is_square = abs(np.mean(offsets**2)) < 0.7 * np.mean(abs(offsets) ** 2)
    return bool(is_square and curve.stroke[-1] < MOST_IN_A_CHARACTER)


def writing_curve(points: np.ndarray, lengths: np.ndarray) -> Curve:
    """A sample's curve, as if it had no underlines, margin marks or rings around the writing."""
    curve = fit_curve(points, lengths)
    spreads = Spreads.of(curve)
    heights = spreads.heights
    sizes = np.sort(heights[spreads.lengths > 0.01 * spreads.lengths.mean()])
    if len(sizes) < FEWEST_TO_COMPARE:
        return curve
    usual = np.sqrt(sizes[3 * len(sizes) // 4])
    straight = 12 * spreads.total > (0.85 * spreads.lengths) ** 2
    underlines = straight & (spreads.lengths > 16 * usual) & (not _is_one_character(curve))
    keep = (heights <= (5 * usual) ** 2) & ~underlines
    return curve if keep.all() or not keep.any() else fit_curve(points[keep.repeat(lengths)], lengths[keep])


def even_path(curve: Curve, step: float, rounding: float = 0.5) -> Curve:
    """The curve at even steps of about this length along each stroke, and in units of that length.

    A stroke's number of steps is rounded down after adding `rounding`.
    """
    lifted = np.diff(curve.stroke) > 0
    spans = abs(np.diff(curve.z)) * ~lifted
    step = max(step, spans.sum() * NODES_A_TICK / (MOST_STEPS_A_TICK * len(curve.z)), 1e-7)
    along = np.concatenate([[0], np.cumsum(spans / step + lifted)])  # a gap parts strokes
    last = np.concatenate([np.flatnonzero(lifted), [len(along) - 1]])
    first = np.concatenate([[0], last[:-1] + 1])
    extent = along[last] - along[first]
    counts = np.maximum(2, (extent + rounding).astype(int) + 1)
    owner = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    places = along[first][owner] + within * (extent / (counts - 1))[owner]
    z, time = np.interp(places, along, curve.z), np.interp(places, along, curve.time)
    return Curve(z / step, owner, time, curve.noise / step)
