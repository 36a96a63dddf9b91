"""From a score and the amounts of ink behind it to a likelihood ratio, and from ratios to a name."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from inkshield.files import atomic_write

SCORE_BINS = np.linspace(-0.6, 1, 33)
RIVAL_MARGIN = 3  # how many times the best must outweigh all other enrolled writers together


def reliability(questioned: np.ndarray | float, known: np.ndarray | float, half_ink: float) -> np.ndarray:
    """From 0 to 1: how much of two amounts of ink, in letters, is the hand rather than chance."""
    return np.sqrt(questioned / (questioned + half_ink) * known / (known + half_ink))


def design(scores: np.ndarray, reliable: np.ndarray) -> np.ndarray:
    """The terms of the regression. The score's slope and its break-even point both move with the ink."""
    stretched = np.arctanh(np.clip(scores, -0.99, 0.99))
    return np.stack(np.broadcast_arrays(stretched, stretched * reliable, reliable, reliable**2, 1.0), -1)


@dataclass(frozen=True)
class Band:
    """How validation scores fell, as shares of `SCORE_BINS`, at about this reliability."""

    reliability: float
    same: list[float]
    different: list[float]


@dataclass(frozen=True)
class Calibration:
    writers: int  # unseen in training, on whom it was fitted
    discriminator_share: float  # of the score; the rest is the cosine
    half_ink: float
    weights: list[float]
    naming: float  # the log10 ratio that names the only enrolled writer
    growth: float  # how much more it takes for each tenfold of enrolled writers
    bands: list[Band]

    @property
    def bound(self) -> float:
        """N writers can't show that a hand is rarer than one in N."""
        return math.log10(self.writers)

    def log10_lr(
        self, scores: np.ndarray, questioned: np.ndarray | float, known: np.ndarray | float
    ) -> np.ndarray:
        """Unbounded: for deciding. Ratios are clipped to `bound` before anyone sees them."""
        return design(scores, reliability(questioned, known, self.half_ink)) @ np.array(self.weights)

    def lead(self, log10_lrs: np.ndarray) -> np.ndarray:
        """By how much the best of the last axis outweighs a stranger and all rivals; from 0 up, it is named.

        Each enrolled writer is one more chance for a stranger to match by luck, so the stranger's weight
        grows with their number.
        """
        ordered = np.sort(log10_lrs, -1)
        stranger = 10**self.naming * ordered.shape[-1] ** self.growth
        return ordered[..., -1] - np.log10(stranger + RIVAL_MARGIN * (10.0 ** ordered[..., :-1]).sum(-1))

    def band(self, questioned: float, known: float) -> Band:
        reliable = reliability(questioned, known, self.half_ink)
        return min(self.bands, key=lambda band: abs(band.reliability - reliable))

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps(asdict(self)).encode())

    @classmethod
    def load(cls, path: Path) -> Calibration:
        facts = json.loads(path.read_bytes())
        return cls(**facts | {"bands": [Band(**band) for band in facts["bands"]]})
