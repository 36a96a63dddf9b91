"""Fits the calibration on validation writers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inkshield.lab.data.pens import Group
from inkshield.lab.metrics.pen_trials import Described, Draw, Method, cllr, cmae_method, impostors
from inkshield.writers.calibration import SCORE_BINS, Band, Calibration, design, reliability
from inkshield.writers.cmae import Cmae
from inkshield.writers.evidence import LEAST_INK

# Numbers of questioned and of known samples.
AMOUNTS = {
    "character": [(1, 1), (1, 20), (3, 5), (5, 20), (10, 40), (20, 20)],
    "word": [(1, 1), (1, 20), (2, 5), (5, 10), (5, 25), (12, 25)],
    "line": [(1, 1), (1, 3), (1, 8), (2, 4), (4, 4), (4, 12)],
}
DRAWS = 12
STRANGERS_NAMED = 0.02  # the most that is allowed, at any size of library
LEAST_NAMING = 1.0  # weak support names no one
LEAST_GROWTH = 0.25
BANDS = 8


def _regress(terms: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Logistic regression with equal weight on both classes, so that its log odds are a log10 ratio."""
    balance = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    weights, ridge = np.zeros(terms.shape[1]), 1e-6
    for _ in range(25):
        chance = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        curvature = terms.T @ (terms * (balance * chance * (1 - chance))[:, None]) + ridge * np.eye(
            len(weights)
        )
        weights -= np.linalg.solve(curvature, terms.T @ (balance * (chance - same)) + ridge * weights)
    return weights / np.log(10)


def strangers_named(calibration: Calibration, draws: list[Draw], size: int) -> float:
    """The share of strangers, among those with enough ink to be named, that a library of `size` names."""
    leads = [
        calibration.lead(impostors(calibration.log10_lr(*draw))[:, :size])[draw.questioned[:, 0] >= LEAST_INK]
        for draw in draws
    ]
    return float((np.concatenate(leads) >= 0).mean())


def _set_naming(calibration: Calibration, draws: list[Draw]) -> Calibration:
    """The lowest bar at which few strangers are named, and no more of them as the library grows."""
    while (alone := strangers_named(calibration, draws, 1)) > STRANGERS_NAMED:
        calibration = replace(calibration, naming=round(calibration.naming + 0.05, 2))
    while max(strangers_named(calibration, draws, size) for size in (4, 19)) > alone:
        calibration = replace(calibration, growth=round(calibration.growth + 0.05, 2))
    return calibration


def calibrate(
    described: list[Described], method: Method, discriminator_share: float = 0
) -> tuple[Calibration, float]:
    """The calibration, and its Cllr on the writers that it was fitted on."""
    draws = [
        draw
        for own in described
        for amounts in AMOUNTS[own.group.kind]
        for draw in own.draws(method, *amounts, DRAWS)
    ]
    scores, questioned, known = (
        np.concatenate([np.broadcast_to(draw[part], draw.scores.shape).ravel() for draw in draws])
        for part in range(3)
    )
    same = np.concatenate([np.eye(len(draw.scores), dtype=bool).ravel() for draw in draws])
    fits = []
    for half_ink in (2.0, 4.0, 8.0, 16.0, 32.0):
        terms = design(scores, reliability(questioned, known, half_ink))
        weights = _regress(terms, same)
        fits.append((cllr(terms[same] @ weights, terms[~same] @ weights), half_ink, weights.tolist()))
    cost, half_ink, best = min(fits)

    reliable = reliability(questioned, known, half_ink)
    bands = [
        Band(
            round(float(reliable[part].mean()), 4),
            _shares(scores[part][same[part]]),
            _shares(scores[part][~same[part]]),
        )
        for part in np.array_split(reliable.argsort(kind="stable"), BANDS)
    ]
    writers = len({writer for own in described for writer in own.group.writers})
    calibration = Calibration(writers, discriminator_share, half_ink, best, LEAST_NAMING, LEAST_GROWTH, bands)
    return _set_naming(calibration, draws), cost


def _shares(scores: np.ndarray) -> list[float]:
    counts = np.histogram(scores.clip(SCORE_BINS[0], SCORE_BINS[-1]), SCORE_BINS)[0]
    return list((counts / max(1, len(scores))).round(4).tolist())


def calibrate_cmae(network: Cmae, groups: list[Group], log: Callable[[str], None]) -> Calibration:
    """Also decides whether to score by the cosine, the discriminator or both."""
    described = [Described.of(group, cmae_method(network, 0)) for group in groups]
    fits = [calibrate(described, cmae_method(network, share), share) for share in (0, 0.5, 1)]
    for calibration, cost in fits:
        log(f"discriminator's share {calibration.discriminator_share}: validation Cllr {cost:.3f}")
    # The cosine alone is far cheaper in a large library, so the others must win clearly.
    return min(fits, key=lambda fit: fit[1] + 0.01 * (fit[0].discriminator_share > 0))[0]
