"""What the model makes of ink: a row for the score, and patches for the discriminator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

MOST_CODES = 1024  # patches, or about 200 letters


@dataclass(frozen=True, eq=False)
class Described:
    row: np.ndarray  # adds up over samples; the last value is the amount in letters
    # As known ink: the discriminator's codes (patches, size) of one reading, in half precision.
    codes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float16))
    # As questioned ink: the codes of every pose and view, and each one's share. Long ink has none.
    views: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float16))
    shares: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @property
    def letters(self) -> float:
        return float(self.row[-1])


def thinned(codes: np.ndarray) -> np.ndarray:
    """At most `MOST_CODES`, from all over the ink."""
    return codes[np.linspace(0, len(codes), min(len(codes), MOST_CODES), endpoint=False).astype(int)]


def rows_of(parts: Sequence[Described]) -> np.ndarray:
    return np.stack([part.row for part in parts])


def together(parts: Sequence[Described]) -> Described:
    """Several samples as one."""
    return Described(
        rows_of(parts).sum(0),
        thinned(np.concatenate([part.codes for part in parts])),
        np.concatenate([part.views for part in parts]),
        np.concatenate([part.shares for part in parts]),
    )
