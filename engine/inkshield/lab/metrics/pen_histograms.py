"""A hand-crafted baseline for the writer check: histograms of direction and curvature."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inkshield.lab.data.pens import Ink
from inkshield.lab.metrics.pen_trials import Method
from inkshield.writers.cmae import EMBEDDED
from inkshield.writers.described import Described
from inkshield.writers.scoring import unit_rows


def _histogram(ink: Ink) -> np.ndarray:
    features = EMBEDDED.features(ink.points, ink.lengths)
    down = features[features[:, 11] > 0]
    direction = np.histogram(np.arctan2(down[:, 1], down[:, 0]), 24, (-np.pi, np.pi))[0]
    curvature = np.histogram(np.cbrt(np.arctan2(down[:, 2] / 2, 1 - down[:, 3])), 16, (-1.47, 1.47))[0]
    return np.concatenate([direction, curvature])


def _describe(sets: Sequence[Sequence[Ink]]) -> list[list[Described]]:
    return [[Described(_histogram(ink)) for ink in inks] for inks in sets]


def _scores(questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
    return unit_rows(np.sqrt(questioned)) @ unit_rows(np.sqrt(known)).T  # the Bhattacharyya coefficient


HISTOGRAMS = Method(_describe, _scores)
