"""Writer retrieval and the paper's measure of how much of it protection removes."""

from __future__ import annotations

import numpy as np

from inkshield.lab.words import Word, by_writer
from inkshield.mimicry.crops import unit

GALLERY_SIZE = 12


def draw_galleries(words: list[Word], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Indices of 12 words a writer, or half of the writer's where there are under 24."""
    return {
        writer: rng.permutation(indices)[: min(GALLERY_SIZE, len(indices) // 2)]
        for writer, indices in by_writer(words).items()
    }


def ranks(queries: np.ndarray, centroids: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Where each query's own writer comes among the centroids, from 1."""
    scores = unit(queries) @ unit(centroids).T
    return (scores >= scores[np.arange(len(scores)), truth, None]).sum(1)


def word_ranks(words: list[Word], styles: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the words outside one draw of galleries, and their ranks."""
    galleries = draw_galleries(words, np.random.default_rng(seed))
    centroids = np.stack([styles[indices].mean(0) for indices in galleries.values()])
    queries = np.setdiff1d(np.arange(len(words)), np.concatenate(list(galleries.values())))
    position = {writer: index for index, writer in enumerate(galleries)}
    return queries, ranks(styles[queries], centroids, np.array([position[words[i].writer] for i in queries]))


def suppression(clean: np.ndarray, protected: np.ndarray, chance: float) -> np.ndarray:
    """Eq. 11: the share of above-chance retrieval that is removed."""
    return (clean - protected) / (clean - chance)
