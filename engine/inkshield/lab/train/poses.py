"""Fits the weights that set ink upright, on training writers."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from inkshield.lab.data.pens import Group
from inkshield.writers.path import writing_curve
from inkshield.writers.upright import pose_cues

SAMPLES_A_WRITER = {"character": 10, "word": 5, "line": 8}
RIDGE = 1e-4


def fit_pose_weights(groups: list[Group]) -> np.ndarray:
    """A logistic regression that picks each sample's own pose from among the eight."""
    rng = np.random.default_rng(0)
    inks = [
        own[index]
        for group in groups
        for own in group.writers.values()
        for index in rng.permutation(len(own))[: SAMPLES_A_WRITER[group.kind]]
    ]
    curves = (writing_curve(ink.points, ink.lengths) for ink in inks)
    terms = np.stack([pose_cues(curve)[0].astype(np.float32) for curve in curves])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(terms @ weights.astype(np.float32), 1)
        slope = np.tensordot(np.exp(logs) - (np.arange(8) == 0), terms) / len(terms)
        return RIDGE * weights @ weights - logs[:, 0].mean(), slope + 2 * RIDGE * weights

    return minimize(loss, np.zeros(terms.shape[2]), jac=True, method="L-BFGS-B").x
