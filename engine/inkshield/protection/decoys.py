"""Picks the decoy writer of Eq. 1-2 from a pool of mean styles, which holds no handwriting."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from inkshield.mimicry.crops import unit


def style_distances(prototypes: Sequence[np.ndarray], pools: Sequence[np.ndarray]) -> np.ndarray:
    """(writers,): Eq. 1, averaged over encoders that each have a prototype and a pool of the same writers."""
    return np.mean(
        [1 - unit(pool) @ unit(own[None])[0] for own, pool in zip(prototypes, pools, strict=True)], 0
    )


def at_percentile(distances: np.ndarray, percentile: float) -> int:
    """Eq. 2."""
    return int(np.argsort(distances)[math.ceil(percentile * len(distances)) - 1])
