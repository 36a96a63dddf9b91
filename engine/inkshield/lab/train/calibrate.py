"""Fits the calibration on validation writers: from one character to pages, and on faulty recordings too."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from inkshield.lab.data.recordings import CLEAN
from inkshield.lab.metrics.pen_trials import Task, Trials, impostors
from inkshield.writers.calibration import (
    SCORE_BINS,
    Band,
    Calibration,
    Circumstances,
    stretched,
)
from inkshield.writers.described import rows_of
from inkshield.writers.evidence import LEAST_INK
from inkshield.writers.model import circumstances
from inkshield.writers.scoring import Scorer

# Numbers of questioned and of known samples.
AMOUNTS = {
    "character": [(1, 1), (1, 20), (3, 5), (5, 20), (10, 40), (20, 20)],
    "word": [(1, 1), (1, 20), (2, 5), (5, 10), (5, 25), (12, 25)],
    "line": [(1, 1), (1, 3), (1, 8), (2, 4), (4, 4), (7, 7), (12, 12)],
}
CLEAN_TASKS = [
    *(Task(kind, *amounts, questions=4) for kind, own in AMOUNTS.items() for amounts in own),
    Task("character", 1, 3, "digilets", "each"),
    *(Task("character", count, 20, content="unlike", questions=4) for count in (1, 5, 20)),
    *(Task("character", count, 20, content="words") for count in (1, 5, 20)),
]
FAULTY_TASKS = [
    Task("character", 1, 20, questions=3),
    Task("character", 5, 20, questions=3),
    Task("word", 1, 20, questions=3),
    Task("word", 5, 25, questions=3),
    Task("line", 1, 3, questions=6),
    Task("line", 4, 8, questions=2),
]
FAULTS = ["turned 15°", "y flipped", "25% lost", "25% lost, no times", "half rate", "coarse grid"]
# Nothing in the circumstances shows this fault, so it only sets the caution, and doesn't blunt every ratio.
UNSEEN_FAULT = "25% lost, no times"
DRAWS = 12
# The most that is allowed on validation writers. Each must hold in the worst case, not just on average.
RULED_OUT = 0.018  # true writers given 1/10 or less, in any one condition and at any one amount of ink
STRANGERS_SUPPORTED = 0.048  # given 10 or more for anyone among 19, at any one amount of ink
STRANGERS_NAMED = 0.01
LEAST_CAUTION = 1.3  # validation has only a few tablets
FEW = 3
BANDS = 8
RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Scored:
    """One draw. Row and column i are the same writer."""

    task: Task
    condition: str
    scores: np.ndarray
    circumstances: Circumstances

    def strangers(self, calibration: Calibration, cautious: bool = True) -> np.ndarray:
        """Each ink's ratios against a library of the other writers."""
        others = ~np.eye(len(self.scores), dtype=bool)
        return impostors(calibration.in_library(self.scores, self.circumstances, cautious, others))

    def strangers_to_few(self, calibration: Calibration, cautious: bool = True) -> np.ndarray:
        """Against only `FEW` others on their tablet, among whom nothing shows how alike it makes hands."""
        ratios = calibration.log10_lr(self.scores, self.circumstances, cautious)
        return np.stack([np.roll(ratios, -shift, 1).diagonal() for shift in range(1, FEW + 1)], 1)


