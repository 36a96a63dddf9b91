"""A closer look at the best few candidates, by Eq. 4's discriminator.

A few letters have no steady average, but they can be laid beside the same letters in the known ink.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from inkshield.writers.cmae import Cmae
from inkshield.writers.described import Described

SHORTLIST = 5
SHORT, LONG = 10, 18  # letters, between which the closer look fades out
EDGE = 0.03  # of the score: a candidate this near to dropping off the list counts for less
WORTH = 0.12  # of the score, for each unit of the discriminator's log odds
MOST = 0.25  # that a score moves by


def rescored(
    network: Cmae, scores: np.ndarray, questioned: Described, codes_of: Callable[[int], np.ndarray]
) -> np.ndarray:
    """`scores` (known,), with the best few moved against one another. `codes_of` gives a candidate's codes.

    Nothing is decided outright, so a small change to the ink has a small effect.
    """
    fade = np.clip((LONG - questioned.letters) / (LONG - SHORT), 0, 1)
    if not fade or len(scores) < 2 or not questioned.views.size:
        return scores
    order = np.argsort(-scores, kind="stable")
    best, rest = order[:SHORTLIST], order[SHORTLIST:]
    weights = np.minimum(1, (scores[best] - scores[rest].max(initial=-np.inf)) / EDGE)
    odds = network.judge(questioned.views, questioned.shares, [codes_of(index) for index in best])
    moved = scores.copy()
    usual = weights @ odds / (weights.sum() + 1e-9)
    moved[best] += fade * weights * MOST * np.tanh((odds - usual) * WORTH / MOST)
    return moved.clip(-1, 1)
