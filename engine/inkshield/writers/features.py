"""What the encoder sees of a trajectory.

The embedded model reads the path at even steps of its length, in units of the writing's own size, with speed
taken from the spacing of the points relative to its mean. So position, size, sampling rate, repeated points,
timestamps and pressure all drop out.
"""

from __future__ import annotations

import numpy as np

STEP = 0.3  # in units of the strokes' vertical spread; a letter takes about 18
STEPS_A_LETTER = 18
SHAPE_CHANNELS = 12
SPEED_CHANNELS = slice(4, 6)
GAP_CHANNEL = 7
MOST_STEPS_A_POINT = 12  # bounds the work on a path of a few far-apart points
PEN_UP, PEN_DOWN, PADDING = (-0.01, 0.0), (-0.01, -0.01), (0.0, -0.01)


def _distinct(xy: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points as complex numbers without repeats, and each one's stroke."""
    z = (xy[:, 0] - xy[0, 0]) + 1j * (xy[:, 1] - xy[0, 1])
    stroke = np.repeat(np.arange(len(lengths)), lengths)
    keep = np.concatenate([[True], (z[1:] != z[:-1]) | (stroke[1:] != stroke[:-1])])
    return z[keep], stroke[keep]


def _size(z: np.ndarray, stroke: np.ndarray, spans: np.ndarray) -> float:
    """The vertical spread within strokes: the same for a letter, a line or a page of one hand."""
    middles, owner, delta = (z[1:] + z[:-1]) / 2, stroke[1:], z[1:] - z[:-1]
    totals = np.bincount(owner, spans) + 1e-300
    spreads = []
    for values, run in ((middles.imag, delta.imag), (middles.real, delta.real)):
        centred = values - (np.bincount(owner, spans * values) / totals)[owner]
        spreads.append(np.sqrt(spans @ (centred**2 + run**2 / 12) / spans.sum()))
    return float(max(spreads[0], 0.08 * spreads[1]))


def even_path(xy: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spaced points (complex, in steps), their fractional places among the old ones, and strokes."""
    z, stroke = _distinct(xy, lengths)
    z = z / max(abs(z).max(), 1e-30)
    lifted = stroke[1:] != stroke[:-1]
    spans = abs(z[1:] - z[:-1]) * ~lifted
    if spans.sum() > 1e-12:
        unit = max(STEP * _size(z, stroke, spans), spans.sum() / (MOST_STEPS_A_POINT * len(z)))
    else:
        unit = 1.0
    z, spans = z / unit, spans / unit
    along = np.concatenate([[0], np.cumsum(spans + lifted)])  # a gap keeps the strokes apart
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


def shape_features(xy: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(steps, 12): direction, turn, speed and its change, pen lift and jump, local position, step length."""
    z, places, stroke = even_path(xy, lengths)
    delta, lifted = z[1:] - z[:-1], stroke[1:] != stroke[:-1]
    span = abs(delta)
    moving = ~lifted & (span > 1e-6)
    direction = delta * moving / (span + 1e-9)
    turn = direction[1:] * direction[:-1].conj()
    speed = np.log((span + 0.1) / (places[1:] - places[:-1] + 1e-3))
    speed = np.tanh((speed - speed @ moving / max(1, moving.sum())) / 2) * 2 * moving
    bounded = delta / np.maximum(1, span / 16)  # a new line is no different from a wide gap
    position = np.cumsum(bounded)
    around = np.convolve(position, np.ones(33))[16:-16] / np.convolve(np.ones(len(span)), np.ones(33))[16:-16]
    features = np.zeros((len(span), SHAPE_CHANNELS), np.float32)
    features[:, 0], features[:, 1] = direction.real, direction.imag
    features[1:, 2], features[1:, 3] = 2 * turn.imag, abs(turn) - turn.real
    features[:, 4], features[1:, 5] = speed, 2 * (speed[1:] - speed[:-1])
    features[:, 6], features[:, 7], features[:, 8] = (
        2 * lifted,
        bounded.real * lifted / 4,
        bounded.imag * lifted / 4,
    )
    features[:, 9], features[:, 10] = (position - around).real / 4, (position - around).imag / 4
    features[:, 11] = span * moving
    return features


def letters_in(features: np.ndarray) -> float:
    """The amount of ink in `shape_features`, as a rough number of small letters."""
    return float(features[:, 11].sum()) / STEPS_A_LETTER


def paper_features(xy: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The paper's input: x and y scaled into (0, 1], with a token before and after each stroke."""
    scaled = (xy - xy.min(0)) / max(np.ptp(xy, axis=0).max(), 1e-9) * 0.999 + 0.001
    strokes = np.split(scaled, np.cumsum(lengths)[:-1])
    return np.concatenate(
        [part for stroke in strokes for part in ([PEN_DOWN], stroke, [PEN_UP])], dtype=np.float32
    )
