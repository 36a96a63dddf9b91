"""From a score and its circumstances to a likelihood ratio, and from ratios to a name."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from inkshield.files import atomic_write

SCORE_BINS = np.linspace(-0.6, 1, 33)
HALF_INK = 12.0  # letters, of which half is the hand and half is chance
NOISY = 0.06  # steps of the path
# Letters, and what log ratios are divided by. In a word or two, one stroke's luck can carry the score.
SHORT_INK_CAUTION = (10, 22), (1.7, 1)
LEAST_NAMING = 10  # weak support names no one
RIVAL_MARGIN = 3  # how many times the best must outweigh all other enrolled writers together


def reliability(questioned: np.ndarray | float, known: np.ndarray | float) -> np.ndarray:
    """From 0 to 1: how much of two amounts of ink, in letters, is the hand rather than chance."""
    return np.sqrt(questioned / (questioned + HALF_INK) * known / (known + HALF_INK))


@dataclass(frozen=True, eq=False)
class Circumstances:
    """What bears on the worth of a score. The arrays broadcast to (questioned, known)."""

    questioned: np.ndarray  # letters
    known: np.ndarray
    running: np.ndarray  # from 0 to 1: how far both are running text, and not single characters
    unlike: np.ndarray  # from 0 to 1: how far their content differs
    noises: tuple[np.ndarray, np.ndarray]  # of each recording, in steps of the path
    doubt: np.ndarray  # from 0 to 1: about which way is up

    @property
    def reliable(self) -> np.ndarray:
        return reliability(self.questioned, self.known)

    def terms(self) -> np.ndarray:
        """(questioned, known, terms). Each is bounded, so that odd ink can't drive a ratio far."""
        reliable = self.reliable
        first, second = (np.tanh(noise / NOISY) for noise in self.noises)
        terms = [np.ones(1), reliable, reliable**2, self.running, self.unlike, self.unlike * reliable]
        return np.stack(
            np.broadcast_arrays(*terms, np.minimum(first, second), abs(first - second), self.doubt), -1
        )


def stretched(scores: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(scores, -0.99, 0.99))


@dataclass(frozen=True)
class Band:
    """How validation scores fell, as shares of `SCORE_BINS`, at about this reliability."""

    reliability: float
    same: list[float]
    different: list[float]


@dataclass(frozen=True)
class Calibration:
    writers: int  # unseen in training, on whom it was fitted
    # These are weights on `Circumstances.terms`. The ratio is exp(slope) times the score's excess over even.
    slope: list[float]
    even: list[float]
    usual: list[float]  # likewise: the score of two different writers
    caution_for: float  # what log ratios above 0 are divided by, since a tablet may be unlike any seen
    caution_against: float  # and those below
    naming: float  # log10 of a stranger's weight against the only enrolled writer, beyond `LEAST_NAMING`
    growth: float  # how much that rises for each tenfold of enrolled writers
    bands: list[Band]

    @property
    def bound(self) -> float:
        """N writers can't show that a hand is rarer than one in N."""
        return math.log10(self.writers)

    def log10_lr(self, scores: np.ndarray, circumstances: Circumstances, cautious: bool = True) -> np.ndarray:
        """Unbounded: for deciding. Ratios are clipped to `bound` before anyone sees them."""
        terms = circumstances.terms()
        fitted = np.exp(terms @ self.slope) * (stretched(scores) - terms @ self.even)
        fitted = fitted / np.interp(circumstances.questioned, *SHORT_INK_CAUTION)
        caution = np.where(fitted > 0, self.caution_for, self.caution_against)
        return fitted / caution if cautious else fitted

    def in_library(
        self,
        scores: np.ndarray,
        circumstances: Circumstances,
        cautious: bool = True,
        enrolled: np.ndarray | bool = True,
    ) -> np.ndarray:
        """As `log10_lr`, where each row is one ink against a library of the writers who are `enrolled`.

        Some tablets make all hands alike. So if most of the library scores higher than strangers usually do,
        that much of a score is no support. It only ever weakens a ratio, and never turns it against a writer.
        """
        enrolled = np.broadcast_to(enrolled, scores.shape)
        excess = (stretched(scores) - circumstances.terms() @ self.usual)[enrolled].reshape(len(scores), -1)
        trust = max(0, excess.shape[1] - 2) / (excess.shape[1] + 1)  # of two, one may be the writer
        shared = trust * np.median(excess, 1, keepdims=True).clip(0)
        plain, lowered = (
            self.log10_lr(own, circumstances, cautious)
            for own in (scores, np.tanh(stretched(scores) - shared))
        )
        return np.minimum(plain, lowered.clip(0))

    def lead(self, log10_lrs: np.ndarray) -> np.ndarray:
        """By how much the best of the last axis outweighs a stranger and all rivals; from 0 up, it is named.

        Each enrolled writer is one more chance for a stranger to match by luck, so the stranger's weight
        grows with their number.
        """
        ordered = np.sort(log10_lrs, -1)
        stranger = LEAST_NAMING + 10**self.naming * ordered.shape[-1] ** self.growth
        return ordered[..., -1] - np.log10(stranger + RIVAL_MARGIN * (10.0 ** ordered[..., :-1]).sum(-1))

    def band(self, questioned: float, known: float) -> Band:
        reliable = reliability(questioned, known)
        return min(self.bands, key=lambda band: abs(band.reliability - reliable))

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps(asdict(self)).encode())

    @classmethod
    def load(cls, path: Path) -> Calibration:
        facts = json.loads(path.read_bytes())
        return cls(**facts | {"bands": [Band(**band) for band in facts["bands"]]})
