"""Confidence intervals."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.stats import bootstrap


def with_bootstrap(statistic: Callable[..., np.ndarray], *samples: np.ndarray) -> tuple[float, float, float]:
    """A statistic of paired samples, taken along their last axis, and its 95% interval."""
    value = float(statistic(*samples))
    if len(samples[0]) < 2:
        return value, -np.inf, np.inf
    rng = np.random.default_rng(0)
    low, high = bootstrap(
        samples,
        lambda *own, axis: statistic(*own),
        paired=True,
        n_resamples=2000,
        method="percentile",
        rng=rng,
    ).confidence_interval
    return value, low, high
