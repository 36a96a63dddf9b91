"""What the encoder sees of a trajectory.

The embedded model reads the path at even steps of its length, in units of the writing's own size, with speed
relative to its mean. So position, size, sampling rate, repeated points and pressure all drop out.
"""

from __future__ import annotations

import numpy as np

from inkshield.writers.curve import Curve, Spreads

STEP = 0.3  # in units of the strokes' vertical spread
STEPS_A_LETTER = 18
DOT = 0.15  # steps; a shorter stroke fades to having no direction or speed
SHAPE_CHANNELS = 12
SPEED_CHANNELS = slice(4, 6)
GAP_CHANNEL = 7
PEN_UP, PEN_DOWN, PADDING = (-0.01, 0.0), (-0.01, -0.01), (0.0, -0.01)


def reading_step(curve: Curve) -> float:
    """The step at which the encoder reads an upright curve."""
    return STEP * Spreads.of(curve).vertical_size


def shape_features(path: Curve) -> np.ndarray:
    """(steps, 12): direction, turn, speed and its change, pen lift and jump, local position, step length."""
    z, places, stroke = path.z, path.time, path.stroke
    delta, lifted = z[1:] - z[:-1], stroke[1:] != stroke[:-1]
    span = abs(delta)
    moving = ~lifted * np.minimum(1, span / DOT) ** 2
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


def paper_features(xy: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The paper's input: x and y scaled into (0, 1], with a token before and after each stroke."""
    scaled = (xy - xy.min(0)) / max(np.ptp(xy, axis=0).max(), 1e-9) * 0.999 + 0.001
    strokes = np.split(scaled, np.cumsum(lengths)[:-1])
    return np.concatenate(
        [part for stroke in strokes for part in ([PEN_DOWN], stroke, [PEN_UP])], dtype=np.float32
    )
