"""Generates words from references, and finds out whose hand they are taken for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from inkshield.lab.metrics.retrieval import ranks, removed
from inkshield.lab.models.held_out import Judge
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.flow import FlowGenerator
from inkshield.mimicry.lettering import columns_of

Images = list[np.ndarray]
BATCH = 64


def assign_texts(texts: Sequence[str], hands: int, count: int) -> list[list[str]]:
    """`count` texts for each hand, going round the list, so that every text is used."""
    return [[texts[(hand * count + n) % len(texts)] for n in range(count)] for hand in range(hands)]


def forge(
    generator: FlowGenerator, references: Sequence[Images], texts: Sequence[Sequence[str]]
) -> list[Images]:
    """Each hand's texts, from the mean style of its references. Calls with equal `texts` get equal noise."""
    styles = embed(generator.encoder, [word for own in references for word in own])
    parts = np.split(styles, np.cumsum([len(own) for own in references])[:-1])
    memory = torch.from_numpy(np.stack([part.mean(0) for part in parts])).to(generator.device)
    by_width = defaultdict(list)
    for hand, own in enumerate(texts):
        for place, text in enumerate(own):
            by_width[columns_of(text)].append((hand, place))
    words: dict[tuple[int, int], np.ndarray] = {}
    rng = torch.Generator().manual_seed(0)
    for slots in by_width.values():
        for start in range(0, len(slots), BATCH):
            batch = slots[start : start + BATCH]
            written = generator.write(
                memory[[hand for hand, _ in batch]], [texts[h][p] for h, p in batch], rng
            )
            words.update(zip(batch, written, strict=True))
    return [[words[hand, place] for place in range(len(own))] for hand, own in enumerate(texts)]


class Panel:
    """Judges, each with the centroids of the same galleries."""

    def __init__(self, judges: Mapping[str, Judge], galleries: Sequence[Images]) -> None:
        self.judges, self.size = judges, len(galleries)
        self.centroids = {
            name: unit(judge([word for own in galleries for word in own]))
            .reshape(self.size, len(galleries[0]), -1)
            .mean(1)
            for name, judge in judges.items()
        }

    def ranks(self, words: Sequence[Images], truth: Sequence[int]) -> np.ndarray:
        """(judges, hands, words): where the true writer comes, from 1. Every hand has as many words."""
        flat, writers = [word for own in words for word in own], np.repeat(truth, len(words[0]))
        found = [ranks(judge(flat), self.centroids[name], writers) for name, judge in self.judges.items()]
        return np.reshape(found, (len(found), len(words), -1))

    def removed(self, clean: np.ndarray, protected: np.ndarray, top: int = 5) -> tuple[float, float, float]:
        """Eq. 11 in percent, over the judges given, with its 95% interval over hands."""
        before, after = ((own <= top).mean((0, 2)) for own in (clean, protected))
        return removed(before, after, top / self.size)


def top_rates(found: np.ndarray) -> str:
    return f"{100 * (found <= 1).mean():.1f} / {100 * (found <= 5).mean():.1f}"
