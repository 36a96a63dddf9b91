"""The decoy pool: the mean style of each training writer under each encoder. It holds no handwriting."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from inkshield.mimicry.crops import unit


def pick_decoy(prototypes: Sequence[np.ndarray], pools: Sequence[np.ndarray], percentile: float) -> int:
    """Eq. 1-2, with one prototype and one pool for each encoder, so that all aim at the same writer."""
    distances = sum(1 - unit(pool) @ unit(own[None])[0] for own, pool in zip(prototypes, pools, strict=True))
    return int(np.argsort(distances)[math.ceil(percentile * len(pools[0])) - 1])
