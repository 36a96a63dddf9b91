"""Writer retrieval and the paper's measure of how much of it protection removes."""

from __future__ import annotations

import numpy as np

from inkshield.lab.metrics.intervals import with_bootstrap
from inkshield.mimicry.crops import unit

GALLERY_SIZE = 12


def draw_galleries(writers: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Indices of 12 words a writer, or half of the writer's where there are under 24."""
    groups = (np.flatnonzero(writers == writer) for writer in np.unique(writers))
    return [rng.permutation(own)[: min(GALLERY_SIZE, len(own) // 2)] for own in groups]


def ranks(queries: np.ndarray, centroids: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Where each query's own writer comes among the centroids, from 1."""
    scores = unit(queries) @ unit(centroids).T
    return (scores >= scores[np.arange(len(scores)), truth, None]).sum(1)


def word_ranks(writers: np.ndarray, styles: np.ndarray, seed: int) -> np.ndarray:
    """The ranks of the words outside one draw of galleries."""
    galleries = draw_galleries(writers, np.random.default_rng(seed))
    centroids = np.stack([styles[indices].mean(0) for indices in galleries])
    queries = np.setdiff1d(np.arange(len(writers)), np.concatenate(galleries))
    return ranks(styles[queries], centroids, np.unique(writers, return_inverse=True)[1][queries])


def suppression(clean: np.ndarray, protected: np.ndarray, chance: float) -> np.ndarray:
    """Eq. 11: the share of above-chance retrieval that is removed."""
    return (clean - protected) / (clean - chance)


def removed(clean: np.ndarray, protected: np.ndarray, chance: float) -> tuple[float, float, float]:
    """Eq. 11 in percent, with its 95% interval. Takes a retrieval rate for each writer or page."""
    return with_bootstrap(lambda a, b: 100 * suppression(a.mean(-1), b.mean(-1), chance), clean, protected)


def with_interval(figures: tuple[float, float, float]) -> str:
    return "{:z.0f} ({:z.0f} to {:z.0f})".format(*figures)