def score_trials(trials: Trials, scorer: Scorer) -> list[Scored]:
    settings = [(task, CLEAN) for task in CLEAN_TASKS] + [
        (task, fault) for task in FAULTY_TASKS for fault in FAULTS
    ]
    return [
        Scored(
            task,
            condition,
            trials.method.compare(draw),
            circumstances(scorer, rows_of(draw.questioned), rows_of(draw.known)),
        )
        for task, condition in settings
        for draw in trials.draws(task, DRAWS if condition == CLEAN else DRAWS // 2, condition)
    ]


def _regress(scores: np.ndarray, terms: np.ndarray, same: np.ndarray) -> tuple[list[float], list[float]]:
    """`slope` and `even`. Both classes weigh the same, so that the log odds are a likelihood ratio."""
    balance = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    scores, sign = stretched(scores), np.where(same, 1, -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slope, even = weights.reshape(2, -1)
        steepness = np.log(10) * np.exp(terms @ slope)
        odds = steepness * (scores - terms @ even)
        pull = -balance * sign * expit(-sign * odds)
        gradient = np.concatenate([(pull * odds) @ terms, -(pull * steepness) @ terms])
        return balance @ np.logaddexp(
            0, -sign * odds
        ) + RIDGE * weights @ weights, gradient + 2 * RIDGE * weights

    best = minimize(loss, np.zeros(2 * terms.shape[1]), jac=True, method="L-BFGS-B").x
    slope, even = best.round(5).reshape(2, -1).tolist()
    return slope, even


def _set_caution(calibration: Calibration, scored: list[Scored]) -> Calibration:
    """The least that keeps the worst condition, and the worst amount of ink, within what is allowed."""
    true: dict[tuple[str, Task], list[np.ndarray]] = {}
    strangers: dict[tuple[Task, object], list[np.ndarray]] = {}
    for each in scored:
        ratios = calibration.log10_lr(each.scores, each.circumstances, cautious=False)
        true.setdefault((each.condition, each.task), []).append(ratios.diagonal())
        for library in (Scored.strangers, Scored.strangers_to_few) if each.condition == CLEAN else ():
            strangers.setdefault((each.task, library), []).append(library(each, calibration, False).max(1))
    against = max(-np.quantile(np.concatenate(own), RULED_OUT) for own in true.values())
    towards = max(np.quantile(np.concatenate(own), 1 - STRANGERS_SUPPORTED) for own in strangers.values())
    return replace(
        calibration,
        caution_for=round(max(LEAST_CAUTION, towards), 2),
        caution_against=round(max(LEAST_CAUTION, against), 2),
    )


def _set_naming(calibration: Calibration, scored: list[Scored]) -> Calibration:
    """The lowest bar at which few strangers are named, at any amount of ink.

    Tenfold the writers give a stranger tenfold the chances, which a tenfold fitted ratio offsets.
    """
    calibration = replace(calibration, growth=round(1 / calibration.caution_for, 2))
    strangers: dict[tuple[Task, object], list[np.ndarray]] = {}
    for each in scored:
        for library in (Scored.strangers, Scored.strangers_to_few) if each.condition == CLEAN else ():
            enough, ratios = each.circumstances.questioned >= LEAST_INK, library(each, calibration)
            strangers.setdefault((each.task, library), []).append(np.where(enough, ratios, -np.inf))

    def most_named() -> float:
        return max(
            (np.concatenate(list(map(calibration.lead, own))) >= 0).mean() for own in strangers.values()
        )

    while most_named() > STRANGERS_NAMED:
        calibration = replace(calibration, naming=round(calibration.naming + 0.05, 2))
    return calibration


def _shares(scores: np.ndarray) -> list[float]:
    counts = np.histogram(scores.clip(SCORE_BINS[0], SCORE_BINS[-1]), SCORE_BINS)[0]
    return list((counts / max(1, len(scores))).round(4).tolist())


def calibrate(scored: list[Scored], writers: int) -> Calibration:
    fitting = [each for each in scored if each.condition != UNSEEN_FAULT]
    scores = np.concatenate([each.scores.ravel() for each in fitting])
    terms = np.concatenate([each.circumstances.terms().reshape(each.scores.size, -1) for each in fitting])
    same = np.concatenate([np.eye(len(each.scores), dtype=bool).ravel() for each in fitting])
    reliable = np.concatenate([each.circumstances.reliable.ravel() for each in fitting])
    bands = [
        Band(
            round(float(reliable[part].mean()), 4),
            _shares(scores[part][same[part]]),
            _shares(scores[part][~same[part]]),
        )
        for part in np.array_split(reliable.argsort(kind="stable"), BANDS)
    ]
    slope, even = _regress(scores, terms, same)
    usual = np.linalg.lstsq(terms[~same], stretched(scores[~same]))[0].round(5).tolist()
    fitted = Calibration(
        writers, slope, even, usual, caution_for=1, caution_against=1, naming=-0.5, growth=1, bands=bands
    )
    return _set_naming(_set_caution(fitted, scored), scored)


def calibrate_cmae(trials: Trials, scorer: Scorer) -> Calibration:
    writers = {
        writer
        for kind in AMOUNTS
        for group in trials.groups_for(Task(kind, 1, 1))
        for writer in group.writers
    }
    return calibrate(score_trials(trials, scorer), len(writers))
