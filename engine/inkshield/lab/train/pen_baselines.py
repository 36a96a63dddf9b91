"""Trains a baseline to name the training writers, and makes a method of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.pen_batches import SHARES
from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.metrics.pen_trials import Method
from inkshield.lab.models.pen_baselines import DeepRnn, DeepWriterId
from inkshield.lab.train.fit import Schedule, fit
from inkshield.writers.described import Described
from inkshield.writers.scoring import unit_rows

PIECES_A_BATCH = 64


def train_baseline(
    network: DeepRnn | DeepWriterId,
    groups: list[Group],
    schedule: Schedule,
    checkpoint: Path,
    device: torch.device,
    log: Callable[[str], None],
) -> Method:
    writers: dict[tuple[str, str], list[Ink]] = {}
    for group in groups:
        for writer, inks in group.writers.items():
            writers.setdefault((group.dataset, writer), []).extend(inks)
    datasets, inks_of = [dataset for dataset, _ in writers], list(writers.values())
    chances = np.array([SHARES[dataset] / datasets.count(dataset) for dataset in datasets])  # as for CMAE
    classifier = nn.Sequential(network, nn.Linear(network.width, len(writers))).to(device)

    def draw(rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        labels = rng.choice(len(writers), PIECES_A_BATCH, p=chances / chances.sum())
        pieces = [network.pieces(inks_of[own][rng.integers(len(inks_of[own]))], rng) for own in labels]
        return torch.from_numpy(np.concatenate(pieces)).to(device), torch.from_numpy(labels).to(device)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        pieces, labels = draw(rng)
        return F.cross_entropy(classifier(pieces).float(), labels)

    fit(classifier, batch_loss, schedule, checkpoint, log)
    with torch.no_grad():
        centre = torch.cat([network(draw(np.random.default_rng(seed))[0]) for seed in range(8)]).mean(0)

    @torch.no_grad()
    def row(ink: Ink) -> np.ndarray:
        return (network(torch.from_numpy(network.pieces(ink, None)).to(device)) - centre).sum(0).cpu().numpy()

    def describe(sets: Sequence[Sequence[Ink]]) -> list[list[Described]]:
        return [[Described(row(ink)) for ink in inks] for inks in sets]

    return Method(describe, lambda questioned, known: unit_rows(questioned) @ unit_rows(known).T)
