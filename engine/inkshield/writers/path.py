"""A trajectory as a path at even steps of its length, in units of the writing's own size."""

from __future__ import annotations

import numpy as np

STEP = 0.3  # in units of the strokes' vertical spread
MOST_STEPS_A_POINT = 12  # bounds the work on a path of a few far-apart points
FEWEST_TO_COMPARE = 5  # strokes, before one can be called out of scale with the rest


def steadied(xy: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points as complex numbers, with each one's stroke: no repeats, and no staircase from rounding."""
    xy = xy.astype(float) - xy[0]
    stroke = np.repeat(np.arange(len(lengths)), lengths)
    moves = abs(xy[1:] - xy[:-1])
    keep = np.concatenate([[True], (moves[:, 0] + moves[:, 1] > 0) | (stroke[1:] != stroke[:-1])])
    xy, stroke = xy[keep], stroke[keep]
    # The smallest move is the device's grid, if it has one. Smoothing may undo rounding, and no more.
    slack = moves[moves > 0].min(initial=np.inf) / 2
    if len(xy) > 8 and slack > 1e-3 * moves.mean():
        inner, smooth = (stroke[2:] == stroke[:-2])[:, None] / 4, xy.copy()
        for _ in range(3):
            smooth[1:-1] += inner * (smooth[2:] + smooth[:-2] - 2 * smooth[1:-1])
        xy = xy + (smooth - xy).clip(-slack, slack)
    return xy[:, 0] + 1j * xy[:, 1], stroke


def _spreads(z: np.ndarray, stroke: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each stroke's length, and its variance down and across."""
    middles, delta, owner = (z[1:] + z[:-1]) / 2, z[1:] - z[:-1], stroke[1:]
    spans = abs(delta) * (owner == stroke[:-1])
    totals = np.bincount(owner, spans, stroke[-1] + 1) + 1e-300
    variances = []
    for values, run in ((middles.imag, delta.imag), (middles.real, delta.real)):
        centred = values - (np.bincount(owner, spans * values, len(totals)) / totals)[owner]
        variances.append(np.bincount(owner, spans * (centred**2 + run**2 / 12), len(totals)) / totals)
    return totals, variances[0], variances[1]


def _writing(totals: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Which strokes are writing, and not underlines, margin marks or rings around it."""
    sizes = np.sort(np.maximum(down, 0.1 * across)[totals > 1e-12])
    if len(sizes) < FEWEST_TO_COMPARE:
        return np.ones(len(totals), bool)
    usual = np.sqrt(sizes[3 * len(sizes) // 4])
    straight = 12 * (down + across) > (0.85 * totals) ** 2
    return (down < (4 * usual) ** 2) & ~(straight & (totals > 14 * usual))


def even_path(xy: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spaced points (complex, in steps), their fractional places among the old ones, and strokes."""
    z, stroke = steadied(xy, lengths)
    z = z / max(abs(z).max(), 1e-30)
    totals, down, across = _spreads(z, stroke)
    writing = _writing(totals, down, across)
    z, stroke, totals = z[writing[stroke]], stroke[writing[stroke]], totals * writing
    if (length := totals.sum()) > 1e-12:
        # The spread within strokes is the same for a letter, a line or a page of one hand.
        size = np.sqrt(max(totals @ down, 0.08**2 * (totals @ across)) / length)
        z = z / max(STEP * size, length / (MOST_STEPS_A_POINT * len(z)))
    lifted = stroke[1:] != stroke[:-1]
    along = np.concatenate([[0], np.cumsum(np.where(lifted, 1, abs(z[1:] - z[:-1])))])  # a gap parts strokes
    last = np.concatenate([np.flatnonzero(lifted), [len(z) - 1]])
    first = np.concatenate([[0], last[:-1] + 1])
    extent = along[last] - along[first]
    counts = np.maximum(2, np.rint(extent).astype(int) + 1)
    owner = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    places = np.interp(
        along[first][owner] + within * (extent / (counts - 1))[owner], along, np.arange(len(z))
    )
    # A Catmull-Rom spline, since the corners of straight segments would betray the sampling rate.
    whole = places.astype(int)
    t = places - whole
    a, b, c, d = z[np.minimum(np.maximum(whole + np.arange(-1, 3)[:, None], first[owner]), last[owner])]
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))), places, owner


def grid_steps(xy: np.ndarray, lengths: np.ndarray) -> float:
    """The path's length in its smallest move: how finely the device resolved it."""
    moves = abs(np.delete(np.diff(xy, axis=0), lengths.cumsum()[:-1] - 1, 0))
    return float(np.hypot(*moves.T).sum() / moves[moves > 0].min(initial=np.inf))
