"""How often the writer check errs, by the code that gives users their verdict."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inkshield.lab.metrics.pen_trials import Draw
from inkshield.writers.model import WriterModel
from inkshield.writers.verdict import weigh


@dataclass(frozen=True, eq=False)
class Outcomes:
    """An entry a check. Each ink is checked with its writer enrolled, and again as a stranger."""

    first: np.ndarray  # the true writer is ranked first
    named: np.ndarray
    ruled_out: np.ndarray  # the verdict is "none", or the true writer's ratio is 1/10 or less
    true_ratio: np.ndarray  # log10
    stranger_supported: np.ndarray  # someone's ratio is 10 or more
    stranger_named: np.ndarray
    stranger_none: np.ndarray
    questioned_letters: np.ndarray
    known_letters: np.ndarray


def check_draws(model: WriterModel, draws: Iterable[Draw]) -> Outcomes:
    entries = []
    for draw in draws:
        known = {str(index): own.row for index, own in enumerate(draw.known)}
        codes = {str(index): own.codes for index, own in enumerate(draw.known)}
        for name, questioned in zip(known, draw.questioned, strict=True):
            others = {other: own for other, own in known.items() if other != name}
            enrolled, stranger = (
                weigh(model, questioned, "stylus", list(own), own, codes.__getitem__)
                for own in (known, others)
            )
            true = next(candidate for candidate in enrolled.candidates if candidate.name == name)
            entries.append(
                (
                    true is enrolled.candidates[0] and true.score is not None,
                    enrolled.match == name,
                    enrolled.verdict == "none" or true.log10_lr <= -1,
                    true.log10_lr,
                    stranger.candidates[0].log10_lr >= 1,
                    stranger.verdict == "match",
                    stranger.verdict == "none",
                    questioned.letters,
                    known[name][-1],
                )
            )
    return Outcomes(*map(np.array, zip(*entries, strict=True)))
